-- The twin of FixedWindow. State: { end of the window, count }.
local function used(s, now)
  return now < (s[1] or 0) and s[2] or 0
end

return {
  available = function(s, q, now)
    return max(0, q.limit - used(s, now))
  end,

  millis_until = function(s, q, now, permits)
    return used(s, now) + permits <= q.limit and 0 or s[1] - now
  end,

  take = function(s, q, now, permits)
    if now >= (s[1] or 0) then
      s[1], s[2] = now - now % q.window + q.window, 0
    end
    s[2] = s[2] + permits
    return s[1]
  end,

  give_back = function(s, q, now, permits, receipt)
    if receipt == s[1] then
      s[2] = max(0, s[2] - permits)
    end
  end,
}

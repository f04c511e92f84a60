-- The twin of SlidingCounter. State: { end of the window, current count, previous count }.
local function weight(count, faded_at, window, now)
  local left = faded_at - now
  return left >= window and count or left <= 0 and 0 or (mul_div(count, left, window))
end

local function used(s, window, now)
  return s[1] and weight(s[3], s[1], window, now) + weight(s[2], s[1] + window, window, now) or 0
end

local function longest_left(count, room, window)
  local whole, rest = mul_div(room + 1, window, count)
  return rest > 0 and whole or whole - 1
end

return {
  available = function(s, q, now)
    return max(0, q.limit - used(s, q.window, now))
  end,

  millis_until = function(s, q, now, permits)
    local window, room = q.window, q.limit - permits
    if used(s, window, now) <= room then
      return 0
    elseif s[2] <= room then
      return s[1] - longest_left(s[3], room - s[2], window) - now
    end
    return s[1] + window - longest_left(s[2], room, window) - now
  end,

  take = function(s, q, now, permits)
    local window = q.window
    if now >= (s[1] or 0) then
      local previous = s[1] and now < s[1] + window and s[2] or 0
      s[1], s[2], s[3] = now - now % window + window, 0, previous
    end
    s[2] = s[2] + permits
    return s[1]
  end,

  give_back = function(s, q, now, permits, receipt)
    if receipt == s[1] then
      s[2] = max(0, s[2] - permits)
    elseif receipt + q.window == s[1] then
      s[3] = max(0, s[3] - permits)
    end
  end,
}

-- The twin of CalendarWindow, as the one `step` that decide.lua describes. The value is the end of the
-- period and the count. `q.boundaries` are the starts of some periods around the present, from Java.
local function end_of_period(boundaries, now)
  for i = 2, #boundaries do
    if boundaries[i - 1] <= now and now < boundaries[i] then
      return boundaries[i]
    end
  end
  error('The clocks of Redis and of this instance are more than a calendar period apart', 0)
end

return {
  takes_boundaries = true,

  step = function(value, q, now, permits, action, receipt)
    local ends, count = 0, 0
    if value then
      ends, count = unpack_bytes('>I6I7', value)
      if #value ~= 13 or ends > now + FAR or count > 2e15 then
        damaged()
      end
    end
    if receipt then
      return value and receipt == ends and pack_bytes('>I6I7', ends, max(0, count - permits)) or value
    end
    local used = now < ends and count or 0
    local available, fits = max(0, q.limit - used), used + permits <= q.limit
    if not (fits and action or action == 'force') then
      return available, fits and 0 or ends - now, 0
    elseif now >= ends then
      ends = end_of_period(q.boundaries, now)
    end
    return available, ends - now, 0, pack_bytes('>I6I7', ends, min(2e15, used + permits)), ends
  end,
}

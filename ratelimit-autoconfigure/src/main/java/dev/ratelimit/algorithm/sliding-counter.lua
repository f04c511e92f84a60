-- The twin of SlidingCounter, as the one `step` that decide.lua describes. The value is MessagePack:
-- { end of the window, current count, previous count }.
local function weight(count, faded_at, window, now)
  local left = faded_at - now
  return left >= window and count or left <= 0 and 0 or (mul_div(count, left, window))
end

-- When the counts, which weigh more now, will weigh no more than `room`.
local function time_of_room(ends, current, previous, window, room)
  local count, faded_at = current, ends + window
  if current <= room then
    count, faded_at, room = previous, ends, room - current
  end
  local whole, rest = mul_div(room + 1, window, count)
  return faded_at - (rest > 0 and whole or whole - 1)
end

local function step(value, q, now, permits, action, receipt)
  local window, ends, current, previous = q.window, 0, 0, 0
  if action == 'force' or value and #value > 20 then
    return step_with_debt(step, value, value and #value > 20, q, now, permits, action, receipt)
  elseif value then
    local s = cmsgpack.unpack(value)
    ends, current, previous = s[1], s[2], s[3]
    if #s ~= 3 or ends > now + FAR or min(current, previous) < 0 or max(current, previous) > 1e9 then
      damaged()
    end
  end
  if receipt then
    if receipt == ends then
      current = max(0, current - permits)
    elseif receipt + window == ends then
      previous = max(0, previous - permits)
    end
    return value and cmsgpack.pack({ ends, current, previous })
  end
  local available = q.limit - weight(previous, ends, window, now) - weight(current, ends + window, window, now)
  if permits > available then
    return max(0, available), time_of_room(ends, current, previous, window, q.limit - permits) - now, 0
  elseif not action then
    return available, 0, 0
  elseif now >= ends then
    ends, current, previous = now - now % window + window, 0, now < ends + window and current or 0
  end
  current = current + permits
  return available, time_of_room(ends, current, previous, window, 0) - now, 0, cmsgpack.pack({ ends, current, previous }), ends
end

return { step = step }

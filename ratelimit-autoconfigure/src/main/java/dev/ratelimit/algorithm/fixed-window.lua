-- The twin of FixedWindow, as the one `step` that decide.lua describes. The value is MessagePack:
-- { end of the window, count }.
local function step(value, q, now, permits, action, receipt)
  local ends, count = 0, 0
  if action == 'force' or value and #value > 20 then
    return step_with_debt(step, value, value and #value > 20, q, now, permits, action, receipt)
  elseif value then
    local s = cmsgpack.unpack(value)
    ends, count = s[1], s[2]
    if #s ~= 2 or ends > now + FAR or count < 0 or count > 1e9 then
      damaged()
    end
  end
  if receipt then
    return value and receipt == ends and cmsgpack.pack({ ends, max(0, count - permits) }) or value
  elseif now >= ends then
    ends, count = now - now % q.window + q.window, 0
  end
  local available = q.limit - count
  if permits > available then
    return max(0, available), ends - now, 0
  elseif not action then
    return available, 0, 0
  end
  return available, ends - now, 0, cmsgpack.pack({ ends, count + permits }), ends
end

return { step = step }

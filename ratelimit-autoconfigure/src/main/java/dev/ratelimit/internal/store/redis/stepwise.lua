-- Gives the form of decide.lua to a `twin` that is written as Algorithm.lua() describes: a function for
-- each method of Usage, over a table that they change. Adding 0 to an answer raises an error if it is
-- no number. A twin that could not be `built` fails the requests that use it.
local usage = built and type(twin) == 'table' and twin
  or { decode = function() error(built and 'The Lua of an algorithm returns no table' or twin, 0) end }

return {
  step = function(s, q, now, permits, action, receipt)
    if action == 'renew' then
      usage.renew(s, q, now, permits, receipt)
      return s
    elseif receipt then
      usage.give_back(s, q, now, permits, receipt)
      return s
    end
    local available = usage.available(s, q, now) + 0
    local wait = action ~= 'force' and (permits > available or permits == q.burst and not action)
      and usage.millis_until(s, q, now, permits) + 0 or 0
    if wait > 0 then
      return available, wait, 0
    end
    local delay = action ~= 'force' and usage.delay and math.max(0, usage.delay(s, q, now) + 0) or 0
    if not action then
      return available, 0, delay
    end
    local receipt, recovered_at = (action == 'force' and usage.force or usage.take)(s, q, now, permits)
    local reset = recovered_at and recovered_at - now or usage.millis_until(s, q, now, q.burst) + 0
    return available, reset > 0 and reset or 0, delay, s, (receipt or 0) + 0
  end,

  read = usage.read,
  decode = usage.decode or function(raw) return raw and cmsgpack.unpack(raw) or {} end,
  encode = usage.encode or cmsgpack.pack,
}

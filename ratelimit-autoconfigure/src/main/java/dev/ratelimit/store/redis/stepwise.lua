-- Gives the form of decide.lua to a `twin` that is written as Algorithm.lua() describes: a function for
-- each method of Usage, over a table that they change. Adding 0 to an answer raises an error if it is
-- no number. A twin that could not be `built` fails the requests that use it.
local steps = built and type(twin) == 'table' and twin
  or { decode = function() error(built and 'The Lua of an algorithm returns no table' or twin, 0) end }
local available, millis_until, take = steps.available, steps.millis_until, steps.take

return {
  charge = function(s, q, now, permits)
    local left = available(s, q, now) + 0
    if permits == 0 or permits > left and millis_until(s, q, now, permits) > 0 then
      return left
    end
    local receipt, recovered_at = take(s, q, now, permits)
    local reset = recovered_at and recovered_at - now or millis_until(s, q, now, q.burst) + 0
    return left, s, (receipt or 0) + 0, reset > 0 and reset or 0
  end,

  millis_until = function(s, q, now, permits)
    local wait = millis_until(s, q, now, permits) + 0
    return wait > 0 and wait or 0
  end,

  give_back = function(s, q, now, permits, receipt)
    steps.give_back(s, q, now, permits, receipt)
    return s
  end,

  delay = steps.delay,
  read = steps.read,
  decode = steps.decode or function(raw) return raw and cmsgpack.unpack(raw) or {} end,
  encode = steps.encode or cmsgpack.pack,
}

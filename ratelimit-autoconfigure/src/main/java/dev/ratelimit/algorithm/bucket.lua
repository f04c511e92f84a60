-- The twin of Bucket, and with `paces` of Bucket.Leaky, in the form that decide.lua describes.
-- The value is the time, the written limit, used and credit.

-- The whole permits that drain in the given time after a head start, and the rest.
local function drained(rate, window, millis, head_start)
  local sum, whole = rate * millis + head_start, 0
  if sum >= 2 ^ 52 then
    local in_window = millis % window
    whole, sum = mul_div(rate, in_window, window)
    whole, sum = whole + (millis - in_window) / window * rate, sum + head_start
  end
  local rest = sum % window
  return whole + (sum - rest) / window, rest
end

-- The debt as of `now`, or of when it was written if that is later: time, rate, used and credit.
local function debt(value, limit, window, now)
  if not value then
    return now, limit, 0, 0
  end
  local time, rate, used, credit
  if #value == 12 then
    credit, time, rate, used = 0, unpack_bytes('>I6I4I2', value)
  else
    time, rate, used, credit = unpack_bytes('>I6I4I4I5', value)
  end
  if rate < limit then
    rate = limit
  end
  if now <= time then
    return time, rate, used, credit
  end
  local paid, rest = drained(rate, window, now - time, credit)
  if paid < used then
    return now, rate, used - paid, rest
  end
  return now, rate, 0, 0
end

-- Most keys hold a few whole permits, and 12 bytes fit Redis's smallest string.
local function stored(time, rate, used, credit)
  return pack_bytes(credit == 0 and used < 65536 and '>I6I4I2' or '>I6I4I4I5', time, rate, used, credit)
end

-- When a debt is down to `level` permits; 0 if it already is.
local function time_at(level, window, time, rate, used, credit)
  if used <= level then
    return 0
  end
  local whole, rest = 0, (used - level) * window
  if rest >= 2 ^ 52 then
    whole, rest = mul_div(used - level, window, rate)
  end
  rest = credit - rest
  return time + whole - (rest - rest % rate) / rate
end

local function charge(value, q, now, permits)
  local limit, window = q.limit, q.window
  local time, _, used, credit = debt(value, limit, window, now)
  local available = q.burst - used
  if permits > available or permits == 0 then
    return available > 0 and available or 0
  end
  local empty_at = time_at(0, window, time, limit, used + permits, credit)
  return available, stored(time, limit, used + permits, credit), empty_at, empty_at - now
end

local function millis_until(value, q, now, permits)
  return max(0, time_at(q.burst - permits, q.window, debt(value, q.limit, q.window, 0)) - now)
end

local function give_back(value, q, now, permits, receipt)
  local limit, window = q.limit, q.window
  if paces and receipt ~= time_at(0, window, debt(value, limit, window, 0)) then
    return stored(debt(value, limit, window, 0))
  end
  local time, rate, used, credit = debt(value, limit, window, now)
  if drained(rate, window, max(0, receipt - time), 0) < permits then
    return stored(time, select(2, debt(value, limit, window, max(time, receipt))))
  end
  return stored(time, rate, max(0, used - permits), used > permits and credit or 0)
end

if not paces then
  return { charge = charge, millis_until = millis_until, give_back = give_back }
end

local function delay(value, q, now)
  return millis_until(value, q, now, q.burst)
end

return {
  charge = function(value, q, now, permits)
    local time, rate, used, credit = debt(value, q.limit, q.window, now)
    if time_at(0, q.window, time, rate, used, credit) - now > q.max_wait then
      return 0
    end
    local room, taken, receipt, reset = charge(value, q, now, permits)
    -- The queue as the first of these requests would write it, under the present limit.
    local gone = drained(q.limit, q.window, max(0, now + q.max_wait - time), credit)
    return min(room, 1 + max(0, gone - used)), taken, receipt, reset
  end,

  millis_until = function(value, q, now, permits)
    return max(millis_until(value, q, now, permits), delay(value, q, now) - q.max_wait)
  end,

  give_back = give_back,
  delay = delay,
}

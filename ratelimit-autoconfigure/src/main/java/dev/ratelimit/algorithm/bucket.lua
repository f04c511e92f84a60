-- The twin of Bucket, and with `paces` of Bucket.Leaky, as the one `step` that decide.lua describes.
-- The value is the time, the written limit, used and credit. Most keys hold a few whole permits, and
-- then 12 bytes, which fit Redis's smallest string.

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

-- How long so many permits, above 0, take to drain after a head start.
local function millis_for(permits, rate, window, head_start)
  local whole, rest = 0, permits * window
  if rest >= 2 ^ 52 then
    whole, rest = mul_div(permits, window, rate)
  end
  rest = head_start - rest
  return whole - (rest - rest % rate) / rate
end

return {
  step = function(value, q, now, permits, action, receipt)
    local limit, window, time, rate, used, credit = q.limit, q.window, now, 0, 0, 0
    if value and #value == 12 then
      time, rate, used = unpack_bytes('>I6I4I2', value)
    elseif value then
      time, rate, used, credit = unpack_bytes('>I6I4I4I5', value)
      if #value ~= 19 or used > 2e9 or credit >= window then
        damaged()
      end
    end
    if time > now + FAR or rate > 1e9 then
      damaged()
    elseif rate < limit then
      rate = limit
    end
    -- Only the last slot of a queue comes back.
    if receipt and paces and (used == 0 or receipt ~= time + millis_for(used, rate, window, credit)) then
      now, permits = time, 0
    end
    if now > time then
      local paid, rest = drained(rate, window, now - time, credit)
      time, used, credit = now, used - paid, rest
      if used <= 0 then
        used, credit = 0, 0
      end
    end

    local available, reset, delay = q.burst - used, 0, 0
    if receipt then
      -- No more comes back than the receipt says is still owed.
      local owed_for = max(0, receipt - time)
      if drained(rate, window, owed_for, 0) < permits then
        permits, credit = drained(rate, window, owed_for, credit)
      end
      used, credit = max(0, used - permits), used > permits and credit or 0
    else
      local wait = permits > available and action ~= 'force'
        and time - now + millis_for(permits - available, rate, window, credit) or 0
      if paces then
        delay = used > 0 and time - now + millis_for(used, rate, window, credit) or 0
        wait = max(wait, delay - q.max_wait)
        -- The queue as the first of these requests would write it, under the present limit.
        local gone = drained(limit, window, max(0, now + q.max_wait - time), credit)
        available = delay > q.max_wait and 0 or min(available, 1 + max(0, gone - used))
      end
      if action == 'force' then
        delay, permits = 0, min(permits, max(q.burst, most_debt(q)) - used)
      elseif wait > 0 or not action then
        return available > 0 and available or 0, wait, delay
      end
      rate, used = limit, used + permits
      reset = time - now + millis_for(used, rate, window, credit)
    end

    value = pack_bytes(credit == 0 and used < 65536 and '>I6I4I2' or '>I6I4I4I5', time, rate, used, credit)
    if receipt then
      return value
    end
    return available, reset, delay, value, now + reset
  end,
}

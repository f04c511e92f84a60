-- The twin of Bucket, and with `paces` of Bucket.Leaky. State: { time, written limit, used, credit }.

-- The whole permits, up to `most`, that drain in the given time after a head start, and the rest.
local function drained(rate, window, millis, head_start, most)
  local sum, whole = rate * millis + head_start, 0
  if sum >= 2 ^ 52 then
    local in_window = millis % window
    whole, sum = mul_div(rate, in_window, window)
    whole, sum = whole + (millis - in_window) / window * rate, sum + head_start
  end
  local rest = sum % window
  whole = whole + (sum - rest) / window
  return whole < most and whole or most, rest
end

local function drain(s, q, millis)
  if millis > 0 then
    local whole, rest = drained(s[2] > q.limit and s[2] or q.limit, q.window, millis, s[4], s[3])
    s[3], s[4] = s[3] - whole, whole < s[3] and rest or 0
  end
end

-- When the debt is down to `level` permits; 0 if it was when last written.
local function time_at(s, q, level)
  local over, rate = s[3] - level, s[2] > q.limit and s[2] or q.limit
  if over <= 0 then
    return 0
  end
  local whole, rest = 0, over * q.window
  if rest >= 2 ^ 52 then
    whole, rest = mul_div(over, q.window, rate)
  end
  rest = s[4] - rest
  return s[1] + whole - (rest - rest % rate) / rate
end

-- The debt as `available` last found it. The store asks that just before it charges.
local used, credit

local bucket = {
  available = function(s, q, now)
    local owed, rest, elapsed = s[3], s[4], now - s[1]
    if elapsed > 0 and owed > 0 then
      local paid
      paid, rest = drained(s[2] > q.limit and s[2] or q.limit, q.window, elapsed, rest, owed)
      owed = owed - paid
    end
    used, credit = owed, owed > 0 and rest or 0
    return q.burst > owed and q.burst - owed or 0
  end,

  millis_until = function(s, q, now, permits)
    local wait = time_at(s, q, q.burst - permits) - now
    return wait > 0 and wait or 0
  end,

  take = function(s, q, now, permits)
    s[1], s[2], s[3], s[4] = now > s[1] and now or s[1], q.limit, used + permits, credit
    local empty_at = time_at(s, q, 0)
    return empty_at, empty_at
  end,

  give_back = function(s, q, now, permits, receipt)
    s[2] = max(s[2], q.limit)
    if paces and receipt ~= time_at(s, q, 0) then
      return
    end
    drain(s, q, now - s[1])
    s[1] = max(s[1], now)
    if drained(s[2], q.window, max(0, receipt - s[1]), 0, permits) < permits then
      drain(s, q, receipt - s[1])
    elseif s[3] > permits then
      s[3] = s[3] - permits
    else
      s[3], s[4] = 0, 0
    end
  end,

  -- Most keys hold a few whole permits, and 12 bytes fit Redis's smallest string.
  decode = function(raw)
    if not raw then
      return { 0, 0, 0, 0 }
    end
    local time, limit, owed, rest = unpack_bytes(#raw == 12 and '>I6I4I2' or '>I6I4I4I5', raw)
    return { time, limit, owed, #raw == 12 and 0 or rest }
  end,

  encode = function(s)
    return pack_bytes(s[4] == 0 and s[3] < 65536 and '>I6I4I2' or '>I6I4I4I5', s[1], s[2], s[3], s[4])
  end,
}

if paces then
  local available, millis_until = bucket.available, bucket.millis_until

  function bucket.delay(s, q, now)
    local wait = time_at(s, q, 0) - now
    return wait > 0 and wait or 0
  end

  function bucket.available(s, q, now)
    local room = available(s, q, now)
    if time_at(s, q, 0) - now > q.max_wait then
      return 0
    end
    -- The queue as the first of these requests would write it, under the present limit.
    local span = max(0, now + q.max_wait - max(s[1], now))
    return min(room, 1 + max(0, drained(q.limit, q.window, span, credit, used + room) - used))
  end

  function bucket.millis_until(s, q, now, permits)
    return max(millis_until(s, q, now, permits), time_at(s, q, 0) - now - q.max_wait)
  end
end

return bucket

-- The twin of Bucket, and with `paces` of Bucket.Leaky. State: { time, written limit, used, credit }.
local SHORT, FULL = '>I6I4I2', '>I6I4I4I5'

-- The whole permits, up to `most`, that drain in the given time, and the credit left over.
local function drained(s, q, millis, head_start, most)
  if millis <= 0 then
    return 0, head_start
  end
  local window, rate = q.window, s[2] > q.limit and s[2] or q.limit
  local in_window = millis % window
  local whole, rest = mul_div(rate, in_window, window)
  whole, rest = whole + (millis - in_window) / window * rate, rest + head_start
  if rest >= window then
    whole, rest = whole + 1, rest - window
  end
  return whole < most and whole or most, rest
end

local function drain(s, q, millis)
  if s[3] > 0 then
    local whole, rest = drained(s, q, millis, s[4], s[3])
    s[3] = s[3] - whole
    s[4] = s[3] > 0 and rest or 0
  end
end

local function move_to(s, q, now)
  if now > s[1] then
    drain(s, q, now - s[1])
    s[1] = now
  end
end

local function time_at(s, q, level)
  if s[3] <= level then
    return 0
  end
  local rate = s[2] > q.limit and s[2] or q.limit
  local whole, rest = mul_div(s[3] - level, q.window, rate)
  rest = s[4] - rest
  return s[1] + whole - (rest - rest % rate) / rate
end

local function available(s, q, now)
  local left = q.burst - s[3] + (s[3] > 0 and drained(s, q, now - s[1], s[4], s[3]) or 0)
  return left > 0 and left or 0
end

local function millis_until(s, q, now, permits)
  local wait = time_at(s, q, q.burst - permits) - now
  return wait > 0 and wait or 0
end

local function give_back(s, q, now, permits, receipt)
  s[2] = max(s[2], q.limit)
  if paces and receipt ~= time_at(s, q, 0) then
    return
  end
  move_to(s, q, now)
  if drained(s, q, receipt - s[1], 0, permits) < permits then
    drain(s, q, receipt - s[1])
  elseif s[3] > permits then
    s[3] = s[3] - permits
  else
    s[3], s[4] = 0, 0
  end
end

local bucket = {
  available = available,
  millis_until = millis_until,
  give_back = give_back,

  take = function(s, q, now, permits)
    move_to(s, q, now)
    s[2], s[3] = q.limit, s[3] + permits
    return time_at(s, q, 0)
  end,

  -- Most keys hold a few whole permits, and 12 bytes fit Redis's smallest string.
  decode = function(raw)
    if not raw then
      return { 0, 0, 0, 0 }
    end
    local time, limit, used, credit = unpack_bytes(#raw == 12 and SHORT or FULL, raw)
    return { time, limit, used, #raw == 12 and 0 or credit }
  end,

  encode = function(s)
    return pack_bytes(s[4] == 0 and s[3] < 65536 and SHORT or FULL, s[1], s[2], s[3], s[4])
  end,
}

if paces then
  local function delay(s, q, now)
    return max(0, time_at(s, q, 0) - now)
  end
  bucket.delay = delay

  bucket.available = function(s, q, now)
    if delay(s, q, now) > q.max_wait then
      return 0
    end
    -- The queue as the first of these requests would write it, under the present limit.
    local ahead = { s[1], s[2], s[3], s[4] }
    move_to(ahead, q, now)
    ahead[2] = q.limit
    local room = max(0, q.burst - ahead[3])
    local behind_first = drained(ahead, q, now + q.max_wait - ahead[1], ahead[4], ahead[3] + room) - ahead[3]
    return min(room, 1 + max(0, behind_first))
  end

  bucket.millis_until = function(s, q, now, permits)
    return max(millis_until(s, q, now, permits), delay(s, q, now) - q.max_wait)
  end
end

return bucket

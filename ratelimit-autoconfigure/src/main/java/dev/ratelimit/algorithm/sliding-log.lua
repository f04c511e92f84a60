-- The twin of SlidingLog, and with `slices` of SlidingLog.Bounded.
--
-- The value is a running total (4 bytes), then for each entry its time (6) and the total after it (4).
-- A single entry leaves out a leading total of 0. `s.tail` is the value from entry `s.skipped + 1` on:
-- an exact log can be long, so only its end is read, and older entries one by one. A value cannot
-- shrink in place, so when a refund removes an entry of a long log, a blank one pads the end.
local ENTRY, WRAP, ZERO, PAGE = '>I4I6I4', 2 ^ 32, '\0\0\0\0', 64
local BLANK = '\0\0\0\0\0\0\0\0\0\0'
local sub = string.sub

-- The total before an entry, its time, and the total after it.
local function entry(s, i)
  if i > s.skipped then
    return unpack_bytes(ENTRY, s.tail, 10 * (i - s.skipped) - 9)
  end
  return unpack_bytes(ENTRY, call('GETRANGE', s.key, text(10 * i - 10), text(10 * i + 3)))
end

-- Brings the entries from `i` on into the tail.
local function load_from(s, i)
  if i <= s.skipped then
    s.tail = call('GETRANGE', s.key, text(10 * i - 10), text(10 * s.skipped - 1)) .. s.tail
    s.skipped = i - 1
  end
end

local function state(tail, skipped, key)
  local s = { tail = tail, skipped = skipped, key = key, size = 0, first = 1, before = 0, newest = 0, total = 0 }
  if #tail > 4 then
    s.size = skipped + (#tail - 4) / 10
    s.before, s.newest, s.total = unpack_bytes(ENTRY, tail, #tail - 13)
  end
  return s
end

-- The first entry later than the given time (or one past the last), and the total before it.
local function first_after(s, time)
  if s.newest <= time then
    return s.size + 1, s.total
  end
  local low, high, found = s.first, s.size, s.before
  local middle = low
  while low < high do
    local before, at = entry(s, middle)
    if at > time then
      high, found = middle, before
    else
      low = middle + 1
    end
    -- Usually no more than one entry has left since the last request.
    middle = low == s.first + 1 and low or floor((low + high) / 2)
  end
  return low, found
end

-- The same for the entries inside the window. The answer holds until time or the log moves.
local function first_live(s, q, now)
  if not s.live then
    s.live, s.base = first_after(s, (now > s.newest and now or s.newest) - q.window)
  end
  return s.live, s.base
end

local function slice(q)
  return slices and floor((q.window + slices - 1) / slices) or 1
end

local log = {
  available = function(s, q, now)
    local _, base = first_live(s, q, now)
    local left = q.limit - (s.total - base) % WRAP
    return left > 0 and left or 0
  end,

  millis_until = function(s, q, now, permits)
    local room, total = q.limit - permits, s.total
    local low, base = first_live(s, q, now)
    if (total - base) % WRAP <= room then
      return 0
    elseif (total - s.before) % WRAP > room then
      return s.newest + q.window - now
    end
    local high, middle, found = s.size, low, nil
    while low < high do
      local _, at, after = entry(s, middle)
      if (total - after) % WRAP <= room then
        high, found = middle, at
      else
        low = middle + 1
      end
      middle = floor((low + high) / 2)
    end
    return found + q.window - now
  end,

  take = function(s, q, now, permits)
    local newest = s.newest
    local time = now > newest and now or newest
    s.first = first_live(s, q, now)
    if s.first > s.size then
      s.tail, s.skipped, s.size, s.first, s.live, s.base = ZERO, 0, 1, 1, 1, 0
      s.before, s.total, s.open = 0, 0, true
    elseif time == newest or s.before == s.total or slices and q.limit > slices and time - newest <= time % slice(q) then
      s.tail = s.open and s.tail or sub(s.tail, 1, -11)
    else
      s.size, s.before = s.size + 1, s.total
    end
    -- While a batch adds to the newest entry, it is `open`: in the fields but not yet in the tail.
    s.newest, s.total, s.open = time, (s.total + permits) % WRAP, true
    return time
  end,
}

local function close(s)
  if s.open then
    s.tail, s.open = s.tail .. pack_bytes('>I6I4', s.newest, s.total), false
  end
end

function log.give_back(s, q, now, permits, receipt)
  if s.size == 0 or receipt + q.window <= max(now, s.newest) or receipt > s.newest then
    return
  end
  close(s)
  local i = first_after(s, receipt - 1)
  local before, at, after = entry(s, i)
  if at - receipt >= slice(q) then
    return
  end
  load_from(s, i)
  local held = (after - before) % WRAP
  local returned = min(permits, held)
  local from = returned == held and i < s.size and i + 1 or i
  local parts = { sub(s.tail, 1, 10 * (i - s.skipped) - 6) }
  for later = from, s.size do
    local _, time, total = entry(s, later)
    parts[#parts + 1] = pack_bytes('>I6I4', time, (total - returned) % WRAP)
  end
  s.tail, s.size, s.live = table.concat(parts), s.size - (from - i), nil
  s.before, s.newest, s.total = unpack_bytes(ENTRY, s.tail, #s.tail - 13)
end

function log.decode(raw, key)
  return state(not raw and ZERO or #raw == 10 and ZERO .. raw or raw, 0, key)
end

function log.encode(s)
  close(s)
  if s.skipped > 0 and s.slots - s.size <= PAGE / 2 and s.first <= s.size / 2 then
    return s.tail .. string.rep(BLANK, s.slots - s.size), 10 * s.skipped
  end
  load_from(s, s.first)
  local live = sub(s.tail, 10 * (s.first - s.skipped) - 9)
  return #live == 14 and sub(live, 1, 4) == ZERO and sub(live, 5) or live
end

if not slices then
  function log.read(key)
    local tail = call('GETRANGE', key, text(-10 * PAGE - 4), '-1')
    if #tail < 10 * PAGE + 4 then
      return log.decode(#tail > 0 and tail, key)
    end
    local skipped, last = (call('STRLEN', key) - #tail) / 10, #tail
    while sub(tail, last - 9, last) == BLANK do
      last = last - 10
    end
    local s = state(sub(tail, 1, last), skipped, key)
    s.slots = skipped + PAGE
    return s
  end
end

return log

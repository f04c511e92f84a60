-- The twin of SlidingLog, and with `slices` of SlidingLog.Bounded.
--
-- The value is a running total (4 bytes), then for each entry its time (6) and the total after it (4).
-- A single entry leaves out a leading total of 0.
--
-- The state has the newest of its `size` entries in fields (`before`, `newest`, `total`), and the others
-- in `tail`. `live` is the first entry inside the window and `base` the total before it; `first` is the
-- first that a charge has not dropped. An exact log can be long, so only a page at its end is read: then
-- `tail` starts after `skipped` entries, which are read one by one. A value cannot shrink in place, so
-- when a refund removes an entry of a long log, a blank one pads the end.
local sub = string.sub

-- The total before an older entry, its time, and the total after it.
local function entry(s, i)
  local skipped = s.skipped or 0
  if i > skipped then
    return unpack_bytes('>I4I6I4', s.tail, 10 * (i - skipped) - 9)
  end
  return unpack_bytes('>I4I6I4', call('GETRANGE', s.key, text(10 * i - 10), text(10 * i + 3)))
end

-- The bytes from the total before entry `i` up to the newest entry.
local function older_from(s, i)
  local skipped = s.skipped or 0
  local bytes = sub(s.tail, i > skipped and 10 * (i - skipped) - 9 or 1, 10 * (s.size - skipped) - 6)
  return i > skipped and bytes or call('GETRANGE', s.key, text(10 * i - 10), text(10 * skipped - 1)) .. bytes
end

-- The first entry later than the given time (or one past the last), and the total before it.
local function first_after(s, time)
  if s.newest <= time then
    return s.size + 1, s.total
  end
  local low, high, found = s.first, s.size, s.before
  local first, middle = low, low
  while low < high do
    local before, at = entry(s, middle)
    if at > time then
      high, found = middle, before
    else
      low = middle + 1
    end
    -- Usually no more than one entry has left since the last request.
    middle = low == first + 1 and low or (low + high - (low + high) % 2) / 2
  end
  return low, found
end

local log = {
  -- The store asks this before it charges, and `live` then holds until a refund.
  available = function(s, q, now)
    if not s.live then
      s.live, s.base = first_after(s, (now > s.newest and now or s.newest) - q.window)
    end
    local left = q.limit - (s.total - s.base) % 2 ^ 32
    return left > 0 and left or 0
  end,

  millis_until = function(s, q, now, permits)
    local room, total, low, base = q.limit - permits, s.total, s.live, s.base
    if not low then
      low, base = first_after(s, max(now, s.newest) - q.window)
    end
    if (total - base) % 2 ^ 32 <= room then
      return 0
    end
    local high, middle, found = s.size, low, s.newest
    while low < high and (total - s.before) % 2 ^ 32 <= room do
      local _, at, after = entry(s, middle)
      if (total - after) % 2 ^ 32 <= room then
        high, found = middle, at
      else
        low = middle + 1
      end
      middle = floor((low + high) / 2)
    end
    return found + q.window - now
  end,

  take = function(s, q, now, permits)
    local newest, total, window = s.newest, s.total, q.window
    local time = now > newest and now or newest
    if s.live > s.size then
      s.tail, s.size, s.live, s.base, s.before, total = '\0\0\0\0', 1, 1, 0, 0, 0
      if s.skipped then
        s.skipped = nil
      end
    elseif time ~= newest and s.before ~= total then
      local slice = slices and q.limit > slices and (window + -window % slices) / slices or 1
      if time - newest > time % slice then
        -- Time stands still in a batch, so the tail already ends with the entry that was newest.
        s.size, s.before = s.size + 1, total
      end
    end
    s.first, s.newest, s.total = s.live, time, (total + permits) % 2 ^ 32
    return time, time + window
  end,

  give_back = function(s, q, now, permits, receipt)
    if s.size == 0 or receipt + q.window <= max(now, s.newest) or receipt > s.newest then
      return
    end
    local i, before = first_after(s, receipt - 1)
    local at, after = s.newest, s.total
    if i < s.size then
      before, at, after = entry(s, i)
    end
    if at - receipt >= (slices and (q.window + -q.window % slices) / slices or 1) then
      return
    end
    local held = (after - before) % 2 ^ 32
    local returned = min(permits, held)
    local skipped = min(s.skipped or 0, i - 1)
    local parts = { sub(older_from(s, skipped + 1), 1, 10 * (i - skipped) - 6) }
    local from = returned == held and i < s.size and i + 1 or i
    for later = from, s.size - 1 do
      local _, time, total = entry(s, later)
      parts[#parts + 1] = pack_bytes('>I6I4', time, (total - returned) % 2 ^ 32)
    end
    s.before = i < s.size and (s.before - returned) % 2 ^ 32 or s.before
    s.total = (s.total - returned) % 2 ^ 32
    parts[#parts + 1] = pack_bytes('>I6I4', s.newest, s.total)
    s.tail, s.size, s.live, s.skipped = table.concat(parts), s.size - (from - i), false, s.skipped and skipped
  end,

  decode = function(raw)
    local size, before, newest, total = 0, 0, 0, 0
    if raw then
      raw = #raw == 10 and '\0\0\0\0' .. raw or raw
      size, before, newest, total = (#raw - 4) / 10, unpack_bytes('>I4I6I4', raw, #raw - 13)
    end
    return { tail = raw, size = size, before = before, newest = newest, total = total, first = 1, live = false, base = 0 }
  end,

  encode = function(s)
    local newest, skipped = pack_bytes('>I6I4', s.newest, s.total), s.skipped or 0
    if skipped > 0 and s.slots - s.size <= 32 and s.first <= s.size / 2 then
      return older_from(s, skipped + 1) .. newest .. string.rep('\0', 10 * (s.slots - s.size)), 10 * skipped
    end
    return s.first == s.size and s.before == 0 and newest or older_from(s, s.first) .. newest
  end,
}

if not slices then
  local PAGE, BLANK = 64, string.rep('\0', 10)

  function log.read(key)
    local tail = call('GETRANGE', key, text(-10 * PAGE - 4), '-1')
    if #tail < 10 * PAGE + 4 then
      return log.decode(#tail > 0 and tail)
    end
    local skipped, last = (call('STRLEN', key) - #tail) / 10, #tail
    while sub(tail, last - 9, last) == BLANK do
      last = last - 10
    end
    local s = log.decode(sub(tail, 1, last))
    s.key, s.skipped, s.slots, s.size = key, skipped, skipped + PAGE, skipped + s.size
    return s
  end
end

return log

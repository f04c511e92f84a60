-- The twin of SlidingLog, as the one `step` that decide.lua describes. From `long_log` entries on,
-- the requests of one of the window's `slices` share an entry.
--
-- The value is a running total (4 bytes), then for each entry its time (6) and the total after it (4).
-- A single entry leaves out a leading total of 0.
--
-- An exact log can be long, so it comes as the end of its value and a `page` that says where that lies
-- (see paged-log.lua). The entries before it are numbered 0, -1 and so on, and are read one by one.

-- The total before an entry, its time, and the total after it.
local function entry(value, i, page)
  if i < 1 then
    return page:entry(i)
  end
  return unpack_bytes('>I4I6I4', #value == 10 and '\0\0\0\0' .. value or value, 10 * i - 9)
end

-- The first entry from `low` to `high` whose time and total after it pass the test, as `high` does.
-- Usually that is one of the first two.
local function first_where(passes, value, low, high, page)
  local first, middle = low, low
  while low < high do
    if passes(select(2, entry(value, middle, page))) then
      high = middle
    else
      low = middle + 1
    end
    middle = low == first + 1 and low or (low + high - (low + high) % 2) / 2
  end
  return low, entry(value, low, page)
end

local function step(value, q, now, permits, action, receipt, page)
  local limit, window, size, before, newest, total = q.limit, q.window, 1, 0, 0, nil
  -- Leased permits count from the last moment at which they may be spent (see Terms.java).
  local length, stamp = value and #value, page and now or now + q.max_wait
  local has_debt = length and length ~= 10 and (length % 10 ~= 4 or length < 10)
  if has_debt or action == 'force' then
    return step_with_debt(step, value, has_debt, q, now, permits, action, receipt, page)
  elseif length == 10 then
    newest, total = unpack_bytes('>I6I4', value)
  elseif value then
    size, before, newest, total = (length - 4) / 10, unpack_bytes('>I4I6I4', value, length - 13)
  end
  if newest > now + FAR then
    damaged()
  elseif not value or newest <= now - window then
    if action then
      if page then
        page:charged(false)
      end
      return limit, stamp + window - now, 0, pack_bytes('>I6I4', stamp, permits), stamp
    elseif receipt then
      return value
    end
    return limit, 0, 0
  end

  -- `live` is the first entry inside the window, and `base` the total before it.
  local time, live, base, oldest = now > newest and now or newest, 1, before, newest
  if size > 1 then
    base, oldest = unpack_bytes('>I4I6', value)
  end
  -- A page keeps entries that have left the window, which a clock that steps back must not revive.
  local start = (page and time or now) - window
  if page or oldest <= start then
    live, base = first_where(function(at) return at > start end, value, page and page.live or 1, size, page)
    if page then
      page.live = live
    end
  end
  local slice = (window + -window % slices) / slices

  if receipt then
    if receipt + window <= time or receipt > newest then
      return value
    end
    local i, from, at, to = first_where(function(at) return at >= receipt end, value, live, size, page)
    if at - receipt >= slice then
      return value
    elseif i < 1 then
      value, size, i = page:widen(value, i), size + 1 - i, 1
    end
    local held = (to - from) % 2 ^ 32
    local returned = min(permits, held)
    local parts = { string.sub(value, 1, -10 * (size - i) - 11) }
    -- An emptied newest entry stays until the next charge, to keep time from going back.
    for later = returned == held and i < size and i + 1 or i, size do
      local _, at, after = entry(value, later)
      parts[#parts + 1] = pack_bytes('>I6I4', at, (after - returned) % 2 ^ 32)
    end
    return table.concat(parts)
  end

  local available = limit - (total - base) % 2 ^ 32
  if permits > available then
    if limit - available > 1e9 then
      damaged()
    end
    -- The last entry that must leave: for a full recovery, nearly always the newest.
    local room, last = limit - permits, newest
    if (total - before) % 2 ^ 32 <= room then
      last = select(3, first_where(function(_, after) return (total - after) % 2 ^ 32 <= room end, value, live, size, page))
    end
    return max(0, available), last + window - now, 0
  elseif not action then
    return available, 0, 0
  end

  time = stamp > time and stamp or time
  local shares = before == total or time == newest
    or limit > slices and size - live + 1 >= long_log and time - newest <= time % slice
  local taken = pack_bytes('>I6I4', time, (total + permits) % 2 ^ 32)
  if length == 10 and not shares then
    taken = '\0\0\0\0' .. value .. taken
  elseif live < size or before > 0 or not shares then
    taken = string.sub(value, live > 1 and 10 * live - 9 or 1, shares and -11 or -1) .. taken
  end
  if page then
    page:charged(live < 1)
  end
  return available, time + window - now, 0, taken, time
end

-- The exact log goes on with paged-log.lua.
if long_log == 0 then
  return { step = step }
end

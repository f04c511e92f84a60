-- The twin of SlidingLog, and with `slices` of SlidingLog.Bounded, in the form that decide.lua describes.
--
-- The value is a running total (4 bytes), then for each entry its time (6) and the total after it (4).
-- A single entry leaves out a leading total of 0.
--
-- An exact log can be long, so its functions get only the end of the value, and a `page` that says
-- where that lies. The entries before it are numbered 0, -1 and so on, and are read one by one.

-- The total before an entry, its time, and the total after it.
local function entry(value, i, page)
  if i < 1 then
    local offset = 10 * (page.skipped + i) - 10
    return unpack_bytes('>I4I6I4', call('GETRANGE', page.key, text(offset), text(offset + 13)))
  elseif #value == 10 then
    return 0, unpack_bytes('>I6I4', value)
  end
  return unpack_bytes('>I4I6I4', value, 10 * i - 9)
end

-- The first entry later than the given time, and the total before it. Entry `high`, with the total
-- `found` before it, is such a one.
local function first_after(value, time, high, found, page)
  local low = page and page.live or 1
  local first, middle = low, low
  while low < high do
    local before, at = entry(value, middle, page)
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

-- The first entry inside the window and the total before it, then the newest entry's number and
-- fields. No first entry if none is left.
local function in_window(value, window, now, page)
  if not value then
    return nil
  end
  local size = (#value - #value % 10) / 10
  local before, newest, total = entry(value, size)
  if newest <= now - window then
    return nil
  elseif size == 1 and not page then
    return 1, before, 1, before, newest, total
  end
  local live, base = first_after(value, (now > newest and now or newest) - window, size, before, page)
  if page then
    page.live = live
  end
  return live, base, size, before, newest, total
end

-- A fifth result says whether the new value still continues the entries before the page.
local function charge(value, q, now, permits, page)
  local limit, window = q.limit, q.window
  local live, base, size, before, newest, total = in_window(value, window, now, page)
  local available = live and limit - (total - base) % 2 ^ 32 or limit
  if permits > available or permits == 0 then
    return available > 0 and available or 0
  elseif not live then
    return available, pack_bytes('>I6I4', now, permits), now, window, false
  end
  local time = now > newest and now or newest
  local slice = slices and limit > slices and (window + -window % slices) / slices or 1
  local shares = before == total or time - newest <= time % slice
  local taken = pack_bytes('>I6I4', time, (total + permits) % 2 ^ 32)
  if #value == 10 and not shares then
    taken = '\0\0\0\0' .. value .. taken
  elseif live < size or before > 0 or not shares then
    taken = string.sub(value, live > 1 and 10 * live - 9 or 1, shares and -11 or -1) .. taken
  end
  return available, taken, time, time + window - now, live < 1
end

local function millis_until(value, q, now, permits, page)
  local low, base, high, before, found, total = in_window(value, q.window, now, page)
  local room = q.limit - permits
  if not low or (total - base) % 2 ^ 32 <= room then
    return 0
  end
  local middle = low
  while low < high and (total - before) % 2 ^ 32 <= room do
    local _, at, after = entry(value, middle, page)
    if (total - after) % 2 ^ 32 <= room then
      high, found = middle, at
    else
      low = middle + 1
    end
    middle = floor((low + high) / 2)
  end
  return found + q.window - now
end

local function give_back(value, q, now, permits, receipt, page)
  local live, _, size, older, newest = in_window(value, q.window, now, page)
  if not live or receipt + q.window <= max(now, newest) or receipt > newest then
    return value
  end
  local i = first_after(value, receipt - 1, size, older, page)
  local before, at, after = entry(value, i, page)
  if at - receipt >= (slices and (q.window + -q.window % slices) / slices or 1) then
    return value
  elseif i < 1 then
    value, size, i = page:widen(value, i), size + 1 - i, 1
  end
  local held = (after - before) % 2 ^ 32
  local returned = min(permits, held)
  local parts = { string.sub(value, 1, -10 * (size - i) - 11) }
  -- An emptied newest entry stays until the next charge, to keep time from going back.
  for later = returned == held and i < size and i + 1 or i, size do
    local _, time, total = entry(value, later)
    parts[#parts + 1] = pack_bytes('>I6I4', time, (total - returned) % 2 ^ 32)
  end
  return table.concat(parts)
end

local log = { charge = charge, millis_until = millis_until, give_back = give_back }
if slices then
  return log
end

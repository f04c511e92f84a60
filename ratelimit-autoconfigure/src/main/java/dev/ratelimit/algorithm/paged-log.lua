-- Makes the `step` of sliding-log.lua fit for long values, of which only the end is read and written.
--
-- The state is a page: its `value` starts after `skipped` entries, `live` is the first entry that may
-- be inside the window, and `drops` says that a charge lets those before it go. A value cannot shrink
-- in place, so when a refund removes an entry, a blank one pads the end of its `slots`.
local PAGE, BLANK = 64, '\0\0\0\0\0\0\0\0\0\0'

-- The value from entry `i` on, which becomes entry 1.
local function widen(page, value, i)
  local older = call('GETRANGE', page.key, text(10 * (page.skipped + i) - 10), text(10 * page.skipped - 1))
  page.skipped, page.live = page.skipped + i - 1, page.live + 1 - i
  return older .. value
end

local function unread_entry(page, i)
  local offset = 10 * (page.skipped + i) - 10
  return unpack_bytes('>I4I6I4', call('GETRANGE', page.key, text(offset), text(offset + 13)))
end

local function decode(raw, key)
  return { value = raw, key = key, skipped = 0, slots = 0, live = 1, drops = false, entry = unread_entry, widen = widen }
end

return {
  step = function(page, q, now, permits, takes, receipt)
    if receipt then
      page.value = step(page.value, q, now, permits, false, receipt, page)
      return page
    end
    local available, wait, delay, taken, receipt, continues = step(page.value, q, now, permits, takes, nil, page)
    if taken then
      page.value, page.drops = taken, true
      if not continues then
        page.skipped, page.live = 0, 1
      end
    end
    return available, wait, delay, taken and page, receipt
  end,

  decode = decode,

  read = function(key)
    local tail = call('GETRANGE', key, text(-10 * PAGE - 4), '-1')
    local page = decode(#tail > 0 and tail, key)
    if #tail == 10 * PAGE + 4 then
      local last = #tail
      while string.sub(tail, last - 9, last) == BLANK do
        last = last - 10
      end
      page.skipped = (call('STRLEN', key) - #tail) / 10
      page.value, page.slots, page.live = string.sub(tail, 1, last), page.skipped + PAGE, 1 - page.skipped
    end
    return page
  end,

  encode = function(page)
    local value, skipped = page.value, page.skipped
    if skipped == 0 then
      return value
    end
    local size, first = skipped + (#value - 4) / 10, page.drops and page.live or 1 - skipped
    if page.slots - size <= 32 and skipped + first <= size / 2 then
      return value .. string.rep(BLANK, page.slots - size), 10 * skipped
    end
    return first < 1 and widen(page, value, first) or value
  end,
}

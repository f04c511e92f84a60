-- Makes the `step` of sliding-log.lua fit for long values, of which only the end is read and written.
--
-- The state is a page: its `value` starts after `skipped` entries, `live` is the first entry that may
-- be inside the window, and `drops` says that a charge lets those before it go. A value cannot shrink
-- in place, so when a refund removes an entry, a blank one pads the end of its `slots`.
-- A debt comes last, after any blanks.
local PAGE, DEBT_BYTES, BLANK = 64, 21, '\0\0\0\0\0\0\0\0\0\0'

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

-- After a charge, the value either `continues` the entries before the page or stands alone.
local function charged(page, continues)
  page.drops = true
  if not continues then
    page.skipped, page.live = 0, 1
  end
end

local function decode(raw, key)
  return { value = raw, key = key, skipped = 0, slots = 0, live = 1, drops = false, had_debt = false,
    entry = unread_entry, widen = widen, charged = charged }
end

return {
  step = function(page, q, now, permits, action, receipt)
    if receipt then
      page.value = step(page.value, q, now, permits, nil, receipt, page)
      return page
    end
    local available, wait, delay, taken, receipt = step(page.value, q, now, permits, action, nil, page)
    page.value = taken or page.value
    return available, wait, delay, taken and page, receipt
  end,

  decode = decode,

  read = function(key)
    local tail = call('GETRANGE', key, text(-10 * PAGE - 4), '-1')
    local page = decode(#tail > 0 and tail, key)
    if #tail < 10 * PAGE + 4 then
      return page
    end
    local length, debt = call('STRLEN', key), ''
    if length % 10 ~= 4 then
      page.value = call('GETRANGE', key, text(-#tail - DEBT_BYTES), '-1')
      if #page.value < #tail + DEBT_BYTES then
        return page
      end
      tail, debt = string.sub(page.value, 1, #tail), string.sub(page.value, -DEBT_BYTES)
    end
    local last = #tail
    while string.sub(tail, last - 9, last) == BLANK do
      last = last - 10
    end
    page.skipped, page.had_debt = (length - #debt - #tail) / 10, #debt > 0
    page.value, page.slots, page.live = string.sub(tail, 1, last) .. debt, page.skipped + PAGE, 1 - page.skipped
    return page
  end,

  encode = function(page)
    local value, skipped = page.value, page.skipped
    if skipped == 0 then
      return value
    end
    local length = #value % 10 == 4 and #value or #value - DEBT_BYTES
    local size, first = skipped + (length - 4) / 10, page.drops and page.live or 1 - skipped
    local shrinks = page.had_debt and length == #value
    if not shrinks and page.slots - size <= 32 and skipped + first <= size / 2 then
      local blanks = string.rep(BLANK, page.slots - size)
      return string.sub(value, 1, length) .. blanks .. string.sub(value, length + 1), 10 * skipped
    end
    return first < 1 and widen(page, value, first) or value
  end,
}

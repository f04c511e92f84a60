-- The twin of Window and Debt. It makes a window's `step` carry an overrun on, as 21 bytes after the
-- window's own value. The window's `step` comes here when it finds those, or is to force, and gets
-- its own value back with no debt in sight.
local function step_with_debt(step, value, has_debt, q, now, permits, action, receipt, page)
  local MARK, limit, window, owed, due, rate = '\180debt', q.limit, q.window, 0, 0, 0
  if has_debt then
    owed, due, rate = unpack_bytes('>I6I6I4', string.sub(value, -16))
    if string.sub(value, -21, -17) ~= MARK or owed > 2e9 or due > now + FAR or rate == 0 then
      damaged()
    end
    value, rate = string.sub(value, 1, -22), max(rate, limit)
    local payments = now < due and 0 or floor((now - due) / window) + 1
    owed, due = max(0, owed - payments * rate), due + payments * window
  end
  local room = step(value, q, now, 0, nil, nil, page)
  local available = max(0, room - owed)

  local function until_room(wanted)
    return (select(2, step(value, q, now, wanted, nil, nil, page)))
  end

  local function millis_until(wanted)
    if owed == 0 then
      return until_room(wanted)
    end
    local earlier = floor((owed - 1) / rate)
    local last, until_paid = owed - earlier * rate, due + earlier * window - now
    local after_it = max(until_paid, until_room(wanted))
    if wanted + last > limit then
      return after_it
    end
    return min(after_it, max(earlier == 0 and 0 or until_paid - window, until_room(wanted + last)))
  end

  local function add(fitting)
    value, receipt = select(4, step(value, q, now, fitting, 'take', nil, page))
  end

  local function stored()
    return owed > 0 and value .. MARK .. pack_bytes('>I6I6I4', owed, due, rate) or value
  end

  if receipt then
    value = step(value, q, now, permits, nil, receipt, page)
    local moved = min(owed, step(value, q, now, 0, nil, nil, page) - room)
    if moved > 0 then
      add(moved)
      owed = owed - moved
    end
    return stored()
  elseif action ~= 'force' and (permits > available or not action) then
    return available, millis_until(permits), 0
  end

  local fitting = min(permits, available)
  if fitting > 0 then
    add(fitting)
  end
  if fitting < permits then
    local total = min(most_debt(q), owed + permits - fitting)
    if owed < limit then
      due = max(owed > 0 and due or 0, now + until_room(min(total, limit)) + window)
    end
    owed, rate = total, limit
  end
  return available, millis_until(limit), 0, stored(), receipt or 0
end


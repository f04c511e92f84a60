-- The twin of InFlight, as the one `step` that decide.lua describes. It works `in_place` on a sorted
-- set, so the state is the key's name, and a new admission's receipt comes from Java as `q.receipt`.
--
-- Each holder is its receipt, scored by when it lapses. Most hold one permit, so counting them is
-- enough. What a holder has beyond one is the negative score of its receipt with a '+' after it, and
-- the sum of those is the negative score of '+'.
local MAX_HOLDERS, PAGE = 100000, 100

local function extra_of(key, holder)
  return -(call('ZSCORE', key, holder .. '+') or 0)
end

local function lapsed_holders(key, now)
  return call('ZRANGEBYSCORE', key, '0', text(now))
end

local function last_lapse(key, now)
  local lapse = (call('ZRANGE', key, '-1', '-1', 'WITHSCORES')[2] or 0) + 0
  return lapse > now + FAR and damaged() or lapse
end

local function hold(key, holder, permits, lapse)
  local beyond_one = min(permits, 1e9) - 1
  if call('ZADD', key, text(lapse), holder) == 1 and beyond_one > 0 then
    call('ZADD', key, text(-beyond_one), holder .. '+')
    call('ZINCRBY', key, text(-beyond_one), '+')
  end
end

local function release(key, holder, has_extras)
  local extra = has_extras and extra_of(key, holder) or 0
  call('ZREM', key, holder, holder .. '+')
  if extra > 0 and call('ZINCRBY', key, text(extra), '+') + 0 >= 0 then
    call('ZREM', key, '+')
  end
end

local function drop_lapsed(key, now, has_extras)
  if not has_extras then
    return call('ZREMRANGEBYSCORE', key, '0', text(now))
  end
  for _, holder in ipairs(lapsed_holders(key, now)) do
    release(key, holder, true)
  end
end

-- When so many holders and so many permits will have lapsed.
local function lapse_of(key, after, holders, permits, has_extras)
  local skipped = has_extras and 0 or max(holders, permits) - 1
  holders, permits = holders - skipped, permits - skipped
  while true do
    local size = min(PAGE, max(holders, permits))
    local page = call('ZRANGEBYSCORE', key, after, '+inf', 'WITHSCORES', 'LIMIT', text(skipped), text(size))
    for i = 1, #page > 0 and #page or damaged(), 2 do
      holders, permits = holders - 1, permits - 1 - (has_extras and extra_of(key, page[i]) or 0)
      if holders <= 0 and permits <= 0 then
        return page[i + 1] + 0
      end
    end
    skipped = skipped + size
  end
end

local function step(key, q, now, permits, action, receipt)
  local extra, last = extra_of(key, ''), last_lapse(key, now)
  local has_extras, lapse = extra > 0, max(now + q.window, last)
  if receipt then
    drop_lapsed(key, now, has_extras)
    if action == 'renew' then
      if call('ZSCORE', key, text(receipt)) or call('ZCOUNT', key, '0', '+inf') < MAX_HOLDERS then
        hold(key, text(receipt), permits, lapse)
      end
    else
      release(key, text(receipt), has_extras)
    end
    return key
  end

  local after = '(' .. text(now)
  local holders = last > now and call('ZCOUNT', key, after, '+inf') or 0
  if has_extras then
    for _, holder in ipairs(lapsed_holders(key, now)) do
      extra = extra - extra_of(key, holder)
    end
  end
  local over = holders + extra + permits - q.limit
  local available = holders < MAX_HOLDERS and max(0, q.limit - holders - extra) or 0
  if action ~= 'force' and (over > 0 or holders >= MAX_HOLDERS) then
    local fits_at = permits == q.limit and last or lapse_of(key, after, holders + 1 - MAX_HOLDERS, over, has_extras)
    return available, fits_at - now, 0
  elseif not action then
    return available, 0, 0
  elseif holders >= MAX_HOLDERS then
    return available, last - now, 0, key, q.receipt
  end

  -- Adding comes first, since a full Redis refuses only a script's first write.
  hold(key, text(q.receipt), permits, lapse)
  if last > 0 then
    drop_lapsed(key, now, has_extras)
  end
  return available, lapse - now, 0, key, q.receipt
end

return { step = step, in_place = true, decode = function(_, key) return key end }

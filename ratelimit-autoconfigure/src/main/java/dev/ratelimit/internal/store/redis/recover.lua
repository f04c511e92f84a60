-- Deals with a `problem` that stopped decide.lua at the first charge without a reply. If a key of that
-- request is damaged, it is started afresh and the charge is tried again. Otherwise the request fails,
-- and this returns why.
local message = type(problem) == 'table' and problem.err or tostring(problem or 'An algorithm failed')

-- A Redis that takes no writes is no fault of one request.
for _, refusal in ipairs({ 'READONLY', 'OOM command', 'MISCONF', 'NOREPLICAS' }) do
  if string.find(message, refusal, 1, true) then
    error(message, 0)
  end
end

local function new_state(algorithm, key)
  return algorithm.decode and algorithm.decode(false, keys[key]) or false
end

local function stored_state(algorithm, key)
  return load({}, {}, key, algorithm)
end

-- Does the charge's work on a state that is then thrown away.
local function rehearse(state_of, q, key)
  local TAKE, REFUND, FORCE = 1, 4, 7
  local step, s = q.algorithm.step, state_of(q.algorithm, key)
  step(s, q, now, q.burst)
  step(s, q, now, math.min(q.cost, q.burst))
  if q.algorithm.in_place then
    return
  elseif q.operation == REFUND then
    step(s, q, now, q.cost, false, q.receipt)
  elseif q.operation == TAKE or q.operation == FORCE then
    step(s, q, now, q.cost, q.operation == TAKE and 'take' or 'force')
  end
end

-- The value is to blame if the algorithm fails on it and not on a new key.
local function is_damaged(q, key)
  local ok, why = pcall(rehearse, stored_state, q, key)
  if ok or not q.algorithm.in_place then
    return not ok and pcall(rehearse, new_state, q, key)
  end
  why = type(why) == 'table' and why.err or why
  return string.find(why, 'WRONGTYPE') or string.find(why, 'damaged')
end

local first = #reply
local last, mended = first + unpack_bytes('<H', argument, start + 6 * first - 2), false
for i = first, last do
  local key, number = unpack_bytes('<HH', argument, start + 6 * i - 6)
  local q = terms[number]
  if not repaired[key] and is_damaged(q, key) then
    call('DEL', keys[key])
    states[key], decoders[key] = new_state(q.algorithm, key), q.algorithm.decode and q.algorithm
    repaired[key], ttls[key], mended = true, nil, true
  end
end
if not mended then
  for i = first, last do
    reply[i + 1] = pack_bytes('<dddd', 0, 0, -1, 0)
  end
  return message
end

-- Decides a batch of requests in arrival order: reads each key once and writes last.
-- Call.java describes the argument and the reply.
--
-- Redis runs all of this anew for each call, so every table, closure and step here costs time. Hence
-- an algorithm is a table with one function, `step(s, q, now, permits, action, receipt)`. The state `s`
-- is the stored string (or false), unless the table also has `decode` and `encode`. It returns:
--
--   to 'take' permits that fit, or 'force'   permits available, time until recovery, delay, new state, receipt
--   with a `receipt`                         the state after that refund, or after a 'renew'
--   otherwise                                permits available, time until `permits` fit, delay
--
-- An algorithm that works `in_place` reads and writes its key itself, and is given only its expiry.
local call, pack_bytes, unpack_bytes = redis.call, struct.pack, struct.unpack

local function build_twin(number)
  --[[HELPERS]]
  --[[TWINS]]
end

local keys, argument = KEYS, ARGV[1]
local not_after, now, min_ttl, terms_count, count, start = unpack_bytes('<dddHH', argument)
-- Some servers refuse TIME in a script. The caller then gives the time, and no `not_after`.
local redis_now = now
if not_after >= 0 then
  local time = call('TIME')
  local micros = time[2] + 0
  redis_now = time[1] * 1000 + (micros - micros % 1000) / 1000
  if redis_now > not_after then
    return pack_bytes('<dd', redis_now, -1)
  elseif now < 0 then
    now = redis_now
  end
end

-- Terms are a quota and what is asked under it. Most charges of a batch share theirs.
local algorithms, terms, reads_whole = { nil, nil, nil, nil, nil, nil }, { nil }, true
for i = 1, terms_count do
  local number, operation, limit, window, burst, max_wait, cost, receipt, after =
    unpack_bytes('<HHdddddd', argument, start)
  local algorithm = algorithms[number]
  if not algorithm then
    local built, twin = pcall(build_twin, number)
    algorithm = built and type(twin) == 'table' and not twin.available and twin.step and twin
      or (function(built, twin)
        --[[STEPWISE]]
      end)(built, twin)
    algorithms[number], reads_whole = algorithm, reads_whole and not algorithm.read
  end
  start, terms[i] = after, { limit = limit, window = window, burst = burst, max_wait = max_wait,
    algorithm = algorithm, operation = operation, cost = cost, receipt = receipt }
  if algorithm.takes_boundaries then
    local boundaries = { unpack_bytes('<dddddd', argument, start) }
    start, terms[i].boundaries = table.remove(boundaries), boundaries
  end
end

-- MGET gives false for a key of another type too. So such a key is written with NX, which tells.
local states = reads_whole and call('MGET', unpack(keys)) or {}

-- A shortcut: a lone charge that fits needs none of the bookkeeping below.
local q = terms[1]
if count == 1 and q.operation == 1 and not q.algorithm.decode then
  local ok, available, ttl, delay, taken, receipt = pcall(q.algorithm.step, states[1], q, now, q.cost, 'take')
  if ok and taken then
    local ttl_text = string.format('%d', ttl > min_ttl and ttl or min_ttl)
    if states[1] and call('SET', keys[1], taken, 'PX', ttl_text) or call('SET', keys[1], taken, 'PX', ttl_text, 'NX') then
      return pack_bytes('<dddddd', redis_now, now, delay, available - q.cost, ttl, receipt)
    end
  end
end

-- Unpacking what is not there makes an empty array that need not grow step by step.
local reply = { pack_bytes('<dd', redis_now, now), unpack(keys, -count, -1) }
local ttls, decoders, found = { unpack(keys, -#keys, -1) }, {}, { unpack(states) }

local function load(states, decoders, key, algorithm)
  local s = states[key]
  if not decoders[key] then
    local own = algorithm.read and algorithm.read(KEYS[key])
    if s == nil and not own and not algorithm.in_place then
      s = redis.call('GET', KEYS[key])
    end
    if algorithm.decode then
      s, decoders[key] = own or algorithm.decode(s, KEYS[key]), algorithm
    end
    states[key] = s
  end
  return s
end

-- The twin of Accounting.decideAll, for the charges that have no reply yet. Arguments are cheaper than
-- upvalues.
local function decide(argument, start, count, terms, states, decoders, ttls, reply, now, load)
  local TAKE, CHECK, NEVER_FITS, REFUND, PROBE, FORCE, RENEW = 1, 2, 3, 4, 6, 7, 8
  local pack_bytes, unpack_bytes = pack_bytes, unpack_bytes
  local current, q, step, decode, operation, action, cost
  local at, checked_up_to, refused_up_to = start + 6 * #reply - 6, 0, reply.refused_up_to or 0
  for i = #reply + 1, count + 1 do
    local key, number, following, after = unpack_bytes('<HHH', argument, at)
    if number ~= current then
      current, q = number, terms[number]
      step, decode, operation, cost = q.algorithm.step, q.algorithm.decode, q.operation, q.cost
      action = operation == TAKE and 'take' or operation == FORCE and 'force' or operation == RENEW and 'renew'
      operation = operation == FORCE and TAKE or operation == RENEW and REFUND or operation
    end
    if following > 0 and i > checked_up_to then
      checked_up_to = i + following
      for other = at, at + 6 * following, 6 do
        local key, number = unpack_bytes('<HH', argument, other)
        local q, s = terms[number], states[key]
        if not s or q.algorithm.decode then
          s = load(states, decoders, key, q.algorithm)
        end
        local asked = q.operation == NEVER_FITS and q.burst or q.operation == FORCE and 0 or q.cost
        local available, wait = q.algorithm.step(s, q, now, asked)
        if asked > available and wait > 0 or q.operation == NEVER_FITS then
          refused_up_to, reply.refused_up_to = checked_up_to, checked_up_to
          break
        end
      end
    end
    at = after
    local s = states[key]
    if (decode or s == nil) and operation <= REFUND then
      s = load(states, decoders, key, q.algorithm)
    end
    if operation <= CHECK then
      local action, cost = action, cost
      if i <= refused_up_to then
        action, cost = false, action == 'force' and 0 or cost
      end
      local available, wait, delay, taken, receipt = step(s, q, now, cost, action)
      if taken then
        reply[i] = pack_bytes('<dddd', delay, available - cost, wait, receipt)
        states[key], ttls[key] = taken, wait
      else
        local _, reset = step(s, q, now, q.burst)
        wait = cost > 0 and wait or 0
        -- A refusal says how long it stays as it is, so that it can be repeated without asking.
        local steady = wait > 0 and cost > available + 1 and select(2, step(s, q, now, available + 1)) or wait
        reply[i] = pack_bytes('<dddd', wait > 0 and -wait or cost > 0 and delay or 0, available, reset, steady)
      end
    elseif operation == NEVER_FITS then
      local available, reset = step(s, q, now, q.burst)
      reply[i] = pack_bytes('<dddd', -q.window, available, reset, 0)
    else
      -- A reset leaves a TTL of 0, which deletes the key; -1 marks a probe.
      local ttl = operation == PROBE and -1 or 0
      if operation == REFUND then
        s = step(s, q, now, cost, action, q.receipt)
        states[key], ttl = s, select(2, step(s, q, now, q.burst))
      end
      if ttl == 0 then
        if q.algorithm.in_place then
          redis.call('DEL', KEYS[key])
        end
        states[key], decoders[key] = decode and decode(false, KEYS[key]) or false, decode and q.algorithm
      end
      reply[i], ttls[key] = pack_bytes('<dddd', 0, 0, 0, 0), ttl
    end
  end
end

-- A damaged key is started afresh, and a fault in one algorithm fails its own request and no other.
local failure, repaired
repeat
  local ok, problem = pcall(decide, argument, start, count, terms, states, decoders, ttls, reply, now, load)
  if not ok then
    repaired = repaired or {}
    failure = (function()
      --[[RECOVER]]
    end)() or failure
  end
until ok

local format, last_ttl, ttl_text = string.format, nil, nil
for key = 1, #keys do
  local ttl = ttls[key]
  if ttl and ttl > 0 then
    if ttl ~= last_ttl then
      last_ttl, ttl_text = ttl, format('%d', ttl > min_ttl and ttl or min_ttl)
    end
    local value, offset, decoder = states[key], nil, decoders[key]
    if decoder and decoder.in_place then
      value = nil
      call('PEXPIRE', keys[key], ttl_text)
    elseif decoder then
      local ok
      ok, value, offset = pcall(decoder.encode, value)
      if not ok or type(value) ~= 'string' then
        value, failure = nil, ok and 'The encode of an algorithm returns no string' or value
        for i = 1, count do
          if unpack_bytes('<H', argument, start + 6 * i - 6) == key then
            reply[i + 1] = pack_bytes('<dddd', 0, 0, -1, 0)
          end
        end
      end
    end
    if value and offset then
      call('SETRANGE', keys[key], format('%d', offset), value)
      call('PEXPIRE', keys[key], ttl_text)
    elseif value and not (found[key] == false and call('SET', keys[key], value, 'PX', ttl_text, 'NX')) then
      call('SET', keys[key], value, 'PX', ttl_text)
      if found[key] == false then
        repaired = repaired or {}
        repaired[key] = true
      end
    end
  elseif ttl then
    if ttl < 0 then
      -- A probe writes, since a full or read-only Redis still answers reads.
      call('SET', keys[key], '', 'PX', '1')
    end
    call('DEL', keys[key])
  end
end

if failure or repaired then
  for key in pairs(repaired or {}) do
    reply[#reply + 1] = pack_bytes('<H', key)
  end
  reply[#reply + 1] = '\0\0' .. (type(failure) == 'table' and failure.err or tostring(failure or ''))
end
return table.concat(reply)

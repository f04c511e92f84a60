-- Decides a batch of requests in arrival order: reads each key once and writes last.
-- Call.java describes the argument and the reply.
--
-- Redis runs all of this anew on each call, so every table and closure here is paid for each time.
--
-- An algorithm is a table of functions over a key's state, which is the stored string (or false)
-- unless the algorithm has `decode` and `encode`:
--   charge(s, q, now, permits)  the permits available; if more than 0 are asked for and they fit, then
--                               also the new state, the receipt and the time until full recovery
--   millis_until(s, q, now, permits) and, if it paces, delay(s, q, now)
--   give_back(s, q, now, permits, receipt)  the new state
local call, pack_bytes, unpack_bytes = redis.call, struct.pack, struct.unpack

local function build_algorithm(number)
  --[[HELPERS]]
  --[[TWINS]]
end

local keys, argument = KEYS, ARGV[1]
local not_after, now, min_ttl, terms_count, count, start = unpack_bytes('<dddHH', argument)
local time = call('TIME')
local micros = time[2] + 0
local redis_now = time[1] * 1000 + (micros - micros % 1000) / 1000
if redis_now > not_after then
  return pack_bytes('<dd', redis_now, -1)
elseif now < 0 then
  now = redis_now
end

-- Terms are a quota and what is asked under it. Most charges of a batch share theirs.
local algorithms, terms, reads_whole = { nil, nil, nil, nil, nil, nil }, { nil, nil, nil, nil }, true
for i = 1, terms_count do
  local number, operation, limit, window, burst, max_wait, cost, receipt, after =
    unpack_bytes('<HHdddddd', argument, start)
  local algorithm = algorithms[number]
  if not algorithm then
    local ok, twin = pcall(build_algorithm, number)
    algorithm = twin
    if not ok or type(twin) ~= 'table' or twin.available or not twin.charge then
      algorithm = (function(built, twin)
        --[[STEPWISE]]
      end)(ok, twin)
    end
    algorithms[number], reads_whole = algorithm, reads_whole and not algorithm.read
  end
  terms[i] = { limit = limit, window = window, burst = burst, max_wait = max_wait,
    algorithm = algorithm, operation = operation, cost = cost, receipt = receipt }
  start = after
end

-- Unpacking what is not there makes an empty array that need not grow step by step.
local states = reads_whole and call('MGET', unpack(keys)) or {}
local reply, ttls, decoders = { unpack(keys, -count - 1, 0) }, { unpack(keys, -#keys, -1) }, {}
reply[1] = pack_bytes('<dd', redis_now, now)

local function state_of(key, algorithm, states, decoders)
  if not decoders[key] then
    local name, raw = KEYS[key], states[key]
    if raw == nil and not algorithm.read then
      raw = call('GET', name)
    end
    if algorithm.decode then
      raw = algorithm.read and algorithm.read(name) or algorithm.decode(raw, name)
      decoders[key] = algorithm
    end
    states[key] = raw
  end
  return states[key]
end

-- How long until a charge fits, and its status: 0 fits, 1 refused, 2 never fits.
local function wait_for(s, q, now, available)
  if q.cost > q.burst or q.limit == 0 then
    return q.window, 2
  end
  local wait = q.cost > available and q.algorithm.millis_until(s, q, now, q.cost) or 0
  return wait, wait > 0 and 1 or 0
end

-- The twin of MemoryStore.decide, for the charges that have no reply yet.
local function decide(argument, start, count, terms, states, decoders, ttls, reply, now, state_of, wait_for)
  local TAKE, CHECK, REFUND, RESET = 1, 2, 3, 4
  local pack_bytes, unpack_bytes = pack_bytes, unpack_bytes
  local current, q, algorithm, operation, cost, charge, delay, decodes
  local checked_up_to, refused_up_to = 0, 0
  for i = #reply, count do
    local key, number, following = unpack_bytes('<HHH', argument, start + 6 * i - 6)
    if number ~= current then
      current, q = number, terms[number]
      algorithm, operation, cost = q.algorithm, q.operation, q.cost
      charge, delay, decodes = algorithm.charge, algorithm.delay, algorithm.decode
    end
    if following > 0 and i > checked_up_to then
      checked_up_to = i + following
      for j = i, checked_up_to do
        local key, number = unpack_bytes('<HH', argument, start + 6 * j - 6)
        local q = terms[number]
        local s = state_of(key, q.algorithm, states, decoders)
        if wait_for(s, q, now, (q.algorithm.charge(s, q, now, 0))) > 0 then
          refused_up_to = checked_up_to
          break
        end
      end
    end
    if operation <= CHECK then
      local s, held = states[key], 0
      if decodes or s == nil then
        s = state_of(key, algorithm, states, decoders)
      end
      if delay and cost > 0 then
        held = 4 * delay(s, q, now)
      end
      local available, taken, receipt, reset =
        charge(s, q, now, operation == TAKE and i > refused_up_to and cost or 0)
      if taken then
        reply[i + 1] = pack_bytes('<dddd', held, available - cost, reset, receipt)
        states[key], ttls[key] = taken, reset
      else
        local wait, status = wait_for(s, q, now, available)
        -- How long this very refusal stays true, so that it can be repeated without asking.
        local steady = status ~= 1 and 0
          or cost == available + 1 and wait
          or algorithm.millis_until(s, q, now, available + 1)
        reply[i + 1] = pack_bytes('<dddd', status == 0 and held or 4 * wait + status, available,
          algorithm.millis_until(s, q, now, q.burst), steady)
      end
    else
      local reset = operation <= RESET and 0 or -1
      if operation == REFUND then
        states[key] = algorithm.give_back(state_of(key, algorithm, states, decoders), q, now, cost, q.receipt)
        reset = algorithm.millis_until(states[key], q, now, q.burst)
      end
      if reset == 0 then
        states[key], decoders[key] = decodes and decodes(false, KEYS[key]) or false, decodes and algorithm
      end
      reply[i + 1], ttls[key] = pack_bytes('<dddd', 0, 0, 0, 0), reset
    end
  end
end

-- A fault in one algorithm, or one damaged value, fails its own request (status 3) and no other.
local failure
repeat
  local ok, problem =
    pcall(decide, argument, start, count, terms, states, decoders, ttls, reply, now, state_of, wait_for)
  if not ok then
    local failed = #reply
    for i = failed, failed + unpack_bytes('<H', argument, start + 6 * failed - 2) do
      reply[i + 1] = pack_bytes('<dddd', 3, 0, 0, 0)
    end
    failure = problem or 'An algorithm failed'
  end
until ok

local format, last_ttl, ttl_text = string.format, nil, nil
for key = 1, #keys do
  local ttl = ttls[key]
  if ttl and ttl > 0 then
    if ttl ~= last_ttl then
      last_ttl, ttl_text = ttl, format('%d', ttl > min_ttl and ttl or min_ttl)
    end
    local algorithm = decoders[key]
    if not algorithm then
      call('SET', keys[key], states[key], 'PX', ttl_text)
    else
      local ok, value, offset = pcall(algorithm.encode, states[key])
      if not ok or type(value) ~= 'string' then
        failure = ok and 'The encode of an algorithm returns no string' or value
        for i = 1, count do
          if unpack_bytes('<H', argument, start + 6 * i - 6) == key then
            reply[i + 1] = pack_bytes('<dddd', 3, 0, 0, 0)
          end
        end
      elseif offset then
        call('SETRANGE', keys[key], format('%d', offset), value)
        call('PEXPIRE', keys[key], ttl_text)
      else
        call('SET', keys[key], value, 'PX', ttl_text)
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

if failure then
  reply[count + 2] = type(failure) == 'table' and failure.err or tostring(failure)
end
return table.concat(reply)

-- Decides a batch of requests in arrival order: reads each key once and writes last.
-- Call.java describes the argument and the reply, which are both arrays of doubles.
local call, pack_bytes, unpack_bytes = redis.call, struct.pack, struct.unpack
local floor, max, min = math.floor, math.max, math.min

-- Redis would round a number to 14 digits, or write it with an exponent.
local function text(number)
  return string.format('%d', number)
end

-- floor(a * b / divisor) and the remainder, exact for a up to 2^30 and the others below 2^36.
local function mul_div(a, b, divisor)
  local product = a * b
  if product < 2 ^ 52 then
    local rest = product % divisor
    return (product - rest) / divisor, rest
  end
  local low = a % 32768
  local high = (a - low) / 32768 * b
  local carry = high % divisor
  product = carry * 32768 + low * b
  local rest = product % divisor
  return (high - carry) / divisor * 32768 + (product - rest) / divisor, rest
end

-- Only the algorithms that a batch uses are built.
local function build_algorithm(number)
  --[[ALGORITHMS]]
end

-- One that cannot be built fails the requests that use it.
local function algorithm_or_failure(number)
  local ok, built = pcall(build_algorithm, number)
  if ok and type(built) == 'table' then
    return built
  end
  return { decode = function() error(ok and 'The Lua of an algorithm returns no table' or built, 0) end }
end

local TAKE, CHECK, REFUND, RESET = 1, 2, 3, 4
local FITS, REFUSED, NEVER_FITS, FAILED = 0, 1, 2, 3

local keys, argument = KEYS, ARGV[1]
local args = { unpack_bytes('<' .. string.rep('d', #argument / 8), argument) }
local time = call('TIME')
local redis_now = time[1] * 1000 + floor(time[2] / 1000)
if redis_now > args[1] then
  return pack_bytes('<dd', redis_now, -1)
end
local now, min_ttl = args[2] >= 0 and args[2] or redis_now, args[3]

local algorithms, quotas, reads_whole = {}, {}, true
local at = 5
for i = 1, args[4] do
  local algorithm = algorithms[args[at]] or algorithm_or_failure(args[at])
  algorithms[args[at]] = algorithm
  reads_whole = reads_whole and not algorithm.read
  quotas[i] = { algorithm = algorithm, limit = args[at + 1], window = args[at + 2], burst = args[at + 3], max_wait = args[at + 4] }
  at = at + 5
end

local values = reads_whole and call('MGET', unpack(keys))
local states, writers, ttls = {}, {}, {}
local reply, replied = { redis_now, now }, 2

local function decode(algorithm, raw, key)
  if algorithm.decode then
    return algorithm.decode(raw, keys[key])
  end
  return raw and cmsgpack.unpack(raw) or {}
end

local function load(algorithm, key)
  local s
  if values then
    s = decode(algorithm, values[key], key)
  elseif algorithm.read then
    s = algorithm.read(keys[key])
  else
    s = decode(algorithm, call('GET', keys[key]), key)
  end
  states[key] = s
  return s
end

-- The twin of MemoryStore.decide. Each charge is { operation, key, quota, cost, receipt or count }.
-- Adding 0 to an algorithm's answer fails this request, and not the batch, if it is no number.
local function acquire(first, last)
  local all_fit, out = true, replied
  for i = first, last, 5 do
    local key, q, cost = args[i + 1], quotas[args[i + 2]], args[i + 3]
    local algorithm = q.algorithm
    local s = states[key] or load(algorithm, key)
    local status, remaining, wait, steady = FITS, algorithm.available(s, q, now), 0, 0
    if cost > q.burst or q.limit == 0 then
      status, wait, all_fit = NEVER_FITS, q.window, false
    elseif cost > remaining then
      wait = algorithm.millis_until(s, q, now, cost)
      if wait > 0 then
        -- How long this very refusal stays true, so that it can be repeated without asking.
        steady = cost == remaining + 1 and wait or algorithm.millis_until(s, q, now, remaining + 1) + 0
        status, all_fit = REFUSED, false
      end
    end
    if status == FITS and cost > 0 and algorithm.delay then
      wait = algorithm.delay(s, q, now) + 0
    end
    reply[out + 1], reply[out + 2], reply[out + 3], reply[out + 4], reply[out + 5] = status, remaining, wait, 0, steady
    out = out + 5
  end
  out = replied
  for i = first, last, 5 do
    local key, q, cost = args[i + 1], quotas[args[i + 2]], args[i + 3]
    local algorithm, s = q.algorithm, states[key]
    local takes = all_fit and args[i] == TAKE and cost > 0
    if takes then
      reply[out + 5] = (algorithm.take(s, q, now, cost) or 0) + 0
      local remaining = reply[out + 2] - cost
      reply[out + 2] = remaining > 0 and remaining or 0
    end
    local reset = algorithm.millis_until(s, q, now, q.burst) + 0
    reply[out + 4] = reset
    if takes then
      writers[key], ttls[key] = algorithm, reset
    end
    out = out + 5
  end
end

local function refund(i)
  local key, q = args[i + 1], quotas[args[i + 2]]
  local algorithm = q.algorithm
  local s = states[key] or load(algorithm, key)
  algorithm.give_back(s, q, now, args[i + 3], args[i + 4])
  writers[key], ttls[key] = algorithm, algorithm.millis_until(s, q, now, q.burst) + 0
  if ttls[key] < 1 then
    states[key] = decode(algorithm, false, key)
  end
end

local function reset(i)
  local key, algorithm = args[i + 1], quotas[args[i + 2]].algorithm
  states[key], writers[key], ttls[key] = decode(algorithm, false, key), algorithm, 0
end

local failure, start, finish = '', at, #argument / 8

local function note(problem)
  failure = type(problem) == 'table' and problem.err or tostring(problem)
end

while at <= finish do
  local operation, charges, ok, problem = args[at], 1, true, nil
  -- A fault in one algorithm, or one damaged value, fails its own request and no other.
  if operation <= CHECK then
    charges = args[at + 4]
    ok, problem = pcall(acquire, at, at + 5 * charges - 5)
  elseif operation <= RESET then
    ok, problem = pcall(operation == REFUND and refund or reset, at)
  else
    -- A probe writes, since a full or read-only Redis still answers reads.
    call('SET', keys[args[at + 1]], '', 'PX', '1')
    call('DEL', keys[args[at + 1]])
  end
  if operation > CHECK or not ok then
    for i = replied + 1, replied + 5 * charges do
      reply[i] = ok and 0 or FAILED
    end
    if not ok then
      note(problem)
    end
  end
  at, replied = at + 5 * charges, replied + 5 * charges
end

-- A state that cannot be stored fails the requests on its key. The first status speaks for a request.
local function fail_requests_on(key)
  local first = start
  while first <= finish do
    local after = first + 5 * (args[first] <= CHECK and args[first + 4] or 1)
    for i = first, after - 5, 5 do
      if args[i + 1] == key then
        reply[first - start + 3] = FAILED
      end
    end
    first = after
  end
end

local ttl_texts = {}
for key = 1, #keys do
  local algorithm, ttl = writers[key], ttls[key]
  if ttl and ttl < 1 then
    call('DEL', keys[key])
  elseif ttl then
    local ttl_text = ttl_texts[ttl] or text(max(ttl, min_ttl))
    ttl_texts[ttl] = ttl_text
    local ok, value, offset = pcall(algorithm.encode or cmsgpack.pack, states[key])
    if not ok or type(value) ~= 'string' then
      note(ok and 'The encode of an algorithm returns no string' or value)
      fail_requests_on(key)
    elseif offset then
      call('SETRANGE', keys[key], text(offset), value)
      call('PEXPIRE', keys[key], ttl_text)
    else
      call('SET', keys[key], value, 'PX', ttl_text)
    end
  end
end
return pack_bytes('<' .. string.rep('d', replied), unpack(reply, 1, replied)) .. failure

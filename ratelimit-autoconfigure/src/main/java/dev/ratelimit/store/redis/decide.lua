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

-- An empty array that need not grow step by step.
local function room(size)
  return { unpack(KEYS, -size, -1) }
end

-- Only the algorithms that a batch uses are built.
local function build_algorithm(number)
  --[[ALGORITHMS]]
end

local keys, argument = KEYS, ARGV[1]
local finish = #argument / 8
local args = { unpack_bytes('<' .. string.rep('d', finish), argument) }
local time = call('TIME')
local redis_now = time[1] * 1000 + floor(time[2] / 1000)
if redis_now > args[1] then
  return pack_bytes('<dd', redis_now, -1)
end
local now, min_ttl = args[2] >= 0 and args[2] or redis_now, args[3]

-- Terms are a quota and what is asked under it. Most charges of a batch share theirs.
local TAKE, CHECK, REFUND, RESET = 1, 2, 3, 4
local algorithms, terms, reads_whole = {}, {}, true
local start = 5
for i = 1, args[4] do
  local number, limit, window, burst, max_wait, operation, cost, extra = unpack(args, start, start + 7)
  local algorithm = algorithms[number]
  if not algorithm then
    local ok, built = pcall(build_algorithm, number)
    -- One that cannot be built fails the requests that use it.
    algorithm = ok and type(built) == 'table' and built
      or { decode = function() error(ok and 'The Lua of an algorithm returns no table' or built, 0) end }
    algorithm.decode = algorithm.decode or function(raw) return raw and cmsgpack.unpack(raw) or {} end
    algorithms[number], reads_whole = algorithm, reads_whole and not algorithm.read
  end
  terms[i] = { limit = limit, window = window, burst = burst, max_wait = max_wait,
    algorithm = algorithm, operation = operation, cost = cost, extra = extra }
  start = start + 8
end

local values = reads_whole and call('MGET', unpack(keys))
local replied = 2 + 2 * (finish - start + 1)
local reply, states, writers, ttls = room(replied), room(#keys), room(#keys), room(#keys)

local function load(algorithm, key)
  local s
  if values then
    s = algorithm.decode(values[key], keys[key])
  else
    s = algorithm.read and algorithm.read(keys[key]) or algorithm.decode(call('GET', keys[key]), keys[key])
  end
  states[key] = s
  return s
end

-- How long until a charge fits, and its status: 0 fits, 1 refused, 2 never fits.
local function wait_for(s, q, available)
  if q.cost > q.burst or q.limit == 0 then
    return q.window, 2
  end
  local wait = q.cost > available and q.algorithm.millis_until(s, q, now, q.cost) or 0
  return wait, wait > 0 and 1 or 0
end

-- The twin of MemoryStore.decide, for the requests from `first` on. Adding 0 to an algorithm's answer
-- raises an error here, and not in the reply, if it is no number.
local first, last = start, nil
local function decide()
  local args, reply, states, writers, ttls, now = args, reply, states, writers, ttls, now
  local number, q, algorithm, operation, cost, available, take, delay
  local all_fit, out = true, 2 * (first - start) + 3
  last = 0
  for i = first, finish, 2 do
    local key = args[i]
    if args[i + 1] ~= number then
      number = args[i + 1]
      q = terms[number]
      algorithm, operation, cost = q.algorithm, q.operation, q.cost
      available, take, delay = algorithm.available, algorithm.take, algorithm.delay
    end
    if i > last then
      first, last, all_fit = i, i, true
      if operation <= CHECK and q.extra > 1 then
        last = i + 2 * q.extra - 2
        for j = i, last, 2 do
          local other = terms[args[j + 1]]
          local s = states[args[j]] or load(other.algorithm, args[j])
          all_fit = all_fit and wait_for(s, other, other.algorithm.available(s, other, now)) == 0
        end
      end
    end
    local status, wait, remaining, reset, receipt = 0, 0, 0, 0, 0
    if operation <= CHECK then
      local s = states[key]
      if not s then
        s = values and algorithm.decode(values[key], keys[key]) or load(algorithm, key)
        states[key] = s
      end
      remaining = available(s, q, now) + 0
      if cost > remaining or cost == 0 then
        wait, status = wait_for(s, q, remaining)
      end
      if status == 1 then
        -- How long this very refusal stays true, so that it can be repeated without asking.
        receipt = cost == remaining + 1 and wait or algorithm.millis_until(s, q, now, remaining + 1) + 0
      elseif delay and status == 0 and cost > 0 then
        wait = delay(s, q, now)
      end
      if status == 0 and all_fit and operation == TAKE and cost > 0 then
        receipt, reset = take(s, q, now, cost)
        receipt, remaining = (receipt or 0) + 0, remaining > cost and remaining - cost or 0
        reset = reset and reset - now or algorithm.millis_until(s, q, now, q.burst) + 0
        writers[key], ttls[key] = algorithm, reset
      else
        reset = algorithm.millis_until(s, q, now, q.burst) + 0
      end
    elseif operation <= RESET then
      if operation == REFUND then
        local s = states[key] or load(algorithm, key)
        algorithm.give_back(s, q, now, cost, q.extra)
        reset = algorithm.millis_until(s, q, now, q.burst)
      end
      states[key] = reset < 1 and algorithm.decode(false, keys[key]) or states[key]
      writers[key], ttls[key] = algorithm, reset
    else
      ttls[key] = 0
    end
    reply[out], reply[out + 1], reply[out + 2], reply[out + 3] = 4 * wait + status, remaining, reset, receipt
    out = out + 4
  end
  first = finish + 1
end

-- A fault in one algorithm, or one damaged value, fails its own request (status 3) and no other.
local failure = ''
while first <= finish do
  local ok, problem = pcall(decide)
  if not ok then
    for out = 2 * (first - start) + 3, 2 * (last - start) + 6 do
      reply[out] = 3
    end
    first, failure = last + 2, problem
  end
end

local pcall, type, format, last_ttl, ttl_text = pcall, type, string.format, nil, nil
for key = 1, #keys do
  local algorithm, ttl = writers[key], ttls[key]
  if algorithm and ttl >= 1 then
    if ttl ~= last_ttl then
      last_ttl, ttl_text = ttl, format('%d', ttl > min_ttl and ttl or min_ttl)
    end
    local ok, value, offset = pcall(algorithm.encode or cmsgpack.pack, states[key])
    if not ok or type(value) ~= 'string' then
      failure = ok and 'The encode of an algorithm returns no string' or value
      for i = start, finish, 2 do
        if args[i] == key then
          reply[2 * (i - start) + 3] = 3
        end
      end
    elseif offset then
      call('SETRANGE', keys[key], text(offset), value)
      call('PEXPIRE', keys[key], ttl_text)
    else
      call('SET', keys[key], value, 'PX', ttl_text)
    end
  elseif ttl then
    if not algorithm then
      -- A probe writes, since a full or read-only Redis still answers reads.
      call('SET', keys[key], '', 'PX', '1')
    end
    call('DEL', keys[key])
  end
end

reply[1], reply[2] = redis_now, now
return pack_bytes('<' .. string.rep('d', replied), unpack(reply, 1, replied))
  .. (type(failure) == 'table' and failure.err or tostring(failure))

-- What every twin may use, beside `call`, `pack_bytes` and `unpack_bytes`.
local floor, max, min = math.floor, math.max, math.min

-- A stored time that is this far ahead, some 35 years, was not written by any clock.
local FAR = 2 ^ 40

-- For a value that no twin can have written. decide.lua then starts the key afresh.
local function damaged()
  error('The stored value is damaged', 0)
end

-- The twin of Debt.ceiling.
local function most_debt(q)
  return min(2e9, floor(100 * 366 * 86400000 / q.window) * q.limit)
end

-- Redis would round a number to 14 digits, or write it with an exponent.
local function text(number)
  return string.format('%d', number)
end

-- floor(a * b / divisor) and the remainder, exact for a below 2^31 and the others below 2^36.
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

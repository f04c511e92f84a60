-- The journal of overrides, as one string: the position of its first line in 16 digits, and then
-- lines of 64 characters. ARGV is an operation, a position, and what that operation needs.
local HEADER, LINE = 16, 64
local key, operation, position = KEYS[1], ARGV[1], tonumber(ARGV[2])

if operation == 'clear' then
  redis.call('DEL', key)
  return ''
end

-- A value that is no journal counts as an empty one, and the next write replaces it.
local header = redis.pcall('GETRANGE', key, 0, HEADER - 1)
if type(header) == 'table' and not header.err:find('WRONGTYPE') then
  return header
end
local oldest, last = 1, 0
if type(header) == 'string' and #header == HEADER and header:find('^%d+$') then
  oldest = tonumber(header)
  last = oldest - 1 + math.floor((redis.call('STRLEN', key) - HEADER) / LINE)
end

local function offset(of)
  return string.format('%.0f', HEADER + (of - oldest) * LINE)
end

if operation == 'read' then
  local time = ARGV[4] == 'true' and redis.pcall('TIME') or {}
  local millis = time[1] and string.format('%.0f', time[1] * 1000 + math.floor(time[2] / 1000)) or ''
  local from = math.max(position, oldest)
  local to = math.min(last, from + ARGV[3] - 1)
  local lines = from > to and '' or redis.call('GETRANGE', key, offset(from), offset(to + 1) - 1)
  -- Damaged bytes must not shift the lines after them.
  return string.format('%.0f', oldest) .. ' ' .. millis .. ' ' .. lines:gsub('[\128-\255]', '?')
elseif operation == 'append' and position == last then
  if last == 0 then
    redis.call('SET', key, string.format('%016.0f', 1) .. ARGV[3])
  else
    redis.call('SETRANGE', key, offset(last + 1), ARGV[3])
  end
  return 'done'
elseif operation == 'drop' and position > oldest and position <= last then
  local kept = redis.call('GETRANGE', key, offset(position), -1)
  redis.call('SET', key, string.format('%016.0f', position) .. kept)
end
return ''

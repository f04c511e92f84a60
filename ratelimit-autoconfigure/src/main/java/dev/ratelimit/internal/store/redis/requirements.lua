-- Tries each command that decide.lua may need, on a scratch key. The reply has a line for TIME, one for
-- sorted sets and one for strings. Each is empty, or names the first command that failed and its error.
local key = KEYS[1]

local function first_error(commands)
  for _, command in ipairs(commands) do
    local reply = redis.pcall(unpack(command))
    if type(reply) == 'table' and reply.err then
      return command[1] .. ' in a script: ' .. reply.err
    end
  end
  return ''
end

local time = first_error({ { 'TIME' } })
local strings = first_error({
  { 'SET', key, '', 'PX', '1000' }, { 'GET', key }, { 'MGET', key }, { 'SETRANGE', key, '0', 'x' },
  { 'GETRANGE', key, '0', '0' }, { 'STRLEN', key }, { 'PEXPIRE', key, '1000' }, { 'DEL', key },
})
local sorted_sets = strings ~= '' and '' or first_error({
  { 'ZADD', key, '0', 'x' }, { 'ZINCRBY', key, '1', 'x' }, { 'ZSCORE', key, 'x' }, { 'ZCOUNT', key, '0', '1' },
  { 'ZRANGE', key, '0', '0' }, { 'ZRANGEBYSCORE', key, '0', '1' }, { 'ZREM', key, 'x' },
  { 'ZREMRANGEBYSCORE', key, '0', '1' },
})
if sorted_sets ~= '' then
  redis.call('DEL', key)
end
return time .. '\n' .. sorted_sets .. '\n' .. strings

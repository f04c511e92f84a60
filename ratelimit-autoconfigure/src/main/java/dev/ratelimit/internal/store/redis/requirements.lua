-- Tries each command that decide.lua may need, on a scratch key. The reply's first line says whether
-- TIME works. If another command fails, its name and its error follow.
local function error_of(...)
  local reply = redis.pcall(...)
  return type(reply) == 'table' and reply.err
end

local key, time = KEYS[1], error_of('TIME') and 'no' or 'yes'
for _, command in ipairs({
  { 'SET', key, '', 'PX', '1000' }, { 'GET', key }, { 'MGET', key }, { 'SETRANGE', key, '0', 'x' },
  { 'GETRANGE', key, '0', '0' }, { 'STRLEN', key }, { 'PEXPIRE', key, '1000' }, { 'DEL', key },
}) do
  local problem = error_of(unpack(command))
  if problem then
    return time .. '\n' .. command[1] .. ' in a script: ' .. problem
  end
end
return time

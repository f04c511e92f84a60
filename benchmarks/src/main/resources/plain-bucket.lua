-- A lean token bucket: the key holds the time at which the bucket is full again.
local interval, burst = tonumber(ARGV[1]), tonumber(ARGV[2])
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local full_at = math.max(tonumber(redis.call('GET', KEYS[1])) or 0, now) + interval
local remaining = burst - math.ceil((full_at - now) / interval)
if remaining >= 0 then
  redis.call('SET', KEYS[1], string.format('%d', full_at), 'PX', string.format('%d', full_at - now))
end
return remaining

#!lua flags=allow-oom
-- Says whether a periodic job is due, and if so starts its next period.
local field, period, now = 'turn:' .. ARGV[2], ARGV[3], microseconds()
if now - (redis.call('HGET', dataset, field) or 0) < tonumber(period) then return 0 end
redis.call('HSET', dataset, field, digits(now))
return 1

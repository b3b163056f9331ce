#!lua flags=allow-oom
-- Sets how long a task seems to have been idle: not at all renews its lease, and nearly the lease gives it up.
local gateway, entry, idle, strikes = unpack(ARGV, 2)
if redis.call('EXISTS', queue) == 0 or #redis.call('XPENDING', queue, 'gateways', entry, entry, 1, gateway) == 0 then return 0 end
redis.call('XCLAIM', queue, 'gateways', gateway, 0, entry, 'IDLE', idle, 'JUSTID')
if strikes ~= '' then redis.call('HSET', claims, entry .. ' strikes', strikes) end
return 1

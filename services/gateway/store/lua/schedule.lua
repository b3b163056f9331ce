#!lua flags=allow-oom
-- Sets or ends the schedule. Given the due time that was read, it does so only if that still holds.
local schedule, due, seen_due = unpack(ARGV, 2)
if seen_due ~= '' and redis.call('HGET', dataset, 'due') ~= seen_due then return 0 end
if schedule == '' then return redis.call('HDEL', dataset, 'schedule', 'due') end
return redis.call('HSET', dataset, 'schedule', schedule, 'due', due)

#!lua flags=allow-oom
-- Turns the detection of changes on or off.
if ARGV[2] == '1' then return redis.call('HDEL', dataset, 'undetected') end
redis.call('UNLINK', baselines)
return redis.call('HSET', dataset, 'undetected', 1)

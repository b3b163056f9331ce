#!lua flags=allow-oom
-- Says for a while what holds a run up.
if redis.call('SISMEMBER', active, id) == 1 then redis.call('SET', problem, ARGV[2], 'PX', ARGV[3]) end
return 0

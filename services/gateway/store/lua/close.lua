#!lua flags=allow-oom
-- Ends a run that has nothing left to do.
if redis.call('SISMEMBER', active, id) == 0 or not drained() then return 0 end
if redis.call('HGET', run, 'state') == 'RUNNING' then redis.call('HSET', run, 'state', 'DONE') end
redis.call('HSET', run, 'ended', digits(microseconds()))
redis.call('HDEL', run, 'open', 'cursor')
redis.call('UNLINK', queue, later, claims, problem)
redis.call('SREM', active, id)
return 1

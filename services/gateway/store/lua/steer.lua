#!lua flags=allow-oom
-- Moves a running or paused run to another state.
local to, cause = ARGV[2], ARGV[3]
local state = redis.call('HGET', run, 'state')
if state ~= 'RUNNING' and state ~= 'PAUSED' then return 0 end
redis.call('HSET', run, 'state', to)
if cause ~= '' then redis.call('HSET', run, 'cause', cause) end
return 1

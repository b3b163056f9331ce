#!lua
-- Queues the next tasks of a scan and moves its cursor, unless somebody else has.
local from, to, last = unpack(ARGV, 2, 4)
if redis.call('HGET', run, 'cursor') ~= from then return 0 end
local tasks = {}
for i = 5, #ARGV do tasks[#tasks + 1] = ARGV[i] end
enqueue(tasks)
redis.call('HINCRBY', run, 'total', #tasks)
if last == '1' then
  redis.call('HDEL', run, 'cursor', 'expected')
else
  redis.call('HSET', run, 'cursor', to)
end
return 1

#!lua
-- Makes sites members, and queues those that this run has not had yet. It reopens a run that gave up waiting for them.
local patience = ARGV[2]
local state = redis.call('HGET', run, 'state')
if state ~= 'RUNNING' and state ~= 'PAUSED' and state ~= 'DONE' then return -1 end
local tasks = {}
for i = 3, #ARGV, 2 do
  local name, description = ARGV[i], ARGV[i + 1]
  local stamp, known = member(name)
  if stamp ~= id then
    if known and #description == 1 then description = description .. known:sub(2) end
    redis.call('HSET', sites, name, id .. ':' .. description)
    tasks[#tasks + 1] = '0 ' .. name
  end
end
if state == 'DONE' then
  if #tasks == 0 then return 0 end
  redis.call('HSET', run, 'state', 'RUNNING')
  redis.call('HDEL', run, 'ended')
  redis.call('SADD', active, id)
end
enqueue(tasks)
redis.call('HINCRBY', run, 'total', #tasks)
redis.call('HSET', run, 'open', digits(microseconds() + patience))
return #tasks

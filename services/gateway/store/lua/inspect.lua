#!lua flags=allow-oom
-- Says what a run needs, and begins its next pass once the last has been handed out.
local lease, batch = ARGV[2], tonumber(ARGV[3])
local state, cursor = unpack(redis.call('HMGET', run, 'state', 'cursor'))
local running = state == 'RUNNING'
if running and backlog() == 0 and not filling() then enqueue(redis.call('LPOP', later, batch) or {}) end
local waiting, claimed = backlog()
return cjson.encode({
  Ready = running and waiting > 0 or claimed > 0 and abandoned(lease) ~= nil,
  Hungry = running and cursor ~= false and waiting < batch,
  Cursor = cursor or '',
  Drained = drained(),
})

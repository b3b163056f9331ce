#!lua flags=allow-oom
-- Deletes some of the changes up to a token, notes the last of them, and returns how many they were.
local entries = redis.call('XRANGE', changes, '-', ARGV[2], 'COUNT', ARGV[3])
for _, entry in ipairs(entries) do
  local token = entry[1]:match('%d+')
  redis.call('ZREM', timelines, entry[2][2] .. token)
  redis.call('XDEL', changes, token)
  redis.call('HSET', dataset, 'expired', token)
end
return #entries

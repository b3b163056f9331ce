#!lua flags=allow-oom
-- Replaces a webhook's record if it is the one that was read, and says whether it is the new one now.
local name, old, new, limit = unpack(ARGV, 2)
local current = redis.call('HGET', webhooks, name) or ''
if current ~= old then return current == new and 1 or 0 end
if old == '' and redis.call('HLEN', webhooks) >= tonumber(limit) then return 0 end
redis.call('HSET', webhooks, name, new)
return 1

#!lua flags=allow-oom
-- Ends the membership of all the sites, and notes that each is still to be cleared away.
-- If some are no members it changes nothing, and returns those.
local request, memory = ARGV[2], tonumber(ARGV[3])
local unknown = {}
if redis.call('ZSCORE', removals, request) then return unknown end
for i = 4, #ARGV do
  if not member(ARGV[i]) then unknown[#unknown + 1] = ARGV[i] end
end
if #unknown > 0 then return unknown end
local token = next_token()
for i = 4, #ARGV do
  redis.call('HDEL', sites, ARGV[i])
  redis.call('ZREM', imports, ARGV[i])
  redis.call('ZADD', removed, token, ARGV[i])
end
redis.call('ZADD', removals, token, request)
redis.call('ZREMRANGEBYRANK', removals, 0, -memory - 1)
return unknown

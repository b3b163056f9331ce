#!lua
-- Notes an import before it writes anything. A site has one at a time.
local site, token = ARGV[2], ARGV[3]
redis.call('ZADD', imports, 'NX', token, site)
return tonumber(redis.call('ZSCORE', imports, site)) == tonumber(token) and 1 or 0

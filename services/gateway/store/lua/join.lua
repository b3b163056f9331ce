#!lua
-- Makes a site whose visits are archived a member. An import does so only while its reservation stands.
local site, token, description, reserved = unpack(ARGV, 2)
local stamp = member(site)
if reserved == '1' and stamp ~= token and tonumber(redis.call('ZSCORE', imports, site) or 0) ~= tonumber(token) then return 0 end
if tonumber(stamp or 0) < tonumber(token) then redis.call('HSET', sites, site, token .. ':' .. description) end
return 1

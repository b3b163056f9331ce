#!lua
-- Gives a request its run number. A repeated request gets the same one.
local request = ARGV[2]
local number = redis.call('ZSCORE', runs, request)
if number then return tonumber(number) end
number = redis.call('HINCRBY', dataset, 'runs', 1)
redis.call('ZADD', runs, number, request)
return number

#!lua
return redis.call('SADD', notes, ARGV[2])

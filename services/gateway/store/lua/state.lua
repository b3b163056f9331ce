#!lua flags=allow-oom
local record, rules = unpack(redis.call('HMGET', dataset, 'record', 'rules'))
return { epoch(), generation, record, rules }

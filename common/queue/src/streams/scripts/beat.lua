-- Renews a worker's lease, which covers every job in its hands, however long they take. The fields
-- of its hash follow these arguments. Returns the id, name and protocol of each run that it refuses.
local worker, protocol, lease_milliseconds = ARGV[1], ARGV[2], ARGV[3]

redis.call('DEL', worker_key(worker))
redis.call('HSET', worker_key(worker), protocol_field, protocol, unpack(ARGV, 4))
redis.call('PEXPIRE', worker_key(worker), lease_milliseconds)
local now = microseconds()
redis.call('ZREMRANGEBYSCORE', workers, '-inf', now)
redis.call('ZADD', workers, now + lease_milliseconds * 1000, worker)
if redis.call('PTTL', workers) < tonumber(lease_milliseconds) then
  redis.call('PEXPIRE', workers, lease_milliseconds)
end

local refused = {}
for _, run in ipairs(redis.call('ZRANGE', runs, 0, -1)) do
  local about = try('HMGET', run_key(run), 'name', protocol_field) or {}
  if not about[2] then
    redis.call('ZREM', runs, run)
  elseif about[2] ~= protocol then
    refused[#refused + 1] = { run, about[1] or '', about[2] }
  end
end
return refused

-- A worker leaves, and puts back the jobs that it holds, so that none is blamed. Returns how many.
local worker, protocol = unpack(ARGV)

local returned = 0
for _, run in ipairs(redis.call('ZRANGE', runs, 0, -1)) do
  reclaim(run, function(holder) return holder == worker end, function(_, job, body)
    redis.call('XADD', jobs_key(run), '*', 'job', job, 'body', body)
    returned = returned + 1
  end)
end
ring(protocol, returned)
redis.call('DEL', worker_key(worker))
redis.call('ZREM', workers, worker)
return returned

-- The coordinator's round: renews the run's keys, frees the replies that it has read, and takes
-- jobs back from workers whose lease has ended.
-- Returns nil if a key is gone. Otherwise: how many jobs and unread replies Redis held, how many
-- threads listen, another protocol that some worker has, and the jobs taken back with their workers.
local run, protocol, hash, chunks, last_read, trials, seconds = unpack(ARGV)
local jobs, replies = jobs_key(run), replies_key(run)

local keys = { run_key(run), jobs, replies }
for index = 0, chunks - 1 do keys[#keys + 1] = chunk_key(run, hash, index) end
for _, key in ipairs(keys) do
  if redis.call('EXPIRE', key, run_life) == 0 then return nil end
end
if not try('XPENDING', jobs, group, '-', '+', 1) then return nil end
redis.call('HSET', run_key(run), protocol_field, protocol, 'blob', hash, 'chunks', chunks, 'trials', trials, 'seconds', seconds)
redis.call('ZADD', runs, 'NX', 0, run)
redis.call('EXPIRE', runs, run_life)

redis.call('XTRIM', replies, 'MINID', last_read)
redis.call('XDEL', replies, last_read)
local held = redis.call('XLEN', jobs) + redis.call('XLEN', replies)

local threads, other_protocol = 0, false
for _, worker in ipairs(redis.call('ZRANGE', workers, 0, -1)) do
  local about = try('HMGET', worker_key(worker), protocol_field, 'threads') or {}
  if about[1] == protocol then
    threads = threads + math.max(tonumber(about[2]) or 0, 0)
  elseif about[1] then
    other_protocol = about[1]
  end
end

local lost = {}
local function is_gone(worker) return redis.call('EXISTS', worker_key(worker)) == 0 end
reclaim(run, is_gone, function(worker, job) lost[#lost + 1] = { job, worker } end)

return { held, threads, other_protocol, lost }

-- Removes all that a run put in Redis.
local run, protocol, hash, chunks = unpack(ARGV)

redis.call('DEL', run_key(run), jobs_key(run), replies_key(run))
for index = 0, chunks - 1 do redis.call('DEL', chunk_key(run, hash, index)) end
redis.call('ZREM', runs, run)
if redis.call('EXISTS', runs) == 0 then redis.call('DEL', bell_key(protocol)) end

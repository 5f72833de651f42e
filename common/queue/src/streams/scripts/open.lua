-- Announces a run, with empty streams.
local run, protocol, hash, chunks, name, release = unpack(ARGV)

redis.call('DEL', run_key(run), jobs_key(run), replies_key(run))
redis.call('HSET', run_key(run), 'name', name, protocol_field, protocol, 'blob', hash, 'chunks', chunks, 'release', release)
redis.call('EXPIRE', run_key(run), run_life)
redis.call('XGROUP', 'CREATE', jobs_key(run), group, '0', 'MKSTREAM')
redis.call('EXPIRE', jobs_key(run), run_life)
-- Makes the stream here, with its expiry, so that a late worker never makes one without.
redis.call('XADD', replies_key(run), 'MAXLEN', 0, '*', 'job', '')
redis.call('EXPIRE', replies_key(run), run_life)
redis.call('ZADD', runs, 0, run)
redis.call('EXPIRE', runs, run_life)

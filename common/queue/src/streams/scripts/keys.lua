-- Comes before every script: the keys, and what more than one script does with them.
-- Every key expires unless a living process renews it.
local prefix = KEYS[1]

-- Sorted set of run ids, by when each was last served.
local runs = prefix .. 'runs'
-- Sorted set of worker ids, by when each one's lease ends.
local workers = prefix .. 'workers'
-- The one consumer group of every jobs stream. A consumer is a thread: WORKER/NUMBER.
local group = 'workers'
-- The field by which a run and a worker are matched. Release 0.1.0 compares its version with this
-- field, so under this name it refuses every later protocol.
local protocol_field = 'version'

-- Hash: name, protocol, blob, chunks, and what status shows.
local function run_key(run) return prefix .. 'run:' .. run end
-- Streams with the fields job and body.
local function jobs_key(run) return run_key(run) .. ':jobs' end
local function replies_key(run) return run_key(run) .. ':replies' end
local function chunk_key(run, hash, index) return run_key(run) .. ':blob:' .. hash .. ':' .. index end
-- Hash: protocol, threads, and what status shows. It exists while the lease lasts.
local function worker_key(worker) return prefix .. 'worker:' .. worker end
-- List that idle threads block on. It carries no job, so a frozen listener strands none.
local function bell_key(protocol) return prefix .. 'bell:' .. protocol end

local function microseconds()
  local time = redis.call('TIME')
  return time[1] * 1000000 + time[2]
end

local function ring(protocol, times)
  local bell = bell_key(protocol)
  for _ = 1, math.min(times, 1024 - redis.call('LLEN', bell)) do
    redis.call('RPUSH', bell, '')
  end
  redis.call('EXPIRE', bell, run_life)
end

-- As redis.call, but gives nil for a key that its owner has yet to restore: one broken run must
-- not hold up the others.
local function try(...)
  local answer = redis.pcall(...)
  if type(answer) ~= 'table' or not answer.err then return answer end
  if answer.err:find('NOGROUP') or answer.err:find('WRONGTYPE') or answer.err:find('no such key') then
    return nil
  end
  error(answer)
end

-- The job number and body of a stream entry; empty if it is not of that form.
local function contents(entry)
  local fields = entry and entry[2] or {}
  if fields[1] ~= 'job' or fields[3] ~= 'body' then return '', '' end
  return fields[2], fields[4]
end

local function remove(jobs, entry_id)
  try('XACK', jobs, group, entry_id)
  try('XDEL', jobs, entry_id)
end

-- Takes their jobs away from the workers that `chosen` picks, and calls visit(worker, job, body).
local function reclaim(run, chosen, visit)
  local jobs = jobs_key(run)
  local summary = try('XPENDING', jobs, group)
  for _, holder in ipairs(summary and summary[4] or {}) do
    local consumer = holder[1]
    local worker = consumer:match('^(.*)/%d+$') or consumer
    if chosen(worker) then
      for _, held in ipairs(redis.call('XPENDING', jobs, group, '-', '+', holder[2], consumer)) do
        visit(worker, contents(redis.call('XRANGE', jobs, held[1], held[1])[1]))
        remove(jobs, held[1])
      end
      redis.call('XGROUP', 'DELCONSUMER', jobs, group, consumer)
    end
  end
end


-- A worker thread hands in its answer, if it has one, and takes its next job: one round trip a job.
-- Returns whether the worker's lease holds, and the job if there is one: its run, the run's blob
-- and chunks, its stream entry, its number and its body.
local worker, thread, protocol, wants_job, answered_run, entry_id, job, answer = unpack(ARGV)
local consumer = worker .. '/' .. thread

if answered_run then
  -- Even when the job was taken back: the coordinator keeps the first reply and drops the rest.
  redis.call('XADD', replies_key(answered_run), 'NOMKSTREAM', '*', 'job', job, 'body', answer)
  remove(jobs_key(answered_run), entry_id)
end

-- A job taken without a lease would be counted as having killed this worker.
if redis.call('EXISTS', worker_key(worker)) == 0 then return { 0, false } end
if wants_job == '0' then return { 1, false } end

local offers = {}
for rank, run in ipairs(redis.call('ZRANGE', runs, 0, -1)) do
  local about = try('HMGET', run_key(run), protocol_field, 'blob', 'chunks') or {}
  if about[1] == protocol then
    offers[#offers + 1] = { run = run, rank = rank, blob = about[2] or '', chunks = tonumber(about[3]) or 0 }
  end
end

-- The run with the fewest jobs in hand goes first, then the one served longest ago. So runs get
-- equal shares of the threads, even when the jobs of one take far longer.
if #offers > 1 then
  for _, offer in ipairs(offers) do
    local groups = try('XINFO', 'GROUPS', jobs_key(offer.run))
    offer.in_hand = groups and groups[1] and groups[1][6] or 0
  end
  table.sort(offers, function(one, other)
    if one.in_hand ~= other.in_hand then return one.in_hand < other.in_hand end
    return one.rank < other.rank
  end)
end

-- From '0' comes a job that this thread was given over a connection that then broke.
for _, from in ipairs({ '0', '>' }) do
  for _, offer in ipairs(offers) do
    local read = try('XREADGROUP', 'GROUP', group, consumer, 'COUNT', 1, 'STREAMS', jobs_key(offer.run), from)
    local entry = read and read[1][2][1]
    if entry then
      redis.call('ZADD', runs, 'XX', microseconds(), offer.run)
      return { 1, { offer.run, offer.blob, math.max(offer.chunks, 0), entry[1], contents(entry) } }
    end
  end
end

-- Whatever rang has been taken.
redis.call('DEL', bell_key(protocol))
return { 1, false }

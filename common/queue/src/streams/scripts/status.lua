-- Returns the workers and the runs, each as a list of fields and values. It writes nothing.
local function describe(set, key_of, more)
  local all = {}
  for _, id in ipairs(redis.call('ZRANGE', set, 0, -1)) do
    local fields = try('HGETALL', key_of(id)) or {}
    if #fields > 0 then
      for _, item in ipairs({ 'id', id, more(id) }) do fields[#fields + 1] = item end
      all[#all + 1] = fields
    end
  end
  return all
end

local function queue_of(run)
  local summary = try('XPENDING', jobs_key(run), group) or { 0 }
  local length = try('XLEN', jobs_key(run)) or 0
  return 'in_hand', tostring(summary[1]), 'waiting', tostring(length - summary[1])
end

return { describe(workers, worker_key, function() end), describe(runs, run_key, queue_of) }

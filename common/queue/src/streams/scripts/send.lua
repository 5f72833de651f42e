-- Adds jobs, given as pairs of number and body after these arguments. Returns whether the stream exists.
local run, protocol = ARGV[1], ARGV[2]

for at = 3, #ARGV, 2 do
  if not redis.call('XADD', jobs_key(run), 'NOMKSTREAM', '*', 'job', ARGV[at], 'body', ARGV[at + 1]) then
    return 0
  end
end
ring(protocol, (#ARGV - 2) / 2)
return 1

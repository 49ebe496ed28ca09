-- wrk's script for joins: every request is a new player, for the next room in turn.
-- Arguments: a name for the round, and the number of rooms. Prints: 200s, all else, seconds.
local round, room_count, thread
local sent = 0
seated, refused = 0, 0 -- global, so that done() can ask the thread for them

function setup(only_thread)
  thread = only_thread
end

function init(args)
  round, room_count = args[1], tonumber(args[2])
end

function request()
  sent = sent + 1
  local path = string.format("%s/r%d/join", wrk.path, sent % room_count + 1)
  return wrk.format("POST", path, nil, string.format('{"player":"%s-%d"}', round, sent))
end

function response(status)
  if status == 200 then
    seated = seated + 1
  else
    refused = refused + 1
  end
end

function done(summary)
  local errors = summary.errors
  local failed = thread:get("refused") + errors.connect + errors.read + errors.write
  print(string.format("%d %d %f", thread:get("seated"), failed, summary.duration / 1e6))
end

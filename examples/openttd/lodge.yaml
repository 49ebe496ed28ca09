# Needs Debian's openttd and openttd-opengfx on the cluster's machine.
app: openttd
command: [/usr/games/openttd, -D, "0.0.0.0:${PORT}", -c, openttd.cfg, -x]
ports:
  - {name: game, protocol: tcp+udp}
# It binds before it generates the map, which takes many seconds for a large one.
ready: {type: log, pattern: 'Map generated, starting game'}
players:
  max: 16
  # Each such line starts with an invisible mark; a line of chat has a "[" after it. The log's
  # "closed connection" will not do: it also follows a query by someone who never joined.
  joined: '^[^[]*\*\*\* .+ has joined the game'
  left: '^[^[]*\*\*\* .+ has left the game'
stop: {stdin: quit}

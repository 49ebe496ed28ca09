# Needs Debian's ddnet-server on the cluster's machine. DDNet reads the two .cfg files by itself.
app: ddnet
command: [/usr/games/DDNet-Server, "sv_port ${PORT}"]
players:
  max: 16
  # Anchored behind the date and time, so that a player cannot forge either in the chat.
  joined: '^[^ ]+ [^ ]+ I server: player has entered the game'
  left: '^[^ ]+ [^ ]+ I game: leave player='

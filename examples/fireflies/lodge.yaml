app: fireflies
command: [node, server.cjs]
ports:
  - {name: game, protocol: ws}
ready: {type: sdk, confirm_rooms: true}
players: {max: 8, sdk: true}
rooms_per_server: 50
warm: 1

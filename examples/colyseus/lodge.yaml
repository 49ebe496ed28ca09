app: colyseus
command: [node, server.js]
ports:
  - {name: game, protocol: ws}
players:
  joined: "^joined: "
  left: "^left: "

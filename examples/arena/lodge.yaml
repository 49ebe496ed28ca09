app: arena
command: [./arena, --port, "${PORT}"]
players:
  max: 8
  joined: "^joined: "
  left: "^left: "

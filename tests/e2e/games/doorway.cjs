// Passes each connection on to a vendor's port of its keeper, which takes only the game's own.
const { connect, createServer } = require('node:net');

const { AGONES_SDK_HTTP_PORT, ARBITRIUM_CONTEXT_URL, PORT } = process.env;
const port = process.argv[2] ?? AGONES_SDK_HTTP_PORT ?? new URL(ARBITRIUM_CONTEXT_URL).port;

createServer((outer) => {
  const inner = connect(port, '127.0.0.1');
  outer.pipe(inner).pipe(outer);
  outer.on('error', () => inner.destroy());
  inner.on('error', () => outer.destroy());
}).listen(PORT);

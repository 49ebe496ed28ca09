// Talking to games. An address is {host, port, protocol}, or a room, for its first port.
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect, createServer, isIPv6 } from 'node:net';

import { PATIENCE_MS } from './until.js';

const addressOf = (target) => target.ports?.[0] ?? target;

async function withUdpSocket(target, use) {
  const { host, port } = addressOf(target);
  const socket = createSocket(isIPv6(host) ? 'udp6' : 'udp4');
  try {
    socket.connect(port, host);
    await once(socket, 'connect');
    return await use(socket);
  } finally {
    socket.close();
  }
}

/** Sends one datagram, only once, and returns the reply. Fails at once on a closed port. */
export function askUdp(target, request, timeoutMs = PATIENCE_MS) {
  return withUdpSocket(target, async (socket) => {
    socket.send(request);
    const [reply] = await once(socket, 'message', { signal: AbortSignal.timeout(timeoutMs) });
    return reply.toString();
  });
}

/** Sends the request, and returns all that comes back before the other side closes. */
export async function askTcp(target, request, timeoutMs = PATIENCE_MS) {
  const { host, port } = addressOf(target);
  const socket = connect({ host, port }).end(request);
  socket.setTimeout(timeoutMs, () => socket.destroy(new Error(`no reply from port ${port}`)));
  return Buffer.concat(await socket.toArray()).toString();
}

/** Asks by the address's own protocol. */
export function ask(target, request, timeoutMs) {
  const usesUdp = addressOf(target).protocol.includes('udp');
  return (usesUdp ? askUdp : askTcp)(target, request, timeoutMs);
}

/** Sends a request that gets no reply, such as `exit 3`. */
export async function tell(target, request) {
  if (addressOf(target).protocol.includes('udp'))
    await withUdpSocket(target, (socket) => new Promise((sent) => socket.send(request, sent)));
  else await askTcp(target, request);
}

/** Takes a port as another program would, until the test ends. */
export async function holdPort(t, protocol, port, host = '127.0.0.1') {
  const holder =
    protocol === 'udp'
      ? createSocket(isIPv6(host) ? 'udp6' : 'udp4').bind(port, host)
      : createServer().listen(port, host);
  await once(holder.unref(), 'listening');
  t.after(() => holder.close());
}

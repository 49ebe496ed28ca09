// The server of Fireflies: many rooms on one port. All that it knows of Lodge is in this file.
import { LodgeError, LodgeServer } from 'lodge-sdk/server';
import { type WebSocket, WebSocketServer } from 'ws';

import { CLOSE_CODE } from '../protocol.js';
import { Room } from './room.js';

const STEP_MS = 33;
const TICKET_TIMEOUT_MS = 10_000;
const HEARTBEAT_MS = 10_000;
/** Room for a ticket that carries all the `data` it can. */
const MAX_MESSAGE_BYTES = 16 * 1024;
/** How a socket ends when its page said no goodbye. */
const CLOSED_ABNORMALLY = 1006;

const rooms = new Map<string, Room>();

const lodge = new LodgeServer({
  async onRoomAdded({ id, code }) {
    rooms.set(id, new Room());
    console.log(`opened ${code}`);
    await lodge.confirm(id);
  },
  onRoomRemoved({ id, code }) {
    rooms.get(id)?.close();
    rooms.delete(id);
    console.log(`closed ${code}`);
  },
});

async function admit(socket: WebSocket, ticket: string): Promise<void> {
  const closed = new Promise<number>((resolve) => socket.once('close', resolve));
  const admission = await lodge.checkTicket(ticket);
  const { player } = admission;
  const room = rooms.get(admission.room.id);
  if (!room) return socket.close(CLOSE_CODE, 'room_ended');

  room.admit(player, admission.nickname ?? 'Guest', socket);
  console.log(`joined: ${player}`);
  const hasDropped = (await closed) === CLOSED_ABNORMALLY;
  if (!room.release(player, socket)) return;
  console.log(`left: ${player}`);
  await lodge.playerLeft(admission.room, player, { hold: hasDropped });
}

/** A player whose network has gone sends nothing, and would keep their seat for good. */
function dropWhenSilent(socket: WebSocket): void {
  let hasAnswered = true;
  socket.on('pong', () => (hasAnswered = true));
  const timer = setInterval(() => {
    if (!hasAnswered) return socket.terminate();
    hasAnswered = false;
    socket.ping();
  }, HEARTBEAT_MS);
  socket.once('close', () => clearInterval(timer));
}

function greet(socket: WebSocket): void {
  socket.on('error', () => socket.terminate());
  dropWhenSilent(socket);
  const timer = setTimeout(() => socket.close(CLOSE_CODE, 'no_ticket'), TICKET_TIMEOUT_MS);
  socket.once('message', (ticket: Buffer) => {
    clearTimeout(timer);
    admit(socket, ticket.toString()).catch((error: unknown) => {
      console.log(`turned away: ${String(error)}`);
      socket.close(CLOSE_CODE, error instanceof LodgeError ? error.code : 'server_error');
    });
  });
}

const port = Number(process.env.PORT);
const server = new WebSocketServer({ port, maxPayload: MAX_MESSAGE_BYTES });
server.on('connection', greet);
server.on('listening', () => void lodge.ready());
setInterval(() => rooms.forEach((room) => room.step(STEP_MS / 1000)), STEP_MS);

// When the last room ends, this can come before the news of it.
process.on('SIGTERM', () => {
  rooms.forEach((room) => room.close());
  process.exit(0);
});

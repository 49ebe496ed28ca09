// A meadow, and the sockets of the players in it.
import type { WebSocket } from 'ws';

import { CLOSE_CODE, type Firefly, type Frame, type Steering } from '../protocol.js';
import { Meadow } from './meadow.js';

/** A page that is further behind than this misses frames. */
const MAX_BUFFERED_BYTES = 64 * 1024;

function parseSteering(text: string): Steering | null {
  try {
    const { x, y } = JSON.parse(text) as Steering;
    return Number.isFinite(x) && Number.isFinite(y) ? { x, y } : null;
  } catch {
    return null;
  }
}

export class Room {
  readonly #meadow = new Meadow();
  readonly #players = new Map<string, { socket: WebSocket; firefly: Firefly }>();

  /** A player who is here already goes on with the new socket. */
  admit(player: string, nickname: string, socket: WebSocket): void {
    const before = this.#players.get(player);
    before?.socket.close(CLOSE_CODE, 'replaced');
    const firefly = before?.firefly ?? this.#meadow.add(nickname);
    this.#players.set(player, { socket, firefly });

    socket.on('message', (data: Buffer) => {
      const steering = parseSteering(data.toString());
      if (steering) this.#meadow.steer(firefly, steering);
      else socket.close(CLOSE_CODE, 'bad_message');
    });
  }

  /** Says whether the player has left, which they have not if the socket was replaced. */
  release(player: string, socket: WebSocket): boolean {
    const entry = this.#players.get(player);
    if (entry?.socket !== socket) return false;
    this.#meadow.remove(entry.firefly);
    return this.#players.delete(player);
  }

  step(seconds: number): void {
    this.#meadow.step(seconds);
    const { fireflies, sparks } = this.#meadow;
    for (const { socket, firefly } of this.#players.values()) {
      const frame: Frame = { you: firefly.id, fireflies, sparks };
      if (socket.bufferedAmount <= MAX_BUFFERED_BYTES) socket.send(JSON.stringify(frame));
    }
  }

  close(): void {
    for (const { socket } of this.#players.values()) socket.close(CLOSE_CODE, 'room_ended');
    this.#players.clear();
  }
}

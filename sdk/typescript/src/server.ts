// For a game server, which talks to its keeper on loopback.
import { sleep, withDeadline } from './deadline.js';
import { LodgeError } from './error.js';
import { type Endpoint, path, type Request, send, withRetries } from './http.js';
import type { Labels } from './types.js';

export { LodgeError };
export type { Labels };

const CALL_TIMEOUT_MS = 10_000;
const WATCH_SECONDS = 30;
const WATCH_RETRY_MS = 1000;
const DEFAULT_HEALTH_INTERVAL_MS = 2000;

export interface ServerRoom {
  id: string;
  name: string;
  code: string;
  run: number;
  config: unknown;
  labels: Labels;
  max_players: number | null;
  group: string | null;
  match: string | null;
  roster: string[] | null;
}

/** A player whose ticket was good. */
export interface Admission {
  player: string;
  nickname: string | null;
  room: { id: string; name: string };
  /** What the studio's backend put in the ticket, or null. */
  data: unknown;
  /** They have been in this room before. */
  rejoined: boolean;
}

/** A room, its id, or `current` while the server has exactly one. */
export type RoomRef = string | { id: string };

export interface ServerOptions {
  /** With `ready.confirm_rooms`, call `confirm` once the room can take players. */
  onRoomAdded?: (room: ServerRoom) => unknown;
  /** It has ended: disconnect its players. */
  onRoomRemoved?: (room: ServerRoom) => unknown;
  /** No more rooms will come, and those here are ended at the deadline. */
  onDraining?: (deadline: Date) => unknown;
  /** Gets what went wrong in a callback, a ping or the watch; `console.error` unless given. */
  onError?: (error: unknown) => void;
  /** Two seconds unless given; null sends no pings. */
  healthIntervalMs?: number | null;
  /** `$LODGE_SDK_URL` unless given. */
  url?: string;
  /** `$LODGE_SDK_TOKEN` unless given. */
  token?: string;
}

interface Snapshot {
  revision: number;
  drain_deadline: string | null;
  rooms: ServerRoom[];
}

function fromEnvironment(name: string): string {
  const { process } = globalThis as { process?: { env: Record<string, string | undefined> } };
  const value = process?.env[name];
  if (value) return value;
  throw new LodgeError(0, 'not_under_lodge', `${name} is not set: Lodge did not start this server`);
}

const idOf = (room: RoomRef) => (typeof room === 'string' ? room : room.id);

export class LodgeServer {
  readonly #options: ServerOptions;
  readonly #endpoint: Endpoint;
  readonly #closing = new AbortController();
  #rooms = new Map<string, ServerRoom>();
  #revision: number | undefined;
  #isDraining = false;
  #isStarted = false;

  /** Sends nothing, and calls nothing back, before `ready`. */
  constructor(options: ServerOptions = {}) {
    this.#options = options;
    this.#endpoint = {
      url: options.url ?? fromEnvironment('LODGE_SDK_URL'),
      token: options.token ?? fromEnvironment('LODGE_SDK_TOKEN'),
    };
  }

  /** This server's rooms by id, each as it was when it was added. */
  get rooms(): ReadonlyMap<string, ServerRoom> {
    return this.#rooms;
  }

  /**
   * Says that the server is listening, and starts the health pings and the watch on its rooms. With
   * `reuse`, it is given more rooms after its last has ended, instead of being stopped.
   */
  async ready({ reuse }: { reuse?: boolean } = {}): Promise<void> {
    await this.#call({ method: 'POST', path: '/v1/ready', body: { reuse } });
    if (this.#isStarted) return;
    this.#isStarted = true;

    const { healthIntervalMs = DEFAULT_HEALTH_INTERVAL_MS } = this.#options;
    void this.#repeat(() => this.#watch(), 0);
    if (healthIntervalMs !== null) void this.#repeat(() => this.#ping(), healthIntervalMs);
  }

  /** Stops the pings and the watch, which would keep the process alive. */
  close(): void {
    this.#closing.abort();
  }

  /**
   * Admits a player, who then counts as joined; or rejects with a code such as `ticket_replayed`.
   * `onRoomAdded` has been called for their room by then.
   */
  async checkTicket(ticket: string, room?: RoomRef): Promise<Admission> {
    const body = { ticket, room: room && idOf(room) };
    // Only once: a second try would be a replay.
    const { body: admission } = await withDeadline({ timeoutMs: CALL_TIMEOUT_MS }, ({ signal }) =>
      send<Admission>(this.#endpoint, { method: 'POST', path: '/v1/tickets/check', body }, signal),
    );
    if (!this.#rooms.has(admission.room.id))
      this.#apply(await this.#call({ method: 'GET', path: '/v1/rooms' }));
    return admission;
  }

  confirm(room: RoomRef): Promise<void> {
    return this.#tell(room, 'confirm', {});
  }

  /** Only for a game that checks tickets by itself. */
  playerJoined(room: RoomRef, player: string): Promise<void> {
    return this.#tell(room, 'joined', { player });
  }

  /** With `hold`, the seat is kept for a ticket's lifetime, for a player who dropped. */
  playerLeft(room: RoomRef, player: string, { hold }: { hold?: boolean } = {}): Promise<void> {
    return this.#tell(room, 'left', { player, hold });
  }

  /** Merges them into the room's labels; null removes one. */
  setLabels(room: RoomRef, labels: Record<string, string | null>): Promise<void> {
    return this.#tell(room, 'labels', { labels });
  }

  /** Those who hold a seat can still join a locked room. */
  lock(room: RoomRef, locked = true): Promise<void> {
    return this.#tell(room, 'lock', { locked });
  }

  endRoom(room: RoomRef): Promise<void> {
    return this.#tell(room, 'end', {});
  }

  async #tell(room: RoomRef, verb: string, body: object): Promise<void> {
    await this.#call({ method: 'POST', path: path`/v1/rooms/${idOf(room)}/${verb}`, body });
  }

  #call<Body>(request: Request, timeoutMs = CALL_TIMEOUT_MS, signal?: AbortSignal): Promise<Body> {
    return withDeadline({ timeoutMs, signal }, async (deadline) => {
      const attempt = () => send<Body>(this.#endpoint, request, deadline.signal);
      return (await withRetries(deadline, attempt)).body;
    });
  }

  async #ping(): Promise<void> {
    await this.#call({ method: 'POST', path: '/v1/health' }, CALL_TIMEOUT_MS, this.#closing.signal);
  }

  async #watch(): Promise<void> {
    const after = this.#revision;
    const query = after === undefined ? {} : { after, wait: WATCH_SECONDS };
    const request: Request = { method: 'GET', path: '/v1/rooms', query };
    const timeoutMs = WATCH_SECONDS * 1000 + CALL_TIMEOUT_MS;
    this.#apply(await this.#call(request, timeoutMs, this.#closing.signal));
  }

  async #repeat(step: () => Promise<void>, pauseMs: number): Promise<void> {
    const { signal } = this.#closing;
    while (!signal.aborted) {
      const nextPauseMs = await step().then(
        () => pauseMs,
        (error: unknown) => {
          if (!signal.aborted) this.#report(error);
          return pauseMs || WATCH_RETRY_MS;
        },
      );
      await sleep(nextPauseMs, signal).catch(() => {});
    }
  }

  #apply({ revision, rooms, drain_deadline }: Snapshot): void {
    // The watch and `checkTicket` both ask, and their replies can cross.
    if (this.#revision !== undefined && revision <= this.#revision) return;
    this.#revision = revision;

    const { onRoomAdded, onRoomRemoved, onDraining } = this.#options;
    const before = this.#rooms;
    this.#rooms = new Map(rooms.map((room) => [room.id, before.get(room.id) ?? room]));
    for (const [id, room] of before)
      if (!this.#rooms.has(id)) void this.#notify(onRoomRemoved, room);
    for (const room of rooms) if (!before.has(room.id)) void this.#notify(onRoomAdded, room);
    if (drain_deadline !== null && !this.#isDraining) {
      this.#isDraining = true;
      void this.#notify(onDraining, new Date(drain_deadline));
    }
  }

  /** One room's trouble must not keep the others from being told. */
  async #notify<Value>(callback: ((value: Value) => unknown) | undefined, value: Value) {
    try {
      await callback?.(value);
    } catch (error) {
      this.#report(error);
    }
  }

  #report(error: unknown): void {
    (this.#options.onError ?? console.error)(error);
  }
}

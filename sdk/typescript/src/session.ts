// A player's token: getting it, keeping it, and renewing it before it is missed.
import type { Deadline } from './deadline.js';
import { LodgeError } from './error.js';
import { type Reply, type Request, send, withRetries } from './http.js';

export interface Player {
  id: string;
  nickname: string | null;
}

export interface Credentials {
  provider: 'steam' | 'jwt' | 'hook';
  /** A function is asked again whenever the player's token is due to be renewed. */
  credential: string | (() => string | Promise<string>);
  nickname?: string;
}

/** The part of `localStorage` that keeps a player logged in. */
export interface TokenStorage {
  getItem(key: string): string | null;
  setItem(key: string, value: string): void;
  removeItem(key: string): void;
}

interface Login {
  player: string;
  token: string;
  nickname: string | null;
  expires_at: string;
}

/** `renew_at_ms` is null if this machine's clock is too far ahead to tell; a 401 then does. */
type Saved = Login & { renew_at_ms: number | null };

const isRefusal = (error: unknown): error is LodgeError =>
  error instanceof LodgeError && error.status === 401;

export class Session {
  readonly #url: string;
  readonly #storage: TokenStorage | null | undefined;
  #saved: Saved | null;
  #credentials: Credentials | null = null;

  /** `url` is the app's. Without `storage` it uses the page's `localStorage`, if there is one. */
  constructor(url: string, storage: TokenStorage | null | undefined) {
    this.#url = url;
    this.#storage = storage;
    const read = (kept: TokenStorage) => JSON.parse(kept.getItem(url) ?? 'null') as Saved | null;
    const saved = this.#useStorage(read);
    const isWhole = typeof saved?.token === 'string' && typeof saved.player === 'string';
    this.#saved = isWhole ? saved : null;
  }

  get player(): Player | null {
    return this.#saved && { id: this.#saved.player, nickname: this.#saved.nickname };
  }

  /** Storage that is blocked, full or garbled only means that the login lasts as long as we do. */
  #useStorage<Result>(use: (storage: TokenStorage) => Result): Result | undefined {
    try {
      const useDefault = this.#storage === undefined && typeof document !== 'undefined';
      const storage = useDefault ? localStorage : this.#storage;
      return storage ? use(storage) : undefined;
    } catch {
      return undefined;
    }
  }

  #keep(login: Login): Player {
    const lifetimeMs = Date.parse(login.expires_at) - Date.now();
    this.#saved = { ...login, renew_at_ms: lifetimeMs > 0 ? Date.now() + lifetimeMs / 2 : null };
    this.#useStorage((storage) => storage.setItem(this.#url, JSON.stringify(this.#saved)));
    return { id: login.player, nickname: login.nickname };
  }

  forget(): void {
    this.#saved = this.#credentials = null;
    this.#useStorage((storage) => storage.removeItem(this.#url));
  }

  async #post(body: object, token: string | undefined, { signal }: Deadline): Promise<Login> {
    const request: Request = { method: 'POST', path: '/login', body };
    return (await send<Login>({ url: this.#url, token }, request, signal)).body;
  }

  async #present({ provider, credential, nickname }: Credentials, deadline: Deadline) {
    const text = typeof credential === 'string' ? credential : await credential();
    return this.#post({ provider, credential: text, nickname }, undefined, deadline);
  }

  async login(credentials: Credentials, deadline: Deadline): Promise<Player> {
    const login = await withRetries(deadline, () => this.#present(credentials, deadline));
    this.#credentials = typeof credentials.credential === 'string' ? null : credentials;
    return this.#keep(login);
  }

  async loginAsGuest(nickname: string | undefined, deadline: Deadline): Promise<Player> {
    const post = (token?: string) =>
      withRetries(deadline, () => this.#post({ nickname }, token, deadline));
    const token = this.#saved?.player.startsWith('guest:') ? this.#saved.token : undefined;
    const login = await post(token).catch((error: unknown) => {
      if (!token || !isRefusal(error)) throw error;
      return post();
    });
    this.#credentials = null;
    return this.#keep(login);
  }

  /** Only a guest's token is renewed. Anyone else needs a fresh credential from their provider. */
  #canRenew(): boolean {
    return this.#credentials !== null || this.#current().player.startsWith('guest:');
  }

  async #renew(saved: Saved, deadline: Deadline): Promise<void> {
    const credentials = this.#credentials;
    const login = credentials
      ? await this.#present(credentials, deadline)
      : await this.#post({}, saved.token, deadline);
    // The player may have logged out meanwhile, or in as someone else.
    if (this.#saved === saved) this.#keep(login);
  }

  #current(): Saved {
    if (!this.#saved) throw new LodgeError(0, 'not_logged_in', 'call loginAsGuest or login first');
    return this.#saved;
  }

  /** Sends a request as the player. */
  async send<Body>(request: Request, deadline: Deadline): Promise<Reply<Body>> {
    const attempt = ({ token }: Saved) =>
      send<Body>({ url: this.#url, token }, request, deadline.signal);

    // The old token may well still work, so it is the request that decides.
    if (this.#canRenew() && Date.now() >= (this.#current().renew_at_ms ?? Infinity))
      await this.#renew(this.#current(), deadline).catch(() => {});

    const saved = this.#current();
    try {
      return await attempt(saved);
    } catch (error) {
      if (!isRefusal(error) || !this.#canRenew()) throw error;
      await this.#renew(saved, deadline);
      return attempt(this.#current());
    }
  }
}

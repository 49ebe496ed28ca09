// How far each region is from this player.
import { withDeadline } from './deadline.js';
import { send } from './http.js';
import { ping, type PingAddress } from './ping.js';
import type { Page } from './types.js';

const LIST_TIMEOUT_MS = 2000;
const PING_TIMEOUT_MS = 1000;
const KEEP_MS = 5 * 60_000;
const KEEP_FAILURE_MS = 30_000;
/** As many as a join's `latencies` may name. */
const MAX_REGIONS = 256;

export type Latencies = Record<string, number>;

interface Region {
  name: string;
  state: string;
  ping: PingAddress | null;
}

export class LatencyMeter {
  readonly #url: string;
  #result: Promise<Latencies> = Promise.resolve({});
  /** By the wall clock, which goes on while a laptop sleeps and travels. */
  #staleAtMs = 0;

  constructor(url: string) {
    this.#url = new URL(url).href.replace(/\/+$/, '');
  }

  /** Never rejects. Calls that come together share one measurement. */
  read(): Promise<Latencies> {
    if (Date.now() >= this.#staleAtMs) {
      this.#staleAtMs = Date.now() + KEEP_FAILURE_MS;
      this.#result = this.#measure().catch(() => ({}));
    }
    return this.#result;
  }

  async #measure(): Promise<Latencies> {
    const request = { method: 'GET', path: '/v1/regions', query: { limit: MAX_REGIONS } } as const;
    const { body } = await withDeadline({ timeoutMs: LIST_TIMEOUT_MS }, ({ signal }) =>
      send<Page<Region>>({ url: this.#url }, request, signal),
    );
    const regions = body.items.length > 1 ? body.items : [];
    const latencies: Latencies = {};
    await Promise.all(
      regions.map(async ({ name, state, ping: address }) => {
        if (!address || state === 'silent') return;
        const roundTripMs = await ping(address, PING_TIMEOUT_MS);
        if (roundTripMs < Infinity) latencies[name] = Math.ceil(roundTripMs);
      }),
    );
    if (regions.length === 0 || Object.keys(latencies).length > 0)
      this.#staleAtMs = Date.now() + KEEP_MS;
    return latencies;
  }
}

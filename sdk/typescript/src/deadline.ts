import { LodgeError } from './error.js';
import type { CallOptions } from './types.js';

/** Longer than a room may wait for capacity and then take to start, unless its manifest says so. */
const DEFAULT_TIMEOUT_MS = 180_000;
/** A longer timer would fire at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** The time that one call has. Its signal aborts when that is up, or when the caller's does. */
export interface Deadline {
  signal: AbortSignal;
  remainingMs(): number;
}

export async function withDeadline<Result>(
  { signal, timeoutMs = DEFAULT_TIMEOUT_MS }: CallOptions,
  work: (deadline: Deadline) => Promise<Result>,
): Promise<Result> {
  signal?.throwIfAborted();
  const controller = new AbortController();
  const abort = () => controller.abort(signal?.reason);
  const expire = () =>
    controller.abort(new LodgeError(0, 'timeout', `no outcome within ${timeoutMs} ms (timeoutMs)`));

  const endMs = performance.now() + timeoutMs;
  const timer = setTimeout(expire, Math.min(timeoutMs, MAX_TIMER_MS));
  signal?.addEventListener('abort', abort);
  try {
    return await work({ signal: controller.signal, remainingMs: () => endMs - performance.now() });
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', abort);
  }
}

/** Rejects with the signal's reason if that aborts first. */
export async function sleep(durationMs: number, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  await new Promise<void>((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal.removeEventListener('abort', wake);
      resolve();
    };
    const timer = setTimeout(wake, durationMs);
    signal.addEventListener('abort', wake);
  });
  signal.throwIfAborted();
}

/** Rejects with the signal's reason if that aborts first. The work itself goes on. */
export function unlessAborted<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = () => reject(signal.reason as Error);
    signal.addEventListener('abort', abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

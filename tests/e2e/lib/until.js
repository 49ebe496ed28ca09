import { setTimeout as sleep } from 'node:timers/promises';

/** How long any wait lasts. Only a failing test sees it, so it allows for a very busy machine. */
export const PATIENCE_MS = 60_000;

const MAX_PAUSE_MS = 100;

/**
 * Calls `condition` until it gives something truthy, and returns that. A throw counts as "not
 * yet", and is shown if the time runs out.
 */
export async function until(condition, what = String(condition), timeoutMs = PATIENCE_MS) {
  let lastThrow = '';
  const deadline = performance.now() + timeoutMs;
  for (let pauseMs = 2; ; pauseMs = Math.min(pauseMs * 2, MAX_PAUSE_MS)) {
    try {
      const value = await condition();
      if (value) return value;
    } catch (error) {
      lastThrow = `\nthe last try threw: ${error.message}`;
    }
    if (performance.now() > deadline)
      throw new Error(`waited ${timeoutMs / 1000} s for: ${what}${lastThrow}`);
    await sleep(pauseMs);
  }
}

// Tries a limit from both sides. Tests give each figure as the docs do.
import assert from 'node:assert/strict';

export const KIB = 1024;
export const MIB = 1024 * KIB;
export const GIB = 1024 * MIB;

export const listOf = (count, item = (index) => `n${index}`) => Array.from({ length: count }, (_, index) => item(index));
export const objectOf = (count, value) => Object.fromEntries(listOf(count).map((name) => [name, value]));

export const ofBytes = (count) => 'x'.repeat(count);
/** Each takes four bytes. */
export const ofCharacters = (count) => '🎮'.repeat(count);
/** A value whose JSON has that many bytes. */
export const jsonOfBytes = (count) => ofBytes(count - 2);
export const paddedTo = (count, body = {}) => JSON.stringify(body).padEnd(count);

/** For a limit on what adds up: an attempt that calls `add(index)` until there are that many. */
export function filling(add) {
  let count = 0;
  return async (wanted) => {
    while (count < wanted - 1) {
      const some = listOf(Math.min(50, wanted - 1 - count), () => add(count++));
      for (const { status, text } of await Promise.all(some)) assert.ok(status < 300, text);
    }
    return add(count++);
  };
}

const summaryOf = ({ status, text }) => `${status} ${text.slice(0, 500)}`;

/**
 * Runs a subtest for each [what, limit, attempt, refusal, acceptance?]. `attempt(size)` gives a
 * reply. Its "STATUS TEXT" must match `acceptance` at the limit, and `refusal` one past it.
 */
export async function checkBounds(t, bounds) {
  for (const [what, limit, attempt, refusal, acceptance = /^2/] of bounds) {
    await t.test(`${what}: ${limit}`, async () => {
      assert.match(summaryOf(await attempt(limit)), acceptance);
      assert.match(summaryOf(await attempt(limit + 1)), refusal);
    });
  }
}

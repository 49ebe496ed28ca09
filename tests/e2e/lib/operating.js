// Running an app as its operator would: commands, and waiting for what they lead to.
import assert from 'node:assert/strict';

import { until } from './until.js';

/** Runs a command that must succeed, and returns what it printed. `more` may have spaces. */
export async function command(lodge, words, ...more) {
  const { status, stdout, stderr } = await lodge.cli([...words.split(' '), ...more]);
  assert.equal(status, 0, `lodge ${words}:\n${stdout}${stderr}`);
  return stdout;
}

/** Runs a command that must fail, and returns its complaint. */
export async function refusedCommand(lodge, words, ...more) {
  const { status, stdout, stderr } = await lodge.cli([...words.split(' '), ...more]);
  assert.equal(status, 1, `lodge ${words}:\n${stdout}${stderr}`);
  return stderr;
}

export function untilEqual(read, expected) {
  return until(async () => {
    assert.deepEqual(await read(), expected);
    return true;
  }, JSON.stringify(expected));
}

/** `expected` is sorted, and has a text such as "1 ready" for each server: its `key` and state. */
export function untilServers(lodge, expected, key = 'release') {
  const describe = (server) => `${server[key]} ${server.state}`;
  return untilEqual(async () => (await lodge.servers()).map(describe).sort(), expected);
}

// What a test needs of the machine.
import { existsSync } from 'node:fs';
import { join } from 'node:path';

export const isRoot = process.getuid() === 0;

/** The program's whole path, if it is installed. */
export function findProgram(name) {
  const folders = [...process.env.PATH.split(':'), '/usr/games'];
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

export function hasProgram(name) {
  return findProgram(name) !== undefined;
}

/**
 * For `if (lacks(t, isRoot, 'root')) return;`. Skips the test if the need is not met; under
 * CI=true, where everything must run, fails it.
 */
export function lacks(t, isMet, need) {
  if (isMet) return false;
  if (process.env.CI === 'true') throw new Error(`this test needs ${need}, and CI skips none`);
  t.skip(`needs ${need}`);
  return true;
}

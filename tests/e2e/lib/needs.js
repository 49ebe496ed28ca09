// What a test needs of the machine.
import { existsSync } from 'node:fs';
import { join } from 'node:path';

export const isRoot = process.getuid() === 0;

export function hasProgram(name) {
  const folders = [...process.env.PATH.split(':'), '/usr/games'];
  return folders.some((folder) => existsSync(join(folder, name)));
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

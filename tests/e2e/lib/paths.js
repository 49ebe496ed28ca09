import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

/** A path in the checkout. */
export function sourcePath(...parts) {
  return resolve(fileURLToPath(new URL('../../..', import.meta.url)), ...parts);
}

/** A path in CMake's binary folder. */
export function buildPath(...parts) {
  return resolve(process.env.LODGE_BUILD_DIR ?? sourcePath('build-test'), ...parts);
}

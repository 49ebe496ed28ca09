// Folders to deploy, and the puppet: the fixture game in ../games/.
import { chmodSync, copyFileSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

import { ask } from './ask.js';
import { buildPath } from './paths.js';

/** The app that a test works on, unless it names another. */
export const APP = 'game';

export const PUPPET = buildPath('tests/puppet');

/** A manifest's command for a puppet that obeys the flags, and then binds its UDP port. */
export function puppetCommand(...flags) {
  return ['./puppet', ...flags, '--udp', '${PORT}'];
}

export async function puppetArgv(address) {
  return (await ask(address, 'argv')).split('\0').slice(0, -1);
}

export async function puppetEnv(address) {
  const entries = (await ask(address, 'env')).split('\0').slice(0, -1);
  return Object.fromEntries(entries.map((entry) => entry.split(/=(.*)/s, 2)));
}

/**
 * Writes files, by relative path. Each is a string, a Buffer, or one of {text, mode?},
 * {copy: path, mode?} and {link: target}. Null leaves it out. A script is made executable.
 */
export function writeFiles(folder, files) {
  for (const [name, file] of Object.entries(files)) {
    if (file === null) continue;
    const path = join(folder, name);
    const isPlain = typeof file === 'string' || Buffer.isBuffer(file);
    const { text, copy, link, mode } = isPlain ? { text: file } : file;
    mkdirSync(dirname(path), { recursive: true });
    if (link) symlinkSync(link, path);
    else if (copy) copyFileSync(copy, path);
    else writeFileSync(path, text, { mode: text.indexOf('#!') === 0 ? 0o755 : 0o644 });
    if (mode) chmodSync(path, mode);
  }
}

/** A string manifest is written as it is. An object is laid over one that runs the puppet. */
export function writeGame(folder, manifest, files) {
  const whole = { app: APP, command: puppetCommand(), ...manifest };
  const text = typeof manifest === 'string' ? manifest : JSON.stringify(whole, null, 2);
  writeFiles(folder, { 'lodge.yaml': text, puppet: { copy: PUPPET }, ...files });
}

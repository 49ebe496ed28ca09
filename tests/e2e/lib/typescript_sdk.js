// The TypeScript SDK as its users get it: packed by npm, unpacked, and imported by its name.
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { writeFiles } from './games.js';
import { sourcePath } from './paths.js';

const IMPORTS = ['client', 'backend', 'server'].map((part) => `export * from 'lodge-sdk/${part}';`);

/** Returns {sdk, project}: all that it exports, and the folder in which it is installed. */
export async function installTypescriptSdk() {
  const folder = fs.mkdtempSync(join(tmpdir(), 'lodge-sdk-'));
  process.on('exit', () => fs.rmSync(folder, { recursive: true }));
  const [source, project] = [join(folder, 'source'), join(folder, 'project')];
  const env = { ...process.env, PATH: `${sourcePath('node_modules/.bin')}:${process.env.PATH}` };
  const npm = (cwd, ...args) =>
    execFileSync('npm', [...args, '--offline', '--cache', join(folder, 'cache')], {
      cwd,
      env,
      stdio: 'pipe',
    });

  fs.cpSync(sourcePath('sdk/typescript'), source, { recursive: true });
  npm(source, 'pack', '--ignore-scripts=false', '--pack-destination', folder);
  const tarball = fs.readdirSync(folder).find((name) => name.endsWith('.tgz'));
  writeFiles(project, { 'package.json': '{"type": "module"}', 'all.js': IMPORTS.join('\n') });
  npm(project, 'install', '--no-audit', join(folder, tarball));
  return { sdk: await import(join(project, 'all.js')), project };
}

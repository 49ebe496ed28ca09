// node build.js FOLDER [LODGE_URL] makes FOLDER/server, to deploy, and FOLDER/page, to serve.
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import process from 'node:process';
import { fileURLToPath } from 'node:url';

import { build } from 'esbuild';

const source = (path) => fileURLToPath(new URL(path, import.meta.url));
const [folder, lodgeUrl = 'http://127.0.0.1:7400'] = process.argv.slice(2);
if (!folder) {
  console.error('usage: node build.js FOLDER [LODGE_URL]');
  process.exit(2);
}

await build({
  entryPoints: [source('server/main.ts')],
  outfile: join(folder, 'server/server.cjs'),
  bundle: true,
  platform: 'node',
  target: 'node18',
});
copyFileSync(source('lodge.yaml'), join(folder, 'server/lodge.yaml'));

await build({
  entryPoints: ['index.html', 'style.css', 'main.ts'].map((name) => source(`page/${name}`)),
  outdir: join(folder, 'page'),
  bundle: true,
  format: 'esm',
  loader: { '.html': 'copy' },
  define: { LODGE_URL: JSON.stringify(lodgeUrl) },
});

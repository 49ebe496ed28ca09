// Deploying with one HTTP call, from archives that real tools made.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFileSync, rmSync, truncateSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { test } from 'node:test';

import { APP, ask, hasProgram, lacks, startLodge, writeFiles } from './lib/index.js';

const RELEASES = `/v1/apps/${APP}/releases`;
const GIB = 1024 ** 3;

function tar(cwd, ...args) {
  return execFileSync('tar', ['-cf', '-', ...args], { cwd, maxBuffer: GIB, stdio: 'pipe' });
}

function zip(cwd, ...args) {
  const path = `${cwd}.zip`;
  execFileSync('zip', ['-qry', path, ...args], { cwd });
  const bytes = readFileSync(path);
  rmSync(path);
  return bytes;
}

const lacksZip = (t) => lacks(t, hasProgram('zip'), 'zip');

async function deployArchive(lodge, archive) {
  const reply = await lodge.api.post(RELEASES, archive);
  assert.equal(reply.status, 201, reply.text);
  return reply.body;
}

test('a zip, a tar and their folder are one build, and it runs', async (t) => {
  if (lacksZip(t)) return;
  const lodge = await startLodge(t, { env: { LC_ALL: 'C' } });
  const folder = lodge.game(
    {},
    {
      '.lodgeignore': '*.pem\n',
      'key.pem': 'secret',
      'maps/地图 é.txt': 'dust',
      map: { link: 'maps/地图 é.txt' },
      'holes.bin': 'start',
    },
  );
  truncateSync(join(folder, 'holes.bin'), 3_000_000);

  const { build } = await deployArchive(lodge, zip(folder, '.'));
  const room = await lodge.createRoom('friday');
  assert.equal(await ask(room, 'read map'), 'dust');
  assert.equal(await ask(room, 'read key.pem'), 'error: ENOENT');

  for (const archive of [
    tar(folder, '--sparse', '.', 'lodge.yaml'),
    tar(folder, '--format=pax', '--sparse', '--gzip', '.'),
    tar(dirname(folder), '--gzip', basename(folder)),
  ])
    assert.equal((await deployArchive(lodge, archive)).build, build);
  await lodge.deployFolder(folder);
  assert.equal((await lodge.api.list(RELEASES))[0].build, build);
});

test('a zip without modes, as Windows makes them, runs', async (t) => {
  if (lacksZip(t)) return;
  const lodge = await startLodge(t);
  const archive = zip(lodge.game({}, { 'maps\\dust.txt': 'sand' }), '.');
  const directoryEntry = Buffer.from('PK\x01\x02', 'latin1');
  for (let at = 0; (at = archive.indexOf(directoryEntry, at + 1)) > 0; ) {
    archive[at + 5] = 0; // made on MS-DOS
    archive.writeUInt32LE(0x20, at + 38); // its only attribute is "archive"
  }
  await deployArchive(lodge, archive);
  assert.equal(await ask(await lodge.createRoom('friday'), 'read maps/dust.txt'), 'sand');
});

test("what an archive's build leaves out is in the matcher's log", async (t) => {
  const lodge = await startLodge(t);
  const folder = lodge.game();
  execFileSync('mkfifo', [join(folder, 'console')]);
  await deployArchive(lodge, tar(folder, '.'));
  await lodge.up.child.printed(/game\/releases: left out .* "console"/);
});

test('a bad archive gets its reason, stores nothing and leaves the live release', async (t) => {
  if (lacksZip(t)) return;
  const lodge = await startLodge(t);
  await lodge.deploy({}, { version: 'one' });
  const cwd = lodge.up.dataDir;
  const stored = () => execFileSync('find', ['blobs/chunks', 'blobs/incoming'], { cwd }).toString();
  const before = stored();

  const folder = lodge.game({}, { version: 'two', noise: randomBytes(300_000) });
  const linked = lodge.game({}, { data: { link: '/usr/share' } });
  const sparse = lodge.game({}, { huge: '' });
  truncateSync(join(sparse, 'huge'), 65 * GIB);
  writeFiles(lodge.dir, { 'beside.txt': 'outside' });

  for (const [archive, status, reason] of [
    [tar(folder, '--absolute-names', '.', '../beside.txt'), 400, /beside.txt.* reaches outside/],
    [zip(folder, '.', '../beside.txt'), 400, /beside.txt.* reaches outside/],
    [tar(linked, '.'), 400, /the link "data" leads to "\/usr\/share", outside/],
    [tar(sparse, '--sparse', '.'), 413, /"huge".* limit of 64 GiB/],
    [zip(folder, '--password', 'secret', '.'), 400, /encrypted/],
    [zip(folder, '.').subarray(0, 200_000), 400, /truncated/],
    [tar(folder, '--gzip', '.').subarray(0, 200_000), 400, /truncated/],
    [tar(folder, 'version'), 400, /no manifest/],
    [Buffer.from('app: game\n'), 400, /not an archive/],
  ]) {
    const reply = await lodge.api.post(RELEASES, archive);
    assert.equal(reply.status, status, reply.text);
    assert.match(reply.body.error.message, reason);
  }

  assert.equal(stored(), before);
  const room = await lodge.createRoom('friday');
  assert.deepEqual([room.release, await ask(room, 'read version')], [1, 'one']);
});

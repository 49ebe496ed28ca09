// A folder's way from `lodge deploy` to the game.
import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';

import { ask, newLodge, startLodge } from './lib/index.js';

const MIB = 1024 * 1024;

/** A relay to the matcher. `take` gives the bytes that have passed since it was last called. */
async function startMeter(t, lodge) {
  let count = 0;
  const pass = (from, to) => {
    from.on('data', (bytes) => (count += bytes.length));
    from.on('error', () => to.destroy());
    from.pipe(to);
  };
  const server = createServer((caller) => {
    const matcher = connect(lodge.port, '127.0.0.1');
    pass(caller, matcher);
    pass(matcher, caller);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    take() {
      const taken = count;
      count = 0;
      return taken;
    },
  };
}

/** A manifest whose game first logs what a shell script prints in the build's folder. */
function logging(script) {
  const files = { 'start.sh': `#!/bin/sh\n${script}\nexec ./puppet --udp "$PORT"\n` };
  return [{ command: ['./start.sh'] }, files];
}

test('after a small change, only the chunks around it are uploaded and fetched', async (t) => {
  const lodge = await newLodge(t);
  await lodge.startMatcher();
  const upload = await startMeter(t, lodge);
  const fetch = await startMeter(t, lodge);
  await lodge.startCluster({ matcherUrl: fetch.url });

  const pak = randomBytes(24 * MIB);
  const [manifest, files] = logging('sha256sum assets.pak');
  const expected = Buffer.concat([pak.subarray(0, MIB), Buffer.from('new'), pak.subarray(MIB)]);
  const folder = lodge.game(manifest, { ...files, 'assets.pak': pak });
  const deploy = async () => {
    const result = await lodge.cli(['deploy', folder], { env: { LODGE_URL: upload.url } });
    assert.equal(result.status, 0, result.stderr);
    return [upload.take(), fetch.take()];
  };

  for (const moved of await deploy()) assert.ok(moved > pak.length, `${moved} bytes moved`);
  writeFileSync(join(folder, 'assets.pak'), expected);
  for (const moved of await deploy()) assert.ok(moved < 2 * MIB, `${moved} bytes moved`);

  await lodge.createRoom('friday');
  const digest = createHash('sha256').update(expected).digest('hex');
  assert.equal((await lodge.logLines('friday'))[0], `${digest}  assets.pak`);
});

for (const [who, user] of [
  ['the user that runs the tests', false],
  ['an ordinary user', true],
]) {
  test(`the game sees modes, links and no ignored files, as ${who}`, async (t) => {
    const lodge = await startLodge(t, { user });
    const [manifest, files] = logging(
      "find maps -printf '%M %p %l\\n' | LC_ALL=C sort -k 2; ls -A | LC_ALL=C sort | xargs",
    );
    const folder = lodge.game(manifest, {
      ...files,
      '.lodgeignore': '\ufeff*.psd\r\n!keep.psd\r\n/source/\r\n',
      '.git/HEAD': 'ref',
      'source/main.c': '',
      'maps/art.psd': '',
      'maps/keep.psd': { text: 'kept', mode: 0o600 },
      'maps/tool': { text: '', mode: 0o4755 },
      'maps/latest': { link: 'keep.psd' },
      'maps/shared': { link: '/usr/share' },
    });
    mkdirSync(join(folder, 'maps/empty'), 0o750);
    symlinkSync(join(folder, 'puppet'), join(folder, 'maps/absolute'));

    const { stdout, stderr } = await lodge.deployFolder(lodge.handOver(folder));
    assert.match(stdout + stderr, /"maps\/shared" leads outside the folder/);

    const room = await lodge.createRoom('friday');
    assert.equal(await ask(room, 'read maps/latest'), 'kept');
    const lines = (await lodge.logLines('friday')).map((line) => line.trim());
    assert.deepEqual(lines.slice(1, 8), [
      'lrwxrwxrwx maps/absolute ../puppet',
      'drwxr-x--- maps/empty',
      '-rw------- maps/keep.psd',
      'lrwxrwxrwx maps/latest keep.psd',
      'lrwxrwxrwx maps/shared /usr/share',
      '-rwxr-xr-x maps/tool',
      '.lodgeignore lodge.yaml maps puppet start.sh',
    ]);
  });
}

test('a folder that is too large is refused before anything is read', async (t) => {
  const lodge = await startLodge(t);
  const folder = lodge.game({}, { 'huge.pak': '' });
  truncateSync(join(folder, 'huge.pak'), 65 * 1024 * MIB);
  const { status, stderr } = await lodge.cli(['deploy', folder]);
  assert.equal(status, 1);
  assert.match(stderr, /"huge.pak".* limit of 64 GiB/);
});

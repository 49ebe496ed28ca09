// lodge backup, lodge restore and lodge store move.
import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { ask, isAlive, newLodge, startLodge, until } from './lib/index.js';
import { blobsFlags, listBlobs } from './lib/s3.js';
import { untilSaved } from './lib/saves.js';
import { startTappedCluster } from './lib/tap.js';

const savePath = (name) => `/v1/apps/game/saves/${name}`;

function putSave(lodge, name, text) {
  const sha256 = createHash('sha256').update(text).digest('hex');
  return lodge.api.ok('PUT', `${savePath(name)}?format=bytes&sha256=${sha256}`, Buffer.from(text));
}

/** The flags that say where a matcher's data is. */
function placesOf({ args }) {
  const names = ['--data', '--store', '--blobs'];
  return args.filter((word, i) => names.includes(word) || names.includes(args[i - 1]));
}

async function succeed(lodge, args) {
  const { status, stdout, stderr } = await lodge.cli(args);
  assert.equal(status, 0, stdout + stderr);
}

async function assertRefused(lodge, args, cause) {
  const { status, stderr } = await lodge.cli(args);
  assert.equal(status, 1, stderr);
  assert.match(stderr, cause);
}

function backUp(lodge) {
  return succeed(lodge, ['backup', lodge.path('backup'), ...placesOf(lodge.matcher)]);
}

/** Loses the matcher and all its data, and starts another at its address from the backup. */
async function replaceMatcher(lodge, store) {
  await lodge.matcher.kill();
  fs.rmSync(lodge.matcher.dataDir, { recursive: true });
  const dataDir = lodge.path(`restored-${randomBytes(4).toString('hex')}`);
  const storeUrl = store === 'postgres' ? await lodge.databaseFor(dataDir) : null;
  const places = ['--data', dataDir, ...(storeUrl ? ['--store', storeUrl] : [])];
  places.push(...(await blobsFlags(lodge, 'matcher', { dataDir })));
  await succeed(lodge, ['restore', lodge.path('backup'), ...places]);
  await lodge.startMatcher({ dataDir, storeUrl });
  for (const { name } of lodge.clusters) await until(() => lodge.isConnected(name));
}

/** Commands check the token's pin only over TLS. */
function assertPinFits(lodge, token) {
  const env = { LODGE_URL: lodge.url.replace('http:', 'https:'), LODGE_TOKEN: token };
  return lodge.cli(['apps'], { env }).then(({ status, stderr }) => assert.equal(status, 0, stderr));
}

for (const [from, to] of [['sqlite', 'sqlite'], ['sqlite', 'postgres'], ['postgres', 'sqlite']]) {
  test(`a backup of ${from}, restored to ${to}, has everything and ends no match`, async (t) => {
    const lodge = await startLodge(t, { apart: true, store: from });
    const { token } = lodge.api;
    await lodge.deploy({}, { asset: 'from before the backup' });
    const known = await lodge.createRoom('known');
    await ask(await lodge.createRoom('over'), 'log last words');
    await lodge.endRoom('over');
    await until(async () => (await listBlobs(lodge, 'logs')).length > 0);
    await putSave(lodge, 'world', 'a castle');
    await lodge.api.ok('PUT', '/v1/apps/game/data/gold', { value: 1 });
    const events = await lodge.events();

    await backUp(lodge);
    const unknown = await lodge.createRoom('unknown');
    const lostDatum = await lodge.api.ok('PUT', '/v1/apps/game/data/gold', { value: 2 });
    await replaceMatcher(lodge, to);

    await assertPinFits(lodge, token);
    assert.deepEqual((await lodge.events()).slice(0, events.length), events);
    assert.equal(await lodge.api.ok('GET', savePath('world')), 'a castle');
    assert.ok((await lodge.logLines('over')).includes('last words'));
    assert.equal((await lodge.api.ok('GET', '/v1/apps/game/data/gold')).value, 1);
    const datum = await lodge.api.ok('PUT', '/v1/apps/game/data/gold', { value: 3 });
    assert.ok(datum.version > lostDatum.version);

    await lodge.startCluster({ region: 'fresh' });
    const fresh = await lodge.createRoom('fresh', { region: 'fresh' });
    assert.equal(await ask(fresh, 'read asset'), 'from before the backup');
    assert.ok(fresh.run > unknown.run + 1e6);

    assert.equal((await lodge.room('known')).state, 'active');
    assert.equal((await lodge.servers()).find(({ id }) => id === unknown.server).state, 'draining');
    for (const room of [known, unknown]) assert.equal(await ask(room, 'ping'), 'pong');
  });
}

test('a server that took rooms after the backup is neither used again nor stopped', async (t) => {
  const lodge = await startLodge(t, { apart: true });
  await lodge.deploy({ rooms_per_server: 2, warm: 1 });
  const known = await lodge.createRoom('known');
  const ready = (servers) => servers.length === 2 && servers.every(({ pid }) => pid);
  await until(async () => ready(await lodge.servers()));
  const before = (await lodge.servers()).map(({ id }) => id);
  await backUp(lodge);

  const [sharing, alone] = [await lodge.createRoom('sharing'), await lodge.createRoom('alone')];
  assert.equal(sharing.server, known.server);
  assert.ok(alone.server !== known.server && before.includes(alone.server));
  const pids = [await lodge.gamePid(sharing), await lodge.gamePid(alone)];
  await replaceMatcher(lodge, lodge.store);

  // Each of these would have stopped or filled one of the two.
  await lodge.api.ok('DELETE', lodge.roomPath('known'));
  assert.ok(!before.includes((await lodge.createRoom('next')).server));
  await lodge.deploy({ rooms_per_server: 2 });
  await lodge.matcher.restart();
  await until(() => lodge.isConnected('cluster-1'));
  await lodge.createRoom('last');
  const states = (await lodge.servers()).filter(({ id }) => before.includes(id));
  assert.deepEqual(states.map(({ state }) => state), ['draining', 'draining']);

  for (const room of [sharing, alone])
    assert.match(await ask(room, `post /v1/rooms/${room.id}/end`), /^HTTP\/1.1 2/);
  await until(() => !pids.some(isAlive), 'both to be stopped once their rooms have ended');
});

test('a restored store waits for a save that is still on its way, and for no other', async (t) => {
  const lodge = await newLodge(t);
  await lodge.startMatcher();
  const { tap } = await startTappedCluster(t, lodge);
  await lodge.deploy({ persist: 'world' }, { 'world/map': 'new' });
  const held = new Set(['came', 'comes']);
  tap.refuse = ({ method, url }) => method === 'PUT' && held.has(/\/saves\/(\w+)/.exec(url)?.[1]) && 503;
  for (const name of held) {
    await ask(await lodge.createRoom(name), 'write world/map castle');
    await lodge.endRoom(name);
  }
  await backUp(lodge);
  held.delete('came');
  await untilSaved(lodge, 'came');
  await until(() => fs.readdirSync(join(lodge.clusters[0].dataDir, 'saves')).length === 1);
  await replaceMatcher(lodge, 'sqlite');

  assert.equal(await ask(await lodge.createRoom('came'), 'read world/map'), 'new');
  const failed = (await lodge.events()).filter(({ type }) => type === 'save.failed');
  assert.deepEqual(failed.map(({ room }) => room), ['came']);
  const early = await lodge.api.post('/v1/apps/game/rooms?wait=0', { name: 'comes' });
  assert.equal(early.body.error.code, 'save_pending');
  held.clear();
  assert.equal(await ask(await lodge.createRoom('comes'), 'read world/map'), 'castle');
});

test('a backup has every save that it names, though all are replaced while it runs', async (t) => {
  // In a folder whatever LODGE_TEST_BLOBS says, since only there can a lease be given an age.
  const lodge = await newLodge(t, { store: 'sqlite' });
  const dataDir = lodge.path('matcher');
  await lodge.startMatcher({ dataDir, args: ['--blobs', join(dataDir, 'blobs')] });
  await lodge.startCluster();
  await lodge.deploy();
  const versions = async () => (await lodge.api.list(`${savePath('world')}/versions`)).map(({ version }) => version);
  const blobsIn = (folder) => fs.readdirSync(join(dataDir, 'blobs', folder));
  let latest = 0;
  const replace = () => putSave(lodge, 'world', `version ${++latest}`);
  await replace();
  assert.deepEqual(blobsIn('leases'), [], 'the folder is there already, and so is the matcher\'s own');

  // It reads this file between the store and the last of the blobs, and waits there for a pipe.
  const pipe = join(dataDir, 'machines-hook.secret');
  await lodge.spawn('mkfifo', [pipe]).ended();
  const { O_WRONLY, O_NONBLOCK } = fs.constants;
  const backingUp = backUp(lodge);
  const writer = await until(() => fs.openSync(pipe, O_WRONLY | O_NONBLOCK), 'the store to be copied');
  fs.rmSync(pipe);
  // As if this one had come after the first pass over the blobs.
  fs.rmSync(lodge.path('backup/blobs/saves'), { recursive: true });
  while ((await versions()).includes(1)) await replace();
  fs.closeSync(writer);
  await backingUp;

  assert.deepEqual(blobsIn('leases'), []);
  const keptCount = (await versions()).length;
  await until(() => blobsIn('saves').length === keptCount, 'the replaced save to be deleted');

  // That of a backup that was killed.
  const lease = join(dataDir, 'blobs/leases/left');
  fs.writeFileSync(lease, '');
  fs.utimesSync(lease, 0, 0);
  await replace();
  await until(() => blobsIn('leases').length === 0 && blobsIn('saves').length === keptCount);

  await replaceMatcher(lodge, 'sqlite');
  assert.deepEqual(await versions(), [1]);
  assert.equal(await lodge.api.ok('GET', savePath('world')), 'version 1');
});

test('a backup made while saves come and go has every save that it names', async (t) => {
  const lodge = await startLodge(t, { apart: true });
  await lodge.deploy();
  const names = ['a', 'b', 'c'];
  const contents = (name, version) => `${name} ${version} `.repeat(2000);
  let isDone = false;
  const writers = names.map(async (name) => {
    for (let version = 1; !isDone; version++) await putSave(lodge, name, contents(name, version));
  });
  await until(async () => (await lodge.api.list(`${savePath('c')}/versions`))[0].version > 12);
  try {
    await backUp(lodge);
    await backUp(lodge);
  } finally {
    isDone = true;
    await Promise.all(writers);
  }

  await replaceMatcher(lodge, lodge.store);
  for (const name of names) {
    const { items } = await lodge.api.ok('GET', `${savePath(name)}/versions`);
    assert.ok(items.length > 0);
    for (const { version } of items) {
      const text = await lodge.api.ok('GET', `${savePath(name)}?version=${version}`);
      assert.ok(text === contents(name, version), `version ${version} of ${name} differs`);
    }
  }
});

test('backup and restore refuse what would lose or mix up data', async (t) => {
  const lodge = await startLodge(t, { apart: true, store: 'sqlite' });
  await lodge.deploy();
  await putSave(lodge, 'world', 'a castle');
  const [backup, data, fresh] = [lodge.path('backup'), lodge.matcher.dataDir, lodge.path('fresh')];
  const cluttered = lodge.folder('cluttered', { notes: 'mine' });
  await backUp(lodge);

  await assertRefused(lodge, ['backup', backup, '--data', cluttered], /there is no store in/);
  await assertRefused(lodge, ['backup', cluttered, '--data', data], /neither empty nor a backup/);
  await assertRefused(lodge, ['restore', cluttered, '--data', fresh], /it is no backup/);
  assert.deepEqual(fs.readdirSync(cluttered), ['notes']);
  const wrongBlobs = ['--data', data, '--blobs', lodge.folder('empty')];
  await assertRefused(lodge, ['backup', lodge.path('second'), ...wrongBlobs],
    /the build of game release 1\nversion 1 of the save game\/world\n[^]*check that --blobs/);

  await assertRefused(lodge, ['restore', backup, '--data', data], /another Lodge is using/);
  const url = await lodge.databaseFor(fresh);
  // As on a read-only mount, where an older backup cannot be given this folder.
  fs.rmSync(join(backup, 'blobs/leases'), { recursive: true });
  fs.symlinkSync('nowhere/leases', join(backup, 'blobs/leases'));
  await succeed(lodge, ['restore', backup, '--data', fresh, '--store', url]);
  await assertRefused(lodge, ['restore', backup, '--data', fresh, '--store', url], /a store already/);

  const other = await newLodge(t);
  await other.startMatcher();
  await assertRefused(lodge, ['backup', backup, ...placesOf(other.matcher)], /of another store/);

  await lodge.matcher.stop();
  await assertRefused(lodge, ['restore', backup, '--data', data], /holds a store already/);
  fs.truncateSync(join(backup, 'backup.db'), 20_000);
  await assertRefused(lodge, ['restore', backup, '--data', lodge.path('third')], /malformed/);
  assert.ok(!fs.existsSync(lodge.path('third/lodge.db')));
});

test('a store moves from SQLite to PostgreSQL under a running match', async (t) => {
  const lodge = await startLodge(t, { apart: true, store: 'sqlite' });
  const { matcher, api } = lodge;
  await lodge.deploy();
  const room = await lodge.createRoom('friday', { config: { map: "it's \\ ü" } });
  // More than a page of rows.
  const keys = Array.from({ length: 520 }, (_, i) => `/v1/apps/game/data/key-${i}`);
  for (let i = 0; i < keys.length; i += 40)
    await Promise.all(keys.slice(i, i + 40).map((key) => api.ok('PUT', key, { value: key })));
  const read = () => Promise.all([lodge.events(), api.list('/v1/apps/game/data'), lodge.room('friday')]);
  const before = await read();

  const url = await lodge.databaseFor(matcher.dataDir);
  const places = ['--data', matcher.dataDir, '--store', url];
  await assertRefused(lodge, ['store', 'move', ...places], /another Lodge is using/);
  await matcher.kill();
  await assertRefused(lodge, [...matcher.args, '--store', url], /lodge store move/);
  await succeed(lodge, ['store', 'move', ...places]);
  await assertRefused(lodge, matcher.args, /store is in PostgreSQL; pass --store/);

  // Whichever matcher starts first has the key that the tokens pin.
  matcher.args.push('--store', url);
  const elsewhere = await lodge.startStandby();
  await matcher.start();
  assert.equal(await lodge.leader(), elsewhere);
  await until(() => lodge.isConnected('cluster-1'));
  await assertPinFits(lodge, api.token);
  assert.deepEqual(await read(), before);
  assert.equal(await ask(room, 'ping'), 'pong');
  assert.equal((await lodge.createRoom('saturday')).run, room.run + 1);
});

// What deploys and rollbacks do to servers and rooms.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { ask, newLodge, puppetEnv, startLodge, tell, until } from './lib/index.js';
import { untilServers } from './lib/operating.js';

const APP = '/v1/apps/game';

test('a deploy replaces idle servers at once, and spares busy ones', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({ warm: 1, env: { VERSION: 'old' } });
  const old = await lodge.createRoom('old');
  await untilServers(lodge, ['1 busy', '1 ready']);

  await lodge.deploy({ warm: 1, env: { VERSION: 'new' } });
  await untilServers(lodge, ['1 draining', '2 ready']);
  const env = await puppetEnv(old);
  assert.equal(env.VERSION, 'old');
  await until(
    async () => JSON.parse(await ask(old, `read ${env.LODGE_ROOMS_FILE}`)).drain_deadline,
    'the game to be told its deadline',
  );
  assert.equal((await puppetEnv(await lodge.createRoom('new'))).VERSION, 'new');
  assert.equal((await puppetEnv(await lodge.createRoom('pinned', { release: 1 }))).VERSION, 'old');
});

test('a busy server of an old release ends at drain_timeout', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({ drain_timeout: '200ms' });
  await lodge.createRoom('friday');
  await lodge.deploy();
  assert.equal((await lodge.untilEnded('friday')).end.reason, 'drained');
});

test('rollbacks walk back past a failed release, and call off a drain', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy();
  await lodge.createRoom('friday');
  await lodge.deploy();
  assert.equal((await lodge.cli(['deploy', lodge.game({ command: ['./missing'] })])).status, 1);
  await lodge.deploy();
  await untilServers(lodge, ['1 draining']);

  const rollBack = (body) => lodge.api.post(`${APP}/rollback`, body);
  assert.equal((await rollBack()).body.number, 2);
  assert.equal((await rollBack()).body.number, 1);
  assert.equal((await rollBack()).body.error.code, 'nothing_to_roll_back');
  await untilServers(lodge, ['1 busy']);
  assert.match((await rollBack({ release: 3 })).body.error.message, /failed to start/);
  assert.equal((await rollBack({ release: 4 })).body.state, 'live');

  const releases = await lodge.api.list(`${APP}/releases?limit=3`);
  assert.deepEqual(releases.map(({ state }) => state), ['live', 'failed', 'retired', 'retired']);
});

test('a trial that ignores its stop signal does not outlast the deploy', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({
    command: ['./puppet', '--ignore', 'TERM', '--udp', '${PORT}'],
    stop: { grace: '1h' },
  });
  assert.deepEqual(await lodge.servers(), []);
  assert.deepEqual(await lodge.api.list(`${APP}/rooms?state=ended`), []);
});

test('with no cluster connected, a deploy says so and nothing goes live', async (t) => {
  const lodge = await newLodge(t);
  await lodge.startMatcher();
  const { status, stderr } = await lodge.cli(['deploy', lodge.game()]);
  assert.equal(status, 1);
  assert.match(stderr, /no cluster is connected/);
  assert.equal((await lodge.api.post(`${APP}/rooms`)).body.error.code, 'no_live_release');
});

test('warm servers that keep failing are started ever more slowly', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({ profiles: { broken: { command: ['./puppet', '--exit', '1'], warm: 1 } } });

  const starts = await until(async () => {
    const events = (await lodge.events()).filter(({ type }) => type === 'server.created');
    return events.length >= 5 && events.map(({ at }) => Date.parse(at));
  }, 'a trial and four warm servers');
  // Only a lower bound, which a slow machine cannot break.
  assert.ok(starts[4] - starts[3] >= 990, `${starts}`);
});

test('a share of warm servers holds through a deploy', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({ warm: '100%' });
  for (const name of ['a', 'b']) await lodge.createRoom(name);
  await lodge.deploy({ warm: '100%' });
  await untilServers(lodge, ['1 draining', '1 draining', '2 ready', '2 ready']);
});

test('a release that was staged before the last deploy can be promoted and rolled back', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy();
  assert.equal((await lodge.cli(['deploy', '--no-live', lodge.game()])).status, 0);
  await lodge.deploy();
  await lodge.api.ok('POST', `${APP}/promote`, { release: 2 });
  assert.equal((await lodge.api.ok('POST', `${APP}/rollback`)).number, 3);
});

test("one crash of a shared server is one crash to a canary's tally", async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({ rooms_per_server: 100 });
  const folder = lodge.game({ rooms_per_server: 100 });
  assert.equal((await lodge.cli(['deploy', '--canary', '10', folder])).status, 0);
  const rooms = await Promise.all(Array.from({ length: 40 }, (_, i) => lodge.createRoom(`r${i}`)));
  const canary = rooms.filter(({ release }) => release === 2);
  assert.equal(canary.length, 4);

  await tell(canary[0], 'exit 1');
  await lodge.untilEnded(canary[0].name);
  assert.equal((await lodge.api.ok('GET', `${APP}/releases/2`)).state, 'canary');
});

test('a trial on a cluster that falls silent is tried on another', async (t) => {
  const lodge = await startLodge(t, { apart: true, region: 'eu' });
  await lodge.startCluster({ region: 'us' });
  const script = '#!/bin/sh\n[ "$LODGE_REGION" = us ] || set -- --pause\nexec ./puppet "$@" --udp "$PORT"\n';
  const deploy = lodge.cli(['deploy', lodge.game({ command: ['./start'] }, { start: script })]);
  await until(async () => (await lodge.servers())[0].pid, 'the trial to start');

  await lodge.clusters[0].kill();
  assert.equal((await deploy).status, 0);
  await lodge.clusters[0].start();
  await untilServers(lodge, []);
});

test('always-on rooms are replaced in turn, however short drain_timeout is', async (t) => {
  const lodge = await startLodge(t);
  const manifest = { always_on: { world: { count: 2 } }, drain_timeout: '1ms' };
  const untilOn = (release) =>
    until(async () => {
      const rooms = await lodge.api.list(`${APP}/always-on/world`);
      return rooms.filter((room) => room.release === release).length === 2;
    }, `both rooms to be on release ${release}`);
  await lodge.deploy(manifest);
  await untilOn(1);
  await lodge.deploy(manifest);
  await untilOn(2);

  const changes = (await lodge.events()).filter(({ type }) => /^room.(active|ended)$/.test(type));
  assert.deepEqual(
    changes.slice(2).map(({ type }) => type),
    ['room.ended', 'room.active', 'room.ended', 'room.active'],
  );
});

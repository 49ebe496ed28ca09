// How many servers are kept, who gets one when there are too few, and emptying a cluster.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { APP, ask, newLodge, puppetCommand, startLodge, until } from './lib/index.js';
import { command, refusedCommand, untilEqual, untilServers } from './lib/operating.js';

const SHRINKS_SOON = { shrink_after: '100ms' };

const scaleOf = async (lodge) => JSON.parse(await command(lodge, 'scale game --json'));
const poolsOf = async (lodge) => (await lodge.api.ok('GET', `/v1/apps/${APP}/scale`)).pools;

async function startRegions(t, ...regions) {
  const lodge = await newLodge(t);
  await lodge.startMatcher();
  for (const region of regions) await lodge.startCluster({ name: `${region}-1`, region });
  return lodge;
}

test('warm as a share follows the busy servers, down to min_warm', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({ warm: '50%', min_warm: 1, ...SHRINKS_SOON });
  await untilServers(lodge, ['1 ready']);

  for (const name of 'abc') await lodge.createRoom(name);
  await untilServers(lodge, ['1 busy', '1 busy', '1 busy', '1 ready', '1 ready']);
  assert.match(await command(lodge, 'scale game'), /^1 +default +local +50% +2 +2 +0 +3 /m);

  for (const name of 'abc') await lodge.endRoom(name);
  await untilServers(lodge, ['1 ready']);
});

test('spare warm servers are kept until shrink_after has passed', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({ warm: '100%', shrink_after: '1h' });
  await lodge.createRoom('a');
  await untilServers(lodge, ['1 busy', '1 ready']);
  const spare = (await lodge.servers()).find(({ state }) => state === 'ready');
  await lodge.endRoom('a');
  assert.equal((await lodge.createRoom('b')).server, spare.id);
});

test('each region has its own warm rule, and one that joins later gets the default', async (t) => {
  const lodge = await startRegions(t, 'eu', 'us');
  await lodge.deploy({ warm: { default: 1, eu: 2, us: 0 } });
  await untilServers(lodge, ['eu ready', 'eu ready'], 'region');
  await lodge.startCluster({ region: 'asia' });
  await untilServers(lodge, ['asia ready', 'eu ready', 'eu ready'], 'region');
});

test('warm: auto grows while rooms arrive, and shrinks to zero when they stop', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({ warm: 'auto', ...SHRINKS_SOON });
  await untilServers(lodge, []);

  let count = 0;
  await until(async () => {
    const waiting = (await lodge.servers()).filter(({ state }) => state === 'ready');
    const { name, server } = await lodge.createRoom(`room-${++count}`);
    await lodge.endRoom(name);
    return waiting.some(({ id }) => id === server);
  }, 'a room to find a warm server');
  const [pool] = await poolsOf(lodge);
  assert.equal(pool.warm, 'auto');
  assert.notEqual(pool.start_ms, null);

  await untilServers(lodge, []);
});

test('lodge scale needs no deploy, and lasts across one and a restart', async (t) => {
  const lodge = await startLodge(t, { apart: true });
  await lodge.deploy({ warm: 1, ...SHRINKS_SOON });
  await command(lodge, 'scale game 2');
  await untilServers(lodge, ['1 ready', '1 ready']);

  await lodge.deploy({ warm: 1, ...SHRINKS_SOON });
  await untilServers(lodge, ['2 ready', '2 ready']);
  await lodge.matcher.restart();
  assert.match(await command(lodge, 'scale game'), /^default +\(all\) +2$/m);
  await lodge.createRoom('a');
  await untilServers(lodge, ['2 busy', '2 ready', '2 ready']);

  await command(lodge, 'scale game --reset');
  await untilServers(lodge, ['2 busy', '2 ready']);
  assert.deepEqual((await scaleOf(lodge)).overrides, []);
  assert.equal((await lodge.events()).filter(({ type }) => type === 'scale.changed').length, 2);
});

test('lodge scale can name a region and a profile, but only real ones', async (t) => {
  const lodge = await startRegions(t, 'eu', 'us');
  await lodge.deploy({
    profiles: { ranked: {}, named: { env: { NAME: '${ROOM}' } } },
    ...SHRINKS_SOON,
  });
  await command(lodge, 'scale game 1 --profile ranked');
  await command(lodge, 'scale game 0 --profile ranked --region eu');
  await untilServers(lodge, ['us ready'], 'region');
  await untilServers(lodge, ['ranked ready'], 'profile');

  assert.match(await refusedCommand(lodge, 'scale game 1 --region mars'), /eu, us/);
  assert.match(await refusedCommand(lodge, 'scale game 1 --profile rank'), /ranked/);
  assert.match(await refusedCommand(lodge, 'scale game auto --profile named'), /ROOM/);
  assert.equal((await scaleOf(lodge)).overrides.length, 2);
});

test('an app with a long queue does not keep another from the ports that come free', async (t) => {
  const lodge = await startLodge(t, { ports: 1 });
  for (const app of [APP, 'small']) await lodge.deploy({ app, queue_timeout: '10m' });
  const queue = (app, name) => lodge.api.ok('POST', `/v1/apps/${app}/rooms?wait=0`, { name });
  let holder = await lodge.createRoom('holder');
  for (const name of 'abcdef') await queue(APP, name);
  assert.equal((await queue('small', 'late')).state, 'pending');

  const activeRooms = (app) => lodge.api.list(`/v1/apps/${app}/rooms?state=active`);
  const served = [];
  while (served.length < 3) {
    await lodge.endRoom(holder.name, holder.app);
    holder = await until(async () => (await activeRooms(APP))[0] ?? (await activeRooms('small'))[0]);
    served.push(holder.name);
  }
  assert.ok(served.slice(0, 2).includes('late'), served.join());
  assert.deepEqual(served.filter((name) => name !== 'late'), ['a', 'b']);
});

test('servers that keep failing back off, and the release says why', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({ profiles: { broken: { command: puppetCommand('--exit', '3'), warm: 1 } } });
  const isHeldBack = (pool) => pool.failing && pool.target === 1 && pool.starting === 0;
  await until(async () => (await poolsOf(lodge)).some(isHeldBack), 'the starts to pause');

  const note = /^1 +live .* failing in local \(profile broken, \d+ in a row\): .*3/m;
  await until(async () => note.test(await command(lodge, 'releases game')));
  assert.ok((await lodge.events()).some(({ type }) => type === 'release.failing'));
  assert.equal(await ask(await lodge.createRoom('unharmed'), 'ping'), 'pong');
});

test('drain --wait tells what is left, and returns once the last room has ended', async (t) => {
  const lodge = await startRegions(t, 'eu', 'us');
  await lodge.deploy({ warm: 1 });
  const room = await lodge.createRoom('friday', { region: 'eu' });
  assert.match(await command(lodge, 'room show game friday'), /^Placement +requested: ./m);

  const drain = lodge.spawnCli(['drain', 'eu-1', '--wait']);
  await drain.printed(/eu-1 has 1 room on 1 server left/);
  assert.match(await command(lodge, 'regions'), /^eu-1 +eu +draining /m);
  assert.equal(await ask(room, 'ping'), 'pong');
  await lodge.endRoom('friday');
  assert.equal((await drain.ended()).stdout, 'Cluster eu-1 is empty.\n');

  await command(lodge, 'drain eu-1 --undo');
  await untilServers(lodge, ['eu ready', 'us ready'], 'region');
  assert.match(await refusedCommand(lodge, 'drain eu-2'), /eu-2/);
});

test('drain --wait fails if the drain is undone', async (t) => {
  const lodge = await startRegions(t, 'eu');
  await lodge.deploy();
  await lodge.createRoom('friday');
  const drain = lodge.spawnCli(['drain', 'eu-1', '--wait']);
  await drain.printed(/1 room/);
  await command(lodge, 'drain eu-1 --undo');
  const { status, stderr } = await drain.ended();
  assert.equal(status, 1);
  assert.match(stderr, /was undone/);
});

test("a machine can drain itself and wait, with its cluster's token", async (t) => {
  const lodge = await startRegions(t, 'eu');
  await lodge.deploy();
  await lodge.createRoom('friday');
  const env = { LODGE_TOKEN: await lodge.token('cluster') };
  const drain = lodge.spawnCli(['drain', 'eu-1', '--exit', '--wait'], { env });
  await drain.printed(/1 room/);
  await lodge.endRoom('friday');

  assert.equal((await drain.ended()).stdout, 'Cluster eu-1 is empty, and has left.\n');
  assert.equal((await lodge.room('friday')).end.reason, 'requested');
  assert.equal((await lodge.clusters[0].ended()).status, 0);
  await untilEqual(() => lodge.api.list('/v1/regions'), []);
});

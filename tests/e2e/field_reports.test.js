// Troubles that studios have had with other orchestrators, and that no other test brings about.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { test } from 'node:test';

import { NEVER_REFUSED, addCluster, ofClusters, startFleet } from './lib/fleet.js';
import { ask, newLodge, puppetCommand, startLodge, tell, until } from './lib/index.js';
import { command, untilServers } from './lib/operating.js';
import { assertRefused } from './lib/refusal.js';

const ROOMS = '/v1/apps/game/rooms';
const ONE_CORE = { resources: { cpu: 1 } };
const KIB = 1024;

const numbered = (count) => Array.from({ length: count }, (_, i) => `room-${i}`);

test('a rush gets every place in the fleet, and only then a refusal that names the limit', async (t) => {
  const lodge = await startFleet(t, { 'eu-1': '--cpu 3', 'eu-2': '--cpu 4', 'us-1': '--cpu 5' });
  await lodge.deploy({ ...ONE_CORE, queue_timeout: '1s' });
  await Promise.all(numbered(12).map((name) => lodge.createRoom(name)));
  assert.deepEqual(await ofClusters(lodge, 'rooms'), { 'eu-1': 3, 'eu-2': 4, 'us-1': 5 });
  await assertRefused(lodge.api.post(`${ROOMS}?wait=60`, {}), 503, 'no_capacity', /resources|cpu/i);
});

test('retries wait as one room for a machine that is still to come', async (t) => {
  const lodge = await startFleet(t, { 'eu-1': '--cpu 1' });
  await lodge.deploy({ ...ONE_CORE, ...NEVER_REFUSED });
  await lodge.createRoom('friday');
  const headers = { 'idempotency-key': 'one-wish' };
  for (let retry = 0; retry < 5; retry++)
    assert.equal((await lodge.api.post(ROOMS, {}, { headers })).status, 202);

  const waiting = lodge.api.post(`${ROOMS}?wait=60`, {}, { headers });
  await addCluster(lodge, 'eu-2', { args: ['--cpu', '8'] });
  assert.equal(await ask((await waiting).body, 'ping'), 'pong');
  assert.deepEqual(await ofClusters(lodge, 'servers'), { 'eu-1': 1, 'eu-2': 1 });
});

test("a crashed game's share of its machine goes to the room that waits", async (t) => {
  const lodge = await startFleet(t, { 'eu-1': '--cpu 1' });
  await lodge.deploy({ ...ONE_CORE, ...NEVER_REFUSED });
  const room = await lodge.createRoom('friday');
  assert.equal((await lodge.api.post(ROOMS, { name: 'saturday' })).status, 202);
  await tell(room, 'exit 3');
  await lodge.createRoom('saturday');
  assert.deepEqual(await ofClusters(lodge, 'cpu_used'), { 'eu-1': 1 });
});

test('scaling down to nothing ends no match, and a request still gets a server', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({ warm: 2, shrink_after: '100ms' });
  const room = await lodge.createRoom('friday');
  await untilServers(lodge, ['1 busy', '1 ready', '1 ready']);

  await command(lodge, 'scale game 0');
  await untilServers(lodge, ['1 busy']);
  assert.equal(await ask(room, 'ping'), 'pong');
  await lodge.endRoom('friday');
  await untilServers(lodge, []);
  assert.equal(await ask(await lodge.createRoom('saturday'), 'ping'), 'pong');
});

test('the old release keeps its warm servers, and takes the rooms, until the new one is ready', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({ warm: 1 });
  const game = lodge.game({ command: puppetCommand('--write', 'loading yes', '--pause') });
  const deploy = lodge.spawnCli(['deploy', game]);
  await untilServers(lodge, ['1 ready', '2 starting']);
  assert.equal((await lodge.createRoom('before')).release, 1);
  await untilServers(lodge, ['1 busy', '1 ready', '2 starting']);

  const trial = await until(async () => (await lodge.servers()).find((one) => one.trial && one.pid));
  await until(() => existsSync(`/proc/${trial.pid}/cwd/loading`), 'the trial to await its signal');
  process.kill(trial.pid, 'SIGUSR1');
  assert.equal((await deploy.ended()).status, 0);
  await untilServers(lodge, ['1 draining']);
});

test("rooms that have ended are kept in the store, and not in the matcher's memory", async (t) => {
  const [roomCount, config] = [60, 'x'.repeat(256 * KIB)];
  const lodge = await newLodge(t);
  // ASan would hold on to what is freed.
  const env = { ASAN_OPTIONS: `${lodge.env.ASAN_OPTIONS}:quarantine_size_mb=1` };
  const matcher = await lodge.startMatcher({ env });
  await lodge.startCluster();
  await lodge.deploy({ rooms_per_server: 2, max_servers: 1 });
  const { server } = await lodge.createRoom('stays');

  /** Returns the matcher's memory afterwards, in bytes. */
  async function churn(count) {
    for (const name of numbered(count)) {
      assert.equal((await lodge.createRoom(name, { config })).server, server);
      await lodge.api.ok('DELETE', lodge.roomPath(name));
    }
    const status = readFileSync(`/proc/${matcher.pid}/status`, 'utf8');
    return Number(/^RssAnon:\s+(\d+) kB/m.exec(status)[1]) * KIB;
  }

  const settledBytes = await churn(roomCount / 3);
  const grownBytes = (await churn(roomCount)) - settledBytes;
  t.diagnostic(`the matcher grew by ${grownBytes / KIB} KiB`);
  assert.ok(grownBytes < (roomCount * config.length) / 2, `it grew by ${grownBytes} bytes`);
  assert.equal((await lodge.room('room-0')).config, config);
});

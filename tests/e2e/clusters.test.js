// What a cluster says of itself, and how it follows plans, paces starts and stops servers.
import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { join } from 'node:path';
import { describe, test } from 'node:test';

import { APP, ask, isAlive, newLodge, puppetCommand, startLodge, until } from './lib/index.js';
import { startTappedCluster } from './lib/tap.js';

const MIB = 1024 * 1024;
const HOUR_MS = 3_600_000;
const UNKNOWN_BUILD = 'f'.repeat(64);

async function startTapped(t, options) {
  const lodge = await newLodge(t);
  await lodge.startMatcher();
  return { lodge, ...(await startTappedCluster(t, lodge, options)) };
}

/** A cluster in the region `far`, which joins after `deploy` has run on another. */
async function startLate(t, deploy, options) {
  const lodge = await startLodge(t, { apart: true });
  const deployed = await deploy(lodge);
  return { lodge, deployed, ...(await startTappedCluster(t, lodge, { region: 'far', ...options })) };
}

/** Deploys a game that logs the hash of its 16 MiB of assets. */
async function deployLarge(lodge, app = APP) {
  const pak = randomBytes(16 * MIB);
  const script = '#!/bin/sh\nsha256sum assets.pak\nexec ./puppet --udp "$PORT"\n';
  await lodge.deploy({ app, command: ['./start.sh'] }, { 'start.sh': script, 'assets.pak': pak });
  const [{ build }] = await lodge.api.list(`/v1/apps/${app}/releases`);
  return { build, line: `${createHash('sha256').update(pak).digest('hex')}  assets.pak` };
}

const isCached = (cluster, build) => existsSync(join(cluster.dataDir, 'builds', build));
const untilReported = (tap, build) =>
  until(() => tap.latest('status').builds.find((one) => one.build === build));

describe('hello', () => {
  test('carries the flags', async (t) => {
    const args = ['--priority=-2', '--display-name', 'São Paulo', '--location=-23.55, -46.63'];
    const { tap } = await startTapped(t, { args: [...args, '--cpu', '7.5', '--memory', '3G'] });
    const hello = tap.latest('hello');
    assert.deepEqual(hello, {
      ...hello,
      priority: -2,
      display_name: 'São Paulo',
      location: { latitude: -23.55, longitude: -46.63 },
      cpu_millicores: 7500,
      memory_bytes: 3072 * MIB,
      follows_plans: true,
    });
  });

  test("has the machine's capacity otherwise, with some memory held back", async (t) => {
    const hello = (await startTapped(t)).tap.latest('hello');
    assert.ok(hello.cpu_millicores > 0 && hello.cpu_millicores <= cpus().length * 1000);
    assert.ok(hello.memory_bytes > 0 && hello.memory_bytes < totalmem());
    assert.deepEqual([hello.priority, hello.display_name, hello.location], [0, null, null]);
  });

  test('is never sent with a flag that makes no sense', async (t) => {
    const lodge = await newLodge(t);
    for (const [flag, values] of Object.entries({
      priority: ['high', '1.5', '-', '9999999999'],
      'display-name': ['two\nlines', 'x'.repeat(65)],
      location: ['50', '91,0', '0,181', '50,8,1', '50N,8E', 'nan,0', '50,'],
      cpu: ['0', '-1', 'inf', '2 cores', '0.0001'],
      memory: ['0', '16', 'lots'],
      'min-free-memory': ['-1'],
      'ping-port': ['0', '65536', 'none'],
    })) {
      for (const value of values) {
        const listen = `--listen=127.0.0.1:${lodge.port}`;
        const { status, stderr } = await lodge.cli(['up', listen, `--${flag}=${value}`]);
        assert.equal(status, 2, `${flag} ${value}`);
        assert.ok(stderr.includes(`--${flag}: `), stderr);
      }
    }
  });
});

describe('a plan', () => {
  test('has its builds fetched ahead of need, and those in the cache count at once', async (t) => {
    const { cluster, tap, deployed } = await startLate(t, deployLarge);
    const { build } = deployed;
    assert.deepEqual((await tap.plan({ builds: [UNKNOWN_BUILD, build] })).builds, []);
    assert.match((await untilReported(tap, UNKNOWN_BUILD)).failure, /could not fetch the build/);
    assert.equal((await untilReported(tap, build)).failure, null);
    assert.ok(isCached(cluster, build));

    await cluster.restart();
    assert.deepEqual((await tap.plan({ builds: [build] })).builds, [{ build, failure: null }]);
  });

  test('makes way for the build that a start waits for', async (t) => {
    const deploy = async (lodge) => [await deployLarge(lodge, 'other'), await deployLarge(lodge)];
    const { lodge, tap, deployed } = await startLate(t, deploy);
    tap.stallAtBytes = MIB;
    await tap.plan({ builds: [deployed[0].build] });
    await until(() => tap.stalled.length > 0);
    tap.stallAtBytes = Infinity;

    await lodge.createRoom('friday', { region: 'far' });
    assert.equal((await untilReported(tap, deployed[0].build)).failure, null);
    assert.ok(tap.heard.every(({ status }) => !status?.builds.some(({ failure }) => failure)));
  });

  for (const [how, interrupt] of Object.entries({
    'a killed cluster': ({ cluster }) => cluster.restart(),
    'a cut connection': ({ tap }) => tap.stalled[0].destroy(),
  })) {
    test(`has a fetch resumed after ${how}, and never run half-written`, async (t) => {
      const { lodge, cluster, tap, deployed } = await startLate(t, deployLarge);
      tap.stallAtBytes = 12 * MIB;
      await tap.plan({ builds: [deployed.build] });
      await until(() => tap.stalled.length > 0);
      assert.ok(!isCached(cluster, deployed.build));

      tap.stallAtBytes = Infinity;
      await interrupt({ cluster, tap });
      await lodge.createRoom('friday', { region: 'far' });
      assert.deepEqual(await lodge.logLines('friday'), [deployed.line]);
      assert.ok(tap.fetchedBytes < 27 * MIB, `${tap.fetchedBytes} bytes were fetched`);
    });
  }

  test('to exit waits for the last server, and its log', async (t) => {
    const { lodge, cluster, tap } = await startTapped(t);
    await lodge.deploy();
    const room = await lodge.createRoom('friday');
    await tap.plan({ exit: true });
    await ask(room, 'log last words');
    await lodge.api.ok('DELETE', lodge.roomPath('friday'));

    assert.equal((await cluster.ended()).status, 0);
    assert.match(cluster.output, /is drained, and exits/);
    const left = readdirSync(join(cluster.dataDir, 'servers'));
    assert.deepEqual(left, []);
    assert.ok((await lodge.logLines('friday')).includes('last words'));
  });
});

test('a cluster that is short of memory says so, and refuses starts', async (t) => {
  const args = ['--min-free-memory', `${2 * totalmem()}`];
  const { lodge, tap } = await startLate(t, (one) => one.deploy(), { args });
  assert.match((await tap.plan({})).refusal, /short of memory: .* --min-free-memory is/);

  await lodge.api.post(`/v1/apps/${APP}/rooms?wait=0`, { name: 'friday', region: 'far' });
  const { end } = await until(() => tap.latest('observed'));
  assert.equal(end.reason, 'no_capacity');
  assert.match(end.message, /short of memory/);
});

test('starts that never get ready, but sleep, hold up no other', async (t) => {
  const count = 2 * cpus().length + 2;
  const lodge = await startLodge(t, { ports: count + 2 });
  const script = '#!/bin/sh\ncase $1 in asleep*) sleep 600;; esac\nexec ./puppet --udp "$PORT"\n';
  const manifest = { command: ['./start.sh', '${ROOM}'], ready: { timeout: '10m' } };
  await lodge.deploy(manifest, { 'start.sh': script });
  for (let i = 0; i < count; i++)
    await lodge.api.post(`/v1/apps/${APP}/rooms?wait=0`, { name: `asleep-${i}` });
  assert.equal(await ask(await lodge.createRoom('friday'), 'ping'), 'pong');
  assert.equal((await lodge.room('asleep-0')).state, 'starting');
});

describe("a stop's own grace", () => {
  /** Ends a room whose game ignores SIGTERM, with a stop that carries the grace. */
  async function stopWithGrace(t, graceMs, ownGrace) {
    const lodge = await newLodge(t);
    const dataDir = lodge.path('up');
    await lodge.startMatcher({ dataDir });
    const asInUp = { name: 'local', dataDir: join(dataDir, 'cluster') };
    const { cluster, tap } = await startTappedCluster(t, lodge, asInUp);
    await lodge.deploy({ command: puppetCommand(), stop: { grace: ownGrace } });
    const room = await lodge.createRoom('friday');
    const pid = await lodge.gamePid(room);
    await ask(room, 'ignore TERM');

    tap.edit = ({ wanted }) => wanted?.state === 'stopped' && (wanted.grace_ms = graceMs);
    await lodge.api.ok('DELETE', lodge.roomPath('friday'));
    await until(() => tap.latest('observed').state !== 'ready');
    tap.edit = () => {};
    return { lodge, cluster, tap, room, pid };
  }

  const untilKilled = (tap, grace) =>
    until(() => tap.latest('observed').end.message.endsWith(`after its grace of ${grace}`));

  test("may be shorter than the manifest's", async (t) => {
    await untilKilled((await stopWithGrace(t, 50, '10m')).tap, '50ms');
  });

  // The matcher's second stop names no grace. Had the cluster forgotten the first, it would kill
  // the keeper 10 s after the manifest's.
  test("outlasts the manifest's and the cluster's backstop, across a restart", async (t) => {
    const { cluster, tap } = await stopWithGrace(t, 15_000, '10ms');
    await cluster.restart();
    await untilKilled(tap, '15s');
  });

  test('is cut short by a later stop that names a shorter one', async (t) => {
    const { tap, room } = await stopWithGrace(t, HOUR_MS, '10ms');
    tap.tell({ wanted: { server: room.server, revision: 99, state: 'stopped', grace_ms: 20 } });
    await untilKilled(tap, '20ms');
  });

  test('does not hold up lodge up as it shuts down', async (t) => {
    const { lodge, cluster, room, pid } = await stopWithGrace(t, HOUR_MS, '10ms');
    await cluster.stop();
    await lodge.matcher.stop();
    await lodge.startUp();
    assert.equal(await ask(room, 'ping'), 'pong');
    await lodge.up.stop();
    assert.ok(!isAlive(pid));
  });
});

// Which region and which cluster a room goes to, and what it says about why.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import {
  NEVER_REFUSED,
  addSlowFetcher,
  clusterOf,
  ofClusters,
  ofRegions,
  startFleet,
  untilRegionIs,
} from './lib/fleet.js';
import { ask, until } from './lib/index.js';
import { refusedCommand, untilEqual, untilServers } from './lib/operating.js';
import { assertRefused } from './lib/refusal.js';

const APP = '/v1/apps/game';
const ROOMS = `${APP}/rooms`;
const THREE_REGIONS = ['asia-1', 'eu-1', 'us-1'];
const PREFERS_EU = { regions: ['eu', 'us'] };
const MIB = 1024 * 1024;

const drainPath = (cluster) => `/v1/clusters/${cluster}/drain`;

async function startDeployed(t, clusters, manifest) {
  const lodge = await startFleet(t, clusters);
  await lodge.deploy({ ...NEVER_REFUSED, ...manifest });
  return lodge;
}

/** Makes a room, and gives "eu by latency". */
async function place(lodge, options) {
  const { region, placement } = await lodge.createRoom(undefined, options);
  return `${region} by ${placement.by}`;
}

/** Makes the rooms one after another, and gives their clusters. */
async function clustersFor(lodge, names, options) {
  const clusters = [];
  for (const name of names) clusters.push(clusterOf(lodge, await lodge.createRoom(name, options)));
  return clusters;
}

describe('the region', () => {
  test('is the first of an ordered list that has room', async (t) => {
    const lodge = await startDeployed(t, THREE_REGIONS, { max_servers: 1, warm: { eu: 1 } });
    const regions = ['us', 'asia', 'eu'];
    for (const region of regions)
      assert.equal(await place(lodge, { regions }), `${region} by requested`);
  });

  test('has the lowest ping for the worst-off player, and then the lowest sum', async (t) => {
    const lodge = await startDeployed(t, THREE_REGIONS);
    for (const [why, region, latencies] of [
      ['one player', 'us', { asia: 200, eu: 90.5, us: 90.25 }],
      ['the worst, not the sum', 'us', [{ eu: 5, us: 80 }, { eu: 100, us: 90 }]],
      ['the sum breaks a tie', 'us', [{ eu: 60, us: 20 }, { eu: 90, us: 90 }]],
      ['a missing one is far', 'asia', [{ asia: 300, eu: 5 }, { asia: 400, us: 5 }]],
      ['one that is gone is passed over', 'eu', { mars: 1, eu: 50, us: 60 }],
    ])
      assert.equal(await place(lodge, { latencies }), `${region} by latency`, why);

    assert.equal(await place(lodge, { region: 'eu', latencies: { us: 1 } }), 'eu by requested');
    assert.match(await place(lodge, {}), / by any$/);
  });

  test('is never one over max_latency, even if the near ones are full', async (t) => {
    const lodge = await startDeployed(t, ['eu-1', 'us-1'], { max_servers: 1 });
    const latencies = [{ eu: 20, us: 10 }, { eu: 80, us: 150 }];
    const create = (options) => lodge.api.post(ROOMS, { latencies, ...options });
    await assertRefused(create({ max_latency: 79 }), 409, 'latency_too_high', /79/);
    const apart = { latencies: [{ eu: 5 }, { us: 5 }], max_latency: 1000 };
    await assertRefused(create(apart), 409, 'latency_too_high');

    await lodge.createRoom('first', { latencies, max_latency: 80 });
    assert.equal((await create({ name: 'capped', max_latency: 80 })).status, 202);
    assert.equal(await place(lodge, { latencies }), 'us by latency');
    await lodge.endRoom('first');
    assert.equal((await lodge.createRoom('capped')).region, 'eu');
  });

  test('is not chosen from values that make no sense', async (t) => {
    const lodge = await startDeployed(t, ['eu-1', 'us-1']);
    for (const [options, cause] of [
      [{ latencies: { eu: -1 } }, /latency to `eu`/],
      [{ latencies: [{ eu: 5 }, { us: '20' }] }, /latency to `us`/],
      [{ latencies: { eu: null } }, /latency to `eu`/],
      [{ latencies: [20] }, /latencies must be/],
      [{ latencies: { eu: 5 }, max_latency: -1 }, /max_latency/],
      [{ latencies: { eu: 5 }, max_latency: 'low' }, /max_latency/],
      [{ regions: 'eu' }, /regions must be a list/],
      [{ regions: ['eu', 'mars'] }, /mars.*eu, us/],
      [{ region: 'eu', regions: ['us'] }, /not both/],
    ]) {
      const { status, body } = await lodge.api.post(ROOMS, options);
      assert.equal(status, 400, JSON.stringify(options));
      assert.match(body.error.message, cause);
    }
    assert.deepEqual(await lodge.api.list(ROOMS), []);
  });

  test('of a match suits all of its members, and not just the first or the last', async (t) => {
    const lodge = await startDeployed(t, THREE_REGIONS);
    const pings = { ann: { eu: 10, us: 90, asia: 250 }, bo: { eu: 250, us: 110, asia: 10 } };
    const join = (player, wait) => {
      const body = { player, roster: Object.keys(pings), latencies: pings[player] };
      return lodge.api.ok('POST', `${APP}/matches/final/join?wait=${wait}`, body);
    };
    await join('ann', 0);
    const { room } = await join('bo', 60);
    assert.deepEqual([room.region, room.placement.by], ['us', 'latency']);
  });

  for (const [what, { cause, spoil }] of Object.entries({
    full: { cause: /max_servers|full/, spoil: (lodge) => lodge.createRoom('x', { region: 'eu' }) },
    drained: { cause: /drain/, spoil: (lodge) => lodge.api.ok('POST', drainPath('eu-1'), {}) },
    silent: {
      cause: /silent|connected/,
      async spoil(lodge) {
        await lodge.clusters[0].kill();
        await untilRegionIs(lodge, 'eu', 'silent');
      },
    },
  })) {
    test(`is skipped at once if it is ${what}, and the room says so`, async (t) => {
      const lodge = await startDeployed(t, ['eu-1', 'us-1'], { max_servers: 1 });
      await spoil(lodge);
      for (const options of [PREFERS_EU, { latencies: { eu: 10, us: 100 } }]) {
        const { region, placement } = await lodge.createRoom('friday', options);
        assert.equal(region, 'us');
        assert.match(placement.message, /\beu\b/);
        assert.match(placement.message, cause);
        assert.deepEqual((await lodge.endRoom('friday')).placement, placement);
      }
    });
  }
});

describe('the cluster', () => {
  for (const [resource, flags, resources, used] of [
    ['cpu', '--cpu 1.5', { cpu: '500m' }, 1.5],
    ['memory', '--memory 200M', { memory: '64M' }, 192 * MIB],
  ]) {
    test(`is packed by ${resource}, so that a second one stays empty`, async (t) => {
      const lodge = await startDeployed(t, { 'eu-1': flags, 'eu-2': flags }, { resources });
      const [first, ...others] = await clustersFor(lodge, 'abc');
      const second = first === 'eu-1' ? 'eu-2' : 'eu-1';
      assert.deepEqual(others, [first, first]);
      assert.deepEqual(await ofClusters(lodge, `${resource}_used`), { [first]: used, [second]: 0 });
      assert.deepEqual(await clustersFor(lodge, 'de'), [second, second]);

      // Now the second is the fuller, and it is the first that may empty.
      for (const name of 'ab') await lodge.endRoom(name);
      assert.deepEqual(await clustersFor(lodge, 'fg'), [second, first]);
    });
  }

  test('of the highest priority fills first, and again as soon as it has room', async (t) => {
    const clusters = { 'eu-cloud': '--cpu 8', 'eu-own': '--cpu 2 --priority 10' };
    const lodge = await startDeployed(t, clusters, { resources: { cpu: 1 } });
    assert.deepEqual(await clustersFor(lodge, 'abc'), ['eu-own', 'eu-own', 'eu-cloud']);
    for (const name of 'ab') await lodge.endRoom(name);
    assert.deepEqual(await clustersFor(lodge, 'd'), ['eu-own']);
  });

  test('must be large enough: a deploy that fits none fails, and says why', async (t) => {
    const clusters = { 'eu-small': '--cpu 1 --memory 1G', 'eu-large': '--cpu 4 --memory 1G' };
    const lodge = await startDeployed(t, clusters, { resources: { cpu: 2 } });
    for (const resources of [{ cpu: 5 }, { memory: '2G' }]) {
      const game = lodge.game({ ...NEVER_REFUSED, resources });
      const complaint = await refusedCommand(lodge, 'deploy', game);
      assert.match(complaint, /resources/);
      assert.match(complaint, new RegExp(Object.keys(resources)[0], 'i'));
    }
    const room = await lodge.createRoom('friday');
    assert.deepEqual([room.release, clusterOf(lodge, room)], [1, 'eu-large']);
  });
});

describe('a drain', () => {
  test('stops idle servers and spares the match; undone, it leaves no trace', async (t) => {
    const lodge = await startDeployed(t, ['eu-1', 'us-1'], { warm: 1 });
    const room = await lodge.createRoom('friday', PREFERS_EU);
    await untilServers(lodge, ['eu busy', 'eu ready', 'us ready'], 'region');

    assert.equal((await lodge.api.ok('POST', drainPath('eu-1'), {})).state, 'draining');
    await untilServers(lodge, ['eu draining', 'us ready'], 'region');
    await lodge.matcher.restart();
    await untilEqual(() => ofRegions(lodge, 'state'), { eu: 'draining', us: 'healthy' });
    assert.equal(await place(lodge, PREFERS_EU), 'us by requested');
    assert.equal(await ask(room, 'ping'), 'pong');

    assert.equal((await lodge.api.ok('DELETE', drainPath('eu-1'))).state, 'healthy');
    await untilServers(lodge, ['eu busy', 'eu ready', 'us busy', 'us ready'], 'region');
    assert.ok((await lodge.servers()).every((server) => server.drain_deadline === null));
    assert.equal(await place(lodge, PREFERS_EU), 'eu by requested');
  });

  test('ends a match at its drain_timeout', async (t) => {
    const lodge = await startDeployed(t, ['eu-1'], { drain_timeout: '200ms' });
    await lodge.createRoom('friday');
    await lodge.api.ok('POST', drainPath('eu-1'), {});
    assert.equal((await lodge.untilEnded('friday')).end.reason, 'drained');
    await untilEqual(() => ofClusters(lodge, 'state'), { 'eu-1': 'drained' });
    await assertRefused(lodge.api.post(drainPath('eu-2'), {}), 404, 'cluster_not_found', /eu-2/);
  });

  test('with exit removes the cluster, and the region with its last one', async (t) => {
    const lodge = await startDeployed(t, ['eu-1', 'eu-2', 'us-1']);
    const room = await lodge.createRoom('friday', PREFERS_EU);
    const busy = lodge.clusters.find(({ name }) => name === clusterOf(lodge, room));
    const empty = lodge.clusters.find((cluster) => cluster !== busy);
    for (const { name } of [busy, empty]) await lodge.api.ok('POST', drainPath(name), { exit: true });

    assert.equal((await empty.ended()).status, 0);
    await untilEqual(() => ofClusters(lodge, 'state'), { [busy.name]: 'draining', 'us-1': 'healthy' });
    assert.equal(await ask(room, 'ping'), 'pong');

    await lodge.endRoom('friday');
    assert.equal((await busy.ended()).status, 0);
    await untilEqual(() => ofRegions(lodge, 'state'), { us: 'healthy' });
    await lodge.matcher.restart();
    await untilEqual(() => ofRegions(lodge, 'state'), { us: 'healthy' });
    assert.equal(await place(lodge, { latencies: { eu: 10, us: 100 } }), 'us by latency');

    await lodge.matcher.restart();
    assert.equal((await lodge.createRoom('old client', { regions: ['eu', 'us'] })).region, 'us');
  });
});

describe('a build', () => {
  test('is fetched by a cluster that joins later, before it takes rooms', async (t) => {
    const lodge = await startDeployed(t, ['us-1']);
    const fetch = await addSlowFetcher(t, lodge, 'eu-1');
    await until(() => fetch.isAsked, 'a fetch that no room has called for');
    assert.equal(await place(lodge, PREFERS_EU), 'us by requested');
    assert.equal((await lodge.api.post(ROOMS, { name: 'friday', region: 'eu' })).status, 202);
    assert.equal((await ofClusters(lodge, 'servers'))['eu-1'], 0);

    fetch.open();
    assert.equal((await lodge.createRoom('friday')).region, 'eu');
    assert.equal(await place(lodge, PREFERS_EU), 'eu by requested');
  });

  test("that a canary's region lacks leaves the canary's share to the live release", async (t) => {
    const lodge = await startDeployed(t, ['us-1', 'eu-1']);
    const { dataDir } = lodge.clusters[1];
    await lodge.clusters[1].stop();
    const canary = lodge.game(NEVER_REFUSED, { 'map.txt': 'new' });
    assert.equal((await lodge.cli(['deploy', '--canary', '50', canary])).status, 0);
    const fetch = await addSlowFetcher(t, lodge, 'eu-1', { dataDir });
    const twoRooms = async () => [
      (await lodge.createRoom(undefined, { region: 'eu' })).release,
      (await lodge.createRoom(undefined, { region: 'eu' })).release,
    ];
    assert.deepEqual(await twoRooms(), [1, 1]);

    fetch.open();
    await until(async () => (await twoRooms()).includes(2), 'the canary to get its share');
  });

  /** Returns once nothing but the fetch of eu-1 keeps the deploy from going live. */
  async function startHeldDeploy(t) {
    const lodge = await startFleet(t, ['us-1']);
    await lodge.deploy();
    const fetch = await addSlowFetcher(t, lodge, 'eu-1');
    const deploy = lodge.spawnCli(['deploy', lodge.game({}, { 'map.txt': 'new' })]);
    const isTrialOver = async () =>
      (await lodge.events()).some(({ type, release }) => type === 'server.ready' && release === 2) &&
      (await lodge.servers()).length === 0;
    await until(isTrialOver, 'the trial to pass');
    const { state, waiting_for: waitingFor } = await lodge.api.ok('GET', `${APP}/releases/2`);
    assert.deepEqual([state, waitingFor], ['proving', ['eu-1']]);
    return { lodge, fetch, deploy };
  }

  test('is fetched in every region before its release goes live', async (t) => {
    const { lodge, fetch, deploy } = await startHeldDeploy(t);
    assert.equal((await lodge.createRoom('before')).release, 1);
    fetch.open();
    assert.equal((await deploy.ended()).status, 0);
    const room = await lodge.createRoom('after', PREFERS_EU);
    assert.deepEqual([room.region, await ask(room, 'read map.txt')], ['eu', 'new']);
  });

  test('is not waited for in a region that falls silent', async (t) => {
    const { lodge, deploy } = await startHeldDeploy(t);
    await lodge.clusters[1].kill();
    assert.equal((await deploy.ended()).status, 0);
    assert.equal((await lodge.createRoom('after')).release, 2);
  });
});

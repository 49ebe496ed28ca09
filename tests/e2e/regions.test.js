// Three regions, each in a network namespace, with real delay between them. The matcher and the
// test are at the hub, through which all traffic between regions goes.
import assert from 'node:assert/strict';

import { NEVER_LOST, NEVER_REFUSED, addCluster, ofClusters, untilRegionIs } from './lib/fleet.js';
import { ask, isAlive, newLodge, testInNamespace } from './lib/index.js';
import { HUB_HOST, NETWORK_PROGRAMS, startNetwork } from './lib/network.js';
import { untilEqual, untilServers } from './lib/operating.js';
import { playNearby } from './lib/sdk_player.js';
import { installTypescriptSdk } from './lib/typescript_sdk.js';

const DELAYS_MS = { eu: 5, us: 60, asia: 130 };
const PREFERS_EU = { regions: ['eu', 'us', 'asia'] };

// The room `slow` never gets ready in eu, so that a cut is sure to find it starting.
const START_SCRIPT = `#!/bin/sh
[ "$LODGE_ROOM $LODGE_REGION" = "slow eu" ] && exec ./puppet --pause
exec ./puppet --udp "$PORT"
`;

function test(name, body) {
  const needs = { programs: NETWORK_PROGRAMS, needsRoot: true };
  return testInNamespace(name, needs, body);
}

async function startWorld(t, matcherFlags) {
  const lodge = await newLodge(t);
  const places = await startNetwork(lodge, DELAYS_MS);
  await lodge.startMatcher({ listenHost: '0.0.0.0', args: matcherFlags });
  const matcherUrl = `https://${HUB_HOST}:${lodge.port}`;
  for (const { name, host, through } of Object.values(places))
    await addCluster(lodge, `${name}-1`, { matcherUrl, publicHost: host, through });
  const manifest = { command: ['./start'], ready: { timeout: '1h' }, ...NEVER_REFUSED };
  await lodge.deploy(manifest, { start: START_SCRIPT });
  return { lodge, places };
}

const gamesOf = (lodge) => lodge.processes().filter(({ name }) => name === 'puppet');

/** Makes a room in eu, and returns it with its game's `pid`. */
async function startMatch(lodge, name) {
  const room = await lodge.createRoom(name, PREFERS_EU);
  assert.equal(room.region, 'eu');
  return { ...room, pid: await ask(room, 'pid') };
}

/** A player in that place still has the same game to talk to. */
async function assertPlaysOn(place, match) {
  assert.equal(await place.call('./ask.js', 'ask', match, 'pid'), match.pid);
}

/** These rooms are all that there is, each with the server that it had, and with one process. */
async function untilOnly(lodge, rooms) {
  const describe = (list) => list.map(({ id, run, server }) => `${id} ${run} ${server}`).sort();
  await untilEqual(async () => describe(await lodge.api.list('/v1/apps/game/rooms')), describe(rooms));
  await untilServers(lodge, rooms.map(({ region }) => `${region} busy`).sort(), 'region');
  await untilEqual(() => gamesOf(lodge).length, rooms.length);
}

test('players measure their pings, and land in the best region that is up', async (t) => {
  const { project } = await installTypescriptSdk();
  const { lodge, places } = await startWorld(t, NEVER_LOST);
  const url = `http://${HUB_HOST}:${lodge.port}`;

  function assertLanded({ room, latencies, answer }, region, hubDelayMs, home) {
    const shown = JSON.stringify(latencies);
    t.diagnostic(`from ${home ?? 'the hub'}: ${shown}`);
    assert.deepEqual([room.region, room.placement.by, answer], [region, 'latency', 'pong'], shown);
    // Only lower bounds, which a slow machine cannot break: one way of the round trip.
    for (const [name, pingMs] of Object.entries(latencies))
      assert.ok(name === home || pingMs >= hubDelayMs + DELAYS_MS[name], shown);
  }

  for (const [name, place] of Object.entries(places)) {
    const visit = await place.call('./sdk_player.js', 'playNearby', project, url);
    assertLanded(visit, name, DELAYS_MS[name], name);
  }
  assertLanded(await playNearby(project, url), 'eu', 0);

  await lodge.clusters[0].stop();
  await untilRegionIs(lodge, 'eu', 'silent');
  assertLanded(await playNearby(project, url), 'us', 0);
});

test('a region that is cut off for less than --lost-after loses nothing', async (t) => {
  const { lodge, places } = await startWorld(t, NEVER_LOST);
  const match = await startMatch(lodge, 'friday');
  await lodge.api.ok('POST', '/v1/apps/game/rooms', { name: 'slow', ...PREFERS_EU });
  await untilEqual(() => gamesOf(lodge).length, 2);

  await places.eu.cut();
  const unaware = await lodge.createRoom('unaware', PREFERS_EU);
  await untilRegionIs(lodge, 'eu', 'silent');
  const moved = [unaware, await lodge.createRoom('slow'), await lodge.createRoom('new', PREFERS_EU)];
  for (const room of moved) assert.deepEqual([room.region, await ask(room, 'ping')], ['us', 'pong']);
  await assertPlaysOn(places.eu, match);
  assert.equal((await lodge.createRoom('friday')).id, match.id);

  await places.eu.mend();
  await untilRegionIs(lodge, 'eu', 'healthy');
  await untilOnly(lodge, [match, ...moved, await startMatch(lodge, 'saturday')]);
  await assertPlaysOn(places.us, match);
  assert.deepEqual((await lodge.events()).filter(({ type }) => type === 'room.ended'), []);
});

test('a region that is cut off for more than --lost-after has its rooms back, but no name twice', async (t) => {
  const { lodge, places } = await startWorld(t, ['--lost-after', '1s']);
  const [kept, retaken] = [await startMatch(lodge, 'kept'), await startMatch(lodge, 'retaken')];

  await places.eu.cut();
  const unaware = await lodge.createRoom('unaware', PREFERS_EU);
  for (const { name } of [kept, retaken])
    await lodge.untilRoom(name, ({ end }) => end?.reason === 'cluster_lost');
  assert.equal((await ofClusters(lodge, 'state'))['eu-1'], 'lost');
  const shownToPlayers = await lodge.api.as(null).list('/v1/regions');
  assert.deepEqual(shownToPlayers.map(({ name }) => name).sort(), ['asia', 'us']);
  const newer = await lodge.createRoom('retaken', PREFERS_EU);
  assert.deepEqual([unaware.region, newer.region], ['us', 'us']);
  for (const match of [kept, retaken]) await assertPlaysOn(places.eu, match);

  await places.eu.mend();
  await untilRegionIs(lodge, 'eu', 'healthy');
  await untilOnly(lodge, [kept, unaware, newer, await startMatch(lodge, 'saturday')]);
  await assertPlaysOn(places.us, kept);
  assert.equal(isAlive(retaken.pid), false);
});

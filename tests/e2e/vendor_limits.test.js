// How long other vendors' lists get, and how long Lodge waits for those who are silent.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { checkBounds, filling, listOf } from './lib/bounds.js';
import { NEVER_LOST } from './lib/fleet.js';
import { newLodge, startLodge } from './lib/index.js';
import { allocationBody, allocationsPath } from './lib/multiplay.js';
import { SILENCE, startStandIn } from './lib/stand_in.js';

const NO_RATES = { per_player: { calls: 'off', rooms: 'off' }, per_address: { calls: 'off', rooms: 'off' } };

/** Its cluster is away, so rooms wait and cost little. */
async function startIdleMatcher(t, manifest) {
  const lodge = await newLodge(t);
  await lodge.startMatcher({ args: NEVER_LOST });
  await lodge.startCluster();
  await lodge.deploy({ queue_timeout: '1h', ...manifest });
  await lodge.clusters[0].kill();
  return lodge;
}

test("vendors' lists", async (t) => {
  const manifest = { compat: ['multiplay', 'hathora'], network: 'host', access: { ...NO_RATES, max_rooms: 2000 } };
  const { api } = await startIdleMatcher(t, manifest);
  const lengthOf = async (path, key) => {
    const body = await api.ok('GET', path);
    return (key ? body[key] : body).length;
  };

  await t.test("Multiplay's hold up to 1000 allocations", async () => {
    const fill = filling(() => api.post(allocationsPath(), allocationBody()));
    for (const count of [1000, 1001]) {
      assert.equal((await fill(count)).status, 202);
      assert.equal(await lengthOf(`${allocationsPath()}?limit=${count}`, 'allocations'), 1000);
      assert.equal(await lengthOf('/cfp/v1/server/allocations?fleetid=game', 'allocations'), 1000);
    }
    assert.equal(await lengthOf(allocationsPath(), 'allocations'), 100);
  });

  await t.test("Hathora's holds up to 1000 lobbies", async () => {
    const labels = { 'hathora.visibility': 'public', 'hathora.region': 'local' };
    const fill = filling(() => api.post('/v1/apps/game/rooms', { public: true, labels }));
    for (const count of [1000, 1001]) {
      assert.equal((await fill(count)).status, 202);
      assert.equal(await lengthOf('/lobby/v3/game/list/public'), 1000);
    }
  });
});

test("Agones's allocator", async (t) => {
  const fleets = listOf(64);
  const { api } = await startIdleMatcher(t, { compat: ['agones'], aliases: { apps: fleets } });
  const among = (values) => ({ matchExpressions: [{ key: 'agones.dev/fleet', operator: 'In', values }] });
  const allocate = (pairs) =>
    api.post('/gameserverallocation', {
      gameServerSelectors: listOf(Math.ceil(pairs / 64), (i) => among(fleets.slice(0, pairs - 64 * i))),
    });
  await checkBounds(t, [['pairs of a selector and a fleet', 256, allocate, /^400 .*limit of 256/, /no available GameServer/]]);
});

test('a login provider that is silent is given all of its time', { concurrency: true }, async (t) => {
  const lodge = await startLodge(t);
  const { url } = await startStandIn(t, lodge, () => SILENCE);
  await lodge.api.ok('PUT', '/v1/apps/game/secrets/STEAM_KEY', { value: 'key' });
  const steam = { url, app_id: 480, key: '${secret.STEAM_KEY}' };
  await lodge.deploy({ login: { steam, jwt: { jwks_url: url }, hook: { url, timeout: '2s' } } });
  const jwt = [{ alg: 'EdDSA', kid: '0' }, { sub: 'ann' }, 'unchecked']
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');

  const check = ([provider, credential, seconds]) =>
    t.test(`${provider}: ${seconds} s`, async () => {
      const startMs = performance.now();
      const { status, text } = await lodge.api.post('/v1/apps/game/login', { provider, credential });
      assert.match(`${status} ${text}`, new RegExp(`^503 .*\\b${seconds}s`));
      // The matcher's clock counts whole milliseconds, and is read once a turn.
      assert.ok(performance.now() - startMs > seconds * 1000 - 100);
    });
  await Promise.all([['steam', '00', 10], ['jwt', jwt, 5], ['hook', 'a', 2]].map(check));
});

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { startLodge, until } from './lib/index.js';
import { gameOf, outcomeOf } from './lib/players.js';

const APP = '/v1/apps/game';

function quickmatch(lodge, body, wait = 120) {
  return lodge.api.post(`${APP}/quickmatch?wait=${wait}`, body);
}

async function roomOf(lodge, player, options) {
  const reply = await quickmatch(lodge, { player, ...options });
  assert.equal(reply.status, 200, reply.text);
  return reply.body.room;
}

test('1,000 players racing into rooms of 8 fill exactly 125 rooms', async (t) => {
  const lodge = await startLodge(t, { ports: 130 });
  await lodge.deploy({ players: { max: 8 }, tickets: { lifetime: '10m' } });

  const rooms = await Promise.all(Array.from({ length: 1000 }, (_, i) => roomOf(lodge, `p${i}`)));
  const sizes = new Map();
  for (const { id } of rooms) sizes.set(id, (sizes.get(id) ?? 0) + 1);
  assert.deepEqual([...sizes.values()], Array(125).fill(8));
  assert.equal((await lodge.api.list(`${APP}/rooms`)).length, 125);
  assert.equal((await lodge.servers()).length, 125);
});

test('a party stays together, and the fullest room that fits is taken', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({ players: { max: 5 } });

  const three = await roomOf(lodge, 'a1', { party: ['a2', 'a3'] });
  const four = await roomOf(lodge, 'b1', { party: ['b1', 'b2', 'b3', 'b4'] });
  assert.notEqual(four.id, three.id);
  assert.equal((await roomOf(lodge, 'single')).id, four.id);

  assert.equal((await roomOf(lodge, 'b2', { party: ['b1', 'b2', 'b3', 'b4'] })).id, four.id);
  assert.equal((await roomOf(lodge, 'b3')).id, four.id);
  assert.equal((await roomOf(lodge, 'c1', { party: ['c2'] })).id, three.id);

  const crowd = await quickmatch(lodge, { player: 'd1', party: ['d2', 'd3', 'd4', 'd5', 'd6'] });
  assert.equal(outcomeOf(crowd), '409 party_too_large');
});

test('a party that no longer fits where one of them sits moves as a whole', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({ players: { max: 2 } });
  const before = await roomOf(lodge, 'ann');
  await roomOf(lodge, 'stranger');

  const after = await roomOf(lodge, 'ann', { party: ['bob'] });
  assert.notEqual(after.id, before.id);
  assert.equal((await roomOf(lodge, 'bob')).id, after.id);
  assert.equal((await lodge.room(before.name)).seats, 1);
});

test("naming someone in a party neither joins their game nor takes them from it", async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({ players: { max: 8 }, profiles: { ranked: { env: { A: 'b' } } } });
  const ranked = await roomOf(lodge, 'ann', { profile: 'ranked' });

  assert.equal((await roomOf(lodge, 'eve', { party: ['ann', 'bob'] })).profile, 'default');
  for (const player of ['ann', 'bob'])
    assert.equal((await roomOf(lodge, player, { profile: 'ranked' })).id, ranked.id);
});

test('groups and profiles keep players apart', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({ players: { max: 8 }, profiles: { ranked: { env: { A: 'b' } } } });
  const rooms = [
    await roomOf(lodge, 'a'),
    await roomOf(lodge, 'b', { group: '初心者' }),
    await roomOf(lodge, 'c', { profile: 'ranked' }),
  ];
  assert.equal(new Set(rooms.map(({ id }) => id)).size, 3);
  assert.equal(rooms[1].group, '初心者');
  assert.equal((await roomOf(lodge, 'd', { group: '初心者' })).id, rooms[1].id);
});

test('nobody new is sent to a room that is locked, or draining after a deploy', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({ players: { max: 8 } });
  const locked = await roomOf(lodge, 'a');
  await (await gameOf(locked))('/rooms/current/lock', {});
  await lodge.untilRoom(locked.name, (room) => room.locked);

  const old = await roomOf(lodge, 'b');
  assert.notEqual(old.id, locked.id);
  await lodge.deploy({ players: { max: 8 } });
  assert.equal((await roomOf(lodge, 'c')).release, 2);
  assert.equal((await roomOf(lodge, 'b')).id, old.id);
});

test('a room that waits for capacity ends when its last player gives up', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({ max_servers: 1 });
  await lodge.createRoom('in the way');

  const hangUp = new AbortController();
  const options = { signal: hangUp.signal };
  const waiting = lodge.api.post(`${APP}/quickmatch?wait=600`, { player: 'ann' }, options);
  const pending = async () => (await lodge.api.list(`${APP}/rooms?state=pending`))[0];
  const { name } = await until(pending, 'a pending room');
  hangUp.abort();
  await assert.rejects(waiting);
  assert.equal((await lodge.untilEnded(name)).end.reason, 'idle');
});

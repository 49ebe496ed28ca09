// What a player's own token may do, and how often.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { startLodge } from './lib/index.js';
import { claimsOf, guestOf, outcomeOf } from './lib/players.js';

const APP = '/v1/apps/game';

async function setUp(t, access, manifest) {
  const lodge = await startLodge(t);
  await lodge.deploy({ access, ...manifest });
  const guest = await guestOf(lodge, 'Åsa 🎮');
  const post = async (path, body, who = guest) =>
    outcomeOf(await who.api.post(`${APP}/${path}?wait=60`, body));
  return { lodge, guest, post };
}

test('by default a guest makes and joins rooms, as themselves and without a config', async (t) => {
  const { lodge, guest, post } = await setUp(t);
  await lodge.createRoom('friday', { config: { password: 'hunter2' } });

  const { body, text } = await guest.api.post(`${APP}/rooms/friday/join`);
  const { sub, nickname } = claimsOf(body.ticket);
  assert.deepEqual([sub, nickname], [guest.player, 'Åsa 🎮']);
  assert.ok(!text.includes('hunter2'));

  assert.equal(await post('rooms', { name: 'mine', public: true }), '201');
  assert.equal(await post('rooms', { config: {} }), '403 forbidden');
  assert.equal(await post('rooms/friday/join', { player: 'someone' }), '403 forbidden');
  assert.equal(await post('rooms/friday/join', { data: { admin: true } }), '403 forbidden');
  assert.deepEqual((await guest.api.list(`${APP}/rooms`)).map(({ name }) => name), ['mine']);
  assert.deepEqual((await guest.api.list('/v1/regions'))[0].clusters, []);
  assert.equal(outcomeOf(await guest.api.get(`${APP}/rooms?state=ended`)), '403 forbidden');
  assert.equal(await post('rooms', { labels: { a: 'x'.repeat(200_000) } }), '413 too_large');
  const stranger = { api: lodge.api.as(null) };
  assert.equal(await post('login', { nickname: 'x'.repeat(40_000) }, stranger), '413 too_large');
});

test('a player can ask for an old release only while it has a tag', async (t) => {
  const { lodge, post } = await setUp(t);
  await lodge.deploy();
  assert.equal(await post('rooms', { release: 1 }), '403 forbidden');
  await lodge.api.ok('PUT', `${APP}/tags/1.4`, { release: 1 });
  assert.equal(await post('rooms', { release: '1.4' }), '201');
});

test('a player cannot hand a seat back and keep its ticket', async (t) => {
  const { lodge, post } = await setUp(t, {}, { players: { max: 1 } });
  assert.equal(await post('rooms/friday/join', { create: true }), '200');
  assert.equal(await post('rooms/friday/leave'), '204');
  assert.equal(await post('rooms/friday/join', {}, await guestOf(lodge)), '409 room_full');
});

test('a player who may not join is shown no address', async (t) => {
  const { lodge, guest } = await setUp(t, { join: false });
  const { code } = await lodge.createRoom('friday', { public: true });
  const seen = [
    await guest.api.ok('GET', `${APP}/rooms/friday`),
    await guest.api.ok('GET', `${APP}/codes/${code}`),
    ...(await guest.api.list(`${APP}/rooms`)),
  ];
  assert.deepEqual(seen.map(({ ports }) => ports), [[], [], []]);
});

test("a player is not shown a failed game's log", async (t) => {
  const profiles = { broken: { command: ['./puppet', '--log', 'password hunter2', '--exit', '3'] } };
  const { guest } = await setUp(t, {}, { profiles });
  const reply = await guest.api.post(`${APP}/quickmatch?wait=60`, { profile: 'broken' });
  assert.equal(outcomeOf(reply), '502 start_failed');
  assert.ok(!reply.text.includes('hunter2'));
});

test('join: invited keeps a private room to those with its code', async (t) => {
  const { lodge, guest, post } = await setUp(t, { join: 'invited', config: true });
  const { code } = await lodge.createRoom('private');
  await lodge.createRoom('open', { public: true });

  assert.equal(await post('rooms/private/join'), '403 forbidden');
  assert.equal(await post('rooms', { name: 'private' }), '403 forbidden');
  assert.equal(outcomeOf(await guest.api.get(`${APP}/rooms/private`)), '403 forbidden');
  assert.equal(await post('rooms/open/join'), '200');
  assert.equal(await post(`codes/${code}/join`), '200');
  assert.equal(await post('rooms/private/join'), '200');
  assert.equal(await post('rooms', { name: 'mine' }), '201');
  assert.equal(await post('rooms/mine/join'), '200');
  assert.equal(await post('rooms/own/join', { create: true, config: 'dust' }), '200');
});

for (const [access, expected] of [
  [{ create: 'matchmaking' }, ['403 forbidden', '403 forbidden', '200']],
  [{ create: false }, ['403 forbidden', '403 forbidden', '403 forbidden']],
  [{ join: false }, ['201', '403 forbidden', '403 forbidden']],
]) {
  test(`access ${JSON.stringify(access)}`, async (t) => {
    const { post } = await setUp(t, access);
    const outcomes = [await post('rooms'), await post('rooms/a/join', { create: true }), await post('quickmatch')];
    assert.deepEqual(outcomes, expected);
  });
}

test('rooms are limited for each player, each address and in all; a backend is spared', async (t) => {
  const { lodge, guest, post } = await setUp(t, {
    per_player: { rooms: '2/h' },
    per_address: { rooms: '3/h' },
  });
  assert.deepEqual([await post('rooms', { name: 'a' }), await post('rooms')], ['201', '201']);
  const refused = await guest.api.post(`${APP}/quickmatch`);
  assert.match(refused.body.error.message, /per_player.rooms, which is 2 in 1h/);
  assert.ok(Number(refused.headers['retry-after']) > 1500);
  assert.equal(await post('rooms/a/join', { create: true }), '200');

  const other = await guestOf(lodge);
  assert.equal(await post('rooms', {}, other), '201');
  assert.match((await other.api.post(`${APP}/rooms`)).body.error.message, /per_address.rooms/);
  await lodge.createRoom('from the backend');

  await lodge.deploy({ access: { max_rooms: 3, per_address: { rooms: 'off' } } });
  const late = await guestOf(lodge);
  assert.match((await late.api.post(`${APP}/rooms`)).body.error.message, /max_rooms/);
  await lodge.endRoom('a');
  assert.equal(await post('rooms', {}, late), '201');
});

test("seats for a party count as that many calls", async (t) => {
  const { post } = await setUp(t, { per_player: { calls: '3/h' } });
  assert.equal(await post('quickmatch', { party: ['a', 'b', 'c'] }), '200');
  assert.equal(await post('quickmatch'), '429 too_many_requests');
});

test('calls are limited, so that codes cannot be guessed', async (t) => {
  const { lodge, post } = await setUp(t, { per_player: { calls: '3/h' }, per_address: { calls: '4/h' } });
  const guesses = [];
  for (let i = 0; i < 4; i++) guesses.push(await post('codes/AAAAAA/join'));
  assert.deepEqual(guesses, [...Array(3).fill('404 room_not_found'), '429 too_many_requests']);

  const other = await guestOf(lodge);
  assert.equal(await post('codes/AAAAAA/join', {}, other), '404 room_not_found');
  assert.equal(await post('codes/AAAAAA/join', {}, other), '429 too_many_requests');
  assert.equal(await post('codes/AAAAAA/join', { player: 'a' }, lodge), '404 room_not_found');
});

test("a token that was altered, or is another app's, is refused", async (t) => {
  const { lodge, guest, post } = await setUp(t);
  await lodge.deploy({ app: 'other' });
  assert.equal(await post('quickmatch', {}, await guestOf(lodge, 'x', 'other')), '403 forbidden');

  const [prefix, encoded] = guest.api.token.split(/_(.*)/s);
  const bytes = Buffer.from(encoded, 'base64url');
  bytes[bytes.indexOf('guest:') + 6] ^= 1;
  const altered = { api: lodge.api.as(`${prefix}_${bytes.toString('base64url')}`) };
  assert.equal(await post('quickmatch', {}, altered), '401 unauthorized');
});

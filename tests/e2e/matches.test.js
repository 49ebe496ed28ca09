// Whole-roster matches: each row of the table in docs/players.md.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { puppetCommand, startLodge, until } from './lib/index.js';
import { claimsOf, gameOf, guestOf, outcomeOf } from './lib/players.js';

const APP = '/v1/apps/game';
const PAIR = ['ann', 'bob'];

async function setUp(t, manifest, options) {
  const lodge = await startLodge(t, options);
  await lodge.deploy(manifest);
  const join = (player, { key = 'lobby', wait = 60, signal, ...body } = {}) =>
    lodge.api.post(`${APP}/matches/${key}/join?wait=${wait}`, { player, roster: PAIR, ...body }, { signal });
  const leave = (player) => lodge.api.ok('POST', `${APP}/matches/lobby/leave`, { player });
  const start = async (body) => Promise.all(PAIR.map((player) => join(player, body)));
  return { lodge, join, leave, start };
}

/** Has `observer` poll until the match is waiting for just those players. */
function untilWaitingFor(join, observer, roster, players) {
  return until(async () => {
    const { body } = await join(observer, { roster, wait: 0 });
    return `${body.waiting_for}` === `${players}`;
  }, `the match to wait for ${players}`);
}

test('the server starts when all have joined, and ends when all have left', async (t) => {
  const { lodge, join, leave } = await setUp(t);
  const early = await join('ann', { wait: 0, config: { scene: 'dock' } });
  assert.deepEqual([early.status, early.body.room, early.body.waiting_for], [202, null, ['bob']]);
  assert.deepEqual([await lodge.servers(), await lodge.api.list(`${APP}/rooms`)], [[], []]);

  const bob = (await join('bob', { roster: ['bob', 'ann'] })).body;
  const ann = (await join('ann')).body;
  assert.deepEqual(ann.address, bob.address);
  assert.deepEqual([ann, bob].map(({ ticket }) => claimsOf(ticket).sub), PAIR);
  const [told] = (await (await gameOf(ann.room))('/rooms')).rooms;
  assert.deepEqual([told.match, told.roster, told.config], ['lobby', PAIR, { scene: 'dock' }]);

  await leave('ann');
  assert.equal((await lodge.room(ann.room.name)).state, 'active');
  await leave('bob');
  assert.equal(outcomeOf(await join('ann', { wait: 0 })), '202');
  assert.equal((await lodge.untilEnded(ann.room.name)).end.reason, 'finished');
});

test('a match also ends when its game has seen everyone leave', async (t) => {
  const { lodge, start } = await setUp(t);
  const replies = await start();
  const { room } = replies[0].body;
  const game = await gameOf(room);
  for (const { body } of replies) await game('/tickets/check', { ticket: body.ticket });
  for (const player of PAIR) await game('/rooms/current/left', { player });
  assert.equal((await lodge.untilEnded(room.name)).end.reason, 'finished');
});

test('a member who never came does not keep the server running', async (t) => {
  const { lodge, start } = await setUp(t, { players: { sdk: true }, tickets: { lifetime: '3s' } });
  const [{ body }] = await start();
  const game = await gameOf(body.room);
  await game('/rooms/current/joined', { player: 'ann' });
  await game('/rooms/current/left', { player: 'ann' });
  assert.equal((await lodge.untilEnded(body.room.name)).end.reason, 'finished');
});

test('a roster that is gathering survives kill -9', async (t) => {
  const { lodge, join } = await setUp(t, {}, { apart: true });
  await join('ann', { wait: 0 });
  await lodge.matcher.kill();
  await lodge.matcher.start();
  assert.equal(outcomeOf(await join('bob')), '200');
});

for (const [what, difference, code] of [
  ['roster', { roster: ['ann', 'bob', 'cat'] }, 'roster_mismatch'],
  ['profile', { profile: 'ranked' }, 'options_mismatch'],
  ['release', { release: 1 }, 'options_mismatch'],
  ['config', { config: { scene: 'roof' } }, 'options_mismatch'],
]) {
  test(`a member who differs on the ${what} cancels the match for all`, async (t) => {
    const { lodge, join } = await setUp(t, { profiles: { ranked: { env: { A: 'b' } } } });
    const agreed = { wait: 0, config: { scene: 'dock' } };
    await join('ann', agreed);

    const refused = await join('bob', difference);
    assert.equal(outcomeOf(refused), `409 ${code}`);
    assert.ok(refused.body.error.message.includes(what));
    assert.equal(outcomeOf(await join('ann', agreed)), `409 ${code}`);
    assert.deepEqual(await lodge.api.list(`${APP}/rooms?state=ended`), []);
    assert.equal(outcomeOf(await join('ann', agreed)), '202');
  });
}

test('a roster that does not gather in time names who was missing', async (t) => {
  const { join } = await setUp(t, { matches: { roster_timeout: '1s' } });
  const reply = await join('ann');
  assert.equal(outcomeOf(reply), '409 roster_timeout');
  assert.match(reply.body.error.message, /1 of 2.*missing: bob/);
});

for (const [what, command] of [
  ['never becomes ready', puppetCommand('--pause')],
  ['exits early', ['./puppet', '--exit', '3']],
]) {
  test(`a server that ${what} fails the match for all`, async (t) => {
    const { lodge, start } = await setUp(t, { ready: { timeout: '3s' }, profiles: { bad: { command } } });
    const replies = await start({ profile: 'bad' });
    assert.deepEqual(replies.map(outcomeOf), ['502 start_failed', '502 start_failed']);
    await until(async () => (await lodge.servers()).length === 0, 'the server to go');
  });
}

test('a member who leaves before the start cancels the match, and stops its server', async (t) => {
  const { lodge, join, leave } = await setUp(t, { profiles: { slow: { command: puppetCommand('--pause') } } });
  await join('bob', { profile: 'slow', wait: 0 });
  const waiting = join('ann', { profile: 'slow' });
  await until(async () => (await lodge.servers()).length === 1, 'the server to start');

  await leave('bob');
  assert.equal(outcomeOf(await waiting), '409 peer_left');
  await until(async () => (await lodge.servers()).length === 0, 'the server to go');
});

test('a waiting call that drops removes only its own player', async (t) => {
  const { join } = await setUp(t);
  const roster = ['ann', 'bob', 'cat'];
  const hangUp = new AbortController();
  const waiting = join('ann', { roster, signal: hangUp.signal });
  await untilWaitingFor(join, 'bob', roster, ['cat']);

  hangUp.abort();
  await assert.rejects(waiting);
  await untilWaitingFor(join, 'bob', roster, ['ann', 'cat']);
});

test('a player who joins twice before the start has one seat, and both calls are answered', async (t) => {
  const { join } = await setUp(t);
  const replies = await Promise.all([join('ann'), join('ann'), join('bob')]);
  assert.deepEqual(replies.map(({ body }) => body.room.seats), [2, 2, 2]);
});

test('a member can rejoin after the start, even after leaving', async (t) => {
  const { lodge, join, leave, start } = await setUp(t);
  const [{ body }] = await start();
  await leave('ann');
  assert.equal((await join('ann')).body.room.id, body.room.id);
  await leave('bob');
  assert.equal((await lodge.room(body.room.name)).state, 'active');
});

test('joining another match leaves the first', async (t) => {
  const { join } = await setUp(t);
  const roster = ['ann', 'bob', 'cat'];
  await join('ann', { roster, wait: 0 });
  await join('bob', { roster, wait: 0 });

  assert.equal(outcomeOf(await join('ann', { key: 'other', roster: ['ann'] })), '200');
  assert.equal(outcomeOf(await join('bob', { roster, wait: 0 })), '409 peer_left');
});

test('nobody outside the roster can cancel a match, or get into it', async (t) => {
  const { lodge, join, leave } = await setUp(t);
  await join('ann', { wait: 0 });

  assert.equal(outcomeOf(await join('eve', { roster: ['eve', 'ann'] })), '403 not_in_roster');
  await leave('eve');
  const eve = await guestOf(lodge);
  for (const [api, outcome] of [
    [eve.api, '403 forbidden'],
    [lodge.api.as('lodgeplayer_forged'), '401 unauthorized'],
  ]) {
    const asBob = { player: 'bob', roster: ['bob'] };
    assert.equal(outcomeOf(await api.post(`${APP}/matches/lobby/join`, asBob)), outcome);
    assert.equal(outcomeOf(await api.post(`${APP}/matches/lobby/leave`, { player: 'bob' })), outcome);
  }

  const { room } = (await join('bob')).body;
  assert.equal(outcomeOf(await eve.api.post(`${APP}/codes/${room.code}/join`)), '403 not_in_roster');
  assert.equal(outcomeOf(await join('bob', { roster: ['bob'] })), '409 roster_mismatch');
  assert.equal((await lodge.room(room.name)).state, 'active');
});

test('with no capacity, all are told to retry; a roster too large is told at once', async (t) => {
  const { lodge, join, start } = await setUp(t, { max_servers: 1, queue_timeout: '200ms', players: { max: 2 } });
  await lodge.createRoom('in the way');
  for (const reply of await start()) {
    assert.equal(outcomeOf(reply), '503 no_capacity');
    assert.ok(reply.headers['retry-after']);
  }
  assert.equal(outcomeOf(await join('ann', { roster: ['ann', 'b', 'c'] })), '409 party_too_large');
});

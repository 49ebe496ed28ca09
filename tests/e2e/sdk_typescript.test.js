// The three parts of sdk/typescript against a real Lodge. A puppet holds each server's port, and
// the test speaks for it, with the SDK address and token that the puppet was given.
import assert from 'node:assert/strict';
import { createHmac, randomBytes } from 'node:crypto';
import { test } from 'node:test';

import {
  APP,
  ask,
  newLodge,
  puppetCommand,
  puppetEnv,
  run,
  sourcePath,
  startLodge,
  until,
  writeFiles,
} from './lib/index.js';
import { startStandIn } from './lib/stand_in.js';
import { installTypescriptSdk } from './lib/typescript_sdk.js';

const { sdk, project } = await installTypescriptSdk();
const { LodgeBackend, LodgeClient, LodgeError, LodgeServer, verifyWebhook } = sdk;

async function startApp(t, manifest = {}, options = {}) {
  const lodge = await startLodge(t, options);
  await lodge.deploy({ players: { max: 4, sdk: true }, ...manifest });
  const where = { url: lodge.url, app: APP };
  const backend = new LodgeBackend({ ...where, token: await lodge.token('backend', APP) });
  const newClient = (more) => new LodgeClient({ ...where, ...more });
  async function guest(nickname, more) {
    const client = newClient(more);
    await client.loginAsGuest(nickname);
    return client;
  }
  return { lodge, backend, newClient, guest };
}

async function speakFor(t, address, options) {
  const { LODGE_SDK_URL: url, LODGE_SDK_TOKEN: token } = await until(() => puppetEnv(address));
  const server = new LodgeServer({ url, token, ...options });
  t.after(() => server.close());
  return server;
}

function newStorage() {
  const items = new Map();
  return {
    items,
    getItem: (key) => items.get(key) ?? null,
    setItem: (key, value) => items.set(key, value),
    removeItem: (key) => items.delete(key),
  };
}

const savedIn = ({ items }) => JSON.parse([...items.values()][0]);

const refused = (promise, status, code) =>
  assert.rejects(promise, (error) => {
    assert.ok(error instanceof LodgeError, error);
    assert.deepEqual([error.status, error.code], [status, code], error.message);
    return true;
  });

/** Starts a join, and returns {seat, waiting} once it has had to wait. */
async function startWaiting(join) {
  const call = {};
  call.seat = join((waiting) => (call.waiting = waiting));
  call.seat.catch(() => {});
  await until(() => call.waiting, 'the join to wait');
  return call;
}

test('the package brings its types', async () => {
  writeFiles(project, {
    'use.ts': `
      import { LodgeBackend } from 'lodge-sdk/backend';
      import { LodgeClient, type Seat } from 'lodge-sdk/client';
      import { LodgeServer } from 'lodge-sdk/server';
      const seat: Seat = await new LodgeClient({ url: '', app: '' }).quickmatch({ group: 'duel' });
      await new LodgeServer().checkTicket(seat.ticket, seat.room);
      await new LodgeBackend({ url: '', app: '', token: '' }).quickmatch({ group: 'duel' });`,
  });
  const flags = ['--noEmit', '--strict', '--module', 'nodenext', '--skipDefaultLibCheck', 'use.ts'];
  const { stdout } = await run(sourcePath('node_modules/.bin/tsc'), flags, { cwd: project });
  assert.equal(stdout.match(/error TS/g).length, 1, stdout);
  assert.match(stdout, /Property 'player' is missing/);
});

test('friends meet by code or name, and refusals carry a status and a code', async (t) => {
  const { guest, newClient } = await startApp(t);
  const [ada, bernd, chiyo] = [await guest('Ada'), await guest('Bernd'), await guest('千代')];
  assert.equal(chiyo.player.nickname, '千代');

  const { room, address, player } = await ada.createRoom({ max_players: 2 });
  assert.equal(player, ada.player.id);
  assert.equal(await ask(address, 'ping'), 'pong');
  assert.equal((await bernd.joinByCode(` ${room.code.toLowerCase()} `)).room.id, room.id);
  await refused(chiyo.joinRoom(room.name), 409, 'room_full');
  await bernd.leaveRoom(room.name);
  assert.equal((await chiyo.getRoomByCode(room.code)).seats, 2, 'a ticket keeps its seat');
  assert.equal((await bernd.joinRoom(room.name)).room.id, room.id);

  const name = '金曜日/a?b#c%';
  await refused(ada.joinRoom(name), 404, 'room_not_found');
  await ada.joinRoom(name, { create: true });
  assert.equal((await ada.getRoom(name)).name, name);
  await refused(ada.joinRoom('..'), 0, 'invalid_request');
  await refused(newClient().quickmatch(), 0, 'not_logged_in');
});

test('a lobby lists public rooms by filter, a page at a time', async (t) => {
  const { guest, backend } = await startApp(t);
  const labels = { 'map & mode': '砂 +=' };
  await backend.createRoom({ name: 'hidden', labels });
  await backend.createRoom({ name: 'open', public: true, labels });
  await backend.createRoom({ name: 'other', public: true });
  await backend.createRoom({ name: 'full', public: true, max_players: 1, labels });
  await backend.joinRoom('full', { player: 'bernd' });

  const ada = await guest();
  const names = async (page) => (await page).items.map(({ name }) => name);
  assert.deepEqual(await names(ada.listRooms({ labels })), ['open', 'full']);
  assert.deepEqual(await names(ada.listRooms({ labels, joinable: true })), ['open']);
  const { next } = await ada.listRooms({ limit: 2 });
  assert.deepEqual(await names(ada.listRooms({ cursor: next })), ['full']);
  assert.deepEqual(await names(backend.listRooms({ labels })), ['hidden', 'open', 'full']);
});

test('quickmatch keeps a party together', async (t) => {
  const { guest } = await startApp(t);
  const [alone, ...friends] = await Promise.all(Array.from({ length: 5 }, () => guest()));
  const party = friends.map(({ player }) => player.id);

  const first = await alone.quickmatch({ group: 'duel' });
  const seats = await Promise.all(friends.map((one) => one.quickmatch({ group: 'duel', party })));
  assert.equal(new Set(seats.map(({ room }) => room.id)).size, 1);
  assert.notEqual(seats[0].room.id, first.room.id);
});

test('a match waits for its roster; an abort or a timeout gives the place up', async (t) => {
  const { guest } = await startApp(t);
  const players = [await guest(), await guest(), await guest()];
  const [ada, bernd, chiyo] = players;
  const roster = players.map(({ player }) => player.id);
  const gather = (client, key, options) =>
    startWaiting((onWaiting) => client.joinMatch(key, { roster, onWaiting, ...options }));

  const first = await gather(ada, 'one');
  assert.deepEqual(first.waiting.waiting_for.sort(), roster.slice(1).sort());
  const rest = [bernd, chiyo].map((client) => client.joinMatch('one', { roster }));
  const seats = await Promise.all([first.seat, ...rest]);
  assert.equal(new Set(seats.map(({ address }) => address.port)).size, 1);
  assert.equal(new Set(seats.map(({ ticket }) => ticket)).size, 3);

  // Aborted between two polls, where there is no connection to hang up.
  const stays = await gather(ada, 'two');
  const controller = new AbortController();
  const options = { roster, signal: controller.signal, onWaiting: () => controller.abort() };
  await assert.rejects(bernd.joinMatch('two', options), { name: 'AbortError' });
  await refused(stays.seat, 409, 'peer_left');

  const waits = await gather(ada, 'three');
  await gather(bernd, 'three');
  await bernd.leaveMatch('three');
  await refused(waits.seat, 409, 'peer_left');

  await refused(ada.joinMatch('four', { roster, timeoutMs: 500 }), 0, 'timeout');
});

test('an abort frees the seat in a room that is still starting', async (t) => {
  const { guest, lodge } = await startApp(t, {
    profiles: { slow: { command: puppetCommand('--pause') } },
  });
  const ada = await guest();
  const controller = new AbortController();
  const { seat, waiting } = await startWaiting((onWaiting) =>
    ada.quickmatch({ profile: 'slow', signal: controller.signal, onWaiting }),
  );
  assert.equal(waiting.room.seats, 1);
  controller.abort(new Error('the player pressed Escape'));
  await assert.rejects(seat, /pressed Escape/);
  assert.equal((await lodge.room(waiting.room.name)).seats, 0);
});

test('a guest is remembered, and an expired token is renewed unnoticed', async (t) => {
  const { lodge, guest, newClient } = await startApp(t, { login: { token_lifetime: '2s' } });
  const storage = newStorage();
  const { player } = await guest('Ada', { storage });
  const saved = savedIn(storage);
  await until(async () => (await lodge.api.as(saved.token).get('/v1/regions')).status === 401);

  // The second has a clock that gives it no warning.
  for (const renew_at_ms of [saved.renew_at_ms, null]) {
    storage.setItem([...storage.items.keys()][0], JSON.stringify({ ...saved, renew_at_ms }));
    const later = newClient({ storage });
    await later.listRooms();
    assert.deepEqual(later.player, player);
    assert.notEqual(savedIn(storage).token, saved.token);
  }

  const again = newClient({ storage });
  assert.deepEqual(await again.loginAsGuest('Ada L.'), { ...player, nickname: 'Ada L.' });
  const [key] = storage.items.keys();
  again.logout();
  assert.deepEqual([again.player, storage.items.size], [null, 0]);

  for (const junk of ['{"tok', JSON.stringify({ ...saved, token: 'of-another-lodge' })]) {
    storage.setItem(key, junk);
    assert.notEqual((await guest('Ada', { storage })).player.id, player.id);
  }
});

test("a provider's player logs in again when the token has expired", async (t) => {
  const { lodge, newClient } = await startApp(t);
  const { url } = await startStandIn(t, lodge, ({ body }) =>
    body.credential === 'good' ? { body: { player: 'user-7' } } : { status: 401 },
  );
  await lodge.deploy({ login: { token_lifetime: '2s', hook: { url } } });
  const storage = newStorage();
  const client = newClient({ storage });
  await refused(client.login({ provider: 'hook', credential: 'bad' }), 401, 'invalid_credential');

  const credential = t.mock.fn(async () => 'good');
  assert.equal((await client.login({ provider: 'hook', credential })).id, 'user-7');
  const { token } = savedIn(storage);
  await until(async () => (await lodge.api.as(token).get('/v1/regions')).status === 401);
  await client.listRooms();
  assert.equal(credential.mock.callCount(), 2);

  // A credential given as text is used once, and Lodge is not asked for what it would refuse.
  await client.login({ provider: 'hook', credential: 'good' });
  const once = savedIn(storage).token;
  await until(async () => (await lodge.api.as(once).get('/v1/regions')).status === 401);
  await refused(client.listRooms(), 401, 'token_expired');
});

test('a 429 is waited out, unless that would outlast the deadline', async (t) => {
  const { guest } = await startApp(t, { access: { per_player: { calls: '2/s', rooms: '1/h' } } });
  const ada = await guest();
  await ada.createRoom();
  await assert.rejects(ada.createRoom(), (error) => {
    assert.deepEqual([error.status, error.code], [429, 'too_many_requests']);
    return error.retryAfterMs > 60_000;
  });
  const pages = await Promise.all(Array.from({ length: 4 }, () => ada.listRooms()));
  assert.deepEqual(pages.at(-1), { items: [], next: null });
});

test("a 503 and a proxy's 502 are retried as the same call; other errors are not", async (t) => {
  const failure = (code) => ({ error: { code, message: code, log: 'last words' } });
  const replies = [
    { status: 503, headers: { 'retry-after': '0' }, body: failure('store_unavailable') },
    { status: 502, body: '<h1>Bad Gateway</h1>' },
    { status: 502, body: failure('start_failed') },
    { status: 200, body: '<h1>Not Lodge</h1>' },
  ];
  const { url, requests } = await startStandIn(t, await newLodge(t), () => replies.shift());

  const backend = new LodgeBackend({ url, app: APP, token: 'token' });
  await assert.rejects(backend.createRoom(), { code: 'start_failed', log: 'last words' });
  await refused(backend.createRoom(), 200, 'unexpected_reply');
  const keys = requests.map(({ headers }) => headers['idempotency-key']);
  assert.deepEqual(keys.map((key) => key === keys[0]), [true, true, true, false]);
});

test("a proxy's failure is retried five times, and an update is tried 50 times", async (t) => {
  // No pause then has any jitter, and an update has no pause.
  t.mock.method(Math, 'random', () => 0);
  const lodge = await newLodge(t);
  async function backendThatFails(count, failure) {
    const datum = { body: { key: 'score', player: null, version: 1, value: 0 } };
    const { url } = await startStandIn(t, lodge, ({ method }) => (method === 'PUT' && count-- > 0 ? failure : datum));
    return new LodgeBackend({ url, app: APP, token: 'token' });
  }
  const conflict = { status: 409, body: { error: { code: 'version_conflict', message: '' } } };
  const update = async (count) => (await backendThatFails(count, conflict)).data.update('score', () => 1);
  const put = async (count) => (await backendThatFails(count, { status: 502, body: '<h1>' })).data.put('score', 1);

  await update(49);
  await refused(update(50), 409, 'version_conflict');
  await Promise.all([put(5), refused(put(6), 502, 'unexpected_reply')]);
});

test('a call rides out a restart of the matcher', async (t) => {
  const { lodge, backend } = await startApp(t, {}, { apart: true });
  const { id } = await backend.createRoom({ name: 'friday' });
  await lodge.matcher.kill();
  await refused(backend.getRoom('friday', { timeoutMs: 1000 }), 0, 'unreachable');
  const [room] = await Promise.all([backend.getRoom('friday'), lodge.matcher.start()]);
  assert.equal(room.id, id);
});

test('a backend changes a room, suspends it and resumes it', async (t) => {
  const { backend } = await startApp(t);
  const { name } = await backend.createRoom({ code: 'red-fox' });
  await backend.setRoomConfig(name, { map: 'snow' });
  await backend.suspendRoom(name);
  assert.equal((await backend.getRoom(name)).suspended, true);
  const { state, code, config } = await backend.resumeRoom(name);
  assert.deepEqual([state, code, config], ['active', 'red-fox', { map: 'snow' }]);
});

test("a backend follows a room's log until it ends the room", async (t) => {
  const { backend } = await startApp(t, { command: puppetCommand('--log', 'こんにちは') });
  const room = await backend.createRoom({ config: { map: 'dust' } });
  assert.deepEqual((await backend.getRoomByCode(room.code)).config, { map: 'dust' });

  const lines = [];
  for await (const line of backend.logs(room.name, { follow: true })) {
    lines.push(line.replace(/^\S+ /, ''));
    if (line.endsWith('こんにちは')) await ask(room, 'log goodbye');
    if (line.endsWith('goodbye')) await backend.endRoom(room.name);
  }
  const printed = lines.filter((line) => !line.startsWith('lodge:'));
  assert.deepEqual(printed, ['こんにちは', 'goodbye']);
  assert.equal((await backend.getRoom(room.name)).end.reason, 'requested');
  await refused(backend.logs('nowhere').next(), 404, 'room_not_found');
});

test("a webhook verifies with the app's secret, and not once it is changed", async (t) => {
  const { lodge, backend } = await startApp(t);
  const { url, requests } = await startStandIn(t, lodge);
  await lodge.deploy({ hooks: { events: { url } } });
  const { secret } = await lodge.api.ok('GET', `/v1/apps/${APP}/hook-secret`);
  await backend.createRoom({ name: '金曜日' });
  const { headers, text: body } = await until(() => requests[0]);

  const [event] = (await verifyWebhook({ secret, headers, body })).events;
  assert.deepEqual([event.type, event.room], ['room.active', '金曜日']);
  await verifyWebhook({ secret, headers: new Headers(headers), body: Buffer.from(body) });
  for (const change of [
    { body: `${body} ` },
    { headers: { ...headers, 'webhook-id': 'another' } },
    { secret: `whsec_${randomBytes(32).toString('base64')}` },
  ])
    await refused(verifyWebhook({ secret, headers, body, ...change }), 401, 'webhook_forged');
  await refused(verifyWebhook({ secret, headers: {}, body }), 401, 'webhook_malformed');
  await assert.rejects(verifyWebhook({ secret, headers, body: JSON.parse(body) }), TypeError);
});

test('a webhook needs one good signature among several, and a recent time', async () => {
  const key = randomBytes(32);
  function sentAgo(seconds) {
    const timestamp = String(Math.floor(Date.now() / 1000) - seconds);
    const signature = createHmac('sha256', key).update(`id.${timestamp}.7`).digest('base64');
    const headers = {
      'Webhook-Id': 'id',
      'Webhook-Timestamp': timestamp,
      'Webhook-Signature': `v1a,AAAA v1,%%% v1,AAAA v1,${signature}`,
    };
    return verifyWebhook({ secret: `whsec_${key.toString('base64')}`, headers, body: '7' });
  }
  assert.equal(await sentAgo(60), 7);
  await refused(sentAgo(600), 401, 'webhook_expired');
  await refused(sentAgo(-600), 401, 'webhook_expired');
});

test('a server checks tickets, and reports players, labels and its lock', async (t) => {
  const { lodge, backend } = await startApp(t);
  const join = (player, more) => backend.joinRoom('friday', { player, ...more });
  const { room, address, ticket } = await join('ada', { create: true, data: { team: 'red' } });
  const server = await speakFor(t, address);
  const untilRoom = (condition) => lodge.untilRoom('friday', condition);

  const { player, data, rejoined } = await server.checkTicket(ticket);
  assert.deepEqual([player, data, rejoined], ['ada', { team: 'red' }, false]);
  assert.equal(server.rooms.get(room.id).name, 'friday');
  await refused(server.checkTicket(ticket, room), 403, 'ticket_replayed');
  await join('bernd');
  await server.playerJoined('current', 'bernd');
  await untilRoom(({ players }) => players === 2);

  await server.setLabels(room, { map: '砂', phase: 'lobby' });
  await server.setLabels(room, { phase: null });
  await server.lock(room);
  await server.playerLeft(room, 'ada', { hold: true });
  await server.playerLeft(room, 'bernd');
  const { labels } = await untilRoom((now) => now.locked && now.players === 0 && now.seats === 1);
  assert.deepEqual(labels, { map: '砂' });
  await refused(join('chiyo'), 409, 'room_locked');
  await server.checkTicket((await join('ada')).ticket);

  await server.lock(room, false);
  await until(() => join('chiyo'));
  await server.endRoom(room);
  assert.equal((await lodge.untilEnded('friday')).end.reason, 'finished');
});

test('a server hears of rooms that come and go, and of its drain', async (t) => {
  const manifest = { rooms_per_server: 3, ready: { type: 'port', confirm_rooms: true } };
  const { lodge, backend } = await startApp(t, manifest);
  const north = backend.createRoom({ name: 'north', config: [1] });
  const { ports } = await until(async () =>
    (await lodge.servers()).find(({ rooms, ports }) => rooms.length > 0 && ports.length > 0),
  );
  const heard = [];
  const server = await speakFor(t, ports[0], {
    onRoomAdded: (room) => heard.push(`+${room.name}`) && server.confirm(room),
    onRoomRemoved: ({ name }) => Promise.reject(new Error(`-${name}`)),
    onDraining: (deadline) => heard.push(deadline > new Date() && 'draining'),
    onError: ({ message }) => heard.push(message),
  });
  await server.ready();
  const { id } = await north;
  assert.deepEqual(server.rooms.get(id).config, [1]);

  await backend.createRoom({ name: 'south' });
  await backend.endRoom('north');
  await until(() => heard.length === 3);
  await lodge.deploy(manifest);
  await until(() => heard.length === 4);
  assert.deepEqual(heard, ['+north', '+south', '-north', 'draining']);
  server.close();
});

test('a server lives while it pings, and is unhealthy once it has stopped', async (t) => {
  const { lodge, backend } = await startApp(t, { health_timeout: '3s' });
  const pinging = await speakFor(t, await backend.createRoom({ name: 'pinging' }), {
    healthIntervalMs: 100,
  });
  await pinging.ready();
  const silent = await speakFor(t, await backend.createRoom({ name: 'silent' }), {
    healthIntervalMs: 3_600_000,
  });
  await silent.ready();

  // The first began earlier, so it would have ended first.
  assert.equal((await lodge.untilEnded('silent')).end.reason, 'unhealthy');
  silent.close();
  assert.equal((await lodge.room('pinging')).state, 'active');
  pinging.close();
  assert.equal((await lodge.untilEnded('pinging')).end.reason, 'unhealthy');
});

test('outside Lodge, a server says what is missing', () => {
  assert.throws(() => new LodgeServer(), { code: 'not_under_lodge', message: /LODGE_SDK_URL/ });
});

test('a client and a backend list and pick always-on rooms', async (t) => {
  const { backend, guest } = await startApp(t, { always_on: { world: { count: 2 } } });
  const client = await guest('ann');
  await until(async () => (await backend.listAlwaysOn('world')).items.length === 2);
  assert.equal((await client.listAlwaysOn('world', { region: 'local', limit: 1 })).items.length, 1);

  const first = await client.pickAlwaysOn('world');
  assert.equal(first.always_on, 'world');
  await client.joinRoom(first.name);
  assert.notEqual((await backend.pickAlwaysOn('world', { region: 'local' })).name, first.name);
});

// The SDK that a keeper serves to its game. The tests call it with the puppet's own token.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

import { createLocalJWKSet, decodeJwt, generateKeyPair, jwtVerify, SignJWT } from 'jose';

import {
  ask,
  isAlive,
  puppetCommand,
  puppetEnv,
  sourcePath,
  startLodge,
  until,
} from './lib/index.js';

const WATCHERS_MAX = 64;
const REUSED = puppetCommand('--post', '/v1/ready {"reuse":true}');

class Sdk {
  static async of(address) {
    const env = await puppetEnv(address);
    return new Sdk(env.LODGE_SDK_URL, env.LODGE_SDK_TOKEN);
  }

  constructor(url, token) {
    Object.assign(this, { url, token });
  }

  /** Returns {status, body}. A string is sent as it is. */
  async call(method, path, body) {
    const response = await fetch(`${this.url}/v1/${path}`, {
      method,
      headers: { authorization: `Bearer ${this.token}` },
      body: typeof body === 'object' ? JSON.stringify(body) : body,
    });
    const text = await response.text();
    return { status: response.status, body: text ? JSON.parse(text) : null };
  }

  async post(path, body) {
    assert.deepEqual(await this.call('POST', path, body), { status: 204, body: null });
  }

  async rooms(query = '') {
    const { status, body } = await this.call('GET', `rooms${query}`);
    assert.equal(status, 200);
    return body;
  }

  /** Watches until the answer meets a condition, and returns it. */
  async watch(condition, after = 0) {
    const seen = await this.rooms(`?after=${after}`);
    assert.notEqual(seen.revision, after, 'the watch ran out');
    return condition(seen) ? seen : this.watch(condition, seen.revision);
  }

  check(ticket, room) {
    return this.call('POST', 'tickets/check', { ticket, room });
  }
}

const outcome = ({ status, body }) => `${status} ${body?.error?.code ?? ''}`.trim();

async function startRoom(t, manifest, { options, ...lodgeOptions } = {}) {
  const lodge = await startLodge(t, lodgeOptions);
  await lodge.deploy(manifest);
  const room = await lodge.createRoom('friday', options);
  return { lodge, room, sdk: await Sdk.of(room) };
}

const join = (lodge, room, player, more) =>
  lodge.api.post(`${lodge.roomPath(room.name, room.app)}/join`, { player, ...more });

async function ticketFor(...args) {
  const reply = await join(...args);
  assert.equal(reply.status, 200, reply.text);
  return reply.body.ticket;
}

async function assertNotActive(lodge, name) {
  const { state } = await lodge.api.ok('GET', `${lodge.roomPath(name)}?wait=0.3`);
  assert.match(state, /pending|starting/);
}

async function playerEvents(lodge) {
  const events = (await lodge.events()).filter(({ player }) => player);
  return events.map(({ type, player }) => `${type} ${player}`);
}

test('a game sees its server and its room, as the rooms file has it', async (t) => {
  const options = { config: { map: 'дюна' }, labels: { mode: '決闘' }, max_players: 4 };
  const { lodge, room, sdk } = await startRoom(t, {}, { options });
  const { revision, ...seen } = await sdk.rooms();
  const { id, name, code, run } = room;
  const filed = { id, name, code, run, ...options, group: null, match: null, roster: null };
  assert.deepEqual(seen, {
    server: { id: room.server, app: 'game', release: 1, profile: 'default', region: 'local' },
    stopping: false,
    drain_deadline: null,
    ticket_key: (await lodge.api.as(null).ok('GET', '/v1/apps/game/keys')).keys[0],
    rooms: [{ ...filed, locked: false, confirmed: true, players: [] }],
  });
  const file = await ask(room, `read ${(await puppetEnv(room)).LODGE_ROOMS_FILE}`);
  assert.deepEqual(JSON.parse(file).rooms, [filed]);
  assert.equal((await sdk.rooms(`?after=${revision}&wait=0.05`)).revision, revision);
});

test('a bad call is refused with its cause, and changes nothing', async (t) => {
  const { sdk } = await startRoom(t, {});
  const before = await sdk.rooms();
  const labels = Object.fromEntries(Array.from({ length: 65 }, (_, i) => [`k${i}`, 'v']));
  const invalid = '400 invalid_request';
  for (const [request, body, expected, message] of [
    ['POST nothing', undefined, '404 not_found', /no route \/v1\/nothing/],
    ['POST rooms/current', undefined, '404 not_found', /no route/],
    ['GET ready', undefined, '405 method_not_allowed', /POST/],
    ['GET rooms?after=-1', undefined, invalid, /`after`/],
    ['GET rooms?after=1&wait=soon', undefined, invalid, /`wait`/],
    ['POST rooms/friday/end', undefined, '404 room_not_found', /that id/],
    ['POST ready', '{', invalid, /./],
    ['POST ready', '[]', invalid, /object/],
    ['POST ready', ' '.repeat(512 * 1024 + 1), '413 too_large', /512 KiB/],
    ['POST tickets/check', {}, invalid, /needs `ticket`/],
    ['POST rooms/current/lock', { loked: true }, invalid, /did you mean `locked`/],
    ['POST rooms/current/lock', { locked: 'yes' }, invalid, /true or false/],
    ['POST rooms/current/joined', { player: 7 }, invalid, /string/],
    ['POST rooms/current/joined', { player: 'x'.repeat(129) }, invalid, /128/],
    ['POST rooms/current/labels', { labels: { good: 'v', bad: 1 } }, invalid, /`bad`/],
    ['POST rooms/current/labels', { labels }, invalid, /64/],
  ]) {
    const reply = await sdk.call(...request.split(' '), body);
    assert.equal(outcome(reply), expected, request);
    assert.match(reply.body.error.message, message);
  }
  assert.deepEqual(await sdk.rooms(), before);
});

test('with ready.type sdk, a server is ready only once its game says so', async (t) => {
  const lodge = await startLodge(t);
  const shy = ['--log', 'bound', '--pause', '--post', '/v1/ready'];
  await lodge.deploy({
    command: puppetCommand('--post', '/v1/ready'),
    ready: { type: 'sdk' },
    profiles: { shy: { command: [...puppetCommand(), ...shy] } },
  });
  await lodge.api.ok('POST', '/v1/apps/game/rooms', { name: 'friday', profile: 'shy' });
  await until(async () => (await lodge.logLines('friday')).includes('bound'));
  await assertNotActive(lodge, 'friday');
  process.kill(await lodge.gamePid(await lodge.room('friday')), 'SIGUSR1');
  await lodge.untilRoom('friday', ({ state }) => state === 'active');

  const silent = lodge.game({ ready: { type: 'sdk', timeout: '1s' } });
  assert.match((await lodge.cli(['deploy', silent])).stderr, /never said so, with POST/);
});

test('a ticket lets its player in, and a second is a rejoin', async (t) => {
  const { lodge, room, sdk } = await startRoom(t, {});
  const [player, data] = ['アン', { team: 'red' }];
  for (const rejoined of [false, true]) {
    assert.deepEqual(await sdk.check(await ticketFor(lodge, room, player, { data }), 'current'), {
      status: 200,
      body: { player, nickname: null, room: { id: room.id, name: 'friday' }, data, rejoined },
    });
  }
  await lodge.untilRoom('friday', ({ players }) => players === 1);
  await sdk.post('rooms/current/left', { player: 'a stranger' });
  await sdk.post('rooms/current/left', { player });
  await lodge.untilRoom('friday', ({ players }) => players === 0);
  assert.deepEqual(await playerEvents(lodge), ['player.joined アン', 'player.left アン']);
});

test('each kind of bad ticket is refused with its own code', async (t) => {
  const { lodge, room, sdk } = await startRoom(t, { rooms_per_server: 2 });
  const [neighbour, distant] = [await lodge.createRoom('near'), await lodge.createRoom('far')];
  await lodge.deploy({ app: 'other' });
  const foreign = await lodge.createRoom('friday', {}, 'other');

  const ticket = await ticketFor(lodge, room, 'ann');
  const [header, claims, signature] = ticket.split('.');
  const encode = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');
  const signed = (alg, key) => new SignJWT(decodeJwt(ticket)).setProtectedHeader({ alg }).sign(key);
  const publicKey = Buffer.from((await sdk.rooms()).ticket_key.x, 'base64url');
  for (const [bad, expected] of [
    ['hello', '400 ticket_malformed'],
    [`${header}.${encode({ ...decodeJwt(ticket), sub: 'eve' })}.${signature}`, '403 ticket_forged'],
    [`${encode({ alg: 'none' })}.${claims}.`, '403 ticket_forged'],
    [await signed('EdDSA', (await generateKeyPair('EdDSA')).privateKey), '403 ticket_forged'],
    [await signed('HS256', publicKey), '403 ticket_forged'],
    [await ticketFor(lodge, foreign, 'ann'), '403 ticket_forged'],
    [await ticketFor(lodge, distant, 'ann'), '403 ticket_wrong_room'],
  ])
    assert.equal(outcome(await sdk.check(bad)), expected, bad);

  assert.equal(outcome(await sdk.check(ticket, neighbour.id)), '403 ticket_wrong_room');
  assert.equal(outcome(await sdk.check(ticket, 'current')), '409 ambiguous_room');
  assert.deepEqual((await sdk.rooms()).rooms.flatMap(({ players }) => players), []);
  assert.equal(outcome(await sdk.check(ticket, room.id)), '200');
  assert.equal(outcome(await sdk.check(ticket, room.id)), '403 ticket_replayed');
});

test('an expired ticket is refused', async (t) => {
  const { lodge, room, sdk } = await startRoom(t, { tickets: { lifetime: '1s' } });
  const ticket = await ticketFor(lodge, room, 'ann');
  await until(() => Date.now() >= decodeJwt(ticket).exp * 1000);
  assert.equal(outcome(await sdk.check(ticket)), '403 ticket_expired');
});

test('a game can verify tickets offline, and report who is in', async (t) => {
  const { lodge, room, sdk } = await startRoom(t, { players: { sdk: true, max: 1 } });
  assert.equal(room.players, 0);
  const ticket = await ticketFor(lodge, room, 'ann');
  const keys = createLocalJWKSet(await lodge.api.as(null).ok('GET', '/v1/apps/game/keys'));
  const { payload } = await jwtVerify(ticket, keys, { issuer: 'lodge', audience: 'game' });
  assert.deepEqual([payload.sub, payload.room_id, payload.run], ['ann', room.id, room.run]);

  await sdk.post('rooms/current/joined', { player: 'ann' });
  const extra = await sdk.call('POST', 'rooms/current/joined', { player: 'bo' });
  assert.equal(outcome(extra), '409 room_full');
  await lodge.untilRoom('friday', ({ players }) => players === 1);

  await sdk.post('rooms/current/left', { player: 'ann', hold: true });
  await lodge.untilRoom('friday', ({ players }) => players === 0);
  assert.equal(outcome(await join(lodge, room, 'bo')), '409 room_full');
  assert.equal(outcome(await sdk.check(await ticketFor(lodge, room, 'ann'))), '200');

  await sdk.post('rooms/current/left', { player: 'ann' });
  await lodge.untilRoom('friday', ({ seats }) => seats === 0);
  await ticketFor(lodge, room, 'bo');
});

test("a game's labels and lock are seen through the API", async (t) => {
  const options = { labels: { mode: 'duel', phase: 'lobby' } };
  const { lodge, room, sdk } = await startRoom(t, {}, { options });
  const seated = await ticketFor(lodge, room, 'ann');
  await sdk.post('rooms/current/labels', { labels: { карта: '砂漠', phase: null } });
  await sdk.post(`rooms/${room.id}/lock`);
  const { labels } = await lodge.untilRoom('friday', ({ locked }) => locked);
  assert.deepEqual(labels, { mode: 'duel', карта: '砂漠' });
  assert.equal(outcome(await join(lodge, room, 'bo')), '409 room_locked');
  assert.equal(outcome(await sdk.check(seated)), '200');

  await sdk.post('rooms/current/lock', { locked: false });
  await lodge.untilRoom('friday', ({ locked }) => !locked);
  await ticketFor(lodge, room, 'bo');
});

test('a room is active once confirmed, and one that never is fails alone', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({ rooms_per_server: 2, ready: { confirm_rooms: true, timeout: '4s' } });
  await lodge.api.ok('POST', '/v1/apps/game/rooms', { name: 'friday' });
  const given = ({ rooms, ports }) => rooms.length > 0 && ports.length > 0;
  const sdk = await Sdk.of(await until(async () => (await lodge.servers()).find(given)));
  assert.equal((await sdk.watch(({ rooms }) => rooms.length > 0)).rooms[0].confirmed, false);
  await assertNotActive(lodge, 'friday');
  await sdk.post('rooms/current/confirm');
  await lodge.untilRoom('friday', ({ state }) => state === 'active');

  const ignored = await lodge.api.post('/v1/apps/game/rooms?wait=60', { name: 'ignored' });
  assert.equal(outcome(ignored), '502 start_failed');
  assert.match(ignored.body.error.message, /did not confirm the room within 4s/);
  assert.deepEqual((await sdk.rooms()).rooms.map(({ name }) => name), ['friday']);
  assert.equal((await lodge.room('friday')).state, 'active');
});

test('a game that ends its last room is stopped, and has its SDK meanwhile', async (t) => {
  const manifest = { command: puppetCommand('--ignore', 'TERM'), stop: { grace: '1m' } };
  const { lodge, room, sdk } = await startRoom(t, manifest);
  const pid = await lodge.gamePid(room);
  await sdk.post('rooms/current/end');
  assert.deepEqual((await sdk.watch(({ stopping }) => stopping)).rooms, []);
  assert.equal(outcome(await sdk.call('POST', 'rooms/current/end')), '404 room_not_found');
  process.kill(pid, 'SIGKILL');
  assert.equal((await lodge.untilEnded('friday')).end.reason, 'finished');
});

test('a rush of rooms is packed exactly', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({ rooms_per_server: 25 });
  const rooms = await Promise.all(Array.from({ length: 100 }, (_, i) => lodge.createRoom(`r${i}`)));
  const servers = new Map(rooms.map((room) => [room.server, room]));
  assert.equal(servers.size, 4);
  for (const [server, room] of servers) {
    const held = (await (await Sdk.of(room)).rooms()).rooms.map(({ id }) => id);
    const given = rooms.filter((each) => each.server === server).map(({ id }) => id);
    assert.equal(held.length, 25);
    assert.deepEqual(held.sort(), given.sort());
  }
});

test('a server that is used again and again leaks no place', async (t) => {
  const manifest = { command: REUSED, rooms_per_server: 2, max_servers: 1, warm: 1 };
  const { lodge, room: first, sdk } = await startRoom(t, manifest);
  await sdk.post('rooms/current/end');
  for (let cycle = 0; cycle < 500; cycle++) {
    const pair = await Promise.all(['a', 'b'].map((name) => lodge.createRoom(name + cycle)));
    assert.deepEqual(pair.map(({ server }) => server), [first.server, first.server]);
    await sdk.post(`rooms/${pair[0].id}/joined`, { player: 'ann' });
    await sdk.post(`rooms/${pair[0].id}/end`);
    await lodge.api.ok('DELETE', lodge.roomPath(pair[1].name));
  }
  await sdk.watch(({ rooms }) => rooms.length === 0);
  await until(async () => (await lodge.servers())[0].rooms.length === 0);
  assert.deepEqual(await lodge.api.list('/v1/apps/game/rooms'), []);
});

test('a watch tells a draining game its deadline', async (t) => {
  const { lodge, sdk } = await startRoom(t, { drain_timeout: '10m' });
  const watch = sdk.rooms(`?after=${(await sdk.rooms()).revision}`);
  await lodge.deploy({ drain_timeout: '10m', env: { NEW: '1' } });
  const told = Date.parse((await watch).drain_deadline);
  const { drain_deadline: shown } = (await lodge.servers()).find(({ release }) => release === 1);
  assert.equal(Math.round(Math.abs(told - Date.parse(shown)) / 60_000), 0);
});

test('watches are limited, and all are answered by one change', async (t) => {
  const { lodge, sdk } = await startRoom(t, { rooms_per_server: 2 });
  const path = `rooms?after=${(await sdk.rooms()).revision}`;
  const watches = Array.from({ length: WATCHERS_MAX + 1 }, () => sdk.call('GET', path));
  assert.equal(outcome(await Promise.race(watches)), '429 too_many_requests');
  await lodge.createRoom('second');
  const told = (await Promise.all(watches)).filter(({ body }) => body.rooms?.length === 2);
  assert.equal(told.length, WATCHERS_MAX);
});

test('a game is unhealthy once its pings stop, but not if it never sent any', async (t) => {
  const { lodge, sdk } = await startRoom(t, { health_timeout: '1s' });
  const silent = await lodge.createRoom('silent');
  await sdk.post('health');
  const { end } = await lodge.untilEnded('friday');
  assert.equal(end.reason, 'unhealthy');
  assert.match(end.message, /sent no health ping for 1s \(`health_timeout`\)/);
  assert.equal(await ask(silent, 'ping'), 'pong');
});

test('a game that goes on pinging outlives one that stopped', async (t) => {
  const { lodge, room, sdk } = await startRoom(t, { health_timeout: '3s' });
  const quitter = await Sdk.of(await lodge.createRoom('quitter'));
  await sdk.post('health');
  await quitter.post('health');
  await until(async () => {
    await sdk.post('health');
    return (await lodge.room('quitter')).end;
  });
  assert.ok(isAlive(await lodge.gamePid(room)));
  assert.equal((await sdk.rooms()).stopping, false);
});

test('the SDK works while matcher and cluster are dead, and they catch up', async (t) => {
  const { lodge, room, sdk } = await startRoom(t, { rooms_per_server: 3 }, { apart: true });
  const doomed = await lodge.createRoom('doomed');
  await sdk.post(`rooms/${room.id}/joined`, { player: 'bo' });
  const ticket = await ticketFor(lodge, room, 'ann');
  const parts = [lodge.matcher, lodge.clusters[0]];
  const restartAround = async (action) => {
    await Promise.all(parts.map((part) => part.kill()));
    await action();
    for (const part of parts) await part.start();
  };

  await restartAround(async () => {
    assert.equal(outcome(await sdk.check(ticket)), '200');
    await sdk.post(`rooms/${room.id}/joined`, { player: 'cy' });
    await sdk.post(`rooms/${room.id}/left`, { player: 'cy' });
    await sdk.post(`rooms/${room.id}/labels`, { labels: { phase: 'play' } });
    await sdk.post(`rooms/${room.id}/lock`);
    await sdk.post(`rooms/${doomed.id}/end`);
  });
  const { players, labels } = await lodge.untilRoom('friday', ({ locked }) => locked);
  assert.deepEqual({ players, labels }, { players: 2, labels: { phase: 'play' } });
  assert.equal((await lodge.room('doomed')).end.reason, 'finished');

  const watch = sdk.rooms(`?after=${(await sdk.rooms()).revision}`);
  await restartAround(() => sdk.rooms());
  await lodge.createRoom('later');
  assert.deepEqual((await watch).rooms.map(({ name }) => name), ['friday', 'later']);
  assert.deepEqual(await playerEvents(lodge), [
    'player.joined bo',
    'player.joined ann',
    'player.joined cy',
    'player.left cy',
  ]);
});

test('a game starts with an ordinary limit on descriptors', async (t) => {
  const { room } = await startRoom(t, {});
  assert.match(await ask(room, 'read /proc/self/limits'), /Max open files +1024 /);
});

function guardedRoutes(values) {
  const { paths, security } = JSON.parse(readFileSync(sourcePath('docs/openapi.json'), 'utf8'));
  const needsToken = (ways) => ways.length > 0 && ways.every((way) => Object.keys(way).length > 0);
  return Object.entries(paths).flatMap(([template, operations]) => {
    const path = template.replaceAll(/{(\w+)}/g, (_, name) => values[name] ?? '1');
    return Object.entries(operations)
      .filter(([, operation]) => operation.responses && needsToken(operation.security ?? security))
      .map(([method]) => [method.toUpperCase(), path]);
  });
}

for (const user of [false, true]) {
  test(`a game's credentials open nothing else${user ? ', without root' : ''}`, async (t) => {
    const { lodge, room, sdk } = await startRoom(t, {}, { user });
    const victim = await lodge.createRoom('victim');
    const victimSdk = await Sdk.of(victim);
    const held = new Set(Object.values(await puppetEnv(room)).filter(Boolean));
    held.add(await ticketFor(lodge, room, 'ann'));
    assert.ok(held.has(sdk.token));

    const { app, name, code, server } = room;
    const routes = guardedRoutes({ app, name, code, server });
    assert.ok(routes.length > 25);
    const ofRoom = ['confirm', 'joined', 'left', 'labels', 'lock', 'end'];
    const posts = ofRoom.map((verb) => `rooms/current/${verb}`);
    posts.push('ready', 'health', 'tickets/check');
    for (const token of held) {
      for (const [method, path] of routes) {
        const reply = await lodge.api.as(token).request(method, path);
        assert.equal(reply.status, 401, `${method} ${path} with ${token}`);
      }
      const intruder = new Sdk(victimSdk.url, token);
      for (const [method, path] of [['GET', 'rooms'], ...posts.map((path) => ['POST', path])])
        assert.equal(outcome(await intruder.call(method, path)), '401 unauthorized');
    }

    assert.equal(outcome(await sdk.call('POST', `rooms/${victim.id}/end`)), '404 room_not_found');
    assert.match(await ask(room, `read /proc/${await lodge.gamePid(victim)}/environ`), /^error: /);
  });
}

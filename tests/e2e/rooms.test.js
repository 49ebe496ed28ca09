// A room's life through the HTTP API.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import {
  ask,
  askTcp,
  isAlive,
  puppetArgv,
  puppetCommand,
  puppetEnv,
  startLodge,
  tell,
  until,
} from './lib/index.js';

const ROOMS = '/v1/apps/game/rooms';
const COUNTED = { joined: '^in$', left: '^out$' };
const UDP_AND_TCP = {
  command: ['./puppet', '--tcp', '${PORT}', '--udp', '${PORT}'],
  ports: [{ name: 'game', protocol: 'tcp+udp' }],
};

async function untilWarm(lodge, count) {
  return until(async () => {
    const ready = (await lodge.servers()).filter(({ state }) => state === 'ready');
    return ready.length === count && ready;
  }, `${count} warm servers`);
}

async function readRoomsFile(room) {
  return askTcp(room, `read ${(await puppetEnv(room)).LODGE_ROOMS_FILE}`);
}

test('a request is accepted at once, and polling finds the address', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy();

  const accepted = await lodge.api.post(ROOMS, { name: 'friday' });
  assert.equal(accepted.status, 202);
  assert.deepEqual(accepted.body.ports, []);

  const room = await lodge.api.ok('GET', `${ROOMS}/friday?wait=60`);
  assert.equal(room.id, accepted.body.id);
  assert.equal(room.state, 'active');
  assert.equal(await ask(room, 'ping'), 'pong');
  assert.equal((await lodge.api.post(ROOMS, { name: 'friday' })).status, 200);
  assert.equal((await lodge.api.post(`${ROOMS}?wait=60`, {})).status, 201);
});

test('200 simultaneous requests for one name give one room and one process', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy();

  const open = () => lodge.api.post(`${ROOMS}?wait=60`, { name: 'rush' });
  const replies = await Promise.all(Array.from({ length: 200 }, open));

  assert.equal(replies.filter(({ status }) => status === 201).length, 1);
  assert.equal(replies.filter(({ status }) => status === 200).length, 199);
  assert.equal(new Set(replies.map(({ body }) => `${body.id} ${body.ports[0].port}`)).size, 1);
  assert.equal((await lodge.servers()).length, 1);
  assert.equal(lodge.keepers().length, 1);
});

test('an Idempotency-Key makes a retry find the same room', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy();
  const open = async (key) =>
    (await lodge.api.post(ROOMS, {}, { headers: { 'idempotency-key': key } })).body.id;

  assert.equal(await open('first'), await open('first'));
  assert.notEqual(await open('first'), await open('second'));
  assert.equal((await lodge.api.list(ROOMS)).length, 2);
});

test('an ended room frees its server and its name, and stays in history', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy();
  const first = await lodge.createRoom('friday');
  const pid = await lodge.gamePid(first);

  const ended = await lodge.endRoom('friday');
  assert.equal(ended.end.reason, 'requested');
  assert.ok(ended.end.exit_code !== null || ended.end.signal !== null);
  assert.equal(isAlive(pid), false);
  assert.equal((await lodge.api.delete(`${ROOMS}/friday`)).status, 204);
  assert.equal((await lodge.api.delete(`${ROOMS}/never`)).status, 404);

  const second = await lodge.createRoom('friday');
  assert.notEqual(second.id, first.id);
  assert.ok(second.run > first.run);
  await lodge.endRoom('friday');

  await lodge.up.restart();
  assert.equal((await lodge.room('friday')).id, second.id);
  const history = await lodge.api.list(`${ROOMS}?state=ended&limit=1`);
  assert.deepEqual(history.map(({ id }) => id), [second.id, first.id]);
  const timeline = (await lodge.events()).filter(({ room_id }) => room_id === first.id);
  assert.deepEqual(
    timeline.map(({ type }) => type),
    ['room.created', 'room.started', 'room.active', 'room.ended'],
  );
});

test('a game that exits by itself has finished or crashed', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy();
  for (const [order, expected] of [
    ['exit 0', { reason: 'finished', exit_code: 0, signal: null }],
    ['exit 7', { reason: 'crashed', exit_code: 7, signal: null }],
    ['raise KILL', { reason: 'crashed', exit_code: null, signal: 9 }],
  ]) {
    await tell(await lodge.createRoom(order), order);
    const { message, ...end } = (await lodge.untilEnded(order)).end;
    assert.deepEqual(end, expected, message);
  }
});

test('a room that cannot start answers 502 with the reason and the log', async (t) => {
  const lodge = await startLodge(t);
  const command = ['./puppet', '--log', 'no such map', '--exit', '3'];
  await lodge.deploy({ profiles: { broken: { command } } });

  const { status, body } = await lodge.api.post(`${ROOMS}?wait=60`, { profile: 'broken' });
  assert.equal(status, 502);
  assert.equal(body.error.code, 'start_failed');
  assert.match(body.error.message, /3/);
  assert.match(body.error.log, /no such map/);
});

test('names and config reach the game as one argument each, exactly as sent', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({ command: [...puppetCommand(), '--', '${ROOM}', '${ROOM_CONFIG}'] });

  const name = '../ルーム "1"; $(id) ${PORT} 100%/?#';
  const config = '{"seed": 123456789012345678901234567890, "rate": 0.10}';
  const body = `{"name": ${JSON.stringify(name)}, "config": ${config}}`;
  const reply = await lodge.api.post(`${ROOMS}?wait=60`, body);
  assert.ok(reply.text.includes(config));
  assert.deepEqual((await puppetArgv(reply.body)).slice(-2), [name, config]);
  assert.equal((await lodge.room(name)).id, reply.body.id);

  const plain = await lodge.createRoom('plain', { config: 'map "dust"\n' });
  assert.equal((await puppetEnv(plain)).LODGE_ROOM_CONFIG, 'map "dust"\n');

  const large = await lodge.api.post(ROOMS, { config: 'x'.repeat(200_000) });
  assert.equal(large.status, 400);
  assert.match(large.body.error.message, /LODGE_ROOMS_FILE/);
});

test('a warm server is taken, told its room, and replaced', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({ ...UDP_AND_TCP, warm: 2, players: { max: 8 } });
  const warm = await untilWarm(lodge, 2);

  const config = { map: 'x'.repeat(500_000) };
  const room = await lodge.createRoom('friday', { config, labels: { mode: '旗' }, max_players: 4 });
  assert.ok(warm.some(({ id }) => id === room.server));
  const [told, ...others] = JSON.parse(await readRoomsFile(room)).rooms;
  assert.deepEqual(
    [told.id, told.name, told.run, told.labels, told.max_players, others],
    [room.id, 'friday', room.run, { mode: '旗' }, 4, []],
  );
  assert.ok(told.config.map === config.map, 'the config arrived changed');
  await untilWarm(lodge, 2);
});

test('a room runs on the profile that it asks for', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({
    env: { MODE: 'casual', MAP: 'dust' },
    warm: 1,
    profiles: { ranked: { env: { MODE: 'ranked' } } },
  });
  await untilWarm(lodge, 1);

  const { MODE, MAP, LODGE_PROFILE } = await puppetEnv(await lodge.createRoom('a', { profile: 'ranked' }));
  assert.deepEqual([MODE, MAP, LODGE_PROFILE], ['ranked', 'dust', 'ranked']);

  const unknown = await lodge.api.post(ROOMS, { profile: 'rnked' });
  assert.equal(unknown.body.error.code, 'unknown_profile');
  assert.match(unknown.body.error.message, /default, ranked/);
});

test('rooms queue at max_servers, in order, and can be cancelled', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({ max_servers: 1 });
  await lodge.createRoom('first');
  for (const name of ['cancelled', 'second', 'third']) await lodge.api.post(ROOMS, { name });
  assert.equal((await lodge.api.list(`${ROOMS}?state=pending&limit=2`)).length, 3);

  await lodge.endRoom('cancelled');
  await lodge.endRoom('first');
  assert.equal((await lodge.api.ok('GET', `${ROOMS}/second?wait=60`)).state, 'active');
  assert.equal((await lodge.api.ok('GET', `${ROOMS}/third?wait=0.05`)).state, 'pending');
});

for (const [limit, manifest, ports] of [
  ['max_servers', { max_servers: 1 }, 40],
  ['--ports', {}, 1],
]) {
  test(`after queue_timeout, 503 names the limit: ${limit}`, async (t) => {
    const lodge = await startLodge(t, { ports });
    await lodge.deploy({ ...manifest, queue_timeout: '200ms' });
    await lodge.createRoom('first');

    const { status, headers, body } = await lodge.api.post(`${ROOMS}?wait=60`, { name: 'second' });
    assert.equal(status, 503);
    assert.ok(Number(headers['retry-after']) > 0);
    assert.equal(body.error.code, 'no_capacity');
    assert.ok(body.error.message.includes(limit), body.error.message);
    assert.equal((await lodge.room('second')).end.reason, 'no_capacity');
  });

  test(`a warm server of another profile makes way for a room: ${limit}`, async (t) => {
    const lodge = await startLodge(t, { ports });
    await lodge.deploy({ ...manifest, warm: 1, profiles: { ranked: { env: { A: 'b' } } } });
    await untilWarm(lodge, 1);
    assert.equal((await lodge.createRoom('a', { profile: 'ranked' })).profile, 'ranked');
  });
}

test('an empty room idles out, and one with a player or unseen players does not', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({
    idle_timeout: '300ms',
    profiles: {
      empty: { players: COUNTED },
      played: { players: COUNTED, command: puppetCommand('--log', 'in') },
    },
  });
  const unseen = await lodge.createRoom('unseen');
  const played = await lodge.createRoom('played', { profile: 'played' });
  await lodge.createRoom('empty', { profile: 'empty' });

  assert.equal((await lodge.untilEnded('empty')).end.reason, 'idle');
  assert.equal((await lodge.room('played')).players, 1);
  assert.equal((await lodge.room('unseen')).state, 'active');
  assert.equal(unseen.players, null);

  await ask(played, 'log out');
  assert.equal((await lodge.untilEnded('played')).end.reason, 'idle');
});

test('a room ends at max_lifetime', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({ max_lifetime: '200ms' });
  await lodge.createRoom('friday');
  const { end } = await lodge.untilEnded('friday');
  assert.equal(end.reason, 'lifetime');
  assert.match(end.message, /200ms/);
});

test('a room goes to the region that it names, or that its players are nearest', async (t) => {
  const lodge = await startLodge(t, { apart: true, region: 'eu' });
  await lodge.startCluster({ region: 'us' });
  await lodge.deploy({ max_servers: 2 });
  const regionOf = async (name, options) => (await lodge.createRoom(name, options)).region;

  assert.equal(await regionOf('a', { region: 'us' }), 'us');
  const latencies = [{ eu: 10, us: 90, mars: 1 }, { eu: 150, us: 80 }];
  assert.equal(await regionOf('b', { latencies }), 'us');
  assert.equal(await regionOf('c', { regions: ['us', 'eu'] }), 'eu');

  const { body } = await lodge.api.post(ROOMS, { region: 'mars' });
  assert.equal(body.error.code, 'unknown_region');
  assert.match(body.error.message, /eu, us/);
});

test('ws and http ports have a url', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({
    command: ['./puppet', '--tcp', '${PORT_PLAY}', '--tcp', '${PORT_WEB}'],
    ports: [
      { name: 'play', protocol: 'ws' },
      { name: 'web', protocol: 'http' },
    ],
  });
  const [play, web] = (await lodge.createRoom('friday')).ports;
  assert.equal(play.url, `ws://127.0.0.1:${play.port}`);
  assert.equal(web.url, `http://127.0.0.1:${web.port}`);
});

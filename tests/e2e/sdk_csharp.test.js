// The C# SDK under Mono: games/csharp/ is a game server, clients and a backend in one program.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { createHmac, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { test } from 'node:test';

import {
  APP, ask, buildPath, hasProgram, lacks, newLodge, sourcePath, startLodge, tell, until,
} from './lib/index.js';
import { checkOrigin, startRelayedApp } from './lib/edge_players.js';
import { createRelayedRoom } from './lib/edges.js';
import { startRegionsStandIn } from './lib/regions_stand_in.js';
import { checkStorageCalls } from './lib/saves.js';
import { SILENCE, startStandIn } from './lib/stand_in.js';

const SDK = sourcePath('sdk/csharp/Runtime');
const LIBRARY = buildPath('tests/csharp/Lodge.dll');
const PROGRAM = buildPath('tests/csharp/game.exe');
const hasMono = hasProgram('mcs') && hasProgram('mono');

function compile(output, folder, ...flags) {
  const sources = readdirSync(folder).filter((name) => name.endsWith('.cs'));
  execFileSync('mcs', ['-warnaserror', `-out:${output}`, ...flags, ...sources], { cwd: folder });
}

if (hasMono) {
  mkdirSync(buildPath('tests/csharp'), { recursive: true });
  compile(LIBRARY, SDK, '-target:library', '-r:System.Net.Http');
  compile(PROGRAM, sourcePath('tests/e2e/games/csharp'), `-r:${LIBRARY}`);
}

function monoTest(name, body) {
  test(name, (t) => (lacks(t, hasMono, 'Mono') ? undefined : body(t)));
}

/** Runs a scenario to its end, and returns the lines that it printed. `input` may be async. */
async function play(scenario, env = {}, input = []) {
  const child = spawn('mono', [PROGRAM, scenario], {
    env: { PATH: process.env.PATH, ...env },
    stdio: ['pipe', 'pipe', 'inherit'],
    timeout: 120_000,
  });
  Readable.from(input).map((line) => `${line}\n`).pipe(child.stdin);
  const [chunks, [status]] = await Promise.all([child.stdout.toArray(), once(child, 'exit')]);
  const output = Buffer.concat(chunks).toString();
  assert.equal(status, 0, output);
  return output.split('\n').slice(0, -1);
}

function deployGame(lodge, manifest) {
  const ready = { type: 'sdk', confirm_rooms: true };
  return lodge.deploy(
    { command: ['mono', 'game.exe', 'server'], ready, players: { max: 4, sdk: true }, ...manifest },
    { 'game.exe': { copy: PROGRAM }, 'Lodge.dll': { copy: LIBRARY } },
  );
}

async function startGame(t, manifest) {
  const lodge = await startLodge(t);
  await deployGame(lodge, manifest);
  return lodge;
}

/** A stand-in for Lodge that gives these replies in turn. A function is called with the stand-in. */
async function script(t, replies) {
  const standIn = await startStandIn(t, await newLodge(t), () => {
    const reply = replies.shift();
    return typeof reply === 'function' ? reply(standIn) : reply;
  });
  return { URL: standIn.url, requests: standIn.requests };
}

const login = (token, year = 2999) => ({
  body: { player: 'guest:a', token, expires_at: `${year}-01-01T00:00:00Z` },
});
const TICKET = { body: { ticket: 'T' } };
const refusal = (status, code, retryAfter) =>
  ({ status, body: { error: { code } }, headers: retryAfter && { 'Retry-After': retryAfter } });

monoTest('guests meet in a C# server by name, lobby and code', async (t) => {
  const lodge = await startGame(t);
  assert.deepEqual(await play('friends', { URL: lodge.url }), [
    'welcome Ånn🎮 with null', 'ticket_replayed', 'lobby 金曜/日? 1/2', 'room_full',
    'welcome Bo with null', 'same player True', 'unknown_provider', 'regions local',
  ]);
});

monoTest('a backend makes rooms, seats players with data, and keeps a party together', async (t) => {
  const lodge = await startGame(t);
  assert.deepEqual(await play('backend', { URL: lodge.url, SECRET: await lodge.token('backend') }), [
    'active 9223372036854775807', 'welcome ann with {"team":"red"}', 'requested', '1 room of duel',
    'Ed25519',
  ]);
});

monoTest('always-on rooms are listed and picked, and a room takes a tag and a cap', async (t) => {
  const lodge = await startGame(t, { always_on: { world: { count: 1 } } });
  await lodge.api.ok('PUT', `/v1/apps/${APP}/tags/1.4`, { release: 1 });
  await lodge.untilRoom('world-local-1', ({ state }) => state === 'active');
  assert.deepEqual(await play('worlds', { URL: lodge.url, SECRET: await lodge.token('backend') }), [
    'world-local-1 of world', 'world-local-1', 'release 1 by latency', 'latency_too_high',
  ]);
});

monoTest('a match waits for its roster, and can be cancelled', async (t) => {
  const lodge = await startGame(t);
  assert.deepEqual(await play('match', { URL: lodge.url, SECRET: await lodge.token('backend') }), [
    'waiting for bo', 'welcome bo with null', 'welcome ann with null', 'cancelled', 'ok',
  ]);
});

monoTest('a server gets its events on the main thread, and its calls keep their order', async (t) => {
  const lodge = await startGame(t, { rooms_per_server: 2 });
  const room = await lodge.createRoom('金曜', { config: { n: [1.5, '\n'] } });
  const other = await lodge.createRoom('other');
  for (const command of ['joined ann', 'joined bo', 'left ann', 'label 砂', 'lock -'])
    assert.equal(await ask(room, command.replace(' ', ` ${room.id} `)), 'ok');
  await lodge.untilRoom('金曜', (now) => now.locked && now.players === 1 && now.labels.map === '砂');

  assert.equal(await ask(room, `end ${other.id} -`), 'ok');
  await deployGame(lodge, {});
  const lines = await until(async () => {
    const logged = await lodge.logLines('金曜');
    return logged.at(-1).includes('draining') && logged;
  });
  assert.deepEqual(lines.slice(0, -1),
    ['added 金曜 {"n":[1.5,"\\u000a"]} []', 'added other null []', 'removed other']);
  assert.match(lines.at(-1), /^draining \d{10}$/);
});

monoTest('a server whose main thread hangs is ended as unhealthy', async (t) => {
  const lodge = await startGame(t, { health_timeout: '10s' });
  await lodge.createRoom('lively');
  await tell(await lodge.createRoom('friday'), 'hang - -');
  assert.equal((await lodge.untilEnded('friday')).end.reason, 'unhealthy');
  assert.equal((await lodge.room('lively')).state, 'active');
});

monoTest('outside Lodge a server runs, and refuses every ticket', async () => {
  assert.deepEqual(await play('outside'), ['False ok', 'not_under_lodge']);
});

monoTest('a join waits through 202s, Retry-After and a proxy that fails', async (t) => {
  const { URL } = await script(t, [
    login('a'), { status: 202, body: { ticket: null } }, refusal(429, 'too_many_requests', '7'),
    refusal(503, 'no_capacity', '3'), { status: 502, body: '<html>' }, TICKET,
  ]);
  assert.deepEqual(await play('join', { URL }),
    ['token a', 'pause 100', 'pause 7000', 'pause 3000', 'pause 1000', 'T', 'ok']);
});

monoTest('a join gives up on a refusal, a long Retry-After, or too many failures', async (t) => {
  const cases = [
    [[refusal(502, 'start_failed')], 'start_failed'],
    [[refusal(429, 'too_many_requests', '600')], 'too_many_requests'],
    [Array(6).fill(refusal(503, 'no_capacity', '1')), 'no_capacity'],
    [[(standIn) => standIn.stop()], 'unreachable'],
  ];
  for (const [replies, code] of cases) {
    const { URL } = await script(t, [login('a'), ...replies, TICKET]);
    assert.equal((await play('join', { URL })).at(-1), code);
  }
});

monoTest('a join is tried again five times, and waits for a Retry-After of up to 60 s', async (t) => {
  const outcomeOf = async (...replies) => {
    const { URL } = await script(t, [login('a'), ...replies, TICKET]);
    return (await play('join', { URL })).at(-1);
  };
  const refusals = (count, retryAfter) => Array(count).fill(refusal(503, 'no_capacity', retryAfter));
  assert.equal(await outcomeOf(...refusals(5, '60')), 'ok');
  assert.equal(await outcomeOf(...refusals(6, '60')), 'no_capacity');
  assert.equal(await outcomeOf(...refusals(1, '61')), 'no_capacity');
});

monoTest("16,384 of a server's calls may wait their turn", async (t) => {
  const { URL } = await script(t, [SILENCE]);
  assert.deepEqual(await play('crowd', { LODGE_SDK_URL: URL, LODGE_SDK_TOKEN: 'a' }), ['queue_full after 16384']);
});

monoTest('JSON may have 128 levels', async () => {
  const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
  assert.deepEqual(await play('json', {}, [nested(128), nested(129)]), [nested(128), 'refused']);
});

monoTest('a token is renewed when it is due, and when Lodge finds it expired', async (t) => {
  const { URL, requests } = await script(t, [
    login('a', 2000), login('b'), refusal(401, 'token_expired'), login('c'), TICKET,
  ]);
  assert.deepEqual(await play('join', { URL }), ['token a', 'token b', 'token c', 'T', 'ok']);
  const seen = requests.map(({ url, headers }) =>
    `${url.pathname.split('/')[4]} ${headers.authorization ?? '-'}`);
  assert.deepEqual(seen,
    ['login -', 'login Bearer a', 'rooms Bearer b', 'login Bearer b', 'rooms Bearer c']);
});

monoTest('cancelling a join that is being held hangs up', async (t) => {
  const { URL, requests } = await script(t, [login('a'), SILENCE]);
  async function* input() {
    await until(() => requests[1]);
    yield 'cancel';
    await until(() => requests[1].isAbandoned);
  }
  assert.deepEqual(await play('join', { URL }, input()), ['token a', 'cancelled']);
});

monoTest('JSON is read as JavaScript reads it', async () => {
  const good = ['{"a":[1,-0.5e+3,true,null,{}],"":[]}', ' "\\ud83c\\udfae\\u0000\\/\\"\\\\界" ', '0'];
  const bad = ['', '{', '[1,]', '{"a":1,}', '01', '1.', '"\\u12"', '"\\x"', '"a', '"\t"', 'nul', '1 2'];
  const lines = await play('json', {}, [...good, ...bad, '['.repeat(100_000)]);
  assert.deepEqual(lines.slice(0, good.length).map((line) => JSON.parse(line)),
    good.map((line) => JSON.parse(line)));
  assert.deepEqual(lines.slice(good.length), Array(bad.length + 1).fill('refused'));
});

monoTest('a webhook that is altered, unsigned or old is refused', async () => {
  const key = randomBytes(32);
  const signed = (ageSeconds, others = '') => {
    const [body, timestamp] = ['{"name":"界"}', String(Math.floor(Date.now() / 1000) - ageSeconds)];
    const mac = createHmac('sha256', key).update(`id.${timestamp}.${body}`).digest('base64');
    const signature = `${others}v1,${mac}`;
    return { body, headers: { 'webhook-id': 'id', 'webhook-timestamp': timestamp, 'webhook-signature': signature } };
  };
  const requests = [
    signed(0), signed(0, 'v1,AAAA v2,x '), { ...signed(0), body: '{}' }, { ...signed(0), headers: {} },
    signed(3600), signed(-3600),
  ];
  const env = { SECRET: `whsec_${key.toString('base64')}` };
  assert.deepEqual(await play('webhook', env, requests.map((request) => JSON.stringify(request))),
    ['ok', 'ok', 'webhook_forged', 'webhook_forged', 'webhook_expired', 'webhook_expired']);
});

monoTest("Lodge's own webhooks pass", async (t) => {
  const lodge = await startLodge(t);
  const { url, requests } = await startStandIn(t, lodge);
  await lodge.deploy({ hooks: { events: { url } } });
  await lodge.createRoom('金曜');
  const { secret } = await lodge.api.ok('GET', `/v1/apps/${APP}/hook-secret`);
  const { headers, text } = await until(() => requests[0]);
  const request = JSON.stringify({ headers, body: text });
  assert.deepEqual(await play('webhook', { SECRET: secret }, [request]), ['ok']);
});

test('every source has the .meta file without which Unity ignores it', () => {
  const sources = readdirSync(SDK).filter((name) => !name.endsWith('.meta'));
  assert.deepEqual(sources.filter((name) => !existsSync(join(SDK, `${name}.meta`))), []);
});

monoTest('a client measures the regions once, and joins whatever comes of it', async (t) => {
  const standIn = await startRegionsStandIn(t);
  const all = standIn.regions;
  for (const regions of [all, all.slice(0, 1), all.slice(1), null]) {
    Object.assign(standIn, { regions, requests: [] });
    await play('nearby', { URL: standIn.url });
    const measured = standIn.joins().map(({ latencies }) => Object.keys(latencies ?? {}).join());
    const heard = regions === all ? 'near' : '';
    assert.deepEqual(measured, [heard, heard, heard, heard, '', 'eu', '']);
    assert.equal(standIn.listCount(), 1);
  }
});

monoTest('a game keeps saves and data', async (t) => {
  const lodge = await startLodge(t);
  const command = (room, verb, word = '') => ask(room, `${verb} ${room.id} ${word}`);
  await checkStorageCalls(lodge, (manifest) => deployGame(lodge, manifest), command);
  assert.equal(await command(await lodge.createRoom('friday'), 'count'), 'ok');
  assert.equal((await lodge.api.ok('GET', `/v1/apps/${APP}/data/count`)).value, 5);
});

monoTest('a client pings edges and is let in at one, and a game learns its address', async (t) => {
  const { lodge } = await startRelayedApp(t, deployGame);
  const room = await createRelayedRoom(lodge, 'friday', 2);
  const [measured, admitted, host, port] = await play('edge', { URL: lodge.url });
  assert.deepEqual([measured, admitted], ['far,local', 'True']);
  await checkOrigin(t, room, { host, port: Number(port) }, 'origin - -');
});

// Limits on how many connections and calls there may be at once, each at its figure and one past it.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect } from 'node:net';
import { test } from 'node:test';

import { WebSocket } from 'ws';

import { checkBounds, GIB, KIB, listOf, MIB, paddedTo } from './lib/bounds.js';
import { addEdge } from './lib/edges.js';
import { newLodge, puppetEnv, sourcePath, startLodge, until } from './lib/index.js';

/** So many speak at a time, which stays within an edge's shares for heads and for calls. */
const BATCH = 32;
const GET = 'GET /healthz HTTP/1.1\r\nHost: a\r\n\r\n';
const HTTP2_PING = '\0\0\x08\x06\0\0\0\0\0anybody?';
/** What a caller opens with, what it then repeats, and what each answer has once. */
const HTTP = { opening: '', question: GET, answer: 'HTTP/1.1 ' };
const GRPC = { opening: 'PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0', question: HTTP2_PING, answer: 'anybody?' };

/** Sends text, and gathers what comes back in `heard`. */
function dial(t, url, text) {
  const { hostname, port } = new URL(url);
  const socket = Object.assign(connect(port, hostname), { heard: '' });
  socket.on('data', (bytes) => (socket.heard += bytes)).on('error', () => {});
  socket.write(text);
  t.after(() => socket.destroy());
  return socket;
}

const statusOf = ({ heard }) => Number(heard.split(' ')[1]);
const countWith = (sockets, status) => sockets.filter((socket) => statusOf(socket) === status).length;

const headOf = (line, token, ...headers) =>
  [`${line} HTTP/1.1`, 'Host: 127.0.0.1', `Authorization: Bearer ${token}`, ...headers, '\r\n'].join('\r\n');
const announce = (line, token, length) => headOf(line, token, `Content-Length: ${length}`, 'Expect: 100-continue');

async function checkConnections(t, url, limit, { opening, question, answer }) {
  const sockets = [];
  const untilAnswered = (some, times) =>
    until(() => some.every(({ heard }) => heard.split(answer).length > times), `answer ${times} on each connection`);

  while (sockets.length < limit) {
    sockets.push(...listOf(BATCH, () => dial(t, url, opening + question)));
    await untilAnswered(sockets, 1);
  }
  for (let first = 0; first < limit; first += BATCH) {
    const some = sockets.slice(first, first + BATCH);
    for (const socket of some) socket.write(question);
    await untilAnswered(some, 2);
  }

  await untilAnswered([dial(t, url, opening + question)], 1);
  await until(() => sockets.some(({ destroyed }) => destroyed), 'an idle one to make way');
}

/** Of calls that stay under way, and so can come in any order, just one too many is refused. */
async function checkUnderWay(t, url, limit, text, refusal) {
  const sockets = listOf(limit + 1, () => dial(t, url, text));
  const isRefused = ({ heard }) => refusal.test(heard);
  await until(() => sockets.some(isRefused), `one to be refused with ${refusal}`);
  await until(() => fetch(url), 'a later call to be answered');
  assert.equal(sockets.filter(isRefused).length, 1);
  return sockets;
}

async function openDoorway(lodge, vendor, ...words) {
  const ports = [{ name: 'game', protocol: 'tcp' }];
  const manifest = { app: vendor, compat: [vendor], network: 'host', ports, ready: { type: 'port' } };
  const files = { 'game.cjs': { copy: sourcePath('tests/e2e/games/doorway.cjs') } };
  await lodge.deploy({ ...manifest, command: [process.execPath, 'game.cjs', ...words], warm: 1 }, files);
  const isFree = ({ trial, state }) => !trial && state === 'ready';
  const server = await until(async () => (await lodge.servers(vendor)).find(isFree), 'a warm server');
  return `http://127.0.0.1:${server.ports[0].port}`;
}

function openEvents(t, url) {
  const socket = new WebSocket(`${url.replace('http', 'ws')}/v1/connection/websocket`);
  t.after(() => socket.terminate());
  return new Promise((resolve) => {
    socket.on('open', () => resolve(socket)).on('error', resolve);
  });
}

test("a keeper's crowds", async (t) => {
  const lodge = await startLodge(t, { apart: true });
  await lodge.deploy({ saves: true });
  const room = await lodge.createRoom('friday');
  const { LODGE_SDK_URL: sdk, LODGE_SDK_TOKEN: token } = await puppetEnv(room);
  const agones = await openDoorway(lodge, 'agones');
  const edgegap = await openDoorway(lodge, 'edgegap');
  const multiplay = await openDoorway(lodge, 'multiplay', '$$query_port$$');

  await t.test("the SDK's connections: 512", (t) => checkConnections(t, sdk, 512, HTTP));
  await t.test("Agones's REST connections: 64", (t) => checkConnections(t, agones, 64, HTTP));
  await t.test("Agones's gRPC connections: 64", (t) => checkConnections(t, agones, 64, GRPC));
  await t.test("Edgegap's connections: 64", (t) => checkConnections(t, edgegap, 64, HTTP));
  await t.test("Multiplay's connections: 64", (t) => checkConnections(t, multiplay, 64, HTTP));

  await t.test("Multiplay's WebSockets: 32, with messages of 64 KiB", async (t) => {
    const sockets = await Promise.all(listOf(32, () => openEvents(t, multiplay)));
    assert.ok(sockets.every((socket) => socket instanceof WebSocket));
    assert.match((await openEvents(t, multiplay)).message, /429/);

    sockets[0].send(paddedTo(64 * KIB, { id: 1, method: 7 }));
    assert.equal(JSON.parse((await once(sockets[0], 'message'))[0]).id, 1);
    sockets[0].send(paddedTo(64 * KIB + 1, { id: 2, method: 7 }));
    assert.equal((await once(sockets[0], 'close'))[0], 1009);
  });

  async function postToMultiplay(size) {
    const reply = await fetch(`${multiplay}/unknown`, { method: 'POST', body: paddedTo(size) });
    return { status: reply.status, text: await reply.text() };
  }
  await checkBounds(t, [["Multiplay's body", 16 * KIB, postToMultiplay, /^400 .*16 KiB/, /^404/]]);

  await t.test('saves under way for a room: 8', (t) =>
    checkUnderWay(t, sdk, 8, announce(`PUT /v1/rooms/${room.id}/save`, token, 1), /429.*limit of 8 saves/s));

  const [, number] = /server (\d+) alone/.exec(await (await fetch(`${multiplay}/v1/servers/1/hold`)).text());
  lodge.clusters[0].signal('SIGSTOP');
  await t.test('data calls under way: 128', (t) =>
    checkUnderWay(t, sdk, 128, headOf('GET /v1/data/key', token), /429.*limit of 128 calls/s));
  lodge.clusters[0].signal('SIGCONT');

  await lodge.matcher.stop();
  await t.test('calls that wait for a reservation: 8, for 8 s', async (t) => {
    const startMs = performance.now();
    const reserve = headOf(`POST /v1/servers/${number}/reservations`, '');
    const sockets = await checkUnderWay(t, multiplay, 8, reserve, /429.*8 calls are waiting/s);
    await until(() => countWith(sockets, 503) === 8, 'the keeper to give up');
    assert.ok(performance.now() - startMs > 7900);
  });
});

test("the matcher's crowds", async (t) => {
  const lodge = await newLodge(t);
  await lodge.startMatcher();
  const { url, token } = lodge.api;

  await t.test('gRPC connections: 512', (t) => checkConnections(t, url, 512, GRPC));

  const transfers = [
    ['uploads', 'POST /v1/chunks', 4, 64 * MIB],
    ['fetches', 'POST /v1/chunks/fetch', 16, 16_384 * 32],
    ['archives', 'POST /v1/apps/game/releases', 2, 64 * GIB],
  ];
  for (const [what, line, running, maxBytes] of transfers) {
    await t.test(`${what}: ${running} of ${maxBytes} bytes run, and 1024 wait`, async (t) => {
      const tooLarge = dial(t, url, announce(line, token, maxBytes + 1));
      await until(() => tooLarge.heard, 'an answer');
      assert.equal(statusOf(tooLarge), 413);

      const sockets = await checkUnderWay(t, url, running + 1024, announce(line, token, maxBytes), /limit of 1024 waiting/);
      await until(() => countWith(sockets, 100) >= running, 'some to be asked for their bodies');
      assert.equal(countWith(sockets, 100), running);
    });
  }
});

test('calls that wait take two thirds of the descriptors, and one more is answered at once', async (t) => {
  const lodge = await newLodge(t, { store: 'sqlite' });
  await lodge.startMatcher({ through: ['prlimit', '--nofile=900'] });
  await lodge.startCluster();
  await lodge.deploy({ max_servers: 1, queue_timeout: '1h' });
  await lodge.createRoom('friday');
  const body = JSON.stringify({ name: 'queued' });
  const head = headOf('POST /v1/apps/game/rooms?wait=600', lodge.api.token, `Content-Length: ${body.length}`);
  await checkUnderWay(t, lodge.url, 600, head + body, /"pending"/);
});

test("an edge's connections take three eighths of its descriptors", async (t) => {
  const lodge = await newLodge(t);
  await lodge.startMatcher();
  const { host, frontPort } = await addEdge(lodge, 'eu-1', { through: ['prlimit', '--nofile=512'], args: ['--kernel=off'] });
  await checkConnections(t, `http://${host}:${frontPort}`, 192, HTTP);
});

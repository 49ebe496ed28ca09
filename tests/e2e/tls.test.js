// TLS from end to end, with Node's own as an independent peer. The matcher listens on loopback, and
// relays at addresses off it stand for the network.
import assert from 'node:assert/strict';
import { X509Certificate, createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { copyFileSync, existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import https from 'node:https';
import net from 'node:net';
import { join } from 'node:path';
import tls from 'node:tls';

import { newAuthority, openssl } from './lib/certificates.js';
import { Api, ask, newLodge, testInNamespace, until } from './lib/index.js';

const FAR = '192.0.2.1';
const PROXY = '192.0.2.9';

const test = (name, body) =>
  testInNamespace(name, { programs: ['openssl'], addresses: [FAR, PROXY] }, body);

const secretOf = (token) => token.split('.')[0];
const pinOf = (token) => token.split('.')[1];
const withWrongPin = (token) => `${secretOf(token)}.${randomBytes(32).toString('base64url')}`;
const count = (text, pattern) => text.split(pattern).length - 1;
const tlsFlags = ({ cert, key }) => ['--tls-cert', cert, '--tls-key', key];

/** Passes connections on to the matcher, from `host`, and keeps all that it carries. With `ends`,
 * a certificate, it is a proxy that ends TLS. */
async function startRelay(lodge, { host = FAR, ends } = {}) {
  const flows = [];
  const carry = (from, to) => {
    const pieces = [];
    flows.push(pieces);
    from.unref();
    from.on('data', (piece) => pieces.push(piece)).on('error', () => to.destroy());
    from.pipe(to);
  };
  const serve = (caller) => {
    const matcher = net.connect({ host: '127.0.0.1', port: lodge.port, localAddress: host });
    carry(caller, matcher);
    carry(matcher, caller);
  };
  const server = ends
    ? tls.createServer({ cert: readFileSync(ends.cert), key: readFileSync(ends.key) }, serve)
    : net.createServer(serve);
  await once(server.listen(0, host), 'listening');
  server.unref();
  const { port } = server.address();
  return {
    port,
    address: `${host}:${port}`,
    carried: () => Buffer.concat(flows.flat()),
  };
}

async function setUp(t, args = []) {
  const lodge = await newLodge(t);
  await lodge.startMatcher({ args });
  return { lodge, relay: await startRelay(lodge) };
}

async function setUpWithCertificate(t) {
  const lodge = await newLodge(t);
  const root = await newAuthority(lodge.folder('pki'));
  const site = await root.issue('site', { names: `IP:${FAR},DNS:localhost` });
  await lodge.startMatcher({ args: tlsFlags(site) });
  return { lodge, root, site, relay: await startRelay(lodge) };
}

async function connect(lodge, options) {
  const socket = tls.connect({ host: '127.0.0.1', port: lodge.port, rejectUnauthorized: false, ...options });
  await once(socket, 'secureConnect');
  return socket;
}

async function certificateOf(lodge, options) {
  const socket = await connect(lodge, options);
  const certificate = new X509Certificate(socket.getPeerCertificate().raw);
  socket.destroy();
  return certificate;
}

const listApps = (lodge, url, token, env) =>
  lodge.cli(['apps'], { env: { LODGE_URL: url, LODGE_TOKEN: token, ...env } });

/** Both a command and a cluster get in. */
async function assertAccepted(lodge, url, { change = (token) => token, env } = {}) {
  const { status, stderr } = await listApps(lodge, url, change(lodge.api.token), env);
  assert.equal(status, 0, stderr);
  return lodge.startCluster({ matcherUrl: url, token: change(await lodge.token('cluster')), env });
}

/** Both a command and a cluster end, saying why. */
async function assertRejected(lodge, url, reason, { change = (token) => token, env } = {}) {
  const token = change(await lodge.token('cluster'));
  const cluster = await lodge.startCluster({ matcherUrl: url, token, env, wait: false });
  for (const ending of [await cluster.ended(), await listApps(lodge, url, change(lodge.api.token), env)]) {
    assert.equal(ending.status, 1);
    assert.match(ending.stderr, reason);
  }
}

test('no token, build or log crosses the network in plain text', async (t) => {
  const { lodge, relay } = await setUp(t);
  const token = await lodge.token('cluster');
  const cluster = await lodge.startCluster({ matcherUrl: `http://${relay.address}`, token });
  const env = { LODGE_URL: relay.address };
  // Random bytes, since compression would hide any others.
  const asset = randomBytes(6_000_000);
  const deploy = await lodge.cli(['deploy', lodge.game({}, { asset })], { env });
  assert.equal(deploy.status, 0, deploy.stderr);

  const room = await lodge.createRoom('friday');
  await ask(room, 'log the-butler-did-it');
  await lodge.endRoom('friday');
  const folder = join(cluster.dataDir, 'servers', room.server);
  await until(() => !existsSync(folder), 'the log to be handed in');
  const logs = await lodge.cli(['logs', 'game', 'friday'], { env });
  assert.match(logs.stdout, /the-butler-did-it/);

  const samples = Array.from({ length: 60 }, (_, i) => asset.subarray(i * 100_000, i * 100_000 + 16));
  const tokens = [token, lodge.api.token].flatMap((whole) => whole.split('.'));
  const carried = relay.carried();
  assert.ok(carried.length > 2 * asset.length, 'the build crossed both ways');
  for (const text of [...tokens, ...samples, 'the-butler', 'HTTP/1.1']) assert.ok(!carried.includes(text));
  assert.doesNotMatch(lodge.matcher.output + cluster.output + deploy.stderr, /plain text|unencrypted/);

  // The same relay does see both when the token has no pin.
  const other = randomBytes(100_000);
  env.LODGE_TOKEN = secretOf(lodge.api.token);
  const plain = await lodge.cli(['deploy', lodge.game({}, { other })], { env });
  assert.equal(plain.status, 0, plain.stderr);
  assert.match(plain.stderr, /no pin.*unencrypted/);
  assert.ok(relay.carried().includes(env.LODGE_TOKEN));
  assert.ok(relay.carried().includes(other.subarray(50_000, 50_016)));
});

test("tokens end in the pin of the matcher's key, which is private and lasts", async (t) => {
  const { lodge, relay } = await setUp(t);
  const keyPath = join(lodge.matcher.dataDir, 'matcher.key');
  assert.equal(statSync(keyPath).mode & 0o777, 0o600);
  const key = (await certificateOf(lodge)).publicKey.export({ type: 'spki', format: 'der' });
  const pin = createHash('sha256').update(key).digest('base64url');
  assert.equal(pinOf(lodge.api.token), pin);
  await lodge.matcher.restart();
  assert.equal(pinOf(await lodge.token('backend')), pin);
  await assertAccepted(lodge, `https://${relay.address}`);
  await lodge.api.as(secretOf(lodge.api.token)).ok('GET', '/v1/apps');

  await lodge.matcher.stop();
  writeFileSync(keyPath, 'damaged');
  const { status, stderr } = await (await lodge.matcher.start({ wait: false })).ended();
  assert.equal(status, 1);
  assert.match(stderr, /matcher.key holds no certificate/);
  assert.equal(readFileSync(keyPath, 'utf8'), 'damaged');
});

test('TLS 1.2 and 1.3 are served beside plain HTTP, and nothing older', async (t) => {
  const { lodge } = await setUp(t);
  // Neither a stalled handshake nor a broken one holds up anyone else.
  for (const bytes of ['\x16', '\x16\x03\x01\x00\x05hello']) {
    const socket = net.connect(lodge.port, '127.0.0.1').on('error', () => {});
    socket.write(bytes);
    socket.unref();
  }
  for (const maxVersion of ['TLSv1.2', 'TLSv1.3']) {
    const socket = await connect(lodge, { maxVersion, ALPNProtocols: ['h2', 'http/1.1'] });
    assert.deepEqual([socket.getProtocol(), socket.alpnProtocol], [maxVersion, 'http/1.1']);
    socket.write('GET /healthz HTTP/1.1\r\nHost: a\r\n\r\nGET /healthz HTTP/1.0\r\n\r\n');
    assert.equal(count((await socket.toArray()).join(''), 'HTTP/1.1 200'), 2);
  }
  const old = { minVersion: 'TLSv1', maxVersion: 'TLSv1.1', ciphers: 'DEFAULT:@SECLEVEL=0' };
  await assert.rejects(connect(lodge, old), /alert protocol version/);
  await lodge.api.ok('GET', '/healthz');
});

test('a wrong pin or a wrong token is explained, and a stranger is sent nothing', async (t) => {
  const { lodge, root, site, relay } = await setUpWithCertificate(t);
  const wrongPin = /does not match the pin/;
  await assertRejected(lodge, relay.address, wrongPin, { change: withWrongPin });
  await assertRejected(lodge, relay.address, wrongPin, { change: (token) => token.slice(0, -5) });
  const unknown = (token) => `lodge_${'a'.repeat(40)}.${pinOf(token)}`;
  await assertRejected(lodge, relay.address, /does not know that token/, { change: unknown });

  // Only https:// lets an authority vouch for another key.
  const stranger = await startRelay(lodge, { ends: site });
  await assertRejected(lodge, `http://${stranger.address}`, wrongPin, { env: { SSL_CERT_FILE: root.cert } });
  await assertRejected(lodge, `https://${stranger.address}`, /pin.*certificate cannot be trusted/);
  assert.equal(stranger.carried().length, 0);
});

test('a pinned token never falls back to plain text', async (t) => {
  const { lodge } = await setUp(t);
  let heard = '';
  const server = net.createServer((socket) => {
    socket.on('error', () => {}).on('data', (piece) => (heard += piece));
    socket.end('HTTP/1.1 400 Bad Request\r\n\r\n');
  });
  await once(server.listen(0, FAR), 'listening');
  server.unref();
  const matcherUrl = `http://${FAR}:${server.address().port}`;

  const cluster = await lodge.startCluster({ matcherUrl, wait: false });
  await cluster.child.printed(/does not answer in TLS/);
  await cluster.stop();
  assert.equal((await listApps(lodge, matcherUrl, lodge.api.token)).status, 1);
  assert.match(heard, /http\/1.1/);
  assert.doesNotMatch(heard, /lodge_/);
});

test('a given certificate is trusted for its own hosts, and by its own authority', async (t) => {
  const { lodge, root, relay } = await setUpWithCertificate(t);
  const request = https.get(`https://${relay.address}/healthz`, { ca: readFileSync(root.cert), agent: false });
  assert.equal((await once(request, 'response'))[0].resume().statusCode, 200);

  const env = { SSL_CERT_FILE: root.cert };
  const url = `https://${relay.address}`;
  await assertAccepted(lodge, url, { change: secretOf, env });
  await assertAccepted(lodge, `https://localhost:${lodge.port}`, { change: secretOf, env });
  await assertAccepted(lodge, url, { change: withWrongPin, env });
  await assertRejected(lodge, url, /cannot be trusted.*local issuer/, { change: secretOf });
  const unnamed = `https://127.0.0.1:${lodge.port}`;
  await assertRejected(lodge, unnamed, /address mismatch/, { change: secretOf, env });

  const elsewhere = await root.issue('elsewhere', { names: 'DNS:lodge.example' });
  const { port } = await startRelay(lodge, { host: '127.0.0.1', ends: elsewhere });
  await assertRejected(lodge, `https://localhost:${port}`, /hostname mismatch/, { env });
});

test('a renewed certificate is served without a restart, and pins still hold', async (t) => {
  const { lodge, root, site, relay } = await setUpWithCertificate(t);
  const middle = await root.issue('middle');
  const renewed = await middle.issue('renewed', { names: `IP:${FAR}` });

  writeFileSync(site.cert, readFileSync(middle.cert, 'utf8') + readFileSync(renewed.cert, 'utf8'));
  await until(async () => {
    assert.equal((await certificateOf(lodge)).subject, 'CN=site');
    return /still serving the old certificate.*does not match/.test(lodge.matcher.output);
  }, 'the half-done renewal to be noticed');
  copyFileSync(renewed.key, site.key);
  await until(async () => (await certificateOf(lodge)).subject === 'CN=renewed', 'the new certificate');

  await assertAccepted(lodge, relay.address);
  const env = { SSL_CERT_FILE: root.cert };
  await assertAccepted(lodge, `https://${relay.address}`, { change: secretOf, env });
});

test('a renewal that comes a moment early is served once it is valid', async (t) => {
  const { lodge, root, site } = await setUpWithCertificate(t);
  const early = await root.issue('early', { names: `IP:${FAR}` });
  const folder = lodge.folder('ca', { index: '', serial: '01\n' });
  const config = `[ca]\ndefault_ca=it\n[it]\ndatabase=${folder}/index\nserial=${folder}/serial
new_certs_dir=${folder}\ndefault_md=sha256\npolicy=any\n[any]\ncommonName=supplied\n`;
  writeFileSync(join(folder, 'config'), config);
  const validFrom = new Date(Date.now() + 4000).toISOString().replace(/[-:T]|\.\d+/g, '');

  copyFileSync(early.key, site.key);
  const signer = ['-config', join(folder, 'config'), '-cert', root.cert, '-keyfile', root.key];
  const terms = ['-startdate', validFrom, '-days', '2', '-in', early.cert.replace(/crt$/, 'csr')];
  await openssl('ca', '-batch', '-notext', signer, terms, '-out', site.cert);
  await until(async () => (await certificateOf(lodge)).subject === 'CN=early', 'the new certificate');
});

test('certificates and flags that cannot work are refused at the start', async (t) => {
  const lodge = await newLodge(t);
  const root = await newAuthority(lodge.folder('pki'));
  const { cert, key } = await root.issue('site', { names: `IP:${FAR}` });
  const expired = await root.issue('expired', { names: `IP:${FAR}`, days: -1 });
  const [locked, cut] = [lodge.path('locked.key'), lodge.path('cut.crt')];
  await openssl('pkey', '-in', key, '-aes128', '-passout', 'pass:sesame', '-out', locked);
  writeFileSync(cut, readFileSync(cert).subarray(0, 200));

  for (const [args, status, reason] of [
    [tlsFlags({ cert, key: root.key }), 1, /root.key does not match the certificate in .*site.crt/],
    [tlsFlags({ cert: 'absent.crt', key }), 1, /absent.crt: No such file/],
    [tlsFlags({ cert, key: 'absent.key' }), 1, /absent.key: No such file/],
    [tlsFlags(expired), 1, /expired.crt expired at \d{4}-/],
    [tlsFlags({ cert, key: locked }), 1, /locked.key is encrypted/],
    [tlsFlags({ cert: key, key: cert }), 1, /site.key holds no certificate/],
    [tlsFlags({ cert, key: cert }), 1, /site.crt holds no private key/],
    [tlsFlags({ cert: cut, key }), 1, /cut.crt holds a damaged certificate/],
    [['--tls-cert', cert], 2, /--tls-cert and --tls-key go together/],
    [['--trusted-proxy', 'nginx'], 2, /`nginx` is not an IP address/],
    [['--trusted-proxy', '10.0.0.0/33'], 2, /up to 32/],
  ]) {
    const place = ['--data', lodge.path('data'), '--listen', '127.0.0.1:0'];
    const ending = await lodge.cli(['matcher', ...place, ...args]);
    assert.match(ending.stderr, reason);
    assert.equal(ending.status, status);
  }
});

test('off loopback, a plain link is refused and plain calls are warned of once', async (t) => {
  const { lodge, relay } = await setUp(t);
  await lodge.startCluster();
  await lodge.deploy();
  const far = new Api(`http://${relay.address}`, null);
  const guest = await far.ok('POST', '/v1/apps/game/login', {});
  await far.as(guest.token).ok('GET', '/v1/apps/game/rooms');
  assert.doesNotMatch(lodge.matcher.output, /plain text/);

  for (let i = 0; i < 3; i++) await far.as(lodge.api.token).ok('GET', '/v1/apps');
  const token = secretOf(await lodge.token('cluster'));
  const cluster = await lodge.startCluster({ matcherUrl: relay.address, token, wait: false });
  const { status, stderr } = await cluster.ended();
  assert.equal(status, 1);
  assert.match(stderr, /a link from 192.0.2.1 must use TLS/);
  await lodge.matcher.stop();
  assert.equal(count(lodge.matcher.output, 'plain text'), 1);
});

test('lodge up joins its own cluster at an address off loopback, and hides the key from games', async (t) => {
  const lodge = await newLodge(t, { user: true });
  const folder = lodge.folder('pki');
  const site = await (await newAuthority(folder)).issue('site', { names: `IP:${FAR}` });
  lodge.handOver(folder);
  const up = await lodge.startUp({ args: tlsFlags(site) });
  await up.stop();
  up.args[up.args.indexOf('--listen') + 1] = `${FAR}:${lodge.port}`;
  lodge.url = lodge.api.url = `http://${FAR}:${lodge.port}`;
  await up.start();
  await lodge.deploy();
  const room = await lodge.createRoom('friday');
  assert.match(await ask(room, `read ${site.cert}`), /BEGIN CERTIFICATE/);
  assert.match(await ask(room, `read ${site.key}`), /^error/);
});

test('a cluster joins through a trusted proxy that ends TLS', async (t) => {
  const { lodge } = await setUp(t, ['--trusted-proxy', PROXY]);
  const root = await newAuthority(lodge.folder('pki'));
  const ends = await root.issue('proxy', { names: `IP:${PROXY}` });
  const proxy = await startRelay(lodge, { host: PROXY, ends });
  await assertAccepted(lodge, `https://${proxy.address}`, { env: { SSL_CERT_FILE: root.cert } });
  await lodge.deploy();
  assert.doesNotMatch(lodge.matcher.output, /plain text/);
});

test("only a trusted proxy may pass on a caller's address", async (t) => {
  const { lodge, relay } = await setUp(t, ['--trusted-proxy', '192.0.2.8/30, 2001:db8:f::/48']);
  const proxy = await startRelay(lodge, { host: PROXY });
  await lodge.startCluster();
  await lodge.deploy({ access: { per_address: { logins: '1/h' } } });

  for (const [via, forwarded, isNew] of [
    [relay, '203.0.113.1', true],
    [relay, '203.0.113.2', false],
    [proxy, '203.0.113.1', true],
    [proxy, '203.0.113.2, 203.0.113.1', false],
    [proxy, '203.0.113.1, 192.0.2.11,2001:db8:f::1', false],
    [proxy, ['203.0.113.2', '203.0.113.1'], false],
    [proxy, '203.0.113.1:50000', false],
    [proxy, '::ffff:203.0.113.1', false],
    [proxy, '203.0.113.1, 192.0.2.12', true],
    [proxy, '2001:db8:1::1', true],
    [proxy, '[2001:db8:1::2]:443', false],
    [proxy, '', true],
    [proxy, '203.0.113.2, unknown', false],
    [proxy, '203.0.113.2', true],
  ]) {
    const headers = { 'x-forwarded-for': forwarded };
    const { status } = await new Api(`http://${via.address}`).post('/v1/apps/game/login', {}, { headers });
    assert.equal(status, isNew ? 200 : 429, `${forwarded} through ${via.address}`);
  }
});

test('a duplicate name is told to the cluster, and logged once however often it tries', async (t) => {
  const { lodge, relay } = await setUp(t);
  const { name } = await lodge.startCluster({ matcherUrl: relay.address });
  for (let i = 0; i < 3; i++) {
    const twin = await lodge.startCluster({ name, matcherUrl: relay.address, wait: false });
    assert.match((await twin.ended()).stderr, /another cluster named cluster-1 is connected/);
  }
  await lodge.matcher.stop();
  assert.equal(count(lodge.matcher.output, 'refused cluster'), 1);
});

test('a cluster of an unsupported version is told which ones the matcher speaks', async (t) => {
  const { lodge } = await setUp(t);
  const headers = {
    authorization: `Bearer ${await lodge.token('cluster')}`,
    connection: 'Upgrade',
    upgrade: 'websocket',
    'sec-websocket-version': 13,
    'sec-websocket-key': randomBytes(16).toString('base64'),
  };
  const request = https.get(`https://127.0.0.1:${lodge.port}/v1/link`, { headers, rejectUnauthorized: false });
  const [, socket] = await once(request, 'upgrade');
  const hello = Buffer.from(JSON.stringify({ hello: { version: 999 } }));
  socket.write(Buffer.concat([Buffer.from([0x81, 0x80 | hello.length, 0, 0, 0, 0]), hello]));
  assert.match((await socket.toArray()).join(''), /unsupported_version.*speaks version 999.*upgrade the older/);
});

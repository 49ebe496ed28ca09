// Images that come from a registry or an archive, and the matcher's own registry.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';

import { imageGame, saveImage, testWithImages, writeImage } from './lib/images.js';
import { ask, puppetEnv, startLodge, until } from './lib/index.js';
import { buildPath } from './lib/paths.js';
import { skopeo, startRegistry } from './lib/registry.js';
import { startTappedCluster } from './lib/tap.js';

const RELEASES = '/v1/apps/game/releases';
const config = { Cmd: ['/puppet', '--udp', '7777'], ExposedPorts: { '7777/udp': {} } };

function imageWith(lodge, motd, options) {
  return writeImage(lodge.path(`image-${motd}`), { config, files: { motd }, ...options });
}

function deploy(lodge, image, manifest) {
  return lodge.cli(['deploy', lodge.game({ image, command: null, ...manifest })]);
}

async function motdOf(lodge, name) {
  return ask(await lodge.createRoom(name), 'read /motd');
}

testWithImages('a tag is pinned to its digest, and layers are kept once', async (t) => {
  const lodge = await startLodge(t);
  const registry = await startRegistry(lodge);
  const name = await registry.push(imageWith(lodge, 'first'), 'studio/game:1', '--format=v2s2');
  const { Digest } = JSON.parse(await skopeo('inspect', '--tls-verify=false', `docker://${name}`));
  const { status, stderr } = await deploy(lodge, name);
  assert.equal(status, 0, stderr);
  assert.ok(stderr.includes(`${registry.host}/studio/game@${Digest}`), stderr);
  assert.ok((await lodge.api.ok('GET', `${RELEASES}/1`)).manifest.includes(Digest));

  await registry.push(imageWith(lodge, 'second'), 'studio/game:1');
  assert.equal(await motdOf(lodge, 'a'), 'first');
  await lodge.api.ok('POST', RELEASES, { manifest: `app: game\nimage: ${name}\nports:` });
  assert.equal(await motdOf(lodge, 'b'), 'second');
  assert.equal(readdirSync(join(lodge.up.dataDir, 'cluster/layers')).length, 4);

  assert.match((await deploy(lodge, `${name}@${Digest}`)).stderr, /; 0 bytes of it was new/);
  assert.equal(await motdOf(lodge, 'c'), 'first');
});

testWithImages("a login comes from a secret or from Docker's file, and is kept nowhere", async (t) => {
  const lodge = await startLodge(t, { apart: true });
  const registry = await startRegistry(lodge, { login: 'studio:hun:ter 2' });
  const name = await registry.push(imageWith(lodge, 'private'), 'game:1');
  const manifest = { registry: { username: 'studio', password: '${secret.PULL}' } };
  const setPassword = (value) => lodge.api.ok('PUT', '/v1/apps/game/secrets/PULL', { value });

  assert.match((await deploy(lodge, name)).stderr, /the registry wants credentials/);
  assert.match((await deploy(lodge, name, manifest)).stderr, /secret PULL, which is not set/);
  await setPassword('wrong');
  assert.match((await deploy(lodge, name, manifest)).stderr, /refused the credentials/);
  await setPassword('hun:ter 2');
  assert.equal((await deploy(lodge, name, manifest)).status, 0);

  const auth = Buffer.from('studio:hun:ter 2').toString('base64');
  const auths = { [`http://${registry.host}/v2/`]: { auth } };
  lodge.folder('home', { '.docker/config.json': JSON.stringify({ auths }) });
  assert.equal((await deploy(lodge, name)).status, 0);
  const search = lodge.spawn('grep', ['-rlF', auth, lodge.matcher.dataDir, lodge.clusters[0].dataDir]);
  assert.equal((await search.ended()).stdout, '');

  const withToken = { [registry.host]: { auth: Buffer.from('nobody:').toString('base64'), identitytoken: 'any' } };
  lodge.folder('home', { '.docker/config.json': JSON.stringify({ auths: withToken }) });
  assert.match((await deploy(lodge, name)).stderr, /is an identity token[^]*the registry wants credentials/);
});

testWithImages('a tag is looked up again if the registry hangs up', async (t) => {
  const lodge = await startLodge(t);
  let lookupCount = 0;
  const registry = createServer((request, reply) => {
    if (!request.url.includes('/manifests/')) reply.setHeader('connection', 'close').end('{}');
    else if (++lookupCount === 1) request.socket.resetAndDestroy();
    else reply.writeHead(404, { 'content-type': 'application/json' }).end('{"errors": [{"code": "MANIFEST_UNKNOWN"}]}');
  });
  await once(registry.listen(0, '127.0.0.1'), 'listening');
  t.after(() => registry.close().closeAllConnections());
  assert.match((await deploy(lodge, `127.0.0.1:${registry.address().port}/game`)).stderr, /the image was not found/);
});

testWithImages('an image that is missing, damaged or for another CPU fails with the cause', async (t) => {
  const lodge = await startLodge(t);
  const registry = await startRegistry(lodge);
  const foreign = imageWith(lodge, 'foreign', { architecture: 's390x' });
  const archive = saveImage(foreign, lodge.path('foreign.tar'));
  writeFileSync(lodge.path('cut.tar'), readFileSync(archive).subarray(0, 100_000));
  const closed = `127.0.0.1:${(await lodge.claimPorts(1)).first}/game`;

  for (const [image, cause] of [
    [await registry.push(foreign, 'game:s390x'), /another CPU.*linux\/s390x/],
    [archive, /another CPU.*linux\/s390x/],
    [`${registry.host}/game:none`, /game:none could not be pulled: the image was not found/],
    [`${registry.host}/Game`, /must be lowercase/],
    [closed, /connection refused/],
    ['game.tar', /game\.tar: No such file/],
    ['../cut.tar', /not a whole archive/],
  ]) {
    const { status, stderr } = await deploy(lodge, image);
    assert.equal(status, 1);
    assert.match(stderr, cause);
  }
  assert.deepEqual(await lodge.api.list('/v1/apps'), []);
});

testWithImages('an archive or a layout deploys, and a small change to a layer sends little', async (t) => {
  const lodge = await startLodge(t);
  const assets = randomBytes(4 << 20);
  const imageOf = (motd) => imageWith(lodge, motd, { files: { assets, motd } });

  const plain = readFileSync(saveImage(imageOf('saved'), lodge.path('plain.tar')));
  const folder = lodge.game({ image: 'game.tgz', command: null }, { 'game.tgz': gzipSync(plain) });
  assert.match((await lodge.deployFolder(folder)).stderr, /The upload has 1 file,/);
  assert.equal(await motdOf(lodge, 'a'), 'saved');

  await skopeo('copy', `oci:${imageOf('zipped')}`, `oci-archive:${lodge.path('oci.tar')}`);
  assert.match((await deploy(lodge, '../oci.tar')).stderr, /KiB of it was new/);
  assert.equal(await motdOf(lodge, 'b'), 'zipped');

  assert.doesNotMatch((await deploy(lodge, imageOf('layout'))).stderr, /Making the image/);
  assert.equal(await motdOf(lodge, 'c'), 'layout');
});

testWithImages("EXPOSE gives way to the manifest's own ports and network", async (t) => {
  const lodge = await startLodge(t);
  const image = imageWith(lodge, 'exposed');
  const env = { EMPTY: '', NUMBER: '1.10', WORD: 'null', LINES: 'a: "b",\n#c' };
  await deploy(lodge, image, { env });
  const { EMPTY, NUMBER, WORD, LINES, PORT } = await puppetEnv(await lodge.createRoom('a'));
  assert.deepEqual({ EMPTY, NUMBER, WORD, LINES, PORT }, { ...env, PORT: '7777' });

  const command = ['/puppet', '--udp', '${PORT}'];
  for (const [name, own] of Object.entries({ b: { network: 'host' }, c: { ports: [{ name: 'own' }] } })) {
    assert.equal((await deploy(lodge, image, { command, ...own })).status, 0);
    const room = await lodge.createRoom(name);
    assert.equal((await puppetEnv(room)).PORT, String(room.ports[0].port));
  }
  const clash = await lodge.cli(['deploy', lodge.game({ image, ports: [{ name: 'own' }] }), '--protocol', 'ws']);
  assert.equal(clash.status, 2);
});

async function pullWithContainerd(lodge, reference, login) {
  const folder = lodge.folder('containerd', {
    'config.toml': `version = 2
      disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]`,
  });
  const address = ['--address', join(folder, 'socket')];
  const places = ['config.toml', 'root', 'state'].flatMap((name) => [
    `--${name.replace('.toml', '')}`,
    join(folder, name),
  ]);
  const daemon = lodge.spawn('containerd', [...address, ...places]);
  await until(() => existsSync(address[1]), 'containerd');
  const pull = ['images', 'pull', '--plain-http', '--user', login, reference];
  const result = await lodge.spawn('ctr', [...address, ...pull]).ended();
  await daemon.stop();
  return result;
}

testWithImages("the matcher's registry serves an app's images to those who may have them", async (t) => {
  const lodge = await startLodge(t);
  for (const motd of ['first', 'second'])
    await lodge.deployFolder(imageGame(lodge, {}, { files: { motd } }));
  await lodge.api.ok('PUT', '/v1/apps/game/tags/stable', { release: 1 });
  await lodge.deployFolder(imageGame(lodge, { app: 'Other_' }));
  const host = new URL(lodge.url).host;
  const cluster = await lodge.token('cluster');
  const get = (path, password = cluster, method = 'GET') => {
    const authorization = `Basic ${Buffer.from(`any:${password}`).toString('base64')}`;
    return lodge.api.request(method, `/v2/${path}`, undefined, { headers: { authorization } });
  };
  const digestOf = async (name) =>
    (await get(`game/manifests/${name}`, cluster, 'HEAD')).headers['docker-content-digest'];

  const [first, second] = [await digestOf(1), await digestOf(2)];
  const { build } = await lodge.api.ok('GET', `${RELEASES}/1`);
  assert.notEqual(first, second);
  const names = ['stable', build, first, 'latest', 3, 'none'];
  const expected = [first, first, first, second, undefined, undefined];
  assert.deepEqual(await Promise.all(names.map(digestOf)), expected);
  await lodge.api.ok('PUT', '/v1/apps/game/tags/beta', { release: 2 });
  const next = (last) => `</v2/game/tags/list?n=2&last=${last}>; rel="next"`;
  for (const [query, tags, link] of [
    ['', ['1', '2', 'beta', 'latest', 'stable']],
    ['?n=2', ['1', '2'], next('2')],
    ['?n=2&last=2', ['beta', 'latest'], next('latest')],
    ['?n=2&last=c', ['latest', 'stable']],
    ['?n=0', []],
  ]) {
    const { body, headers } = await get(`game/tags/list${query}`);
    assert.deepEqual([body.tags, headers.link], [tags, link]);
  }
  assert.equal((await get('game/tags/list?n=all')).status, 400);

  const copy = lodge.path('copy');
  const access = ['--src-tls-verify=false', '--src-creds', `any:${lodge.api.token}`];
  await skopeo('copy', ...access, `docker://${host}/game:stable`, `dir:${copy}`);
  const top = JSON.parse(readFileSync(join(copy, 'manifest.json'))).layers.at(-1);
  assert.ok(readFileSync(join(copy, top.digest.slice('sha256:'.length))).includes('first'));
  const pulled = await pullWithContainerd(lodge, `${host}/game@${second}`, `any:${cluster}`);
  assert.equal(pulled.status, 0, pulled.stderr);

  const head = await get(`game/blobs/${top.digest}`, cluster, 'HEAD');
  assert.equal(Number(head.headers['content-length']), top.size);
  const other = `app__${Buffer.from('Other_').toString('hex')}`;
  const otherAdmin = await lodge.token('admin', 'Other_');
  assert.equal((await get(`${other}/manifests/1`, otherAdmin)).status, 200);
  assert.equal((await get(`${other}/blobs/${top.digest}`, otherAdmin)).status, 404);
  assert.equal((await get('game/manifests/1', otherAdmin)).status, 404);
  for (const password of ['', 'lodge_pull_0', await lodge.token('backend')])
    assert.equal((await get('game/manifests/1', password)).status, 401);

  const hash = async (input) =>
    (await lodge.spawn('b2sum', ['-l256'], { input }).ended()).stdout.split(' ')[0];
  const password = `lodge_pull_${await hash(`pull images with ${await hash(cluster.split('.')[0])}`)}`;
  assert.equal((await get('game/manifests/1', password)).status, 200);
  assert.equal((await lodge.api.as(password).get(`/v1/builds/${build}`)).status, 401);
  assert.equal((await lodge.api.as(cluster).post('/v1/chunks', Buffer.alloc(0))).status, 403);
});

testWithImages('a manifest is served as it is stored, whatever size its index gives it', async (t) => {
  const lodge = await startLodge(t);
  for (const size of [50_000_000, 7]) {
    const layout = writeImage(lodge.game(), { config });
    const index = JSON.parse(readFileSync(join(layout, 'index.json')));
    const [described] = index.manifests;
    writeFileSync(join(layout, 'index.json'), JSON.stringify({ ...index, manifests: [{ ...described, size }] }));
    await lodge.deployFolder(layout);
    const [{ build }] = await lodge.api.list(RELEASES);
    const { number } = await lodge.api.ok('POST', RELEASES, { build, manifest: 'app: game\nimage: game.tar' });

    const { text } = await lodge.api.get(`/v2/game/manifests/${number}`);
    assert.equal(text, readFileSync(join(layout, 'blobs', described.digest.replace(':', '/')), 'utf8'));
    await until(async () => (await lodge.api.ok('GET', `${RELEASES}/${number}`)).state !== 'proving');
  }
});

async function checkRanges(lodge, digest, bytes) {
  const path = `/v2/game/blobs/${digest}`;
  const size = bytes.length;
  const third = Math.floor(size / 3);
  const check = async (headers, status, range, expected) => {
    const authorization = `Bearer ${lodge.api.token}`;
    const reply = await fetch(lodge.url + path, { headers: { authorization, ...headers } });
    const body = Buffer.from(await reply.arrayBuffer());
    assert.deepEqual([reply.status, reply.headers.get('content-range')], [status, range], headers.range);
    assert.ok(body.equals(expected), `${headers.range} gave other bytes`);
  };

  for (const [range, first, end] of [
    ['0-', 0, size],
    ['0-0', 0, 1],
    [`${third}-`, third, size],
    [`${third}-${2 * third}`, third, 2 * third + 1],
    [`${size - 1}-${2 * size}`, size - 1, size],
    ['-7', size - 7, size],
    [`-${size + 1}`, 0, size],
  ])
    await check({ range: `bytes=${range}` }, 206, `bytes ${first}-${end - 1}/${size}`, bytes.subarray(first, end));
  for (const range of ['bytes=0-1,4-5', 'bytes=5-4', 'bytes=-', 'bytes=5', 'bytes=a-', 'lines=1-2'])
    await check({ range }, 200, null, bytes);
  await check({ range: 'bytes=1-', 'if-range': '"any"' }, 200, null, bytes);
  for (const range of [`bytes=${size}-`, 'bytes=-0']) {
    const { status, headers } = await lodge.api.get(path, { headers: { range } });
    assert.deepEqual([status, headers['content-range']], [416, `bytes */${size}`]);
  }
}

testWithImages("the matcher's registry also serves an image with the helper on top", async (t) => {
  const lodge = await startLodge(t, { apart: true });
  for (const User of ['game', 'nobody'])
    await lodge.deployFolder(imageGame(lodge, {}, { config: { User, StopSignal: 'SIGINT' } }));
  const { build } = await lodge.api.ok('GET', `${RELEASES}/1`);

  const { cluster, tap } = await startTappedCluster(t, lodge, { region: 'far' });
  let helper;
  tap.edit = ({ welcome }) => (helper ??= welcome?.helper);
  await cluster.restart();
  const hex = (await until(() => helper, 'a welcome')).slice('sha256:'.length);
  const name = `${new URL(lodge.url).host}/game:${build}-helper-${hex.slice(0, 16)}`;
  const login = `any:${lodge.api.token}`;

  const copy = lodge.path('copy');
  const access = ['--src-tls-verify=false', '--src-creds', login];
  await skopeo('copy', ...access, `docker://${name}`, `dir:${copy}`);
  const read = (file) => JSON.parse(readFileSync(join(copy, file.replace('sha256:', ''))));
  const manifest = read('manifest.json');
  assert.equal(manifest.layers.at(-1).digest, helper);
  const { Entrypoint, User, StopSignal } = read(manifest.config.digest).config;
  assert.deepEqual([Entrypoint, User, StopSignal], [['/.lodge/lodge-helper'], undefined, undefined]);
  execFileSync('tar', ['-xf', hex], { cwd: copy });
  assert.ok(readFileSync(join(copy, Entrypoint[0])).equals(readFileSync(buildPath('lodge-helper'))));

  const pulled = await pullWithContainerd(lodge, name, login);
  assert.equal(pulled.status, 0, pulled.stderr);
  const ofAnother = `/v2/game/manifests/${build}-helper-${'0'.repeat(16)}`;
  assert.equal((await lodge.api.get(ofAnother)).status, 404);

  // A stored layer of many chunks, the helper's layer, and a document that is made on request.
  for (const { digest } of [manifest.layers[0], manifest.layers.at(-1), manifest.config])
    await checkRanges(lodge, digest, readFileSync(join(copy, digest.slice('sha256:'.length))));
});

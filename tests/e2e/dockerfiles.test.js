// Images that a cluster builds from a Dockerfile during a deploy.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { baseLayer, programLayer, testWithImages, writeImage } from './lib/images.js';
import { ask, newLodge, parentOf, PUPPET, puppetEnv, run, startLodge, until } from './lib/index.js';
import { skopeo, startRegistry } from './lib/registry.js';

const BASE = 'FROM scratch\nADD base.tar puppet.tar /\n';
const SERVE = 'EXPOSE 7777/udp\nCMD ["/puppet", "--udp", "7777"]\n';
const DEPLOY = '/v1/apps/game/releases';
/** No other run on the machine has this command. */
const SLEEP = `sleep 86.${process.pid}`;

function context(lodge, name, steps, files = {}) {
  const layers = { 'base.tar': baseLayer(), 'puppet.tar': programLayer({ puppet: PUPPET }) };
  return lodge.folder(name, { Dockerfile: BASE + steps, ...layers, ...files });
}

const portsOf = (room) => room.ports.map(({ name, protocol }) => `${name} ${protocol}`);
const sleepers = () => execFileSync('ps', ['-eo', 'args']).toString().split('\n').filter((line) => line === SLEEP);

testWithImages('a folder with only a Dockerfile deploys, with its ports from EXPOSE', async (t) => {
  const lodge = await startLodge(t, { env: { CLUSTER_SECRET: 'hunter2' } });
  const steps = `COPY . /context
    RUN echo "built $((6 * 7))" && env > /build-env && ls -R /context > /listed && rm /usr/bin/id
    RUN ! cat ${lodge.up.dataDir}/admin.token
    ENV MAP=dust
    EXPOSE 80 7777/udp
    COPY motd /motd
    CMD ["/puppet", "--tcp", "80", "--udp", "7777"]`;
  const folder = context(lodge, 'game', steps, {
    '.dockerignore': '.env\nDockerfile\nassets\n!assets/maps/*.map\n',
    '.env': 'KEY=secret',
    'assets/art.psd': 'large',
    'assets/maps/dust.map': 'sand',
    motd: 'first',
  });
  assert.match((await lodge.cli(['deploy', folder])).stderr, /a Dockerfile and no lodge.yaml.*--app/);

  const first = await lodge.cli(['deploy', folder, '--app', 'game']);
  assert.equal(first.status, 0, first.stderr);
  assert.match(first.stderr, /^built 42$/m);
  assert.match(first.stderr, /The upload has 6 files/);
  const room = await lodge.createRoom('first');
  assert.deepEqual(portsOf(room), ['game udp', 'port-80 tcp']);
  assert.equal(await ask(room.ports[1], 'ping'), 'pong');
  assert.equal((await puppetEnv(room)).MAP, 'dust');
  assert.equal(await ask(room, 'read /usr/bin/id'), 'error: ENOENT');
  assert.doesNotMatch(await ask(room, 'read /build-env'), /hunter2/);
  const listed = await ask(room, 'read /listed');
  assert.match(listed, /dust\.map/);
  assert.doesNotMatch(listed, /art\.psd/);

  writeFileSync(join(folder, 'motd'), 'second');
  const second = await lodge.cli(['deploy', folder, '--app', 'game', '--protocol', 'ws']);
  assert.match(second.stderr, /Using cache/);
  const other = await lodge.createRoom('second');
  assert.deepEqual(portsOf(other), ['game ws', 'port-7777 udp']);
  assert.equal(await ask(other.ports[1], 'read /motd'), 'second');
  assert.equal(await ask(room, 'read /motd'), 'first');
  assert.deepEqual(readdirSync(join(lodge.up.dataDir, 'cluster/images')), ['apps']);
});

testWithImages('a Dockerfile takes build args, and a base that needs a login', async (t) => {
  const lodge = await startLodge(t, { apart: true });
  const registry = await startRegistry(lodge, { login: 'studio:hunter2' });
  const base = await registry.push(writeImage(lodge.path('base')), 'base:1');
  await lodge.api.ok('PUT', '/v1/apps/game/secrets/PULL', { value: 'hunter2' });
  const manifest = {
    command: null,
    dockerfile: 'docker/server.in',
    build_args: { BASE: base, MOTD: 'it is "$HOME" & more' },
  };
  const files = {
    'docker/server.in': `ARG BASE\nFROM $BASE\nARG MOTD\nRUN printf %s "$MOTD" > /motd\n${SERVE}`,
  };
  const login = { host: registry.host, username: 'studio', password: '${secret.PULL}' };
  await lodge.deploy({ ...manifest, registry: login }, files);
  assert.equal(await ask(await lodge.createRoom('friday'), 'read /motd'), 'it is "$HOME" & more');

  const stranger = await lodge.cli(['deploy', lodge.game({ ...manifest, app: 'other' }, files)]);
  assert.match(stranger.stderr, /did not build: the registry wants credentials/);
});

testWithImages("an image in the machine's own store serves as a base, or as it is", async (t) => {
  const lodge = await newLodge(t);
  const places = `graphroot = "${lodge.path('store')}"\nrunroot = "${lodge.path('store-run')}"`;
  const settings = lodge.folder('settings', { store: `[storage]\ndriver = "vfs"\n${places}` });
  const env = { CONTAINERS_STORAGE_CONF: join(settings, 'store') };
  const base = writeImage(lodge.path('base'), { files: { motd: 'local' } });
  const copy = ['copy', `oci:${base}`, 'containers-storage:localhost/base'];
  assert.equal((await lodge.spawn('skopeo', copy, { env }).ended()).status, 0);
  await lodge.startUp({ env });

  const Dockerfile = `FROM localhost/base\nRUN echo built >> /motd\n${SERVE}`;
  await lodge.deploy({ command: null, dockerfile: 'Dockerfile' }, { Dockerfile });
  assert.equal(await ask(await lodge.createRoom('a'), 'read /motd'), 'localbuilt\n');
  await lodge.deploy({ command: ['/puppet', '--udp', '${PORT}'], image: 'localhost/base' });
  assert.equal(await ask(await lodge.createRoom('b'), 'read /motd'), 'local');

  const missing = lodge.folder('missing', { Dockerfile: 'FROM localhost/none' });
  const { stderr } = await lodge.cli(['deploy', missing, '--app', 'game']);
  assert.match(stderr, /localhost\/none could not be taken from this machine's store[^]*blocked/);
});

testWithImages('a Dockerfile that fails says why, and the live release stays', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy();
  const elsewhere = lodge.path('elsewhere.tar');
  await skopeo('copy', `oci:${writeImage(lodge.path('other'))}`, `oci-archive:${elsewhere}`);
  for (const [name, dockerfile, cause] of [
    ['step', `${BASE}RUN echo no compiler >&2; exit 3`, /no compiler\n[^]*did not build.*status 3/],
    ['copy', `${BASE}COPY missing /`, /did not build.*missing.*no such file/],
    ['syntax', 'FORM scratch', /did not build/],
    ['path', `FROM oci-archive:${elsewhere}\n${SERVE}`, /did not build.*rejected/],
  ]) {
    const folder = context(lodge, name, '', { Dockerfile: dockerfile });
    const { status, stderr } = await lodge.cli(['deploy', folder, '--app', 'game']);
    assert.equal(status, 1);
    assert.match(stderr, cause);
  }
  assert.match((await lodge.cli(['check', lodge.game({ dockerfile: 'no' })])).stderr, /No such/);
  assert.equal((await lodge.api.list(DEPLOY)).length, 1);
});

testWithImages('an archive with a Dockerfile deploys through the API', async (t) => {
  const lodge = await startLodge(t);
  const pack = (name) => execFileSync('tar', ['-cC', lodge.dir, name], { maxBuffer: 2 ** 30 });

  context(lodge, 'good', 'EXPOSE 7777\nCMD ["/puppet", "--udp", "7777"]');
  const release = await lodge.api.ok('POST', `${DEPLOY}?protocol=udp`, pack('good'));
  assert.equal(release.state, 'live');
  assert.equal(await ask(await lodge.createRoom('friday'), 'ping'), 'pong');

  context(lodge, 'bad', 'RUN echo "broken $((1 + 1))"; false');
  const { status, body } = await lodge.api.post(DEPLOY, pack('bad'));
  assert.deepEqual([status, body.error.code], [502, 'image_failed']);
  assert.match(body.error.log, /broken 2/);

  const outside = { Dockerfile: { link: join(lodge.up.dataDir, 'admin.token') } };
  lodge.folder('linked', { ...outside, 'lodge.yaml': 'app: game\ndockerfile: Dockerfile' });
  assert.match((await lodge.api.post(DEPLOY, pack('linked'))).body.error.message, /outside/);
});

testWithImages('a build ends with its deploy, or with its cluster, and leaves nothing', async (t) => {
  const lodge = await startLodge(t, { apart: true });
  const [cluster] = lodge.clusters;
  const job = join(cluster.dataDir, 'images/job');
  const folder = context(lodge, 'slow', `RUN echo "begun $((1 + 1))"; ${SLEEP}`);
  const begin = async () => {
    const deploy = lodge.spawnCli(['deploy', folder, '--app', 'game']);
    await deploy.printed(/begun 2/);
    await until(() => sleepers().length === 1, 'the step to run');
    return deploy;
  };

  await (await begin()).stop('SIGINT');
  await until(() => sleepers().length === 0 && !existsSync(job), 'the job to end');

  const deploy = await begin();
  await cluster.kill();
  assert.match((await deploy.ended()).stderr, /lost touch with the cluster/);
  await until(() => lodge.processes().every(({ name }) => name === 'lodge'), 'buildah to end');
  await until(() => sleepers().length === 0, 'the step to end with it');
  assert.doesNotMatch((await run('runc', ['list'])).stdout, new RegExp(lodge.dir));
  assert.ok(!readFileSync('/proc/self/mounts', 'utf8').includes(lodge.dir));
  await cluster.start();
  assert.deepEqual(readdirSync(join(cluster.dataDir, 'images')), ['apps']);

  // Without the chance to tidy up after itself.
  await until(() => lodge.isConnected(cluster.name));
  await begin();
  const [step] = readdirSync(join(job, 'steps'));
  const cgroups = Object.values(JSON.parse(readFileSync(join(job, 'steps', step, 'state.json'))).cgroup_paths);
  assert.ok(cgroups.some(existsSync));
  const first = lodge.processes().find(({ name, pid }) => name === 'buildah' && parentOf(pid) === cluster.pid);
  process.kill(first.pid, 'SIGKILL');
  await until(() => !existsSync(job), 'the job to end');
  assert.deepEqual(cgroups.filter(existsSync), []);
});

testWithImages('with no cluster that can build, the deploy says what one needs', async (t) => {
  const lodge = await newLodge(t, { user: true });
  await lodge.startMatcher();
  const deploy = () => lodge.cli(['deploy', context(lodge, 'game', SERVE), '--app', 'game']);
  assert.match((await deploy()).stderr, /no cluster is connected/);
  await lodge.startCluster({ name: 'laptop' });
  assert.match((await deploy()).stderr, /on laptop, building a Dockerfile takes root/);
});

testWithImages('`lodge init` writes a manifest for a Dockerfile', async (t) => {
  const lodge = await newLodge(t);
  const folder = lodge.folder('arena', { Dockerfile: 'FROM scratch', 'start.sh': '#!/bin/sh' });
  assert.match((await lodge.cli(['init', folder])).stdout, /Found a Dockerfile/);
  assert.match(readFileSync(join(folder, 'lodge.yaml'), 'utf8'), /^dockerfile: Dockerfile$/m);
  assert.match((await lodge.cli(['check', folder])).stdout, /is good/);
  assert.match((await lodge.cli(['check', folder, '--app', 'x'])).stderr, /is for the app arena/);
});

// The limits of the services' flags, each at its figure and one past it.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { checkBounds, KIB, listOf, MIB, ofBytes, ofCharacters } from './lib/bounds.js';
import { newAuthority } from './lib/certificates.js';
import { newLodge } from './lib/index.js';

const loopbacks = (count) => listOf(count, (i) => `127.0.${i >> 8}.${(i & 255) || 1}`).join();
const domainOf = (length) => `${'a.'.repeat(90).padEnd(length - '.test'.length, 'a')}.test`;

/** In `a: VALUE`, the key has a byte; and it, its value and their mapping count one more each. */
const FLEET_OVERHEAD = 4;

/** Each is [flag, its least, its most, the flag's value for a number]. */
const FLAGS = [
  ['priority', -1_000_000, 1_000_000],
  ['display-name', 1, 64, ofCharacters],
  ['cpu', 1, 100_000_000, (n) => `${n}m`],
  ['memory', MIB, 2 ** 50],
  ['keep-releases', 0, 1_000_000],
  ['max-flows', 1, 10_000_000],
  ['source', null, 8, loopbacks],
  ['trusted-proxy', null, 256, loopbacks],
  ['domain', null, 189, domainOf],
  ['dns-answers', 1, 8],
  ['dns-api', null, 8, loopbacks],
].map(([name, least, most, valueOf = String]) => ({ name, least, most, given: (n) => `--${name}=${valueOf(n)}` }));

async function allAt(lodge, end) {
  const { first } = await lodge.claimPorts(3);
  const edge = [`--edge-listen=127.0.0.1:${first}`, `--edge-ports=${first + 1}-${first + 2}`, '--kernel=off'];
  return [...edge, '--acme=off', ...FLAGS.map((flag) => flag.given(flag[end] ?? flag.most))];
}

for (const [end, step] of [['least', -1], ['most', 1]]) {
  test(`Lodge starts with every flag at its ${end}, and with none beyond`, async (t) => {
    const lodge = await newLodge(t);
    const args = await allAt(lodge, end);
    for (const flag of FLAGS.filter((each) => each[end] !== null)) {
      const changed = args.map((word) => (word.startsWith(`--${flag.name}=`) ? flag.given(flag[end] + step) : word));
      const { status, stderr } = await lodge.cli(['up', `--listen=127.0.0.1:${lodge.port}`, '--public-host=127.0.0.1', ...changed]);
      assert.equal(status, 2, stderr);
      assert.match(stderr, new RegExp(`^error: --${flag.name}\\b`));
    }
    await lodge.startUp({ args });
    const [{ clusters }] = await lodge.api.list('/v1/regions');
    assert.equal(clusters[0].priority, FLAGS[0][end]);
  });
}

test('Lodge starts with the largest files that its flags take, and with none larger', async (t) => {
  const lodge = await newLodge(t);
  const paths = await (await newAuthority(lodge.folder('authority'))).issue('lodge', { names: 'IP:127.0.0.1' });
  const [cert, key] = [paths.cert, paths.key].map((path) => readFileSync(path, 'utf8'));
  const files = [
    ['tls-cert', MIB, (n) => cert.padEnd(n, '\n'), /1 MiB/],
    ['tls-key', MIB, (n) => key.padEnd(n, '\n'), /1 MiB/],
    ['allocator-ca', 100, (n) => cert.repeat(n), /limit of 100/],
  ];
  const argsWith = (larger) =>
    files.map(([flag, most, textOf]) => {
      const name = `${flag}-${larger}.pem`;
      return `--${flag}=${join(lodge.folder('files', { [name]: textOf(flag === larger ? most + 1 : most) }), name)}`;
    });

  for (const [flag, , , refusal] of files) {
    const common = ['matcher', `--listen=127.0.0.1:${lodge.port}`, `--data=${lodge.path('refused')}`];
    const { status, stderr } = await lodge.cli([...common, ...argsWith(flag)]);
    assert.notEqual(status, 0);
    assert.match(stderr, refusal);
  }
  await lodge.startMatcher({ args: argsWith('none') });
});

test('commands read the largest names and files that they take, and none larger', async (t) => {
  const lodge = await newLodge(t);
  await lodge.startMatcher();
  const run = async (...args) => {
    const { status, stderr } = await lodge.cli(args);
    return { status, text: stderr };
  };
  const fileOf = (size, text) => join(lodge.folder('files', { [size]: text.padEnd(size, '\n') }), `${size}`);

  /** The login has no colon, so one that is within its limits stops there. */
  const rent = (flags) => {
    const all = {
      ...{ provider: 'edgegap', region: 'eu', location: '50,8', data: lodge.path('rented'), matcher: lodge.url },
      ...{ 'token-file': fileOf(100, lodge.api.token), 'remote-address': '127.0.0.1:1', 'edgegap-url': lodge.url },
      ...{ 'edgegap-registry': '127.0.0.1:1/a', 'edgegap-token-file': fileOf(1, 'a'), 'edgegap-registry-login-file': fileOf(1, 'a') },
      ...flags,
    };
    return run('cluster', ...Object.entries(all).map(([name, value]) => `--${name}=${value}`));
  };
  const deploy = (size) => run('deploy', lodge.folder('image', { 'lodge.yaml': '{app: game, dockerfile: Dockerfile}', Dockerfile: '#'.repeat(size) }));
  const importFleet = (text) => run('init', lodge.folder('fleet'), '--from', fileOf(text.length, text));
  const stopped = /USER:PASSWORD/;
  assert.match((await rent({ 'edgegap-app': 'ab' })).text, /3 to 64/);
  assert.match((await rent({ 'edgegap-app': 'abc' })).text, stopped);
  await checkBounds(t, [
    ['--edgegap-app', 64, (n) => rent({ 'edgegap-app': ofBytes(n) }), /3 to 64/, stopped],
    ['--edgegap-max-servers', 100_000, (n) => rent({ 'edgegap-max-servers': n }), /1 to 100000/, stopped],
    ['--edgegap-token-file', 16 * KIB, (n) => rent({ 'edgegap-token-file': fileOf(n, 'a') }), /16 KiB/, stopped],
    ['--edgegap-registry-login-file', 16 * KIB, (n) => rent({ 'edgegap-registry-login-file': fileOf(n, 'a') }), /16 KiB/, stopped],
    ['--token-file', 4 * KIB, (n) => run('context', 'add', `n${n}`, lodge.url, `--token-file=${fileOf(n, lodge.api.token)}`), /4 KiB/, /^0/],
    ['a Dockerfile', MIB, deploy, /1 MiB/, /no cluster/],
    ["a fleet's file", 8 * MIB, (n) => run('init', lodge.folder('fleet'), '--from', fileOf(n, 'a: b')), /8 MiB/, /holds no object/],
    ["a fleet's keys and values", MIB, (n) => importFleet(`a: ${ofBytes(n - FLEET_OVERHEAD)}`), /limit of 1 MiB/, /holds no object/],
  ]);
});

test('a user keeps up to 200 contexts', async (t) => {
  const lodge = await newLodge(t);
  const state = lodge.folder('state', { token: 'lodge_secret' });
  const add = (name) =>
    lodge.cli(['context', 'add', name, lodge.url, `--token-file=${join(state, 'token')}`], { env: { XDG_STATE_HOME: state } });
  assert.equal((await add('first')).status, 0);

  const path = join(state, 'lodge/contexts/contexts.json');
  const [first] = JSON.parse(readFileSync(path, 'utf8')).items;
  writeFileSync(path, JSON.stringify({ items: listOf(199).map((name) => ({ ...first, name })) }));
  assert.equal((await add('last')).status, 0);
  assert.match((await add('more')).stderr, /200 contexts, which is the limit/);
  assert.equal(JSON.parse(readFileSync(path, 'utf8')).items.length, 200);
});

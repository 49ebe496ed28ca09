// Manifests, from `lodge init` and `lodge check` to what the game is given.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { APP, PUPPET, ask, newLodge, puppetArgv, puppetEnv, startLodge } from './lib/index.js';

const ELF = { copy: PUPPET, mode: 0o644 };

async function assertFails(lodge, args, pattern) {
  const { status, stderr } = await lodge.cli(args);
  assert.match(stderr, pattern);
  assert.equal(status, 1);
}

test('init finds the server in each kind of build', async (t) => {
  const lodge = await newLodge(t);
  const builds = [
    [{ 'A B.x86_64': ELF, 'A B_Data/a': '', 'UnityPlayer.so': ELF }, /^\.\/A B.x86_64 -b/],
    [{ 'LyraServer.sh': '#!/bin/sh\n', 'Lyra/Binaries/Linux/LyraServer': ELF }, /sh -log -port=\$/],
    [{ 'pong.x86_64': ELF, 'pong.pck': '' }, /^\.\/pong.x86_64 --headless/],
    [{ 'start.sh': { text: '#!/bin/sh\n', mode: 0o644 }, 'bin/game': ELF }, /^\.\/start.sh$/],
    [{ 'a-client': ELF, 'libz.so.1': ELF, pong: ELF, 'build.sh': '#!/bin/sh\n' }, /^\.\/pong/],
    [{ 'package.json': '{"main": "lib/a.js"}', 'lib/a.js': '' }, /^node \.\/lib\/a.js$/],
    [{ 'package.json': '{"scripts": {"start": "tsx a.ts"}}' }, /^npm start$/],
    [{ 'game.jar': '', 'lib/dep.jar': '' }, /^java -jar \.\/game.jar$/],
    [{ 'A.dll': '', 'G.dll': '', 'G.exe': '', 'G.runtimeconfig.json': '{}' }, /^dotnet \.\/G.dll$/],
    [{ 'server.py': 'add_argument("--port")' }, /^python3 \.\/server.py --port \$\{PORT\}$/],
  ];
  for (const [index, [files, command]] of builds.entries()) {
    const result = await lodge.cli(['init', '--json', lodge.folder(`build-${index}`, files)]);
    assert.equal(result.status, 0, result.stderr);
    assert.match(JSON.parse(result.stdout).command.join(' '), command);
  }
});

test('what init writes deploys as it is, and with every comment made a key', async (t) => {
  const lodge = await startLodge(t);
  const text = '#!/bin/sh\necho Listening on $PORT\nexec ./puppet --udp $PORT\n';
  const script = { text, mode: 0o644 };
  const cwd = lodge.folder("Bob's Game (v2)", { 'start.sh': script, puppet: { copy: PUPPET } });
  assert.match((await lodge.cli(['init'], { cwd })).stdout, /start\.sh.*bob-s-game-v2/);
  await lodge.deployFolder(cwd);
  assert.equal(await ask(await lodge.createRoom('a', {}, 'bob-s-game-v2'), 'ping'), 'pong');

  const path = join(cwd, 'lodge.yaml');
  const uncommented = readFileSync(path, 'utf8').replace(/^# ([a-z_]+: )/gm, '$1');
  assert.match(uncommented, /^profiles:/m);
  writeFileSync(path, uncommented);
  assert.doesNotMatch((await lodge.deployFolder(cwd)).stderr, /warning/);
});

test('init overwrites nothing, and tells of a build for Windows', async (t) => {
  const lodge = await newLodge(t);
  const done = lodge.folder('done', { 'lodge.yml': 'mine' });
  await assertFails(lodge, ['init', done], /lodge\.yml already exists/);
  assert.equal(readFileSync(join(done, 'lodge.yml'), 'utf8'), 'mine');

  const windows = lodge.folder('windows', { 'Game.exe': 'MZ', 'Game_Data/a': '' });
  await assertFails(lodge, ['init', windows], /Windows build \(Game\.exe\).*for Linux/);
  assert.ok(!existsSync(join(done, 'lodge.yaml')) && !existsSync(join(windows, 'lodge.yaml')));
});

test('check finds the manifest by either name or by its path, and sizes the build', async (t) => {
  const lodge = await newLodge(t);
  const manifest = 'app: a\ncommand: ./run\n';
  const files = { 'lodge.yml': manifest, run: 'x', big: 'unwanted', '.lodgeignore': 'big\n.l*' };
  const cwd = lodge.folder('game', files);
  for (const args of [[], [cwd], ['lodge.yml']]) {
    const { status, stdout, stderr } = await lodge.cli(['check', ...args], { cwd });
    assert.match(stdout, new RegExp(`2 files, ${manifest.length + 1} bytes`));
    assert.match(stderr, /^warning: .*cannot see the players/);
    assert.equal(status, 0);
  }
  writeFileSync(join(cwd, 'lodge.yaml'), manifest);
  await assertFails(lodge, ['check', cwd], /two manifests/);
  await assertFails(lodge, ['check', lodge.folder('empty')], /no lodge\.yaml.*lodge init/);
});

test('check tells when the command would not be in the build', async (t) => {
  const lodge = await newLodge(t);
  const check = (command, files) => ['check', lodge.game(`app: a\ncommand: ${command}\n`, files)];
  await assertFails(lodge, check('./Pupet'), /lodge\.yaml:2: .*did you mean `\.\/puppet`/);
  await assertFails(lodge, check('./run', { 'bin/run': '' }), /did you mean `\.\/bin\/run`/);
  const ignored = { 'bin/run': '', '.lodgeignore': 'bin/' };
  await assertFails(lodge, check('bin/run', ignored), /\.lodgeignore/);
  await assertFails(lodge, check('no-such-program'), /nor installed/);
  await assertFails(lodge, check('./a.exe', { 'a.exe': 'MZ' }), /Windows/);
  assert.equal((await lodge.cli(check('./link', { link: { link: 'puppet' } }))).status, 0);
  assert.equal((await lodge.cli(check('sh -c true'))).status, 0);
});

test('a mistake is told in the same words by the CLI and the API', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy();
  const manifest = `app: ${APP}\ncomand: ./puppet\n`;
  const words = /lodge\.yaml:2: unknown key `comand`: did you mean `command`\?/;
  await assertFails(lodge, ['deploy', lodge.game(manifest)], words);

  const [{ build }, ...others] = await lodge.api.list(`/v1/apps/${APP}/releases`);
  const { body } = await lodge.api.post(`/v1/apps/${APP}/releases`, { build, manifest });
  assert.deepEqual(others, []);
  assert.equal(body.error.code, 'invalid_manifest');
  assert.match(body.error.message, words);
});

test('a manifest saved by Notepad reaches the game as it was typed', async (t) => {
  const lodge = await startLodge(t);
  const lines = [
    `\ufeffapp: ${APP}`,
    'command: ./puppet --udp ${PORT_GAME} -- "two words" $${KEPT} ${ROOM}',
    'ports: [{name: game, protocol: UDP}]',
    'env: {VERSION: 1.10, AGENT: 007, PVP: yes, MOTD: café}',
  ];
  const bytes = Buffer.from(lines.join('\r\n'), 'utf16le');
  await lodge.deploy({}, { 'lodge.yaml': null, 'lodge.yml': bytes });

  const room = await lodge.createRoom('a b');
  const { VERSION, AGENT, PVP, MOTD } = await puppetEnv(room);
  assert.deepEqual([VERSION, AGENT, PVP, MOTD], ['1.10', '007', 'yes', 'café']);
  assert.deepEqual((await puppetArgv(room)).slice(-3), ['two words', '${KEPT}', 'a b']);
});

test("a room's name stays text in a shell script, however it is quoted there", async (t) => {
  const lodge = await startLodge(t);
  const script = 'exec ./puppet --udp $PORT -- ${ROOM} "<${ROOM}>" \'<${ROOM}>\'';
  await lodge.deploy({ command: ['sh', '-c', script] });

  const name = 'a  b"\'; $(echo c) *';
  const words = await puppetArgv(await lodge.createRoom(name));
  assert.deepEqual(words.slice(-4), ['--', name, `<${name}>`, `<${name}>`]);
});

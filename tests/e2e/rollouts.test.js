// Tags, canaries and secrets: the ways in which a release reaches rooms.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { test } from 'node:test';

import { APP, ask, puppetEnv, startLodge, tell, until } from './lib/index.js';
import { command, refusedCommand, untilEqual, untilServers } from './lib/operating.js';
import { assertRefused } from './lib/refusal.js';

const PATH = `/v1/apps/${APP}`;

const deploy = (lodge, flags, manifest) => command(lodge, `deploy ${flags}`, lodge.game(manifest));
const releaseOf = (lodge, number) => lodge.api.ok('GET', `${PATH}/releases/${number}`);

/** The releases that so many new rooms go to. The rooms are ended again. */
async function sampleReleases(lodge, count) {
  const releases = [];
  while (releases.length < count) {
    const { name, release } = await lodge.createRoom(undefined);
    await lodge.api.ok('DELETE', lodge.roomPath(name));
    releases.push(release);
  }
  return releases;
}

async function setSecret(lodge, name, input) {
  const { status, stderr } = await lodge.cli(['secret', 'set', APP, name], { input });
  assert.equal(status, 0, stderr);
}

test('a tagged release keeps its warm pool and its rooms until the tag goes', async (t) => {
  const lodge = await startLodge(t, { apart: true });
  assert.match(await deploy(lodge, '--tag 1.4', { warm: 1 }), /\(tagged 1\.4\) is live/);
  await lodge.createRoom('old');
  await lodge.deploy({ warm: 1 });
  await untilServers(lodge, ['1 busy', '1 ready', '2 ready']);

  await lodge.matcher.restart();
  assert.match(await command(lodge, 'releases game'), /^1 +retired +1\.4 /m);
  const room = JSON.parse(await command(lodge, 'room create game pinned --release 1.4 --json'));
  assert.equal(room.release, 1);
  await untilServers(lodge, ['1 busy', '1 busy', '1 ready', '2 ready']);

  await command(lodge, 'tag game 1.4 --delete');
  await untilServers(lodge, ['1 draining', '1 draining', '2 ready']);
  assert.match(await refusedCommand(lodge, 'room create game --release 1.4'), /1\.4/);
});

test('a tag that is moved takes its warm pool and its new rooms along', async (t) => {
  const lodge = await startLodge(t);
  await deploy(lodge, '--tag staging', { warm: 1 });
  await lodge.deploy({ warm: 1 });
  await lodge.deploy();
  await untilServers(lodge, ['1 ready']);

  await command(lodge, 'tag game staging 2');
  await untilServers(lodge, ['2 ready']);
  assert.deepEqual((await releaseOf(lodge, 1)).tags, []);
  assert.equal((await lodge.createRoom('a', { release: 'staging' })).release, 2);
  assert.match(await refusedCommand(lodge, 'tag game staging 9'), /9/);
});

test('a deploy that fails leaves its tag where it was', async (t) => {
  const lodge = await startLodge(t);
  await deploy(lodge, '--tag staging');
  await refusedCommand(lodge, 'deploy --tag staging', lodge.game({ command: ['./puppet', '--exit', '3'] }));
  await refusedCommand(lodge, 'tag game staging 2');
  await refusedCommand(lodge, 'promote game 2');
  assert.equal((await lodge.createRoom('a', { release: 'staging' })).release, 1);
});

test('a release deployed with --no-live takes only the rooms that name it', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy();
  assert.match(await deploy(lodge, '--no-live --tag next'), /not live. `lodge promote game 2`/);
  assert.equal((await lodge.createRoom('usual')).release, 1);
  assert.equal((await lodge.createRoom('review', { release: 'next' })).release, 2);
  await untilServers(lodge, ['1 busy', '2 busy']);

  await assertRefused(lodge.api.post(`${PATH}/promote`), 409, 'nothing_to_promote');
  assert.match(await command(lodge, 'promote game 2'), /Release 2 of game is live/);
  await untilServers(lodge, ['1 draining', '2 busy']);
  assert.match(await command(lodge, 'rollback game'), /Release 1 of game is live/);
});

test('a canary takes its share of new rooms, and all of them once promoted', async (t) => {
  const lodge = await startLodge(t, { apart: true });
  await lodge.deploy();
  assert.match(await deploy(lodge, '--canary 25%'), /canary, with 25% of new rooms/);
  await lodge.matcher.restart();
  assert.match(await command(lodge, 'releases game'), /^2 +canary \(25%\) .*\n1 +live /m);

  const share = (await sampleReleases(lodge, 20)).filter((release) => release === 2).length;
  assert.ok(share >= 4 && share <= 6, `the canary took ${share} of 20`);

  assert.match(await command(lodge, 'promote game'), /Release 2 of game is live/);
  assert.deepEqual(await sampleReleases(lodge, 4), [2, 2, 2, 2]);
  assert.equal((await releaseOf(lodge, 2)).canary_share, null);
});

test('rollback withdraws a canary, whose rooms play on', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy();
  await lodge.deploy();
  await deploy(lodge, '--canary 90');
  const room = await lodge.createRoom('bird', { release: 3 });

  assert.match(await command(lodge, 'rollback game'), /Release 2 of game is live/);
  await untilServers(lodge, ['3 draining']);
  assert.equal(await ask(room, 'ping'), 'pong');
  assert.deepEqual(await sampleReleases(lodge, 4), [2, 2, 2, 2]);
});

test('a canary that crashes is rolled back by itself', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy();
  await deploy(lodge, '--canary 50');
  await lodge.createRoom('survivor', { release: 2 });

  await until(async () => {
    const room = await lodge.createRoom(undefined);
    await tell(room, room.release === 2 ? 'exit 3' : 'exit 0');
    await lodge.untilEnded(room.name);
    return (await releaseOf(lodge, 2)).state === 'failed';
  }, 'the canary to fail');
  assert.match(await command(lodge, 'releases game'), /^2 +failed .*crash.*\n1 +live /m);
  assert.ok((await lodge.events()).some(({ type }) => type === 'release.failed'));
  await untilServers(lodge, ['2 draining']);
  assert.deepEqual(await sampleReleases(lodge, 4), [1, 1, 1, 1]);
});

test('rollback needs nothing of the old game but what Lodge has kept', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({}, { 'map.txt': 'dust' });
  await lodge.deploy({}, { 'map.txt': 'nuke' });

  const { stdout, stderr } = await lodge.cli(['rollback', APP], { cwd: lodge.folder('empty', { a: '' }) });
  assert.deepEqual([stdout, stderr], ['Release 1 of game is live.\n', '']);
  assert.equal(await ask(await lodge.createRoom('a'), 'read map.txt'), 'dust');
  assert.equal((await lodge.api.list(`${PATH}/releases`)).length, 2);
});

test("a secret reaches the game's env, and no reply, event or log of Lodge's", async (t) => {
  const lodge = await startLodge(t, { apart: true });
  const unique = randomBytes(12).toString('hex');
  const value = `${unique} "\${PORT}" $\${x} é$`;
  await setSecret(lodge, 'DB', value);
  const env = { URL: 'u:${secret.DB}{@${APP}', TEXT: '$${secret.DB}' };
  const deployed = await lodge.deploy({ env });
  const room = await lodge.createRoom('a');
  const { URL, TEXT } = await puppetEnv(room);
  assert.deepEqual([URL, TEXT], [`u:${value}{@game`, '${secret.DB}']);

  await tell(room, 'exit 3');
  await lodge.untilEnded('a');
  const failed = await refusedCommand(lodge, 'deploy', lodge.game({ env, command: ['./puppet', '--exit', '3'] }));
  await lodge.createRoom('b');
  const routes = 'releases releases/1 releases/2 rooms rooms/a rooms/a/logs servers events secrets scale';
  const shown = [deployed.stdout, deployed.stderr, failed, lodge.matcher.output, lodge.clusters[0].output];
  for (const route of routes.split(' '))
    shown.push(JSON.stringify(await lodge.api.ok('GET', `${PATH}/${route}`)));
  assert.deepEqual(shown.filter((text) => text.includes(unique)), []);
});

test('a secret must be set while a release needs it, and new servers get its new value', async (t) => {
  const lodge = await startLodge(t);
  const manifest = { env: { KEY: '${secret.KEY}' } };
  assert.match(await refusedCommand(lodge, 'deploy', lodge.game(manifest)), /KEY/);
  await setSecret(lodge, 'KEY', 'first');
  await lodge.deploy(manifest);
  await assertRefused(lodge.api.delete(`${PATH}/secrets/KEY`), 409, 'secret_in_use');

  await setSecret(lodge, 'KEY', 'second');
  assert.equal((await puppetEnv(await lodge.createRoom('a'))).KEY, 'second');
  await lodge.endRoom('a');
  await lodge.deploy();
  await command(lodge, 'secret delete game KEY');
  await untilEqual(() => lodge.api.list(`${PATH}/secrets`), []);
  assert.match(await refusedCommand(lodge, 'rollback game'), /KEY/);
});

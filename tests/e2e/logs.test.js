// A room's log: timed, followed live, bounded, and kept after its game and its cluster are gone.
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { ask, puppetCommand, startLodge, tell, until } from './lib/index.js';

const KEPT_BYTES = 16 * 1024 * 1024;
const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/;

async function startRoom(t, manifest, files) {
  const lodge = await startLodge(t, { apart: true });
  await lodge.deploy(manifest, files);
  const room = await lodge.createRoom('friday');
  const [cluster] = lodge.clusters;
  return { lodge, room, cluster, folder: join(cluster.dataDir, 'servers', room.server) };
}

const logPath = (lodge) => `${lodge.roomPath('friday')}/logs`;
const follow = (lodge) => lodge.api.open('GET', `${logPath(lodge)}?follow=true`);
const withoutTimes = (text) => text.replace(/^\S+ /gm, '');

function untilLogged(lodge, isWanted) {
  return until(async () => {
    const lines = await lodge.logLines('friday');
    return lines.some(isWanted) && lines;
  });
}

function countWatches(pid) {
  const infos = readdirSync(`/proc/${pid}/fdinfo`).map((fd) => `/proc/${pid}/fdinfo/${fd}`);
  return infos.filter((path) => readFileSync(path, 'utf8').includes('inotify wd')).length;
}

test('each line of stdout and stderr has the time at which it was printed', async (t) => {
  const { lodge, room } = await startRoom(t);
  const before = Date.now();
  await ask(room, 'log to stdout');
  await ask(room, 'warn to stderr');
  await untilLogged(lodge, (line) => line === 'to stdout');
  await untilLogged(lodge, (line) => line === 'to stderr');
  const after = Date.now();

  const reply = await lodge.api.get(logPath(lodge));
  assert.match(reply.headers['content-type'], /^text\/plain/);
  for (const line of reply.text.split('\n').filter((one) => one.includes(' to std'))) {
    const [time] = line.split(' ');
    assert.match(time, TIME);
    assert.ok(before <= Date.parse(time) && Date.parse(time) <= after, line);
  }
});

test('followers get each line as it comes, once, until the game has gone', async (t) => {
  const { lodge, room, cluster } = await startRoom(t, { command: puppetCommand('--log', 'old') });
  const followers = [await follow(lodge), await follow(lodge)];
  for (const line of ['one', 'two']) {
    await ask(room, `log ${line}`);
    await until(() => followers.every(({ text }) => text.endsWith(` ${line}\n`)));
  }
  await until(() => countWatches(cluster.pid) === 1);

  await ask(room, 'prompt last');
  await tell(room, 'exit 0');
  for (const { done } of followers)
    assert.equal(withoutTimes((await done).text), 'old\none\ntwo\nlast\n');
  await until(() => countWatches(cluster.pid) === 0);
});

test('lodge logs -f prints lines live, and exits with the game', async (t) => {
  const { lodge, room } = await startRoom(t);
  const cli = lodge.spawnCli(['logs', room.app, 'friday', '-f']);
  await ask(room, 'log hello');
  await cli.printed(/hello/);
  await tell(room, 'exit 0');
  assert.equal((await cli.ended()).status, 0);
});

test('a follower misses nothing while the cluster restarts', async (t) => {
  const { lodge, room, cluster } = await startRoom(t, { command: puppetCommand('--log', 'old') });
  const follower = await follow(lodge);
  await until(() => follower.text.includes('old'));
  await cluster.kill();
  await ask(room, 'log meanwhile');
  await cluster.start();
  await lodge.endRoom('friday');
  assert.equal(withoutTimes((await follower.done).text), 'old\nmeanwhile\n');
});

test('the log outlasts its game, its cluster and a restart of the matcher', async (t) => {
  const { lodge, room, cluster, folder } = await startRoom(t);
  await ask(room, 'log good game');
  await lodge.endRoom('friday');
  assert.deepEqual(await lodge.logLines('friday'), ['good game']);

  await until(() => !existsSync(folder), 'the log to be handed in');
  await cluster.stop();
  rmSync(cluster.dataDir, { recursive: true });
  await lodge.matcher.restart();
  assert.deepEqual(await lodge.logLines('friday'), ['good game']);
  assert.equal(withoutTimes((await (await follow(lodge)).done).text), 'good game\n');
});

test('a flood keeps the newest lines, whole and in order, within the bound on disk', async (t) => {
  const count = 400_000;
  const { lodge, room, folder } = await startRoom(t);
  await ask(room, `flood ${count}`);
  const lines = await untilLogged(lodge, (line) => line.startsWith(`line ${count} `));

  const segments = readdirSync(folder).filter((name) => name.startsWith('log.'));
  const bytes = segments.reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);
  assert.ok(KEPT_BYTES / 2 < bytes && bytes <= KEPT_BYTES, `${bytes} bytes`);

  const assertNewest = (kept) => {
    const numbered = kept.filter((line) => line.startsWith('line '));
    const first = count - numbered.length + 1;
    assert.ok(first > 1 && numbered.length > 100_000, `from line ${first}`);
    assert.ok(numbered.every((line, i) => line === `line ${first + i} ${'0'.repeat(80)}`));
  };
  assert.ok(lines.length < count);
  assertNewest(await lodge.logLines('friday'));
  await lodge.endRoom('friday');
  await until(() => !existsSync(folder), 'the log to be handed in');
  assertNewest(await lodge.logLines('friday'));
});

test('a follower gets all of a burst, at no more than 4 MiB a second', async (t) => {
  const count = 80_000;
  const { lodge, room } = await startRoom(t);
  const follower = await follow(lodge);
  const began = performance.now();
  await ask(room, `flood ${count}`);
  await until(() => follower.text.slice(-200).includes(`line ${count} `));
  const seconds = (performance.now() - began) / 1000;

  assert.ok(follower.text.length / seconds < 4.5 * 1024 * 1024, `it took only ${seconds} s`);
  const lines = withoutTimes(follower.text).trimEnd().split('\n');
  assert.equal(lines.length, count);
  assert.ok(lines.every((line, i) => line.startsWith(`line ${i + 1} `)));
});

test('bytes that are not UTF-8 are replaced, NULs dropped, and the rest kept', async (t) => {
  const script = '#!/bin/sh\nprintf "caf\\351 \\000 日本語\\n"\nexec ./puppet --udp "$PORT"\n';
  const { lodge, folder } = await startRoom(t, { command: './start' }, { start: script });
  const expected = ['caf\ufffd  日本語'];
  assert.deepEqual(await untilLogged(lodge, Boolean), expected);
  await lodge.endRoom('friday');
  await until(() => !existsSync(folder), 'the log to be handed in');
  assert.deepEqual(await lodge.logLines('friday'), expected);
});

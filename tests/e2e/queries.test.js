// SQP and A2S: readiness, counts of players, and health.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { ask, parentOf, puppetCommand, startLodge, tell, until } from './lib/index.js';

const PORTS = [
  { name: 'game', protocol: 'udp' },
  { name: 'query', protocol: 'udp' },
];

function queried(protocol, more = {}) {
  return {
    command: puppetCommand(`--${protocol}`, '${PORT_QUERY}', '--players', '3'),
    ports: PORTS,
    ready: { type: 'query' },
    players: { query: protocol, query_port: 'query' },
    ...more,
  };
}

for (const protocol of ['sqp', 'a2s']) {
  test(`${protocol}: an answer makes a server ready, and its counts are followed`, async (t) => {
    const lodge = await startLodge(t);
    await lodge.deploy(queried(protocol, { health_timeout: '5s' }));
    const room = await lodge.createRoom('friday');
    assert.equal(room.players, 3);

    const many = protocol === 'sqp' ? 300 : 200;
    await ask(room, 'bots 5');
    for (const count of [many, 0]) {
      await ask(room, `players ${count}`);
      await lodge.untilRoom('friday', ({ players }) => players === count);
    }
  });

  test(`${protocol}: a game whose answers stop is unhealthy`, async (t) => {
    const lodge = await startLodge(t);
    await lodge.deploy(queried(protocol, { health_timeout: '1s' }));
    await tell(await lodge.createRoom('friday'), 'mute');
    const { end } = await lodge.untilEnded('friday');
    assert.equal(end.reason, 'unhealthy');
    assert.match(end.message, /answered no query for 1s \(`health_timeout`\)/);
  });
}

test('the first UDP port is asked unless another is named', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({
    command: ['./puppet', '--players', '2', '--tcp', '${PORT}', '--a2s', '${PORT_QUERY}'],
    ports: [{ name: 'game', protocol: 'tcp' }, PORTS[1]],
    players: { query: 'a2s' },
  });
  await lodge.createRoom('friday');
  await lodge.untilRoom('friday', ({ players }) => players === 2);
});

test('a game that answers in another protocol fails its deploy, which says why', async (t) => {
  const lodge = await startLodge(t);
  const players = { query: 'sqp', query_port: 'query' };
  const game = lodge.game(queried('a2s', { players, ready: { type: 'query', timeout: '2s' } }));
  const { status, stderr } = await lodge.cli(['deploy', game]);
  assert.equal(status, 1);
  assert.match(stderr, /never answered a query \(`players.query: sqp`\) on UDP port \d+/);
});

test('a game that never answers is neither empty nor unhealthy', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({ players: { query: 'sqp' }, health_timeout: '1s', idle_timeout: '1s' });
  const room = await lodge.createRoom('friday');

  // The sixth query comes well after both timeouts.
  let asked = 0;
  await until(async () => (await ask(room, 'heard', 5000)) - ++asked >= 6, 'six queries');
  const { state, players } = await lodge.room('friday');
  assert.deepEqual({ state, players }, { state: 'active', players: null });
});

test('a keeper that was itself stopped does not blame its game', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy(queried('sqp', { health_timeout: '2s' }));
  const [room, clock] = [await lodge.createRoom('friday'), await lodge.createRoom('clock')];
  const keeper = parentOf(await lodge.gamePid(room));

  // The other room's end shows that a whole timeout has gone by.
  process.kill(keeper, 'SIGSTOP');
  try {
    await tell(clock, 'mute');
    await lodge.untilEnded('clock');
  } finally {
    process.kill(keeper, 'SIGCONT');
  }
  await ask(room, 'players 7');
  const after = await lodge.untilRoom('friday', ({ players, end }) => players === 7 || end);
  assert.equal(after.end, null);
});

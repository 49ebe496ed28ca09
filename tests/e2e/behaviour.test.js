// What real game servers do to an orchestrator, each acted out by the puppet.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { describe, test } from 'node:test';

import {
  APP,
  ask,
  askTcp,
  holdPort,
  isAlive,
  lacks,
  puppetCommand,
  puppetEnv,
  startLodge,
  tell,
  until,
} from './lib/index.js';

const PAUSE = ['--log', 'paused', '--pause'];
const PING_PROBE = { type: 'probe', send: '70696e67', expect: '706f6e67' };
const USERS = { 'the user that runs the tests': false, 'an ordinary user': true };

async function startRoom(t, manifest, { files, ...options } = {}) {
  const lodge = await startLodge(t, options);
  await lodge.deploy(manifest, files);
  return { lodge, room: await lodge.createRoom('friday') };
}

function untilLogged(lodge, room, line) {
  return until(async () => (await lodge.logLines(room.name)).includes(line), `the line "${line}"`);
}

/** Asks for a room whose game pauses. Only a second profile does, so that the deploy passes. */
async function startPausedRoom(t, manifest, flags) {
  const lodge = await startLodge(t);
  await lodge.deploy({ ...manifest, profiles: { slow: { command: ['./puppet', ...flags] } } });
  const body = { name: 'friday', profile: 'slow' };
  const room = await lodge.api.ok('POST', `/v1/apps/${APP}/rooms`, body);
  await untilLogged(lodge, room, 'paused');

  const { pid } = await until(async () =>
    (await lodge.servers()).find((server) => server.profile === 'slow' && server.pid),
  );
  return { lodge, pid, resume: () => process.kill(pid, 'SIGUSR1') };
}

async function assertStaysStarting(lodge) {
  const room = await lodge.api.ok('GET', `${lodge.roomPath('friday')}?wait=1`);
  assert.deepEqual([room.state, room.ports], ['starting', []]);
}

/** The deploy must fail, and what it prints must match every pattern. */
async function assertNeverReady(t, { ready, ...manifest }, patterns, files) {
  const lodge = await startLodge(t);
  const folder = lodge.game({ ...manifest, ready: { timeout: '2s', ...ready } }, files);
  const { status, stderr } = await lodge.cli(['deploy', folder]);
  assert.equal(status, 1);
  for (const pattern of patterns) assert.match(stderr, pattern);
  const [release] = await lodge.api.list(`/v1/apps/${APP}/releases`);
  assert.deepEqual([release.state, release.failure.reason], ['failed', 'start_failed']);
}

describe('a game that does not hold its port', () => {
  test('is handed only a port that is free', async (t) => {
    const lodge = await startLodge(t, { ports: 3 });
    const { first, last } = lodge.up.ports;
    await holdPort(t, 'udp', first);
    await holdPort(t, 'tcp', first + 1);
    await lodge.deploy({
      command: puppetCommand('--tcp', '${PORT}'),
      ports: [{ name: 'game', protocol: 'tcp+udp' }],
    });
    const room = await lodge.createRoom('friday');
    assert.equal(room.ports[0].port, last);
    assert.equal(await ask(room, 'ping'), 'pong');
  });

  test('is not ready when it has moved to the next port', (t) =>
    assertNeverReady(t, { command: './run.sh' }, [/port/i, /moved on/], {
      'run.sh': '#!/bin/sh\nexec ./puppet --udp $((PORT + 1)) --log "moved on"\n',
    }));

  test('is not ready when it stays alive with no socket', (t) =>
    assertNeverReady(t, { command: './puppet --log alive' }, [/port/i, /alive/]));

  test('is not ready when it carries on with IPv6 only', async (t) => {
    if (lacks(t, existsSync('/proc/net/if_inet6'), 'IPv6')) return;
    await assertNeverReady(t, { command: './puppet --udp6 ${PORT} --log bound' }, [/IPv[46]/]);
  });

  test('is not ready when another program got to the port first', async (t) => {
    const flags = [...PAUSE, '--try-udp', '${PORT}'];
    const { lodge, pid, resume } = await startPausedRoom(t, {}, flags);
    const port = Number(readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0').at(-2));
    await holdPort(t, 'udp', port, '0.0.0.0');
    resume();
    await untilLogged(lodge, { name: 'friday' }, `cannot bind port ${port}`);
    await assertStaysStarting(lodge);
  });
});

describe('a game that binds before it answers', () => {
  const cases = {
    'its log line': { protocol: 'udp', ready: { type: 'log', pattern: '^map [0-9]+ loaded$' } },
    'a UDP probe': { protocol: 'udp', ready: PING_PROBE },
    'a TCP probe': { protocol: 'tcp', ready: PING_PROBE },
  };
  for (const [sign, { protocol, ready }] of Object.entries(cases)) {
    const bind = [`--${protocol}`, '${PORT}'];
    const loaded = ['--log', 'map 11 loaded'];
    const manifest = { ports: [{ name: 'game', protocol }], ready };

    test(`is given out only after ${sign}`, async (t) => {
      const quick = { ...manifest, command: ['./puppet', ...bind, ...loaded] };
      const { lodge, resume } = await startPausedRoom(t, quick, [...bind, ...PAUSE, ...loaded]);
      await assertStaysStarting(lodge);
      resume();
      assert.equal(await ask(await lodge.createRoom('friday'), 'ping'), 'pong');
    });

    test(`fails at the deadline without ${sign}`, (t) => {
      const command = ['./puppet', ...bind, '--mute', '--log', 'loading'];
      return assertNeverReady(t, { ...manifest, command }, [/\b2 ?s/, /loading/]);
    });
  }

  test('is not ready on an answer other than the expected one', (t) =>
    assertNeverReady(t, { ready: { ...PING_PROBE, expect: 'ffff' } }, [/probe/]));
});

describe('a game that logs "listening" before its bind fails', () => {
  const ready = { type: 'log', pattern: 'listening' };
  // The second bind fails, since the first has the port. The manifest wants it on TCP.
  const flags = ['./puppet', '--udp', '${PORT}', '--log', 'listening'];
  const ports = [{ name: 'game', protocol: 'tcp' }];

  test('is not ready if it stays', (t) =>
    assertNeverReady(t, { ready, ports, command: [...flags, '--try-udp', '${PORT}'] }, [
      /cannot bind/,
      /TCP/i,
    ]));

  test('has failed to start if it exits', (t) =>
    assertNeverReady(t, { ready, ports, command: [...flags, '--udp', '${PORT}'] }, [
      /Address already in use/,
      /status 1/,
    ]));
});

describe('a game that minds being probed', () => {
  for (const ready of [{ type: 'port' }, { type: 'log', pattern: 'up' }])
    test(`is sent nothing for ${ready.type} readiness`, async (t) => {
      const { room } = await startRoom(t, {
        command: puppetCommand('--tcp', '${PORT}', '--log', 'up'),
        ports: [{ name: 'game', protocol: 'tcp+udp' }],
        ready,
      });
      assert.equal(await askTcp(room, 'heard'), '1');
    });

  test('gets a few probes a second, and none once it has answered', async (t) => {
    const startMs = performance.now();
    const flags = ['--udp', '${PORT}', ...PAUSE];
    const { lodge, resume } = await startPausedRoom(t, { ready: PING_PROBE }, flags);
    await assertStaysStarting(lodge);
    resume();
    const room = await lodge.createRoom('friday');
    const heard = Number(await ask(room, 'heard'));
    // A slow machine only makes this more lenient.
    const allowed = 5 + (5 * (performance.now() - startMs)) / 1000;
    assert.ok(heard >= 2 && heard <= allowed, `it heard ${heard} packets`);

    await lodge.createRoom('other');
    await lodge.endRoom('other');
    assert.equal(Number(await ask(room, 'heard')), heard + 1);
  });
});

describe('a game that logs a player leaving who never joined', () => {
  test('never counts below zero', async (t) => {
    const { lodge, room } = await startRoom(t, { players: { joined: '^in$', left: '^out$' } });
    // Counting through -2 would never reach 1.
    for (const line of ['out', 'out', 'in']) await ask(room, `log ${line}`);
    await lodge.untilRoom(room.name, ({ players }) => players === 1);
  });
});

for (const [who, user] of Object.entries(USERS))
  describe(`under ${who}, a game`, () => {
    test('that aborts when stdin is closed has it open', async (t) => {
      const { room } = await startRoom(t, { command: puppetCommand('--quit-on', 'q') }, { user });
      assert.equal(await ask(room, 'ping'), 'pong');
    });

    test('has a HOME that it can write to', async (t) => {
      const { room } = await startRoom(t, {}, { user });
      const { HOME } = await puppetEnv(room);
      assert.equal(await ask(room, `write ${HOME}/.gamerc volume=3`), 'ok');
      assert.equal(await ask(room, `read ${HOME}/.gamerc`), 'volume=3');
    });

    test('does not run as root', async (t) => {
      const { room } = await startRoom(t, {}, { user });
      assert.match(await ask(room, 'uid'), /^[1-9]\d*$/);
    });

    test('that writes into its own folder changes it for no other server', async (t) => {
      const files = { 'maps/dust.txt': 'as built' };
      const { lodge, room } = await startRoom(t, {}, { user, files });
      const earlier = await lodge.createRoom('earlier');
      assert.equal(await ask(room, 'write maps/dust.txt changed'), 'ok');
      assert.equal(await ask(room, 'write maps/new.txt new'), 'ok');
      assert.equal(await ask(room, 'read maps/dust.txt'), 'changed');

      for (const other of [earlier, await lodge.createRoom('later')]) {
        assert.equal(await ask(other, 'read maps/dust.txt'), 'as built');
        assert.equal(await ask(other, 'read maps/new.txt'), 'error: ENOENT');
      }
    });

    test('behind a script that passes no signal on is still asked to stop', async (t) => {
      const script = '#!/bin/sh\ntrap : TERM\n./puppet --udp $PORT\necho "game ended with $?"\n';
      const manifest = { command: './run.sh', stop: { grace: '10m' } };
      const { lodge, room } = await startRoom(t, manifest, { user, files: { 'run.sh': script } });
      await lodge.endRoom(room.name);
      assert.ok((await lodge.logLines(room.name)).includes('game ended with 143'));
    });

    for (const [how, end] of Object.entries({
      'is stopped': (lodge, room) => lodge.api.delete(lodge.roomPath(room.name)),
      'exits': (lodge, room) => tell(room, 'exit 0'),
    }))
      test(`leaves no process behind when it ${how}`, async (t) => {
        const files = { 'run.sh': '#!/bin/sh\n./puppet --udp $PORT\nexit $?\n' };
        const manifest = { command: './run.sh', stop: { grace: '1s' } };
        const { lodge, room } = await startRoom(t, manifest, { user, files });
        const pids = [Number(await ask(room, 'pid')), Number(await ask(room, 'fork'))];
        assert.deepEqual(pids.filter(isAlive), pids);

        await end(lodge, room);
        await lodge.untilEnded(room.name);
        const isThereEvenAsZombie = (pid) => existsSync(`/proc/${pid}`);
        assert.deepEqual(pids.filter(isThereEvenAsZombie), []);
      });
  });

describe('a game that stops in its own way', () => {
  const outcome = ({ end }) => [end.reason, end.exit_code, end.signal];

  test('has not crashed if it exits 1 when asked to stop', async (t) => {
    const { lodge, room } = await startRoom(t, { command: puppetCommand('--fail-on', 'TERM') });
    assert.deepEqual(outcome(await lodge.endRoom(room.name)), ['requested', 1, null]);
  });

  test('has crashed if it exits 1 unasked', async (t) => {
    const { lodge, room } = await startRoom(t, {});
    await tell(room, 'exit 1');
    assert.deepEqual(outcome(await lodge.untilEnded(room.name)), ['crashed', 1, null]);
  });

  test('is killed if it ignores the signal', async (t) => {
    const manifest = { command: puppetCommand('--ignore', 'TERM'), stop: { grace: '1s' } };
    const { lodge, room } = await startRoom(t, manifest);
    assert.deepEqual(outcome(await lodge.endRoom(room.name)), ['requested', null, 9]);
  });

  test('has "quit" typed for it', async (t) => {
    const manifest = { command: puppetCommand('--quit-on', 'quit'), stop: { stdin: 'quit' } };
    const { lodge, room } = await startRoom(t, manifest);
    assert.deepEqual(outcome(await lodge.endRoom(room.name)), ['requested', 0, null]);
    assert.deepEqual(await lodge.logLines(room.name), ['quitting']);
  });

  test('is killed if it ignores what is typed', async (t) => {
    const { lodge, room } = await startRoom(t, { stop: { stdin: 'quit', grace: '1s' } });
    assert.deepEqual(outcome(await lodge.endRoom(room.name)), ['requested', null, 9]);
  });
});

describe("a game's line", () => {
  const ways = {
    'on stderr': 'warn',
    'that it would buffer, but for a terminal,': 'puts',
    'with no newline': 'prompt',
  };
  for (const [way, command] of Object.entries(ways)) {
    test(`${way} is shown while it runs`, async (t) => {
      const { lodge, room } = await startRoom(t, {});
      await ask(room, `${command} console>`);
      await untilLogged(lodge, room, 'console>');
      assert.equal(await ask(room, 'ping'), 'pong');
    });

    test(`${way} is kept when it is the last before a crash`, async (t) => {
      const lodge = await startLodge(t);
      const flags = ['--flood', '5000', `--${command}`, 'last words', '--raise', 'KILL'];
      await lodge.deploy({ profiles: { doomed: { command: ['./puppet', ...flags] } } });
      await lodge.api.post(`/v1/apps/${APP}/rooms`, { name: 'friday', profile: 'doomed' });
      await lodge.untilEnded('friday');
      const lines = await lodge.logLines('friday');
      assert.deepEqual([lines.length, lines.at(-1)], [5001, 'last words']);
    });
  }
});

describe('a game that prints a password', () => {
  test('has its log shown only to those allowed', async (t) => {
    const manifest = { command: puppetCommand('--log', 'rcon password: U6V5HZ') };
    const { lodge, room } = await startRoom(t, manifest);
    await lodge.deploy({ app: 'other' });
    await untilLogged(lodge, room, 'rcon password: U6V5HZ');

    const callers = [
      [200, await lodge.token('backend', APP)],
      [403, await lodge.token('backend', 'other')],
      [403, await lodge.token('admin', 'other')],
      [403, await lodge.token('cluster')],
      [403, await lodge.token('edge')],
      [401, 'made-up'],
      [401, null],
    ];
    const checkCallers = async () => {
      for (const [status, token] of callers) {
        const reply = await lodge.api.as(token).get(`${lodge.roomPath(room.name)}/logs`);
        assert.deepEqual([reply.status, reply.text.includes('U6V5HZ')], [status, status === 200]);
      }
    };
    await checkCallers();
    await lodge.endRoom(room.name);
    await checkCallers();
    assert.doesNotMatch(lodge.up.output, /U6V5HZ/);
  });
});

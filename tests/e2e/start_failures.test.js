// Each way in which a release fails to start has its own reason; and some faults are simply mended.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

import { APP, ask, PUPPET, puppetArgv, puppetCommand, startLodge } from './lib/index.js';

const SHORT = { timeout: '2s' };
const ELF_MACHINE_OFFSET = 18;
const ELF_MACHINE_IBM_Z = 22;
const RUN_PUPPET = 'exec ./puppet --udp "$PORT" -- "$@"\n';

/** The puppet, with one of the strings in it changed for another of the same length. */
function puppetWith(before, after) {
  const bytes = readFileSync(PUPPET);
  bytes.write(after, bytes.indexOf(before));
  return bytes;
}

function puppetForAnotherCpu() {
  const bytes = readFileSync(PUPPET);
  bytes.writeUInt16LE(ELF_MACHINE_IBM_Z, ELF_MACHINE_OFFSET);
  return bytes;
}

const program = (bytes) => ({ command: ['./server'], files: { server: bytes } });
const talker = (...flags) => ({ command: ['./puppet', '--warn', 'bye', ...flags], log: /\bbye$/m });
const idler = (...flags) => ({ ...talker(...flags), ready: SHORT });

const FAILURES = {
  'a misspelt command': { command: ['./pupet'], reason: /not found.*did you mean `\.\/puppet`/ },
  'a command in the wrong case': { command: ['./Puppet'], reason: /`\.\/puppet`\? Letter case/ },
  'a command without its dot': { command: ['/puppet'], reason: /starts with \.\// },
  'a Windows program': { ...program(Buffer.from('4d5a900003', 'hex')), reason: /for Windows/ },
  'a macOS program': { ...program(Buffer.from('cffaedfe0c00', 'hex')), reason: /for macOS/ },
  'a program for another CPU': { ...program(puppetForAnotherCpu()), reason: /another CPU.*IBM Z/ },
  'a missing ELF interpreter': {
    ...program(puppetWith('/ld-linux', '/ld-other')),
    reason: /ELF interpreter \/\S+\/ld-other/,
  },
  'a missing script interpreter': {
    ...program('#!/opt/none/lua\n'),
    reason: /interpreter `\/opt\/none\/lua`/,
  },
  'a missing interpreter behind env': {
    ...program('#!/usr/bin/env no-such-lua\n'),
    reason: /interpreter `no-such-lua`/,
  },
  'a script with CRLF': { ...program('#!/usr/bin/env sh\r\n./puppet\r\n'), reason: /CRLF/ },
  'a script with CRLF given to a shell': {
    ...program('./puppet\r\n'),
    command: ['sh', 'server'],
    reason: /`server` has Windows \(CRLF\) line ends/,
  },
  'a missing shared library': {
    ...program(puppetWith('libc.so.6', 'libq.so.6')),
    reason: /needs the shared library libq\.so\.6/,
    log: /error while loading shared libraries/,
  },
  'a crash': { ...talker('--raise', 'ABRT'), reason: /killed by SIGABRT.* before it was ready/ },
  'a failing exit': { ...talker('--exit', '3'), reason: /status 3 before it was ready/ },
  'a clean exit': { ...talker('--exit', '0'), reason: /status 0.*has to keep running/ },
  'no port': { ...idler(), reason: /never bound UDP port \d+.*it bound no port/ },
  'another port': { ...idler('--udp', '0'), reason: /it bound UDP port \d+ instead/ },
  'the other protocol': { ...idler('--tcp', '${PORT}'), reason: /for TCP only/ },
  'IPv6 only': { ...idler('--udp6', '${PORT}'), reason: /for IPv6 only/ },
  'a pattern never logged': {
    ...talker('--udp', '${PORT}'),
    ready: { ...SHORT, type: 'log', pattern: 'open for play' },
    reason: /never logged.*`open for play`/,
  },
  'a probe never answered': {
    ...talker('--mute', '--udp', '${PORT}'),
    ready: { ...SHORT, type: 'probe', send: '00' },
    reason: /never answered the probe$/,
  },
  'a probe answered wrongly': {
    ...talker('--tcp', '${PORT}'),
    ports: [{ name: 'game', protocol: 'tcp' }],
    ready: { ...SHORT, type: 'probe', send: '70696e67', expect: 'ffff' },
    reason: /its last answer began 706f6e67/,
  },
};

const MENDED = {
  'a program that lost its execute bit': { files: { puppet: { copy: PUPPET, mode: 0o644 } } },
  'the same behind links': {
    command: ['./bin/current', ...puppetCommand().slice(1)],
    files: {
      'bin/current': { link: '../latest' },
      latest: { link: 'puppet' },
      puppet: { copy: PUPPET, mode: 0o444 },
    },
  },
  'a script without #!': {
    command: ['./start', 'two words'],
    files: { start: RUN_PUPPET },
    lastArgument: 'two words',
  },
  'a bare name of a file in the build': { command: ['puppet', ...puppetCommand().slice(1)] },
};

async function assertDeployFails(lodge, { reason, log, files, ...manifest }) {
  const { status, stderr } = await lodge.cli(['deploy', lodge.game(manifest, files)]);
  const [release] = await lodge.api.list(`/v1/apps/${APP}/releases`);

  assert.equal(status, 1, stderr);
  assert.deepEqual([release.state, release.failure.reason], ['failed', 'start_failed']);
  assert.match(release.failure.message, reason);
  assert.ok(stderr.includes(release.failure.message), stderr);
  if (log) assert.match(stderr, log);
}

test('a deploy that does not start says why, and the live release stays', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy();
  const before = await lodge.createRoom('before');

  for (const [name, failure] of Object.entries(FAILURES))
    await t.test(name, () => assertDeployFails(lodge, failure));

  const after = await lodge.createRoom('after');
  assert.equal(after.release, 1);
  for (const room of [before, after]) assert.equal(await ask(room, 'ping'), 'pong');
});

test('a game on loopback only is not ready for players elsewhere', async (t) => {
  // The address is only handed out. Nothing is sent to it.
  const lodge = await startLodge(t, { publicHost: '203.0.113.7', user: true });
  const listen = "require('dgram').createSocket('udp4').bind(process.env.PORT, '127.0.0.1')";
  await assertDeployFails(lodge, {
    command: [process.execPath, '-e', listen],
    ready: { timeout: '5s' },
    reason: /loopback address 127\.0\.0\.1 only, and players are sent to 203\.0\.113\.7/,
  });
});

for (const user of [false, true]) {
  test(`what can be mended starts${user ? ', for an ordinary user' : ''}`, async (t) => {
    const lodge = await startLodge(t, { user });
    for (const [name, { files, lastArgument, ...manifest }] of Object.entries(MENDED)) {
      await t.test(name, async () => {
        await lodge.deploy(manifest, files);
        const room = await lodge.createRoom(name);
        assert.equal((await puppetArgv(room)).at(-1), lastArgument ?? `${room.ports[0].port}`);
      });
    }
  });
}

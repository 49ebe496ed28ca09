// A game gets its own files and nothing of Lodge's or another server's, however Lodge is run.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';

import {
  ask,
  isAlive,
  isRoot,
  lacks,
  newLodge,
  parentOf,
  puppetEnv,
  run,
  until,
} from './lib/index.js';

const REFUSED = /^error: (EACCES|EPERM|ENOENT)$/;
const AWKWARD_DATA = 'closed/my data, v1: "new"';
const ASSET_BYTES = 8 * 1024 * 1024;
const COPY_NOTE = /^lodge: this server gets a copy of the build/;

/** Changes all that a game might in its view, and fails at the first thing refused. */
const START_SCRIPT = `#!/bin/sh -e
test "$(stat -c %a maps/private maps/fixed | xargs)" = "600 444"
echo more >>maps/private
mv maps levels
rm levels/fixed old-link
mkdir levels/new
chmod 700 levels assets.pak
echo own >"$HOME/file"
echo own >"$TMPDIR/file"
echo "user: $(id -un 2>/dev/null)" >/dev/stderr
exec ./puppet --udp "$PORT"
`;

const FILES = {
  start: START_SCRIPT,
  'maps/private': { text: 'some\n', mode: 0o600 },
  'maps/fixed': { text: 'fixed\n', mode: 0o444 },
  'old-link': { link: 'maps/fixed' },
  'assets.pak': randomBytes(ASSET_BYTES),
};

/** `wrapper` is shell text that runs Lodge, which is "$@", with its data folder in $DATA. */
const SETTINGS = {
  'as root': { needsRoot: true, hasOverlay: true, hasName: true },
  'as root with the build on a file system that cannot map owners': {
    needsRoot: true,
    hasOverlay: true,
    hasName: true,
    wrapper: `exec unshare --mount sh -ec 'mkdir -p "$DATA/cluster/builds"
      mount -t ramfs builds "$DATA/cluster/builds"; exec "$@"' sh "$@"`,
  },
  'as root with the data folder on overlayfs': {
    needsRoot: true,
    hasName: true,
    wrapper: `exec unshare --mount sh -ec 'cd "$DATA/.."; mkdir lower upper work
      mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work data "$DATA"
      exec "$@"' sh "$@"`,
  },
  'as root in an unprivileged container': {
    needsRoot: true,
    wrapper: 'exec setpriv --bounding-set -sys_admin,-sys_ptrace "$@"',
  },
  'as an ordinary user': { user: true, hasName: true },
};

/** Returns the Lodge, and its data folder by a path that the test can read. */
async function startIn(t, { user, wrapper }) {
  const lodge = await newLodge(t, { user });
  const dataDir = lodge.folder(AWKWARD_DATA);
  lodge.handOver(dirname(dataDir));
  if (!wrapper) {
    await lodge.startUp({ dataDir });
    return { lodge, dataDir, seenDataDir: dataDir };
  }

  const { program } = lodge;
  const script = `#!/bin/sh\nset -- "$LODGE" "$@"\n${wrapper}\n`;
  lodge.program = join(lodge.folder('wrapper', { lodge: script }), 'lodge');
  await lodge.startUp({ dataDir, env: { LODGE: program, DATA: dataDir }, wait: false });
  lodge.program = program;
  const seenDataDir = `/proc/${lodge.up.pid}/root${dataDir}`;
  await until(() => lodge.api.ok('GET', '/healthz'));
  lodge.api.token = readFileSync(join(seenDataDir, 'admin.token'), 'utf8').trim();
  return { lodge, dataDir, seenDataDir };
}

async function describeGame(lodge, name) {
  const room = await lodge.createRoom(name, { config: `secret of ${name}` });
  const pid = await lodge.gamePid(room);
  return { room, pid, env: await puppetEnv(room), cwd: await ask(room, 'cwd') };
}

/** Landlock keeps signals in from Linux 6.12. */
function kernelScopesSignals() {
  const [major, minor] = readFileSync('/proc/sys/kernel/osrelease', 'utf8').split('.', 2);
  return Number(major) > 6 || (Number(major) === 6 && parseInt(minor, 10) >= 12);
}

for (const [name, setting] of Object.entries(SETTINGS)) {
  test(`${name}, under a closed folder with an awkward name, a game`, async (t) => {
    if (setting.needsRoot && lacks(t, isRoot, 'root')) return;
    const { lodge, dataDir, seenDataDir } = await startIn(t, setting);
    await lodge.deploy({ command: ['./start'] }, FILES);
    const own = await describeGame(lodge, 'own');
    const other = await describeGame(lodge, 'other');
    const folderOf = ({ room }) => join('cluster/servers', room.server);
    const assertRefused = async (request) =>
      assert.match(await ask(own.room, request), REFUSED, request);

    await t.test('can change its view, which no other sees', async () => {
      assert.equal(await ask(own.room, 'write levels/new/mark own'), 'ok');
      assert.equal(await ask(own.room, `read ${own.cwd}/levels/private`), 'some\nmore\n');
      assert.equal(await ask(other.room, 'read levels/private'), 'some\nmore\n');
      assert.equal(await ask(other.room, 'read levels/new/mark'), 'error: ENOENT');
    });

    await t.test('can read its rooms file, and not change it', async () => {
      const { rooms } = JSON.parse(await ask(own.room, `read ${own.env.LODGE_ROOMS_FILE}`));
      assert.deepEqual(
        rooms.map(({ id, config }) => [id, config]),
        [[own.room.id, 'secret of own']],
      );
      await assertRefused('write ../rooms/rooms.json {}');
      await assertRefused('write ../rooms/.draft {}');
    });

    await t.test("cannot read Lodge's files", async () => {
      const startFiles = [own, other].map((game) => `${folderOf(game)}/start.json`);
      for (const file of ['admin.token', 'lodge.db', ...startFiles]) {
        assert.ok(existsSync(join(seenDataDir, file)), file);
        await assertRefused(`read ${join(dataDir, file)}`);
        await assertRefused(`read /proc/${lodge.up.pid}/root${join(dataDir, file)}`);
      }
      await assertRefused(`read /proc/${parentOf(own.pid)}/fd/3/start.json`);
    });

    await t.test("cannot read another server's files or environment", async () => {
      const { HOME, TMPDIR, LODGE_ROOMS_FILE } = other.env;
      const paths = [`${other.cwd}/start`, `${HOME}/file`, `${TMPDIR}/file`, LODGE_ROOMS_FILE];
      for (const path of [...paths, `/proc/${other.pid}/cwd/start`, `/proc/${other.pid}/environ`]) {
        assert.doesNotMatch(await ask(other.room, `read ${path}`), /^error/, path);
        await assertRefused(`read ${path}`);
      }
    });

    await t.test('cannot signal another server, its keeper or Lodge', async (t) => {
      if (setting.user && lacks(t, kernelScopesSignals(), 'Linux 6.12')) return;
      assert.equal(await ask(own.room, `reach ${own.pid}`), 'ok');
      for (const pid of [other.pid, parentOf(own.pid), lodge.up.pid])
        assert.equal(await ask(own.room, `reach ${pid}`), 'error: EPERM');
    });

    await t.test("inherits nothing of Lodge's environment, and can gain no privilege", async () => {
      const names = Object.keys(own.env).filter((one) => !/^(LODGE_|PWD$|SHLVL$)/.test(one));
      assert.equal(names.sort().join(), 'HOME,LANG,LOGNAME,PATH,PORT,TERM,TMPDIR,USER');
      assert.match(await ask(own.room, 'read /proc/self/status'), /^NoNewPrivs:\s1$/m);
    });

    if (setting.hasName) {
      await t.test('finds its user by uid', async () => {
        assert.ok((await lodge.logLines('own')).includes(`user: ${own.env.USER}`));
      });
    }

    if (setting.needsRoot) {
      await t.test('has a uid of its own, and no other group', async () => {
        const uids = [await ask(own.room, 'uid'), await ask(other.room, 'uid')];
        assert.equal(new Set(['0', ...uids]).size, 3);
        const status = await ask(own.room, 'read /proc/self/status');
        assert.match(status, new RegExp(`^Gid:(\\s${uids[0]}){4}$`, 'm'));
        assert.match(status, /^Groups:\s*$/m);
      });

      const viewTitle = setting.hasOverlay ? 'has no copy of the build' : 'is told of its copy';
      await t.test(viewTitle, async () => {
        const isNoted = (await lodge.logLines('own')).some((line) => COPY_NOTE.test(line));
        assert.equal(isNoted, !setting.hasOverlay);
        if (!setting.hasOverlay) return;
        const { stdout } = await run('du', ['-sB1', join(seenDataDir, folderOf(own))]);
        assert.ok(parseInt(stdout, 10) < ASSET_BYTES / 8, stdout);
      });
    } else {
      await t.test('shares no inode, and cannot write beside its view', async () => {
        assert.equal(statSync(`${own.cwd}/assets.pak`).nlink, 1);
        await assertRefused('write ../start.json {}');
      });
    }

    await t.test('stops in order when its keeper is told to, and leaves no folder', async () => {
      process.kill(parentOf(own.pid), 'SIGTERM');
      const { end } = await lodge.untilEnded('own');
      assert.equal(end.reason, 'requested');
      assert.equal(isAlive(own.pid), false);
      await until(() => !existsSync(own.cwd) && !existsSync(join(seenDataDir, folderOf(own))));
    });
  });
}

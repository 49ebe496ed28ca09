// deploy/autoscale/, with a stand-in for `aws` whose instances are real clusters.
import assert from 'node:assert/strict';
import { chmodSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { buildSync } from 'esbuild';

import { ask, newLodge, sourcePath, until } from './lib/index.js';
import { untilEqual } from './lib/operating.js';
import { startStandIn } from './lib/stand_in.js';

const FLAGS = ['--cpu', '2'];

/** A group with scale-in protection: it starts instances by itself, and ends none. */
class Group {
  desired = 0;
  isProtected = true;
  instances = new Map();
  /** Those that were terminated while their cluster ran. */
  cutOff = [];
  #count = 0;

  constructor(lodge) {
    this.lodge = lodge;
  }

  async #fill() {
    while (this.instances.size < this.desired) {
      const name = `i-${++this.#count}`;
      const options = { name, region: 'eu', args: FLAGS, wait: false };
      const started = this.lodge.startCluster(options);
      this.instances.set(name, started);
      await started;
    }
  }

  #describe() {
    const Instances = [...this.instances.keys()].map((InstanceId) => ({
      ...{ InstanceId, LifecycleState: 'InService', ProtectedFromScaleIn: true },
    }));
    const sizes = { MinSize: 0, MaxSize: 2, DesiredCapacity: this.desired };
    const group = { ...sizes, Instances, NewInstancesProtectedFromScaleIn: this.isProtected };
    return { AutoScalingGroups: [group] };
  }

  async #terminate(name) {
    if (await this.lodge.isConnected(name)) this.cutOff.push(name);
    assert.equal((await (await this.instances.get(name)).ended()).status, 0);
    this.instances.delete(name);
  }

  async obey([, action, , ...values]) {
    if (action === 'describe-auto-scaling-groups') return { body: this.#describe() };
    if (action === 'set-desired-capacity') this.desired = Number(values[2]);
    if (action === 'terminate-instance-in-auto-scaling-group') await this.#terminate(values[0]);
    await this.#fill();
    return {};
  }
}

async function startFollowed(t, { isProtected }) {
  const lodge = await newLodge(t);
  const group = Object.assign(new Group(lodge), { isProtected });
  const cloud = await startStandIn(t, lodge, ({ body }) => group.obey(body));
  const port = (await lodge.claimPorts(1)).first;
  const url = `http://127.0.0.1:${port}`;
  await lodge.startMatcher({ args: ['--machines-hook', url, '--machines-hold', '2s'] });

  const bin = lodge.folder('tools', {
    aws: `#!${process.execPath}
      fetch('${cloud.url}', { method: 'POST', body: JSON.stringify(process.argv.slice(2)) })
        .then(async (reply) => console.log(await reply.text()));`,
  });
  chmodSync(join(bin, 'aws'), 0o755);
  symlinkSync(lodge.program, join(bin, 'lodge'));
  const outfile = join(bin, 'receiver.cjs');
  const entryPoints = [sourcePath('deploy/autoscale/receiver.ts')];
  buildSync({ entryPoints, outfile, bundle: true, platform: 'node' });
  const env = {
    ...{ PATH: bin, PORT: String(port), SCALING_GROUPS: 'eu=lodge-eu' },
    ...{ LODGE_URL: lodge.url, LODGE_TOKEN: await lodge.token('cluster') },
    SECRET_FILE: join(lodge.matcher.dataDir, 'machines-hook.secret'),
  };
  const receiver = lodge.spawn(process.execPath, [outfile], { env });
  await until(() => receiver.stdout.includes('listening'), 'the receiver');
  return { lodge, group, cloud, receiver, url };
}

test('a scaling group grows with the rooms, and shrinks without cutting one', async (t) => {
  const { lodge, group } = await startFollowed(t, { isProtected: true });
  await lodge.startCluster({ name: 'owned', region: 'eu', args: [...FLAGS, '--priority', '1'] });
  await lodge.deploy({ resources: { cpu: 1 }, queue_timeout: '10m' });
  const rooms = [];
  for (const name of 'abcde') rooms.push(await lodge.createRoom(name));
  assert.equal(group.instances.size, 2);

  const last = rooms.pop();
  const { cluster } = (await lodge.servers()).find(({ id }) => id === last.server);
  for (const { name } of rooms) await lodge.endRoom(name);
  await untilEqual(() => [group.desired, ...group.instances.keys()], [0, cluster]);
  assert.equal(await ask(last, 'ping'), 'pong');

  await lodge.endRoom(last.name);
  await untilEqual(() => group.instances.size, 0);
  assert.deepEqual(group.cutOff, []);
  assert.ok(await lodge.isConnected('owned'));
});

test('the receiver obeys no unsigned message, and no group that could end a busy machine', async (t) => {
  const { lodge, cloud, receiver, url } = await startFollowed(t, { isProtected: false });
  const headers = {
    'webhook-id': 'msg_1',
    'webhook-timestamp': String(Math.floor(Date.now() / 1000)),
    'webhook-signature': `v1,${Buffer.alloc(32).toString('base64')}`,
  };
  const body = JSON.stringify({ region: 'eu', wanted: 2, machines: [] });
  assert.equal((await fetch(url, { method: 'POST', headers, body })).status, 401);
  assert.equal(cloud.requests.length, 0);

  await lodge.startCluster({ name: 'owned', region: 'eu' });
  await until(() => receiver.stderr.includes('turn on scale-in protection'), 'its complaint');
  await until(() => lodge.matcher.output.includes('status 502'), 'the matcher to hear of it');
});

// Receives Lodge's machines hook, and makes an AWS Auto Scaling group follow each region.
// docs/machines.md says how to set it up. For another cloud, replace group.ts.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import { promisify } from 'node:util';

import { Webhook } from 'standardwebhooks';

import { isRented, ScalingGroup } from './group.js';

interface Machine {
  name: string;
  state: 'healthy' | 'refusing' | 'draining' | 'drained' | 'silent' | 'lost';
  rooms: number;
  can_go: boolean;
}

interface Fleet {
  region: string;
  wanted: number;
  machines: Machine[];
}

const MAX_BODY_BYTES = 1 << 20;

function setting(name: string): string {
  const value = process.env[name];
  if (value) return value;
  console.error(`Set ${name}; see docs/machines.md.`);
  process.exit(2);
}

const webhook = new Webhook(readFileSync(setting('SECRET_FILE'), 'utf8').trim());
/** From "eu=lodge-eu,us=lodge-us". */
const groups = new Map(
  setting('SCALING_GROUPS')
    .split(',')
    .map((pair) => {
      const [region, name] = pair.trim().split('=');
      if (!region || !name) throw new Error(`SCALING_GROUPS: "${pair}" is not REGION=GROUP`);
      return [region, new ScalingGroup(name)];
    }),
);
const latestTimes = new Map<string, number>();
const leaving = new Set<string>();

/** A room may have landed there since the message was sent, so the drain has the last word. */
async function remove(group: ScalingGroup, name: string): Promise<void> {
  leaving.add(name);
  try {
    await promisify(execFile)('lodge', ['drain', name, '--exit', '--wait']);
    await group.terminate(name);
    console.log(`removed ${name}`);
  } finally {
    leaving.delete(name);
  }
}

/** Whether it is one of those that `wanted` counts. */
function isCounted({ state, rooms }: Machine): boolean {
  return rooms > 0 || state === 'healthy' || state === 'refusing' || state === 'silent';
}

async function follow(group: ScalingGroup, { wanted, machines }: Fleet): Promise<void> {
  const owned = machines.filter((machine) => !isRented(machine.name) && isCounted(machine));
  const members = await group.resize(wanted - owned.length);
  const spare = machines.filter(({ name, can_go }) => can_go && members.has(name));
  await Promise.all(
    spare.filter(({ name }) => !leaving.has(name)).map(({ name }) => remove(group, name)),
  );
}

async function readVerified(request: IncomingMessage): Promise<Fleet> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_BODY_BYTES) throw new Error(`the body is above ${MAX_BODY_BYTES} bytes`);
    chunks.push(chunk);
  }
  return webhook.verify(Buffer.concat(chunks), request.headers as Record<string, string>) as Fleet;
}

/** Gives the reply's status. After a failure, Lodge tries again with its latest figures. */
async function serve(request: IncomingMessage): Promise<number> {
  const fleet = await readVerified(request).catch((error: Error) => {
    console.error(`refused a request: ${error.message}`);
  });
  if (!fleet) return 401;

  const group = groups.get(fleet.region);
  const time = Number(request.headers['webhook-timestamp']);
  if (!group || time < (latestTimes.get(fleet.region) ?? 0)) return 204;
  latestTimes.set(fleet.region, time);
  try {
    await follow(group, fleet);
    return 204;
  } catch (error) {
    console.error(`${fleet.region}: ${String(error)}`);
    return 502;
  }
}

const server = createServer((request, response) => {
  void serve(request).then((status) => response.writeHead(status).end());
});
server.listen(Number(setting('PORT')), '127.0.0.1', () => console.log('listening'));

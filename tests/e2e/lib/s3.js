// A real S3 server: SeaweedFS, on loopback, with its telemetry off. It takes 15 seconds to warm up,
// so the tests of one process share it, and each has a bucket.
import assert from 'node:assert/strict';
import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { basename, join } from 'node:path';

import { sourcePath } from './paths.js';
import { Sandbox } from './sandbox.js';
import { until } from './until.js';

const WEED = join(process.env.LODGE_TEST_TOOLS ?? sourcePath('build-tools'), 'conda/bin/weed');
const HOST = '127.0.0.1';
const PARTS = ['s3', 'master', 'volume', 'filer'];
const KEYS = { AWS_ACCESS_KEY_ID: 'test-key', AWS_SECRET_ACCESS_KEY: 'test-secret' };

export const hasS3 = existsSync(WEED);

// Each of its parts also makes a socket in /tmp, which no flag moves.
function removeSockets(firstPort) {
  for (const [i, part] of PARTS.entries())
    rmSync(`/tmp/seaweedfs-${part}-grpc-${firstPort + 2 * i + 1}.sock`, { force: true });
}

function weedFlags(dir, firstPort) {
  const ports = PARTS.flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);
  return [
    ...ports.map((name, i) => `-${name}=${firstPort + i}`),
    ...['-master.telemetry=false', `-ip=${HOST}`, `-ip.bind=${HOST}`, `-dir=${dir}`],
    ...['-s3', `-s3.config=${dir}/keys.json`, '-s3.port.iceberg=0'],
    ...[`-s3.localSocket=${dir}/s3.sock`, `-filer.localSocket=${dir}/filer.sock`],
    ...['-master.peers=none', '-master.volumeSizeLimitMB=256'],
    ...['-volume.max=1000', '-volume.minFreeSpace=0', '-volume.preStopSeconds=0'],
  ];
}

const textsOf = (xml, tag) => [...xml.matchAll(new RegExp(`<${tag}>(.*?)</${tag}>`, 'g'))].map((match) => match[1]);

class Bucket {
  /** What a matcher needs in its environment. */
  env = KEYS;
  #sandbox;

  constructor({ sandbox, port }, name) {
    this.#sandbox = sandbox;
    Object.assign(this, { port, name });
  }

  /** For --blobs. `port` is that of a relay. */
  location({ prefix = 'blobs', bucket = this.name, port = this.port } = {}) {
    return `s3://${bucket}/${prefix}?endpoint=http://${HOST}:${port}`;
  }

  /** Asks the bucket behind Lodge's back, and returns the reply's body. */
  async call(method, path = '', body = undefined) {
    const { status, stdout, stderr } = await this.#sandbox.spawn('curl', [
      ...['--silent', '--show-error', '--fail-with-body', '--request', method],
      ...['--aws-sigv4', 'aws:amz:us-east-1:s3', '--user', Object.values(KEYS).join(':')],
      ...['--header', 'x-amz-content-sha256: UNSIGNED-PAYLOAD', ...(body ? ['--data', body] : [])],
      `http://${HOST}:${this.port}/${this.name}${path}`,
    ]).ended();
    assert.equal(status, 0, stdout + stderr);
    return stdout;
  }

  /** The first thousand names that start with `prefix`. */
  async list(prefix) {
    return textsOf(await this.call('GET', `/?list-type=2&prefix=${encodeURIComponent(prefix)}`), 'Key');
  }

  async unfinishedUploads() {
    return textsOf(await this.call('GET', '/?uploads='), 'UploadId');
  }

  /**
   * Stands between Lodge and the server. `requests` gathers "METHOD PATH". Set `meddle` to a
   * function of that text which gives a status to answer with, 'lose' to lose the server's answer,
   * or nothing.
   */
  async relay(t) {
    const relay = { requests: [], meddle: () => undefined };
    const server = createServer((incoming, reply) => {
      const { method, url: path, headers } = incoming;
      relay.requests.push(`${method} ${path}`);
      const fate = relay.meddle(`${method} ${path}`);
      if (typeof fate === 'number') {
        const body = '<Error><Code>Meddled</Code><Message>by the test</Message></Error>';
        incoming.resume().on('end', () => reply.writeHead(fate).end(body));
        return;
      }
      const onward = request({ host: HOST, port: this.port, method, path, headers }, (answer) => {
        if (fate === 'lose') answer.resume().on('end', () => reply.destroy());
        else answer.pipe(reply.writeHead(answer.statusCode, answer.headers));
      });
      incoming.pipe(onward.on('error', () => reply.destroy()));
    });
    await new Promise((resolve) => server.listen(0, HOST, resolve));
    t.after(() => server.close().closeAllConnections());
    return Object.assign(relay, { port: server.address().port });
  }
}

async function startServer() {
  const sandbox = new Sandbox();
  const dir = sandbox.folder('s3');
  const credentials = [{ accessKey: KEYS.AWS_ACCESS_KEY_ID, secretKey: KEYS.AWS_SECRET_ACCESS_KEY }];
  const identities = [{ name: 'test', credentials, actions: ['Admin'] }];
  writeFileSync(join(dir, 'keys.json'), JSON.stringify({ identities }));

  const { first: port } = await sandbox.claimPorts(2 * PARTS.length);
  const env = { WEED_MASTER_VOLUME_GROWTH_COPY_1: '1' };
  const weed = sandbox.spawn(WEED, ['server', ...weedFlags(dir, port)], { cwd: dir, env });
  for (const handle of [weed.process, ...weed.process.stdio]) handle.unref();
  process.on('exit', () => {
    removeSockets(port);
    rmSync(sandbox.dir, { recursive: true, maxRetries: 3 });
  });

  const bucket = new Bucket({ sandbox, port }, 'warm-up');
  await until(() => weed.ending ?? bucket.call('PUT').then(() => true), 'SeaweedFS to be up');
  assert.equal(weed.ending, null, weed.output);
  // It takes the first at once, and the second when it is warm.
  for (const path of ['/first', '/second']) await bucket.call('PUT', path, 'text');
  return { sandbox, port };
}

let server = null;
let bucketCount = 0;

/** An empty bucket. The server goes when the process does. */
export async function newBucket() {
  const name = `bucket-${++bucketCount}`;
  const bucket = new Bucket(await (server ??= startServer()), name);
  await bucket.call('PUT');
  return bucket;
}

const buckets = new WeakMap();

/** With LODGE_TEST_BLOBS=s3, gives a matcher that names no blobs a prefix for its data folder. */
export async function blobsFlags(sandbox, name, { dataDir = name, args = [] }) {
  if (process.env.LODGE_TEST_BLOBS !== 's3' || args.includes('--blobs')) return [];
  if (!buckets.has(sandbox)) buckets.set(sandbox, await newBucket());
  Object.assign(sandbox.env, KEYS);
  return ['--blobs', buckets.get(sandbox).location({ prefix: basename(dataDir) })];
}

/** The names in one folder of the first matcher's blobs, wherever `blobsFlags` has put them. */
export async function listBlobs(lodge, folder) {
  const { dataDir } = lodge.matcher;
  const bucket = buckets.get(lodge);
  return bucket ? bucket.list(`${basename(dataDir)}/${folder}/`) : readdirSync(join(dataDir, 'blobs', folder));
}

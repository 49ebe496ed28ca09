// A Lodge of one test's own, and the calls that most tests make on it.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { Api } from './api.js';
import { APP, writeGame } from './games.js';
import { Part } from './part.js';
import { startPostgres } from './postgres.js';
import { parentOf } from './processes.js';
import { blobsFlags } from './s3.js';
import { Sandbox } from './sandbox.js';
import { PATIENCE_MS, until } from './until.js';

const HOST = '127.0.0.1';
const WAIT = `wait=${PATIENCE_MS / 1000}`;

class Lodge extends Sandbox {
  /** `up` or `matcher` is the part that serves the API. */
  up = null;
  matcher = null;
  /** All that share the store: `matcher`, then the standbys. Each has its own `url` and `api`. */
  matchers = [];
  clusters = [];
  /** See edges.js. */
  edges = [];
  /** 'sqlite' or 'postgres'. With the second, `postgres` is its server once a part has started. */
  store = 'sqlite';
  postgres = null;
  /** Set by a test that ends a keeper. Otherwise a lost keeper fails the test. */
  mayLoseKeepers = false;
  #gameCount = 0;
  #databases = new Map();

  async claimAddress() {
    this.port = (await this.claimPorts(1)).first;
    this.url = `http://${HOST}:${this.port}`;
    this.api = new Api(this.url, null);
  }

  /** The URL of the PostgreSQL database that goes with a data folder, made when first asked for. */
  async databaseFor(dataDir) {
    this.postgres ??= await startPostgres();
    if (!this.#databases.has(dataDir))
      this.#databases.set(dataDir, await this.postgres.newDatabase());
    return this.#databases.get(dataDir);
  }

  /** `storeUrl` takes the place of the folder's own database; null means SQLite. */
  async #storeFlags(name, { dataDir = this.path(name), storeUrl }) {
    if (storeUrl === undefined && this.store === 'postgres')
      storeUrl = await this.databaseFor(dataDir);
    return storeUrl ? ['--store', storeUrl] : [];
  }

  #newMatcherPart(name, args, { dataDir = this.path(name), env, through, ports, listenHost = HOST }) {
    return new Part(this, {
      name,
      dataDir,
      ports,
      args: [name, '--data', dataDir, '--listen', `${listenHost}:${this.port}`, ...args],
      spawnOptions: { env, through },
      isUp: async () => {
        await this.api.ok('GET', '/healthz');
        this.api.token = readFileSync(join(dataDir, 'admin.token'), 'utf8').trim();
        return true;
      },
    });
  }

  /** `ports` is how many to claim, or a range {first, last}. */
  async #clusterFlags({ ports = 40, publicHost = HOST, args = [] }) {
    const range = typeof ports === 'number' ? await this.claimPorts(ports) : ports;
    const hostFlags = publicHost ? ['--public-host', publicHost] : [];
    return { range, flags: ['--ports', `${range.first}-${range.last}`, ...hostFlags, ...args] };
  }

  async startUp(options = {}) {
    const { range, flags } = await this.#clusterFlags(options);
    flags.push(...(await this.#storeFlags('up', options)), ...(await blobsFlags(this, 'up', options)));
    this.up = this.#newMatcherPart('up', flags, { ...options, ports: range });
    return this.up.start(options);
  }

  async startMatcher(options = {}) {
    const flags = [...(await this.#storeFlags('matcher', options)), ...(options.args ?? [])];
    flags.push(...(await blobsFlags(this, 'matcher', options)));
    this.matcher = this.#newMatcherPart('matcher', flags, options);
    this.matchers[0] = this.#giveAddress(this.matcher, this.url);
    return this.matcher.start(options);
  }

  #giveAddress(part, url) {
    const api = () => new Api(url, this.api.token, this.api.mismatches);
    return Object.defineProperties(part, { url: { value: url }, api: { get: api } });
  }

  /** Another matcher with the flags, store and blobs of the first, which must be on PostgreSQL. */
  async startStandby({ storeUrl, env, through, wait } = {}) {
    const name = `matcher-${this.matchers.length + 1}`;
    const dataDir = this.path(name);
    const listen = `${HOST}:${(await this.claimPorts(1)).first}`;
    const own = { '--data': dataDir, '--listen': listen, '--store': storeUrl };
    const args = this.matcher.args.map((word, i, words) => own[words[i - 1]] ?? word);
    if (!args.includes('--blobs')) args.push('--blobs', join(this.matcher.dataDir, 'blobs'));
    const standby = new Part(this, {
      name,
      dataDir,
      args,
      spawnOptions: { env, through },
      isUp: () => standby.api.ok('GET', '/healthz'),
    });
    this.matchers.push(this.#giveAddress(standby, `http://${listen}`));
    return standby.start({ wait });
  }

  /** Sends the calls and commands that follow to that one of `matchers`. */
  use(matcher) {
    this.url = this.api.url = matcher.url;
  }

  /** Waits until the matcher in use serves, and returns the one that it says leads. */
  leader() {
    return until(async () => {
      const { status, headers } = await this.api.get('/healthz');
      const url = `http://${headers['lodge-leader']}`;
      return status === 200 && this.matchers.find((matcher) => matcher.url === url);
    }, 'a leader');
  }

  async startCluster(options = {}) {
    const key = `cluster-${this.clusters.length + 1}`;
    const { name = key, region = 'local', dataDir = this.path(key), env, through } = options;
    const token = options.token ?? (await this.token('cluster'));
    const tokenFile = join(this.folder('tokens', { [key]: `${token}\n` }), key);
    const { range, flags } = await this.#clusterFlags(options);
    const urls = this.matchers.length > 1 ? this.matchers.map(({ url }) => url).join() : this.url;
    const link = ['--matcher', options.matcherUrl ?? urls, '--token-file', tokenFile];
    const cluster = new Part(this, {
      name,
      dataDir,
      ports: range,
      args: ['cluster', ...link, '--name', name, '--region', region, '--data', dataDir, ...flags],
      spawnOptions: { env, through },
      isUp: () => this.isConnected(name),
    });
    this.clusters.push(cluster);
    return cluster.start(options);
  }

  async isConnected(clusterName) {
    const clusters = (await this.api.list('/v1/regions')).flatMap((region) => region.clusters);
    return clusters.some(({ name, connected }) => name === clusterName && connected);
  }

  async token(scope, app) {
    return (await this.api.ok('POST', '/v1/tokens', { scope, app })).token;
  }

  /** Starts the CLI with the admin token, as a `Child`. */
  spawnCli(args, { env, ...options } = {}) {
    const login = { LODGE_URL: this.url, LODGE_TOKEN: this.api.token ?? undefined };
    return this.spawn(this.program, args, { env: { ...login, ...env }, ...options });
  }

  /** Runs the CLI to its end, and returns {status, stdout, stderr}. */
  async cli(args, options) {
    const result = await this.spawnCli(args, { input: '', ...options }).ended();
    assert.equal(result.signal, null, `lodge ${args.join(' ')} was killed:\n${result.stderr}`);
    return result;
  }

  /** Makes a folder with a manifest, the puppet and the files, and returns its path. */
  game(manifest = {}, files = {}) {
    const folder = this.path(`game-${++this.#gameCount}`);
    writeGame(folder, manifest, files);
    return this.handOver(folder);
  }

  /** Deploys a folder, which must succeed, and returns the CLI's result. */
  async deployFolder(folder) {
    const result = await this.cli(['deploy', folder]);
    assert.equal(result.status, 0, `the deploy failed:\n${result.stdout}${result.stderr}`);
    return result;
  }

  deploy(manifest, files) {
    return this.deployFolder(this.game(manifest, files));
  }

  roomPath(name, app = APP) {
    return `/v1/apps/${app}/rooms/${encodeURIComponent(name)}`;
  }

  /** Finds or makes a room, which must become active. */
  async createRoom(name, options = {}, app = APP) {
    const room = await this.api.ok('POST', `/v1/apps/${app}/rooms?${WAIT}`, { name, ...options });
    assert.equal(room.state, 'active');
    return room;
  }

  room(name, app) {
    return this.api.ok('GET', this.roomPath(name, app));
  }

  /** Waits for the room to meet a condition, and returns it. */
  untilRoom(name, condition, app) {
    return until(async () => {
      const room = await this.room(name, app);
      assert.ok(condition(room), JSON.stringify(room));
      return room;
    }, `room ${name} to meet ${condition}`);
  }

  /** Waits until the room has ended and its server has gone, so that `end` is complete. */
  async untilEnded(name, app) {
    const { server } = await this.untilRoom(name, ({ state }) => state === 'ended', app);
    const hasGone = async () => !(await this.servers(app)).some(({ id }) => id === server);
    await until(hasGone, `the server of room ${name} to go`);
    return this.room(name, app);
  }

  async endRoom(name, app) {
    await this.api.ok('DELETE', this.roomPath(name, app));
    return this.untilEnded(name, app);
  }

  /** The room's log, as lines without their times. */
  async logLines(name, app) {
    const text = await this.api.ok('GET', `${this.roomPath(name, app)}/logs`);
    return text.split('\n').slice(0, -1).map((line) => line.slice(line.indexOf(' ') + 1));
  }

  servers(app = APP) {
    return this.api.list(`/v1/apps/${app}/servers`);
  }

  events(app = APP) {
    return this.api.list(`/v1/apps/${app}/events`);
  }

  /** The pid of a room's game. */
  async gamePid(room) {
    return (await this.servers(room.app)).find(({ id }) => id === room.server).pid;
  }

  async killKeeper(room) {
    this.mayLoseKeepers = true;
    process.kill(parentOf(await this.gamePid(room)), 'SIGKILL');
  }

  // Without sanitizers, this is the only trace of a keeper that crashed.
  async #checkKeepers() {
    const front = this.up ?? this.matchers.find(({ url }) => url === this.url) ?? this.matcher;
    if (this.mayLoseKeepers || !front?.isRunning || !this.api.token) return;
    front.signal('SIGCONT');
    for (const { name } of await this.api.list('/v1/apps')) {
      const lost = (await this.events(name)).filter(({ reason }) => reason === 'keeper_lost');
      assert.deepEqual(lost, [], 'a keeper was lost, and the test did not set mayLoseKeepers');
    }
  }

  /** Stops everything, and fails on whatever went wrong behind the test's back. */
  async tearDown() {
    const parts = [...this.edges, this.up, ...this.clusters, ...this.matchers.slice(1), this.matcher].filter(Boolean);
    const problems = [];
    const note = (error) => problems.push(error.message);
    await this.#checkKeepers().catch(note);
    for (const part of parts) await part.close().catch(note);
    await this.postgres?.close().catch(note);
    problems.push(...new Set(this.api.mismatches), ...(await this.close()));

    if (process.env.LODGE_TEST_VERBOSE)
      for (const part of parts) console.error(`--- ${part.name}\n${part.output}`);
    // A test that has failed already would hide these, which may well be why it did.
    if (problems.length > 0) console.error(problems.join('\n\n'));
    assert.equal(problems.length, 0, problems[0]);
  }
}

/** A Lodge with no part started yet. It is torn down when the test ends. */
export async function newLodge(t, { user, env, store = process.env.LODGE_TEST_STORE } = {}) {
  const lodge = new Lodge({ user, env });
  lodge.store = store || 'sqlite';
  assert.match(lodge.store, /^(sqlite|postgres)$/);
  await lodge.claimAddress();
  t.after(() => lodge.tearDown());
  return lodge;
}

/** Starts `lodge up`; or, with `apart`, a matcher (which gets `args`) and one cluster. */
export async function startLodge(t, { apart = false, user, env, store, ...options } = {}) {
  const lodge = await newLodge(t, { user, env, store });
  if (apart) {
    const { args, ...clusterOptions } = options;
    await lodge.startMatcher({ args });
    await lodge.startCluster(clusterOptions);
  } else {
    await lodge.startUp(options);
  }
  return lodge;
}

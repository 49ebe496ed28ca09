// The Edgegap provider, against a stand-in that really runs the images.
import assert from 'node:assert/strict';

import { checkConformance } from './lib/conformance.js';
import { REGISTRY_LOGIN, testWithEdgegap } from './lib/edgegap.js';
import { ask, until } from './lib/index.js';
import { SILENCE } from './lib/stand_in.js';

const refuse = (status, message) => ({ status, body: { message } });

/** Has the next call of a route answered by `answer`, which is given the means to carry it out. */
function meddleOnce(edgegap, route, answer) {
  const usual = edgegap.meddle;
  let isSpent = false;
  edgegap.meddle = (name, carryOut) => {
    if (isSpent || name !== route) return usual(name, carryOut);
    isSpent = true;
    return answer(carryOut);
  };
}

async function clusterNamed(lodge, name) {
  const clusters = (await lodge.api.list('/v1/regions')).flatMap((region) => region.clusters);
  return clusters.find((cluster) => cluster.name === name);
}

const untilNoneActive = (edgegap) => until(() => edgegap.active.length === 0, 'no deployment');

testWithEdgegap('a deployment conforms', async ({ lodge, edgegap, flags }, t) => {
  const cluster = await lodge.startCluster({ args: flags() });
  const leftovers = () => edgegap.active.map(({ request_id }) => request_id);
  await checkConformance(t, { lodge, leftovers, hasRealGame: false });

  assert.equal(edgegap.apps.get('lodge').size, 1, 'profiles of one shape share a version');
  const variables = edgegap.deployments[0].request.environment_variables;
  const [token] = variables.filter(({ is_hidden }) => is_hidden);
  for (const secret of [token.value, REGISTRY_LOGIN.split(':')[1]])
    assert.ok(!cluster.output.includes(secret));
});

testWithEdgegap('an app overflows to Edgegap, and moves over', async ({ lodge, edgegap, flags }) => {
  await lodge.startCluster({ name: 'own', args: ['--priority', '10', '--cpu', '1'] });
  await lodge.startCluster({ name: 'rented', args: flags() });
  await lodge.deploy({ resources: { cpu: 0.5, memory: '2G' }, stop: { grace: '1s' } });
  const [version] = edgegap.apps.get('lodge').values();
  assert.deepEqual([version.req_cpu, version.req_memory], [1024, 2048]);
  assert.equal(version.max_duration, 24 * 60, 'Edgegap itself stops it, after so many minutes');
  await until(async () => (await lodge.servers()).length === 0, 'the trial to go');

  const place = async (name) => {
    const room = await lodge.createRoom(name);
    assert.equal(await ask(room, 'ping'), 'pong');
    return (await lodge.servers()).find(({ id }) => id === room.server).cluster;
  };
  assert.deepEqual([await place('a'), await place('b'), await place('c')], ['own', 'own', 'rented']);

  await lodge.endRoom('b');
  assert.equal((await lodge.cli(['drain', 'own'])).status, 0);
  assert.equal(await place('d'), 'rented');
  assert.equal(await ask(await lodge.room('a'), 'ping'), 'pong');
  assert.equal((await lodge.cli(['drain', 'own', '--undo'])).status, 0);
  assert.equal(await place('e'), 'own');

  edgegap.meddle = (route, carryOut) => (route === 'version' ? refuse(400, 'Too many') : carryOut());
  const { stderr } = await lodge.deploy({ ports: [{ name: 'other', protocol: 'udp' }] });
  assert.match(stderr, /cluster rented takes none of its rooms for now: .*400: Too many/);
});

testWithEdgegap('no server is deployed twice', async ({ lodge, edgegap, flags }, t) => {
  const cluster = await lodge.startCluster({ args: flags() });
  await lodge.deploy();
  await untilNoneActive(edgegap);
  const assertOneDeployment = async (pending) => {
    const room = await pending;
    assert.equal(await ask(room, 'ping'), 'pong');
    assert.deepEqual(edgegap.active, edgegap.deploymentsOf(room.server));
    assert.equal(edgegap.active.length, 1);
    await lodge.endRoom(room.name);
    await untilNoneActive(edgegap);
  };

  await t.test('when the answer is an error, though the call was carried out', () => {
    meddleOnce(edgegap, 'deploy', (carryOut) => carryOut() && refuse(502, 'Bad gateway'));
    return assertOneDeployment(lodge.createRoom('lost'));
  });

  await t.test('when the call is throttled', () => {
    meddleOnce(edgegap, 'deploy', () => refuse(429, 'Slow down'));
    meddleOnce(edgegap, 'status', () => refuse(500, 'Oops'));
    return assertOneDeployment(lodge.createRoom('throttled'));
  });

  await t.test('when Edgegap has no capacity at first', () => {
    meddleOnce(edgegap, 'deploy', () => refuse(422, 'No location is available'));
    return assertOneDeployment(lodge.createRoom('crowded'));
  });

  await t.test('when the cluster is killed before the answer comes', async () => {
    meddleOnce(edgegap, 'deploy', (carryOut) => carryOut() && SILENCE);
    const pending = lodge.createRoom('killed');
    await until(() => edgegap.active.length === 1, 'the call');
    await cluster.restart();
    await assertOneDeployment(pending);
  });

  await t.test("one that comes after its server has gone is stopped, and no one else's", async () => {
    let carryOutLate = null;
    meddleOnce(edgegap, 'deploy', (carryOut) => (carryOutLate = carryOut) && SILENCE);
    await lodge.api.ok('POST', '/v1/apps/game/rooms?wait=0', { name: 'late' });
    await until(() => carryOutLate, 'the call');
    await lodge.endRoom('late');

    // With no container, only a call to stop ends them.
    const { tags } = edgegap.deployments[0];
    const strangers = [[], ['lodge-0000000000000000', tags[1]]].map((theirs, i) => ({
      request_id: `stranger${i}`, tags: theirs, status: 'READY',
    }));
    const orphan = { request_id: 'orphan', tags, status: 'ERROR' };
    edgegap.deployments.push(...strangers, orphan);
    carryOutLate();
    await until(() => edgegap.active.length === strangers.length, 'the orphans to be stopped');
    assert.deepEqual(edgegap.active, strangers);
  });
});

testWithEdgegap('a burst stays within the rate limits', async ({ lodge, edgegap, flags }) => {
  await lodge.startCluster({ name: 'rented', args: flags({ 'edgegap-max-servers': '50' }) });
  await lodge.deploy();
  await untilNoneActive(edgegap);

  let polls = 0;
  let count = 0;
  edgegap.meddle = (route, carryOut) => {
    if (route === 'deploy') return { status: 202, body: { request_id: `slow${count++}` } };
    polls += route === 'status';
    return route === 'status' ? { body: { current_status: 'Status.SEEKING' } } : carryOut();
  };
  const create = (_, i) => lodge.api.ok('POST', '/v1/apps/game/rooms?wait=0', { name: `r${i}` });
  await Promise.all(Array.from({ length: 55 }, create));
  await until(() => count >= 50 && polls > 50, 'each to be deployed and polled');
  assert.deepEqual([count, edgegap.throttledCount], [50, 0]);
  assert.match((await clusterNamed(lodge, 'rented')).message, /all 50 servers/);
});

testWithEdgegap('what goes wrong is told with its cause', async ({ lodge, edgegap, flags }, t) => {
  const cluster = await lodge.startCluster({ name: 'rented', args: flags() });
  const ownArgs = cluster.args.slice(0, cluster.args.indexOf('--provider'));
  const restartWith = async (changes) => {
    await cluster.stop();
    cluster.args = [...ownArgs, ...flags(changes)];
    await cluster.start();
  };
  const assertDeployFails = async (pattern, manifest) => {
    const { status, stderr } = await lodge.cli(['deploy', lodge.game(manifest)]);
    assert.match(stderr, pattern);
    assert.equal(status, 1);
  };

  await t.test('flags that cannot work', async () => {
    for (const [changes, pattern] of [
      [{ location: null }, /needs --location/],
      [{ 'edgegap-registry': null }, /needs --edgegap-registry/],
      [{ 'edgegap-registry': '127.0.0.1:1/lodge:latest' }, /with no tag/],
      [{ 'edgegap-app': '../apps' }, /--edgegap-app must be/],
      [{ 'edgegap-max-servers': '0' }, /from 1 to/],
      [{ token: 'two\nlines' }, /--edgegap-token-file: the file must hold one line/],
      [{ login: 'password' }, /must hold USER:PASSWORD/],
    ])
      assert.match((await lodge.cli([...ownArgs, ...flags(changes)])).stderr, pattern);
  });

  await t.test('a wrong token', async () => {
    await restartWith({ token: 'wrong' });
    const { message } = await until(async () => {
      const seen = await clusterNamed(lodge, 'rented');
      return seen.state === 'refusing' && seen;
    }, 'a refusal');
    assert.match(message, /Edgegap answered 401: Invalid token; check --edgegap-token-file/);
  });

  await t.test('a wrong login, a missing base image, and a version that is refused', async () => {
    await restartWith({ login: 'robot:wrong' });
    await assertDeployFails(/--edgegap-base-image.*(unauthorized|authentication)/s);
    const base = flags().at(flags().indexOf('--edgegap-base-image') + 1);
    await restartWith({ 'edgegap-base-image': `${base}-missing` });
    await assertDeployFails(/pull \S+-missing \(--edgegap-base-image\)/);
    await restartWith();
    await assertDeployFails(/version, Edgegap answered 400: invalid port/, {
      ports: [{ name: 'game', protocol: 'udp', listen: 60000 }],
    });
  });

  await t.test('a deployment that fails', () => {
    const body = { error: true, error_detail: 'Pull image timeout exceeded' };
    edgegap.meddle = (route, carryOut) => (route === 'status' ? { body } : carryOut());
    return assertDeployFails(/deployment \w+ failed: Pull image timeout exceeded/);
  });

  await t.test('a version that someone deleted, which is made again', async () => {
    edgegap.meddle = (route, carryOut) => carryOut();
    await lodge.deploy();
    edgegap.apps.clear();
    const { body } = await lodge.api.post('/v1/apps/game/rooms?wait=60', {});
    assert.match(body.error.message, /Edgegap answered 400: No such app version/);
    await until(() => edgegap.apps.get('lodge').size === 1, 'the version');
  });

  await t.test('a deployment that Edgegap stops, or loses', async () => {
    lodge.mayLoseKeepers = true;
    const rooms = await Promise.all(['stopped', 'lost'].map((name) => lodge.createRoom(name)));
    const [stopped, lost] = rooms.map(({ server }) => edgegap.deploymentsOf(server)[0]);
    await Promise.all([edgegap.stop(stopped), lost.container.signal('KILL')]);
    assert.match((await lodge.untilEnded('stopped')).end.message, /Edgegap stopped the deployment/);
    const { end } = await lodge.untilEnded('lost');
    assert.equal(end.reason, 'keeper_lost');
    assert.match(end.message, /ended without a word/);
    await untilNoneActive(edgegap);
  });
});

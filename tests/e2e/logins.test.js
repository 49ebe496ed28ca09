// Who gets a player's token: guests, Steam, JWTs and the login hook; and the secrets behind them.
import assert from 'node:assert/strict';
import { createPrivateKey, generateKeyPairSync, sign } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

import { SignJWT, UnsecuredJWT } from 'jose';
import { Webhook } from 'standardwebhooks';

import { hasProgram, lacks, run, startLodge, until } from './lib/index.js';
import { assertRefused } from './lib/refusal.js';
import { SILENCE, startStandIn } from './lib/stand_in.js';

const GAME = '/v1/apps/game';
const NO_LIMIT = { per_address: { logins: 'off' } };
const STEAM_ID = '76561197960287930';

const logIn = (lodge, body, token = null) => lodge.api.as(token).post(`${GAME}/login`, body);
const logInBy = (lodge, provider, credential, more) =>
  logIn(lodge, { provider, credential, ...more });
const assertInvalid = (reply, message) => assertRefused(reply, 401, 'invalid_credential', message);
const assertDown = (reply, message) => assertRefused(reply, 503, 'provider_unavailable', message);

async function granted(pending) {
  const reply = await pending;
  assert.equal(reply.status, 200, reply.text);
  return reply.body;
}

async function setSecret(lodge, name, input) {
  const result = await lodge.cli(['secret', 'set', 'game', name], { input });
  assert.equal(result.status, 0, result.stderr);
  return result;
}

const rsaPair = (modulusLength = 2048) => generateKeyPairSync('rsa', { modulusLength });
const ecPair = (namedCurve = 'P-256') => generateKeyPairSync('ec', { namedCurve });
const jwkOf = (pair, more) => ({ ...pair.publicKey.export({ format: 'jwk' }), ...more });
const pemOf = (pair, type = 'spki') => pair.publicKey.export({ format: 'pem', type });
const inSeconds = (seconds) => Math.floor(Date.now() / 1000) + seconds;
const base64url = (text) => Buffer.from(text).toString('base64url');

function jwtOf(key, header, claims = {}) {
  return new SignJWT({ sub: 'ada', exp: inSeconds(600), ...claims })
    .setProtectedHeader(header)
    .sign(key.privateKey ?? Buffer.from(key));
}

/** For what `jose` refuses to write. */
function rawJwtOf(pair, header, payload) {
  const signed = `${base64url(JSON.stringify(header))}.${base64url(payload)}`;
  return `${signed}.${base64url(sign('sha256', Buffer.from(signed), pair.privateKey))}`;
}

async function makeCertificate(lodge) {
  const [key, cert] = [lodge.path('key.pem'), lodge.path('cert.pem')];
  const { status, stderr } = await run('openssl', [
    ...['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-subj', '/CN=test', '-days', '1'],
    ...['-addext', 'subjectAltName=IP:127.0.0.1', '-keyout', key, '-out', cert],
  ]);
  assert.equal(status, 0, stderr);
  return { path: cert, key: readFileSync(key, 'utf8'), cert: readFileSync(cert, 'utf8') };
}

test('a guest stays the same player through renewals, expiry and a restart', async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({ login: { token_lifetime: '1s' } });
  const first = await granted(logIn(lodge, { nickname: 'Åsa 🦊' }));
  assert.match(first.player, /^guest:/);
  assert.equal(first.nickname, 'Åsa 🦊');
  assert.notEqual((await granted(logIn(lodge))).player, first.player);

  await until(() =>
    assertRefused(lodge.api.as(first.token).get('/v1/regions'), 401, 'token_expired'),
  );
  await lodge.deploy();
  await lodge.up.restart();
  const again = await granted(logIn(lodge, {}, first.token));
  assert.deepEqual([again.player, again.nickname], [first.player, first.nickname]);
  await lodge.api.as(again.token).ok('GET', '/v1/regions');
  assert.equal((await granted(logIn(lodge, { nickname: 'Bo' }, again.token))).nickname, 'Bo');
});

test('a login that makes no sense, or that the manifest forbids, says why', async (t) => {
  const lodge = await startLodge(t);
  await assertRefused(logIn(lodge), 404, 'app_not_found');
  await lodge.deploy();
  await lodge.deploy({ app: 'other' });
  const guest = await granted(logIn(lodge));
  const stranger = await granted(lodge.api.as(null).post('/v1/apps/other/login'));

  await assertRefused(logIn(lodge, {}, stranger.token), 403, 'forbidden', /only for the app other/);
  await assertRefused(logIn(lodge, {}, guest.token.slice(0, -4)), 401, 'unauthorized');
  await assertRefused(logInBy(lodge, 'steam', 'ff'), 400, 'unknown_provider', /has none/);
  for (const [body, message] of [
    [{ nickname: 'x'.repeat(65) }, /limit of 64/],
    [{ nickname: 'a\nb' }, /control character/],
    [{ provider: 'jwt' }, /needs a credential/],
    [{ credential: 'x' }, /needs a provider/],
    [{ provider: 'jwt', credential: 'x'.repeat(20_000) }, /limit of 16 KiB/],
  ])
    await assertRefused(logIn(lodge, body), 400, 'invalid_request', message);

  await lodge.deploy({ login: { guests: false } });
  await assertRefused(logIn(lodge), 403, 'forbidden', /no guests/);
  await assertRefused(logIn(lodge, {}, guest.token), 403, 'forbidden', /no guests/);
});

test("an address's logins are limited, but not a backend's", async (t) => {
  const lodge = await startLodge(t);
  await lodge.deploy({ access: { per_address: { logins: '2/h' } } });
  await granted(logIn(lodge));
  await granted(logIn(lodge));
  await assertRefused(logIn(lodge), 429, 'too_many_requests', /per_address.logins/);
  await granted(logIn(lodge, {}, await lodge.token('backend', 'game')));
  await assertRefused(
    logIn(lodge, {}, await lodge.token('backend', 'other')),
    429,
    'too_many_requests',
  );
});

test('Steam vouches for a ticket, and its refusals, bans and outages are told apart', async (t) => {
  const key = 'publisher&key=0123';
  const user = (more) => {
    const params = { result: 'OK', steamid: STEAM_ID, ownersteamid: '76561197960265729', ...more };
    return { body: { response: { params } } };
  };
  const answers = {
    '01ab': user({ vacbanned: false, publisherbanned: false }),
    '02': { body: { response: { error: { errorcode: 101, errordesc: 'Invalid ticket' } } } },
    '03': user({ publisherbanned: true }),
    '04': user({ vacbanned: true }),
    '05': { status: 503, body: '<html>Busy</html>' },
    '06': user({ steamid: 'nobody' }),
  };
  const lodge = await startLodge(t);
  const steam = await startStandIn(t, lodge, ({ url: { searchParams: query } }) =>
    query.get('key') === key ? answers[query.get('ticket')] : { status: 403, body: 'Forbidden' },
  );
  const rules = { app_id: 480, key: '${secret.STEAM_KEY}', identity: 'my game', url: steam.url };
  await lodge.deploy({ login: { steam: rules } });
  const present = (ticket) => logInBy(lodge, 'steam', ticket, { nickname: 'Gabe' });

  await assertDown(present('01ab'), /run `lodge secret set game STEAM_KEY`/);
  await setSecret(lodge, 'STEAM_KEY', 'wrong');
  await assertDown(present('01ab'), /refuses the secret STEAM_KEY/);
  await setSecret(lodge, 'STEAM_KEY', `\ufeff${key}\r\n`);
  const login = await granted(present('01ab'));
  assert.deepEqual([login.player, login.nickname], [`steam:${STEAM_ID}`, 'Gabe']);
  const { method, url } = steam.requests.at(-1);
  assert.deepEqual(
    [method, url.pathname, Object.fromEntries(url.searchParams)],
    [
      'GET',
      '/ISteamUserAuth/AuthenticateUserTicket/v1/',
      { appid: '480', ticket: '01ab', key, identity: 'my game' },
    ],
  );
  await assertInvalid(logIn(lodge, {}, login.token), /log in again/);

  await assertInvalid(present('01ab&appid=1'), /in hex/);
  await assertInvalid(present('02'), /Invalid ticket \(101\)/);
  await assertRefused(present('03'), 403, 'forbidden', /publisher has banned/);
  await assertRefused(present('04'), 403, 'forbidden', /VAC/);
  await assertDown(present('05'), /status 503/);
  await assertDown(present('06'), /names no player/);
  await lodge.deploy({ login: { steam: { ...rules, allow_vac_banned: true } } });
  await granted(present('04'));

  steam.stop();
  const down = await assertDown(present('01ab'), /^Steam: /);
  assert.match(lodge.up.output, /players of game are turned away: Steam/);
  assert.doesNotMatch(down.text + lodge.up.output, /publisher(&|%26)key/);
});

test('a JWT is checked against the JWK set, by each algorithm, and forgeries fail', async (t) => {
  const [rsa, weak, p256, p384] = [rsaPair(), rsaPair(1024), ecPair(), ecPair('P-384')];
  const pairs = { rsa, weak, p256, p384, ed: generateKeyPairSync('ed25519') };
  const keys = [
    ...Object.entries(pairs).map(([kid, pair]) => jwkOf(pair, { kid })),
    jwkOf(rsa, { kid: 'pinned', alg: 'RS256' }),
    jwkOf(rsa, { kid: 'sealing', use: 'enc' }),
    { kty: 'oct', kid: 'shared', k: base64url('known to all') },
    { kty: 'EC', kid: 'broken', crv: 'P-256', x: 'AA', y: 'AA' },
    null,
  ];
  const lodge = await startLodge(t);
  const provider = await startStandIn(t, lodge, () => ({ body: { keys } }));
  await lodge.deploy({ login: { jwt: { jwks_url: provider.url } } });
  const present = async (jwt) => logInBy(lodge, 'jwt', await jwt);

  const kids = {
    RS256: 'rsa',
    RS384: 'rsa',
    RS512: 'rsa',
    PS256: 'rsa',
    ES256: 'p256',
    ES384: 'p384',
    EdDSA: 'ed',
  };
  for (const [alg, kid] of Object.entries(kids)) {
    const jwt = await jwtOf(pairs[kid], { alg, kid }, { sub: alg });
    assert.equal((await granted(present(jwt))).player, alg);
    await granted(present(jwtOf(pairs[kid], { alg })));
    const [header, , signature] = jwt.split('.');
    const payload = base64url(JSON.stringify({ sub: 'admin', exp: inSeconds(600) }));
    await assertInvalid(present(`${header}.${payload}.${signature}`), /signature is wrong/);
    await assertInvalid(present(jwt.slice(0, -signature.length)), /signature is wrong/);
  }

  const claims = JSON.stringify({ sub: 'ada', exp: inSeconds(600) });
  for (const [jwt, message] of [
    [new UnsecuredJWT({ sub: 'ada', exp: inSeconds(600) }).encode(), /`none`/],
    [jwtOf(pemOf(rsa), { alg: 'HS256', kid: 'rsa' }), /does not fit/],
    [jwtOf(p256, { alg: 'ES256', kid: 'p384' }), /does not fit/],
    [jwtOf(rsa, { alg: 'PS256', kid: 'pinned' }), /does not fit/],
    [jwtOf('known to all', { alg: 'HS256', kid: 'shared' }), /does not have/],
    [jwtOf(rsa, { alg: 'RS256', kid: 'sealing' }), /does not have/],
    [rawJwtOf(weak, { alg: 'RS256', kid: 'weak' }, claims), /does not have/],
    [rawJwtOf(rsa, { alg: 'RS256', crit: ['x'] }, claims), /crit/],
    [rawJwtOf(rsa, { alg: 'RS256' }, '[]'), /not a JSON object/],
    ...['x', '.', '..', 'e30.e30', 'e30.e30.e30.e30'].map((text) => [text, /not a signed JWT/]),
  ])
    await assertInvalid(present(jwt), message);
});

test("a JWT's claims decide whether it counts, and who it is", async (t) => {
  const pair = rsaPair();
  const lodge = await startLodge(t);
  const jwt = {
    public_key: pemOf(pair),
    algorithm: 'RS256',
    issuer: 'studio',
    audience: 'game',
    player_claim: 'uid',
  };
  await lodge.deploy({ login: { jwt } });
  const good = { iss: 'studio', aud: 'game', uid: '玩家' };
  const present = async (claims, alg = 'RS256') =>
    logInBy(lodge, 'jwt', await jwtOf(pair, { alg, kid: 'any' }, { ...good, ...claims }), {
      nickname: 'asked',
    });

  const plain = await granted(present({ aud: ['shop', 'game'], nbf: inSeconds(10) }));
  assert.deepEqual([plain.player, plain.nickname], ['玩家', 'asked']);
  assert.equal((await granted(present({ name: 'é'.repeat(70) }))).nickname, 'é'.repeat(64));
  const payload = `{"iss":"studio","aud":"game","exp":${inSeconds(600)},"uid": 9007199254740993}`;
  const numbered = await granted(logInBy(lodge, 'jwt', rawJwtOf(pair, { alg: 'RS256' }, payload)));
  assert.equal(numbered.player, '9007199254740993');

  await assertInvalid(present({}, 'PS256'), /must be RS256/);
  for (const [claims, message] of [
    [{ exp: undefined }, /when it expires/],
    [{ exp: inSeconds(-60) }, /has expired/],
    [{ nbf: inSeconds(600) }, /not valid yet/],
    [{ iss: 'other' }, /`iss`/],
    [{ aud: ['shop'] }, /`aud`/],
    [{ aud: undefined }, /`aud`/],
    [{ uid: undefined }, /`uid` must be/],
    [{ uid: 'a\nb' }, /control character/],
    [{ uid: 'guest:abc' }, /cannot start with/],
    [{ uid: `steam:${STEAM_ID}` }, /cannot start with/],
  ])
    await assertInvalid(present(claims), message);
});

test('a key may be PEM however it was pasted, or a secret', async (t) => {
  if (lacks(t, hasProgram('openssl'), 'openssl')) return;
  const [rsa, ec] = [rsaPair(), ecPair()];
  const lodge = await startLodge(t);
  const certificate = await makeCertificate(lodge);
  const certified = { privateKey: createPrivateKey(certificate.key) };
  for (const [pair, alg, pem] of [
    [ec, 'ES256', pemOf(ec).replaceAll('\n', ' ')],
    [rsa, 'RS256', pemOf(rsa, 'pkcs1').replaceAll('\n', '\\n')],
    [certified, 'RS256', certificate.cert.replaceAll('\n', '\r\n')],
  ]) {
    await lodge.deploy({ login: { jwt: { public_key: pem } } });
    await granted(logInBy(lodge, 'jwt', await jwtOf(pair, { alg })));
    await assertInvalid(logInBy(lodge, 'jwt', await jwtOf(pem, { alg: 'HS256' })), /does not fit/);
  }
  await lodge.deploy({ login: { jwt: { public_key: pemOf(rsaPair(1024)) } } });
  await assertDown(logInBy(lodge, 'jwt', await jwtOf(rsa, { alg: 'RS256' })), /2048/);

  await setSecret(lodge, 'JWT', 'correct horse battery staple\n');
  await lodge.deploy({ login: { jwt: { secret: '${secret.JWT}' } } });
  const present = async (key, alg) => logInBy(lodge, 'jwt', await jwtOf(key, { alg }));
  await granted(present('correct horse battery staple', 'HS256'));
  await assertInvalid(present('wrong horse', 'HS256'), /signature is wrong/);
  await assertInvalid(present(rsa, 'RS256'), /does not fit/);
});

test('keys are fetched once for a rush, follow a rotation, and outlast an outage', async (t) => {
  const [old, fresh] = [ecPair(), ecPair()];
  const lodge = await startLodge(t);
  const provider = await startStandIn(t, lodge, () => ({
    body: { keys: [jwkOf(old, { kid: 'old' })] },
  }));
  await lodge.deploy({ login: { jwt: { jwks_url: provider.url } }, access: NO_LIMIT });
  const present = async (pair, kid) =>
    logInBy(lodge, 'jwt', await jwtOf(pair, { alg: 'ES256', kid }));

  await Promise.all(Array.from({ length: 50 }, () => granted(present(old, 'old'))));
  assert.equal(provider.requests.length, 1);
  for (let i = 0; i < 50; i++) await assertInvalid(present(fresh, `made-up-${i}`));
  assert.ok(provider.requests.length < 25, `${provider.requests.length} fetches`);

  provider.answer = () => ({ body: { keys: [jwkOf(fresh, { kid: 'fresh' })] } });
  await until(() => granted(present(fresh, 'fresh')));
  await assertInvalid(present(old, 'old'), /does not have/);

  provider.answer = () => ({ body: '<html>Down for maintenance</html>' });
  await until(() => assertDown(present(old, 'old'), /not a JWK set/));
  await granted(present(fresh, 'fresh'));
});

test('the login hook is signed, and names the player or refuses', async (t) => {
  const answers = {
    good: { body: { player: 'u-17', nickname: 'Ada' } },
    number: { body: { player: 17 } },
    status: { status: 401, body: { reason: 'wrong password' } },
    bare: { status: 403 },
    denied: { body: { allow: false, player: 'u-17', reason: 'banned until Monday' } },
    impostor: { body: { player: 'guest:abc' } },
    empty: { body: {} },
    moved: { status: 307, headers: { location: '/elsewhere' } },
    huge: { body: { player: 'u-17', padding: 'x'.repeat(100_000) } },
    slow: SILENCE,
  };
  const lodge = await startLodge(t);
  const hook = await startStandIn(t, lodge, ({ body }) => answers[body.credential]);
  await lodge.deploy({ login: { hook: { url: hook.url, timeout: '30s' } } });
  const present = (credential) => logInBy(lodge, 'hook', credential, { nickname: 'asked' });

  const login = await granted(present('good'));
  assert.deepEqual([login.player, login.nickname], ['u-17', 'Ada']);
  const secret = (await lodge.cli(['secret', 'hook', 'game'])).stdout.trim();
  const [{ text, headers }] = hook.requests;
  assert.deepEqual(new Webhook(secret).verify(text, headers), {
    app: 'game',
    credential: 'good',
    nickname: 'asked',
  });
  const numbered = await granted(present('number'));
  assert.deepEqual([numbered.player, numbered.nickname], ['17', 'asked']);

  await assertInvalid(present('status'), /^wrong password$/);
  await assertInvalid(present('bare'), /refuses/);
  await assertInvalid(present('denied'), /^banned until Monday$/);
  await assertDown(present('impostor'), /cannot start with/);
  await assertDown(present('empty'), /`player` must be/);
  await assertDown(present('moved'), /status 307/);
  await assertDown(present('huge'), /limit of 64 KiB/);
  await lodge.deploy({ login: { hook: { url: hook.url, timeout: '100ms' } } });
  await assertDown(present('slow'), /within 100ms/);
});

test('https needs a trusted certificate, and loopback takes no proxy', async (t) => {
  if (lacks(t, hasProgram('openssl'), 'openssl')) return;
  const lodge = await startLodge(t);
  const { path, key, cert } = await makeCertificate(lodge);
  const hook = await startStandIn(t, lodge, () => ({ body: { player: 'ada' } }), { key, cert });
  const proxy = await startStandIn(t, lodge);
  await lodge.deploy({ login: { hook: hook.url } });
  await assertDown(logInBy(lodge, 'hook', 'x'), /certificate/);

  lodge.up.spawnOptions = {
    env: { SSL_CERT_FILE: path, https_proxy: proxy.url, no_proxy: '', NO_PROXY: '' },
  };
  await lodge.up.restart();
  await granted(logInBy(lodge, 'hook', 'x'));
});

test('Lodge stops cleanly while logins wait for their providers', async (t) => {
  const lodge = await startLodge(t);
  const provider = await startStandIn(t, lodge, () => SILENCE);
  const hook = { url: provider.url, timeout: '30s' };
  await lodge.deploy({ login: { hook, jwt: { jwks_url: provider.url } } });
  const jwt = await jwtOf(ecPair(), { alg: 'ES256' });
  const logins = Promise.allSettled([logInBy(lodge, 'hook', 'x'), logInBy(lodge, 'jwt', jwt)]);
  await until(() => provider.requests.length === 2);
  await lodge.up.stop();
  assert.equal((await logins)[0].status, 'rejected');
});

test("a secret is set before the first deploy, lasts, is an admin's, and is never shown", async (t) => {
  const value = 'hunter2-é';
  const lodge = await startLodge(t);
  const said = await setSecret(lodge, 'A', `${value}\n`);
  await setSecret(lodge, 'B', value);
  await setSecret(lodge, 'A', value);
  await lodge.deploy();
  await lodge.up.restart();
  const names = async () =>
    (await lodge.api.list(`${GAME}/secrets?limit=1`)).map(({ name }) => name);
  assert.deepEqual(await names(), ['B', 'A']);
  assert.deepEqual(await lodge.api.list('/v1/apps/other/secrets'), []);

  const listed = await lodge.cli(['secret', 'list', 'game']);
  assert.match(listed.stdout, /^B .*\nA /m);
  assert.equal((await lodge.cli(['secret', 'delete', 'game', 'B'])).status, 0);
  assert.deepEqual(await names(), ['A']);
  const shown = [
    said.stdout,
    said.stderr,
    listed.stdout,
    lodge.up.output,
    JSON.stringify(await lodge.events()),
  ];
  assert.doesNotMatch(shown.join(), /hunter2/);

  const backend = lodge.api.as(await lodge.token('backend'));
  await assertRefused(backend.get(`${GAME}/secrets`), 403, 'forbidden');
  await assertRefused(backend.get(`${GAME}/hook-secret`), 403, 'forbidden');
  await assertRefused(backend.delete(`${GAME}/secrets/A`), 403, 'forbidden');
  await assertRefused(backend.request('PUT', `${GAME}/secrets/A`, { value }), 403, 'forbidden');
  const put = (name, body) => lodge.api.request('PUT', `${GAME}/secrets/${name}`, body);
  await assertRefused(put('a%2Fb', { value }), 400, 'invalid_request', /secret name/);
  await assertRefused(put('A', {}), 400, 'invalid_request', /not empty/);
  await assertRefused(put('A', { value: 'x'.repeat(16_385) }), 400, 'invalid_request', /16 KiB/);
  await Promise.all(Array.from({ length: 255 }, (_, i) => put(`S${i}`, { value })));
  await assertRefused(put('ONE_MORE', { value }), 400, 'invalid_request', /256 secrets/);
  assert.equal((await put('A', { value })).status, 204);

  for (const [name, input, status, message] of [
    ['A=hunter2', 'x', 2, /only the name/],
    ['A', '\n', 1, /no value/],
    ['A', Buffer.from([0xff, 0xfe, 0x41, 0]), 1, /UTF-8/],
    ['A', 'x'.repeat(100_000), 1, /16 KiB/],
  ]) {
    const result = await lodge.cli(['secret', 'set', 'game', name], { input });
    assert.equal(result.status, status);
    assert.match(result.stderr, message);
  }
});

test('a secret that is typed is not echoed', async (t) => {
  if (lacks(t, hasProgram('script'), 'script')) return;
  const lodge = await startLodge(t);
  const env = { LODGE_URL: lodge.url, LODGE_TOKEN: lodge.api.token, PROGRAM: lodge.program };
  const terminal = lodge.spawn('script', ['-qec', '"$PROGRAM" secret set game JWT', '/dev/null'], {
    env,
  });
  await until(() => terminal.output.includes('not shown'));
  terminal.process.stdin.write('hunter2\n');
  assert.equal((await terminal.ended()).status, 0);
  assert.doesNotMatch(terminal.output, /hunter2/);
  await lodge.deploy({ login: { jwt: { secret: '${secret.JWT}' } } });
  await granted(logInBy(lodge, 'jwt', await jwtOf('hunter2', { alg: 'HS256' })));
});

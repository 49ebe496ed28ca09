// Placing a room near its caller, by --geoip.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';

import { lacks, newLodge, run, sourcePath } from './lib/index.js';

const PARIS = '203.0.113.7';
const BOSTON = '198.51.100.7';
const DENVER = '2001:db8::7';
const NOWHERE = '192.0.2.7';
const CITIES = {
  '203.0.113.0/24': { location: { latitude: 48.86, longitude: 2.35 } },
  '198.51.100.0/24': { location: { latitude: 42.36, longitude: -71.06 } },
  '2001:db8::/32': { latitude: 39.74, longitude: -104.99 },
  '192.0.2.0/24': { country: 'AQ' },
  '127.0.0.0/8': { location: { latitude: 52.52, longitude: 13.4 } },
};
const hasWriter = (await run('perl', ['-MMaxMind::DB::Writer::Tree', '-e1'])).status === 0;
const lacksWriter = (t) => lacks(t, hasWriter, 'libmaxmind-db-writer-perl');

async function writeDatabase(lodge, name, records) {
  const script = sourcePath('tests/e2e/lib/write_mmdb.pl');
  const { status, stderr } = await run('perl', [script, lodge.path(name), JSON.stringify(records)]);
  assert.equal(status, 0, stderr);
  return lodge.path(name);
}

/** `place` makes a room on behalf of an address, and says where it went and why. */
async function startWorld(t, args) {
  const lodge = await newLodge(t);
  const database = await writeDatabase(lodge, 'cities.mmdb', CITIES);
  await lodge.startMatcher({ args: ['--geoip', database, ...args] });
  await lodge.startCluster({ region: 'eu', args: ['--location', '50.11,8.68'] });
  await lodge.startCluster({ region: 'us', args: ['--location', '39.04,-77.49'] });
  await lodge.deploy();
  const place = async (address, options = {}) => {
    const headers = { 'X-Forwarded-For': address };
    const { body } = await lodge.api.post('/v1/apps/game/rooms?wait=60', options, { headers });
    return `${body.region} by ${body.placement.by}`;
  };
  return { database, place };
}

test('a room goes to the region nearest the caller that a trusted proxy names', async (t) => {
  if (lacksWriter(t)) return;
  const { database, place } = await startWorld(t, ['--trusted-proxy', '127.0.0.1']);
  assert.equal(await place(PARIS), 'eu by location');
  assert.equal(await place(BOSTON), 'us by location');
  assert.equal(await place(DENVER), 'us by location');
  assert.equal(await place(`${PARIS}, ${BOSTON}`), 'us by location');
  assert.match(await place(NOWHERE), / by any$/);
  assert.match(await place('10.0.0.7'), / by any$/);
  assert.equal(await place(PARIS, { region: 'us' }), 'us by requested');
  assert.equal(await place(PARIS, { latencies: { eu: 90, us: 20 } }), 'us by latency');

  writeFileSync(database, '');
  assert.equal(await place(BOSTON), 'us by location');
});

test('a peer that is not trusted is placed by its own address', async (t) => {
  if (lacksWriter(t)) return;
  const { place } = await startWorld(t, []);
  assert.equal(await place(BOSTON), 'eu by location');
});

test('a database that cannot place anyone is refused, with the reason', async (t) => {
  if (lacksWriter(t)) return;
  const lodge = await newLodge(t);
  const whole = readFileSync(await writeDatabase(lodge, 'whole', CITIES));
  await writeDatabase(lodge, 'countries', { '192.0.2.0/24': { country: 'AQ' } });
  writeFileSync(lodge.path('cut'), whole.subarray(0, whole.length / 2));
  writeFileSync(lodge.path('scribbled'), Buffer.from(whole).fill(0xff, 0, 60));
  writeFileSync(lodge.path('empty'), '');

  for (const [command, name, reason] of [
    ['matcher', 'missing', /--geoip: open .*missing: No such file/],
    ['matcher', '.', /is not a file/],
    ['matcher', 'empty', /empty is empty/],
    ['matcher', 'cut', /cut is damaged, or is not an unpacked \.mmdb/],
    ['matcher', 'scribbled', /scribbled is damaged/],
    ['up', 'countries', /countries has no coordinates/],
  ]) {
    const flags = ['--data', lodge.path('data'), '--listen', '127.0.0.1:0'];
    const { status, stderr } = await lodge.cli([command, ...flags, '--geoip', lodge.path(name)]);
    assert.equal(status, 1, stderr);
    assert.match(stderr, reason);
  }
});

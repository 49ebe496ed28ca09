// The TypeScript client's pings from a real Chromium page.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { chromium } from 'playwright-core';

import { findProgram, testInNamespace } from './lib/index.js';
import { startRegionsStandIn } from './lib/regions_stand_in.js';
import { installTypescriptSdk } from './lib/typescript_sdk.js';

testInNamespace('a page measures over WebSocket', { programs: ['chromium'] }, async (t) => {
  const { project } = await installTypescriptSdk();
  const standIn = await startRegionsStandIn(t, (path) => {
    if (!path.endsWith('.js')) return { headers: { 'content-type': 'text/html' }, body: '' };
    const body = readFileSync(join(project, 'node_modules/lodge-sdk/dist', path), 'utf8');
    return { headers: { 'content-type': 'text/javascript' }, body };
  });
  const browser = await chromium.launch({ executablePath: findProgram('chromium') });
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(standIn.url);
  const latencies = await page.evaluate(async (url) => {
    const { LodgeClient } = await import(`${url}/client.js`);
    return new LodgeClient({ url, app: 'game' }).measureLatencies();
  }, standIn.url);
  assert.deepEqual(Object.keys(latencies), ['near']);
});

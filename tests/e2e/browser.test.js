// examples/fireflies in real Chromium pages, whose origin is not the API's.
import assert from 'node:assert/strict';
import { once } from 'node:events';

import { chromium } from 'playwright-core';
import WebSocket from 'ws';

import { findProgram, run, sourcePath, startLodge, testInNamespace, until } from './lib/index.js';

const APP = 'fireflies';
const IN_BROWSER = { programs: ['chromium'] };
const PHONE = { viewport: { width: 390, height: 780 }, hasTouch: true, isMobile: true };
const CHROMIUM_FLAGS = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-gpu',
  '--disable-quic',
  '--disable-sync',
  '--no-first-run',
];

async function deployFireflies(t, options) {
  const lodge = await startLodge(t, options);
  const folder = lodge.path(APP);
  const script = sourcePath('examples/fireflies/build.js');
  const { status, stderr } = await run(process.execPath, [script, folder, lodge.url]);
  assert.equal(status, 0, stderr);
  await lodge.deployFolder(`${lodge.handOver(folder)}/server`);
  return { lodge, folder };
}

/** `open(url)` gives a page with storage of its own, which notes the frames that it is sent. */
async function startBrowser(t) {
  const { lodge, folder } = await deployFireflies(t);
  const site = lodge.spawn(process.execPath, [sourcePath('examples/fireflies/serve.js'), folder]);
  await site.printed(/\n/);
  const executablePath = findProgram('chromium');
  const browser = await chromium.launch({ executablePath, args: CHROMIUM_FLAGS });
  t.after(() => browser.close());

  const errors = [];
  async function open(url, device = {}) {
    const page = await browser.newPage(device);
    page.setDefaultTimeout(60_000);
    page.on('pageerror', (error) => errors.push(error));
    page.on('websocket', (socket) =>
      socket.on('framereceived', ({ payload }) => (page.latestFrame = JSON.parse(payload))),
    );
    await page.goto(url);
    return page;
  }
  return { lodge, open, errors, pageUrl: site.stdout.trim() };
}

async function enter(page, nickname, button) {
  await page.getByLabel('Your name').fill(nickname);
  await page.getByRole('button', { name: button }).click();
}

const nicknamesOn = async (page) => (await page.locator('#scores bdi').allTextContents()).sort();

const sentTo = (page, nickname) =>
  page.latestFrame.fireflies.find((firefly) => firefly.nickname === nickname);

/** How far across the canvas the glow of that hue is drawn, from 0 to 1. Runs in the page. */
function findGlow(canvas, hue) {
  const { width, height } = canvas;
  const probe = canvas.ownerDocument.createElement('canvas').getContext('2d');
  probe.fillStyle = `hsl(${hue} 100% 65%)`;
  probe.fillRect(0, 0, 1, 1);
  const color = probe.getImageData(0, 0, 1, 1).data;
  const { data } = canvas.getContext('2d').getImageData(0, 0, width, height);
  for (let at = 0; at < data.length; at += 4)
    if (data[at + 3] > 150 && [0, 1, 2].every((i) => Math.abs(data[at + i] - color[i]) < 30))
      return ((at / 4) % width) / width;
  return NaN;
}

const drawnOn = (page, nickname) =>
  page.locator('canvas').evaluate(findGlow, sentTo(page, nickname).hue);

testInNamespace('two pages meet by code and see each other move', IN_BROWSER, async (t) => {
  const { lodge, open, errors, pageUrl } = await startBrowser(t);
  assert.notEqual(new URL(pageUrl).origin, lodge.url);
  const [ada, markup] = ['アダ', '<img src=x onerror=f()>'];

  const desktop = await open(pageUrl);
  await enter(desktop, ada, 'Create a room');
  const code = await until(() => desktop.locator('#room-code').textContent());

  const phone = await open(pageUrl, PHONE);
  await phone.getByLabel('by their code').fill(code.toLowerCase());
  await enter(phone, markup, 'Join');
  for (const page of [desktop, phone]) {
    await until(async () => (await nicknamesOn(page)).length === 2);
    assert.deepEqual(await nicknamesOn(page), [markup, ada]);
    assert.equal(await page.locator('img').count(), 0);
  }

  await until(async () => (await drawnOn(phone, ada)) < 0.5);
  await desktop.keyboard.down('ArrowRight');
  await until(async () => (await drawnOn(phone, ada)) > 0.9);

  await until(async () => (await drawnOn(desktop, markup)) > 0.5);
  const screen = await phone.context().newCDPSession(phone);
  const touch = { type: 'touchStart', touchPoints: [{ x: 20, y: 400 }] };
  await screen.send('Input.dispatchTouchEvent', touch);
  await until(async () => (await drawnOn(desktop, markup)) < 0.25);

  const { name } = await lodge.api.ok('GET', `/v1/apps/${APP}/codes/${code}`);
  await lodge.untilRoom(name, ({ players }) => players === 2, APP);
  await desktop.getByRole('button', { name: 'Leave' }).click();
  await lodge.untilRoom(name, ({ players, seats }) => players === 1 && seats === 1, APP);
  await until(async () => (await nicknamesOn(phone)).length === 1);
  assert.deepEqual(errors, []);
});

testInNamespace('a link lets a friend in, until its room has ended', IN_BROWSER, async (t) => {
  const { lodge, open, errors, pageUrl } = await startBrowser(t);
  const { code } = await lodge.createRoom('dusk', {}, APP);
  const page = await open(`${pageUrl}#${code}`);
  await page.getByLabel('Your name').fill('Bernd');
  await page.keyboard.press('Enter');
  await until(() => sentTo(page, 'Bernd'));

  await page.reload();
  await page.getByRole('button', { name: 'Join' }).click();
  await until(async () => (await nicknamesOn(page)).join() === 'Bernd');
  const joins = (await lodge.events(APP)).filter(({ type }) => type === 'player.joined');
  assert.equal(new Set(joins.map(({ player }) => player)).size, 1, 'a reload keeps the player');

  await lodge.api.ok('DELETE', lodge.roomPath('dusk', APP));
  await page.getByText('The room has ended').waitFor();
  await page.getByRole('button', { name: 'Join' }).click();
  await page.getByText('No room has that code').waitFor();
  assert.deepEqual(errors, []);
});

for (const user of [false, true]) {
  const who = user ? 'an ordinary user' : 'whoever tests';
  testInNamespace(`run by ${who}, the server admits only a good ticket, once`, {}, async (t) => {
    const { lodge } = await deployFireflies(t, { user });
    const join = { player: 'ada', create: true };
    const path = `${lodge.roomPath('dusk', APP)}/join?wait=60`;
    const { address, ticket } = await lodge.api.ok('POST', path, join);
    async function present(text) {
      const socket = new WebSocket(address.url);
      t.after(() => socket.terminate());
      await once(socket, 'open');
      socket.send(text);
      const refusal = once(socket, 'close').then(([, reason]) => String(reason));
      return Promise.race([refusal, once(socket, 'message').then(() => 'admitted')]);
    }

    assert.equal(await present('{"x": 1, "y": 0}'), 'ticket_malformed');
    assert.equal(await present(ticket.replace(/[^.]+$/, 'A'.repeat(86))), 'ticket_forged');
    assert.equal(await present(ticket), 'admitted');
    assert.equal(await present(ticket), 'ticket_replayed');
  });
}

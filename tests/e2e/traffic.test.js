// Deploys while players come, play and go.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { startFleet } from './lib/fleet.js';
import { ask, until } from './lib/index.js';
import { command, untilServers } from './lib/operating.js';
import { gameOf } from './lib/players.js';

const DEPLOYS = 10;
const TICK_MS = 25;
const SHORT_MATCH_TICKS = 4;

/** Nothing here is tried twice: the first failure of any player is the test's. */
class Traffic {
  /** The release of each match that was played to its end. */
  played = [];
  isOver = false;
  #failure = null;
  #players = [];
  #lodge;

  constructor(lodge) {
    this.#lodge = lodge;
  }

  /** Joins a new room, and has the game let the player in. */
  async #enter(player, name, region) {
    const lodge = this.#lodge;
    const path = `${lodge.roomPath(name)}/join?wait=60`;
    const reply = await lodge.api.post(path, { player, region, create: true });
    assert.equal(reply.status, 200, reply.text);
    const { room, ticket } = reply.body;
    await (await gameOf(room))('/tickets/check', { ticket });
    assert.equal(await ask(room, 'read version'), `${room.release}`);
    return room;
  }

  /** The same process must answer every tick, until the player is the one to end the room. */
  async #play(room, goesOn) {
    const pid = await ask(room, 'pid');
    for (let tick = 0; goesOn(tick); tick++) {
      await sleep(TICK_MS);
      assert.equal(await ask(room, 'pid'), pid);
    }
    await this.#lodge.untilRoom(room.name, ({ players, end }) => players === 1 || end);
    assert.equal((await this.#lodge.endRoom(room.name)).end.reason, 'requested');
    this.played.push(room.release);
  }

  #watch(playing) {
    this.#players.push(playing.catch((error) => (this.#failure ??= error)));
  }

  /** Plays one short match after another. */
  addRestless(player, region) {
    const playOn = async () => {
      for (let match = 0; !this.isOver; match++) {
        const room = await this.#enter(player, `${player}-${match}`, region);
        await this.#play(room, (tick) => tick < SHORT_MATCH_TICKS);
      }
    };
    this.#watch(playOn());
  }

  /** Stays in one match to the end, and returns its room. */
  async addSettled(player) {
    const room = await this.#enter(player, player);
    this.#watch(this.#play(room, () => !this.isOver));
    return room;
  }

  /** Waits for one more match to be played on the release. */
  async untilPlayed(release) {
    const from = this.played.length;
    await until(() => this.#failure ?? this.played.includes(release, from), `a match on ${release}`);
    assert.ifError(this.#failure);
  }

  async stop() {
    this.isOver = true;
    await Promise.all(this.#players);
    assert.ifError(this.#failure);
  }
}

test('ten deploys and a rollback fail no request and drop no player', async (t) => {
  const lodge = await startFleet(t, ['eu-1', 'us-1']);
  const deploy = (release) => lodge.deploy({ warm: 1 }, { version: `${release}` });
  await deploy(1);

  const traffic = new Traffic(lodge);
  const last = 1 + DEPLOYS;
  try {
    traffic.addRestless('ann', 'eu');
    traffic.addRestless('bo', 'us');
    traffic.addRestless('cy', undefined);
    for (let release = 1; release <= last; release++) {
      if (release > 1) await deploy(release);
      assert.equal((await traffic.addSettled(`settled-${release}`)).release, release);
      await traffic.untilPlayed(release);
    }
    await command(lodge, 'rollback game');
    assert.equal((await traffic.addSettled('settled-last')).release, last - 1);
    await traffic.untilPlayed(last - 1);
  } finally {
    await traffic.stop();
  }

  t.diagnostic(`${traffic.played.length} matches were played`);
  const ended = await lodge.api.list('/v1/apps/game/rooms?state=ended');
  assert.equal(ended.length, traffic.played.length);
  await untilServers(lodge, [`${last - 1} ready`, `${last - 1} ready`]);
});

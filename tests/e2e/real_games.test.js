// Debian's game servers, unmodified, deployed from examples/ and joined by their real clients.
import assert from 'node:assert/strict';

import { joinDdnet, joinMinetest, joinOpenttd } from './lib/clients.js';
import { isAlive, sourcePath, startLodge, testInNamespace, until } from './lib/index.js';

const GAMES = [
  { app: 'ddnet', programs: ['DDNet-Server'], join: joinDdnet },
  { app: 'minetest', programs: ['minetestserver', 'minetest'], join: joinMinetest },
  { app: 'openttd', programs: ['openttd'], join: joinOpenttd },
];

const PLAYER_OF_ROOM = { north: 'alice', south: 'bernd', west: 'chiyo' };
const ROOMS = Object.keys(PLAYER_OF_ROOM);
const PLAYERS = Object.values(PLAYER_OF_ROOM);

async function playInThreeRooms(t, { app, join }) {
  const lodge = await startLodge(t);
  const playerCounts = async () =>
    (await Promise.all(ROOMS.map((name) => lodge.room(name, app)))).map((room) => room.players);
  const untilPlayers = (name, count) =>
    until(async () => {
      const { players } = await lodge.room(name, app);
      assert.ok(players === count, (await lodge.logLines(name, app)).join('\n'));
      return true;
    }, `${count} players in ${name}`);

  await lodge.deployFolder(sourcePath('examples', app));
  const rooms = await Promise.all(ROOMS.map((name) => lodge.createRoom(name, {}, app)));
  assert.deepEqual(await playerCounts(), [0, 0, 0]);

  const leaves = [];
  for (const { name, ports } of rooms) {
    leaves.push(await join(lodge, ports[0], PLAYER_OF_ROOM[name]));
    await untilPlayers(name, 1);
  }
  assert.deepEqual(await playerCounts(), [1, 1, 1]);

  await leaves[0]();
  await untilPlayers(ROOMS[0], 0);
  assert.deepEqual(await playerCounts(), [0, 1, 1]);
  for (const leave of leaves.slice(1)) await leave();

  for (const room of rooms) {
    const pid = await lodge.gamePid(room);
    const { end } = await lodge.endRoom(room.name, app);
    assert.deepEqual([end.reason, end.signal], ['requested', null]);
    assert.equal(isAlive(pid), false);

    const log = (await lodge.logLines(room.name, app)).join('\n');
    const playersSeen = PLAYERS.filter((player) => log.includes(player));
    assert.deepEqual(playersSeen, [PLAYER_OF_ROOM[room.name]], log);
  }
}

for (const game of GAMES)
  testInNamespace(`real clients play in three ${game.app} rooms at once`, game, (t) =>
    playInThreeRooms(t, game),
  );

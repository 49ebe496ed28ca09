// A Colyseus server with no Lodge code in it, joined by Colyseus's own client.
import assert from 'node:assert/strict';

import { Client } from 'colyseus.js';

import { sourcePath, startLodge, testInNamespace, until } from './lib/index.js';

const APP = 'colyseus';

testInNamespace("colyseus.js plays on an unmodified server, by the room's url", {}, async (t) => {
  const lodge = await startLodge(t);
  await lodge.deployFolder(sourcePath('examples/colyseus'));
  const north = await lodge.createRoom('north', {}, APP);
  const south = await lodge.createRoom('south', {}, APP);
  const join = ({ ports }) => new Client(ports[0].url).joinOrCreate('clicker');
  const untilPlayers = ({ name }, count) =>
    lodge.untilRoom(name, ({ players }) => players === count, APP);

  const [alice, bernd, chiyo] = [await join(north), await join(north), await join(south)];
  alice.send('click');
  await until(() => bernd.state.clicks.get(alice.sessionId) === 1);
  await until(() => chiyo.state.clicks.has(chiyo.sessionId));
  assert.deepEqual([...chiyo.state.clicks.keys()], [chiyo.sessionId]);
  await untilPlayers(north, 2);
  await untilPlayers(south, 1);

  await bernd.leave();
  await untilPlayers(north, 1);

  const isPutOut = new Promise((resolve) => alice.onLeave(resolve));
  const { end } = await lodge.endRoom('north', APP);
  await isPutOut;
  assert.deepEqual([end.reason, end.exit_code], ['requested', 0]);
  await chiyo.leave();
});

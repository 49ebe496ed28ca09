// A player with the TypeScript SDK, for `call` to run in another place.
import { join } from 'node:path';

import { ask } from './ask.js';
import { APP } from './games.js';

/** Makes a room without saying where, and plays in it. `project` has the SDK installed. */
export async function playNearby(project, url) {
  const { LodgeClient } = await import(join(project, 'all.js'));
  const client = new LodgeClient({ url, app: APP });
  await client.loginAsGuest();
  const { room, address } = await client.createRoom();
  return { room, latencies: await client.measureLatencies(), answer: await ask(address, 'ping') };
}

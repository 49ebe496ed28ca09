// Joins as a backend or a player would make them, and a game's side of them.
import assert from 'node:assert/strict';

import { APP, puppetEnv } from './games.js';

/** The claims of a ticket, unchecked. */
export function claimsOf(ticket) {
  return JSON.parse(Buffer.from(ticket.split('.')[1], 'base64url'));
}

/** A new guest: {player, api}. */
export async function guestOf(lodge, nickname, app = APP) {
  const { player, token } = await lodge.api.as(null).ok('POST', `/v1/apps/${app}/login`, { nickname });
  return { player, api: lodge.api.as(token) };
}

/** Returns a function that calls the SDK of a room's puppet, as the game would. It must succeed. */
export async function gameOf(room) {
  const { LODGE_SDK_URL: url, LODGE_SDK_TOKEN: token } = await puppetEnv(room);
  return async (path, body) => {
    const method = body === undefined ? 'GET' : 'POST';
    const headers = { authorization: `Bearer ${token}` };
    const reply = await fetch(`${url}/v1${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await reply.text();
    assert.ok(reply.ok, `${path} gave ${reply.status}: ${text}`);
    return text && JSON.parse(text);
  };
}

/** "409 room_full", or "200": what a reply comes to. */
export function outcomeOf({ status, body }) {
  return body.error ? `${status} ${body.error.code}` : `${status}`;
}

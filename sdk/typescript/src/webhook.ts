// Signatures as the Standard Webhooks specification has them.
import { webCrypto } from './crypto.js';
import { LodgeError } from './error.js';

const DEFAULT_TOLERANCE_MS = 5 * 60_000;

/** As `fetch` or Node's `http` gives them. */
export type WebhookHeaders =
  | { get(name: string): string | null }
  | Record<string, string | string[] | undefined>;

export interface Webhook {
  /** From `GET /v1/apps/{app}/hook-secret`; it starts with `whsec_`. */
  secret: string;
  headers: WebhookHeaders;
  /** Exactly as it came: JSON that was parsed and written again has another signature. */
  body: string | Uint8Array;
  /** How far its time may be from this machine's; five minutes unless given. */
  toleranceMs?: number;
}

export interface LodgeEvent {
  id: number;
  /** Such as `room.active`, `room.ended`, `player.joined` or `player.left`. */
  type: string;
  at: string;
  app: string;
  actor: string;
  release: number | null;
  /** The room's name. */
  room: string | null;
  room_id: string | null;
  server: string | null;
  player: string | null;
  reason: string | null;
  message: string | null;
}

/** What the event hook is sent, oldest first. */
export interface EventDelivery {
  events: LodgeEvent[];
}

const refusal = (code: string, message: string) => new LodgeError(401, code, message);

function headerOf(headers: WebhookHeaders, name: string): string {
  const value =
    typeof headers.get === 'function'
      ? headers.get(name)
      : (Object.entries(headers).find(([key]) => key.toLowerCase() === name)?.[1] as unknown);
  const text = Array.isArray(value) ? value.join(' ') : value;
  if (typeof text === 'string' && text) return text;
  throw refusal('webhook_malformed', `the header ${name} is missing`);
}

function fromBase64(text: string) {
  try {
    return Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  } catch {
    return null;
  }
}

async function isSigned(secret: string, content: BufferSource, header: string): Promise<boolean> {
  const bytes = fromBase64(secret.replace(/^whsec_/, ''));
  if (!bytes?.length) throw new TypeError('a webhook secret is whsec_ followed by base64');
  const { subtle } = await webCrypto();
  const algorithm = { name: 'HMAC', hash: 'SHA-256' };
  const key = await subtle.importKey('raw', bytes, algorithm, false, ['verify']);

  // While a secret is being replaced, there is a signature for each.
  for (const entry of header.split(' ')) {
    const signature = entry.startsWith('v1,') && fromBase64(entry.slice('v1,'.length));
    if (signature && (await subtle.verify('HMAC', key, signature, content))) return true;
  }
  return false;
}

/**
 * Returns the parsed body of a request that Lodge signed, and rejects any other. `Payload` is that of
 * the event hook unless given. An event can come twice, with the same `id`.
 */
export async function verifyWebhook<Payload = EventDelivery>(webhook: Webhook): Promise<Payload> {
  const { secret, headers, body, toleranceMs = DEFAULT_TOLERANCE_MS } = webhook;
  if (typeof body !== 'string' && !ArrayBuffer.isView(body))
    throw new TypeError("a webhook's body must be the text or bytes that came, not parsed JSON");
  const id = headerOf(headers, 'webhook-id');
  const timestamp = headerOf(headers, 'webhook-timestamp');
  const signatures = headerOf(headers, 'webhook-signature');

  const encoder = new TextEncoder();
  const prefix = encoder.encode(`${id}.${timestamp}.`);
  const bytes = typeof body === 'string' ? encoder.encode(body) : body;
  const content = new Uint8Array(prefix.length + bytes.length);
  content.set(prefix);
  content.set(bytes, prefix.length);

  if (!(await isSigned(secret, content, signatures)))
    throw refusal('webhook_forged', 'no signature fits this secret and body');
  if (!(Math.abs(Date.now() - Number(timestamp) * 1000) <= toleranceMs))
    throw refusal('webhook_expired', `its time is more than ${toleranceMs} ms from ours`);
  return JSON.parse(new TextDecoder().decode(bytes)) as Payload;
}

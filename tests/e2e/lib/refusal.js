import assert from 'node:assert/strict';

/** Awaits a reply that must be this error. */
export async function assertRefused(pending, status, code, message = /./) {
  const reply = await pending;
  assert.deepEqual([reply.status, reply.body.error?.code], [status, code], reply.text);
  assert.match(reply.body.error.message, message);
  return reply;
}

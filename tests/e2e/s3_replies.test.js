// Replies that S3 documents and SeaweedFS never gives, from a stand-in on loopback.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { test } from 'node:test';

import { clockEnvironment } from './lib/clock.js';
import { lacks, newLodge, until } from './lib/index.js';
import { hasProgram } from './lib/needs.js';

const MIB = 1024 * 1024;
const env = { AWS_ACCESS_KEY_ID: 'key', AWS_SECRET_ACCESS_KEY: 'secret' };

const xml = (text) => `<?xml version="1.0" encoding="UTF-8"?>\n${text}`;
const failure = (code) => xml(`<Error><Code>${code}</Code><Message>as scripted</Message></Error>`);

function usualReply(request) {
  if (request.includes('list-type')) return [200, xml('<ListBucketResult/>')];
  if (request.includes('uploads=')) return [200, xml('<Begun><UploadId>7</UploadId></Begun>')];
  return [200, ''];
}

/** Clocks for a command, the monotonic one too, which `skip` puts forward. */
function newClocks(lodge) {
  const path = lodge.path('clock');
  let aheadSeconds = 0;
  const skip = (seconds) => {
    writeFileSync(`${path}.new`, `+${(aheadSeconds += seconds)}`);
    renameSync(`${path}.new`, path);
  };
  skip(0);
  return { skip, env: { ...clockEnvironment(lodge, path), FAKETIME_DONT_FAKE_MONOTONIC: '0' } };
}

/** Sends a blank, and waits until neither end of the connection has it queued. */
async function sendBlank(reply) {
  await new Promise((resolve) => reply.write(' ', resolve));
  const hex = (port) => port.toString(16).toUpperCase().padStart(4, '0');
  const ports = [reply.socket.localPort, reply.socket.remotePort].map(hex);
  const isEmpty = (from, to) =>
    new RegExp(`:${from} \\w+:${to} 01 0+:0+ `).test(readFileSync('/proc/net/tcp', 'utf8'));
  await until(() => isEmpty(ports[0], ports[1]) && isEmpty(ports[1], ports[0]), 'the blank to be read');
}

/**
 * Copies a save of that size to a bucket that gives `replies` in turn to requests like `pattern`.
 * Each is [status, body], or a function of the reply and of the command's clocks' `skip`.
 */
async function copySave(t, sizeBytes, pattern, replies) {
  const lodge = await newLodge(t);
  const clocks = replies.some((each) => typeof each === 'function') ? newClocks(lodge) : null;
  const server = createServer((incoming, reply) => {
    const request = `${incoming.method} ${incoming.url}`;
    const next = (pattern.test(request) && replies.shift()) || usualReply(request);
    incoming.resume().on('end', () => {
      if (typeof next === 'function') next(reply, clocks.skip);
      else reply.writeHead(next[0], { etag: '"1"' }).end(next[1]);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  const folder = lodge.folder('blobs', { 'incoming/none': '', 'saves/world': Buffer.alloc(sizeBytes) });
  const bucket = `s3://bucket?endpoint=http://127.0.0.1:${server.address().port}`;
  return lodge.cli(['blobs', 'copy', folder, bucket], { env: { ...env, ...clocks?.env } });
}

test('the outcome of an upload in parts is found behind the blanks that kept it alive', async (t) => {
  const replies = [[200, ` \r\n${failure('InternalError')}`], [200, `\n\r ${xml('<CompleteMultipartUploadResult/>')}`]];
  const { status, stderr } = await copySave(t, 17 * MIB, /^POST.*uploadId/, replies);
  assert.equal(status, 0, stderr);
  assert.deepEqual(replies, []);
});

test('an upload that S3 is slow to join is waited for as long as blanks come', async (t) => {
  if (lacks(t, hasProgram('faketime'), 'faketime')) return;
  const trickle = async (reply, skip) => {
    for (let count = 0; count < 8; count++) {
      await sendBlank(reply);
      skip(15);
    }
    reply.end(xml('<CompleteMultipartUploadResult/>'));
  };
  const replies = [trickle, [400, failure('AskedTwice')]];
  const { status, stderr } = await copySave(t, 17 * MIB, /^POST.*uploadId/, replies);
  assert.equal(status, 0, stderr);
  assert.equal(replies.length, 1);
});

test('a request that gets no reply is sent once more, and then given up', async (t) => {
  if (lacks(t, hasProgram('faketime'), 'faketime')) return;
  const stall = (reply, skip) => skip(21);
  const replies = [stall, stall];
  const { status, stderr } = await copySave(t, 1, /list-type/, replies);
  assert.equal(status, 1);
  assert.match(stderr, /S3 did not answer for 20/);
  assert.deepEqual(replies, []);
});

test('a request that met another, or was damaged on the way, is sent again', async (t) => {
  const damages = ['IncompleteBody', 'XAmzContentSHA256Mismatch'].map((code) => [400, failure(code)]);
  const replies = [[409, failure('OperationAborted')], ...damages, [200, '']];
  const { status, stderr } = await copySave(t, 1, /^PUT.*world/, replies);
  assert.equal(status, 0, stderr);
  assert.deepEqual(replies, []);
});

test('a session that has expired is not tried again, and the way out is named', async (t) => {
  const { status, stderr } = await copySave(t, 1, /^PUT.*world/, [[400, failure('ExpiredToken')]]);
  assert.equal(status, 1);
  assert.match(stderr, /ExpiredToken.*restart with a new one/);
});

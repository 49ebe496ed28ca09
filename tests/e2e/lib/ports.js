// Ports that no other test on this machine is using, in this run or any other.
//
// The ports are cut into blocks, below both Lodge's default range and the kernel's ephemeral one.
// A block belongs to whoever listens on its lock port, so a claim cannot outlive its process.
import { randomInt } from 'node:crypto';
import { createServer } from 'node:net';

import { until } from './until.js';

const FIRST_LOCK_PORT = 10_000;
const FIRST_PORT = 10_500;
const BLOCK_PORTS = 20;
const BLOCKS = 450;

function lockBlock(block) {
  return new Promise((resolve) => {
    const lock = createServer().unref();
    lock.once('error', () => resolve(null));
    lock.listen(FIRST_LOCK_PORT + block, '127.0.0.1', () => resolve(lock));
  });
}

async function tryClaim(count) {
  const blockCount = Math.ceil(count / BLOCK_PORTS);
  const firstBlock = randomInt(BLOCKS - blockCount + 1);
  const blocks = Array.from({ length: blockCount }, (_, i) => firstBlock + i);
  const locks = await Promise.all(blocks.map(lockBlock));
  const release = () => locks.forEach((lock) => lock?.close());
  if (locks.includes(null)) {
    release();
    return null;
  }
  const first = FIRST_PORT + firstBlock * BLOCK_PORTS;
  return { first, last: first + count - 1, release };
}

/** Claims `count` ports in a row: {first, last, release()}. */
export function claimPorts(count) {
  return until(() => tryClaim(count), `${count} free ports`);
}

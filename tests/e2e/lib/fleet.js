// A matcher with several clusters, and where its rooms went.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';

import { newLodge } from './lodge.js';
import { untilEqual } from './operating.js';

/** So long that a test which had to wait for either would fail. */
export const NEVER_LOST = ['--lost-after', '1h'];
export const NEVER_REFUSED = { queue_timeout: '1h' };

/** Starts the cluster `eu-1` in the region `eu`, and so on. */
export function addCluster(lodge, name, options) {
  return lodge.startCluster({ name, region: name.split('-')[0], ...options });
}

/** Takes the clusters' names, or {name: flags}. */
export async function startFleet(t, clusters) {
  const lodge = await newLodge(t);
  await lodge.startMatcher({ args: NEVER_LOST });
  const entries = Array.isArray(clusters) ? clusters.map((name) => [name]) : Object.entries(clusters);
  for (const [name, flags] of entries) await addCluster(lodge, name, { args: flags?.split(' ') });
  return lodge;
}

/** The name of the cluster whose ports a room has. */
export function clusterOf(lodge, { ports: [{ port }] }) {
  return lodge.clusters.find(({ ports }) => ports.first <= port && port <= ports.last).name;
}

/** {name: the value of `key`}, for each region. */
export async function ofRegions(lodge, key) {
  const regions = await lodge.api.list('/v1/regions');
  return Object.fromEntries(regions.map((region) => [region.name, region[key]]));
}

/** {name: the value of `key`}, for each cluster. */
export async function ofClusters(lodge, key) {
  const clusters = Object.values(await ofRegions(lodge, 'clusters')).flat();
  return Object.fromEntries(clusters.map((cluster) => [cluster.name, cluster[key]]));
}

export function untilRegionIs(lodge, region, state) {
  return untilEqual(async () => (await ofRegions(lodge, 'state'))[region], state);
}

/**
 * Adds a cluster whose link works, but whose requests for builds' contents are held until `open()`.
 * Returns {open, isAsked}.
 */
export async function addSlowFetcher(t, lodge, name, options) {
  const gate = { isAsked: false };
  const opened = new Promise((resolve) => (gate.open = resolve));
  const relay = createServer(async (cluster) => {
    const matcher = connect(lodge.port, '127.0.0.1').on('error', () => cluster.destroy());
    matcher.pipe(cluster);
    try {
      for await (const bytes of cluster) {
        if (bytes.includes('POST /v1/chunks/fetch')) {
          gate.isAsked = true;
          await opened;
        }
        matcher.write(bytes);
      }
    } catch {
      // The cluster has gone, which its matcher hears of below.
    }
    matcher.end();
  });
  await once(relay.listen(0, '127.0.0.1').unref(), 'listening');
  t.after(() => relay.close());
  await addCluster(lodge, name, { ...options, matcherUrl: `http://127.0.0.1:${relay.address().port}` });
  return gate;
}

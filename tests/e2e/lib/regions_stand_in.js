// A stand-in for a matcher with several regions, for the client SDKs to measure. Any join succeeds.
import { holdPort } from './ask.js';
import { startLodge } from './lodge.js';
import { startStandIn } from './stand_in.js';

const HOST = '127.0.0.1';

/**
 * `near` is a real cluster's ping port, `mute` never answers, `closed` refuses and `bare` has no
 * ping port. `regions` may be replaced. `joins()` gives the bodies of the joins so far, and
 * `listCount()` how often the regions were listed. `serve` answers other GETs.
 */
export async function startRegionsStandIn(t, serve = () => ({ status: 404 })) {
  const lodge = await startLodge(t);
  const { first: mute, last: closed } = await lodge.claimPorts(2);
  await Promise.all(['udp', 'tcp'].map((protocol) => holdPort(t, protocol, mute)));
  const ports = { near: lodge.up.ports.last, mute, closed, bare: null };
  const regions = Object.entries(ports).map(([name, port]) => ({
    name,
    state: 'healthy',
    ping: port && { udp: { host: HOST, port }, ws: { url: `ws://${HOST}:${port}/ping` } },
  }));

  const isList = ({ url }) => url.pathname === '/v1/regions';
  const isJoin = ({ method, url }) => method === 'POST' && !url.pathname.endsWith('/login');
  const standIn = await startStandIn(t, lodge, (request) => {
    if (isList(request)) return { body: { items: standIn.regions, next: null } };
    if (request.method === 'GET') return serve(request.url.pathname);
    const login = { token: 'token', player: 'ann', expires_at: '2999-01-01T00:00:00Z' };
    return { body: isJoin(request) ? { ticket: 'T' } : login };
  });
  return Object.assign(standIn, {
    regions,
    joins: () => standIn.requests.filter(isJoin).map(({ body }) => body),
    listCount: () => standIn.requests.filter(isList).length,
  });
}

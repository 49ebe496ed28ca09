// A service on loopback that stands in for Steam, an identity provider or a studio's hook.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { text as readText } from 'node:stream/consumers';

/** An answer that never comes. */
export const SILENCE = new Promise(() => {});

class StandIn {
  /** Each is {method, url, headers, text, body, isAbandoned}, with `url` a URL. */
  requests = [];
  #server;
  #port;

  constructor(port, answer, tls) {
    const serve = (request, response) => this.#serve(request, response).catch(() => {});
    this.#server = tls ? createSecureServer(tls, serve) : createServer(serve);
    this.#port = port;
    this.url = `${tls ? 'https' : 'http'}://127.0.0.1:${port}`;
    /** Gives {status?, headers?, body?} for a request, or a promise of that. */
    this.answer = answer;
  }

  async #serve(request, response) {
    const { method, headers } = request;
    const text = await readText(request);
    const seen = { method, headers, text, url: new URL(request.url, this.url), isAbandoned: false };
    seen.body = text ? JSON.parse(text) : undefined;
    response.on('close', () => (seen.isAbandoned = !response.writableEnded));
    this.requests.push(seen);

    const reply = await this.answer(seen);
    const isRaw = reply.body === undefined || typeof reply.body === 'string';
    response.writeHead(reply.status ?? 200, reply.headers);
    response.end(isRaw ? reply.body : JSON.stringify(reply.body));
  }

  async start() {
    await once(this.#server.listen(this.#port, '127.0.0.1'), 'listening');
    return this;
  }

  stop() {
    this.#server.close();
    this.#server.closeAllConnections();
  }
}

/** It lasts as long as the test. `tls` is {key, cert}. */
export async function startStandIn(t, lodge, answer = () => ({}), tls = undefined) {
  const standIn = new StandIn((await lodge.claimPorts(1)).first, answer, tls);
  t.after(() => standIn.stop());
  return standIn.start();
}

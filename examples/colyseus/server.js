// An ordinary Colyseus server. It takes its port from $PORT, as it would on any host.
import process from 'node:process';

import { Room, Server } from '@colyseus/core';
import { schema } from '@colyseus/schema';
import { WebSocketTransport } from '@colyseus/ws-transport';

const Tally = schema({ clicks: { map: 'number' } });

class ClickerRoom extends Room {
  onCreate() {
    this.state = new Tally();
    this.onMessage('click', ({ sessionId }) => {
      this.state.clicks.set(sessionId, this.state.clicks.get(sessionId) + 1);
    });
  }

  onJoin({ sessionId }) {
    this.state.clicks.set(sessionId, 0);
    console.log(`joined: ${sessionId}`);
  }

  onLeave({ sessionId }) {
    this.state.clicks.delete(sessionId);
    console.log(`left: ${sessionId}`);
  }
}

const server = new Server({ transport: new WebSocketTransport() });
server.define('clicker', ClickerRoom);
await server.listen(Number(process.env.PORT ?? 2567));

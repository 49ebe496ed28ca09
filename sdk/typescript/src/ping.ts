// The round trip to one region: over UDP in Node.js, and over WebSocket elsewhere.

const SAMPLES = 3;
/** A ping that is still out after this may be lost, and the next does not wait for it. */
const RESEND_MS = 300;
const PING_BYTES = 16;

export interface PingAddress {
  udp: { host: string; port: number };
  ws: { url: string };
}

interface Listener {
  onOpen: () => void;
  onText: (text: string) => void;
  onFailure: () => void;
}

interface Channel {
  send(text: string): void;
  close(): void;
}

/** As much of `node:dgram` as is used here. */
interface Datagrams {
  createSocket(type: 'udp4' | 'udp6'): Channel & {
    connect(port: number, host: string): void;
    on(event: 'connect' | 'message' | 'error', listener: (value: unknown) => void): void;
  };
}

async function importDatagrams(): Promise<Datagrams | null> {
  const { process } = globalThis as { process?: { versions?: { node?: string } } };
  if (!process?.versions?.node) return null;
  // In a variable, so that bundlers for browsers leave it alone.
  const module = 'node:dgram';
  const loading = import(/* webpackIgnore: true */ /* @vite-ignore */ module) as Promise<Datagrams>;
  return loading.catch(() => null);
}

function openUdp(datagrams: Datagrams, { udp }: PingAddress, listener: Listener): Channel {
  const socket = datagrams.createSocket(udp.host.includes(':') ? 'udp6' : 'udp4');
  socket.on('connect', listener.onOpen);
  socket.on('message', (bytes) => listener.onText(String(bytes)));
  socket.on('error', listener.onFailure);
  socket.connect(udp.port, udp.host);
  return socket;
}

function openWebSocket({ ws }: PingAddress, listener: Listener): Channel {
  const socket = new WebSocket(ws.url);
  socket.onopen = listener.onOpen;
  socket.onmessage = ({ data }) => listener.onText(String(data));
  socket.onerror = socket.onclose = listener.onFailure;
  return socket;
}

/** The best of a few round trips in milliseconds, or Infinity if none came back in time. */
export async function ping(address: PingAddress, timeoutMs: number): Promise<number> {
  const datagrams = await importDatagrams();
  const sentAtMs = new Map<string, number>();
  const samplesMs: number[] = [];
  let channel: Channel | undefined;
  let deadline: ReturnType<typeof setTimeout> | undefined;
  let resend: ReturnType<typeof setTimeout> | undefined;
  let isOver = false;

  function send() {
    if (isOver) return;
    const tag = Math.random().toString(36).padEnd(PING_BYTES, '0');
    sentAtMs.set(`pong${tag}`, performance.now());
    channel?.send(`ping${tag}`);
    clearTimeout(resend);
    resend = setTimeout(send, RESEND_MS);
  }

  try {
    await new Promise<void>((finish) => {
      deadline = setTimeout(finish, timeoutMs);
      function onText(text: string) {
        const startMs = sentAtMs.get(text);
        if (startMs === undefined) return;
        sentAtMs.delete(text);
        if (samplesMs.push(performance.now() - startMs) < SAMPLES) send();
        else finish();
      }
      const listener = { onOpen: send, onText, onFailure: () => finish() };
      channel = datagrams ? openUdp(datagrams, address, listener) : openWebSocket(address, listener);
    });
  } catch {
    // Such as an https page, which may not open a ws: URL.
  }
  isOver = true;
  clearTimeout(deadline);
  clearTimeout(resend);
  channel?.close();
  return Math.min(...samplesMs);
}

// The page of Fireflies. All that it knows of Lodge is in this file.
import { LodgeClient, LodgeError, type Seat } from 'lodge-sdk/client';

import type { Frame } from '../protocol.js';
import { Controls } from './controls.js';
import { showScores } from './scores.js';
import { View } from './view.js';

/** Put in by build.js. */
declare const LODGE_URL: string;

const COPIED_NOTICE_MS = 1500;

/** By Lodge's error code, or by the server's reason for closing. */
const EXPLANATIONS: Record<string, string> = {
  room_not_found: 'No room has that code. It may have ended.',
  room_full: 'That room is full.',
  room_ended: 'The room has ended.',
  replaced: 'You joined from another window.',
  unreachable: 'Lodge cannot be reached.',
};

const element = <Type extends HTMLElement>(id: string) => document.getElementById(id) as Type;
const nickname = element<HTMLInputElement>('nickname');
const code = element<HTMLInputElement>('code');

// With sessionStorage, each tab is a player of its own, and stays that player when reloaded.
const lodge = new LodgeClient({ url: LODGE_URL, app: 'fireflies', storage: sessionStorage });
const view = new View(element('meadow'));
const controls = new Controls(element('meadow'));

function show(screen: 'menu' | 'busy' | 'game', status = ''): void {
  element('game').hidden = screen !== 'game';
  element('menu').hidden = screen === 'game';
  element<HTMLFieldSetElement>('choices').disabled = screen !== 'menu';
  element('status').textContent = status;
}

/** Plays until the socket closes, and returns what to tell the player then. */
function play({ room, address, ticket }: Seat): Promise<string> {
  element('room-code').textContent = code.value = room.code;
  element('scores').replaceChildren();
  history.replaceState(null, '', `#${room.code}`);

  const socket = new WebSocket(address.url!);
  let lastSteering = '';
  socket.onopen = () => socket.send(ticket);
  socket.onmessage = ({ data }: MessageEvent<string>) => {
    if (!view.frame) show('game');
    const frame = (view.frame = JSON.parse(data) as Frame);
    showScores(element('scores'), frame);
    element('invite').hidden = frame.fireflies.length > 1;

    const own = frame.fireflies.find(({ id }) => id === frame.you)!;
    const steering = JSON.stringify(controls.steering(own, (point) => view.toMeadow(point)));
    if (steering !== lastSteering) socket.send((lastSteering = steering));
  };
  element('leave').onclick = () => socket.close(1000);

  return new Promise((resolve) => {
    socket.onclose = ({ code, reason }) => {
      view.frame = null;
      if (code === 1000) resolve('');
      else resolve(EXPLANATIONS[reason] ?? `The connection was lost (${reason || code}).`);
    };
  });
}

async function enter(findSeat: () => Promise<Seat>): Promise<void> {
  show('busy', 'Finding your room…');
  try {
    await lodge.loginAsGuest(nickname.value.trim() || undefined);
    show('menu', await play(await findSeat()));
  } catch (error) {
    const explanation = error instanceof LodgeError && (EXPLANATIONS[error.code] ?? error.message);
    show('menu', explanation || String(error));
  }
}

function readInvitation(): void {
  code.value = location.hash.slice(1);
  element('menu').classList.toggle('invited', code.value !== '');
}

async function copyLink(button: HTMLElement): Promise<void> {
  try {
    await navigator.clipboard.writeText(location.href);
    button.textContent = 'Copied';
    setTimeout(() => (button.textContent = 'Copy link'), COPIED_NOTICE_MS);
  } catch {
    // Only secure pages have a clipboard.
    prompt('Send this link to a friend:', location.href);
  }
}

element('create').onsubmit = (event) => {
  event.preventDefault();
  void enter(() => lodge.createRoom());
};
element('join').onsubmit = (event) => {
  event.preventDefault();
  // A whole link may be pasted in place of its code.
  void enter(() => lodge.joinByCode(code.value.replace(/.*#/, '')));
};
nickname.onkeydown = (event) => {
  if (event.key !== 'Enter' || event.isComposing || !code.value) return;
  event.preventDefault();
  element<HTMLFormElement>('join').requestSubmit();
};
element('copy').onclick = () => copyLink(element('copy'));
addEventListener('hashchange', readInvitation);

nickname.value = lodge.player?.nickname ?? '';
readInvitation();

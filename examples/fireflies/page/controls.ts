// Keys, mouse and touch, as one steering.
import type { Point, Steering } from '../protocol.js';

/** Within this distance of the pointer, a firefly slows down. */
const ARRIVAL_DISTANCE = 70;

export class Controls {
  readonly #keys = new Set<string>();
  #pointer: Point | null = null;

  constructor(surface: HTMLElement) {
    addEventListener('keydown', ({ code }) => this.#keys.add(code));
    addEventListener('keyup', ({ code }) => this.#keys.delete(code));
    addEventListener('blur', () => this.#keys.clear());

    surface.addEventListener('pointerdown', ({ pointerId, x, y }) => {
      surface.setPointerCapture(pointerId);
      this.#pointer = { x, y };
    });
    surface.addEventListener('pointermove', ({ x, y }) => (this.#pointer &&= { x, y }));
    surface.addEventListener('lostpointercapture', () => (this.#pointer = null));
  }

  /** For a firefly at `position`. `toMeadow` converts a point of the window. */
  steering(position: Point, toMeadow: (point: Point) => Point): Steering {
    if (this.#pointer) {
      const { x, y } = toMeadow(this.#pointer);
      return { x: (x - position.x) / ARRIVAL_DISTANCE, y: (y - position.y) / ARRIVAL_DISTANCE };
    }
    const held = (...codes: string[]) => Number(codes.some((code) => this.#keys.has(code)));
    return {
      x: held('ArrowRight', 'KeyD') - held('ArrowLeft', 'KeyA'),
      y: held('ArrowDown', 'KeyS') - held('ArrowUp', 'KeyW'),
    };
  }
}

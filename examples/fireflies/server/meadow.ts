// The rules of one room. They know nothing of Lodge or of sockets.
import { type Firefly, MEADOW, type Point, type Steering } from '../protocol.js';

const HUES = [48, 175, 325, 205, 95, 18, 268, 145];
const SPARK_COUNT = 7;
const MARGIN = 36;
const REACH = 26;
const SPEED_PER_SECOND = 300;
/** How quickly a firefly's velocity follows its steering. */
const AGILITY_PER_SECOND = 7;

const clamp = (value: number, most: number) => Math.min(Math.max(value, MARGIN), most - MARGIN);

const anywhere = (): Point => ({
  x: Math.round(MARGIN + Math.random() * (MEADOW.width - 2 * MARGIN)),
  y: Math.round(MARGIN + Math.random() * (MEADOW.height - 2 * MARGIN)),
});

export class Meadow {
  readonly sparks = Array.from({ length: SPARK_COUNT }, anywhere);
  readonly #flights = new Map<Firefly, { steering: Steering; velocity: Point }>();
  #lastId = 0;

  get fireflies(): Firefly[] {
    return [...this.#flights.keys()];
  }

  /** Each starts at a place of its own, on a ring around the middle. */
  add(nickname: string): Firefly {
    const isFree = (hue: number) => !this.fireflies.some((other) => other.hue === hue);
    const hue = HUES.find(isFree) ?? 0;
    const angle = (HUES.indexOf(hue) * 3 * 2 * Math.PI) / HUES.length;
    const x = MEADOW.width / 2 - 160 * Math.cos(angle);
    const y = MEADOW.height / 2 - 120 * Math.sin(angle);
    const firefly = { id: ++this.#lastId, nickname, hue, score: 0, x, y };
    this.#flights.set(firefly, { steering: { x: 0, y: 0 }, velocity: { x: 0, y: 0 } });
    return firefly;
  }

  remove(firefly: Firefly): void {
    this.#flights.delete(firefly);
  }

  steer(firefly: Firefly, { x, y }: Steering): void {
    const flight = this.#flights.get(firefly);
    const length = Math.max(1, Math.hypot(x, y));
    if (flight) flight.steering = { x: x / length, y: y / length };
  }

  step(seconds: number): void {
    const share = 1 - Math.exp(-AGILITY_PER_SECOND * seconds);
    for (const [firefly, { steering, velocity }] of this.#flights) {
      velocity.x += (steering.x * SPEED_PER_SECOND - velocity.x) * share;
      velocity.y += (steering.y * SPEED_PER_SECOND - velocity.y) * share;
      firefly.x = clamp(firefly.x + velocity.x * seconds, MEADOW.width);
      firefly.y = clamp(firefly.y + velocity.y * seconds, MEADOW.height);

      for (const spark of this.sparks) {
        if (Math.hypot(spark.x - firefly.x, spark.y - firefly.y) > REACH) continue;
        firefly.score++;
        Object.assign(spark, anywhere());
      }
    }
  }
}

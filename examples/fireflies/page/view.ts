// Draws the latest frame, and glides between frames.
import { type Firefly, type Frame, MEADOW, type Point } from '../protocol.js';
import { paintScenery } from './scenery.js';

const GLIDE_MS = 45;
const TRAIL_LENGTH = 26;
const MAX_LABEL_WIDTH = 220;
/** Kept free above and below the meadow, for the room's code and the scores. */
const BAR_HEIGHT = 76;

export class View {
  /** Null while the menu is shown. */
  frame: Frame | null = null;
  readonly #pen: CanvasRenderingContext2D;
  #scenery!: HTMLCanvasElement;
  #scale = 1;
  #origin: Point = { x: 0, y: 0 };
  /** Where each firefly has been drawn, newest first. */
  #trails = new Map<number, Point[]>();
  #lastTimeMs = 0;

  constructor(canvas: HTMLCanvasElement) {
    this.#pen = canvas.getContext('2d')!;
    this.#fit();
    addEventListener('resize', () => this.#fit());
    this.#draw(0);
  }

  toMeadow({ x, y }: Point): Point {
    return { x: (x - this.#origin.x) / this.#scale, y: (y - this.#origin.y) / this.#scale };
  }

  #toWindow({ x, y }: Point): Point {
    return { x: this.#origin.x + x * this.#scale, y: this.#origin.y + y * this.#scale };
  }

  #fit(): void {
    const { canvas } = this.#pen;
    const { clientWidth: width, clientHeight: height } = canvas;
    this.#scenery = paintScenery(width, height, devicePixelRatio);
    canvas.width = this.#scenery.width;
    canvas.height = this.#scenery.height;
    this.#pen.scale(devicePixelRatio, devicePixelRatio);
    const fittingScale = Math.min(width / MEADOW.width, (height - 2 * BAR_HEIGHT) / MEADOW.height);
    this.#scale = Math.max(fittingScale, 0.1);
    this.#origin = {
      x: (width - MEADOW.width * this.#scale) / 2,
      y: (height - MEADOW.height * this.#scale) / 2,
    };
  }

  #draw(timeMs: number): void {
    const pen = this.#pen;
    const { clientWidth, clientHeight } = pen.canvas;
    pen.clearRect(0, 0, clientWidth, clientHeight);
    pen.drawImage(this.#scenery, 0, 0, clientWidth, clientHeight);

    const share = 1 - Math.exp((this.#lastTimeMs - timeMs) / GLIDE_MS);
    this.#lastTimeMs = timeMs;
    const { fireflies = [], sparks = [] } = this.frame ?? {};
    this.#trails = new Map(fireflies.map((firefly) => [firefly.id, this.#glide(firefly, share)]));

    if (this.frame) this.#drawBounds();
    else this.#drawBystanders(timeMs);
    for (const spark of sparks) this.#drawSpark(spark, timeMs);
    for (const firefly of fireflies) this.#drawFirefly(firefly, timeMs);
    requestAnimationFrame((nextMs) => this.#draw(nextMs));
  }

  #glide(firefly: Firefly, share: number): Point[] {
    const trail = this.#trails.get(firefly.id) ?? [];
    const { x, y } = trail[0] ?? firefly;
    const next = { x: x + (firefly.x - x) * share, y: y + (firefly.y - y) * share };
    return [next, ...trail].slice(0, TRAIL_LENGTH);
  }

  /** `radius` is in the meadow's units, but shrinks less than they do on a small screen. */
  #glow(point: Point, radius: number, hue: number, opacity: number): void {
    const { x, y } = this.#toWindow(point);
    const size = radius * Math.max(this.#scale, 0.7);
    const light = this.#pen.createRadialGradient(x, y, 0, x, y, size);
    light.addColorStop(0.1, `hsl(${hue} 100% 92% / ${opacity})`);
    light.addColorStop(0.2, `hsl(${hue} 100% 65% / ${opacity * 0.75})`);
    light.addColorStop(0.45, `hsl(${hue} 100% 60% / ${opacity * 0.18})`);
    light.addColorStop(1, `hsl(${hue} 100% 60% / 0)`);
    this.#pen.fillStyle = light;
    this.#pen.fillRect(x - size, y - size, 2 * size, 2 * size);
  }

  #drawBounds(): void {
    const pen = this.#pen;
    const { x, y } = this.#origin;
    const corner = this.#toWindow({ x: MEADOW.width, y: MEADOW.height });
    pen.beginPath();
    pen.roundRect(x + 4, y + 4, corner.x - x - 8, corner.y - y - 8, 18);
    pen.fillStyle = 'rgb(150 190 255 / 0.04)';
    pen.strokeStyle = 'rgb(150 190 255 / 0.16)';
    pen.fill();
    pen.stroke();
  }

  #drawBystanders(timeMs: number): void {
    for (let index = 1; index <= 14; index++) {
      const x = MEADOW.width * (0.5 + 0.55 * Math.sin(index * 2.4 + timeMs / (9000 + index * 700)));
      const y = MEADOW.height * (0.55 + 0.45 * Math.sin(index * 4.1 + timeMs / 7000));
      this.#glow({ x, y }, 22, 48 + 12 * (index % 4), 0.6 + 0.4 * Math.sin(index + timeMs / 800));
    }
  }

  #drawSpark(spark: Point, timeMs: number): void {
    this.#glow(spark, 20, 220, 0.7);
    const pen = this.#pen;
    const { x, y } = this.#toWindow(spark);
    const size = (12 + 2 * Math.sin(timeMs / 250 + spark.x)) * Math.max(this.#scale, 0.7);
    pen.fillStyle = '#fff';
    pen.beginPath();
    pen.moveTo(x, y - size);
    pen.quadraticCurveTo(x, y, x + size, y);
    pen.quadraticCurveTo(x, y, x, y + size);
    pen.quadraticCurveTo(x, y, x - size, y);
    pen.quadraticCurveTo(x, y, x, y - size);
    pen.fill();
  }

  #drawFirefly({ id, hue, nickname }: Firefly, timeMs: number): void {
    const [position, ...past] = this.#trails.get(id) ?? [];
    if (!position) return;
    for (const [age, point] of past.entries())
      this.#glow(point, 20 - age / 2, hue, 0.4 * (1 - age / TRAIL_LENGTH));
    this.#glow(position, 60 + 5 * Math.sin(timeMs / 300 + id), hue, 1);

    const pen = this.#pen;
    const { x, y } = this.#toWindow(position);
    pen.font = '600 14px system-ui, sans-serif';
    pen.textAlign = 'center';
    pen.fillStyle = `hsl(${hue} 100% 85%)`;
    const label = id === this.frame?.you ? `${nickname} (you)` : nickname;
    const margin = Math.min(pen.measureText(label).width, MAX_LABEL_WIDTH) / 2 + 8;
    const middle = Math.min(Math.max(x, margin), pen.canvas.clientWidth - margin);
    pen.fillText(label, middle, y - 28, MAX_LABEL_WIDTH);
  }
}

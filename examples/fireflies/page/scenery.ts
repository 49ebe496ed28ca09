// The stars, hills and pines behind the meadow, painted once for each size of the window.

const RIDGES = [
  { color: '#14304a', top: 0.72, pineHeight: 46 },
  { color: '#0d2238', top: 0.81, pineHeight: 72 },
  { color: '#071423', top: 0.91, pineHeight: 104 },
];

/** From 0 to 1, and always the same for the same number. */
const scatter = (seed: number) => Math.abs((Math.sin(seed * 12.9898) * 43758.5453) % 1);

function paintPine(pen: CanvasRenderingContext2D, x: number, y: number, height: number): void {
  for (let tier = 0; tier < 4; tier++) {
    const top = y - height * (1 - tier * 0.18);
    const reach = height * (0.12 + tier * 0.045);
    pen.beginPath();
    pen.moveTo(x, top);
    pen.lineTo(x + reach, top + height * (0.3 + tier * 0.07));
    pen.lineTo(x - reach, top + height * (0.3 + tier * 0.07));
    pen.fill();
  }
}

export function paintScenery(width: number, height: number, density: number): HTMLCanvasElement {
  const canvas = document.createElement('canvas');
  canvas.width = Math.max(1, width * density);
  canvas.height = Math.max(1, height * density);
  const pen = canvas.getContext('2d')!;
  pen.scale(density, density);

  for (let star = 1; star <= 140; star++) {
    pen.fillStyle = `rgb(200 215 255 / ${0.1 + 0.4 * scatter(star + 0.2)})`;
    pen.fillRect(scatter(star) * width, scatter(star + 0.5) * height * 0.7, 1.4, 1.4);
  }

  for (const { color, top, pineHeight } of RIDGES) {
    const groundAt = (x: number) => height * top + 20 * Math.sin(x / 210 + pineHeight);
    pen.fillStyle = color;
    pen.beginPath();
    pen.moveTo(0, height);
    for (let x = 0; x < width + 16; x += 16) pen.lineTo(x, groundAt(x));
    pen.lineTo(width + 16, height);
    pen.fill();
    for (let x = 0; x < width; x += pineHeight * (0.25 + 2.5 * scatter(x + top) ** 3))
      paintPine(pen, x, groundAt(x), pineHeight * (0.6 + 0.6 * scatter(x + 1)));
  }
  return canvas;
}

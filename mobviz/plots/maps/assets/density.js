// A heat map, worked out afresh for each view so that it sharpens as one zooms in.

const CELL_PX = 2;
const BLUR_REACH = 6; // cells
const BELL = Array.from({ length: BLUR_REACH + 1 }, (_, cells) => Math.exp(-(cells ** 2) / 3.5));
const DECADES = [1.5, 4]; // how many powers of ten the colours may span

function drawDensity(pen, layer, camera, strength) {
  const [across, down] = [camera.width, camera.height].map((px) => Math.ceil(px / CELL_PX));
  let cells = new Float32Array(across * down);
  for (let i = 0; i < layer.count; i++) {
    const column = Math.floor(leftOf(layer, i, camera) / CELL_PX);
    const row = Math.floor(topOf(layer, i, camera) / CELL_PX);
    const isInside = column >= 0 && column < across && row >= 0 && row < down;
    if (isInside) cells[row * across + column] += layer.weights[i];
  }
  cells = blurAndTranspose(blurAndTranspose(cells, across, down), down, across);

  const peak = cells.reduce((most, value) => Math.max(most, value), 0);
  const usual = layer.weights.reduce((sum, weight) => sum + weight) / layer.count;
  const decades = clamp(Math.log10((5 * peak) / usual), ...DECADES);
  const shades = heatShades(layer.colors);
  const image = new ImageData(across, down);
  const pixels = new Uint32Array(image.data.buffer);
  for (let cell = 0; cell < cells.length; cell++) {
    if (!cells[cell]) continue;
    const level = 1 + Math.log10(cells[cell] / peak) / decades;
    if (level > 0) pixels[cell] = shades[Math.round(255 * level)];
  }
  const sheet = new OffscreenCanvas(across, down);
  sheet.getContext("2d").putImageData(image, 0, 0);
  pen.globalAlpha = 0.9 * Math.sqrt(strength);
  pen.drawImage(sheet, 0, 0, across * CELL_PX, down * CELL_PX);
}

function blurAndTranspose(cells, across, down) {
  const blurred = new Float32Array(cells.length);
  for (let row = 0; row < down; row++) {
    for (let column = 0; column < across; column++) {
      const value = cells[row * across + column];
      if (!value) continue;
      const last = Math.min(column + BLUR_REACH, across - 1);
      for (let near = Math.max(column - BLUR_REACH, 0); near <= last; near++) {
        blurred[near * down + row] += value * BELL[Math.abs(near - column)];
      }
    }
  }
  return blurred;
}

// 256 pixels along the colours, fading in from nothing.
function heatShades(colors) {
  const pen = new OffscreenCanvas(256, 1).getContext("2d", { willReadFrequently: true });
  pen.fillStyle = pen.createLinearGradient(0, 0, 256, 0);
  colors.forEach((color, i) => pen.fillStyle.addColorStop(i / (colors.length - 1), color));
  pen.fillRect(0, 0, 256, 1);
  const { data } = pen.getImageData(0, 0, 256, 1);
  for (let level = 0; level < 256; level++) data[4 * level + 3] = 2.5 * level;
  return new Uint32Array(data.buffer);
}

// Lines and discs: unpacking them, drawing them, and finding what is under the pointer.

const ARRAY_TYPES = {
  xy: Float32Array,
  radii: Float32Array,
  weights: Float32Array,
  times: Int32Array,
  shade: Uint16Array,
  lifted: Uint8Array,
};
// One stroke does not darken where it crosses itself, so short ones let busy routes stand out.
const STEPS_PER_STROKE = 12;
const REACH_PX = 6;

function unpack(packed) {
  const layer = { ...packed };
  for (const [name, Type] of Object.entries(ARRAY_TYPES)) {
    if (!(name in packed)) continue;
    const text = atob(packed[name]);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    layer[name] = new Type(bytes.buffer);
  }
  layer.count = layer.xy.length / 2;
  return layer;
}

const leftOf = (layer, i, camera) => camera.left(layer.xy[2 * i]);
const topOf = (layer, i, camera) => camera.top(layer.xy[2 * i + 1]);
const nameOf = ({ names, shade }, i) => names?.[shade[i] % names.length];

// The size and the middle of all that the layers hold.
function extentOf(layers) {
  const [low, high] = [Infinity, -Infinity].map((start) => [start, start]);
  for (const { xy } of layers) {
    xy.forEach((value, i) => {
      low[i % 2] = Math.min(low[i % 2], value);
      high[i % 2] = Math.max(high[i % 2], value);
    });
  }
  if (!layers.length) return [[1, 1]];
  return [low.map((end, i) => high[i] - end), low.map((end, i) => (end + high[i]) / 2)];
}

// Bits for the sides of the view beyond which a pixel lies.
function beyond(left, top, camera, margin) {
  return (
    (left < -margin) |
    ((left > camera.width + margin) << 1) |
    ((top < -margin) << 2) |
    ((top > camera.height + margin) << 3)
  );
}

function circle(pen, left, top, radius) {
  pen.beginPath();
  pen.arc(left, top, radius, 0, 2 * Math.PI);
}

function drawLine(pen, layer, camera, strength) {
  const { lifted, shade, colors, count } = layer;
  Object.assign(pen, { lineWidth: layer.width, globalAlpha: layer.opacity * strength });
  let [steps, lastLeft, lastTop, lastSides, lastShade] = [0, 0, 0, 0, -1];
  const finish = () => {
    if (steps) pen.stroke();
    steps = 0;
  };
  for (let i = 0; i < count; i++) {
    const [left, top] = [leftOf(layer, i, camera), topOf(layer, i, camera)];
    const sides = beyond(left, top, camera, layer.width);
    if (lifted[i] || sides & lastSides) {
      finish();
    } else {
      if (Math.abs(left - lastLeft) + Math.abs(top - lastTop) < 0.7) continue;
      if (shade[i] !== lastShade || steps === STEPS_PER_STROKE) finish();
      if (shade[i] !== lastShade) pen.strokeStyle = colors[(lastShade = shade[i])];
      if (!steps++) {
        pen.beginPath();
        pen.moveTo(lastLeft, lastTop);
      }
      pen.lineTo(left, top);
    }
    [lastLeft, lastTop, lastSides] = [left, top, sides];
  }
  finish();
  drawDots(pen, layer, camera, strength);
}

function drawDots(pen, layer, camera, strength) {
  const { lifted, count } = layer;
  const radius = layer.dot || Math.max(layer.width / 2, 1.5);
  const taken = new Set();
  pen.globalAlpha = Math.max(layer.opacity, 0.55) * strength;
  for (let i = 0; i < count; i++) {
    if (!layer.dot && !(lifted[i] && (i + 1 === count || lifted[i + 1]))) continue;
    const [left, top] = [leftOf(layer, i, camera), topOf(layer, i, camera)];
    const pixel = (Math.round(left) << 16) + Math.round(top);
    if (beyond(left, top, camera, radius) || taken.has(pixel)) continue;
    taken.add(pixel);
    pen.fillStyle = layer.colors[layer.shade[i]];
    circle(pen, left, top, radius);
    pen.fill();
  }
}

function radiusOf(layer, i, camera) {
  return layer.radii[i] / (layer.inMetres ? camera.metresPerPixel(layer.xy[2 * i + 1]) : 1);
}

function drawDiscs(pen, layer, camera) {
  Object.assign(pen, { lineWidth: 1.25, strokeStyle: layer.outline });
  for (let i = 0; i < layer.count; i++) {
    const [left, top] = [leftOf(layer, i, camera), topOf(layer, i, camera)];
    const radius = radiusOf(layer, i, camera);
    if (beyond(left, top, camera, radius)) continue;
    pen.globalAlpha = layer.opacity;
    pen.fillStyle = layer.colors[layer.shade[i]];
    circle(pen, left, top, radius);
    pen.fill();
    pen.globalAlpha = 0.95;
    if (layer.outline) pen.stroke();
  }
}

// The largest disc is labelled first. A label that would cover another, or its disc, is left out.
function drawLabels(pen, layers, camera, theme) {
  const marks = layers.flatMap((layer) =>
    (layer.labels ?? []).flatMap((text, i) =>
      text
        ? [[text, leftOf(layer, i, camera), topOf(layer, i, camera), radiusOf(layer, i, camera)]]
        : [],
    ),
  );
  const boxes = marks.map(([, x, y, r]) => [x - r, y - r, 2 * r, 2 * r]);
  for (const mark of marks.sort((a, b) => b[3] - a[3])) writeBeside(pen, ...mark, theme, boxes);
  return boxes.slice(marks.length);
}

// `boxes` holds the [left, top, width, height] of what must stay clear, and gains this label's.
function writeBeside(pen, text, x, y, radius, theme, boxes) {
  Object.assign(pen, { font: `600 12px ${theme.font}`, textBaseline: "middle" });
  const [width, height, away] = [pen.measureText(text).width + 8, 16, radius + 2];
  const { clientWidth, clientHeight } = pen.canvas;
  const isFree = ([left, top]) =>
    left === clamp(left, 0, clientWidth - width) &&
    top === clamp(top, 0, clientHeight - height) &&
    !boxes.some(
      ([l, t, w, h]) => left < l + w && l < left + width && top < t + h && t < top + height,
    );
  const corner = [
    [x + away, y - height / 2],
    [x - away - width, y - height / 2],
    [x - width / 2, y - away - height],
    [x - width / 2, y + away],
  ].find(isFree);
  if (!corner) return;
  boxes.push([...corner, width, height]);
  Object.assign(pen, { globalAlpha: 0.85, fillStyle: theme.background });
  pen.beginPath();
  pen.roundRect(...corner, width, height, 4);
  pen.fill();
  Object.assign(pen, { globalAlpha: 1, fillStyle: theme.text });
  pen.fillText(text, corner[0] + 4, corner[1] + height / 2 + 0.5);
}

// The mark under a pixel: {layer, i, radius}. Small discs win over lines, and lines over regions.
function markAt(layers, camera, pixel) {
  const found = layers
    .map((layer) => {
      if (layer.tips || layer.ids) return discAt(layer, camera, pixel);
      return layer.names?.[0] || layer.times ? stepAt(layer, camera, pixel) : null;
    })
    .filter(Boolean);
  return found.reduce((best, mark) => (best && best.rank < mark.rank ? best : mark), null);
}

function discAt(layer, camera, [left, top]) {
  let best = null;
  for (let i = 0; i < layer.count; i++) {
    const radius = radiusOf(layer, i, camera);
    const apart = Math.hypot(leftOf(layer, i, camera) - left, topOf(layer, i, camera) - top);
    if (apart > Math.max(radius, REACH_PX)) continue;
    const rank = apart + (layer.inMetres ? 200 : 0);
    if (!best || rank <= best.rank) best = { layer, i, radius, rank };
  }
  return best;
}

function stepAt(layer, camera, [left, top]) {
  let best = null;
  let [fromX, fromY] = [0, 0];
  for (let i = 0; i < layer.count; i++) {
    const [x, y] = [leftOf(layer, i, camera) - left, topOf(layer, i, camera) - top];
    const [dx, dy] = layer.lifted[i] ? [0, 0] : [fromX - x, fromY - y];
    const back = clamp(-(x * dx + y * dy) / (dx * dx + dy * dy || 1), 0, 1);
    const apart = Math.sqrt((x + back * dx) ** 2 + (y + back * dy) ** 2);
    if (apart < REACH_PX && (!best || 100 + apart < best.rank)) {
      best = { layer, i: back > 0.5 ? i - 1 : i, radius: layer.times ? 3 : 0, rank: 100 + apart };
    }
    fromX = x;
    fromY = y;
  }
  return best;
}

// pydeck's own copy of deck.gl, and what the machine can draw with it.

export let deck;
export let graphics; // "card", "software" or "none"

// Without a graphics card a first or a heavy map stalls the tab, so sentence and charts go first.
export async function start(address, isLight) {
  const pending = '[data-test-script-state="running"], [data-testid="stSkeleton"], ' +
    '[data-testid="stPlotlyChart"]:not(:has(.main-svg))';
  const patience = graphics === "card" || (deck && isLight) ? 0 : globalThis.deck ? 400 : 2500;
  const deadline = Date.now() + patience;
  do await new Promise((resume) => setTimeout(resume, patience && 40)); while (
    globalThis.document.querySelector(pending) && Date.now() < deadline
  );
  graphics ??= findGraphics();
  if (graphics !== "none") await import(new URL(address, location));
  deck = globalThis.deck;
}

function findGraphics() {
  const gl = globalThis.document.createElement("canvas").getContext("webgl2");
  if (!gl) return "none";
  const { UNMASKED_RENDERER_WEBGL: name } = gl.getExtension("WEBGL_debug_renderer_info") ?? {};
  return /swiftshader|llvmpipe|basic render/i.test(gl.getParameter(name)) ? "software" : "card";
}

// The positions to draw in a frame. In software, each takes some 40 microseconds.
export function budget(isMoving) {
  return graphics === "card" ? Infinity : isMoving ? 1200 : 7000;
}

export function positions(rows) {
  return rows.reduce((sum, row) => sum + (row.path?.length ?? 1), 0);
}

export function newDeck(parent, props) {
  return new deck.Deck({
    parent,
    useDevicePixels: graphics === "card",
    deviceProps: { webgl: { antialias: graphics === "card" } },
    parameters: { depthCompare: "always" },
    ...props,
  });
}

// The rows bypass the converter, which would read "@@" in an id as code.
export function readLayers(json) {
  const converter = new deck.JSONConverter({ configuration: { classes: { ...deck } } });
  return JSON.parse(json).layers.map(({ data, ...spec }) =>
    converter.convert(spec).clone({ data })
  );
}

// Any first part of a layer's rows is a fair picture of it, so that is what a budget keeps.
export function withinBudget(layers, bounds, most) {
  const isInView = ({ at, path = [at] }) =>
    [0, 1].every((axis) =>
      path.some((p) => p[axis] >= bounds[axis]) && path.some((p) => p[axis] <= bounds[axis + 2])
    );
  const isHeavy = ({ props }) =>
    most < Infinity && props.isThinnable && positions(props.data) > 300;
  const rows = layers.map((layer) => isHeavy(layer) && layer.props.data.filter(isInView));
  const all = rows.filter(Boolean).flat();
  const share = Math.min(most / positions(all), 1);
  const seen = Math.min(most / positions(all.filter((row) => !row.isMinor)), 1);
  const kept = (own) => ({
    data: own.slice(0, Math.ceil(share * own.length)),
    opacity: own[0]?.path ? 1 / seen : 1, // fewer lines are drawn darker
  });
  return [layers.map((layer, index) => layer.clone(rows[index] ? kept(rows[index]) : {})), seen];
}

// Tiles are muted, so that colour belongs to the data. `turn` is 180 across the antimeridian.
export function baseMap(url, turn, isDark, onLoad) {
  const inverted = { inject: { "fs:DECKGL_FILTER_COLOR": "color.rgb = 1. - color.rgb;" } };
  const inversion = Object.assign(new deck.LayerExtension(), { getShaders: () => inverted });
  const look = isDark ? { desaturate: 1, extensions: [inversion] } : { desaturate: 0.8 };
  return new deck.TileLayer({
    id: `tiles-${isDark}-${turn}`,
    tileSize: 256,
    minZoom: 1,
    maxZoom: 19,
    opacity: 0.3,
    debounceTime: 100,
    refinementStrategy: "no-overlap",
    getTileData: async ({ index: { x, y, z }, signal }) => {
      const column = (x + (turn ? 2 ** (z - 1) : 0)) % 2 ** z;
      const address = url.replace("{z}", z).replace("{x}", column).replace("{y}", y);
      return createImageBitmap(await (await fetch(address, { signal })).blob());
    },
    onTileError: () => {},
    onViewportLoad: (tiles) => onLoad(tiles.some((tile) => tile.content)),
    renderSubLayers: ({ id, data: image, opacity, tile }) =>
      image &&
      new deck.BitmapLayer({ id, image, opacity, bounds: tile.boundingBox.flat(), ...look }),
  });
}

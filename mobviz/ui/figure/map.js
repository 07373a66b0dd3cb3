// Mounts a scene (plots/maps/scene.py) on pydeck's own copy of deck.gl.
/* global deck, Playback, clockText */

// Positions to draw without a graphics card, where each costs some 30 microseconds a frame.
const SOFTWARE_BUDGET = { resting: 12000, moving: 1200 };
const spare = []; // maps that have left the page, with their shaders compiled
let graphics; // "card", "software" or "none"

export default function ({ parentElement, data, setTriggerValue }) {
  const box = parentElement.querySelector(".mobviz-map");
  const view = box.view ?? spare.pop() ?? new MapView(box);
  if (view.box !== box) box.replaceWith(view.box);
  view.show(data, setTriggerValue);
  return () => {
    view.playback.leave();
    spare.push(view);
  };
}

// Starting deck.gl stalls the tab, so the page's sentence and charts go first.
async function start(address) {
  const isRunning = () => document.querySelector('[data-test-script-state="running"]');
  const drawing = '[data-testid="stSkeleton"], [data-testid="stPlotlyChart"]:not(:has(.main-svg))';
  for (let waits = 0; waits < 40 && !graphics; waits++) {
    await new Promise((resume) => setTimeout(resume, 60));
    if (!isRunning() && !document.querySelector(drawing)) break;
  }
  if (!graphics) {
    const gl = document.createElement("canvas").getContext("webgl2");
    const name = gl?.getParameter(
      gl.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL,
    );
    graphics = !gl ? "none" : /swiftshader|llvmpipe|basic render/i.test(name) ? "software" : "card";
  }
  if (graphics !== "none") await import(new URL(address, location));
}

function newDeck(parent, props) {
  return new deck.Deck({
    parent,
    useDevicePixels: graphics === "card",
    deviceProps: { webgl: { antialias: graphics === "card" } },
    parameters: { depthCompare: "always" },
    ...props,
  });
}

// Text is only ever set as text.
function mark(className, text, [left, top]) {
  const made = Object.assign(document.createElement("span"), { className, textContent: text });
  Object.assign(made.style, { left: `${left}px`, top: `${top}px` });
  return made;
}

// The largest of 1, 2, 5, 10, 20, ... that is at most `limit`.
function roundBelow(limit) {
  const power = 10 ** Math.floor(Math.log10(limit));
  return power * ([5, 2].find((digit) => digit * power <= limit) ?? 1);
}

class MapView {
  constructor(box) {
    Object.assign(box, { view: this });
    this.box = box;
    this.ui = Object.fromEntries(
      [...box.querySelectorAll("[class]")].map((el) => [el.className, el]),
    );
    this.playback = new Playback(this);
    const { ui } = this;
    ui.in.onclick = () => this.look({ ...this.camera, zoom: this.camera.zoom + 1 });
    ui.out.onclick = () => this.look({ ...this.camera, zoom: Math.max(this.camera.zoom - 1, 0) });
    ui.bulk.onclick = () => this.fit(this.scene.bulk);
    ui.everything.onclick = () => this.fit(this.scene.everything);
    ui.screen.onclick = () =>
      box.matches(":fullscreen") ? document.exitFullscreen() : box.requestFullscreen();
    ui.surface.onpointerdown = ({ target }) => target.focus({ preventScroll: true });
    const scrollPage = (event) => {
      if (event.ctrlKey || ui.surface.matches(":focus-within")) return;
      event.stopPropagation();
      ui.hint.animate({ opacity: [1, 1, 0] }, 1500);
    };
    ui.stage.addEventListener("wheel", scrollPage, { capture: true, passive: true });
  }

  // The camera, and the moment in playback, outlast a change of colours or layers.
  async show(data, tell) {
    const { box, ui } = this;
    Object.assign(this, { data, tell });
    box.style.setProperty("--height", `${data.scene.height}px`);
    ui.key.innerHTML = data.scene.legend; // escaped by the server
    ui.playback.hidden = !data.scene.playback;
    if (data.scene.digest !== box.dataset.drawn) delete box.dataset.drawn;
    await start(data.bundle);
    if (graphics === "none") return tell("lacks_webgl", true);
    if (data !== this.data) return;

    const before = this.scene;
    this.scene = data.scene;
    this.deck ??= this.mount();
    if (this.scene.digest !== before?.digest) {
      const converter = new deck.JSONConverter({ configuration: { classes: { ...deck } } });
      // The rows bypass the converter, which would read "@@" in an id as code.
      this.layers = JSON.parse(this.scene.deck).layers.map(({ data, ...spec }) =>
        converter.convert({ layers: [spec] }).layers[0].clone({ data })
      );
    }
    this.isDark = getComputedStyle(box).color.match(/\d+/g)[1] > 128;
    box.classList.toggle("dark", this.isDark);
    Object.assign(ui.credit, {
      textContent: data.tiles?.credit ?? "",
      href: data.tiles?.link ?? "",
    });
    if (!data.tiles?.link) ui.credit.removeAttribute("href");
    if (!data.tiles) ui.credit.hidden = true;
    const controller = {
      dragMode: this.scene.tilt.pitch ? "rotate" : "pan",
      dragRotate: !!this.scene.tilt.pitch,
    };
    this.deck.setProps({ controller });
    if (String(this.scene.bulk) === String(before?.bulk)) this.draw();
    else this.fit(this.scene.bulk);
    this.playback.renew(before);
    this.deck.needsRedraw() || this.deck.redraw("a new scene");
  }

  mount() {
    return newDeck(this.ui.surface, {
      touchAction: "pan-y",
      pickingRadius: 4,
      getCursor: () => (this.data.isClickable && this.pointed?.id ? "pointer" : "grab"),
      onViewStateChange: (
        { viewState, interactionState: { isDragging, isZooming, isPanning } },
      ) => {
        if (isDragging || isZooming || isPanning) this.look(viewState, true);
      },
      onResize: ({ width }) => width && (this.fitted ? this.fit(this.fitted) : this.draw()),
      onHover: (info) => this.hover(info),
      onClick: ({ object }) =>
        this.data.isClickable && object?.id && this.tell("clicked", object.id),
      onAfterRender: () => this.annotate(),
    });
  }

  get viewport() {
    const { clientWidth: width, clientHeight: height } = this.ui.surface;
    return new deck.WebMercatorViewport({ ...this.camera, width, height });
  }

  fit(bounds) {
    const { viewport, scene: { tilt } } = this;
    const padding = Math.min(viewport.width, viewport.height) / 14;
    const { longitude, latitude, zoom } = viewport.fitBounds(bounds, { padding });
    this.look({ longitude, latitude, zoom: zoom - (tilt.pitch ? 0.6 : 0), maxPitch: 80, ...tilt });
    this.fitted = bounds;
  }

  look(camera, isMoving = false) {
    Object.assign(this, { camera, fitted: null });
    clearTimeout(this.timer);
    if (isMoving) this.timer = setTimeout(() => this.draw(), 250);
    this.draw(isMoving);
    this.hover({});
  }

  budget(isMoving) {
    return graphics === "card" ? Infinity : SOFTWARE_BUDGET[isMoving ? "moving" : "resting"];
  }

  // Any first part of a layer's rows is a fair picture of it, so that is what a budget keeps.
  draw(isMoving = false) {
    const { zoom } = this.camera;
    const [west, south, east, north] = this.viewport.getBounds();
    const isInView = ({ at, path = [at] }) => {
      const spans = (axis, low, high) =>
        path.some((p) => p[axis] >= low) && path.some((p) => p[axis] <= high);
      return this.scene.tilt.pitch || (spans(0, west, east) && spans(1, south, north));
    };
    const size = (rows) => rows.reduce((sum, row) => sum + (row.path?.length ?? 1), 0);
    const layers = this.layers.filter(({ props: { zooms } }) =>
      !zooms || (zoom >= zooms[0] && zoom < zooms[1])
    );
    const isHeavy = ({ props }) =>
      graphics === "software" && props.isThinnable && size(props.data) > 300;
    const heavy = new Map(
      layers.filter(isHeavy).map((each) => [each, each.props.data.filter(isInView)]),
    );
    const share = Math.min(this.budget(isMoving) / size([...heavy.values()].flat()), 1);
    if (!isMoving) this.ui.sparse.hidden = share === 1;
    const drawn = layers.map((layer) => {
      const rows = heavy.get(layer);
      return layer.clone(rows ? { data: rows.slice(0, Math.ceil(share * rows.length)) } : {});
    });
    this.deck.setProps({
      viewState: this.camera,
      layers: [this.data.tiles && this.baseMap(), ...drawn],
    });
    this.playback.draw();
  }

  // Tiles are muted, so that colour belongs to the data.
  baseMap() {
    const { data: { tiles }, scene: { turn }, isDark } = this;
    const inverted = { inject: { "fs:DECKGL_FILTER_COLOR": "color.rgb = 1. - color.rgb;" } };
    const extensions = isDark
      ? [Object.assign(new deck.LayerExtension(), { getShaders: () => inverted })]
      : [];
    return new deck.TileLayer({
      id: `tiles-${isDark}-${turn}`,
      tileSize: 256,
      minZoom: 1,
      maxZoom: 19,
      debounceTime: 100,
      getTileData: async ({ index: { x, y, z }, signal }) => {
        const column = (x + (turn ? 2 ** (z - 1) : 0)) % 2 ** z;
        const address = tiles.url.replace("{z}", z).replace("{x}", column).replace("{y}", y);
        return createImageBitmap(await (await fetch(address, { signal })).blob());
      },
      onTileError: () => {},
      onViewportLoad: (loaded) => (this.ui.credit.hidden = !loaded.some((tile) => tile.content)),
      renderSubLayers: ({ id, data: image, tile }) =>
        image && new deck.BitmapLayer({
          id,
          image,
          extensions,
          bounds: tile.boundingBox.flat(),
          desaturate: isDark ? 1 : 0.8,
          opacity: 0.3,
        }),
    });
  }

  // deck.gl's own ScaleWidget takes the world for 256 pixels wide, and so reads twice too long.
  annotate() {
    const { ui, viewport, scene } = this;
    const metres = roundBelow(110 * viewport.metersPerPixel);
    ui.scale.style.width = `${metres / viewport.metersPerPixel}px`;
    ui.scale.textContent = metres < 1000
      ? `${metres} m`
      : `${(metres / 1000).toLocaleString("en")} km`;
    ui.labels.replaceChildren(...(ui.credit.hidden && !scene.tilt.pitch ? this.graticule() : []));
    const taken = [];
    for (const { at, label, radius } of scene.labels) {
      const made = ui.labels.appendChild(mark("label", label, viewport.project(at)));
      made.style.setProperty("--radius", `${radius}px`);
      const isClear = (side) => {
        made.dataset.side = side;
        const a = made.getBoundingClientRect();
        return taken.every((b) =>
          a.right < b.left || b.right < a.left || a.bottom < b.top || b.bottom < a.top
        );
      };
      if (["right", "left", "above", "below"].some(isClear)) {
        taken.push(made.getBoundingClientRect());
      } else made.remove();
    }
    const [west, south, east, north] = viewport.getBounds();
    const bounds = [west + scene.turn, south, east + scene.turn, north];
    const isOpening = this.fitted === scene.bulk;
    this.box.camera = isOpening
      ? null
      : { bounds, bearing: viewport.bearing, pitch: viewport.pitch };
    this.box.dataset.drawn = scene.digest;
  }

  graticule() {
    const { viewport, scene } = this;
    const bounds = viewport.getBounds();
    const step = Math.min(roundBelow(180 / 2 ** viewport.zoom), 30);
    const digits = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
    return ["WE", "SN"].flatMap((sides, axis) => {
      const first = Math.ceil(bounds[axis] / step);
      return Array.from({ length: bounds[axis + 2] / step - first + 1 }, (_, index) => {
        const value = step * (first + index);
        const degrees = axis ? value : ((value + scene.turn + 900) % 360) - 180;
        const text = `${Math.abs(degrees).toFixed(digits)}°${sides[+(degrees > 0)]}`;
        return mark(sides, text, viewport.project(axis ? [bounds[0], value] : [value, bounds[3]]));
      });
    });
  }

  hover({ object, x, y }) {
    const { ui: { tip }, viewport } = this;
    const away = (position) =>
      Math.hypot(...viewport.project(position, {}).slice(0, 2).map((v, i) => v - [x, y][i]));
    const distances = (object?.path ?? []).map(away);
    const time = object?.times?.[Math.max(distances.indexOf(Math.min(...distances)), 0)];
    const when = time === undefined ? "" : clockText(this.scene.clock, time, true);
    this.pointed = object;
    tip.textContent = [object?.tip, when].filter(Boolean).join("\n");
    tip.style.left = `${
      Math.max(0, x + tip.offsetWidth + 20 > viewport.width ? x - tip.offsetWidth - 12 : x + 12)
    }px`;
    tip.style.top = `${Math.min(y + 12, viewport.height - tip.offsetHeight - 4)}px`;
  }
}

// A map in a page. Three canvases lie on each other: the base, the data, and what moves.

const SMOOTH_MS = 14; // data that takes longer to draw is slid about until the gesture pauses
const PAUSE_MS = 140;
const STRENGTH_IN_PLAYBACK = 0.25;
const PAINTERS = { line: drawLine, discs: drawDiscs, density: drawDensity };

// Draws the scene under `root`, or updates the map there. `tiles` is {url, credit, link}.
function showMap(root, scene, { tiles = null, onclick = null } = {}) {
  const box = root.querySelector(".mobviz-map") ?? root.appendChild(element("div", "mobviz-map"));
  box.view ??= new MapView(box);
  box.view.show(scene, tiles, onclick);
  return box.view;
}

class MapView {
  camera = new Camera();
  drawMs = 0;
  labelBoxes = [];

  constructor(box) {
    this.box = box;
    [this.base, this.data, this.live] = ["base", "data", "live"].map((name) =>
      element("canvas", name),
    );
    for (const name of ["scale", "tip", "hint", "legend"]) this[name] = element("div", name);
    this.hint.textContent = "Click the map, or hold Ctrl, to zoom with the wheel";
    this.credit = Object.assign(element("a", "credit"), { target: "_blank", rel: "noreferrer" });
    this.surface = element("div", "surface", this.base, this.data, this.live);
    Object.assign(this.surface, { tabIndex: 0, role: "application", ariaLabel: "Map" });
    const overlays = [this.scale, this.credit, this.buildTools(), this.hint, this.tip];
    this.stage = element("div", "stage", this.surface, ...overlays);
    box.append(this.stage, this.legend);

    followGestures(this.surface, this.camera, {
      moved: () => this.moved(),
      hovered: (pixel) => this.hover(pixel),
      clicked: (pixel) => {
        const id = this.hover(pixel)?.layer.ids?.[this.mark.i];
        if (id !== undefined) this.onclick?.(id);
      },
      hinted: () => this.hint.animate({ opacity: [1, 1, 0] }, 1500),
    });
    this.observer = new ResizeObserver(() => this.resize());
    this.observer.observe(this.surface);
  }

  buildTools() {
    const { camera } = this;
    const moves = {
      "Zoom in": () => camera.zoom(2),
      "Zoom out": () => camera.zoom(0.5),
      "Fit the bulk": () => camera.fit(this.scene.extent),
      "Fit everything": () => {
        camera.fit(...extentOf(this.layers));
        camera.isFitted = false;
      },
    };
    const buttons = Object.entries(moves).map(([label, move]) =>
      iconButton(label, () => {
        move();
        this.moved();
      }),
    );
    const screen = iconButton("Full screen", () =>
      document.fullscreenElement ? document.exitFullscreen() : this.box.requestFullscreen(),
    );
    return element("div", "tools", ...buttons, screen);
  }

  // The view, and the moment in playback, outlast a change of colours or layers.
  show(scene, tiles, onclick) {
    const before = this.scene;
    Object.assign(this, { scene, tiles, onclick });
    this.box.style.setProperty("--height", `${scene.height}px`);
    const remarks = scene.thinned ? [{ mark: "note", text: scene.thinned }] : [];
    this.legend.replaceChildren(...[...scene.legend, ...remarks].map(legendEntry));
    this.credit.textContent = tiles?.credit ?? "";
    if (tiles?.link) this.credit.href = tiles.link;

    const frameOf = (each) => String([each?.origin, each?.extent]);
    if (frameOf(scene) !== frameOf(before)) {
      Object.assign(this.camera, { origin: scene.origin, isFitted: true });
    }
    if (scene.digest !== before?.digest) {
      this.layers = scene.layers.map(unpack);
      this.hover(null);
      this.renewPlayback();
    }
    const { color, backgroundColor, fontFamily } = getComputedStyle(this.box);
    this.theme = { text: color, background: backgroundColor, font: fontFamily };
    this.box.classList.toggle("dark", +color.match(/\d+/g)[1] > 128);
    const look = JSON.stringify([scene.digest, frameOf(scene), tiles, this.theme]);
    if (look !== this.look) this.resize(true);
    this.look = look;
  }

  renewPlayback() {
    const { playback, clock, extent, height } = this.scene;
    const old = this.playback;
    const lines = playback ? this.layers.filter((layer) => layer.times) : [];
    const wasPlaying = old?.isPlaying;
    old?.play(false);
    old?.bar.remove();
    this.playback = null;
    if (!lines.some(({ times }) => times.at(-1) > times[0])) return;
    const changed = (isSwitch) => (isSwitch ? this.draw() : this.drawLive());
    const pixel = Math.max(Math.max(...extent) / height, 1 / TIGHTEST_FIT);
    this.playback = new Playback(lines, clock, pixel, changed);
    this.stage.after(this.playback.bar);
    if (!old || old.time === null) return;
    const time = old.time + old.clock.epoch - clock.epoch;
    if (time < this.playback.first || time > this.playback.last) return;
    this.playback.speed.value = old.speed.value;
    this.playback.skips.checked = old.skips.checked;
    this.playback.seek(time);
    this.playback.play(wasPlaying);
  }

  resize(hasChanged = false) {
    const { camera } = this;
    const { clientWidth: width, clientHeight: height } = this.surface;
    if (!hasChanged && width === camera.width && height === camera.height) return;
    Object.assign(camera, { width, height });
    if (camera.isFitted) camera.fit(this.scene.extent);
    this.draw();
  }

  moved() {
    this.hover(null);
    cancelAnimationFrame(this.request);
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.draw(), PAUSE_MS);
    this.request = requestAnimationFrame(() => {
      this.drawBase(false);
      if (this.drawMs < SMOOTH_MS) this.drawData();
      else this.slideData();
      this.drawLive();
    });
  }

  draw() {
    if (!this.camera.width || !this.camera.height) return;
    this.drawBase(true);
    this.drawData();
    this.drawLive();
    this.box.dataset.drawn = this.scene.digest;
  }

  tileArrived = () => {
    cancelAnimationFrame(this.tileRequest);
    this.tileRequest = requestAnimationFrame(() => this.drawBase(false));
  };

  drawBase(mayFetch) {
    const { camera, tiles } = this;
    const pen = camera.context(this.base);
    const isTiled = !!tiles && drawTiles(pen, camera, tiles.url, mayFetch && this.tileArrived);
    if (!isTiled) drawGraticule(pen, camera, this.theme);
    this.box.classList.toggle("tiled", isTiled);
    showScale(this.scale, camera.metresPerPixel());
  }

  drawData() {
    const { camera } = this;
    const start = performance.now();
    const pen = camera.context(this.data);
    const strength = (this.playback?.time ?? null) === null ? 1 : STRENGTH_IN_PLAYBACK;
    for (const layer of this.layers) PAINTERS[layer.kind](pen, layer, camera, strength);
    this.labelBoxes = drawLabels(pen, this.layers, camera, this.theme);
    this.data.style.transform = "";
    this.drawnFrom = { x: camera.x, y: camera.y, scale: camera.scale };
    // A canvas paints after the script ends, so the cost is known only in the next task.
    requestAnimationFrame(() => setTimeout(() => (this.drawMs = performance.now() - start - 16)));
  }

  slideData() {
    const { camera, drawnFrom } = this;
    const [right, down] = ["x", "y"].map((axis) => (drawnFrom[axis] - camera[axis]) * camera.scale);
    const growth = camera.scale / drawnFrom.scale;
    this.data.style.transform = `translate(${right}px, ${down}px) scale(${growth})`;
  }

  drawLive() {
    const { camera, mark, theme } = this;
    if (!theme) return;
    const pen = camera.context(this.live);
    this.playback?.draw(pen, camera, theme, this.labelBoxes);
    if (!mark?.radius) return;
    Object.assign(pen, { globalAlpha: 0.9, lineWidth: 1.5, strokeStyle: theme.text });
    const { layer, i, radius } = mark;
    circle(pen, leftOf(layer, i, camera), topOf(layer, i, camera), radius + 1.5);
    pen.stroke();
  }

  hover(pixel) {
    const before = this.mark;
    const mark = (this.mark = pixel && markAt(this.layers, this.camera, pixel));
    this.surface.style.cursor = mark?.layer.ids && this.onclick ? "pointer" : "";
    this.tip.textContent = mark ? this.describe(mark) : "";
    if (mark) {
      const [left, top] = pixel;
      const { offsetWidth: width, offsetHeight: height } = this.tip;
      const shift = left + width + 20 > this.camera.width ? -width - 12 : 12;
      const place = [
        Math.max(left + shift, 0),
        Math.min(top + 12, this.camera.height - height - 4),
      ];
      this.tip.style.translate = `${place[0]}px ${place[1]}px`;
    }
    if (mark || before) this.drawLive();
    return mark;
  }

  describe({ layer, i }) {
    const time = layer.times && clockText(this.scene.clock, layer.times[i], true);
    return [layer.tips?.[i], nameOf(layer, i), time].filter(Boolean).join("\n");
  }

  close() {
    this.playback?.play(false);
    this.observer.disconnect();
    clearTimeout(this.timer);
    this.box.remove();
  }
}

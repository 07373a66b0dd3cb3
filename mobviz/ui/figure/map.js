// Mounts a scene (plots/maps/deck.py) as a Streamlit component.

import {
  baseMap,
  budget,
  deck,
  graphics,
  newDeck,
  readLayers,
  start,
  withinBudget,
} from "./deckgl.js";
import { addLabels, graticule, showScale, showTip } from "./overlays.js";
import { Playback } from "./playback.js";

const LIGHT_BYTES = 100_000;
const spare = []; // maps that have left the page, with their shaders compiled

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

class MapView {
  constructor(box) {
    const ui = Object.fromEntries(
      [...box.querySelectorAll("[class]")].map((part) => [part.className, part]),
    );
    box.view = Object.assign(this, { box, ui });
    this.playback = new Playback(this);
    ui.in.onclick = () => this.look({ ...this.camera, zoom: this.camera.zoom + 1 });
    ui.out.onclick = () => this.look({ ...this.camera, zoom: Math.max(this.camera.zoom - 1, 0) });
    ui.bulk.onclick = () => this.fit(this.scene.bulk);
    ui.everything.onclick = () => this.fit(this.scene.everything);
    ui.screen.onclick = () =>
      box.matches(":fullscreen") ? globalThis.document.exitFullscreen() : box.requestFullscreen();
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
    const { scene, tiles } = data;
    Object.assign(this, { data, tell });
    box.style.setProperty("--height", `${scene.height}px`);
    ui.key.innerHTML = scene.legend; // escaped by the server
    ui.playback.hidden = !scene.playback;
    ui.credit.textContent = tiles?.credit;
    if (tiles?.link) ui.credit.href = tiles.link;
    if (!tiles) ui.credit.hidden = true;
    if (scene.digest !== box.dataset.drawn) delete box.dataset.drawn;
    await start(data.bundle, scene.deck.length < LIGHT_BYTES);
    if (graphics === "none") return tell("lacks_webgl", true);
    const isDark = box.classList.toggle(
      "dark",
      globalThis.getComputedStyle(box).color.match(/\d+/g)?.[1] > 128,
    );
    const look = JSON.stringify([scene.digest, scene.bulk, tiles, isDark]);
    if (data !== this.data || (look === this.shown && box.dataset.drawn)) return;

    const before = this.scene;
    Object.assign(this, { scene, isDark, shown: look });
    if (scene.digest !== before?.digest) this.layers = readLayers(scene.deck);
    const dragRotate = scene.tilt.pitch > 0;
    this.deck ??= this.mount();
    this.deck.setProps({ controller: { dragRotate, dragMode: dragRotate ? "rotate" : "pan" } });
    if (String(scene.bulk) === String(before?.bulk)) this.draw();
    else this.fit(scene.bulk);
    this.playback.renew(before);
  }

  mount() {
    return newDeck(this.ui.surface, {
      touchAction: "pan-y",
      pickingRadius: 4,
      getCursor: () => (this.data.isClickable && this.pointed?.id ? "pointer" : "grab"),
      onViewStateChange: ({ viewState, interactionState: by }) => {
        if (by.isDragging || by.isZooming || by.isPanning) this.look(viewState, true);
      },
      onResize: ({ width }) => width && (this.fitted ? this.fit(this.fitted) : this.draw()),
      onHover: (info) => {
        this.pointed = info.object;
        showTip(this.ui.tip, info, this.scene.clock);
      },
      onClick: ({ object: row }) =>
        this.data.isClickable && row?.id && this.tell("clicked", row.id),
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
    this.look({ longitude, latitude, zoom, maxPitch: 80, ...tilt });
    this.fitted = bounds;
  }

  look(camera, isMoving = false) {
    Object.assign(this, { camera, fitted: null });
    this.ui.tip.textContent = "";
    clearTimeout(this.timer);
    if (isMoving) this.timer = setTimeout(() => this.draw(), 250);
    this.draw(isMoving);
  }

  draw(isMoving = false) {
    const { ui, scene, camera, data: { tiles } } = this;
    const suits = ({ props: { zooms } }) =>
      !zooms || (camera.zoom >= zooms[0] && camera.zoom < zooms[1]);
    const bounds = scene.tilt.pitch ? scene.everything.flat() : this.viewport.getBounds();
    const [layers, share] = withinBudget(this.layers.filter(suits), bounds, budget(isMoving));
    if (!isMoving) ui.sparse.hidden = share === 1;
    const credit = (isTiled) => {
      ui.credit.hidden = !isTiled;
      this.annotate();
    };
    const base = tiles && baseMap(tiles.url, scene.turn, this.isDark, credit);
    this.deck.setProps({ viewState: camera, layers: [base, ...layers] });
    this.playback.draw();
  }

  annotate() {
    const { box, ui, viewport, scene: { turn, ...scene } } = this;
    showScale(ui.scale, viewport);
    ui.labels.replaceChildren(
      ...(ui.credit.hidden && !viewport.pitch ? graticule(viewport, turn) : []),
    );
    addLabels(ui.labels, scene.labels, viewport);
    const bounds = viewport.getBounds().map((edge, index) => edge + (index % 2 ? 0 : turn));
    const isOpening = String(this.fitted) === String(scene.bulk);
    box.camera = isOpening ? null : { bounds, bearing: viewport.bearing, pitch: viewport.pitch };
    box.dataset.drawn = scene.digest;
  }
}

// The clock that plays a map's timed paths. Trails have a canvas of their own, so that a frame
// costs the same however much lies beneath them.

import { budget, deck, newDeck, positions } from "./deckgl.js";
import { clockText, mark } from "./overlays.js";

const TRAIL_SECONDS = 2.5; // of the viewer's time
const LONGEST_WAIT_SECONDS = 0.6;

export class Playback {
  time = null; // null while the whole period is shown

  constructor(view) {
    const { ui } = view;
    Object.assign(this, { view, ui });
    ui.play.onclick = () => this.play(!this.isPlaying);
    ui.scrubber.oninput = () => this.seek(+ui.scrubber.value);
    ui.exit.onclick = () => this.leave();
  }

  renew(before) {
    const { ui, view: { scene, layers } } = this;
    this.rows = layers.flatMap(({ props }) => (props.isPlayed ? props.data : []));
    this.rows.sort((a, b) => a.times[0] - b.times[0]);
    if (!scene.playback) return this.leave();
    const { first, last, speed } = scene.playback;
    Object.assign(ui.scrubber, { min: first, max: last });
    const time = this.time === null ? NaN : this.time + before.clock.epoch - scene.clock.epoch;
    if (time >= first && time <= last) return this.seek(time);
    ui.speed.selectedIndex = Math.max(
      [...ui.speed].findLastIndex(({ value }) => value <= 1.5 * speed),
      0,
    );
    this.leave();
  }

  leave() {
    this.play(false);
    this.seek(null);
  }

  play(isPlaying) {
    this.isPlaying = isPlaying;
    this.ui.play.title = isPlaying ? "Pause" : "Play";
    globalThis.cancelAnimationFrame(this.request);
    if (!isPlaying || !this.view.scene?.playback) return;
    const { first, last } = this.view.scene.playback;
    if (this.time === null || this.time >= last) this.seek(first);
    const frame = (before) => (now) => {
      this.request = globalThis.requestAnimationFrame(frame(now));
      this.advance(Math.min((now - (before ?? now)) / 1000, 0.2));
    };
    this.request = globalThis.requestAnimationFrame(frame(null));
  }

  advance(elapsed) {
    const { stops, last } = this.view.scene.playback;
    const stop = this.ui.skips.checked && stops.findLast(([since]) => since <= this.time);
    const [since, until] = stop || [0, 0];
    const hurried = Math.min(this.time + (elapsed * (until - since)) / LONGEST_WAIT_SECONDS, until);
    this.seek(Math.min(Math.max(this.time + elapsed * this.ui.speed.value, hurried), last));
    if (this.time >= last) this.play(false);
  }

  seek(time) {
    const { ui, view: { scene, box } } = this;
    this.time = scene?.playback ? time : null;
    box.classList.toggle("played", this.time !== null);
    ui.exit.disabled = this.time === null;
    if (!scene?.playback) return;
    ui.scrubber.value = time ?? scene.playback.first;
    ui.reading.value = ui.scrubber.ariaValueText = clockText(scene.clock, +ui.scrubber.value);
    this.draw();
  }

  draw() {
    const { time, ui, view } = this;
    if (time === null) return;
    const begun = this.rows.filter(({ times }) => times[0] <= time);
    const trailsOf = (span) => begun.filter(({ times }) => times.at(-1) > time - span);
    let span = TRAIL_SECONDS * ui.speed.value;
    while (span > 1 && positions(trailsOf(span)) > budget(true)) span /= 2;
    const layer = new deck.TripsLayer({
      data: trailsOf(span),
      _pathType: "open",
      positionFormat: view.scene.tilt.pitch ? "XYZ" : "XY",
      getPath: ({ path }) => path.flat(),
      getTimestamps: ({ times }) => times.map((each) => each - time), // small, for float32
      getColor: (
        { color },
      ) => (color[0].map ? color.map((each) => each.with(3, 255)) : color.with(3, 255)),
      trailLength: span,
      getWidth: 3.5 / (view.scene.tilt.altitude ?? 1),
      widthUnits: "pixels",
      billboard: !!view.scene.tilt.pitch,
      jointRounded: true,
      antialiasing: true,
    });
    this.deck ??= newDeck(ui.trails, { _pickable: false });
    this.deck.setProps({ viewState: view.camera, layers: [layer] });
    const { viewport } = view;
    const latest = [...new Map(begun.map((row) => [row.tip, row])).values()];
    ui.heads.replaceChildren(...latest.map((row) => this.head(row, viewport, latest.length <= 12)));
  }

  // In a gap, someone waits where last seen.
  head({ path, times, color, tip }, viewport, isNamed) {
    const index = times.findLastIndex((each) => each <= this.time);
    const next = Math.min(index + 1, path.length - 1);
    const share = next > index ? (this.time - times[index]) / (times[next] - times[index]) : 0;
    const [left, top] = viewport.project(
      path[index].map((from, axis) => from + share * (path[next][axis] - from)),
    );
    const at = [
      Math.min(Math.max(left, 9), viewport.width - 9),
      Math.min(Math.max(top, 9), viewport.height - 9),
    ];
    const isLost = this.time > times.at(-1);
    const remark = isLost ? ", last seen" : at[0] !== left || at[1] !== top ? ", out of view" : "";
    const made = mark(remark ? "head absent" : "head", isNamed ? tip + remark : "", at);
    made.style.setProperty("--color", `rgb(${(color[0].map ? color[index] : color).slice(0, 3)})`);
    made.dataset.side = at[0] > viewport.width - 170 ? "left" : "right";
    return made;
  }
}

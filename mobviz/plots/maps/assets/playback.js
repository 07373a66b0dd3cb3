// Replays the timed lines. Every position is already here, so no frame needs the server.

const SPEEDS = [
  [10, "10 s"],
  [60, "1 min"],
  [300, "5 min"],
  [900, "15 min"],
  [3600, "1 h"],
  [21600, "6 h"],
  [86400, "1 day"],
  [604800, "1 week"],
];
const STEPS_PER_SECOND = 6; // of a typical move, at the opening speed
const TRAIL_SECONDS = 2.5; // of the viewer's time
const LONGEST_WAIT_SECONDS = 0.6;
const STILL_PX = 6;

// The last index at or before a time, or -1.
function indexAt(times, time) {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (times[middle] <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

// Where a line is at a time: [x, y, whether that is known]. In a gap it waits where last seen.
function positionAt({ xy, times, lifted, count }, time) {
  const i = indexAt(times, time);
  if (i < 0) return null;
  if (i + 1 === count || lifted[i + 1]) return [xy[2 * i], xy[2 * i + 1], time === times[i]];
  const share = (time - times[i]) / (times[i + 1] - times[i]);
  const along = (axis) => xy[2 * i + axis] + share * (xy[2 * i + 2 + axis] - xy[2 * i + axis]);
  return [along(0), along(1), true];
}

// [start, end] of each step longer than `least`, in order.
function movesOf(lines, least) {
  const moves = [];
  for (const { xy, times, lifted, count } of lines) {
    for (let i = 1; i < count; i++) {
      const length = Math.hypot(xy[2 * i] - xy[2 * i - 2], xy[2 * i + 1] - xy[2 * i - 1]);
      if (length > least) moves.push([times[lifted[i] ? i : i - 1], times[i]]);
    }
  }
  return moves.sort((a, b) => a[0] - b[0]);
}

class Playback {
  time = null; // null while the whole period is shown
  isPlaying = false;

  // `changed` is told whether playback has just been entered or left.
  constructor(lines, clock, pixel, changed) {
    Object.assign(this, { lines, clock, changed });
    this.first = Math.min(...lines.map(({ times }) => times[0]));
    this.last = Math.max(...lines.map(({ times }) => times.at(-1)));
    const moves = movesOf(lines, STILL_PX * pixel);
    let latest = -Infinity;
    this.moveStarts = moves.map(([start]) => start);
    this.movingUntil = moves.map(([, end]) => (latest = Math.max(latest, end)));

    const durations = Int32Array.from(moves, ([start, end]) => end - start)
      .filter(Boolean)
      .sort();
    const wanted = Math.min(
      STEPS_PER_SECOND * (durations[durations.length >> 1] ?? Infinity),
      (this.last - this.first) / 20,
    );
    this.buildBar(SPEEDS.findLast(([speed]) => speed <= 1.5 * wanted) ?? SPEEDS[0]);
    this.showTime();
  }

  buildBar([openingSpeed]) {
    this.button = iconButton("Play", () => this.play(!this.isPlaying));
    this.button.className = "play";
    this.reading = element("output", "reading");
    this.scrubber = Object.assign(element("input"), { type: "range", ariaLabel: "Time" });
    Object.assign(this.scrubber, { min: this.first, max: this.last, step: "any" });
    this.scrubber.oninput = () => this.seek(+this.scrubber.value);
    const options = SPEEDS.map(([speed, name]) => new Option(`${name}/s`, speed));
    this.speed = element("select", "", ...options);
    Object.assign(this.speed, { value: openingSpeed, ariaLabel: "Playback speed" });
    this.speed.onchange = () => this.changed(false);
    this.skips = Object.assign(element("input"), { type: "checkbox", checked: true });
    this.exit = iconButton("Show the whole period", () => {
      this.play(false);
      this.seek(null);
    });
    const skipping = element("label", "", this.skips, "Skip stops");
    const controls = [this.button, this.reading, this.scrubber, this.speed, skipping, this.exit];
    this.bar = element("div", "playback", ...controls);
  }

  play(isPlaying) {
    this.isPlaying = isPlaying;
    setIcon(this.button, isPlaying ? "Pause" : "Play");
    cancelAnimationFrame(this.request);
    if (!isPlaying) return;
    if (this.time === null || this.time >= this.last) this.seek(this.first);
    let before = null;
    const frame = (now) => {
      this.advance(Math.min((now - (before ?? now)) / 1000, 0.1));
      before = now;
      if (this.time < this.last) this.request = requestAnimationFrame(frame);
      else this.play(false);
    };
    this.request = requestAnimationFrame(frame);
  }

  advance(elapsed) {
    let time = this.time + elapsed * this.speed.value;
    const move = indexAt(this.moveStarts, this.time);
    if (this.skips.checked && this.moveStarts.length && !(this.time < this.movingUntil[move])) {
      const [since, until] = [
        this.movingUntil[move] ?? this.first,
        this.moveStarts[move + 1] ?? this.last,
      ];
      const hurried = this.time + (elapsed * (until - since)) / LONGEST_WAIT_SECONDS;
      time = Math.max(time, Math.min(hurried, until));
    }
    this.seek(Math.min(time, this.last));
  }

  seek(time) {
    const isSwitch = (time === null) !== (this.time === null);
    this.time = time;
    this.showTime();
    this.changed(isSwitch);
  }

  showTime() {
    const time = this.time ?? this.first;
    this.scrubber.value = time;
    this.reading.value = this.scrubber.ariaValueText = clockText(this.clock, time);
    this.exit.disabled = this.time === null;
  }

  draw(pen, camera, theme, labelBoxes) {
    if (this.time === null) return;
    const boxes = [...labelBoxes];
    for (const line of this.lines) {
      const head = positionAt(line, this.time);
      if (!head) continue;
      const [left, top, isKnown] = [camera.left(head[0]), camera.top(head[1]), head[2]];
      const last = indexAt(line.times, this.time);
      const color = line.colors[line.shade[Math.min(last + isKnown, line.count - 1)]];
      this.drawTrail(pen, camera, line, last, [left, top], color);
      const [x, y] = [clamp(left, 9, camera.width - 9), clamp(top, 9, camera.height - 9)];
      const remark = !isKnown ? ", last seen" : x !== left || y !== top ? ", out of view" : "";
      Object.assign(pen, { globalAlpha: 1, lineWidth: 2.5 });
      [pen.fillStyle, pen.strokeStyle] = remark ? [theme.background, color] : [color, "#fff"];
      circle(pen, x, y, 7);
      pen.fill();
      pen.stroke();
      writeBeside(pen, nameOf(line, last) + remark, x, y, 9, theme, boxes);
    }
  }

  drawTrail(pen, camera, line, last, head, headColor) {
    const span = TRAIL_SECONDS * this.speed.value;
    pen.lineCap = "butt";
    for (let i = Math.max(indexAt(line.times, this.time - span), 0, last - 2000); i <= last; i++) {
      if (i < last && line.lifted[i + 1]) continue;
      const freshness = i < last ? 1 - (this.time - line.times[i + 1]) / span : 1;
      pen.globalAlpha = freshness;
      pen.lineWidth = 1.5 + 3 * freshness;
      pen.strokeStyle = i < last ? line.colors[line.shade[i + 1]] : headColor;
      pen.beginPath();
      pen.moveTo(leftOf(line, i, camera), topOf(line, i, camera));
      pen.lineTo(...(i < last ? [leftOf(line, i + 1, camera), topOf(line, i + 1, camera)] : head));
      pen.stroke();
    }
  }
}

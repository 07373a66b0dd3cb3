// Times are local clock readings, as seconds since that clock's 1970.

const { document } = globalThis;
const [HOUR, DAY] = [3600, 86400];
const TICKS = [300, 900, HOUR, 3 * HOUR, 6 * HOUR, DAY, 2 * DAY, 7 * DAY, 14 * DAY, 28 * DAY];
const A_MONDAY = 4 * DAY;
const GRIP_PX = 7;
const CLICK_SLOP_PX = 3;
const FRAME = `
  <div class="track" role="group" aria-label="Timeline">
    <svg preserveAspectRatio="none"><path class="observed"/><path class="bars"/></svg>
    <div class="window" hidden></div>
  </div>
  <div class="ticks"></div>
  <div class="caption"><span></span><button type="button">Show all</button></div>`;

function said(seconds, { clock = false, year = false } = {}) {
  const [, day, month, fullYear, time] = new Date(1000 * seconds).toUTCString().split(" ");
  return `${+day} ${month}${year ? ` ${fullYear}` : ""}${clock ? ` ${time.slice(0, 5)}` : ""}`;
}

function tickMarks([first, last]) {
  const most = (last - first) / 8;
  const step = TICKS.find((each) => each >= most) ?? 28 * DAY * Math.ceil(most / (28 * DAY));
  const marks = [];
  const [opening, limit] = [
    Math.ceil((first - A_MONDAY) / step) * step + A_MONDAY,
    last - most / 2,
  ];
  for (let at = opening; at < limit; at += step) {
    const mark = document.createElement("span");
    const text = said(at, { clock: at % DAY, year: step > 28 * DAY });
    mark.textContent = at % DAY ? text.slice(-5) : text;
    mark.style.left = `${(100 * (at - first)) / (last - first)}%`;
    marks.push(mark);
  }
  return marks;
}

export default function ({ parentElement, data, setTriggerValue }) {
  let box = parentElement.querySelector(".mobviz-timeline");
  if (!box) {
    box = Object.assign(document.createElement("div"), { className: "mobviz-timeline" });
    box.innerHTML = FRAME;
    parentElement.append(box);
  }
  const part = (selector) => box.querySelector(selector);
  const [track, frame, reset] = [".track", ".window", "button"].map(part);
  const [first, last] = data.span;
  const snap = last - first > 14 * DAY ? Math.max(DAY, data.bin) : data.bin;
  const within = (time) => Math.min(Math.max(time, first), last);
  const snapped = (time) => within(first + snap * Math.round((time - first) / snap));

  box.style.setProperty("--color", data.color);
  part("svg").setAttribute("viewBox", `0 0 ${data.heights.length} 1`);
  const columns = (heights, width) => heights.map((h, i) => `M${i} 1v-${+h}h${width}V1`).join("");
  part(".observed").setAttribute("d", columns(data.observed, 1));
  part(".bars").setAttribute("d", columns(data.heights, 0.85));
  part(".ticks").replaceChildren(...tickMarks(data.span));

  const mark = (period) => {
    frame.hidden = reset.hidden = !period;
    let text = "Drag to pick a period.";
    if (period) {
      const [left, right] = period.map((time) => (100 * (within(time) - first)) / (last - first));
      Object.assign(frame.style, { left: `${left}%`, width: `${right - left}%` });
      const clock = period.some((time) => time % DAY);
      text = `${said(period[0], { clock })} to ${said(period[1] - !clock, { clock })}.`;
    }
    part(".caption span").textContent = `${data.meaning}. ${text}`;
  };
  mark(data.picked);

  // What a drag from this event would do: move the window, move one of its ends, or draw anew.
  const grasp = (event) => {
    const { left, width } = track.getBoundingClientRect();
    const timeAt = ({ clientX }) => first + ((clientX - left) / width) * (last - first);
    const [from, grip] = [timeAt(event), (GRIP_PX * (last - first)) / width];
    const between = (a, b) => {
      const start = Math.min(snapped(Math.min(a, b)), last - snap);
      return [start, Math.max(snapped(Math.max(a, b)), start + snap)];
    };
    const [start, end] = data.picked ?? [];
    const slid = (to) => {
      const shift = snap * Math.round((timeAt(to) - from) / snap);
      const allowed = Math.min(Math.max(shift, first - start), last - end);
      return [start + allowed, end + allowed];
    };
    if (Math.abs(from - start) < grip) return ["ew-resize", (to) => between(timeAt(to), end), from];
    if (Math.abs(from - end) < grip) return ["ew-resize", (to) => between(start, timeAt(to)), from];
    if (from > start && from < end) return ["grab", slid, from];
    return ["crosshair", (to) => between(from, timeAt(to)), from];
  };

  const hover = (event) => (track.style.cursor = grasp(event)[0]);
  track.onpointermove = hover;
  track.onpointerdown = (press) => {
    if (press.button) return;
    const [, periodAt, from] = grasp(press);
    track.setPointerCapture(press.pointerId);
    track.onpointermove = (event) => mark(periodAt(event));
    track.onpointerup = (event) => {
      Object.assign(track, { onpointermove: hover, onpointerup: null });
      const unit = last - first > 2 * DAY ? Math.max(DAY, snap) : snap;
      const start = first + unit * Math.floor((within(from) - first) / unit);
      const isClick = Math.abs(event.clientX - press.clientX) < CLICK_SLOP_PX;
      const period = isClick ? [start, start + unit] : periodAt(event);
      mark(period);
      setTriggerValue("picked", period);
    };
  };
  reset.onclick = () => {
    mark(null);
    setTriggerValue("picked", []);
  };
}

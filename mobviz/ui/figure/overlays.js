// What lies over a map as text. It is only ever set as text, never parsed as HTML.

export function mark(className, text, [left, top]) {
  const made = Object.assign(globalThis.document.createElement("span"), {
    className,
    textContent: text,
  });
  Object.assign(made.style, { left: `${left}px`, top: `${top}px` });
  return made;
}

// The largest of 1, 2, 5, 10, 20, ... that is at most `limit`.
function roundBelow(limit) {
  const power = 10 ** Math.floor(Math.log10(limit));
  return power * ([5, 2].find((digit) => digit * power <= limit) ?? 1);
}

// deck.gl's ScaleWidget takes the world for 256 pixels wide, not 512, and so reads twice too much.
export function showScale(bar, { metersPerPixel }) {
  const metres = roundBelow(110 * metersPerPixel);
  bar.style.width = `${metres / metersPerPixel}px`;
  bar.textContent = metres < 1000 ? `${metres} m` : `${(metres / 1000).toLocaleString("en")} km`;
}

// A label goes on the first side of its disc where it is whole and covers no other.
export function addLabels(parent, labels, viewport) {
  const [taken, room] = [[], parent.getBoundingClientRect()];
  const overlap = (a, b) =>
    a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  for (const { at, label, radius } of labels) {
    const made = parent.appendChild(mark("label", label, viewport.project(at)));
    made.style.setProperty("--radius", `${radius}px`);
    const isClear = (side) => {
      made.dataset.side = side;
      const own = made.getBoundingClientRect();
      const isWhole = own.left >= room.left && own.right <= room.right;
      return isWhole && !taken.some((other) => overlap(other, own));
    };
    if (["right", "left", "above", "below"].some(isClear)) taken.push(made.getBoundingClientRect());
    else made.remove();
  }
}

export function graticule(viewport, turn) {
  const bounds = viewport.getBounds();
  const step = Math.min(roundBelow(160 / 2 ** viewport.zoom), 30);
  const digits = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
  return ["WE", "SN"].flatMap((sides, axis) => {
    const first = Math.ceil(bounds[axis] / step);
    return Array.from({ length: bounds[axis + 2] / step - first + 1 }, (_, index) => {
      const value = step * (first + index);
      const degrees = axis ? value : ((value + turn + 900) % 360) - 180;
      const text = `${Math.abs(degrees).toFixed(digits)}°${degrees ? sides[+(degrees > 0)] : ""}`;
      return mark(sides, text, viewport.project(axis ? [bounds[0], value] : [value, bounds[3]]));
    });
  });
}

// A path tells the time of its position nearest the pointer.
export function showTip(tip, { object: row, x, y, viewport }, clock) {
  tip.textContent = "";
  if (!row) return;
  const pixels = (row.path ?? [row.at ?? [0, 0]]).map((at) => viewport.project(at));
  const away = pixels.map(([left, top]) => Math.hypot(left - x, top - y));
  const when = row.times && clockText(clock, row.times[away.indexOf(Math.min(...away))], true);
  tip.textContent = [row.tip, when].filter(Boolean).join("\n");
  const left = x + tip.offsetWidth + 20 > viewport.width ? x - tip.offsetWidth - 12 : x + 12;
  tip.style.left = `${Math.max(left, 0)}px`;
  tip.style.top = `${Math.min(y + 12, viewport.height - tip.offsetHeight - 4)}px`;
}

// The local clock reading at a scene's time, as "Mon 8 Apr 2024, 07:30" or "day 2, +07:30".
export function clockText({ epoch, offsets, isRelative }, time, withSeconds = false) {
  const [, offset] = offsets.findLast(([since]) => since <= time) ?? offsets[0];
  const reading = new Date(1000 * (epoch + time + offset)).toUTCString();
  const [weekday, day, month, year, exact] = reading.replace(",", "").split(" ");
  const clock = withSeconds ? exact : exact.slice(0, 5);
  if (isRelative) return `day ${Math.floor((epoch + time) / 86400) + 1}, +${clock}`;
  return `${weekday} ${+day} ${month} ${year}, ${clock}`;
}

// The parts of a map that are text. Text is only ever set as text, never parsed as HTML.

const ICONS = {
  "Zoom in": "M8 3v10M3 8h10",
  "Zoom out": "M3 8h10",
  "Fit the bulk": "M8 1.5v3M8 11.5v3M1.5 8h3M11.5 8h3M8 4.5a3.5 3.5 0 1 0 .01 0",
  "Fit everything": "M8 2a6 6 0 1 0 .01 0M2 8h12M8 2c-3 3-3 9 0 12c3-3 3-9 0-12",
  "Full screen": "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  Play: "M5 3v10l8-5z",
  Pause: "M5.5 3.5v9M10.5 3.5v9",
  "Show the whole period": "M4 4l8 8M12 4l-8 8",
};

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function setIcon(button, label) {
  const [svg, path] = ["svg", "path"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  svg.setAttribute("viewBox", "0 0 16 16");
  path.setAttribute("d", ICONS[label]);
  svg.append(path);
  button.replaceChildren(svg);
  button.title = button.ariaLabel = label;
  return button;
}

function iconButton(label, onclick) {
  return setIcon(Object.assign(element("button"), { type: "button", onclick }), label);
}

function legendEntry({ mark, text, color, colors, ends }) {
  if (mark === "note") return element("span", "note", text);
  const swatch = element("i", mark);
  if (mark === "ramp") {
    swatch.style.background = `linear-gradient(to right, ${colors.join()})`;
    const [low, high] = ends.map((end) => element("span", "note", end));
    return element("span", "entry", text, low, swatch, high);
  }
  swatch.style.color = color;
  return element("span", "entry", swatch, element("span", "name", text));
}

// The largest of 1, 2, 5, 10, 20, ... that is at most `limit`.
function roundBelow(limit) {
  const power = 10 ** Math.floor(Math.log10(limit));
  return power * ([5, 2].find((digit) => digit * power <= limit) ?? 1);
}

function showScale(bar, metresPerPixel) {
  const metres = roundBelow(110 * metresPerPixel);
  bar.style.width = `${metres / metresPerPixel}px`;
  bar.textContent = metres < 1000 ? `${metres} m` : `${(metres / 1000).toLocaleString("en")} km`;
}

// The local clock reading at a scene's time, as "Mon 8 Apr 2024, 07:30".
function clockText({ epoch, offsets }, time, withSeconds = false) {
  const [, offset] = offsets.findLast(([since]) => since <= time) ?? offsets[0];
  const reading = new Date(1000 * (epoch + time + offset)).toUTCString();
  const [weekday, day, month, year, clock] = reading.replace(",", "").split(" ");
  return `${weekday} ${+day} ${month} ${year}, ${withSeconds ? clock : clock.slice(0, 5)}`;
}

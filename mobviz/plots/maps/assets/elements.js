// The parts of a map that are text. Text is only ever set as text, never parsed as HTML.

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function setIcon(button, label, outline) {
  const [svg, path] = ["svg", "path"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  svg.setAttribute("viewBox", "0 0 16 16");
  path.setAttribute("d", outline);
  svg.append(path);
  button.replaceChildren(svg);
  button.title = button.ariaLabel = label;
  return button;
}

function iconButton(label, outline, onclick) {
  return setIcon(Object.assign(element("button"), { type: "button", onclick }), label, outline);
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

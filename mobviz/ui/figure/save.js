// Asks the server for a figure laid out for print, and saves what plotly.js makes of it.

// PNG's record of resolution: 11,811 pixels a metre both ways, and its checksum.
const AT_300_DPI = "00000009 70485973 00002e23 00002e23 01 78a53f76".match(/\w\w/g);
const PNG_HEADER_BYTES = 33;

export default function ({ parentElement, data, setTriggerValue }) {
  const menu = parentElement.querySelector("details");
  menu.onmouseleave = () => (menu.open = false);
  menu.lastElementChild.onclick = ({ target: { value } }) => {
    if (!value) return;
    menu.open = false;
    menu.isWaiting = true;
    const [extension, width] = value.split(" ");
    const frame = parentElement.host.closest('[class*="st-key-figure-"]');
    setTriggerValue("asked", { extension, width, at: Date.now(), ...shown(frame) });
  };
  if (data?.figure && menu.isWaiting) {
    menu.isWaiting = false;
    save(data);
  }
}

// What is saved is what is in view: a map's camera, or a chart's ranges and hidden traces.
function shown(frame) {
  const chart = frame.querySelector(".js-plotly-plot");
  if (!chart) {
    const maps = [...frame.querySelectorAll("div")].map((each) =>
      each.shadowRoot?.querySelector(".mobviz-map")
    );
    return { camera: maps.find(Boolean)?.camera };
  }
  const axes = Object.entries(chart.layout).filter(([name]) => /^[xy]axis\d*$/.test(name));
  return {
    axes: Object.fromEntries(
      axes.map(([name, { range, autorange, type }]) => [name, { range, autorange, type }]),
    ),
    hidden: chart.data.flatMap(({ visible }, index) => (visible === "legendonly" ? [index] : [])),
    eye: chart.layout.scene?.camera,
  };
}

async function save({ figure, bundle, name, scale, millimetres }) {
  if (!globalThis.Plotly) await import(new URL(bundle, location));
  const format = name.split(".").pop();
  const plot = JSON.parse(figure);
  const { width, height } = plot.layout;
  const options = { format, width, height, scale: format === "png" ? scale : 1 };
  const image = await (await fetch(await globalThis.Plotly.toImage(plot, options))).blob();
  const size = `width="${width * millimetres}mm" height="${height * millimetres}mm"`;
  const resolution = Uint8Array.from(AT_300_DPI, (byte) => parseInt(byte, 16));
  const parts = format === "png"
    ? [image.slice(0, PNG_HEADER_BYTES), resolution, image.slice(PNG_HEADER_BYTES)]
    : [(await image.text()).replace(`width="${width}" height="${height}"`, size)];
  const href = URL.createObjectURL(new Blob(parts, { type: image.type }));
  Object.assign(globalThis.document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

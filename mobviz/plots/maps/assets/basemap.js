// What lies under the data: raster tiles or, without them, lines of latitude and longitude.

const TILE_PX = 256;
const DEEPEST_TILE = 19;
const MOST_TILES_KEPT = 400;
const tileImages = new Map(); // by address, for all maps on the page

// Returns whether any tile was drawn. Missing ones are asked for only if `onload` is given.
function drawTiles(pen, camera, template, onload) {
  const level = clamp(Math.round(Math.log2(camera.scale / TILE_PX)), 0, DEEPEST_TILE);
  const count = 2 ** level;
  const [west, north, east, south] = camera.bounds.map((edge) => edge * count);
  const size = camera.scale / count;
  let isDrawn = false;
  for (let row = Math.max(Math.floor(north), 0); row < Math.min(south, count); row++) {
    for (let column = Math.floor(west); column < east; column++) {
      const x = ((column % count) + count) % count;
      if (onload) requestTile(tileAddress(template, level, x, row), onload);
      const source = bestTile(template, level, x, row);
      if (!source) continue;
      // Whole pixels, or seams show between the tiles.
      const [left, right] = [0, 1].map((side) => Math.round((column + side - west) * size));
      const [top, bottom] = [0, 1].map((side) => Math.round((row + side - north) * size));
      pen.drawImage(...source, left, top, right - left, bottom - top);
      isDrawn = true;
    }
  }
  return isDrawn;
}

function tileAddress(template, z, x, y) {
  return template.replace("{z}", z).replace("{x}", x).replace("{y}", y);
}

function requestTile(address, onload) {
  if (!tileImages.has(address)) {
    // Tile servers want to know the site, and need not know the page.
    const image = Object.assign(new Image(), { referrerPolicy: "origin", src: address });
    tileImages.set(address, image);
    if (tileImages.size > MOST_TILES_KEPT) tileImages.delete(tileImages.keys().next().value);
  }
  const image = tileImages.get(address);
  if (!image.complete) image.addEventListener("load", onload, { once: true });
}

// The tile, or while it loads its part of a coarser one: image, left, top, width, height.
function bestTile(template, level, x, y) {
  for (let up = 0; up <= Math.min(level, 5); up++) {
    const image = tileImages.get(tileAddress(template, level - up, x >> up, y >> up));
    if (!image?.complete || !image.naturalWidth) continue;
    const part = image.naturalWidth / 2 ** up;
    return [image, (x % 2 ** up) * part, (y % 2 ** up) * part, part, part];
  }
  return null;
}

function drawGraticule(pen, camera, theme) {
  const [west, north, east, south] = camera.bounds;
  const step = Math.min(roundBelow((260 * 360) / camera.scale), 30);
  const digits = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
  const name = (degrees, [below, above]) =>
    `${Math.abs(degrees).toFixed(digits)}°${degrees < 0 ? below : degrees > 0 ? above : ""}`;
  const rule = (left, top, width, height, text, textLeft, textTop) => {
    pen.globalAlpha = 0.07;
    pen.fillRect(Math.round(left), Math.round(top), width, height);
    pen.globalAlpha = 0.55;
    if (text) pen.fillText(text, textLeft, textTop);
  };
  Object.assign(pen, { fillStyle: theme.text, font: `10.5px ${theme.font}` });

  for (let line = Math.ceil(((west - 0.5) * 360) / step); ; line++) {
    const left = ((line * step) / 360 + 0.5 - west) * camera.scale;
    if (left > (east - west) * camera.scale) break;
    const lon = line * step - 360 * Math.round((line * step) / 360);
    const hasRoom = left > 130 && left < camera.width - 56;
    rule(left, 0, 1, camera.height, hasRoom && name(lon, "WE"), left + 4, camera.height - 6);
  }
  const highest = Math.min(latitudeAt(north), 85);
  for (
    let line = Math.ceil(Math.max(latitudeAt(south), -85) / step);
    line * step <= highest;
    line++
  ) {
    const top = (worldY(line * step) - north) * camera.scale;
    const hasRoom = top > 20 && top < camera.height - 40;
    rule(0, top, camera.width, 1, hasRoom && name(line * step, "SN"), 6, top - 4);
  }
}

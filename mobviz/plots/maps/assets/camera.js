// What is in view. Positions are Web Mercator offsets from the scene's origin, in world widths.

const EQUATOR_M = 40_030_229;
const TIGHTEST_FIT = 2 ** 25;
const [WIDEST, TIGHTEST] = [2 ** 8, 2 ** 28];

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const latitudeAt = (y) => (Math.atan(Math.sinh(Math.PI * (1 - 2 * y))) * 180) / Math.PI;
const worldY = (lat) => 0.5 - Math.asinh(Math.tan((lat * Math.PI) / 180)) / (2 * Math.PI);

class Camera {
  x = 0;
  y = 0;
  scale = WIDEST; // pixels across the world
  width = 0;
  height = 0;
  origin = [0.5, 0.5];
  isFitted = true;

  fit([across, down], [x, y] = [0, 0]) {
    const tight = Math.min(this.width / across, this.height / down) / 1.14;
    Object.assign(this, { x, y, isFitted: true });
    this.scale = clamp(tight || WIDEST, WIDEST, TIGHTEST_FIT);
  }

  pan(right, down) {
    this.x = clamp(this.x - right / this.scale, -0.5, 0.5);
    this.y = clamp(this.y - down / this.scale, -this.origin[1], 1 - this.origin[1]);
    this.isFitted = false;
  }

  // The position under the pixel (left, top) stays there.
  zoom(factor, left = this.width / 2, top = this.height / 2) {
    const [right, down] = [left - this.width / 2, top - this.height / 2];
    const before = this.scale;
    this.scale = clamp(before * factor, WIDEST, TIGHTEST);
    const growth = this.scale / before - 1;
    this.pan(-right * growth, -down * growth);
  }

  left(x) {
    return (x - this.x) * this.scale + this.width / 2;
  }

  top(y) {
    return (y - this.y) * this.scale + this.height / 2;
  }

  // West, north, east and south, on the whole world's unit square.
  get bounds() {
    const [x, y] = [this.origin[0] + this.x, this.origin[1] + this.y];
    const [across, down] = [this.width / this.scale / 2, this.height / this.scale / 2];
    return [x - across, y - down, x + across, y + down];
  }

  metresPerPixel(y = this.y) {
    return (EQUATOR_M * Math.cos((latitudeAt(this.origin[1] + y) * Math.PI) / 180)) / this.scale;
  }

  // A cleared context that takes CSS pixels and is sharp on any screen.
  context(canvas) {
    const [width, height] = [this.width, this.height].map((px) =>
      Math.round(px * devicePixelRatio),
    );
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    const pen = canvas.getContext("2d");
    pen.reset();
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.lineJoin = pen.lineCap = "round";
    return pen;
  }
}

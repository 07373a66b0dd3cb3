// Mouse, touch and keyboard. The wheel scrolls the page until the map has been clicked.

const CLICK_SLOP_PX = 4;
const KEY_PANS = {
  ArrowLeft: [80, 0],
  ArrowRight: [-80, 0],
  ArrowUp: [0, 80],
  ArrowDown: [0, -80],
};
const KEY_ZOOMS = { "+": 2, "=": 2, "-": 0.5 };

function followGestures(surface, camera, { moved, hovered, clicked, hinted }) {
  const pointers = new Map();
  let draggedPx = 0;
  const at = (event) => {
    const box = surface.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  };

  surface.onpointerdown = (event) => {
    if (event.button) return;
    surface.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, at(event));
    draggedPx = 0;
  };
  surface.onpointermove = (event) => {
    const [now, before] = [at(event), pointers.get(event.pointerId)];
    if (!before) return hovered(now);
    const other = [...pointers.values()].find((each) => each !== before);
    const [right, down] = [now[0] - before[0], now[1] - before[1]];
    pointers.set(event.pointerId, now);
    draggedPx += Math.hypot(right, down);
    if (other) {
      const apart = ([left, top]) => Math.hypot(left - other[0], top - other[1]) || 1;
      camera.zoom(apart(now) / apart(before), ...other);
    } else {
      camera.pan(right, down);
    }
    moved();
  };
  surface.onpointerup = (event) => {
    if (pointers.delete(event.pointerId) && draggedPx < CLICK_SLOP_PX) clicked(at(event));
  };
  surface.onpointercancel = (event) => pointers.delete(event.pointerId);
  surface.onpointerleave = () => hovered(null);
  surface.ondblclick = (event) => {
    camera.zoom(event.shiftKey ? 0.5 : 2, ...at(event));
    moved();
  };
  surface.onwheel = (event) => {
    const isMeant = event.ctrlKey || event.metaKey || surface.matches(":focus, :fullscreen *");
    if (!isMeant) return hinted();
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : event.ctrlKey ? 4 : 1);
    camera.zoom(2 ** (-clamp(pixels, -150, 150) / 250), ...at(event));
    moved();
  };
  surface.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey) return;
    if (event.key in KEY_PANS) camera.pan(...KEY_PANS[event.key]);
    else if (event.key in KEY_ZOOMS) camera.zoom(KEY_ZOOMS[event.key]);
    else return;
    event.preventDefault();
    moved();
  };
}

// Notes when the page's charts and maps are painted. Times are milliseconds since 1970.
(() => {
  const now = () => performance.timeOrigin + performance.now();
  const lead = () => document.querySelector('[data-testid="stMain"] h5')?.textContent;
  const isIdle = () =>
    document.querySelector('[data-test-script-state="notRunning"]') &&
    !document.querySelector('[data-testid="stSkeleton"]');
  const frame = () => new Promise(requestAnimationFrame);
  const painting = new Set();
  let lap = {};
  const noteIdle = () => (lap.idle = lap.ran && isIdle() ? (lap.idle ?? now()) : undefined);

  // A short run can end before the page has shown it as running, so listen for the server's reply.
  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (message) {
    const mine = lap;
    if (mine.start) this.addEventListener("message", () => (mine.ran = true), { once: true });
    return send.call(this, message);
  };

  function holder(node) {
    const found = node.closest?.('[data-testid="stElementContainer"]');
    const host = node.getRootNode?.().host;
    return found ?? (host && holder(host));
  }

  async function ink(node, kind, gl) {
    if (!lap.ran || painting.has(node)) return;
    const element = holder(node);
    // What is left over from before the click does not count, nor does a table's canvas.
    if (!element || element.dataset.stale == "true") return;
    if (element.querySelector('[data-testid="stDataFrame"]')) return;
    const mine = lap;
    painting.add(node);
    await frame();
    // WebGL calls return before the pixels exist.
    const fence = gl?.fenceSync?.(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
    do await frame();
    while (fence && gl.getSyncParameter(fence, gl.SYNC_STATUS) == gl.UNSIGNALED);
    painting.delete(node);
    mine.painted = now();
    mine.figure ??= mine.painted;
    mine[kind] ??= mine.painted;
  }

  const DRAWS = /^(draw(Arrays|Elements|Image)|stroke$|fill$|putImageData)/;
  for (const type of [WebGLRenderingContext, WebGL2RenderingContext, CanvasRenderingContext2D]) {
    for (const name of Object.getOwnPropertyNames(type.prototype).filter((n) => DRAWS.test(n))) {
      const draw = type.prototype[name];
      type.prototype[name] = function (...args) {
        if (!painting.has(this.canvas)) {
          ink(this.canvas, this.canvas.closest?.(".js-plotly-plot") ? "chart" : "map", this);
        }
        return draw.apply(this, args);
      };
    }
  }

  new MutationObserver((changes) => {
    if (!lap.start) return;
    noteIdle();
    if (lead() && lead() != lap.lead) lap.sentence ??= now();
    for (const { target } of changes) {
      if (target.closest?.(".trace, .heatmaplayer")) ink(target.closest(".js-plotly-plot"), "chart");
    }
  }).observe(document, {
    subtree: true,
    childList: true,
    characterData: true,
    attributeFilter: ["d", "href", "data-test-script-state"],
  });

  for (const input of ["pointerdown", "keydown"]) {
    const begin = (event) => (lap.start ??= performance.timeOrigin + event.timeStamp);
    addEventListener(input, begin, true);
  }

  window.stopwatch = {
    arm: () => void (lap = { lead: lead() }),
    // A figure that keeps moving would never fall quiet, hence the second limit.
    read(quietMs) {
      if (!lap.ran && now() - (lap.start ??= now()) > 40 * quietMs) return { isUnanswered: true };
      noteIdle();
      const last = Math.max(lap.idle, lap.painted ?? 0);
      const isQuiet = !painting.size && now() - last > quietMs;
      return (isQuiet || now() - lap.idle > 10 * quietMs) && { ...lap, finished: last };
    },
  };
  lap.start = now();
})();

"""Binning on the server, and how fast a browser without a graphics card draws and plays."""

import os
from functools import partial
from statistics import median

from benchmarks import tables
from benchmarks.inputs import Inputs, described
from benchmarks.timing import compare, start_table
from mobviz.plots.overview import HEAT_MAP, HEXAGONS, dataset_map
from tests.browser.dashboard import Dashboard, chromium, serve

CHANGE_S = 1
FRAMES_A_SECOND = 15

# Reading a pixel waits until the frame exists.
_CHANGE = """async (box, label) => {
    const [before, start] = [box.dataset.drawn, performance.now()];
    [...document.querySelectorAll("button")].find((each) => each.innerText === label).click();
    while ((box.dataset.drawn ?? before) === before) await new Promise(requestAnimationFrame);
    const { gl } = box.view.deck.device;
    gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
    return (performance.now() - start) / 1000;
}"""
_FRAMES = """async ({ view }) => {
    let frames = 0;
    view.playback.deck.setProps({ onAfterRender: () => frames++ });
    const start = performance.now();
    await new Promise((resume) => setTimeout(resume, 4000));
    return (1000 * frames) / (performance.now() - start);
}"""


def run(inputs: Inputs) -> None:
    start_table()
    size = described(inputs.fleet, "taxis")
    for style in (HEXAGONS, HEAT_MAP):
        compare(style, size, partial(dataset_map, inputs.fleet, style))

    tables.header("Trajectories of", "Change of colour", "Frames a second", "Load average")
    for name, paths in (("one of the town sample", []), ("one taxi", [str(inputs.taxi_file)])):
        tables.row(name, *in_a_browser(paths), f"{os.getloadavg()[0]:.1f}")


def in_a_browser(paths: list[str]) -> tuple[str, str]:
    with serve(*paths) as address, chromium() as browser:
        dashboard = Dashboard(browser, address).open("trajectories").click("Base map")
        page, box = dashboard.page, dashboard.page.locator(".mobviz-map")
        changes_s = []
        for label in ("Time", "Speed", "Individual"):
            assert dashboard.settle().maps == 1
            changes_s.append(box.evaluate(_CHANGE, label))
        dashboard.settle()
        page.get_by_role("button", name="Play", exact=True).click()
        page.wait_for_timeout(2_000)
        change_s, rate = median(changes_s), box.evaluate(_FRAMES)
    return (
        tables.marked(tables.seconds(change_s), CHANGE_S, change_s <= CHANGE_S),
        tables.marked(f"{rate:.0f}", FRAMES_A_SECOND, rate >= FRAMES_A_SECOND),
    )

import json
import re
from base64 import b64decode
from urllib.parse import unquote_plus

import pytest
from playwright.sync_api import expect

from mobviz.core.geodesy import distance_m
from mobviz.plots.maps import Map
from mobviz.plots.theme import BLUE

ONE_PIXEL = b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg=="
)
PICTURE = "canvas => canvas.toDataURL()"
LAST_DISC = """box => {
    const { camera, layers } = box.view, { xy } = layers.findLast(layer => layer.ids);
    return { x: camera.left(xy.at(-2)), y: camera.top(xy.at(-1)) };
}"""


def listen(page):
    """The size of each websocket frame, either way."""
    sizes = []

    def watch(socket):
        for event in ("framesent", "framereceived"):
            socket.on(event, lambda payload: sizes.append(len(payload)))

    page.on("websocket", watch)
    return sizes


def test_playback_needs_neither_the_server_nor_the_internet(dashboard):
    page, frames = dashboard.page, listen(dashboard.page)
    dashboard.open("trajectories").click("Base map")
    frames.clear()
    dashboard.outside_requests.clear()
    reading, live = page.locator(".reading"), page.locator("canvas.live")
    page.get_by_role("button", name="Play", exact=True).click()
    pictures = set()
    for _ in range(4):
        expect(reading).not_to_have_text(reading.inner_text())
        page.wait_for_timeout(300)
        pictures.add(live.evaluate(PICTURE))
    page.get_by_role("button", name="Pause").click()
    page.get_by_role("slider", name="Time").press("End")
    expect(reading).to_contain_text("20 May 2024")
    page.get_by_role("button", name="Zoom in").first.click()
    page.wait_for_timeout(400)
    assert len(pictures) > 1
    assert (frames, dashboard.outside_requests) == ([], [])


def test_brushing_and_a_click_on_a_place_make_a_link_that_restores_them(dashboard):
    page = dashboard.open("trajectories").page
    track = page.get_by_role("group", name="Timeline").bounding_box()
    day_px, y = track["width"] / 43, track["y"] + 10
    page.mouse.move(track["x"] + 7 * day_px, y)
    page.mouse.down()
    page.mouse.move(track["x"] + 14 * day_px, y, steps=3)
    page.mouse.up()
    dashboard.settle().click("Speed")
    period = page.get_by_role("textbox", name="Period")
    expect(period).to_have_value("2024-04-15 to 2024-04-21")

    page.locator(".surface").click(position=page.locator(".mobviz-map").evaluate(LAST_DISC))
    visits = re.search(r"\d+ visits? to P\d+", dashboard.settle().text)[0]
    assert "2024-04-15 to 2024-04-21" in unquote_plus(page.url)
    page.reload()
    expect(page.get_by_text(visits)).to_be_visible(timeout=60_000)
    expect(page.locator(".mobviz-map .legend")).to_contain_text("km/h")
    dashboard.click("Show all")
    expect(period).to_have_value("")


def test_a_map_is_light_and_its_geojson_is_whole(dashboard):
    page, frames = dashboard.page, listen(dashboard.page)
    page.route("https://tile.openstreetmap.org/**", lambda route: route.fulfill(body=ONE_PIXEL))
    dashboard.open()
    expect(page.get_by_role("link", name="OpenStreetMap contributors")).to_be_visible()
    thinned = re.search(r"of ([\d,]+) positions", page.locator(".mobviz-map .legend").inner_text())
    with page.expect_download() as download:
        page.get_by_role("button", name="GeoJSON").click()
    features = json.loads(download.value.path().read_text())["features"]
    assert f"{sum(len(each['properties']['times']) for each in features):,}" == thinned[1]
    assert 100_000 < max(frames) < 2_000_000


def test_a_saved_map_draws_by_itself_and_keeps_text_as_text(dashboard):
    name, page = "</script><img src=x><b>a</b>", dashboard.page
    view = Map([1], [2])
    view.points([1], [2], color=BLUE, radius=9, tips=[name], labels=[name])
    view.legend({name: BLUE})
    page.set_content(2 * view.to_html())
    page.locator(".surface").first.hover()
    assert dashboard.maps == 2
    expect(page.locator(".tip").first).to_have_text(name)
    expect(page.locator(".legend").first).to_have_text(name)
    assert page.locator("img, b").count() == 0
    assert not dashboard.outside_requests


def test_the_scale_bar_is_true_and_follows_the_zoom(dashboard):
    page, lat, lon = dashboard.page, [60, 60], [10, 10.1]
    view = Map(lat, lon)
    view.points(lat, lon, color=BLUE, ids=["west", "east"])
    page.set_content(view.to_html())
    scale, lengths = page.locator(".scale"), set()
    for _ in range(3):
        east_px = page.locator(".mobviz-map").evaluate(LAST_DISC)["x"]
        apart_px = 2 * east_px - page.locator(".surface").bounding_box()["width"]
        number, unit = scale.inner_text().split()
        lengths.add(metres := int(number) * {"m": 1, "km": 1_000}[unit])
        measured = apart_px * metres / scale.bounding_box()["width"]
        assert measured == pytest.approx(distance_m(60, 10, 60, 10.1), rel=0.01)
        page.get_by_role("button", name="Zoom out").click()
        page.wait_for_timeout(300)
    assert len(lengths) > 1


def test_dragging_pans_and_the_wheel_zooms_only_a_map_that_was_clicked(dashboard):
    page, view = dashboard.page, Map([0, 1], [0, 1])
    view.points([0, 1], [0, 1], color=BLUE, ids=["a", "b"])
    page.set_content(view.to_html())
    box = page.locator(".mobviz-map")
    page.mouse.move(300, 300)
    before = box.evaluate(LAST_DISC)
    page.mouse.wheel(0, -100)
    page.mouse.down()
    page.mouse.move(340, 320)
    page.mouse.up()
    dragged = box.evaluate(LAST_DISC)
    assert dragged == pytest.approx({"x": before["x"] + 40, "y": before["y"] + 20})
    page.mouse.wheel(0, -100)
    page.wait_for_timeout(300)
    assert box.evaluate(LAST_DISC)["x"] > dragged["x"] + 50
    page.get_by_role("button", name="Fit the bulk").click()
    assert box.evaluate(LAST_DISC) == pytest.approx(before)

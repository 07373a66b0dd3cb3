import io
import json
import re
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageDraw
from playwright.sync_api import expect

from mobviz.core.geodesy import distance_m
from tests.browser.dashboard import Dashboard, serve

NAME = "@@=<img src=x><b>李明</b>"
LANDMARKS = [(60, 10), (60, -179.98)]
PIXEL_OF = "(box, at) => box.view.viewport.project(at)"
WITHOUT_WEBGL = """
    const getContext = HTMLCanvasElement.prototype.getContext;
    HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
        return kind.includes("webgl") ? null : getContext.call(this, kind, ...rest);
    };
"""


class Tiles(BaseHTTPRequestHandler):
    """White tiles with a black spot on each landmark, by the slippy map formula."""

    def do_GET(self):
        zoom, x, y = map(int, re.findall(r"\d+", self.path))
        self.server.asked.append(self.path)
        tile, png = Image.new("RGB", (256, 256), "white"), io.BytesIO()
        for lat, lon in LANDMARKS:
            left = 256 * (2**zoom * (lon + 180) / 360 - x)
            top = 256 * (2**zoom * (1 - np.arcsinh(np.tan(np.radians(lat))) / np.pi) / 2 - y)
            ImageDraw.Draw(tile).circle((left - 0.5, top - 0.5), 9, "black")
        tile.save(png, "png")
        self.send_response(200)
        self.send_header("Access-Control-Allow-Origin", "*")
        self.end_headers()
        self.wfile.write(png.getvalue())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def tile_server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Tiles) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def figures_address(tile_server):
    command = [sys.executable, "-m", "streamlit", "run", "tests/browser/figures_app.py"]
    with pytest.MonkeyPatch.context() as patch:
        port = tile_server.server_port
        patch.setenv("MOBVIZ_TILE_URL", f"http://127.0.0.1:{port}/{{z}}/{{x}}/{{y}}.png")
        patch.setenv("MOBVIZ_TILE_CREDIT", "Tiles <b>of our own</b>")
        with serve(command=command) as running:
            yield running


@pytest.fixture
def visit(browser, figures_address):
    visitors = []

    def opened(query="", script="", **options):
        visitors.append(visitor := Dashboard(browser, figures_address, **options))
        visitor.page.set_default_timeout(60_000)
        visitor.page.add_init_script(script)
        visitor.page.goto(f"{figures_address}/?{query}")
        visitor.page.get_by_text("Clicked").wait_for()
        return visitor.settle()

    yield opened
    for visitor in visitors:
        assert not visitor.outside_requests
        visitor.close()


def saved(page, figure, choice):
    page.locator(".mobviz-save summary").nth(figure).click()
    with page.expect_download() as download:
        page.get_by_role("button", name=choice).click()
    return download.value.suggested_filename, download.value.path().read_bytes()


def middle_of(mask):
    assert mask.sum() > 50
    return np.argwhere(mask).mean(axis=0)


@pytest.mark.parametrize(("lon", "theme"), [(10, "light"), (-179.98, "dark")])
def test_layers_lie_true_on_credited_tiles_until_those_are_off(visit, tile_server, lon, theme):
    visitor = visit(f"tiles&lon={lon}", theme=theme)
    page, credit = visitor.page, visitor.page.locator(".credit")
    assert visitor.maps == 1
    expect(credit).to_be_visible(timeout=30_000)
    expect(credit).to_have_text("Tiles <b>of our own</b>")
    page.wait_for_timeout(500)
    picture = Image.open(io.BytesIO(page.locator(".surface").screenshot())).convert("RGB")
    x, y = picture.width // 2, picture.height // 2
    near = np.array(picture.crop((x - 40, y - 40, x + 40, y + 40)), dtype=int)
    is_ring = near[..., 2] - near[..., 0] > 70
    is_spot = (np.ptp(near, axis=2) < 20) & (np.abs(near - near[0, 0]).min(axis=2) > 60)
    assert middle_of(is_spot) == pytest.approx(middle_of(is_ring), abs=1)
    assert (near[0, 0].mean() < 60) == (theme == "dark")
    assert page.locator(".WE").count() == 0

    visitor.click("Tiles")
    expect(credit).to_be_hidden()
    tile_server.asked.clear()
    page.get_by_title("Zoom out").click()
    expect(page.locator(".WE").first).to_contain_text("°E")
    page.wait_for_timeout(400)
    assert not tile_server.asked


def test_a_map_keeps_its_scale_true_its_text_plain_and_its_camera_across_reruns(visit):
    visitor = visit()
    page, box = visitor.page, visitor.page.locator(".mobviz-map")
    assert visitor.maps == 1
    page.locator(".surface").hover()
    expect(page.locator(".tip")).to_have_text(NAME)
    expect(page.locator(".label")).to_have_text(NAME)
    expect(page.locator(".key")).to_have_text(NAME)
    assert box.locator("img, b").count() == 0

    opening = box.evaluate(PIXEL_OF, [10.1, 60])
    page.mouse.wheel(0, -100)
    page.locator(".surface").click(delay=50)
    expect(page.get_by_text(f"Clicked {NAME}")).to_be_visible(timeout=30_000)
    assert box.evaluate(PIXEL_OF, [10.1, 60]) == opening
    page.mouse.wheel(0, -200)
    page.wait_for_timeout(800)
    west, east = (box.evaluate(PIXEL_OF, [lon, 60]) for lon in (10, 10.1))
    assert east[0] > opening[0] + 50
    number, unit = page.locator(".scale").inner_text().split()
    pixel_m = (
        int(number) * {"m": 1, "km": 1_000}[unit] / page.locator(".scale").bounding_box()["width"]
    )
    assert (east[0] - west[0]) * pixel_m == pytest.approx(distance_m(60, 10, 60, 10.1), rel=0.01)

    canvas, drawn = (
        page.locator(".surface canvas").element_handle(),
        box.get_attribute("data-drawn"),
    )
    assert visitor.click("#CC3311").maps == 1
    assert box.get_attribute("data-drawn") != drawn
    assert canvas.evaluate("canvas => canvas.isConnected")
    assert box.evaluate(PIXEL_OF, [10.1, 60]) == east
    page.get_by_role("button", name="Fit the bulk").click()
    assert box.evaluate(PIXEL_OF, [10.1, 60]) == pytest.approx(opening)


def test_playback_keeps_local_time_and_hurries_through_a_stop(visit):
    visitor = visit()
    page, reading = visitor.page, visitor.page.locator(".reading")
    assert visitor.maps == 1
    expect(reading).to_have_text("Mon 6 May 2024, 10:00")
    page.get_by_label("Playback speed").select_option("5 min/s")
    page.get_by_role("button", name="Play", exact=True).click()
    expect(reading).to_have_text("Mon 6 May 2024, 20:10", timeout=40_000)  # 122 s with the stop
    page.get_by_role("slider", name="Time").fill("300")
    head, surface = (page.locator(part).bounding_box() for part in (".head", ".surface"))
    halfway = page.locator(".mobviz-map").evaluate(PIXEL_OF, [9.95, 59.97])
    assert head["x"] - surface["x"] - 11 == pytest.approx(halfway[0], abs=1)
    page.get_by_role("button", name="Show the whole period").click()
    expect(page.locator(".head")).to_be_hidden()


def test_figures_save_at_a_journals_widths_with_title_legend_units_and_year(visit):
    page = visit().page
    name, png = saved(page, 0, "PNG at 300 dpi, column")
    image = Image.open(io.BytesIO(png))
    assert (name, image.width, round(image.info["dpi"][0])) == ("Map_of_李明.png", 1_050, 300)
    for figure, wanted in enumerate(
        [
            ["Map of 李明", "06 May 2024", NAME, " km", "°N"],
            ["Travel", "Toy", "walked", "Distance (km)", "2024"],
        ]
    ):
        svg = ElementTree.fromstring(saved(page, figure, "SVG, page")[1])
        assert float(svg.get("width").removesuffix("mm")) == pytest.approx(183, abs=0.5)
        assert [each for each in wanted if each not in "".join(svg.itertext())] == []
        assert svg.find(".//{*}image") is None
    assert saved(page, 1, "SVG, page")[0] == "Travel.svg"


def test_without_webgl_a_phone_shows_the_still_map_and_no_toolbar_on_its_data(visit):
    visitor = visit(script=WITHOUT_WEBGL, width=390)
    page, charts = visitor.page, visitor.page.get_by_test_id("stPlotlyChart")
    expect(charts).to_have_count(2, timeout=30_000)
    expect(charts.first).to_contain_text(" km")
    toolbar, plot = (
        charts.last.locator(part).first.bounding_box() for part in (".modebar", ".main-svg")
    )
    assert toolbar["y"] >= plot["y"] + plot["height"]
    ring = charts.first.locator(".point").first.bounding_box()
    page.mouse.click(ring["x"] + ring["width"] / 2, ring["y"] + ring["height"] / 2, delay=200)
    expect(page.get_by_text(f"Clicked {NAME}")).to_be_visible(timeout=30_000)
    assert len(json.loads(visitor.settle().download("GeoJSON"))["features"]) == 3
    assert saved(page, 0, "SVG, column")[0] == "Map_of_李明.svg"

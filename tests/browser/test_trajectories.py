import json
import re
from urllib.parse import unquote_plus

from playwright.sync_api import expect

LAST_DISC = """({ view }) => {
    const { at } = view.layers.flatMap(({ props }) => props.data).findLast(({ id }) => id);
    const [x, y] = view.viewport.project(at);
    return { x, y };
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
    assert dashboard.maps == 1
    frames.clear()
    dashboard.outside_requests.clear()
    reading, live = page.locator(".reading"), page.locator(".stage")
    page.get_by_role("button", name="Play", exact=True).click()
    pictures = set()
    for _ in range(4):
        expect(reading).not_to_have_text(reading.inner_text())
        page.wait_for_timeout(300)
        pictures.add(live.screenshot())
    page.get_by_role("button", name="Pause").click()
    page.get_by_role("slider", name="Time").press("End")
    expect(reading).to_contain_text("20 May 2024")
    page.get_by_title("Zoom in").click()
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

    assert dashboard.maps == 1
    page.locator(".surface").click(
        delay=50, position=page.locator(".mobviz-map").evaluate(LAST_DISC)
    )
    visits = re.search(r"\d+ visits? to P\d+", dashboard.settle().text)[0]
    assert "2024-04-15 to 2024-04-21" in unquote_plus(page.url)
    page.reload()
    expect(page.get_by_text(visits)).to_be_visible(timeout=60_000)
    assert dashboard.settle().maps == 1
    expect(page.locator(".mobviz-map .legend")).to_contain_text("km/h")
    dashboard.click("Show all")
    expect(period).to_have_value("")


def test_a_map_is_light_and_has_its_geojson(dashboard):
    page, frames = dashboard.page, listen(dashboard.page)
    dashboard.open("trajectories")
    assert dashboard.maps == 1
    with page.expect_download() as download:
        page.get_by_role("button", name="GeoJSON").click()
    features = json.loads(download.value.path().read_text())["features"]
    assert {"path", "places"} <= {each["properties"]["layer"] for each in features}
    assert 100_000 < max(frames) < 2_000_000

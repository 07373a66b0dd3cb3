"""A running dashboard, and a browser tab that uses it as an analyst would."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[2]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE_MS = 180_000


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serve(*paths, command=None, cwd=ROOT, port=None):
    """The address of a fresh server, by default `streamlit run app.py -- PATHS`."""
    port = port or free_port()
    command = command or [sys.executable, "-m", "streamlit", "run", "app.py", "--"]
    settings = {"STREAMLIT_SERVER_PORT": str(port), "STREAMLIT_SERVER_HEADLESS": "true"}
    server = subprocess.Popen(
        [*command, *paths], cwd=cwd, env={"MOBVIZ_WARM_UP": "0"} | os.environ | settings
    )
    try:
        wait_until_listening(server, port)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()


def wait_until_listening(server, port):
    deadline = time.monotonic() + 60
    while not _is_listening(port):
        assert server.poll() is None, "the server stopped"
        assert time.monotonic() < deadline, "the server did not start"
        time.sleep(0.02)


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def chromium():
    # WebGL is emulated for the delay portrait alone: an emulated compositor slows every paint.
    flags = ["--disable-gpu-compositing", "--enable-unsafe-swiftshader"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


class Dashboard:
    """One visitor. `page` is Playwright's; every action waits until the app has finished."""

    def __init__(self, browser, address, *, theme="light", width=1440, height=1000):
        self.address = address
        self.outside_requests = []
        self.page = browser.new_context(
            viewport={"width": width, "height": height}, color_scheme=theme
        ).new_page()
        self.page.set_default_timeout(PATIENCE_MS)
        self.page.route(lambda url: urlsplit(url).hostname != "127.0.0.1", self._refuse)

    def _refuse(self, route):
        self.outside_requests.append(route.request.url)
        route.abort()

    def close(self):
        self.page.context.close()

    def open(self, page="", sample=None):
        """Follow a link, as a new session. `sample` is a name, such as "City calls"."""
        query = f"?dataset={sample}" if sample else ""
        return self.follow(f"{self.address}/{page.lower()}{query}")

    def follow(self, link):
        self.page.goto(link)
        self.page.get_by_role("heading", level=1).wait_for()
        return self.settle()

    def go(self, title):
        self.page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).first.click()
        self.page.get_by_role("heading", name=title, level=1).wait_for()
        return self.settle()

    def click(self, text):
        self.page.get_by_text(text, exact=True).first.click()
        return self.settle()

    def select(self, label, option):
        box = self.page.get_by_role("combobox", name=label).first
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option).first.click()
        return self.settle()

    def enter(self, label, value):
        field = self.page.get_by_label(label, exact=True).first
        field.fill(str(value))
        field.press("Enter")
        return self.settle()

    def upload(self, *paths):
        with self.page.expect_response(lambda response: "upload_file" in response.url):
            self.page.locator("input[type=file]").set_input_files([str(path) for path in paths])
        return self.settle()

    def download(self, label):
        """The bytes that the first button with this label saves."""
        with self.page.expect_download() as saved:
            self.page.get_by_test_id("stDownloadButton").get_by_text(
                label, exact=True
            ).first.click()
        return saved.value.path().read_bytes()

    def settle(self):
        """Wait until the script has stayed idle for a moment, and check that it did not fail."""
        self.page.evaluate("window.idleSince = null")
        self.page.wait_for_function(
            """() => {
                const idle = document.querySelector('[data-test-script-state="notRunning"]')
                    && !document.querySelector('[data-testid="stSkeleton"]');
                window.idleSince = idle ? window.idleSince ?? Date.now() : null;
                return idle && Date.now() - window.idleSince > 600;
            }""",
            polling=30,
        )
        assert self.page.get_by_test_id("stException").count() == 0, self.text
        return self

    @property
    def text(self):
        return self.page.get_by_test_id("stMain").inner_text().replace("\u2060", "")

    @property
    def answer(self):
        """The sentence that leads the page."""
        lead = self.page.get_by_role("heading", level=5).first
        return lead.inner_text(timeout=5_000).replace("\u2060", "")

    @property
    def charts(self):
        return self.page.get_by_test_id("stPlotlyChart").count()

    @property
    def maps(self):
        """Maps are drawn after the rest of the page, so this waits for them."""
        self.page.locator(".mobviz-map:not([data-drawn]):visible").first.wait_for(state="hidden")
        return self.page.locator(".mobviz-map[data-drawn]").count()

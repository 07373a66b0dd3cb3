"""Time the dashboard in Chromium, from an input event to the pixels on screen."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Locator

from tests.browser.dashboard import Dashboard

Gesture = Callable[[], object]

_QUIET_MS = 700
_FINDING_MS = 3_000


@dataclass(frozen=True)
class Lap:
    """Seconds until each thing was on screen; None if it never was."""

    sentence_s: float | None
    figure_s: float | None  # the first chart or map
    map_s: float | None
    finished_s: float

    @property
    def drawn_s(self) -> float:
        """A page without a new figure is drawn when it has finished."""
        return self.figure_s or self.finished_s


class Stopwatch:
    """The methods named after widgets get ready, and return the one gesture that is timed."""

    def __init__(self, dashboard: Dashboard) -> None:
        self._dashboard, self._page = dashboard, dashboard.page
        self._main = self._page.get_by_test_id("stMain")
        self._page.add_init_script(path=Path(__file__).with_suffix(".js"))

    def time_opening(self, since: float) -> Lap:
        """The first screen, counted from `since` (as `time.time` gives it)."""
        self._page.goto(self._dashboard.address)
        return self._read(since * 1_000)

    def time(self, gesture: Gesture) -> Lap:
        self._page.wait_for_timeout(250)  # menus slide open
        self._page.evaluate("stopwatch.arm()")
        gesture()
        return self._read()

    def link(self, title: str) -> Gesture:
        return self._click(
            self._page.get_by_test_id("stSidebarNav").get_by_role("link", name=title)
        )

    def button(self, text: str) -> Gesture:
        return self._click(self._main.get_by_text(text, exact=True).first)

    def menu(self, label: str, option: str | None = None) -> Gesture:
        """Without `option`, the one that follows the present choice."""
        box = self._page.get_by_role("combobox", name=label).first
        box.click(timeout=_FINDING_MS)
        options = self._page.get_by_role("option", name=option)
        if option is None:
            following = self._page.locator("[role=option][aria-selected=true] + [role=option]")
            options.first.wait_for(timeout=_FINDING_MS)
            unchosen = self._page.locator("[role=option]:not([aria-selected=true])")
            options = following if following.count() else unchosen
        return self._click(options.first)

    def slider(self, label: str) -> Gesture:
        self._main.get_by_role("slider", name=label).first.focus(timeout=_FINDING_MS)
        return lambda: self._page.keyboard.press("ArrowRight")

    def _click(self, target: Locator) -> Gesture:
        target.hover(timeout=_FINDING_MS)
        return lambda: (self._page.mouse.down(), self._page.mouse.up(), self._page.mouse.move(0, 0))

    def _read(self, start_ms: float | None = None) -> Lap:
        reading = self._page.wait_for_function(f"stopwatch.read({_QUIET_MS})", polling=200)
        marks = reading.json_value()
        if marks.get("isUnanswered"):
            raise RuntimeError("The page did not run again")
        if self._page.get_by_test_id("stException").count():
            raise RuntimeError(f"The page failed: {self._dashboard.text[:200]}")
        sentence, figure, on_map, finished = (
            marks.get(name) and (marks[name] - (start_ms or marks["start"])) / 1_000
            for name in ("sentence", "figure", "map", "finished")
        )
        return Lap(sentence, figure, on_map, finished)

"""Every page in Chromium: a cold start, first results, widget changes and the server's memory."""

from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from operator import methodcaller as use
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser
from playwright.sync_api import TimeoutError as NotFound

from benchmarks import tables
from benchmarks.inputs import Inputs
from benchmarks.server import Server, fresh_server
from benchmarks.stopwatch import Gesture, Lap, Stopwatch
from benchmarks.tables import at_most
from tests.browser.dashboard import Dashboard, chromium

COLD_START_S, MEMORY_GB = 5, 3

_PERSON = {"person": use("menu", "Individual")}
CHANGES: dict[str, dict[str, Callable[[Stopwatch], Gesture]]] = {
    "Data": {},
    "Trajectories": {"place": use("menu", "Visits to a place"), **_PERSON},
    "Dynamics": _PERSON,
    "Pairs": {"measure": use("button", "Raw MI"), **_PERSON},
    "Groups": {},
    "Location forecast": {"horizon": use("menu", "Horizon"), **_PERSON},
    "Encounters": {"view": use("button", "One individual"), **_PERSON},
    "Encounter predictor": {
        "weekday": use("menu", "Weekday"),
        **_PERSON,
        "tab": use("button", "How well it predicts"),
    },
    "Population": {"horizon": use("menu", "Horizon")},
}


@dataclass(frozen=True)
class Tour:
    """A dataset to take through the pages, and its targets. `source` is a sample or an input."""

    title: str
    source: str
    first_s: float | None = None
    change_s: float | None = None

    @property
    def is_sample(self) -> bool:
        return not self.source.endswith("_file")


TOURS = {
    "town": Tour("Town sample", "Town", 1.5, 0.5),
    "campus": Tour("Campus sample", "Campus", 1.5, 0.5),
    "calls": Tour("City calls sample", "City calls", 1.5, 0.5),
    "harbor": Tour("Harbor sample", "Harbor", 1.5, 0.5),
    "taxis": Tour("137 taxis, 3.6 M fixes", "taxi_file", 3, 1),
    "fleet": Tour("411 taxis, 10.9 M fixes", "fleet_file"),
    "wifi": Tour("14,000 synthetic WiFi users", "campus_file"),
}


def run(inputs: Inputs, tours: Collection[str] = TOURS, pages: Collection[str] = CHANGES) -> None:
    chosen, starts = [TOURS[name] for name in tours], []
    samples = [tour for tour in chosen if tour.is_sample]
    launches = [("The samples", [], samples)] * bool(samples) + [
        (tour.title, [getattr(inputs, tour.source)], [tour])
        for tour in chosen
        if not tour.is_sample
    ]
    with chromium() as browser:
        for title, paths, served in launches:
            with _launched(browser, paths) as (server, watch):
                opening = watch.time_opening(server.started)
                server.wait_until_idle()
                for tour in served:
                    _take(tour, watch, pages)
                starts.append((title, not paths, opening, server.memory.gigabytes))
        if set(tours) == set(TOURS):
            with TemporaryDirectory(ignore_cleanup_errors=True) as empty:
                with _launched(browser, [], NUMBA_CACHE_DIR=empty) as (server, watch):
                    opening = watch.time_opening(server.started)
                    server.wait_until_idle()
                starts.insert(1, ("The samples, with no kernel compiled yet", True, opening, None))
    tables.header("A fresh server on", "First map", "All finished", "Peak memory, all pages")
    for title, has_target, opening, peak_gb in starts:
        first = at_most(opening.map_s or opening.drawn_s, COLD_START_S if has_target else None)
        tables.row(title, first, at_most(opening.finished_s), at_most(peak_gb, MEMORY_GB, "GB"))


@contextmanager
def _launched(
    browser: Browser, paths: list[Path], **environment: str
) -> Iterator[tuple[Server, Stopwatch]]:
    with (
        fresh_server(*paths, **environment) as server,
        closing(Dashboard(browser, server.address)) as dashboard,
    ):
        yield server, Stopwatch(dashboard)


def _take(tour: Tour, watch: Stopwatch, pages: Collection[str]) -> None:
    tables.header(tour.title, "Sentence", "Drawn", "All finished")
    if tour.is_sample and tour.source != "Town":
        watch.time(watch.link("Data"))
        _row("Data", watch.time(watch.menu("Dataset", tour.source)), tour.first_s)
    for page in (each for each in pages if each != "Data"):
        if _step(page, use("link", page), watch, tour.first_s, needs_answer=True):
            for name, change in CHANGES[page].items():
                _step(f"{page}: another {name}", change, watch, tour.change_s)


def _step(
    name: str,
    ready: Callable[[Stopwatch], Gesture],
    watch: Stopwatch,
    target_s: float | None,
    needs_answer: bool = False,
) -> bool:
    """Print one row. A page that has no answer for this kind of data gets none."""
    try:
        lap = watch.time(ready(watch))
    except (NotFound, RuntimeError) as error:
        tables.row(name, "–", f"**not timed: {str(error).splitlines()[0]}**", "–")
        return False
    if needs_answer and not (lap.sentence_s or lap.figure_s):
        return False
    _row(name, lap, target_s)
    return True


def _row(name: str, lap: Lap, target_s: float | None) -> None:
    tables.row(
        name, at_most(lap.sentence_s), at_most(lap.drawn_s, target_s), at_most(lap.finished_s)
    )

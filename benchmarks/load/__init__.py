"""Visitors click through every page of the samples, while the server's memory is watched."""

import random
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache, partial
from time import monotonic, sleep

import numpy as np

from benchmarks.inputs import Inputs
from benchmarks.load.visitor import Visitor
from benchmarks.server import fresh_server
from benchmarks.tables import at_most, header, marked, row, seconds
from mobviz import synthetic
from mobviz.readers.samples import SAMPLES

VISITORS, MINUTES, MOST_GB, TAIL_S = 10, 2, 1.5, 2
PATIENCE_S = 20
THINKING_S = (1, 4)
CLICKS_A_PAGE = 3
UPLOADING = 0.5


@dataclass
class Tally:
    waits_s: list[float] = field(default_factory=list)
    long_waits_s: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    pages: set[str] = field(default_factory=set)
    abandoned: int = 0
    queued_visits: int = 0


def browse(address: str, until: float, tally: Tally, seed: int) -> None:
    """Visit after visit, each to every page of one sample, or of a small upload."""
    rng = random.Random(seed)
    while monotonic() < until:
        with closing(Visitor(address, rng.choice(list(SAMPLES.values())).name, rng)) as visitor:
            visit(visitor, until, tally, rng)
        tally.errors += visitor.errors
        tally.queued_visits += visitor.was_queued


def visit(visitor: Visitor, until: float, tally: Tally, rng: random.Random) -> None:
    def is_answered() -> bool:
        start = monotonic()
        is_finished = visitor.wait(lambda: monotonic() > start + PATIENCE_S)
        (tally.long_waits_s if visitor.met_long_job else tally.waits_s).append(monotonic() - start)
        tally.abandoned += not is_finished
        sleep(rng.uniform(*THINKING_S) * is_finished)
        return is_finished and monotonic() < until

    visitor.go()
    if is_answered() and rng.random() < UPLOADING:
        visitor.upload(_small_upload())
        is_answered()
    for page in rng.sample(list(visitor.pages), len(visitor.pages)):
        visitor.go(page)
        tally.pages.add(page)
        for _ in range(CLICKS_A_PAGE):
            if not is_answered():
                break
            if visitor.downloads and rng.random() < 0.15:
                visitor.download(rng.choice(list(visitor.downloads)))
            else:
                visitor.change(rng.choice(list(visitor.controls.values())))
        else:
            is_answered()
        if monotonic() >= until:
            return


@cache
def _small_upload() -> bytes:
    return synthetic.town(people=10, weeks=3).data.fixes.to_csv(index=False).encode()


def run(_: Inputs) -> None:
    tally = Tally()
    _small_upload()
    without_xsrf = {"STREAMLIT_SERVER_ENABLE_XSRF_PROTECTION": "false"}
    with fresh_server(**without_xsrf) as server, ThreadPoolExecutor(VISITORS) as pool:
        with closing(Visitor(server.address, "Town", random.Random(0))) as first:
            first.go()  # which starts the warm-up
            first.wait(lambda: False)
        server.wait_until_idle()
        until = monotonic() + 60 * MINUTES
        list(pool.map(partial(browse, server.address, until, tally), range(VISITORS)))
        left = monotonic()
        server.wait_until_idle()
        idle_s = monotonic() - left
    print(*tally.errors, sep="\n", file=sys.stderr)
    waits_s = tally.waits_s + tally.long_waits_s
    median_s, slow_s = np.quantile(waits_s, [0.5, 0.95])
    header(f"{VISITORS} visitors for {MINUTES} minutes", "Measured")
    row(f"Clicks, on {len(tally.pages)} pages", f"{len(waits_s):,}")
    row("Errors", marked(str(len(tally.errors)), 0, not tally.errors))
    row("Peak memory", at_most(server.memory.gigabytes, MOST_GB, "GB"))
    row("Until all of a page is sent: median, 95%", f"{seconds(median_s)}, {seconds(slow_s)}")
    row("Clicks that started a long job", len(tally.long_waits_s))
    row("95% of the others", at_most(np.quantile(tally.waits_s, 0.95), TAIL_S))
    row("Visits that met a queue", tally.queued_visits)
    row(f"Pages left unfinished after {PATIENCE_S} s", tally.abandoned)
    row("Server idle after all tabs closed, within", seconds(idle_s))

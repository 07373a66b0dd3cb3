"""Visitors click through every page of the samples, while the server's memory is watched."""

import argparse
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from time import monotonic, sleep

import numpy as np
import psutil

from benchmarks.load.visitor import Visitor
from mobviz.samples import SAMPLES
from tests.browser.dashboard import serve

PATIENCE_S = 20
THINKING_S = (1, 4)
CLICKS_A_PAGE = 3
IDLE_SHARE = 0.1


@dataclass
class Tally:
    waits_s: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    pages: set[str] = field(default_factory=set)
    abandoned: int = 0
    queued_visits: int = 0


def browse(address: str, until: float, tally: Tally, seed: int) -> None:
    """Visit after visit, each to every page of one sample."""
    rng = random.Random(seed)
    while monotonic() < until:
        with closing(Visitor(address, rng.choice(list(SAMPLES.values())).name, rng)) as visitor:
            visit(visitor, until, tally, rng)
        tally.errors += visitor.errors
        tally.queued_visits += visitor.was_queued


def visit(visitor: Visitor, until: float, tally: Tally, rng: random.Random) -> None:
    def is_answered() -> bool:
        start = monotonic()
        if not visitor.wait(lambda: monotonic() > min(start + PATIENCE_S, until)):
            tally.abandoned += monotonic() < until
            return False
        tally.waits_s.append(monotonic() - start)
        sleep(rng.uniform(*THINKING_S))
        return True

    visitor.go()
    is_answered()
    for page in rng.sample(list(visitor.pages), len(visitor.pages)):
        visitor.go(page)
        tally.pages.add(page)
        for _ in range(CLICKS_A_PAGE):
            if not is_answered():
                break
            if visitor.downloads and rng.random() < 0.15:
                visitor.download(rng.choice(visitor.downloads))
            else:
                visitor.change(rng.choice(list(visitor.controls.values())))
        else:
            is_answered()
        if monotonic() >= until:
            return


def memory_mb(server: psutil.Process) -> float:
    """Resident, with the process that compiles the kernels."""
    total = server.memory_info().rss
    for child in server.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += child.memory_info().rss
    return total / 1e6


def seconds_until_idle(server: psutil.Process) -> float:
    start = monotonic()
    while server.cpu_percent(0.5) > 100 * IDLE_SHARE:
        pass
    return monotonic() - start - 0.5


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=10)
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--seed", type=int, default=0)
    options, tally, peak_mb = parser.parse_args(), Tally(), 0.0
    with serve() as address, ThreadPoolExecutor(options.visitors) as pool:
        (server,) = psutil.Process().children()
        one = partial(browse, address, monotonic() + 60 * options.minutes, tally)
        visits = [pool.submit(one, options.seed + seed) for seed in range(options.visitors)]
        while not all(each.done() for each in visits):
            peak_mb = max(peak_mb, memory_mb(server))
            sleep(0.05)
        for each in visits:
            each.result()
        idle_s = seconds_until_idle(server)
    median_s, slow_s = np.quantile(tally.waits_s, [0.5, 0.95])
    print(*tally.errors, sep="\n")
    print(f"Clicks answered: {len(tally.waits_s):,}, on {len(tally.pages)} pages")
    print(f"Errors: {len(tally.errors)}")
    print(f"Peak memory: {peak_mb:,.0f} MB")
    print(f"Until a page is complete: median {median_s:.2f} s, 95% within {slow_s:.1f} s")
    print(f"Visits that met a queue: {tally.queued_visits}")
    print(f"Pages left after {PATIENCE_S} s: {tally.abandoned}")
    print(f"Server idle after the last visitor left: {idle_s:.1f} s")
    return bool(tally.errors)


if __name__ == "__main__":
    sys.exit(main())

"""The time that a script's first calls spend compiling, after a fresh install."""

import os
import subprocess
import sys
from datetime import timedelta
from functools import partial
from tempfile import TemporaryDirectory

from numba.core import event

import mobviz
from benchmarks import tables


def run(_: object) -> None:
    with TemporaryDirectory() as empty:
        fresh = os.environ | {"NUMBA_CACHE_DIR": empty}
        subprocess.run([sys.executable, "-m", __name__], env=fresh, check=True)


def _first_calls() -> None:
    town, campus = mobviz.load_sample("town"), mobviz.load_sample("campus")
    calls = {
        "rank_pairs": lambda: mobviz.rank_pairs(town),
        "measure_individuals": lambda: mobviz.measure_individuals(town),
        "find_moving_together": lambda: mobviz.find_moving_together(town),
        "find_encounters": lambda: mobviz.find_encounters(campus),
        "study_dynamics": lambda: mobviz.study_dynamics(town, "T01"),
        "backtest": lambda: mobviz.backtest(town, "T22", horizon=timedelta(hours=1)),
        "EncounterPredictor": lambda: (
            mobviz.EncounterPredictor()
            .fit(mobviz.find_encounters(campus), "S007")
            .places("2024-04-22 10:00")
        ),
    }
    tables.header("First call, in this order", "Compiling")
    spent_s: dict[str, float] = {}
    for name, call in calls.items():
        with event.install_timer("numba:compile", partial(spent_s.__setitem__, name)):
            call()
        tables.row(f"`{name}`", tables.seconds(spent_s.get(name, 0)))
    tables.row("In all", tables.seconds(sum(spent_s.values())))


if __name__ == "__main__":
    _first_calls()

"""`load` against merely parsing, and its growth with the size of a table."""

import subprocess
import sys
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

import mobviz
from benchmarks import tables
from benchmarks.inputs import Inputs, described
from benchmarks.timing import Peer, compare, fair_time, start_table
from mobviz.runtime.parallel import thread_map

ROWS = 500_000, 5_000_000
PARSING_SHARE = 0.5  # checking and cleaning may take as long again as parsing

# In a process of its own, since a process's peak only ever rises.
_PEAK_GROWTH_MB = """
import sys, mobviz.readers
def peak_mb():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1024
before = peak_mb()
mobviz.load(sys.argv[1])
print(peak_mb() - before)
"""


def run(inputs: Inputs) -> None:
    start_table()
    parsers = [
        Peer(
            "pyarrow",
            lambda _, spread=spread: partial(parse, inputs.taxi_file, spread),
            how,
            target=PARSING_SHARE,
        )
        for how, spread in (("parsing only", map), ("parsing only, files on all cores", thread_map))
    ]
    for path, size, peers in (
        (inputs.student_file, described(inputs.students, "students"), []),
        (inputs.taxi_file, described(inputs.taxis, "taxis"), parsers),
        (inputs.fleet_file, described(inputs.fleet, "taxis"), []),
        (inputs.campus_file, described(inputs.campus, "WiFi users"), []),
    ):
        compare(f"`load` a {path.suffix} file", size, partial(mobviz.load, path), *peers)
    inputs.fleet.save(study := inputs.scratch / "fleet.mobviz")
    first_load = Peer("mobviz", lambda _: partial(mobviz.load, inputs.fleet_file), "first load")
    compare(
        "Open a study", described(inputs.fleet, "taxis"), partial(mobviz.load, study), first_load
    )
    tables.header(f"One CSV, {ROWS[0]:,} to {ROWS[1]:,} rows", "Time", "Peak memory added")
    for shape in ("fixes", "sessions", "calls"):
        growth(shape, inputs.scratch / "growth.csv")


def parse(path: Path, spread: Callable) -> None:
    names = csv.ReadOptions(autogenerate_column_names=True)
    spaces = csv.ParseOptions(delimiter=" ")
    with zipfile.ZipFile(path) as archive:
        members = [name for name in archive.namelist() if "new_" in name]
        list(
            spread(
                lambda name: csv.read_csv(pa.py_buffer(archive.read(name)), names, spaces), members
            )
        )


def growth(shape: str, path: Path) -> None:
    seconds, megabytes = [], []
    for count in ROWS:
        csv.write_csv(_table(shape, count), path, csv.WriteOptions(quoting_style="none"))
        seconds.append(fair_time(partial(mobviz.load, path)))
        if sys.platform == "linux":
            command = [sys.executable, "-c", _PEAK_GROWTH_MB, path]
            megabytes.append(float(subprocess.check_output(command)))
    path.unlink()
    tables.row(shape.title(), _grown(seconds, "s"), _grown(megabytes, "MB") if megabytes else "–")


def _grown(costs: list[float], unit: str) -> str:
    small, large = costs
    return f"{tables.rounded(small)} to {tables.rounded(large)} {unit} (×{large / small:.1f})"


def _table(shape: str, count: int) -> pa.Table:
    """A month of records with bare times, in time order, from people with 1,000 rows each."""
    rng = np.random.default_rng(0)
    user = rng.integers(count // 1_000, size=count)
    times = np.sort(rng.integers(30 * 86_400, size=count)) + np.datetime64("2024-03-10T00:00:00")
    place = rng.integers(900, size=count)
    columns = {
        "fixes": {
            "time": times,
            "lat": rng.normal(45, 1e-3, count).round(6),
            "lon": rng.normal(9, 1e-3, count).round(6),
        },
        "sessions": {
            "place": place,
            "start": times,
            "end": times + rng.integers(3_600, size=count),
        },
        "calls": {
            "place": place,
            "time": times,
            "duration": place,
            "other": (user + place % 5) % (count // 1_000),
        },
    }
    return pa.Table.from_pandas(pd.DataFrame({"user": user, **columns[shape]}))

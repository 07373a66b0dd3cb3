"""Time `load` against merely parsing, measure how it grows, and try its outlier rule.

python -m benchmarks.reading [FOLDER], where the folder holds the public datasets.
"""

import argparse
import subprocess
import sys
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

import mobviz
from benchmarks.timing import best_time, report
from mobviz.mobility.geodesy import METRES_PER_DEGREE
from mobviz.parallel import thread_map

# In a process of its own, since a process's peak only ever rises.
_PEAK_GROWTH_MB = """
import sys, mobviz.readers
def peak_mb():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1024
before = peak_mb()
mobviz.load(sys.argv[1])
print(peak_mb() - before)
"""


def against_parsing(path: Path) -> None:
    def parse(spread: Callable) -> None:
        names, spaces = (
            csv.ReadOptions(autogenerate_column_names=True),
            csv.ParseOptions(delimiter=" "),
        )
        with zipfile.ZipFile(path) as archive:
            members = [name for name in archive.namelist() if "new_" in name]
            list(
                spread(
                    lambda name: csv.read_csv(pa.py_buffer(archive.read(name)), names, spaces),
                    members,
                )
            )

    ours_s = best_time(partial(mobviz.load, path), repeats=7)
    for how, spread in (("one file after another", map), ("files on all cores", thread_map)):
        parsing_s = best_time(partial(parse, spread), repeats=7)
        report(f"load {path.name}", ours_s, f"unzip and pyarrow, {how}", parsing_s)


def planted_jumps(path: Path) -> None:
    """Move one real fix in a thousand, and count what comes back."""
    data = mobviz.load(path)
    fixes, rng = data.fixes, np.random.default_rng(0)
    moved = rng.choice(len(fixes), len(fixes) // 1_000, replace=False)
    unmoved = mobviz.load(fixes).report.set_aside["row"]
    for km in (10, 300):
        lat = fixes["lat"].to_numpy().copy()
        lat[moved] += km * 1_000 / METRES_PER_DEGREE
        aside = mobviz.load(fixes.assign(lat=lat)).report.set_aside["row"]
        is_planted = aside.isin(moved + 1)
        others = (~is_planted & ~aside.isin(unmoved)).sum()
        print(f"{path.name}, {km} km: {is_planted.sum()} of {len(moved)} found, {others} others")


def growth(shape: str, rows: int, folder: Path) -> None:
    seconds, megabytes = [], []
    for count in (rows, 10 * rows):
        path = folder / f"{count}.csv"
        csv.write_csv(_table(shape, count), path, csv.WriteOptions(quoting_style="none"))
        seconds.append(best_time(partial(mobviz.load, path)))
        command = [sys.executable, "-c", _PEAK_GROWTH_MB, path]
        megabytes.append(
            float(subprocess.check_output(command)) if sys.platform == "linux" else np.nan
        )
    print(
        f"{shape}, {rows:,} to {10 * rows:,} rows: "
        f"{seconds[0]:.2f} to {seconds[1]:.2f} s (x{seconds[1] / seconds[0]:.1f}), "
        f"{megabytes[0]:.0f} to {megabytes[1]:.0f} MB (x{megabytes[1] / megabytes[0]:.1f})",
        flush=True,
    )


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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--rows", type=int, default=500_000, help="the smaller size; 0 to skip")
    options = parser.parse_args()
    if options.folder:
        against_parsing(options.folder / "cabspotting.zip")
        for name in ("cabspotting.zip", "studentlife_gps.zip", "geolife_excerpt.zip"):
            planted_jumps(options.folder / name)
    with TemporaryDirectory() as scratch:
        for shape in ("fixes", "sessions", "calls") if options.rows else ():
            growth(shape, options.rows, Path(scratch))

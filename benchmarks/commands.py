"""The `mobviz` command, from its start to its exit: --check, and each analysis of batch."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import psutil

from benchmarks import tables
from benchmarks.inputs import Inputs
from benchmarks.memory import PeakMemory
from mobviz.runtime.locations import APP_ROOT

TAXIS_STUDIED, WIFI_USERS_STUDIED = 6, 10


def run(inputs: Inputs) -> None:
    tables.header("Command", "Input", "Time", "Peak memory")
    buffalo = "6 buffalo", inputs.folder / "buffalo.csv.gz"
    campus = "Campus sample", APP_ROOT / "sample_data" / "campus"
    taxis, wifi = ("137 taxis", inputs.taxi_file), ("14,000 WiFi users", inputs.campus_file)
    _time("--version", "", "--version")
    for title, path in (buffalo, taxis, ("411 taxis", inputs.fleet_file), wifi):
        _time("--check", title, "--check", path)

    some_taxis = inputs.taxis.users[:TAXIS_STUDIED]
    some_users = inputs.campus.users[:WIFI_USERS_STUDIED]
    for analysis, small, large, people in (
        ("pairs", buffalo, taxis, ()),
        ("encounters", campus, wifi, ()),
        ("predictor", campus, wifi, some_users),
        ("dynamics", buffalo, taxis, some_taxis),
        ("backtests", buffalo, taxis, some_taxis),
    ):
        _batch(analysis, *small, (), inputs.scratch)
        _batch(analysis, *large, people, inputs.scratch)


def _batch(analysis: str, title: str, path: Path, people: tuple[str, ...], scratch: Path) -> None:
    chosen = ["--people", ",".join(people)] if people else []
    with TemporaryDirectory(dir=scratch) as out:
        arguments = "batch", path, "--out", out, "--only", analysis, "--quiet", *chosen
        _time(f"batch --only {analysis}", f"{len(people)} of " * bool(people) + title, *arguments)


def _time(shown: str, title: str, *arguments: str | Path) -> None:
    began = perf_counter()
    child = subprocess.Popen(
        [sys.executable, "-m", "mobviz.cli", *arguments], stdout=subprocess.DEVNULL
    )
    memory = PeakMemory(psutil.Process(child.pid))
    if status := child.wait():
        raise subprocess.CalledProcessError(status, shown)
    took = tables.seconds(perf_counter() - began)
    tables.row(f"`mobviz {shown}`", title, took, f"{memory.gigabytes:.2f} GB")

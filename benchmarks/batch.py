"""Time `mobviz batch` on synthetic subscribers: python -m benchmarks.batch SCRATCH [RUN ...].

The city is the same at every size, so colocations grow with the square of the subscribers. The
predictor is scored as in the paper, beside the baseline, unless --all-models is given.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from time import perf_counter, process_time, sleep

import numpy as np
import pandas as pd
import psutil

import mobviz
from benchmarks.tables import header, rounded, row, seconds
from benchmarks.timing import best_time
from mobviz.encounters.extraction import EncounterRules
from mobviz.synthetic import write_city_calls

RUNS = {"10k": (10_000, None), "100k": (100_000, None), "1m": (1_000_000, 1_000)}
PAPERS_PREDICTOR = ("--models", "frequent,weighted", "--scheme", "folds")
STAGES = {
    "people": "reading",
    "pairs": "pairs",
    "encounters": "encounters",
    "predictor": "predictor",
}

# Joined on place alone, DuckDB compares all pairs of visits there. Hour buckets are its best case.
COPY_ENCOUNTERS = """
COPY (
    WITH by_hour AS (
        SELECT *, unnest(range(epoch_us(start) // 3600000000, epoch_us("end") // 3600000000 + 1)) h
        FROM visits
    )
    SELECT a.user user_a, b.user user_b, a.place,
           greatest(a.start, b.start) "start", least(a."end", b."end") "end"
    FROM by_hour a JOIN by_hour b
      ON a.place = b.place AND a.h = b.h AND a.user < b.user
     AND a.start < b."end" AND b.start < a."end"
    WHERE epoch_us(greatest(a.start, b.start)) // 3600000000 = a.h
    {order}
) TO '{path}' (FORMAT parquet, COMPRESSION zstd)
"""
COPY_TOTALS = """
COPY (
    SELECT who, place, count(*), sum(length)
    FROM (
        SELECT unnest([user_a, user_b]) who, place, epoch_us("end") - epoch_us("start") length
        FROM '{path}'
    )
    GROUP BY ALL ORDER BY ALL
) TO '{path}.totals' (FORMAT parquet, COMPRESSION zstd)
"""


@dataclass
class Measured:
    """Seconds of the clock and of all cores, from the start to the end of each stage."""

    marks: dict[str, tuple[float, float]] = field(default_factory=dict)
    peak_gb: float = 0.0


def subscribers(scratch: Path, people: int) -> Path:
    folder = scratch / f"synthetic-{people}"
    if not (folder / "synthetic-towers.parquet").exists():
        write_city_calls(folder, people=people)
    return folder


def measure(arguments: list[str], out: Path) -> Measured:
    shutil.rmtree(out, ignore_errors=True)
    command = [sys.executable, "-m", "mobviz.cli", "batch", *arguments, "--out", str(out)]
    began, child, measured = perf_counter(), subprocess.Popen([*command, "--quiet"]), Measured()
    while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
        with suppress(FileNotFoundError, psutil.NoSuchProcess):
            family = [process := psutil.Process(child.pid), *process.children()]
            held = sum(each.memory_info().rss for each in family)
            measured.peak_gb = max(measured.peak_gb, held / 1e9)
            for stage in json.loads((out / "manifest.json").read_text())["analyses"]:
                cpu_s = sum(process.cpu_times()[:2])
                measured.marks.setdefault(stage, (perf_counter() - began, cpu_s))
        sleep(0.1)
    _, child.returncode, usage = ended
    if child.returncode:
        sys.exit(f"The run into {out} failed.")
    measured.marks["predictor"] = perf_counter() - began, usage.ru_utime + usage.ru_stime
    alone_gb = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    measured.peak_gb = max(measured.peak_gb, alone_gb)
    return measured


def time_run(scratch: Path, name: str, all_models: bool) -> dict[str, float]:
    people, chosen = RUNS[name]
    arguments = [str(subscribers(scratch, people)), *(() if all_models else PAPERS_PREDICTOR)]
    if chosen:
        numbers = np.random.default_rng(0).choice(people, chosen, replace=False) + 1
        arguments += ["--people", ",".join(f"C{each:0{len(str(people))}}" for each in numbers)]
    out = scratch / f"results-{name}"
    measured = measure(arguments, out)
    results = mobviz.open_results(out)
    figures: dict[str, float] = {
        "records": results.manifest["input"]["records"],
        "colocations": results.tables["encounters"],
        "pairs ranked": results.tables["pairs"],
    }
    spans = np.diff([(0.0, 0.0), *(measured.marks[stage] for stage in STAGES)], axis=0)
    for label, (wall_s, cpu_s) in zip((*STAGES.values(), "all"), (*spans, sum(spans)), strict=True):
        figures |= {f"{label} (s)": wall_s, f"{label} (CPU s)": cpu_s}
    user = results.people[len(results.people) // 2]

    def read_person() -> None:
        for table in ("encounters", "partners", "predictor_scores"):
            mobviz.open_results(out).table(table, user)

    return figures | {
        "peak memory (GB)": measured.peak_gb,
        "on disk (GB)": sum(each["bytes"] for each in results.manifest["tables"].values()) / 1e9,
        "open and read one person (s)": best_time(read_person),
    }


def beside_duckdb(scratch: Path, people: int) -> None:
    """DuckDB is handed the visits ready-made; our time includes deriving them."""
    import duckdb

    data, out = mobviz.load(subscribers(scratch, people)), scratch / "results-peer"
    shutil.rmtree(out, ignore_errors=True)
    ours = _clocks(lambda: mobviz.run_batch(data, out, only="encounters", quiet=True))
    count = mobviz.open_results(out).tables["encounters"]
    database, visits, path = duckdb.connect(), EncounterRules().visits(data), out / "duckdb.parquet"
    times = {edge: visits[edge].dt.tz_convert(None) for edge in ("start", "end")}
    database.from_df(visits.assign(**times)).create("visits")

    header(f"{count:,} colocations to Parquet", "Time", "CPU time", "Speed-up")
    row("mobviz: sorted, with totals by person and place", *map(seconds, ours), "")
    copy, totals = partial(COPY_ENCOUNTERS.format, path=path), COPY_TOTALS.format(path=path)
    for task, query in {
        "the same": f"{copy(order='ORDER BY a.place, 4')}; {totals}",
        "unsorted, without totals": copy(order=""),
    }.items():
        theirs = _clocks(partial(database.execute, query))
        assert database.sql(f"SELECT count(*) FROM '{path}'").fetchall() == [(count,)]
        row(f"DuckDB: {task}", *map(seconds, theirs), rounded(theirs[0] / ours[0]))
    shutil.rmtree(out)


def _clocks(work: Callable[[], object]) -> tuple[float, float]:
    wall_s, cpu_s = perf_counter(), process_time()
    work()
    return perf_counter() - wall_s, process_time() - cpu_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path, help="a folder for about 3 GB of input and results")
    parser.add_argument("runs", nargs="*", help=f"any of {', '.join(RUNS)}, duckdb; by default all")
    parser.add_argument("--all-models", action="store_true", help="six models, a day ahead")
    options = parser.parse_args()
    runs = options.runs or [*RUNS, "duckdb"]
    warm_up = [str(subscribers(options.scratch, 10_000)), "--people", "C00001,C00002,C00003"]
    measure(warm_up, options.scratch / "results-warm-up")  # so that no run pays for compiling
    columns = {
        run: time_run(options.scratch, run, options.all_models) for run in RUNS if run in runs
    }
    table = pd.DataFrame(columns)
    if {"10k", "100k"} <= set(table):
        table["100k / 10k"] = table["100k"] / table["10k"]
    if columns:
        header("Synthetic subscribers", *table)
    for label, values in table.iterrows():
        row(label, *map(rounded, values))
    if "duckdb" in runs:
        beside_duckdb(options.scratch, RUNS["100k"][0])


if __name__ == "__main__":
    main()

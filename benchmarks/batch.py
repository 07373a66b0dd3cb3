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
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter, process_time, sleep

import numpy as np
import pandas as pd
import psutil

import mobviz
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
) TO '{path}' (FORMAT parquet, COMPRESSION zstd)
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
        with suppress(FileNotFoundError):
            for stage in json.loads((out / "manifest.json").read_text())["analyses"]:
                cpu_s = sum(psutil.Process(child.pid).cpu_times()[:2])
                measured.marks.setdefault(stage, (perf_counter() - began, cpu_s))
        sleep(0.1)
    _, child.returncode, usage = ended
    if child.returncode:
        sys.exit(f"The run into {out} failed.")
    measured.marks["predictor"] = perf_counter() - began, usage.ru_utime + usage.ru_stime
    measured.peak_gb = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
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
        "records": results.manifest["input"]["rows_kept"],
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


def beside_duckdb(scratch: Path, people: int) -> str:
    """DuckDB is handed the visits ready-made, and neither sorts nor totals its colocations."""
    import duckdb

    data, out = mobviz.load(subscribers(scratch, people)), scratch / "results-peer"
    shutil.rmtree(out, ignore_errors=True)
    began = np.array([perf_counter(), process_time()])
    count = mobviz.run_batch(data, out, only="encounters", quiet=True).tables["encounters"]
    ours = np.array([perf_counter(), process_time()]) - began

    database, visits = duckdb.connect(), EncounterRules().visits(data)
    times = {edge: visits[edge].dt.tz_convert(None) for edge in ("start", "end")}
    database.from_df(visits.assign(**times)).create("visits")
    began = np.array([perf_counter(), process_time()])
    written = database.execute(COPY_ENCOUNTERS.format(path=out / "duckdb.parquet")).fetchall()
    theirs = np.array([perf_counter(), process_time()]) - began
    shutil.rmtree(out)
    assert written == [(count,)]
    return (
        f"{count:,} colocations of {people:,} subscribers to Parquet: {ours[0]:.1f} s "
        f"({ours[1]:.1f} CPU s); DuckDB: {theirs[0]:.1f} s ({theirs[1]:.1f} CPU s); "
        f"speed-up {theirs[0] / ours[0]:.1f} ({theirs[1] / ours[1]:.1f} in CPU time)"
    )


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
    print(f"| | {' | '.join(table)} |\n|{'---|' * (len(table.columns) + 1)}")
    for label, row in table.iterrows():
        cells = (f"{value:,.0f}" if value >= 100 else f"{value:.3g}" for value in row)
        print(f"| {label} | {' | '.join(cells)} |", flush=True)
    if "duckdb" in runs:
        print(f"\n{beside_duckdb(options.scratch, RUNS['100k'][0])}")


if __name__ == "__main__":
    main()

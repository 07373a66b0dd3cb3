"""False neighbours against TISEAN, and how often the surrogate test rejects."""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

import mobviz
from mobviz.dynamics.study import study_trace
from tests.dynamics import systems

# TISEAN 3's false_nearest on all fixes of taxi abgibo, by (delay and Theiler window, ratio).
DIMENSIONS = np.array([1, 2, 3, 5, 7, 10, 15, 20])
TISEAN = {
    (1, 2): [0.899, 0.668, 0.507, 0.332, 0.228, 0.143, 0.081, 0.049],
    (1, 10): [0.672, 0.210, 0.083, 0.036, 0.024, 0.022, 0.026, 0.027],
    (64, 2): [0.997, 0.929, 0.796, 0.616, 0.516, 0.472],
}
SERIES, POINTS = 200, 1_500
SLOW = {"AR(1) 0.995": [1, -0.995], "smooth AR(2)": [1, -1.9, 0.9025]}


def against_tisean(taxis: mobviz.Dataset) -> None:
    trace = taxis.trace("abgibo")
    for (delay, ratio), theirs in TISEAN.items():
        series = np.column_stack([trace.lat, trace.lon])
        ours = mobviz.false_neighbors(series, delay=delay, ratio=ratio).fraction
        ours = ours[DIMENSIONS[: len(theirs)] - 1]
        worst = np.abs(ours - theirs).max()
        print(
            f"{len(trace):,} fixes, delay {delay}, ratio {ratio}: {ours.round(3)}, off {worst:.3f}"
        )


def is_rejected(case: str, seed: int) -> bool:
    """One series of a kind, under default settings unless the kind names others."""
    rng = np.random.default_rng([seed, 7])
    kind, _, variant = case.partition(", ")
    if kind in ("Henon", "Lorenz"):
        chaos = (systems.henon if kind == "Henon" else systems.lorenz)(POINTS + 10 * seed)
        series = systems.noisy(chaos[-POINTS:], 0.05, rng)
    else:
        series = systems.linear(POINTS, rng, SLOW.get(kind))
    if kind == "trace with gaps":
        return study_trace(systems.trace_with_gaps(series, rng)).test(rng=seed).rejected
    series = systems.squashed(series, rng) if kind == "squashed" else series
    variants = {"": {}, "delay 1": {"delay": 1}, "values": {"delay": 1, "normal_scores": False}}
    return mobviz.surrogate_test(series, **variants[variant], rng=seed).rejected


def rejection_rates(cases: list[str]) -> None:
    for case in cases:
        rejected = sum(is_rejected(case, seed) for seed in range(SERIES))
        print(f"{case}: {rejected} of {SERIES} rejected", flush=True)


def real_verdicts(name: str, data: mobviz.Dataset) -> None:
    studies = [study_trace(data.trace(user)) for user in data.tracked_users]
    hours = np.median([study.delay_time.total_seconds() / 3_600 for study in studies])
    rules = dict(Counter(study.delay.rule for study in studies))
    with_dimension = sum(study.neighbors.dimension is not None for study in studies)
    rejected = sum(study.test().rejected for study in studies)
    print(
        f"{name}: {len(studies)} traces, median delay {hours:.1f} h by {rules}, "
        f"{with_dimension} with a dimension, {rejected} rejected",
        flush=True,
    )


def as_published(taxis: mobviz.Dataset) -> None:
    users = taxis.tracked_users[::7]
    studies = (study_trace(taxis.trace(user), all_fixes=True, delay=64) for user in users)
    tests = [study.test(normal_scores=False) for study in studies]
    crossing = sum(np.nanmax(test.sigma) > 1.96 for test in tests)
    rejected = sum(test.rejected for test in tests)
    print(f"All fixes, on values: of {len(users)} taxis {crossing} pass 1.96, {rejected} rejected")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of public datasets")
    folder = parser.parse_args().folder
    taxis = mobviz.load(folder / "cabspotting.zip")
    against_tisean(taxis)
    as_published(taxis)
    rejection_rates(["linear", "squashed", "trace with gaps", "Henon", "Lorenz", *SLOW])
    rejection_rates([f"{kind}, delay 1" for kind in ("linear", "squashed", *SLOW)])
    rejection_rates(["squashed, values"])
    for name in ("cabspotting.zip", "studentlife_gps.zip", "buffalo.csv.gz"):
        real_verdicts(name, mobviz.load(folder / name))
    real_verdicts("Town", mobviz.load_sample("town"))


if __name__ == "__main__":
    main()

"""False neighbours against TISEAN, and how often the surrogate test rejects."""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

import mobviz
from mobviz.dynamics.study import study_dynamics
from tests.dynamics import systems

# TISEAN 3's false_nearest on all fixes of taxi abgibo, by (delay and Theiler window, ratio).
DIMENSIONS = np.array([1, 2, 3, 5, 7, 10, 15, 20])
TISEAN = {
    (1, 2): [0.899, 0.668, 0.507, 0.332, 0.228, 0.143, 0.081, 0.049],
    (1, 10): [0.672, 0.210, 0.083, 0.036, 0.024, 0.022, 0.026, 0.027],
    (64, 2): [0.997, 0.929, 0.796, 0.616, 0.516, 0.472],
}
POINTS = 1_000
CHAOS = ["Henon", "Lorenz", "Lorenz x and z"]
NULLS = [kind for kind in systems.KINDS if kind not in CHAOS]
CASES = {
    "default": ({}, NULLS + CHAOS),
    "with gaps": ({"gaps": True}, ["random walk", "correlated steps", "Henon", "Lorenz"]),
    "delay 1": ({"delay": 1}, ["slow", "smooth", "Ornstein-Uhlenbeck", "turning walk"]),
    "as published": ({"test": {"normal_scores": False}}, ["squashed", "random walk"]),
}
EVERY_NTH_TAXI = 7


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


def rejection_rate(case: str, kind: str) -> None:
    series = 30 if kind in CHAOS else 100
    count = sum(systems.is_rejected(kind, seed, POINTS, **CASES[case][0]) for seed in range(series))
    print(f"{kind}, {case}: {count} of {series} rejected", flush=True)


def real_verdicts(name: str, data: mobviz.Dataset, every: int = 1) -> None:
    studies = [study_dynamics(data, user) for user in data.tracked_users[::every]]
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
    users = taxis.tracked_users[::EVERY_NTH_TAXI]
    studies = (study_dynamics(taxis, user, all_fixes=True, delay=64) for user in users)
    tests = [study.test(normal_scores=False) for study in studies]
    crossing = sum(np.nanmax(test.sigma) > 1.96 for test in tests)
    rejected = sum(test.rejected for test in tests)
    print(f"All fixes, on values: of {len(users)} taxis {crossing} pass 1.96, {rejected} rejected")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of public datasets")
    folder = parser.parse_args().folder
    for case, (_, kinds) in CASES.items():
        for kind in kinds:
            rejection_rate(case, kind)
    taxis = mobviz.load(folder / "cabspotting.zip")
    against_tisean(taxis)
    as_published(taxis)
    real_verdicts("Taxis", taxis, EVERY_NTH_TAXI)
    for name in ("studentlife_gps.zip", "buffalo.csv.gz"):
        real_verdicts(name, mobviz.load(folder / name))
    real_verdicts("Town", mobviz.load_sample("town"))


if __name__ == "__main__":
    main()

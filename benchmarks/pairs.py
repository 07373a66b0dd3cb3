"""Raw MI against a loop over scikit-learn, the full ranking, and its growth with people."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import mutual_info_score

import mobviz
from benchmarks.timing import best_time, report
from mobviz import synthetic
from mobviz.pairs.information import information
from mobviz.pairs.survey import survey_pairs
from mobviz.pairs.whereabouts import whereabouts


def time_raw_mi(data: mobviz.Dataset) -> None:
    where = whereabouts(data)
    first, second = np.triu_indices(len(where.users), 1)
    ticks = np.unique(where.ticks)
    cells = np.zeros((len(where.users), len(ticks)), np.int64)
    person = np.repeat(np.arange(len(where.users)), np.diff(where.bounds))
    cells[person, np.searchsorted(ticks, where.ticks)] = where.symbols
    theirs = []

    def loop() -> None:
        for a, b in zip(first, second, strict=True):
            both = (cells[a] > 0) & (cells[b] > 0)
            theirs.append(mutual_info_score(cells[a, both], cells[b, both]))

    def ours() -> np.ndarray:
        return information(where, first, second, with_null=False).mi

    loop_s = best_time(loop, repeats=1, warm=False)
    report(f"Raw MI of {len(first):,} pairs", best_time(ours), "scikit-learn", loop_s)
    print(f"Largest difference: {np.nanmax(np.abs(ours() - theirs)):.1g} nats")


def time_ranking(name: str, data: mobviz.Dataset) -> None:
    """A fresh copy each time, so that making the cells is timed too."""
    pairs = len(mobviz.rank_pairs(data))
    seconds = best_time(lambda: mobviz.rank_pairs(replace(data)), repeats=2, warm=False)
    report(f"Ranking with its null, {name}, {pairs:,} pairs", seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of public datasets")
    folder = parser.parse_args().folder
    taxis = mobviz.load(folder / "cabspotting.zip")
    two = taxis.select(taxis.users[:2])
    first_s = best_time(lambda: mobviz.rank_pairs(two), repeats=1, warm=False)
    report("First call, which compiles if NUMBA_CACHE_DIR is an empty folder", first_s)
    time_raw_mi(taxis)
    time_ranking("taxis", taxis)
    time_ranking("Gowalla", mobviz.load(folder / "gowalla.zip"))
    for people in (40, 400):
        time_ranking(f"a town of {people}", synthetic.town(people=people).data)
    campus = synthetic.campus(people=14_000, places=900, weeks=17).data
    once = {"repeats": 1, "warm": False}
    report("The page's ranking, 14,000 WiFi users", best_time(lambda: survey_pairs(campus), **once))
    one_person = best_time(lambda: mobviz.rank_pairs(campus, user=campus.users[0]), **once)
    report("Then one of them against all", one_person)


if __name__ == "__main__":
    main()

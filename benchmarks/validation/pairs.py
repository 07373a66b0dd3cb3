"""False pairs among independent people, and how well the ranking finds known ties."""

import argparse
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd

import mobviz
from mobviz import synthetic
from mobviz.core.tables import codes
from mobviz.pairs.significance import SIGNIFICANT_Q
from mobviz.pairs.ties import declared_ties, recorded_contacts, with_links
from tests.pairs.habits import CHANGES, TIMETABLES, strangers
from tests.pairs.people import dataset, homebody

DAYS = (10, 14, 21, 35, 70, 180)
SEEDS = (1, 2, 3)


def share_significant(table: pd.DataFrame) -> float:
    return (table["q_value"] < SIGNIFICANT_Q).mean()


def false_pairs(name: str, table: pd.DataFrame) -> None:
    by_q, by_p = share_significant(table), (table["p_value"] < 0.05).mean()
    print(f"{name}: {len(table):,} pairs, q < 0.05 in {by_q:.2%}, p < 0.05 in {by_p:.1%}")


def placebo(data: mobviz.Dataset, weeks: int, turn_days: int) -> pd.DataFrame:
    """Each real trace turned round the period by its own random number of days or weeks."""
    start, length = data.fixes["time"].min(), timedelta(weeks=weeks)
    fixes = data.before(start + length).fixes
    turns = np.random.default_rng(0).integers(7 * weeks // turn_days, size=len(data.users))
    turn = pd.to_timedelta(turn_days * turns[codes(fixes["user"])], "D")
    turned = fixes.assign(time=start + (fixes["time"] - start + turn) % length)
    return mobviz.rank_pairs(replace(data, fixes=turned.sort_values(["user", "time"])))


def found_ties(name: str, data: mobviz.Dataset, until: pd.Timestamp | None = None) -> None:
    table = mobviz.rank_pairs(data, until)
    is_tie = with_links(table, declared_ties(data), recorded_contacts(data))["tie"]
    passes = table["q_value"] < SIGNIFICANT_Q
    print(f"{name}: significant, {passes[is_tie].sum()} ties and {passes[~is_tie].sum()} others;")
    print(*(f"  {by}: {mobviz.tie_auc(table, data, by)}" for by in ("excess_mi", "mi")))


def changes_of_habit() -> None:
    """The worst of three crowds of 20, for each length of record."""
    for name, timetable in {"no timetable": (0,) * 7, **TIMETABLES}.items():
        for change in CHANGES:
            worst = [
                max(
                    share_significant(
                        mobviz.rank_pairs(strangers(change, days, rng, 20, timetable))
                    )
                    for rng in map(np.random.default_rng, SEEDS)
                )
                for days in DAYS
            ]
            print(f"{name}, {change}:", *(f"{each:.1%}" for each in worst))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of public datasets")
    folder = parser.parse_args().folder
    changes_of_habit()
    rng = np.random.default_rng(1)
    for days in (7, 14, 28, 70):
        crowd = dataset({str(person): homebody(days, rng) for person in range(100)})
        false_pairs(f"Homebodies, {days} days", mobviz.rank_pairs(replace(crowd, copies={})))
    town = synthetic.town(rng=5).data
    for days in (10, 14, 21, 28, 35, 43):
        found_ties(f"Another town, {days} days", town, town.fixes["time"].min() + timedelta(days))
    for name, weeks, turn_days in (("cabspotting.zip", 3, 1), ("studentlife_gps.zip", 10, 7)):
        data = mobviz.load(folder / name)
        false_pairs(f"{name}, placebo", placebo(data, weeks, turn_days))
        false_pairs(f"{name}, as recorded", mobviz.rank_pairs(data))
    for key in ("town", "campus", "calls"):
        found_ties(key, mobviz.load_sample(key))
    found_ties("Gowalla", mobviz.load(folder / "gowalla.zip"))
    buffalo = mobviz.load(folder / "buffalo.csv.gz")
    print(mobviz.rank_pairs(buffalo).to_string())
    print(mobviz.association(buffalo, distance_m=500))


if __name__ == "__main__":
    main()

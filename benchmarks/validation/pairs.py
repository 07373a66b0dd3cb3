"""False pairs among independent people, and how well the ranking finds known ties."""

import argparse
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd

import mobviz
from mobviz import synthetic
from mobviz.pairs import ties
from mobviz.pairs.ranking import SIGNIFICANT_Q, comparable, rank_among
from mobviz.pairs.whereabouts import Whereabouts, whereabouts
from tests.pairs.people import commuter, dataset, homebody


def false_pairs(name: str, table: pd.DataFrame) -> None:
    by_q, by_p = (table["q_value"] < SIGNIFICANT_Q).mean(), (table["p_value"] < 0.05).mean()
    print(f"{name}: {len(table):,} pairs, q < 0.05 in {by_q:.2%}, p < 0.05 in {by_p:.1%}")


def placebo(data: mobviz.Dataset, weeks: int, turn_days: int) -> pd.DataFrame:
    """Each real trace turned round the period by its own random number of days or weeks."""
    where, rng = whereabouts(data), np.random.default_rng(0)
    turn = timedelta(days=turn_days) // where.step
    length, located = timedelta(weeks=weeks) // where.step, {}
    for user in where.users:
        ticks, labels = where.located(user)
        ticks = ticks - where.ticks.min()
        turned = (ticks[ticks < length] + turn * rng.integers(length // turn)) % length
        order = np.argsort(turned)
        located[user] = turned[order], labels[order]
    turned_round = Whereabouts.of(located, where.step)
    return rank_among(turned_round, comparable(turned_round))


def found_ties(name: str, data: mobviz.Dataset) -> None:
    table = ties.with_links(
        mobviz.rank_pairs(data), ties.declared_ties(data), ties.recorded_contacts(data)
    )
    print(name, *(f"{by}: {ties.recovery(table, table['tie'], by)}" for by in ("excess_mi", "mi")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of public datasets")
    folder = parser.parse_args().folder
    rng = np.random.default_rng(1)
    for kind in (commuter, homebody):
        for days in (7, 14, 28, 70):
            crowd = dataset({str(person): kind(days, rng) for person in range(100)})
            false_pairs(
                f"{kind.__name__}, {days} days", mobviz.rank_pairs(replace(crowd, copies={}))
            )
    town = synthetic.town(rng=2)
    for days in (10, 14, 21, 35, 43):
        until = town.data.fixes["time"].min() + timedelta(days=days)
        table = mobviz.rank_pairs(town.data, until).merge(town.ties.astype("str"), how="left")
        false_pairs(f"Town strangers, {days} days", table[table["kind"].isna()])
    for name, weeks, turn_days in (("cabspotting.zip", 3, 1), ("studentlife_gps.zip", 10, 7)):
        data = mobviz.load(folder / name)
        false_pairs(f"{name}, placebo", placebo(data, weeks, turn_days))
        false_pairs(f"{name}, as recorded", mobviz.rank_pairs(data))
    for key in ("town", "campus", "calls"):
        found_ties(key, mobviz.load_sample(key))
    found_ties("Gowalla", mobviz.load(folder / "gowalla.zip"))
    print(mobviz.rank_pairs(mobviz.load(folder / "buffalo.csv.gz")).to_string())


if __name__ == "__main__":
    main()

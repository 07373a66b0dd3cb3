"""Check likely homes and workplaces: python -m benchmarks.validation.individual FOLDER.

FOLDER holds cabspotting.zip, buffalo.csv.gz and studentlife_gps.zip.
"""

import argparse
from collections import Counter
from pathlib import Path

import pandas as pd

import mobviz
from mobviz import synthetic


def true_site(visits: pd.DataFrame, truth: pd.DataFrame) -> str:
    """Where the person really was in the middle of most of these visits."""
    middle = visits["start"] + (visits["end"] - visits["start"]) / 2
    return truth["place"].iloc[truth["start"].searchsorted(middle) - 1].mode()[0]


def score_town(weeks: int) -> Counter[str]:
    town = synthetic.town(people=200, weeks=weeks, rng=11)
    found = mobviz.measure_individuals(town.data).set_index("user")
    roaming = set(town.ties.query("kind == 'follower'")[["user_a", "user_b"]].stack())
    seen, outcomes = town.data.visits.groupby("user"), Counter[str]()
    for user, truth in town.visits.groupby("user"):
        home = truth["place"].iloc[0]
        sites = truth["place"].str.removeprefix("site ").astype(int)
        offices = truth["place"][sites > 400]  # after 200 venues and 200 homes
        office = None if user in roaming or offices.empty else offices.iloc[0]
        visits = seen.get_group(user)
        for role, site in (("home", home), ("work", office)):
            if pd.isna(place := found.loc[user, role]):
                outcome = "declined" if site else "rightly declined"
            else:
                is_right = true_site(visits[visits["place"] == place], truth) == site
                outcome = "right" if is_right else "wrong"
            outcomes[f"{role} {outcome}"] += 1
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for weeks in (1, 6):
        print(f"Synthetic town, {weeks} weeks:", sorted(score_town(weeks).items()))
    students = mobviz.load(folder / "studentlife_gps.zip")
    files = ("cabspotting.zip", "buffalo.csv.gz")
    for data in (students, mobviz.load_sample("harbor"), *(mobviz.load(folder / f) for f in files)):
        counts = mobviz.measure_individuals(data)[["user", "home", "work"]].count()
        print(f"{data.name}: {counts.to_dict()}")
    middle = students.fixes["time"].median()
    early, late = (
        mobviz.measure_individuals(students, **{edge: middle})["home"] for edge in ("end", "start")
    )
    both = early.notna() & late.notna()
    print(f"Students with a home in both halves: {both.sum()}, the same: {(early == late).sum()}")


if __name__ == "__main__":
    main()

"""Score the encounter predictors on public data: python -m benchmarks.validation.predictor FOLDER.

FOLDER holds studentlife_visits.csv.gz, gowalla.zip, baboon_contacts.tsv.gz and
hospital_contacts.dat.gz.
"""

import argparse
from functools import cache
from pathlib import Path

import numpy as np

import mobviz
from mobviz.prediction.models import Auto
from mobviz.prediction.models.base import ModelOptions
from mobviz.prediction.queries import Queries
from mobviz.prediction.records import Records

SHOWN = ["place_top1", "contact_top3", "median_error_min", "mean_error_min", "calibration_error"]
FILES = {
    "StudentLife": ("studentlife_visits.csv.gz", "America/New_York"),
    "Gowalla": ("gowalla.zip", None),
    "Baboons": ("baboon_contacts.tsv.gz", "Europe/Paris"),
    "Hospital": ("hospital_contacts.dat.gz", None),
}


def score_predictors(data: mobviz.Dataset, name: str, scheme: str) -> None:
    index = mobviz.index_encounters(data, smooth=False)
    result = mobviz.evaluate(index, scheme=scheme)
    means = result.scores.groupby(["per", "model"])[SHOWN[:2]].mean().add_prefix("mean_")
    people = result.scores["user"].nunique()
    print(f"{name}, {scheme}: {index.count:,} encounters, {people} people scored")
    where = result.scores.pivot(index=["per", "user"], columns="model", values="place_top1")
    lead = np.sign(where["auto"] - where["kernel"]).groupby("per").value_counts()
    print(f"Where, auto against the kernel (1 is ahead): {lead.to_dict()}")
    print(result.summary()[SHOWN].join(means).sort_index().round(3).to_string(), flush=True)


def score_with_hindsight(data: mobviz.Dataset) -> None:
    """The same days as a day ahead, each predicted from all the others, later ones too."""
    index, shares = mobviz.index_encounters(data, smooth=False), []
    for user in index.sociable:
        records, hits = Records.of(index, [user]), []
        day = records.day.of_row
        for today in range(max(day[len(day) // 2], 1), day.max() + 1):
            asked, others = np.flatnonzero(day == today), np.flatnonzero(day != today)
            queries = Queries.of(records.take(others, 0 * others), 0 * asked, records.wall[asked])
            model = Auto(queries, ModelOptions())
            where = model.likeliest("place")[0] == records.place.values[asked]
            whom = (model.likeliest("contact") == records.contact.values[asked]).any(axis=0)
            hits.append([where, whom])
        shares.append(np.hstack(hits).mean(axis=1))
    print("Auto with hindsight, where and whom per record:", np.median(shares, axis=0).round(3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()

    @cache
    def load(name: str) -> mobviz.Dataset:
        file, zone = FILES[name]
        return mobviz.load(arguments.folder / file, timezone=zone)

    score_predictors(load("StudentLife"), "StudentLife", "folds")
    score_with_hindsight(load("StudentLife"))
    for name in FILES:
        score_predictors(load(name), name, "day ahead")


if __name__ == "__main__":
    main()

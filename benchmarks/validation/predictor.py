"""Score the encounter predictors on public data: python -m benchmarks.validation.predictor FOLDER.

FOLDER holds studentlife_visits.csv.gz, gowalla.zip, baboon_contacts.tsv.gz and
hospital_contacts.dat.gz.
"""

import argparse
from functools import cache
from pathlib import Path

import numpy as np

import mobviz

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()

    @cache
    def load(name: str) -> mobviz.Dataset:
        file, zone = FILES[name]
        return mobviz.load(arguments.folder / file, timezone=zone)

    score_predictors(load("StudentLife"), "StudentLife", "folds")
    for name in FILES:
        score_predictors(load(name), name, "day ahead")


if __name__ == "__main__":
    main()

"""Score the encounter predictors on public data: python -m benchmarks.validation.predictor FOLDER.

FOLDER holds studentlife_visits.csv.gz and gowalla.zip.
"""

import argparse
from pathlib import Path

import mobviz
from mobviz import evaluate, index_encounters

SHOWN = ["place_top1", "contact_top3", "median_error_min", "mean_error_min", "calibration_error"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    students = mobviz.load(folder / "studentlife_visits.csv.gz", timezone="America/New_York")
    for name, data, scheme in (
        ("StudentLife", students, "day ahead"),
        ("StudentLife", students, "folds"),
        ("Gowalla", mobviz.load(folder / "gowalla.zip"), "day ahead"),
    ):
        index = index_encounters(data, smooth=False)
        result = evaluate(index, scheme=scheme)
        means = result.scores.groupby(["per", "model"])[SHOWN[:2]].mean().add_prefix("mean_")
        people = result.scores["user"].nunique()
        print(f"{name}, {scheme}: {index.count:,} encounters, {people} people scored")
        print(result.summary()[SHOWN].join(means).sort_index().round(3).to_string(), flush=True)


if __name__ == "__main__":
    main()

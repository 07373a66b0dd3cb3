"""Score the forecast of who will meet: python -m benchmarks.validation.meetings FOLDER [DATA ...].

FOLDER is that of `benchmarks.validation.predictor`. Beside each score stands what hindsight would
have added, which shows how much of the error no forecast could avoid.
"""

import argparse
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict

import mobviz
from benchmarks.validation.predictor import FILES
from mobviz.prediction.meetings import MeetingScores

HOURS_2 = timedelta(hours=2)
QUESTIONS = {
    "StudentLife": [{}, {"window": HOURS_2, "at": "14:00"}],
    "Baboons": [{}, {"window": HOURS_2}, {"window": HOURS_2, "day_ahead": False}],
    "Hospital": [{}],
    "Gowalla": [{"days": 28}],
}
MOST_ROWS_FOR_HINDSIGHT = 50_000


def hindsight(rows: pd.DataFrame) -> dict[str, float]:
    """The Brier ratio if the log odds were corrected from other outcomes of the scored period."""
    a, b, day = rows["user_a"].astype(str), rows["user_b"].astype(str), rows["start"].dt.date
    day, baseline = day.astype(str), ((rows["frequency"] - rows["met"]) ** 2).mean()
    groups = {"pair": [a + b], "day": [day], "individual's day": [a + day, b + day]}
    stated = 10 * logit(rows[["probability"]].clip(1e-4, 1 - 1e-4).to_numpy())  # hardly penalised
    ratios = {}
    for name, labels in groups.items():
        column, row = pd.concat(labels).factorize()[0], np.tile(rows.index, len(labels))
        design = sparse.hstack([stated, sparse.coo_array((np.ones(len(row)), (row, column)))])
        model, folds = (
            LogisticRegression(C=0.3, solver="newton-cg"),
            KFold(10, shuffle=True, random_state=0),
        )
        told = cross_val_predict(
            model, design.tocsr(), rows["met"], cv=folds, method="predict_proba"
        )
        ratios[name] = round(float(((told[:, 1] - rows["met"]) ** 2).mean() / baseline), 3)
    return ratios


def calibration_floor(rows: pd.DataFrame) -> tuple[float, float]:
    """The median calibration error of a forecast that is right, on as few windows as these.

    First with independent pairs, then with a shift of each window's log odds that is as variable
    as the one observed, and that the forecast is right to average over.
    """
    rng, p, window = np.random.default_rng(0), rows["probability"], rows["start"].factorize()[0]
    information = np.bincount(window, p * (1 - p)) + 1
    surprise = np.bincount(window, rows["met"] - p) / information
    floors = []
    for spread in (0, np.sqrt(max(np.mean(surprise**2 - 1 / information), 0))):
        nodes, weights = np.polynomial.hermite_e.hermegauss(9)
        right = expit(logit(p.to_numpy())[:, None] + spread * nodes) @ weights / weights.sum()
        errors = []
        for _ in range(50):
            met = rng.random(len(p)) < expit(
                logit(p) + rng.normal(0, spread, len(surprise))[window]
            )
            scores = MeetingScores(rows.assign(probability=right, met=met), 0).summary()
            errors.append(scores["calibration_error"]["probability"])
        floors.append(round(float(np.median(errors)), 3))
    return floors[0], floors[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("data", nargs="*", default=list(QUESTIONS), help=", ".join(QUESTIONS))
    arguments = parser.parse_args()
    for name in arguments.data:
        file, zone = FILES[name]
        data = mobviz.load(arguments.folder / file, timezone=zone)
        for options in QUESTIONS[name]:
            result = mobviz.evaluate_meetings(data, smooth=False, **options)
            rows = result.forecasts
            met = f"{rows['met'].sum():,} of {len(rows):,} met, and {result.missed:,} unlisted"
            print(f"{name}, {options}: {rows['start'].nunique()} windows, {met}")
            print(result.summary().round(4).to_string())
            if len(rows) <= MOST_ROWS_FOR_HINDSIGHT:
                print(f"With hindsight of each {hindsight(rows)}")
                print(f"Calibration error by chance: {calibration_floor(rows)}", flush=True)


if __name__ == "__main__":
    main()

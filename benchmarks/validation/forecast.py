"""Forecast errors as a ratio to stay-put, region coverage, and what a partner changes."""

import argparse
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd

import mobviz
from mobviz.core.grid import common_step, grid_of_fixes
from mobviz.core.tables import from_seconds
from mobviz.forecasting import design_experiment
from mobviz.forecasting.scores import coverage, error_ratio
from mobviz.forecasting.task import last_fifth

FILES = {
    "taxis": "cabspotting.zip",
    "students": "studentlife_gps.zip",
    "buffalo": "buffalo.csv.gz",
    "geolife": "geolife_excerpt.zip",
}
MODELS = ("auto", "nonlinear", "linear")


def fourth_fifth(data: mobviz.Dataset, user: str) -> tuple[mobviz.Dataset, pd.Timestamp]:
    """The data without the person's last fifth, and where their fourth begins."""
    step = common_step([data.trace(user)])
    ticks = grid_of_fixes(data.trace(user).seconds, step).ticks
    limits = np.array([ticks[3 * len(ticks) // 5], last_fifth(ticks)]) * step.total_seconds()
    start, end = from_seconds(limits, data.timezone)
    return data.before(end), start


def accuracy(data: mobviz.Dataset, users: list[str], horizon: timedelta, develop: bool) -> None:
    tables: dict[str, list[pd.DataFrame]] = {model: [] for model in MODELS}
    for user in users:
        seen, start = fourth_fifth(data, user) if develop else (data, None)
        try:
            for model in MODELS:
                result = mobviz.backtest(seen, user, horizon, test_from=start, model=model)
                tables[model].append(result.forecasts)
        except mobviz.InsufficientData as lack:
            print(f"  left out: {lack}")
    for model, each in tables.items():
        ratios = pd.Series([error_ratio(table) for table in each]).dropna()
        print(
            f"{data.name}, {horizon}, {model}: median {ratios.median():.3f}, worst "
            f"{ratios.max():.2f}, {(ratios > 1.02).sum()} of {len(ratios)} above 1.02; "
            f"region holds {coverage(pd.concat(each)):.1%}"
        )


def partners(data: mobviz.Dataset, users: list[str], horizon: timedelta) -> None:
    tables = []
    for user in users:
        try:
            best = design_experiment(data, user).partners
            tables.append(mobviz.compare_forecasts(data, user, horizon, partners=best))
        except mobviz.InsufficientData as lack:
            print(f"  left out: {lack}")
    scores = pd.concat(tables).query("company != 'single'")
    for (model, company), rows in scores.groupby(["model", "company"]):
        print(
            f"{data.name}, {horizon}, {model}, {company}: median change "
            f"{rows['change'].median():+.1%}, worst {rows['change'].max():+.1%}; "
            f"{rows['verdict'].value_counts().to_dict()}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the public datasets")
    parser.add_argument("check", choices=["accuracy", "partners"])
    parser.add_argument("dataset", choices=[*FILES, "town", "harbor"])
    parser.add_argument("horizons", nargs="+", type=pd.Timedelta, help="such as 30min 3h")
    parser.add_argument("--every", type=int, default=1, help="take every nth individual")
    parser.add_argument("--users", nargs="+", help="take only these")
    parser.add_argument("--develop", action="store_true", help="accuracy on the fourth fifth")
    args = parser.parse_args()
    file = FILES.get(args.dataset)
    data = mobviz.load(args.folder / file) if file else mobviz.load_sample(args.dataset)
    users = args.users or [u for u in data.tracked_users if u not in data.copies][:: args.every]
    for horizon in (each.to_pytimedelta() for each in args.horizons):
        if args.check == "accuracy":
            accuracy(data, users, horizon, args.develop)
        else:
            partners(data, users, horizon)


if __name__ == "__main__":
    main()

"""Forecast errors as a ratio to stay-put, region coverage, and what a partner changes."""

import argparse
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd

import mobviz
from mobviz.dynamics.series import spread_evenly
from mobviz.forecasting import design_experiment
from mobviz.forecasting.models import fit
from mobviz.forecasting.rolling import forecasts_of
from mobviz.forecasting.scores import coverage, error_ratio
from mobviz.forecasting.task import Task, make_task

FILES = {
    "taxis": "cabspotting.zip",
    "students": "studentlife_gps.zip",
    "buffalo": "buffalo.csv.gz",
    "cattle": "cattle.zip",
    "geolife": "geolife_excerpt.zip",
}
MODELS = ("auto", "nonlinear", "linear")
REGIONS_DRAWN = 15  # for each individual
WALKS = 200
ON_THE_RANCH = {"start": "2021-11-15", "end": "2022-03-01"}


def task_of(data: mobviz.Dataset, user: str, horizon: timedelta, develop: bool) -> Task:
    """To develop on, the individual's last fifth is cut off and their fourth is tested."""
    task = make_task(data, user, horizon)
    if not develop:
        return task
    ticks = task.track.ticks
    start, end = task.times(np.array([ticks[3 * len(ticks) // 5], task.split]))
    return make_task(data.before(end), user, horizon, start)


def scores_of(task: Task) -> dict[str, float]:
    """Each model's ratio to stay-put, then how `auto`'s circle and region do."""
    tables = {name: forecasts_of(fit(task, name), task.origins) for name in MODELS}
    auto, rows = tables["auto"], spread_evenly(np.arange(len(task.origins)), REGIONS_DRAWN)
    regions = (fit(task, "auto").region(origin) for origin in task.origins[rows])
    areas_m2 = pd.Series([sum(part.area_m2 for part in each) for each in regions], rows)
    circles_m2 = np.pi * auto["radius_m"][rows] ** 2
    return {name: error_ratio(table) for name, table in tables.items()} | {
        "circle": coverage(auto),
        "region": auto["in_region"].mean(),
        "typical area": (areas_m2 / circles_m2).median(),
        "largest area": (areas_m2 / circles_m2).max(),
        "by chance": in_band_by_chance(int(auto["in_region"].count()), task.horizon),
    }


def in_band_by_chance(origins: int, horizon: int) -> float:
    """How often a random walk's true 80% circle holds 70-90% of so many overlapping outcomes."""
    steps = np.random.default_rng(0).normal(size=(WALKS, origins + horizon, 2)) @ [1, 1j]
    walks = steps.cumsum(axis=1)
    radius = np.sqrt(-2 * horizon * np.log(0.2))
    held = (np.abs(walks[:, horizon:] - walks[:, :-horizon]) <= radius).mean(axis=1)
    return float(np.mean((held >= 0.7) & (held <= 0.9)))


def accuracy(data: mobviz.Dataset, users: list[str], horizon: timedelta, develop: bool) -> None:
    rows = []
    for user in users:
        try:
            rows.append(scores_of(task_of(data, user, horizon, develop)))
        except mobviz.InsufficientData as lack:
            print(f"  left out: {lack}")
        data.memo.clear()
    found = pd.DataFrame(rows)
    circle, region = (found[name].between(0.7, 0.9).sum() for name in ("circle", "region"))
    print(
        f"{data.name}, {horizon}, medians of {len(found)}: {found.median().round(3).to_dict()}\n"
        f"  auto is above 1.05 for {(found['auto'] > 1.05).sum()}, at worst "
        f"{found['auto'].max():.2f}; coverage is 70-90% for {circle} circles, {region} regions"
        f" (a perfect model: {found['by chance'].sum():.1f}); the largest region is "
        f"{found['largest area'].max():.2f} of its circle"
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
    if args.dataset == "cattle":
        data = data.select(**ON_THE_RANCH)
    users = args.users or list(data.sound_users[:: args.every])
    for horizon in (each.to_pytimedelta() for each in args.horizons):
        if args.check == "accuracy":
            accuracy(data, users, horizon, args.develop)
        else:
            partners(data, users, horizon)


if __name__ == "__main__":
    main()

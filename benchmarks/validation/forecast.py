"""Forecast errors as a ratio to stay-put, region coverage, and what a partner changes."""

import argparse
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd

import mobviz
from mobviz.core.grid import grid_of_fixes
from mobviz.core.tables import from_seconds
from mobviz.forecasting.comparison import Entrant, enter, plan_trial, verdict
from mobviz.forecasting.partners import candidate_partners
from mobviz.forecasting.scores import coverage, error_ratio
from mobviz.forecasting.task import last_fifth

FILES = {
    "taxis": "cabspotting.zip",
    "students": "studentlife_gps.zip",
    "buffalo": "buffalo.csv.gz",
    "geolife": "geolife_excerpt.zip",
}
MODELS = ("auto", "nonlinear", "linear")
HERD_PAIRS = (("Cilla", "Gabs"), ("Cilla", "Mvubu"), ("Gabs", "Mvubu"), ("Pepper", "Queen"))
TOGETHER_M = 500


def fourth_fifth(data: mobviz.Dataset, user: str) -> tuple[mobviz.Dataset, pd.Timestamp]:
    """The data without the person's last fifth, and where their fourth begins."""
    ticks = grid_of_fixes(data.trace(user).seconds, data.step).ticks
    limits = np.array([ticks[3 * len(ticks) // 5], last_fifth(ticks)]) * data.step.total_seconds()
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


def partner_changes(
    data: mobviz.Dataset, users: list[str], horizon: timedelta, live: bool
) -> Iterator[dict[str, object]]:
    for user in users:
        try:
            best = tuple(candidate_partners(data, user, data.step))[:1]
            trial = plan_trial(data, user, horizon, best, live=live)
        except mobviz.InsufficientData:
            continue
        entries = enter(trial, trial.entrants("auto", "nonlinear"))
        for entrant, entry in entries.items():
            if entrant.company != "single":
                found = verdict(trial, entries[Entrant(entrant.model)], entry)
                yield {**entrant._asdict(), "change": found.change, "outcome": found.outcome}


def partners(data: mobviz.Dataset, users: list[str], horizon: timedelta, live: bool) -> None:
    changes = pd.DataFrame(partner_changes(data, users, horizon, live))
    for (model, company), rows in changes.groupby(["model", "company"]):
        print(
            f"{data.name}, {horizon}, {model}, {'live ' * live}{company}: median change "
            f"{rows['change'].median():+.1%}, mean {rows['change'].mean():+.1%}, worst "
            f"{rows['change'].max():+.1%}; {rows['outcome'].value_counts().to_dict()}"
        )


def herd(data: mobviz.Dataset, horizon: timedelta) -> None:
    """Origins at which the two were together, in the test part of their common period."""
    tables = []
    for user, partner in (*HERD_PAIRS, *(pair[::-1] for pair in HERD_PAIRS)):
        trial = plan_trial(data, user, horizon, (partner,), live=True)
        [entry] = enter(trial, [Entrant("auto", "combined")]).values()
        apart = trial.task.track.at(trial.origins) - trial.task.partners[0].at(trial.origins)
        tables.append(entry.forecasts[np.abs(apart) <= TOGETHER_M])
        _print_medians(f"{user} from {partner}", tables[-1])
    _print_medians("All pairs", pd.concat(tables))


def _print_medians(name: str, forecasts: pd.DataFrame) -> None:
    ours_m, stay_m = forecasts[["error_m", "stay_error_m"]].median()
    print(
        f"{name}: {len(forecasts)} origins, {ours_m:.0f} m of {stay_m:.0f} m, {ours_m / stay_m:.3f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the public datasets")
    parser.add_argument("check", choices=["accuracy", "partners", "live", "herd"])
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
        elif args.check == "herd":
            herd(data, horizon)
        else:
            partners(data, users, horizon, live=args.check == "live")


if __name__ == "__main__":
    main()

"""What De Domenico et al. report for the taxis in their Figs. 4, 5, 8 and 9, measured again."""

import argparse
from dataclasses import astuple, replace
from pathlib import Path

import pandas as pd

import mobviz
from mobviz.dynamics.dimension import FEW_FALSE, FEWEST_TESTED
from mobviz.dynamics.surrogates import LEVEL, SIGMA_LINE
from mobviz.population.individual import backtest_person, plan_person
from mobviz.population.options import StudyOptions
from mobviz.population.results import Population

HOUR = pd.Timedelta(hours=1)
LEADS = pd.to_timedelta(["5min", "30min", "90min", "3h"])


def delays(found: Population) -> None:
    hours = found.dynamics[["delay_north", "delay_east"]] / HOUR
    low, median, high = hours.stack().quantile([0.25, 0.5, 0.75])
    print(f"Delay: mean {hours.stack().mean():.1f} h, median {median:.1f} ({low:.1f}-{high:.1f})")
    print(f"  by rule: {found.dynamics['delay_rule'].value_counts().to_dict()}")
    apart = hours.max(axis=1) / hours.min(axis=1)
    print(f"  coordinates within a factor of 10: {(apart < 10).sum()}, of 2: {(apart < 2).sum()}")


def dimensions(found: Population) -> None:
    curves, given = found.curves, found.dynamics["dimensions"].dropna()
    print(f"Given a dimension: {len(given)}, {sorted(given)}")
    trusted = curves[curves["tested"] >= FEWEST_TESTED].groupby("user")
    print(
        f"  the median curve ends at {trusted['dimensions'].max().median():g} dimensions, "
        f"and its lowest share is {trusted['false_fraction'].min().median():.0%}"
    )
    first = curves[curves["false_fraction"] < FEW_FALSE].drop_duplicates("user")
    print(
        f"  however few points are tested: {len(first)} fall below 5%, at a median of "
        f"{first['dimensions'].median():g} dimensions and {first['tested'].median():g} points"
    )


def significance(found: Population) -> None:
    sigma = found.curves.dropna(subset="sigma").groupby("user")["sigma"]
    print(
        f"Sigma, of {sigma.ngroups}: median {found.curves['sigma'].median():.1f}; above the line "
        f"everywhere {(sigma.min() > SIGMA_LINE).sum()}, somewhere "
        f"{(sigma.max() > SIGMA_LINE).sum()}; rejected {(found.dynamics['p_value'] <= LEVEL).sum()}"
    )


def forecasts(found: Population) -> None:
    comparison = found.comparison
    print(found.summary().drop(columns="lead").round(3).to_string())
    within = comparison.shares.pivot(index="lead", columns="model", values="within")
    print(within.reindex(LEADS).round(3))
    print(f"Lowest share: {within.min().round(3).to_dict()}")
    print(f"Largest rise in a step: {within.diff().max().round(4).to_dict()}")
    early = within[: LEADS[2]]
    margin = early["high_mi"] - early[["single", "low_mi"]].max(axis=1)
    print(
        f"High MI leads at {(margin >= 0).sum()} of {len(early)} times up to 90 min, by "
        f"{100 * margin.min():+.1f} to {100 * margin.max():+.1f} points"
    )
    ratios = comparison.ratios.groupby(["lead", "model"])["ratio"].median()
    print("Median e(t) / sigma_data", ratios.unstack().round(3), sep="\n")
    changes(found, ("single", "high_mi"), ("single", "low_mi"), ("low_mi", "high_mi"))


def top_pairs(taxis: mobviz.Dataset) -> None:
    """The paper's own "High MI": the top 5% of all pairs, of which every fourth is forecast."""
    options = StudyOptions(as_published=True)
    plans = {user: plan_person(taxis, user, options) for user in taxis.sound_users}
    until = min(plan.test_from for plan in plans.values() if plan.test_from)
    ranked = mobviz.rank_pairs(taxis, until, by="mi")
    top, parts = ranked[ranked["high_mi"]], []
    for pair in top[::4].itertuples():
        plan = replace(plans[pair.user_a], high_partner=pair.user_b, low_partner=None)
        tables = backtest_person(taxis, plan)
        parts.append({name: rows.assign(user=str(pair.Index)) for name, rows in tables.items()})
    found = Population.of(parts)
    print(f"The top {len(top)} of {len(ranked):,} pairs")
    print(found.summary().drop(columns="lead").round(3).to_string())
    changes(found, ("single", "high_mi"))


def changes(found: Population, *pairs: tuple[str, str]) -> None:
    for before, after in pairs:
        change, low, high, _ = astuple(found.comparison.change(before, after))
        print(f"Error of {after} against {before}: {change:+.1%} ({low:+.1%} to {high:+.1%})")


def report(found: Population) -> None:
    print(f"{found}, sigma_data {found.backtests['sigma_m'].median():,.0f} m")
    for section in (delays, dimensions, significance, forecasts):
        section(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of public datasets")
    parser.add_argument("--as-published", action="store_true", help="the paper's own procedure")
    parser.add_argument("--sample", type=int, help="study only so many taxis")
    given = parser.parse_args()
    taxis = mobviz.load(given.folder / "cabspotting.zip")
    report(mobviz.study_population(taxis, sample=given.sample, as_published=given.as_published))
    if given.as_published and not given.sample:
        top_pairs(taxis)


if __name__ == "__main__":
    main()

"""One person's rows."""

import pickle
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import mobviz
from mobviz.dynamics.study import study_dynamics
from mobviz.population.individual import backtest_person, dynamics_of, plan_person
from mobviz.population.options import StudyOptions
from mobviz.population.results import COLUMNS, Population, table
from tests.forecasting.journeys import STEP, dataset, errands, noise, tick, with_gaps

QUICK = StudyOptions(n_surrogates=19, origins=20)


def rows_of(rows, user):
    return rows[rows["user"] == user].reset_index(drop=True)


def test_a_person_and_their_partners_are_enough(people, found):
    plan = pickle.loads(pickle.dumps(plan_person(people, "a", StudyOptions())))
    assert len(plan.people) == 3
    alone = dynamics_of(people.select(["a"]), "a", plan.options)
    for name, rows in (alone | backtest_person(people.select(plan.people), plan)).items():
        assert_frame_equal(rows, rows_of(getattr(found, name), "a"), check_exact=True)
    with pytest.raises(mobviz.InputError, match="no records"):
        backtest_person(people.select(["a"]), plan)


def test_a_sample_is_the_start_of_the_whole(people, found):
    sample = mobviz.study_population(people, sample=2)
    assert sample.users == found.users[:2] != people.users[:2]
    for name in COLUMNS:
        part = getattr(sample, name)
        assert_frame_equal(part, getattr(found, name).head(len(part)), check_exact=True)


def test_dynamics_are_those_of_the_dynamics_page(people, found):
    study = study_dynamics(people, "b")
    test, row, curves = study.test(), rows_of(found.dynamics, "b"), rows_of(found.curves, "b")
    assert (row["delay"].item(), row["p_value"].item()) == (study.delay_time, test.p_value)
    np.testing.assert_array_equal(curves["sigma"], test.sigma)
    np.testing.assert_array_equal(curves["false_fraction"], study.neighbors.fraction)
    assert list(curves["dimensions"][:3]) == [2, 4, 6]


@pytest.mark.parametrize("name", ["single", "low_mi", "high_mi", "stay", "auto"])
def test_errors_are_those_of_a_backtest(people, found, name):
    row = rows_of(found.backtests, "a").iloc[0]
    partners = [row[name.replace("_mi", "_partner")]] if "_mi" in name else []
    forecasts = mobviz.backtest(
        people.select(["a", *partners]),
        "a",
        6 * STEP,
        test_from=row["test_from"],
        model=name if name in ("stay", "auto") else "nonlinear",
        partners=partners,
    ).forecasts
    asked = rows_of(found.ratios, "a")["origin"].dt.tz_convert(forecasts["origin"].dt.tz)
    score = rows_of(found.scores, "a").set_index(["model", "lead"]).loc[name, 6 * STEP]
    expected = forecasts.loc[forecasts["origin"].isin(asked), "error_m"]
    assert (score["origins"], score["error_m"]) == (100, pytest.approx(expected.mean()))


def test_the_error_ratio_is_equation_7(paths, found):
    path, split = paths["c"], (rows_of(found.backtests, "c")["test_from"].item() - tick(0)) // STEP
    rows = rows_of(found.ratios, "c").query("model == 'stay' and lead == lead.max()")
    origins = ((rows["origin"] - tick(0)) // STEP).to_numpy()
    assert origins.min() >= split
    held = np.append(path, [path[-1]] * 2)
    misses = np.abs(held[origins[:, None] + np.arange(1, 7)] - path[origins, None])
    expected = np.sqrt((misses**2).mean(axis=1)) / path[:split].std()
    np.testing.assert_allclose(rows["ratio"], expected, rtol=0.01)
    score = rows_of(found.scores, "c").set_index(["model", "lead"]).loc["stay", 6 * STEP]
    assert score["within"] == (rows["ratio"] < 1).mean()


def test_all_models_share_the_origins_whoever_reports(paths):
    patchy = {name: with_gaps(paths[name], (at, at + 25)) for name, at in (("b", 580), ("c", 640))}
    data = dataset({"a": paths["a"], **patchy})
    ratios = backtest_person(data, plan_person(data, "a", QUICK))["ratios"]
    origins = ratios.groupby("model")["origin"].agg(frozenset)
    assert (len(origins), origins.nunique()) == (5, 1)


@pytest.mark.parametrize(("as_published", "by"), [(False, "excess_mi"), (True, "mi")])
def test_partners_are_ranked_on_the_past_alone(paths, people, as_published, by):
    options = replace(QUICK, as_published=as_published)
    plan = plan_person(people, "a", options)
    assert plan.ranked_until <= plan.test_from
    best = mobviz.rank_pairs(people, plan.ranked_until, user="a", by=by).iloc[0]
    assert (plan.high_partner, plan.high_mi) == (best["user_b"], best[by])
    split = (plan.test_from - tick(0)) // STEP
    joins_later = np.concatenate([paths[plan.low_partner][:split], paths["a"][split:]])
    assert plan_person(dataset(paths | {plan.low_partner: joins_later}), "a", options) == plan


def test_a_leader_helps_and_a_stranger_does_not(people):
    plan = plan_person(people, "follower", StudyOptions())
    plan = replace(plan, high_partner="leader", low_partner="a")
    errors = Population.of([backtest_person(people, plan)]).comparison.errors_m.iloc[0]
    assert errors["high_mi"] < 0.6 * errors["single"]
    assert errors["low_mi"] > 0.9 * errors["single"]


def test_the_test_period_moves_to_when_there_was_company(paths):
    data = dataset({"a": paths["a"], "b": paths["b"][:400], "c": paths["c"][:400]})
    plan = plan_person(data, "a", QUICK)
    assert sorted(plan.people) == ["a", "b", "c"]
    assert tick(300) < plan.test_from < tick(340)


def test_the_papers_long_vectors_still_forecast_across_gaps(paths):
    nights = [(start, start + 9) for start in range(30, 700, 48)]
    data = dataset({name: with_gaps(paths[name], *nights) for name in "abc"})
    scores = backtest_person(data, plan_person(data, "a", replace(QUICK, as_published=True)))
    assert scores["scores"]["answered"].min() == 1


def test_too_little_data_becomes_a_reason(tmp_path):
    walk = errands(400, 0)
    paths = {"lone": [0], "brief": noise(8, 500, 0), "still": [5] * 400, "walk": walk, "copy": walk}
    found = mobviz.study_population(dataset(paths, copies={"copy": "walk"}))
    dynamics, backtests = (rows.set_index("user") for rows in (found.dynamics, found.backtests))
    assert "100 fixes" in dynamics.loc["brief", "reason"]
    for rows in (dynamics, backtests):
        assert "never moves" in rows.loc["still", "reason"]
        assert "repeat those of walk" in rows.loc["copy", "reason"]
        assert rows.loc[["lone", "brief"], "reason"].notna().all()
    assert set(found.scores["user"]) == {"walk"}
    for name in COLUMNS:
        getattr(found, name).to_parquet(tmp_path / name)
        assert_frame_equal(pd.read_parquet(tmp_path / name), getattr(found, name))
        assert getattr(found, name).dtypes.equals(table(name).dtypes)


@pytest.mark.parametrize(("step", "horizon"), [(5, 30), (10, 30), (20, 120), (60, 360), (1, 6)])
def test_the_horizon_is_the_papers_where_the_step_allows(people, step, horizon):
    options = StudyOptions(step=timedelta(minutes=step)).for_data(people)
    assert options.horizon == timedelta(minutes=horizon)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"sample": 0}, "sample"),
        ({"horizon": 30}, "timedelta"),
        ({"horizon": timedelta(days=9)}, "longer step"),
        ({"horizon": timedelta(minutes=50), "step": STEP}, "no multiple"),
        ({"as_published": "yes"}, "True or False"),
        ({"rng": -1}, "rng"),
    ],
)
def test_bad_arguments_are_named(people, arguments, cause):
    with pytest.raises(mobviz.InputError, match=cause):
        mobviz.study_population(people, **arguments)

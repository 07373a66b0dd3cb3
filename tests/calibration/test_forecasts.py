"""How often a forecast's verdicts are wrong, and what must not change them."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

import mobviz
from mobviz.core.tables import as_ids
from mobviz.forecasting import design_experiment
from mobviz.forecasting.experiment import Experiment, ModelSpec
from mobviz.forecasting.scores import FEW_ORIGINS, UNCLEAR, block_bootstrap
from mobviz.population.individual import plan_person
from mobviz.population.options import StudyOptions
from tests.forecasting.journeys import STEP, commute, dataset, errands, noise, wander, with_gaps

LENGTH = 1_000
ORIGINS = np.arange(1_000)


def overlapping_errors(rng):
    return np.convolve(rng.exponential(size=1_011), np.ones(12), "valid")


def verdict(data, user, partner, model):
    experiment = Experiment.of(data, design_experiment(data, user, partner), 2 * STEP)
    return experiment.verdict(ModelSpec(model, "combined"))


def test_equally_good_overlapping_forecasts_rarely_differ():
    rng = np.random.default_rng(0)
    pairs = ((overlapping_errors(rng), overlapping_errors(rng)) for _ in range(200))
    outcomes = [block_bootstrap(ORIGINS, 12, *pair).outcome for pair in pairs]
    assert np.isin(outcomes, ["lower", "higher"]).mean() <= 0.08  # 5%, plus two standard errors


def test_a_real_difference_is_found_unless_the_period_is_short():
    errors_m = overlapping_errors(np.random.default_rng(0))
    assert block_bootstrap(ORIGINS, 12, errors_m, 0.9 * errors_m).outcome == "lower"
    assert block_bootstrap(ORIGINS, 12, errors_m, 1.1 * errors_m).outcome == "higher"
    assert block_bootstrap(ORIGINS[:60], 12, errors_m[:60], errors_m[:60] / 2).outcome == UNCLEAR


def test_one_long_trip_is_no_verdict_either_way():
    rng = np.random.default_rng(0)
    usual, with_trip = overlapping_errors(rng), overlapping_errors(rng)
    with_trip[500:520] += 5_000
    assert block_bootstrap(ORIGINS, 12, with_trip, usual).outcome == FEW_ORIGINS
    assert block_bootstrap(ORIGINS, 12, usual, with_trip).outcome == FEW_ORIGINS


STRANGERS = {
    "errands": lambda seed: errands(LENGTH, seed),
    "random walks": lambda seed: wander(LENGTH, seed),
    "commuters": lambda seed: commute(LENGTH, seed) * 1j**seed + errands(LENGTH, seed) / 5,
    "patchy": lambda seed: with_gaps(wander(LENGTH, seed), (800 + 15 * seed, 860 + 15 * seed)),
}


@pytest.mark.slow
@pytest.mark.parametrize("model", ["nonlinear", "auto"])
def test_strangers_rarely_help(model):
    verdicts = []
    for path in STRANGERS.values():
        data = dataset({name: path(seed) for seed, name in enumerate("abcdefgh")})
        verdicts += [verdict(data, user, None, model) for user in data.users]
    assert verdicts.count("helps") <= 0.05 * len(verdicts)


@pytest.mark.slow
@pytest.mark.parametrize("model", ["nonlinear", "auto"])
def test_a_leader_is_found_and_helps(model):
    helped = 0
    for seed in range(0, 50, 10):
        leader = errands(2 * LENGTH + 2, seed)
        paths = {"a": leader[:-2] + noise(2 * LENGTH, 10, seed + 1), "leader": leader[2:]}
        paths |= {name: errands(2 * LENGTH, seed + n) for n, name in enumerate("bc", 2)}
        helped += verdict(dataset(paths), "a", None, model) == "helps"
    assert helped >= 4


@pytest.fixture(scope="module")
def group():
    leader = errands(LENGTH + 2, 0)
    paths = {"a": leader[:-2] + noise(LENGTH, 10, 1), "leader": leader[2:]}
    return dataset(paths | {"b": errands(LENGTH, 2), "c": errands(LENGTH, 3)[:500]})


def test_distant_bystanders_with_another_sampling_rate_change_no_score(group):
    far = dataset({f"far{n}": wander(3 * LENGTH, n) for n in range(7)}, centre=(-24.0, 31.0)).fixes
    start = far["time"].min()
    far["time"] = start + (far["time"] - start) / 3
    fixes = pd.concat([group.fixes, far]).astype({"user": str}).sort_values(["user", "time"])
    crowded = replace(group, fixes=fixes.assign(user=as_ids(fixes["user"])).reset_index(drop=True))

    assert design_experiment(crowded, "a").partners == ("leader",)
    for call in (
        lambda data: mobviz.backtest(data, "a", 2 * STEP).forecasts,
        lambda data: mobviz.compare_forecasts(data, "a", 2 * STEP, partners="leader"),
    ):
        pd.testing.assert_frame_equal(call(group), call(crowded))


def test_a_partners_sampling_phase_changes_no_verdict(group):
    fixes = group.fixes.copy()
    fixes.loc[fixes["user"] == "leader", "time"] -= timedelta(minutes=7)
    shifted = replace(group, fixes=fixes)
    assert verdict(shifted, "a", None, "auto") == verdict(group, "a", None, "auto") == "helps"


def test_a_step_finer_than_the_sampling_is_named_as_the_cause(group):
    with pytest.raises(mobviz.InsufficientData, match="a fix about every 30 min"):
        mobviz.compare_forecasts(group, "a", STEP, partners="leader", step=timedelta(minutes=5))


def test_population_takes_the_partner_control_and_period_of_the_forecast(group):
    for user in group.users:
        design, plan = design_experiment(group, user), plan_person(group, user, StudyOptions())
        assert plan.people == (user, *design.partners, design.control)
        assert (plan.test_from, plan.test_until) == (design.test_from, design.test_until)

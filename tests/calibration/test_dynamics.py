"""How often the surrogate test is wrong. benchmarks/validation/dynamics.py has the full sizes."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from mobviz import Dataset, study_dynamics
from mobviz.core.tables import as_ids
from mobviz.population.individual import dynamics_of
from mobviz.population.options import StudyOptions
from tests.dynamics import systems
from tests.tables import MONDAY

QUICK = {"max_dim": 4, "test": {"n_surrogates": 19}}
SERIES = 30
LINEAR = [
    ("linear", {"gaps": True}),
    ("squashed", {"delay": 1}),
    ("slow", {"delay": 1}),
    ("smooth", {"delay": 1}),
    ("Ornstein-Uhlenbeck", {}),
    ("random walk", {}),
    ("random walk", {"gaps": True, "delay": 1}),
    ("correlated steps", {}),
    ("exponential steps", {}),
    ("turning walk", {"delay": 1}),
]


@pytest.mark.slow
def test_linear_series_and_walks_are_rejected_at_the_nominal_rate():
    rejected = [
        sum(systems.is_rejected(kind, seed, 600, **QUICK | options) for seed in range(SERIES))
        for kind, options in LINEAR
    ]
    assert sum(rejected) <= 0.05 * SERIES * len(LINEAR)
    assert max(rejected) <= 4  # at a true 5%, more happen to one kind in sixty


def test_the_published_procedure_still_rejects_what_it_did():
    test = {"n_surrogates": 19, "normal_scores": False}
    options = {"delay": 1, "max_dim": 4, "test": test}
    assert sum(systems.is_rejected("smooth", seed, 600, **options) for seed in range(20)) >= 5


@pytest.mark.parametrize("kind", ["Henon", "Lorenz", "Lorenz x and z"])
@pytest.mark.parametrize("gaps", [False, True])
def test_noisy_chaos_is_found(kind, gaps):
    assert all(systems.is_rejected(kind, seed, 1_500, gaps=gaps, **QUICK) for seed in range(3))


def walkers(**minutes_apart):
    def walk(user, minutes, seed):
        lat, lon = systems.random_walk(700, np.random.default_rng(seed)).T / 1_000 + 5 * seed
        time = MONDAY + pd.to_timedelta(minutes * np.arange(len(lat)), unit="min")
        return pd.DataFrame({"user": user, "time": time.as_unit("us"), "lat": lat, "lon": lon})

    walks = [walk(*each, seed) for seed, each in enumerate(minutes_apart.items())]
    fixes = pd.concat(walks, ignore_index=True)
    return Dataset(fixes=fixes.assign(user=as_ids(fixes["user"])))


def half_a_step_later(data):
    return replace(data, fixes=data.fixes.assign(time=data.fixes["time"] + timedelta(minutes=31)))


@pytest.mark.parametrize(
    "other",
    [
        walkers(a=60, b=10, c=10),
        walkers(a=60, b=10, c=10).select(["a", "c"], start=MONDAY),
        half_a_step_later(walkers(a=60)),
    ],
    ids=["bystanders", "filter", "sampling phase"],
)
def test_only_the_individuals_own_fixes_decide(other):
    alone, beside = (study_dynamics(data, "a") for data in (walkers(a=60), other))
    assert beside.movement.step == timedelta(hours=1)
    test = alone.test(n_surrogates=19)
    pd.testing.assert_frame_equal(beside.curves(beside.test(n_surrogates=19)), alone.curves(test))
    row = dynamics_of(other, "a", StudyOptions(n_surrogates=19))["dynamics"].iloc[0]
    assert (row["delay"], row["p_value"]) == (alone.delay_time, test.p_value)

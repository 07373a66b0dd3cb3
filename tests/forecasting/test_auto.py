import numpy as np
import pytest

import mobviz
from mobviz.forecasting.models import fit
from mobviz.forecasting.models.auto.ensemble import WeightedEnsemble
from mobviz.forecasting.paths import forecast_path
from mobviz.forecasting.task import make_task
from mobviz.synthetic import town
from tests.forecasting.journeys import STEP, commute, dataset, noise, tick, wander


def test_learns_a_commute():
    assert mobviz.backtest(dataset({"a": commute(48 * 15)}), "a", 6 * STEP).ratio < 0.1


@pytest.mark.parametrize("steps", [1, 6])
def test_loses_little_on_random_walks_and_its_region_is_calibrated(steps):
    data = dataset({name: wander(2_000, seed) for seed, name in enumerate("abcd")})
    results = [mobviz.backtest(data, user, steps * STEP) for user in data.users]
    assert np.median([result.ratio for result in results]) <= 1.02
    assert 0.75 <= np.mean([result.coverage for result in results]) <= 0.85


def test_someone_far_from_home_is_not_forecast_back_there():
    away = 400_000 + noise(150, 10, 1)
    result = mobviz.backtest(
        dataset({"a": np.concatenate([commute(720), away])}), "a", STEP, test_from=tick(725)
    )
    assert result.forecasts["error_m"].max() < 10_000


def test_the_median_minimises_the_weighted_distance():
    rng = np.random.default_rng(0)
    moves, weights = 1e6 + noise(50, 1_000, 0)[None], rng.dirichlet(np.ones(50))[None]
    [median] = WeightedEnsemble(moves, weights).best_moves()
    trials = median + np.append(0, noise(200, 100, 1))
    assert (weights * np.abs(moves - trials[:, None])).sum(axis=1).argmin() == 0


@pytest.fixture(scope="module")
def small_town():
    return town(people=8, weeks=4)


def test_the_follower_gains_from_the_leader_and_loses_nothing_to_strangers(small_town):
    data, ties = small_town.data, small_town.ties
    leader, follower = ties.loc[ties["kind"] == "follower", ["user_a", "user_b"]].iloc[0]
    alone = mobviz.backtest(data, follower, STEP).ratio
    assert mobviz.backtest(data, follower, STEP, partners=[leader]).ratio < 0.8 * alone
    for stranger in sorted(set(data.users) - {leader, follower})[:3]:
        assert mobviz.backtest(data, follower, STEP, partners=[stranger]).ratio <= 1.02 * alone


def test_a_live_herd_mate_places_someone_whom_the_past_cannot():
    herd = wander(1_500, 0)
    data = dataset({"a": herd + noise(1_500, 40, 1), "b": herd + noise(1_500, 40, 2)})
    assert mobviz.backtest(data, "a", 24 * STEP, partners="b", partners_live=True).ratio < 0.1
    assert mobviz.backtest(data, "a", 24 * STEP, partners="b").ratio > 0.9


def test_a_region_stays_in_proportion_after_the_herd_splits():
    herd = wander(1_500, 0)
    leaver = herd + noise(1_500, 40, 2)
    leaver[1_300:] = herd[1_300] + wander(200, 3)
    data = dataset({"a": herd + noise(1_500, 40, 1), "b": leaver})
    result = mobviz.backtest(data, "a", 12 * STEP, partners="b", partners_live=True)
    assert result.forecasts["radius_m"][:50].median() < 500
    assert result.forecasts["radius_m"].max() < 20_000


def test_a_fork_gives_a_region_in_two_parts_and_the_moments_behind_them():
    goes_east = np.repeat(np.random.default_rng(0).random(40) < 0.5, 48)
    path = commute(48 * 40)
    task = make_task(dataset({"a": np.where(goes_east, path, path * 1j)}), "a", 4 * STEP)
    origin = task.origins[task.origins % 48 == 16][0]

    view = forecast_path(fit(task, "auto"), origin)

    ends = task.plane.to_metres(view.region["lat"], view.region["lon"])
    assert sorted(np.round(ends / 1_000).tolist()) == [[0, 5], [5, 0]]
    assert (view.moments["time"] + 4 * STEP <= view.at_horizon["origin"]).all()
    assert view.moments["time"].dt.hour.between(7, 8).all()

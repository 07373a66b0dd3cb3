"""The forecast of a time beyond the data, its region, and adaptation."""

from datetime import timedelta

import numpy as np
import pytest

import mobviz
from mobviz.core.geodesy import distance_m
from mobviz.forecasting.models import MODELS, fit
from mobviz.forecasting.regions import KernelDensity
from mobviz.forecasting.task import make_task
from tests.forecasting.journeys import (
    STEP,
    commute,
    dataset,
    errands,
    noise,
    tick,
    wander,
    with_gaps,
)

MORNING = 48 * 15 + 16  # 08:00, an hour before work


@pytest.fixture(scope="module")
def data():
    return dataset({"a": commute(48 * 18)})


def holds(part, points):
    """By counting crossings, to the east of each point."""
    crossings = 0
    for ring in part.rings:
        a, b = ring[:-1, None] - points, ring[1:, None] - points
        is_east = (a.conj() * b).imag * (b.imag - a.imag) > 0
        crossings += (((a.imag > 0) != (b.imag > 0)) & is_east).sum(axis=0)
    return crossings % 2 == 1


def test_a_commuter_is_expected_at_work(data):
    found = mobviz.forecast(data, "a", 4 * STEP, tick(MORNING))
    assert (found.last_seen, found.time) == (tick(MORNING), tick(MORNING + 4))
    assert (found.move_m, found.bearing_deg) == pytest.approx((5_000, 90), rel=0.01)
    assert found.parts["probability"].sum() == pytest.approx(0.8)
    assert found.area_m2 < np.pi * 60**2
    [[outline]] = found.region["coordinates"]
    lon, lat = np.transpose(outline)
    assert outline[0] == outline[-1]
    assert distance_m(lat, lon, found.lat, found.lon).max() < 100


@pytest.mark.parametrize("model", MODELS)
def test_it_is_the_backtests_forecast_on_the_records_so_far(data, model):
    past = dataset({"a": commute(48 * 18)[: MORNING + 1]})
    found = mobviz.forecast(data, "a", 4 * STEP, tick(MORNING), model=model)
    last = mobviz.forecast(past, "a", 4 * STEP, model=model)
    row = mobviz.backtest(past, "a", 4 * STEP, model=model).forecasts.set_index("origin")
    expected = row.loc[tick(MORNING), ["lat", "lon", "radius_m"]].tolist()
    assert [found.lat, found.lon, found.radius_m] == pytest.approx(expected)
    assert found.region == last.region


def test_a_silence_before_the_forecast_is_bridged():
    data = dataset({"a": with_gaps(commute(48 * 18), (MORNING - 3, MORNING + 30))})
    found = mobviz.forecast(data, "a", 4 * STEP, tick(MORNING))
    assert found.time - found.last_seen == 8 * STEP
    assert found.move_m == pytest.approx(5_000, rel=0.01)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"at": "2020-01-01"}, "no position before"),
        ({"at": "soon"}, "not a date"),
        ({"at": tick(3_000)}, "too few positions"),
        ({"horizon": timedelta(0)}, "positive timedelta"),
    ],
)
def test_what_cannot_be_forecast_says_why(data, arguments, cause):
    with pytest.raises(mobviz.InputError, match=cause):
        mobviz.forecast(data, **{"user": "a", "horizon": STEP} | arguments)


def test_the_density_is_the_obvious_sum_of_kernels():
    points, places = noise(30, 200, 0), noise(20, 400, 1)
    weights = np.random.default_rng(0).dirichlet(np.ones(30))
    others = weights * (1 - np.eye(30))
    distances = np.hypot(abs(points[:, None] - points), 5)
    widths = 0.4 * others.sum(axis=1) / (others / distances).sum(axis=1)
    kernels = 2 / np.pi / widths**2 * (1 + (abs(places[:, None] - points) / widths) ** 2) ** -3
    found = KernelDensity(points[None], weights[None]).at(places[None])[0]
    np.testing.assert_allclose(found, kernels @ weights, rtol=0.01)


def test_the_polygons_have_the_size_and_hold_the_outcomes_that_are_scored():
    ring = 1_000 * np.exp(2j * np.pi * np.arange(150) / 150)
    points = np.concatenate([ring + noise(150, 30, 0), 9_000 + noise(50, 15, 1)])
    outcomes = np.concatenate([noise(400, 900, 2), 9_000 + noise(200, 80, 3)])
    many = KernelDensity(np.tile(points, (600, 1)), np.full((600, 200), 1 / 200))
    parts = KernelDensity(points[None], np.full((1, 200), 1 / 200)).region(1_200)
    assert [len(part.rings) for part in parts] == [2, 1]
    assert sum(part.area_m2 for part in parts) == pytest.approx(np.pi * 1_200**2, rel=0.15)
    inside = np.any([holds(part, outcomes) for part in parts], axis=0)
    assert (inside == (many.radius_to_hold_m(outcomes) <= 1_200)).mean() > 0.99


@pytest.mark.parametrize("later", [commute(300, 1), wander(300, 1), errands(300, 1), np.zeros(300)])
def test_the_region_is_never_larger_than_the_circle(later):
    task = make_task(dataset({"a": np.append(commute(720), later)}), "a", 4 * STEP, tick(720))
    model, origins = fit(task, "auto"), task.origins[::20]
    areas_m2 = [sum(part.area_m2 for part in model.region(origin)) for origin in origins]
    shares = areas_m2 / (np.pi * model.predict_horizon(origins).radius_m ** 2)
    assert ((shares > 0) & (shares <= 1)).all()


def test_the_region_of_someone_at_one_of_two_places_leaves_out_the_way_between():
    goes_out = np.repeat(np.random.default_rng(0).random(41) < 0.5, 48)
    data = dataset({"a": np.where(goes_out, commute(48 * 41), noise(48 * 41, 10, 1))})
    found = mobviz.forecast(data, "a", 4 * STEP, tick(48 * 40 + 16))
    assert sorted(found.parts["move_m"].round(-3)) == [0, 5_000]
    assert found.area_m2 < 0.01 * np.pi * found.radius_m**2


@pytest.mark.parametrize("factor", [0.25, 4])
def test_coverage_recovers_when_the_pace_changes(factor):
    walk = wander(2_400, 0)
    walk[1_500:] = walk[1_500] + factor * (walk[1_500:] - walk[1_500])
    result = mobviz.backtest(dataset({"a": walk}), "a", 2 * STEP, test_from=tick(1_500))
    assert 0.74 < result.coverage < 0.86
    assert 0.74 < result.region_coverage < 0.86


@pytest.mark.parametrize(("stay", "steps", "most"), [(5, 2, 0.7), (7, 4, 0.45)])
def test_a_shuttle_with_a_short_record_keeps_its_gains(stay, steps, most):
    path = np.where(np.arange(300) // stay % 2, 5_000, 0) + noise(300, 10, 0)
    assert mobviz.backtest(dataset({"a": path}), "a", steps * STEP).ratio < most


def test_a_ferry_that_is_laid_up_is_soon_expected_to_stay():
    crossings = np.where(np.arange(1_000) // 4 % 2, 5_000, 0) + noise(1_000, 10, 0)
    data = dataset({"a": np.concatenate([crossings, noise(200, 10, 1)])})
    result = mobviz.backtest(data, "a", 4 * STEP, test_from=tick(1_000))
    errors_m = result.forecasts["error_m"]
    assert errors_m[0] > 4_000
    assert errors_m[8:].max() < 100


def test_a_habit_that_turns_round_costs_little_more_than_staying_put():
    path = commute(48 * 45)
    path[48 * 30 :] *= -1
    result = mobviz.backtest(dataset({"a": path}), "a", 6 * STEP, test_from=tick(48 * 30))
    assert result.ratio < 1.05

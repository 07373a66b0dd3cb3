import numpy as np
import pytest

import mobviz
from mobviz.forecasting import Embedding
from mobviz.forecasting.models.linear import Autoregression
from mobviz.forecasting.models.nonlinear import DelayEmbeddingForecaster
from mobviz.forecasting.task import make_task
from tests.forecasting.journeys import STEP, commute, dataset, errands, noise, tick, with_gaps


def slow_eq4(task, origin, delay, dimension, hour_weight):
    """Eqs. 2 and 4, one dictionary look-up at a time."""
    people = [
        dict(zip(track.ticks.tolist(), track.points / task.sigma_m, strict=True))
        for track in (task.track, *task.partners)
    ]

    def vector(n):
        lags = {name: [n - i * delay[name] for i in range(dimension[name])] for name in delay}
        hours = [2 * np.pi * (tick % 48) / 48 for tick in lags["hour"]]
        parts = [hour_weight * wave(hour) for hour in hours for wave in (np.cos, np.sin)]
        for person in people:
            parts += [person.get(tick, np.nan * 1j).imag for tick in lags["north"]]
            parts += [person.get(tick, np.nan * 1j).real for tick in lags["east"]]
        return np.array(parts)

    own, k, now = people[0], task.horizon, vector(origin)
    past = [(np.linalg.norm(vector(j) - now), j) for j in own if j + k in own and j + k <= origin]
    nearest = sorted(each for each in past if np.isfinite(each[0]))[:10]
    return (
        np.mean([own[j + k] for _, j in nearest]) * task.sigma_m if len(nearest) == 10 else np.nan
    )


@pytest.mark.parametrize("partners", [[], ["b"], ["b", "c"]])
def test_eq4_equals_brute_force_with_a_delay_and_dimension_per_component(partners):
    paths = {"a": with_gaps(errands(260, 1), (50, 60), (225, 231)), "b": errands(260, 2)}
    data = dataset(paths | {"c": errands(250, 3)})
    task = make_task(data, "a", 3 * STEP, tick(210)).with_partners(partners)
    settings = {
        "delay": {"hour": 5, "north": 2, "east": 3},
        "dimension": {"hour": 2, "north": 3, "east": 2},
        "hour_weight": 0.7,
    }
    origins = task.origins[::2]

    found = DelayEmbeddingForecaster(task, Embedding(**settings)).predict_horizon(origins).points

    expected = [slow_eq4(task, origin, **settings) for origin in origins.tolist()]
    np.testing.assert_allclose(found, expected, atol=1e-6)
    assert 0 < np.isnan(found).sum() < len(found)


def test_too_few_usable_neighbours_give_no_forecast_and_score_as_stay_put():
    path = errands(60, 1)
    embedding = Embedding(delay=1, dimension=1)
    result = mobviz.backtest(
        dataset({"a": path}), "a", STEP, test_from=tick(8), model="nonlinear", embedding=embedding
    )
    early, late = result.forecasts[:2], result.forecasts[2:]
    assert early[["lat", "lon", "radius_m"]].isna().all(axis=None)
    assert early["error_m"].equals(early["stay_error_m"])
    assert late["lat"].notna().all()


@pytest.mark.parametrize("embedding", [None, "paper"])
def test_eq4_learns_a_daily_commute(embedding):
    data = dataset({"a": commute(48 * 25)})
    assert mobviz.backtest(data, "a", 6 * STEP, model="nonlinear", embedding=embedding).ratio < 0.1


def test_autoregression_recovers_its_order_and_coefficients():
    path = noise(3_000, 100, 0)
    for n in range(2, len(path)):
        path[n] += 1.2 * path[n - 1] - 0.5 * path[n - 2]
    task = make_task(dataset({"a": path}), "a", 2 * STEP)

    model = Autoregression(task)

    assert len(model.coefficients) == 2
    planted = np.kron([[1.2], [-0.5]], np.eye(2))
    np.testing.assert_allclose(model.coefficients[-1][1:], planted, atol=0.06)
    now, before = task.track.at(task.origins), task.track.at(task.origins - 1)
    two_ahead = 1.2 * (1.2 * now - 0.5 * before) - 0.5 * now
    assert np.abs(model.predict_horizon(task.origins).points - two_ahead).mean() < 25


@pytest.mark.parametrize(
    "settings",
    [{"delay": 0}, {"dimension": 0}, {"delay": 1.5}, {"delay": {"up": 1}}, {"hour_weight": -1}],
)
def test_bad_embeddings_are_refused(settings):
    with pytest.raises(mobviz.InputError):
        Embedding(**settings)

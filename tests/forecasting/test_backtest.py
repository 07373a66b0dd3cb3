from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

import mobviz
from mobviz.core.geodesy import LocalPlane
from mobviz.core.grid import grid_of_fixes
from mobviz.core.trace import Trace
from mobviz.forecasting.models import MODELS
from mobviz.forecasting.track import Track
from tests.forecasting.journeys import STEP, commute, dataset, errands, tick, with_gaps

every_model = pytest.mark.parametrize("model", MODELS)


@pytest.fixture(scope="module")
def data():
    paths = {"a": errands(500, 1), "b": errands(500, 2), "c": errands(500, 3), "d": errands(500, 4)}
    paths |= {"twin": paths["a"], "late": with_gaps(errands(700, 5), (0, 600)), "once": [0]}
    return dataset(paths, copies={"twin": "a"})


@every_model
def test_one_row_per_origin_of_the_last_fifth(data, model):
    forecasts = mobviz.backtest(data, "a", 2 * STEP, model=model).forecasts
    assert list(forecasts["origin"]) == [tick(n) for n in range(401, 502)]
    assert (forecasts["time"] - forecasts["origin"] == 2 * STEP).all()
    assert forecasts[["lat", "lon", "radius_m"]].notna().all(axis=None)
    assert list(forecasts["error_m"].isna()) == [False] * 99 + [True] * 2


def test_stay_put_repeats_the_last_fix_exactly(data):
    result = mobviz.backtest(data, "a", STEP, model="stay", test_from="2024-01-09")
    assert result.forecasts["lat"][0] == data.trace("a").lat[8 * 48]
    assert result.ratio == 1


@every_model
def test_forecasts_cross_the_antimeridian_the_short_way(model):
    paths = {"a": commute(720) - 2_500}
    there, here = (
        mobviz.backtest(dataset(paths, centre=(0, lon)), "a", 4 * STEP, model=model)
        for lon in (180, 20)
    )
    assert there.forecasts["lon"].abs().between(179.9, 180).all()
    assert there.ratio == pytest.approx(here.ratio, abs=0.01)


@every_model
def test_someone_who_never_moves_is_forecast_in_place(model):
    result = mobviz.backtest(dataset({"a": np.zeros(300)}), "a", STEP, model=model)
    assert result.forecasts["error_m"].max() < 0.01
    assert result.forecasts["lat"].notna().all()


@every_model
@pytest.mark.parametrize(("row", "years"), [(0, -50), (-1, 50)])
def test_a_date_decades_away_adds_only_its_own_ticks(model, row, years):
    data = dataset({"a": commute(720)})
    fixes = data.fixes.copy()
    fixes.loc[fixes.index[row], "time"] += pd.DateOffset(years=years)
    result = mobviz.backtest(replace(data, fixes=fixes), "a", 4 * STEP, model=model)
    assert len(result.forecasts) < 150
    assert result.ratio == pytest.approx(
        mobviz.backtest(data, "a", 4 * STEP, model=model).ratio, abs=0.05
    )


@every_model
def test_altitude_is_forecast_only_where_it_is_real(model):
    path = commute(720)
    hilly, flat = (
        mobviz.backtest(
            dataset({"a": path}, altitudes={"a": alt}), "a", STEP, model=model
        ).forecasts
        for alt in (100 + path.real / 50 + np.arange(720) % 2, 0.0)
    )
    assert (hilly["alt"] - hilly["true_alt"]).abs().median() < 10
    assert "alt" not in flat


def test_a_horizon_between_steps_gets_a_step_that_fits(data):
    result = mobviz.backtest(data, "a", timedelta(minutes=45), model="stay")
    assert result.step == timedelta(minutes=22.5)


def test_a_copy_lends_no_history(data):
    without = data.select([user for user in data.users if user != "twin"])
    first, second = (mobviz.backtest(each, "a", STEP).forecasts for each in (data, without))
    pd.testing.assert_frame_equal(first, second)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"user": "nobody"}, "no user 'nobody'"),
        ({"user": "once"}, "too few fixes"),
        ({"horizon": 30}, "positive timedelta"),
        ({"horizon": -STEP}, "positive timedelta"),
        ({"horizon": timedelta(seconds=1)}, "a fix about every 30 min"),
        ({"horizon": timedelta(days=30)}, "too few positions 30 days apart"),
        ({"horizon": timedelta(days=9_999)}, "the most is"),
        ({"step": timedelta(minutes=20)}, "no multiple"),
        ({"model": "magic"}, "no model 'magic'"),
        ({"embedding": "paper"}, "setting of the"),
        ({"model": "nonlinear", "embedding": 3}, "The embedding must be"),
        ({"test_from": "soon"}, "not a date"),
        ({"test_from": 0.8}, "not a date"),
        ({"test_from": "2020-01-01"}, "too few fixes before"),
        ({"test_from": "2030-01-01"}, "no position from"),
        ({"partners": ["a"]}, "own partner"),
        ({"partners": ["twin"]}, "repeat those of a"),
        ({"user": "twin", "partners": ["a"]}, "repeat those of a"),
        ({"partners": ["b", "c", "d"]}, "at most 2"),
        ({"partners": ["late"]}, "never tracked at the same time"),
        ({"partners": 7}, "ids"),
        ({"partners_live": True}, "needs a partner"),
    ],
)
def test_what_cannot_be_forecast_says_why(data, arguments, cause):
    with pytest.raises(mobviz.InputError, match=cause):
        mobviz.backtest(data, **{"user": "a", "horizon": STEP, **arguments})


def test_a_track_keeps_few_of_many_fixes_and_the_same_positions(monkeypatch):
    monkeypatch.setattr("mobviz.forecasting.track._FIXES_AT_ONCE", 997)
    seconds = np.cumsum(np.random.default_rng(0).choice([1, 2, 900], 20_000, p=[0.5, 0.499, 0.001]))
    trace = Trace("a", "UTC", seconds.astype(float), 45 + seconds / 1e6, np.zeros(len(seconds)))
    step = timedelta(minutes=5)
    track, whole = Track.of(trace, step, LocalPlane(45, 0)), grid_of_fixes(trace.seconds, step)
    assert len(track.trace) <= 10 * len(whole.ticks) < len(trace) / 10
    np.testing.assert_array_equal(track.ticks, whole.ticks)
    np.testing.assert_array_equal(track.degrees_at(whole.ticks)[0], trace.lat[whole.rows])

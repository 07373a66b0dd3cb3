"""Changing data after an origin changes no forecast made at it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mobviz
from tests.forecasting.journeys import STEP, dataset, errands, noise, tick, with_gaps

LENGTH, SPLIT, AHEAD = 700, 560, 2
LEADER = errands(LENGTH + AHEAD, 1)
PATHS = {
    "follower": with_gaps(LEADER[:-AHEAD] + noise(LENGTH, 10, 2), (100, 120), (600, 605)),
    "leader": with_gaps(LEADER[AHEAD:], (300, 310), (640, 650)),
    "stranger": errands(LENGTH, 3),
    "latecomer": with_gaps(errands(LENGTH, 4), (0, SPLIT + 1)),
}
ALTITUDE = 200 + LEADER.real[:LENGTH] / 100
FORECAST = ["origin", "time", "lat", "lon", "radius_m", "alt"]
CHANGES = {
    "moved far away": lambda future: future * 50 + 3e6,
    "deleted": lambda future: future[:0],
    "much longer": lambda future: noise(2 * LENGTH, 5e5, 5),
}


def forecasts(paths, altitude, until, **settings):
    data = dataset(paths, altitudes={"follower": altitude})
    result = mobviz.backtest(
        data, "follower", AHEAD * STEP, test_from=tick(SPLIT), step=STEP, **settings
    )
    return result.forecasts.loc[result.forecasts["origin"] <= tick(until), FORECAST], result.summary


@pytest.mark.parametrize("company", ["single", "combined", "live"])
@pytest.mark.parametrize(
    ("model", "embedding"),
    [("auto", None), ("nonlinear", None), ("nonlinear", "paper"), ("linear", None), ("stay", None)],
)
@settings(derandomize=True, deadline=None, max_examples=4)
@given(origin=st.integers(SPLIT, LENGTH - 10), change=st.sampled_from(list(CHANGES)))
def test_the_future_changes_no_forecast(model, embedding, company, origin, change):
    live = company == "live"
    options = {"model": model, "embedding": embedding, "partners_live": live}
    options["partners"] = [] if company == "single" else ["leader"]
    changed = {}
    for user, path in PATHS.items():
        kept = origin + 1 + AHEAD * (live and user == "leader")
        changed[user] = np.concatenate([path[:kept], CHANGES[change](path[kept:])])
    lost_altitude = np.full(len(changed["follower"]), np.nan)
    lost_altitude[: origin + 1] = ALTITUDE[: origin + 1]

    before, summary = forecasts(PATHS, ALTITUDE, origin, **options)
    after, _ = forecasts(changed, lost_altitude, origin, **options)

    assert before["lat"].notna().any()
    if model == "auto" and company != "single":
        assert "so are used" in summary
    pd.testing.assert_frame_equal(before, after, check_exact=True)


def test_other_people_count_only_until_the_split():
    stranger = np.concatenate([PATHS["stranger"][:SPLIT], PATHS["follower"][SPLIT:]])
    before, _ = forecasts(PATHS, ALTITUDE, LENGTH)
    after, _ = forecasts(PATHS | {"stranger": stranger}, ALTITUDE, LENGTH)
    pd.testing.assert_frame_equal(before, after, check_exact=True)

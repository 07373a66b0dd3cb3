import numpy as np
import pandas as pd
import pytest

import mobviz
from mobviz.core.geodesy import distance_m
from mobviz.forecasting.gaps.companions import find_companions
from tests.forecasting.journeys import STEP, dataset, errands, noise, wander

COUNT = 2_500


def loner(seed):
    return {"a": wander(COUNT, seed)}


def shopper(seed):
    return {"a": errands(COUNT, seed)}


def herd(seed):
    return {name: wander(COUNT, seed) + noise(COUNT, 60, [seed, n]) for n, name in enumerate("abc")}


def herd_that_splits(seed):
    paths = herd(seed)
    paths["a"][COUNT // 2 :] = paths["a"][COUNT // 2] + wander(COUNT // 2, seed + 50)
    return paths


@pytest.mark.slow
@pytest.mark.parametrize("steps", [4, 16])
@pytest.mark.parametrize(
    ("make", "most"), [(loner, 1.01), (shopper, 1.0), (herd, 0.4), (herd_that_splits, 0.8)]
)
def test_regions_hold_80_percent_and_the_line_is_not_better(make, most, steps):
    tests = [mobviz.backtest_gaps(dataset(make(seed)), "a", steps * STEP) for seed in range(4)]
    fills = pd.concat([each.fills for each in tests])
    assert fills["error_m"].sum() < most * fills["line_error_m"].sum()
    assert (fills["error_m"] <= fills["radius_m"]).mean() == pytest.approx(0.8, abs=0.06)


def test_strangers_in_the_same_field_are_seldom_companions():
    paths = {f"s{n}": np.convolve(noise(604, 200, n), np.ones(5), "valid") for n in range(300)}
    data = dataset(paths)
    found = [find_companions(data, data.trace(f"s{n}"), STEP) for n in range(5)]
    assert sum(map(len, found)) <= 1  # of 1,495 pairs


@pytest.mark.slow
def test_regions_after_the_last_fix_hold_80_percent():
    held = []
    for seed in range(8):
        paths = herd(seed)
        data = dataset(paths | {"a": paths["a"][:-60]})
        fills = mobviz.fill_gaps(data, "a", after_last_fix=True)
        truth = dataset(paths).trace("a").take(slice(-60, None))
        error_m = distance_m(truth.lat, truth.lon, fills["lat"].to_numpy(), fills["lon"].to_numpy())
        held += list(error_m <= fills["radius_m"])
    assert np.mean(held) == pytest.approx(0.8, abs=0.07)

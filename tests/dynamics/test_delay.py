import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mutual_info_score

from mobviz import InsufficientData
from mobviz.dynamics import choose_delay
from tests.dynamics.systems import henon, linear, noisy


def test_curve_equals_scikit_learn_on_equal_bins():
    rng = np.random.default_rng(0)
    series = np.tanh(linear(4_000, rng))
    series[rng.random(len(series)) < 0.2] = np.nan
    bins = pd.cut(series[:, 1], 16, labels=False)
    curve = choose_delay(series).ami_by_component[:, 1]
    for lag in (1, 5, 40):
        both = np.isfinite(bins[lag:] + bins[:-lag])
        expected = mutual_info_score(bins[lag:][both].astype(int), bins[:-lag][both].astype(int))
        assert curve[lag - 1] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_a_noisy_wave_has_its_minimum_at_a_quarter_period(seed):
    wave = np.sin(2 * np.pi * np.arange(5_000) / 100.3)[:, None]
    found = choose_delay(noisy(wave, 0.4, np.random.default_rng(seed)))
    assert found.rule == "minimum"
    assert 20 <= found.steps <= 28


@pytest.mark.parametrize("memory", [0, 0.9, 0.98, 1])
def test_wiggles_of_a_fading_curve_are_no_minimum(memory):
    rng = np.random.default_rng(0)
    assert all(choose_delay(linear(3_000, rng, [1, -memory])).rule != "minimum" for _ in range(8))


def test_each_stand_in_rule_is_named():
    rng = np.random.default_rng(0)
    assert choose_delay(linear(4_000, rng, [1, -0.8])).rule == "plateau"
    assert choose_delay(linear(4_000, rng, [1, -0.95]), max_lag=15).rule == "decay"
    jumpy = choose_delay(henon(3_000))
    assert (jumpy.rule, jumpy.steps) == ("step", 1)
    drift = choose_delay(np.arange(1_000.0))
    assert (drift.rule, drift.steps) == ("longest", 50)


def test_too_few_consecutive_points_are_refused():
    series = np.arange(400.0)
    series[::2] = np.nan
    with pytest.raises(InsufficientData, match="directly follow"):
        choose_delay(series)

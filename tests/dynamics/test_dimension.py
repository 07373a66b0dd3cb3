import numpy as np
import pytest

from mobviz import InputError, InsufficientData, false_neighbors
from mobviz.dynamics.dimension import FalseNeighbors, FnnParameters
from tests.dynamics.systems import henon, linear, lorenz


def brute_force(series, delay, max_dim, theiler, ratio):
    low, high = np.nanmin(series, axis=0), np.nanmax(series, axis=0)
    x = (series - low) / (high - low)
    reach = np.nanstd(x, axis=0).min() / ratio
    tested, false = np.zeros((2, max_dim), int)
    for m in range(1, max_dim + 1):
        offsets = delay * np.arange(m + 1)
        rows = [i for i in range(len(x) - m * delay) if np.isfinite(x[i + offsets]).all()]
        rows = np.array(rows, dtype=int)
        vectors = x[rows[:, None] + offsets]
        for row, vector in zip(rows, vectors, strict=True):
            apart = np.abs(vectors - vector).max(axis=2)
            distance = apart[:, :m].max(axis=1)
            distance[(distance == 0) | (np.abs(rows - row) <= theiler)] = np.inf
            nearest = distance.argmin()
            if distance[nearest] <= reach:
                tested[m - 1] += 1
                false[m - 1] += apart[nearest, m] > ratio * distance[nearest]
    return tested, false


@pytest.mark.parametrize(
    ("components", "delay", "theiler", "ratio", "flaw"),
    [
        (1, 1, 0, 2, None),
        (2, 1, 5, 2, None),
        (2, 7, 7, 1.5, None),
        (3, 2, 2, 1, None),
        (1, 3, 3, 10, None),
        (2, 2, 2, 2, "gaps"),
        (2, 1, 1, 2, "ties"),
        (1, 300, 1, 2, None),
    ],
)
def test_counts_equal_brute_force(components, delay, theiler, ratio, flaw):
    rng = np.random.default_rng(delay)
    series = np.hstack([linear(1_100, rng, [1, -0.97]) for _ in range(2)])[:, :components]
    if flaw == "gaps":
        series[rng.random(len(series)) < 0.1] = np.nan
    if flaw == "ties":  # a lattice of 33 levels, on which every distance is exact
        series = np.rint(32 * (series - series.min(axis=0)) / np.ptp(series, axis=0))
    tested, false = brute_force(series, delay, 5, theiler, ratio)
    found = false_neighbors(series, delay=delay, max_dim=5, theiler=theiler, ratio=ratio)
    assert tested[0] > 100
    np.testing.assert_array_equal(found.tested, tested)
    np.testing.assert_allclose(found.fraction, false / np.where(tested, tested, np.nan))


def test_henon_needs_two_dimensions():
    assert false_neighbors(henon(5_000), delay=1, max_dim=6, ratio=10).dimension == 2


def test_lorenz_needs_three_at_its_own_delay():
    found = false_neighbors(lorenz(10_000), max_dim=6, ratio=10)
    assert 7 <= found.parameters.delay <= 10
    assert found.dimension == 3


def test_noise_has_no_dimension():
    found = false_neighbors(np.random.default_rng(0).normal(size=(3_000, 2)), delay=1)
    assert found.dimension is None
    assert found.tested[-1] == 0
    assert np.isnan(found.fraction[-1])


def test_no_dimension_is_chosen_from_too_few_points():
    fraction, embedding = np.array([0.9, 0.22, 0.0, 0.01]), FnnParameters(1, 4, 1, 2.0)
    assert FalseNeighbors(fraction, np.array([900, 300, 99, 3]), embedding).dimension is None
    assert FalseNeighbors(fraction, np.array([900, 300, 100, 3]), embedding).dimension == 3


def test_a_delay_longer_than_the_series_tests_nothing():
    assert not false_neighbors(henon(50), delay=60).tested.any()


@pytest.mark.parametrize(
    ("series", "settings", "cause"),
    [
        (henon(300), {"delay": 0}, "delay"),
        (henon(300), {"delay": 1.5}, "whole number"),
        (henon(300), {"max_dim": 10_000}, "max_dim"),
        (henon(300), {"theiler": -1}, "theiler"),
        (henon(300), {"ratio": np.nan}, "ratio"),
        (henon(300).T, {}, "shaped"),
        (["a", "b"], {}, "numbers"),
        ([0, np.inf, 1], {}, "infinite"),
        (np.arange(300_000), {}, "limit"),
    ],
)
def test_bad_arguments_are_named(series, settings, cause):
    with pytest.raises(InputError, match=cause):
        false_neighbors(series, **settings)


def test_a_constant_series_is_refused():
    with pytest.raises(InsufficientData, match="never changes"):
        false_neighbors(np.ones((500, 2)), delay=1)

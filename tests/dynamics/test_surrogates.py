import numpy as np
import pytest

from mobviz import InputError, InsufficientData, surrogate_test
from mobviz.dynamics.autoregression import Autoregression, _simulate, impute_gaps
from mobviz.dynamics.iaaft import iaaft
from mobviz.dynamics.random_walk import correlated_walks, could_be_a_walk
from mobviz.dynamics.surrogates import _sigma_of_each
from tests.dynamics import systems

QUICK = {"max_dim": 4, "n_surrogates": 19}


def test_surrogates_keep_values_spectra_and_cross_correlation():
    rng = np.random.default_rng(0)
    x = systems.noisy(systems.lorenz(2_001), 0.1, rng)[:, 0]
    series = np.column_stack([x, 100 * np.roll(x, 7) + 300 * rng.normal(size=len(x))])

    def amplitudes(each):
        return np.abs(np.fft.rfft(each - each.mean(axis=0), axis=0))

    def cross_correlation(each):
        a, b = ((each - each.mean(axis=0)) / each.std(axis=0)).T
        return [np.mean(a * np.roll(b, lag)) for lag in range(-50, 50)]

    for surrogate in iaaft(series, 4, rng):
        np.testing.assert_array_equal(np.sort(surrogate, axis=0), np.sort(series, axis=0))
        error = np.linalg.norm(amplitudes(surrogate) - amplitudes(series), axis=0)
        assert (error < 0.03 * np.linalg.norm(amplitudes(series), axis=0)).all()
        np.testing.assert_allclose(
            cross_correlation(surrogate), cross_correlation(series), atol=0.02
        )
        assert abs(np.corrcoef(surrogate[:, 0], x)[0, 1]) < 0.5


def test_imputed_gaps_keep_what_was_seen_and_are_as_rough_as_it():
    rng = np.random.default_rng(0)
    whole = systems.linear(5_000, rng, [1, -0.95])
    lost = rng.random(len(whole)) < 0.3
    ring = impute_gaps(np.where(lost[:, None], np.nan, whole), rng)
    np.testing.assert_array_equal(ring[: len(whole)][~lost], whole[~lost])
    steps = ring - np.roll(ring, 1, axis=0)
    np.testing.assert_allclose(steps.std(axis=0), np.diff(whole, axis=0).std(axis=0), rtol=0.04)


def test_sigma_is_each_series_against_all_the_others():
    fractions = np.random.default_rng(0).random((8, 3))
    for row, sigma in enumerate(_sigma_of_each(fractions, np.zeros(3))):
        others = np.delete(fractions, row, axis=0)
        expected = np.abs(fractions[row] - others.mean(axis=0)) / others.std(axis=0, ddof=1)
        np.testing.assert_allclose(sigma, expected)


def test_the_autoregression_is_recovered_through_gaps():
    rng = np.random.default_rng(0)
    series = systems.with_gaps(systems.random_walk(5_000, rng, persistence=0.6), rng)
    expected = np.vstack([1.6 * np.eye(2), -0.6 * np.eye(2)])
    np.testing.assert_allclose(Autoregression.fit(series).weights, expected, atol=0.05)


def test_an_explosive_fit_does_not_grow():
    growing = np.exp(np.arange(300) / 50)[:, None] + np.random.default_rng(0).normal(size=(300, 1))
    roots = np.roots([1, *-Autoregression.fit(growing).weights[:, 0]])
    assert np.abs(roots).max() == pytest.approx(1)


def test_the_simulation_is_the_recursion_begun_again_where_told():
    rng = np.random.default_rng(0)
    weights, shocks, series = (rng.normal(size=(rows, 2)) / 3 for rows in (6, 40, 40))
    begins = np.isin(np.arange(40), [0, 25])
    expected, past = [], []
    for shock, value, begin in zip(shocks, series, begins, strict=True):
        past = [value] * 3 if begin else [np.concatenate(past) @ weights + shock, *past[:2]]
        expected.append(past[0])
    _simulate(weights, shocks, series, begins)
    np.testing.assert_allclose(shocks, expected)


def test_the_seed_alone_decides_and_a_surrogate_keeps_the_values():
    series = np.exp(systems.linear(800, np.random.default_rng(0)))
    first, again = (surrogate_test(series, delay=1, **QUICK) for _ in range(2))
    np.testing.assert_array_equal(first.sigma, again.sigma)
    np.testing.assert_array_equal(np.sort(first.example, axis=0), np.sort(series, axis=0))
    assert surrogate_test(series, delay=1, **QUICK, rng=1).sigma[0] != first.sigma[0]


def test_a_series_with_no_two_values_in_a_row_can_be_tested():
    series = np.full((2_000, 1), np.nan)
    series[::2] = systems.henon(1_000)
    assert surrogate_test(series, delay=2, **QUICK).rejected


def test_rounded_coordinates_are_not_nonlinearity():
    rounded = (np.rint(3 * systems.linear(1_000, np.random.default_rng(k))) for k in range(30))
    assert sum(surrogate_test(each, delay=1, **QUICK).rejected for each in rounded) <= 5


def test_identical_components_can_be_tested():
    series = np.repeat(systems.henon(1_000), 2, axis=1)
    assert surrogate_test(series, delay=1, **QUICK).rejected


def test_too_little_to_test_is_said():
    with pytest.raises(InsufficientData, match="100 points"):
        surrogate_test(systems.henon(90), delay=1)
    with pytest.raises(InputError, match="n_surrogates"):
        surrogate_test(systems.henon(500), delay=1, n_surrogates=1)
    with pytest.raises(InputError, match="rng"):
        surrogate_test(systems.henon(500), delay=1, rng="seed")


def test_walks_keep_the_steps_and_turns_of_a_circle_in_any_units():
    angle = 2 * np.pi * np.arange(201) / 20
    circle = np.column_stack([np.cos(angle), np.sin(angle)])
    walk = correlated_walks(circle * [1, 100], 1, np.random.default_rng(0))[0] / [1, 100]
    steps = np.diff(walk @ [1, 1j])
    np.testing.assert_allclose(walk[0], circle[0])
    np.testing.assert_allclose(np.abs(steps), 2 * np.sin(np.pi / 20))
    np.testing.assert_allclose(np.angle(steps[1:] / steps[:-1]), np.pi / 10)


def test_only_a_track_that_strays_could_be_a_walk():
    rng = np.random.default_rng(0)
    walks = [systems.pearson_walk(500, rng, turning=0.6) for _ in range(50)]
    assert all(could_be_a_walk(systems.with_gaps(walk, rng), rng) for walk in walks)
    assert not could_be_a_walk(systems.linear(500, rng, [1, -0.5]), rng)
    assert not could_be_a_walk(walks[0][:, :1], rng)

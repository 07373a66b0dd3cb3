import numpy as np
import pytest

from mobviz import InputError, InsufficientData, surrogate_test
from mobviz.dynamics.bridging import close_ring
from mobviz.dynamics.significance import _sigma_of_each
from mobviz.dynamics.study import study_trace
from mobviz.dynamics.surrogates import iaaft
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


def test_bridges_keep_what_was_seen_and_are_as_rough_as_it():
    rng = np.random.default_rng(0)
    whole = systems.linear(5_000, rng, [1, -0.95])
    lost = rng.random(len(whole)) < 0.3
    ring = close_ring(np.where(lost[:, None], np.nan, whole), rng)
    np.testing.assert_array_equal(ring[: len(whole)][~lost], whole[~lost])
    steps = ring - np.roll(ring, 1, axis=0)
    np.testing.assert_allclose(steps.std(axis=0), np.diff(whole, axis=0).std(axis=0), rtol=0.04)


def test_sigma_is_each_series_against_all_the_others():
    fractions = np.random.default_rng(0).random((8, 3))
    for row, sigma in enumerate(_sigma_of_each(fractions, np.zeros(3))):
        others = np.delete(fractions, row, axis=0)
        expected = np.abs(fractions[row] - others.mean(axis=0)) / others.std(axis=0, ddof=1)
        np.testing.assert_allclose(sigma, expected)


@pytest.mark.parametrize("kind", ["plain", "squashed", "trace with gaps"])
def test_at_most_a_tenth_of_linear_series_are_rejected(kind):
    def is_rejected(seed):
        rng = np.random.default_rng([seed, len(kind)])
        series = systems.linear(700, rng)
        if kind == "trace with gaps":
            study = study_trace(systems.trace_with_gaps(series, rng), max_dim=4)
            return study.test(n_surrogates=19, rng=seed).rejected
        series = systems.squashed(series, rng) if kind == "squashed" else series
        return surrogate_test(series, delay=1, **QUICK, rng=seed).rejected

    assert sum(map(is_rejected, range(200))) <= 20


@pytest.mark.parametrize("system", [systems.henon, systems.lorenz])
@pytest.mark.parametrize("lost", [0, 0.15])
def test_noisy_chaos_is_rejected(system, lost):
    rng = np.random.default_rng(0)
    series = systems.noisy(system(3_000), 0.05, rng)
    series[rng.random(len(series)) < lost] = np.nan
    test = surrogate_test(series)
    assert test.p_value == 1 / 40
    assert np.nanmax(test.sigma) > 5


def test_the_seed_alone_decides_and_no_monotone_function_does():
    series = systems.linear(800, np.random.default_rng(0))
    first = surrogate_test(series, delay=1, **QUICK)
    again = surrogate_test(np.exp(series), delay=1, **QUICK)
    np.testing.assert_array_equal(first.sigma, again.sigma)
    np.testing.assert_array_equal(np.sort(again.example, axis=0), np.sort(np.exp(series), axis=0))
    assert surrogate_test(series, delay=1, **QUICK, rng=1).sigma[0] != first.sigma[0]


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

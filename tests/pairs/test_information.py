from datetime import timedelta

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import mutual_info_score

from mobviz.pairs.information import information
from mobviz.pairs.ranking import benjamini_hochberg
from mobviz.pairs.whereabouts import Whereabouts

HOUR = timedelta(hours=1)
MONDAY_TICK = 4 * 24


def pair(days, kinds, seed=0):
    """Two related hourly records, -1 where missing, which begin and end together."""
    rng = np.random.default_rng(seed)
    a = rng.integers(kinds, size=24 * days)
    b = np.where(rng.random(len(a)) < 0.1, a, rng.integers(kinds, size=len(a)))
    for each in (a, b):
        each[1:-1][rng.random(len(a) - 2) < 0.2] = -1
    return a, b


def measure(a, b, **options):
    located = {
        name: (np.flatnonzero(each >= 0) + MONDAY_TICK, each[each >= 0])
        for name, each in {"a": a, "b": b}.items()
    }
    return information(Whereabouts.of(located, HOUR), 0, 1, **options)


def slow_mi(a, b):
    both = (a >= 0) & (b >= 0)
    return mutual_info_score(a[both], b[both])


@pytest.mark.parametrize("kinds", [1, 2, 12, 500])
def test_mi_equals_scikit_learn(kinds):
    a, b = pair(20, kinds)
    found = measure(a, b, lag=np.array([0, 3, -5]))
    expected = [slow_mi(a, b), slow_mi(a[:-3], b[3:]), slow_mi(a[5:], b[:-5])]
    np.testing.assert_allclose(found.mi, expected, atol=1e-12)
    assert found.overlap[0] == ((a >= 0) & (b >= 0)).sum()


@pytest.mark.parametrize(
    ("days", "whole_days", "stride", "period"), [(9, 9, 1, 1), (23, 21, 1, 7), (52, 49, 7, 7)]
)
def test_the_null_equals_shifting_by_hand(days, whole_days, stride, period):
    a, b = pair(days, 8)
    found = measure(a, b)
    a, b = a[: 24 * whole_days], b[: 24 * whole_days]
    shifts = np.arange(stride, whole_days, stride)
    shifted = np.array([slow_mi(a, np.roll(b, -24 * shift)) for shift in shifts])
    in_phase = shifted[shifts % period == 0]
    if period == 1:  # Monday to the next Tuesday: seven workdays turn, the weekend is swapped
        by_day, workdays = b.reshape(-1, 24), [0, 1, 2, 3, 4, 7, 8]
        orders = [np.insert(np.roll(workdays, -turn), 5, [6, 5]) for turn in range(1, 7)]
        in_phase = np.array([slow_mi(a, by_day[order].ravel()) for order in orders])
    excess = slow_mi(a, b) - max(in_phase.mean(), shifted.mean() * (period == 1))
    t = excess / (shifted.std(ddof=1) * np.sqrt(1 + 1 / len(in_phase)))
    assert (found.shifts[0], found.shift_days[0]) == (len(shifts), period)
    assert found.excess_mi[0] == pytest.approx(excess)
    assert found.p_value[0] == pytest.approx(stats.t.sf(t, len(shifts) - 1))


def test_shifts_stay_within_the_common_period():
    a, b = pair(49, 8)
    longer = np.concatenate([b, pair(100, 8, seed=1)[0]])
    assert measure(a, longer).excess_mi == pytest.approx(measure(a, b).excess_mi)


def test_weeks_in_which_one_is_silent_are_left_out_of_the_shifts():
    a, b = pair(49, 8)
    silence = np.full(24 * 7 * 30, -1)
    apart = measure(*(np.insert(each, 24 * 14, silence) for each in (a, b)))
    assert apart.p_value == pytest.approx(measure(a, b).p_value)


def test_too_few_shifts_give_no_p_value_and_too_little_overlap_no_mi():
    assert np.isfinite(measure(*pair(6, 4)).p_value)
    few = measure(*pair(5, 4))
    assert np.isnan(few.p_value)
    assert np.isfinite(few.excess_mi)
    assert np.isnan(measure(*pair(2, 4)).mi)


def test_q_values_equal_scipy():
    p = np.random.default_rng(0).random(50) ** 3
    q = benjamini_hochberg(np.insert(p, 7, np.nan))
    np.testing.assert_allclose(q, np.insert(stats.false_discovery_control(p), 7, np.nan))

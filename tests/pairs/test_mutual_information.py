from collections import Counter
from datetime import timedelta
from math import log

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import mutual_info_score

from mobviz.core.geodesy import distance_m
from mobviz.pairs.mutual_information import Comparison
from mobviz.pairs.sequences import cell_of, centre_of
from mobviz.pairs.significance import benjamini_hochberg, dependence, robust_t_test
from tests.pairs.people import sequences

MONDAY_TICK = 4 * 24


def pair(days, kinds, seed=0):
    """Two related hourly records, -1 where missing, which begin and end together."""
    rng = np.random.default_rng(seed)
    a = rng.integers(kinds, size=24 * days)
    b = np.where(rng.random(len(a)) < 0.1, a, rng.integers(kinds, size=len(a)))
    for each in (a, b):
        each[1:-1][rng.random(len(a) - 2) < 0.2] = -1
    return a, b


def measure(a, b):
    located = [(np.flatnonzero(each >= 0) + MONDAY_TICK, each[each >= 0]) for each in (a, b)]
    return Comparison(sequences(located, timedelta(hours=1)), np.array([0]), np.array([1]))


def by_day(found, apart):
    return found.contrasts(apart, np.array([True])).by_day[:, 1:]


def slow_contrasts(a, b, apart):
    """Information and co-location by day, for whole days from a Monday, and the steps compared."""
    a, b = a.reshape(-1, 24), b.reshape(-1, 24)
    days = [d for d in range(len(a) - apart) if (d % 7 >= 5) == ((d + apart) % 7 >= 5)]
    rarity = [
        {x: -log(np.mean(each[each >= 0] == x)) for x in set(each[each >= 0])} for each in (a, b)
    ]
    found, compared = np.full((2, len(a)), np.nan), 0
    found[:, days] = 0
    for own, other in ((0, apart), (apart, 0)):
        seen = [
            (d, sign, x, y)
            for d in days
            for sign, shift in ((1, own), (-1, other))
            for x, y in zip(a[d + own], b[d + shift], strict=True)
            if min(x, y) >= 0
        ]
        joint, given = Counter(each[2:] for each in seen), Counter(each[2] for each in seen)
        compared += len(seen) / 2
        for d, sign, x, y in seen:
            found[0, d] += sign * (log(joint[x, y] / given[x]) + rarity[1][y])
            found[1, d] += sign * (x == y) * (rarity[0][x] + rarity[1][y])
    return found, compared


@pytest.mark.parametrize("kinds", [1, 2, 12, 500])
def test_mi_equals_scikit_learn(kinds):
    a, b = pair(20, kinds)
    found, both = measure(a, b), (a >= 0) & (b >= 0)
    assert found.mi[0] == pytest.approx(mutual_info_score(a[both], b[both]), abs=1e-12)
    assert found.overlap[0] == both.sum()


@pytest.mark.parametrize(("days", "kinds"), [(13, 3), (23, 8), (30, 200)])
def test_contrasts_equal_swapping_days_by_hand(days, kinds):
    a, b = pair(days, kinds)
    found, excess = measure(a, b), []
    for apart in (1, 7, 2):
        expected, compared = slow_contrasts(a, b, apart)
        np.testing.assert_allclose(by_day(found, apart), expected, atol=1e-8)
        excess.append(np.nansum(expected[0]) / compared)
    assert dependence(found).excess_mi[0] == pytest.approx(min(excess[:2]))


def test_days_that_only_one_has_change_nothing():
    a, b = pair(49, 8)
    longer = np.concatenate([b, pair(100, 8, seed=1)[0]])
    plain = dependence(measure(a, b))
    assert dependence(measure(a, longer)).excess_mi == pytest.approx(plain.excess_mi)
    silence = np.full(24 * 7 * 30, -1)
    apart = measure(*(np.insert(each, 24 * 14, silence) for each in (a, b)))
    assert dependence(apart).p_value == pytest.approx(plain.p_value)


def test_starting_and_stopping_together_is_no_agreement():
    routine = np.tile(np.arange(24) // 8, 12)
    routine[:15] = routine[-20:] = -1
    for apart in (1, 7, 2):
        assert np.nanmax(np.abs(by_day(measure(routine, routine), apart))) == 0


def test_too_few_days_give_no_p_value_and_too_little_overlap_no_mi():
    assert np.isfinite(dependence(measure(*pair(5, 4))).p_value)
    few = dependence(measure(*pair(4, 4)))
    assert np.isnan(few.p_value)
    assert np.isfinite(few.excess_mi)
    assert np.isnan(dependence(measure(*pair(2, 4))).excess_mi)


def test_the_robust_test_is_a_t_test_of_capped_contrasts():
    values = np.random.default_rng(0).normal(0.3, 1, 38)
    cap = np.quantile(np.abs(values), 0.6, method="lower")
    capped = np.clip(values, -cap, cap)
    error = stats.sem(capped) * np.sqrt(1.5)
    with_gaps = np.insert(values, [3, 20], np.nan)[None]
    assert robust_t_test(with_gaps)[0] == pytest.approx(stats.t.sf(capped.mean() / error, 37))
    weeks = np.split(capped, [8, 16, 23, 31])
    third = sorted(week.mean() for week in weeks)[-3]
    mean = sum(len(week) * min(week.mean(), third) for week in weeks) / 38
    assert robust_t_test(with_gaps, 2)[0] == pytest.approx(stats.t.sf(mean / error, 37))
    assert robust_t_test(np.array([[1, 1, 0, 1, 1, 0, 1.0]]))[0] == 2**-5


@pytest.mark.parametrize(("lat", "lon"), [(-33.9, 151.2), (64.1, -21.9), (-0.001, -0.001)])
def test_a_cell_holds_its_centre(lat, lon):
    assert distance_m(lat, lon, *centre_of(int(cell_of(lat, lon, 500)), 500)) < 500


def test_q_values_equal_scipy():
    p = np.random.default_rng(0).random(50) ** 3
    q = benjamini_hochberg(np.insert(p, 7, np.nan))
    np.testing.assert_allclose(q, np.insert(stats.false_discovery_control(p), 7, np.nan))

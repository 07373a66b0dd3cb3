"""Whether two individuals agree more on the same day than across days, and not by a few days.

Between independent individuals a contrast is as often negative as positive, provided that its two
days are alike. Neighboring days are alike unless the week has a timetable, and days a week apart
are alike unless habits change. A pair must therefore pass on both.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from mobviz.core.tables import Bools, Floats
from mobviz.pairs.mutual_information import Comparison, Contrasts
from mobviz.pairs.sequences import MIN_OVERLAP

SIGNIFICANT_Q = 0.05
FEWEST_CONTRASTS = 4

# Weather makes distant animals move alike, so evidence without meeting must be ten times as strong.
_ERROR_SHARES = np.array([[0.1], [0.9]])  # of information, and of being in the same cell or place
_CAPPED_ABOVE = 0.6  # the quantile of the contrasts' sizes at which they are winsorized
_SHARED_DAYS = 1.5  # each day is in two contrasts, which raises the variance of their mean so much
_WEEKS_DISTURBED = 2  # an unusual week is compared with the one before and the one after
_SHORT_DAYS = 42  # in fewer, one change of habit can disturb every week
_DOUBTED_P = 0.2  # larger ones are no evidence anyway, and are spared the closer look


@dataclass(frozen=True, eq=False)
class Dependence:
    """By pair, what habit leaves unexplained."""

    excess_mi: Floats  # above the better of the two accounts of habit; NaN without two like days
    p_value: Floats  # NaN where neither has enough contrasts
    daily: Contrasts
    weekly: Contrasts


def dependence(pairs: Comparison) -> Dependence:
    """Excess MI, and the test for moving in step."""
    is_tested = pairs.overlap >= MIN_OVERLAP
    daily, weekly = (pairs.contrasts(apart, is_tested) for apart in (1, 7))
    few_days, few_weeks = daily.counts < FEWEST_CONTRASTS, weekly.counts < FEWEST_CONTRASTS
    over_weeks = np.where(few_weeks, np.nan, weekly.totals[0] / weekly.steps)
    excess_mi = np.minimum(np.fmin(daily.totals[0] / daily.steps, over_weeks), pairs.mi)

    p = np.tile(np.where(few_days & few_weeks, np.nan, 1), (2, 1))
    is_ahead = ((daily.totals > 0) | few_days) & ((weekly.totals > 0) | few_weeks)
    may_pass = is_ahead.any(axis=0) & ~(few_days & few_weeks)
    by_day, by_week = (pairs.padded(each.by_day, may_pass) for each in (daily, weekly))
    p[:, may_pass] = np.fmax(robust_t_test(by_day), robust_t_test(by_week, _WEEKS_DISTURBED))
    p /= _ERROR_SHARES
    is_doubted = (p < _DOUBTED_P).any(axis=0) & (pairs.days < _SHORT_DAYS)
    if is_doubted.any():
        p[_is_habit(pairs, is_doubted, daily, weekly)] = 1
    return Dependence(excess_mi, np.minimum(p.min(axis=0), 1), daily, weekly)


def _is_habit(pairs: Comparison, is_doubted: Bools, daily: Contrasts, weekly: Contrasts) -> Bools:
    """(2, pairs): whether the contrasts all but vanish against each day's closest like day.

    With both a timetable and a change of habit, neighboring days differ and so do the weeks of a
    short record. Each day still has some like day, one, two or seven days before or after, that
    agrees with it as well as it does itself. For two who move in step, no other day does.
    """
    closest = np.full_like(daily.by_day, np.nan)
    for each in (daily, weekly, pairs.contrasts(2, is_doubted)):
        closest = np.fmin(closest, np.fmin(each.by_day, each.by_day.take(each.earlier, axis=1)))
    least, by_day, by_week = (
        _mean_over_days(pairs.padded(each, is_doubted))
        for each in (closest, daily.by_day, weekly.by_day)
    )
    is_habit = np.zeros((2, len(is_doubted)), bool)
    is_habit[:, is_doubted] = least < np.maximum(by_day / 5, by_week / 4)
    return is_habit


def robust_t_test(contrasts: Floats, weeks_capped: int = 0) -> Floats:
    """One-sided p-values that the winsorized mean along the last axis is above zero.

    Zeros say nothing either way, and are left out. The best `weeks_capped` weeks count for no more
    than the next best. Contrasts whose plain sum is not positive get 1, and too few get NaN.
    """
    is_known = np.isfinite(contrasts)
    values = np.where(is_known, contrasts, 0)
    p = np.where(is_known.sum(axis=-1) >= FEWEST_CONTRASTS, 1.0, np.nan)
    tested = (p == 1) & (values.sum(axis=-1) > 0)
    is_known, values = is_known[tested], values[tested]
    count = np.count_nonzero(values, axis=1)
    rank = values.shape[1] - count + ((count - 1) * _CAPPED_ABOVE).astype(np.int64)
    cap = np.take_along_axis(np.sort(np.abs(values)), rank[:, None], axis=1)
    values = np.clip(values, -cap, cap)
    total = _sum_over_days(values)
    squares = np.maximum(_sum_over_days(values**2) - total**2 / count, 0)
    if weeks_capped:
        total -= _surplus_of_best_weeks(values, is_known, weeks_capped)
    with np.errstate(divide="ignore", invalid="ignore"):
        t = total / np.sqrt(squares / (count - 1) * count * _SHARED_DAYS)
    # However alike the contrasts, that many could all be positive by luck.
    p[tested] = np.maximum(np.nan_to_num(stdtr(count - 1, -t), nan=1), 0.5**count)
    return p


def benjamini_hochberg(p: Floats, among: int | None = None) -> Floats:
    """The false discovery rate at which each test would pass. NaN is no test.

    Tests picked for looking good from `among` so many are corrected as if the rest had p = 1.
    """
    tested = np.argsort(p)[: np.isfinite(p).sum()]
    rates = np.minimum(p[tested] * (among or len(tested)) / np.arange(1, len(tested) + 1), 1)
    q = np.full(len(p), np.nan)
    q[tested] = np.minimum.accumulate(rates[::-1])[::-1]
    return q


def _sum_over_days(values: Floats) -> Floats:
    """Strictly in order, so that the padding for other pairs' days does not change the rounding."""
    return np.cumsum(values, axis=-1)[..., -1]


def _mean_over_days(values: Floats) -> Floats:
    """Of those that are known, and 0 for none."""
    return np.nansum(values, axis=-1) / np.maximum(np.isfinite(values).sum(axis=-1), 1)


def _surplus_of_best_weeks(values: Floats, is_known: Bools, best: int) -> Floats:
    """By row, what the best weeks add above the level of the next. A week is 7 or more in a row."""
    rows, count = len(values), is_known.sum(axis=1, keepdims=True)
    width = max(values.shape[1] // 7, best + 1)
    week = (is_known.cumsum(axis=1) - is_known) * (count // 7) // count
    slot = (np.arange(rows)[:, None] * width + week)[is_known]
    sums, sizes = (
        np.bincount(slot, each, rows * width).reshape(rows, width)
        for each in (values[is_known], None)
    )
    means = np.where(sizes > 0, sums / np.maximum(sizes, 1), -np.inf)
    level = np.where(count // 7 > best, np.sort(means)[:, [-best - 1]], np.inf)
    return (sizes * np.maximum(means - level, 0)).sum(axis=1)

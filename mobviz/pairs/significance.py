"""Whether two individuals agree more on the same day than across days, and not by a few days.

A contrast is their agreement on two days as recorded, less that with the days swapped for one of
them. Between independent individuals it is as often negative as positive, provided that the two
days are alike. Neighboring days are alike unless the week has a timetable, and days a week apart
are alike unless habits change. A pair must therefore pass on both.
"""

import numpy as np
from scipy.special import stdtr

from mobviz.core.tables import Floats

SIGNIFICANT_Q = 0.05
FEWEST_CONTRASTS = 4

# Weather makes distant animals move alike, so evidence without meeting must be ten times as strong.
_ERROR_SHARES = np.array([0.1, 0.9])  # of information, and of being in the same cell or place
_CAPPED_ABOVE = 0.6  # the quantile of the contrasts' sizes at which they are winsorized
_SHARED_DAYS = 1.5  # each day is in two contrasts, which raises the variance of their mean so much
_WEEKS_DISTURBED = 2  # an unusual week is compared with the one before and the one after


def dependence_p(contrasts: Floats) -> Floats:
    """(pairs,) p-values from (pairs, 2, 3, days) contrasts, which are NaN on days without one.

    The second axis is information and co-location. The third is the next day, the next week and
    the day after next. NaN where neither of the first two has enough contrasts.
    """
    daily, weekly, alternate = np.moveaxis(contrasts, 2, 0)
    p = np.fmax(robust_t_test(daily), robust_t_test(weekly, _WEEKS_DISTURBED))
    # In a short record one change of habit spoils every week. A timetable of alternate days then
    # still gives itself away, by explaining most of what the next day does not.
    doubted = (p < 1) & np.isfinite(alternate).any(axis=-1) & np.isfinite(daily).any(axis=-1)
    after_one, after_two = daily[doubted], alternate[doubted]
    least = np.maximum(np.nanmedian(after_one, axis=-1) / 2, np.nanmean(after_one, axis=-1) / 3)
    p[doubted] = np.where(np.nanmedian(after_two, axis=-1) >= least, p[doubted], 1)
    return np.minimum((p / _ERROR_SHARES).min(axis=1), 1)


def robust_t_test(contrasts: Floats, weeks_capped: int = 0) -> Floats:
    """One-sided p-values that the winsorized mean along the last axis is above zero.

    Zeros say nothing either way, and are left out. The best `weeks_capped` weeks count for no more
    than the next best. Contrasts whose plain sum is not positive get 1, and too few get NaN.
    """
    is_known = np.isfinite(contrasts)
    p = np.where(is_known.sum(axis=-1) >= FEWEST_CONTRASTS, 1.0, np.nan)
    tested = (p == 1) & (contrasts.sum(axis=-1, where=is_known) > 0)
    is_known = is_known[tested]
    values = np.where(is_known, contrasts[tested], 0)
    count = np.count_nonzero(values, axis=1)
    rank = values.shape[1] - count + ((count - 1) * _CAPPED_ABOVE).astype(np.int64)
    cap = np.take_along_axis(np.sort(np.abs(values)), rank[:, None], axis=1)
    values = np.clip(values, -cap, cap)
    total = sum_over_days(values)
    squares = np.maximum(sum_over_days(values**2) - total**2 / count, 0)
    if weeks_capped:
        total -= _surplus_of_best_weeks(values, is_known, weeks_capped)
    with np.errstate(divide="ignore", invalid="ignore"):
        t = total / np.sqrt(squares / (count - 1) * count * _SHARED_DAYS)
    # However alike the contrasts, that many could all be positive by luck.
    p[tested] = np.maximum(np.nan_to_num(stdtr(count - 1, -t), nan=1), 0.5**count)
    return p


def sum_over_days(values: Floats) -> Floats:
    """Strictly in order, so that the padding for other pairs' days does not change the rounding."""
    return np.nancumsum(values, axis=-1)[..., -1:].sum(axis=-1)


def benjamini_hochberg(p: Floats, among: int | None = None) -> Floats:
    """The false discovery rate at which each test would pass. NaN is no test.

    Tests picked for looking good from `among` so many are corrected as if the rest had p = 1.
    """
    tested = np.argsort(p)[: np.isfinite(p).sum()]
    rates = np.minimum(p[tested] * (among or len(tested)) / np.arange(1, len(tested) + 1), 1)
    q = np.full(len(p), np.nan)
    q[tested] = np.minimum.accumulate(rates[::-1])[::-1]
    return q


def _surplus_of_best_weeks(values: Floats, is_known: np.ndarray, best: int) -> Floats:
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

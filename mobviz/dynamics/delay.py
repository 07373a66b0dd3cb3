"""The embedding delay, from average mutual information (Fraser and Swinney 1986)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlogy

from mobviz.core.errors import InsufficientData
from mobviz.core.tables import Floats, Ints
from mobviz.dynamics.series import as_series, check_count, observed

Rule = Literal["minimum", "step", "plateau", "decay", "longest"]
RULES: dict[Rule, str] = {
    "minimum": "the first minimum of average mutual information",
    "step": "the shortest possible, since consecutive values are already unalike",
    "plateau": "the lag at which average mutual information levels off",
    "decay": "the first lag at which average mutual information falls to 1/e of its one-step value",
    "longest": "the longest lag tried",
}
LONGEST_LAG = 200

_MOST_BINS = 16
_PAIRS_PER_CELL = 10
_FEWEST_PAIRS = 30
_WIGGLE_ERRORS = 7
_FLOOR_ERRORS = 4


@dataclass(frozen=True, eq=False)
class Delay:
    """Entry k of a curve is for a lag of k + 1 steps, in nats; NaN where too few points pair up."""

    steps: int
    rule: Rule
    ami: Floats  # the mean over components, from which `steps` is read
    ami_by_component: Floats  # (lags, components)


def choose_delay(series: ArrayLike, *, max_lag: int | None = None) -> Delay:
    """The first minimum of average mutual information, or the stand-in that `rule` names.

    `series` is shaped (n,) or (n, components), with NaN in its gaps. Lags are counted in rows.
    """
    values = as_series(series)
    seen = observed(values)
    if max_lag is None:
        max_lag = usual_max_lag(int(seen.sum()))
    check_count("max_lag", max_lag, 1, 10_000)
    bins = int(np.clip(np.sqrt(seen.sum() / _PAIRS_PER_CELL), 2, _MOST_BINS))
    tables = np.stack([_lag_tables(column, bins, max_lag) for column in values.T], axis=1)
    pairs = tables[:, 0].sum(axis=(1, 2))
    if pairs[0] < _FEWEST_PAIRS:
        raise InsufficientData(
            f"Choosing a delay needs {_FEWEST_PAIRS} points that directly follow another, "
            f"and there are {pairs[0]}."
        )
    pairs = np.where(pairs >= _FEWEST_PAIRS, pairs, np.nan)
    curves = _information(tables) / pairs[:, None]
    ami = curves.mean(axis=1)
    # Between independent values, 2n times the estimate is chi-squared with (bins - 1)² degrees.
    bias, error = (bins - 1) ** 2 / (2 * pairs), (bins - 1) / (np.sqrt(2) * pairs)
    steps, rule = _read_delay(ami - bias, error)
    if rule != "minimum" and _is_jumpy(values):
        steps, rule = 1, "step"
    return Delay(steps, rule, ami, curves)


def usual_max_lag(points: int, longest: int = LONGEST_LAG) -> int:
    return min(max(points // 20, 2), longest)


def _lag_tables(column: Floats, bins: int, max_lag: int) -> Ints:
    """Joint counts, shaped (lags, bins, bins). A far journey goes in an end bin."""
    rows = np.flatnonzero(~np.isnan(column))
    values = column[rows]
    low, high = np.quantile(values, [0.1, 0.9])
    if high > low:
        values = np.clip(values, 1.5 * low - 0.5 * high, 1.5 * high - 0.5 * low)
    label = np.full(len(column) + max_lag, bins)
    label[rows] = np.minimum((values - values.min()) / np.ptp(values) * bins, bins - 1)
    now = label[rows] * (bins + 1)
    counts = [
        np.bincount(now + label[lag:].take(rows), minlength=bins * (bins + 1))
        for lag in range(1, max_lag + 1)
    ]
    return np.reshape(counts, (max_lag, bins, bins + 1))[..., :bins]


def _information(tables: Ints) -> Floats:
    """The number of pairs times their mutual information, over the last two axes."""

    def n_log_n(*summed: int) -> Floats:
        counts = tables.sum(axis=summed, keepdims=True)
        return xlogy(counts, counts).sum(axis=(-2, -1))

    return n_log_n() - n_log_n(-1) - n_log_n(-2) + n_log_n(-2, -1)


def _is_jumpy(series: Floats) -> bool:
    """Whether autocorrelation falls below 1/e within a step, as in an iterated map."""
    jumps = np.nanmean(np.diff(series, axis=0) ** 2, axis=0) / np.nanvar(series, axis=0)
    return bool(1 - jumps.mean() / 2 < 1 / np.e)


def _read_delay(curve: Floats, error: Floats) -> tuple[int, Rule]:
    last = int(np.flatnonzero(np.isfinite(curve))[-1]) + 1
    decayed = np.flatnonzero(curve <= np.maximum(curve[0] / np.e, error))
    memory = int(decayed[0]) + 1 if len(decayed) else last
    floor = np.nanargmin(curve)
    height = curve - curve[floor]

    # Once a curve has faded to its floor it dips by chance, and more so the longer its memory.
    # So a dip counts only if it stands clear of that floor, or the curve climbs clear of it again.
    wiggle = _WIGGLE_ERRORS * error * np.sqrt(memory)
    climbs = (curve - np.fmin.accumulate(curve) > wiggle).any()
    dip = _first_lasting_dip(curve[:last])
    if dip and (climbs or height[dip - 1] > wiggle[dip - 1]):
        return dip, "minimum"
    level_from = int(np.argmax(height <= _FLOOR_ERRORS * error[floor])) + 1
    if 2 * level_from <= last:
        return level_from, "plateau"
    return memory, "decay" if len(decayed) else "longest"


def _first_lasting_dip(curve: Floats) -> int | None:
    """The first lag that the curve does not undercut for half as long again."""
    for lag in range(1, len(curve)):
        ahead = curve[lag : lag + max(lag // 2, 2)]
        if (
            len(ahead) >= lag // 2
            and np.isfinite(curve[lag - 1])
            and not any(ahead < curve[lag - 1])
        ):
            return lag
    return None

"""The embedding delay, from average mutual information (Fraser and Swinney 1986)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlogy

from mobviz.dynamics.series import as_series, check_count, observed
from mobviz.errors import InsufficientData
from mobviz.tables import Floats, Ints

Rule = Literal["minimum", "decay", "longest"]
RULES: dict[Rule, str] = {
    "minimum": "the first minimum of average mutual information",
    "decay": "the first lag at which average mutual information falls to 1/e of its one-step value",
    "longest": "the longest lag tried",
}
LONGEST_LAG = 200

_MOST_BINS = 16
_PAIRS_PER_CELL = 10
_FEWEST_PAIRS = 30
_RISE_SHARE = 0.05
_RISE_ERRORS = 4


@dataclass(frozen=True, eq=False)
class Delay:
    """Entry k of a curve is for a lag of k + 1 steps, in nats; NaN where too few points pair up."""

    steps: int
    rule: Rule
    ami: Floats  # the mean over components, from which `steps` is read
    ami_by_component: Floats  # (lags, components)


def choose_delay(series: ArrayLike, *, max_lag: int | None = None) -> Delay:
    """The first minimum of average mutual information, or the stand-in that `rule` names."""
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
    return Delay(steps, rule, ami, curves)


def usual_max_lag(points: int, longest: int = LONGEST_LAG) -> int:
    return min(max(points // 20, 2), longest)


def _lag_tables(column: Floats, bins: int, max_lag: int) -> Ints:
    """Joint counts, shaped (lags, bins, bins). Bins of equal share shrug off a far journey."""
    rows = np.flatnonzero(~np.isnan(column))
    edges = np.quantile(column[rows], np.arange(1, bins) / bins)
    # Counting from both sides gives a much repeated value, such as a home, a bin of its own.
    sides = np.searchsorted(edges, column[rows]) + np.searchsorted(edges, column[rows], "right")
    label = np.full(len(column) + max_lag, bins)
    label[rows] = (sides + 1) // 2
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


def _read_delay(curve: Floats, error: Floats) -> tuple[int, Rule]:
    """A valley counts only once the curve climbs out of it by more than a wiggle."""
    lowest = np.fmin.accumulate(curve)
    wiggle = _RISE_SHARE * lowest + _RISE_ERRORS * error
    climbed = np.flatnonzero(curve - lowest > wiggle)
    if len(climbed):
        # Dips along a flat floor differ only by chance, so the first of them is the minimum.
        valley = curve[: climbed[0] + 1]
        floor = np.nanargmin(valley)
        is_dip = ~(valley[1:] < valley[:-1]) & (valley[:-1] <= valley[floor] + wiggle[floor] / 2)
        return int(is_dip.argmax()) + 1, "minimum"
    decayed = np.flatnonzero(curve <= np.maximum(curve[0] / np.e, _RISE_ERRORS * error))
    if len(decayed):
        return int(decayed[0]) + 1, "decay"
    return int(np.flatnonzero(np.isfinite(curve))[-1]) + 1, "longest"

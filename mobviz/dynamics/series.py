"""Series with gaps: shape (n, components), evenly spaced, NaN where nothing was observed."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from mobviz.core.errors import InputError, InsufficientData
from mobviz.core.tables import Bools, Floats, Ints

MOST_COMPONENTS = 10
MOST_POINTS = 250_000


def as_series(series: ArrayLike) -> Floats:
    """A checked copy. A row that lacks any component is missing as a whole."""
    try:
        values = np.array(series, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"The series must hold numbers: {error}") from error
    if values.ndim == 1:
        values = values[:, None]
    if values.ndim != 2 or not 1 <= values.shape[1] <= MOST_COMPONENTS:
        raise InputError(
            f"The series must be shaped (n, components), with at most {MOST_COMPONENTS} "
            f"components, not {values.shape}."
        )
    if np.isinf(values).any():
        raise InputError("The series holds an infinite value. Mark missing values as NaN.")
    seen = ~np.isnan(values).any(axis=1)
    values[~seen] = np.nan
    if seen.sum() > MOST_POINTS:
        raise InputError(f"The series has {seen.sum():,} points; the limit is {MOST_POINTS:,}.")
    if seen.sum() < 2:
        raise InsufficientData("The series needs at least two points.")
    constant = np.flatnonzero(np.ptp(values[seen], axis=0) == 0)
    if len(constant):
        raise InsufficientData(f"Column {constant[0]} of the series never changes.")
    return values


def observed(series: Floats) -> Bools:
    return ~np.isnan(series[:, 0])


def to_normal_scores(series: Floats, rng: np.random.Generator) -> Floats:
    """Each value replaced by the standard normal quantile of its rank.

    Equal values are ranked at random: the steps of rounded coordinates would read as nonlinearity.
    """
    scores = np.full_like(series, np.nan)
    for column, values in enumerate(series.T):
        rows = rng.permutation(np.flatnonzero(observed(series)))
        rising = rows[np.argsort(values[rows], kind="stable")]
        scores[rising, column] = ndtri((np.arange(len(rows)) + 0.5) / len(rows))
    return scores


def spread_out(ticks: np.ndarray, values: Floats, longest_gap: int) -> tuple[Floats, np.ndarray]:
    """The series of values seen at these rising ticks, and the row that each value takes.

    Gaps are cut down to `longest_gap` rows. No lag up to that length can tell the difference.
    """
    rows = np.cumsum(np.minimum(np.diff(ticks, prepend=ticks[0]), longest_gap + 1))
    series = np.full((rows[-1] + 1, values.shape[1]), np.nan)
    series[rows] = values
    return series, rows


def spread_evenly(values: Ints, most: int) -> Ints:
    """At most so many of the values, at equal strides from the first to the last."""
    return values[np.linspace(0, len(values) - 1, min(most, len(values))).astype(np.int64)]


def check_count(name: str, value: object, lowest: int, highest: float = np.inf) -> None:
    if not isinstance(value, Integral) or not lowest <= int(value) <= highest:
        limits = f"{lowest} or more" if highest == np.inf else f"from {lowest} to {highest:,}"
        raise InputError(f"{name} must be a whole number, {limits}, not {value!r}.")

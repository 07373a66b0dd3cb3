"""False nearest neighbours (Kennel et al. 1992), counted as TISEAN counts them."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from mobviz.core.errors import InputError
from mobviz.core.tables import Floats, Ints
from mobviz.dynamics.delay import choose_delay
from mobviz.dynamics.nearest import UNIT, Vectors
from mobviz.dynamics.series import as_series, check_count, observed
from mobviz.runtime.parallel import Progress, thread_map

FEW_FALSE = 0.05
FEWEST_TESTED = 100
DEFAULT_MAX_DIM = 20
DEFAULT_RATIO = 2.0
MOST_DELAYS = 100

_ROWS_PER_TASK = 1_024


@dataclass(frozen=True)
class Embedding:
    """How false neighbours are counted. Delay and Theiler window are in steps."""

    delay: int
    max_dim: int
    theiler: int
    ratio: float

    @classmethod
    def checked(
        cls, series: Floats, delay: int | None, max_dim: int, theiler: int | None, ratio: float
    ) -> "Embedding":
        delay = choose_delay(series).steps if delay is None else delay
        theiler = delay if theiler is None else theiler
        check_count("delay", delay, 1, 10**9)
        check_count("max_dim", max_dim, 1, MOST_DELAYS)
        check_count("theiler", theiler, 0, 10**9)
        if not (isinstance(ratio, Real) and 1 <= float(ratio) < np.inf):
            raise InputError(f"ratio must be a number, 1 or more, not {ratio!r}.")
        return cls(int(delay), int(max_dim), int(theiler), float(ratio))


@dataclass(frozen=True, eq=False)
class FalseNeighbors:
    """Entry m - 1 is for m delays per component. `fraction` is NaN where nothing was tested."""

    fraction: Floats
    tested: Ints
    embedding: Embedding

    @property
    def dimension(self) -> int | None:
        """The first m with under 5% false among 100 or more points tested, if there is one."""
        enough = np.flatnonzero((self.fraction < FEW_FALSE) & (self.tested >= FEWEST_TESTED))
        return int(enough[0]) + 1 if len(enough) else None


def false_neighbors(
    series: ArrayLike,
    *,
    delay: int | None = None,
    max_dim: int = DEFAULT_MAX_DIM,
    theiler: int | None = None,
    ratio: float = DEFAULT_RATIO,
    progress: Progress | None = None,
) -> FalseNeighbors:
    """The share of nearest neighbours that one more delay pulls `ratio` times further apart.

    `series` is shaped (n, components), with NaN in its gaps. The delay defaults to the first
    minimum of average mutual information, and the Theiler window to one delay.
    """
    values = as_series(series)
    embedding = Embedding.checked(values, delay, max_dim, theiler, ratio)
    depth = vector_depth(values, embedding)
    rows = np.flatnonzero(depth)
    counts = np.zeros((2, embedding.max_dim), np.int64)
    if len(rows):
        search = NeighborSearch(values, depth, embedding)
        tasks = np.array_split(rows, len(rows) // _ROWS_PER_TASK + 1)
        counts = np.sum(thread_map(search.count, tasks, progress), axis=0)
    return FalseNeighbors(share_false(counts), counts[0], embedding)


class NeighborSearch:
    """Counts false neighbours in one series, for any choice of its rows."""

    def __init__(self, series: Floats, depth: Ints, embedding: Embedding) -> None:
        real = np.ascontiguousarray(series[observed(series)].T)
        low, span = real.min(axis=1), np.ptp(real, axis=1)
        self._vectors = Vectors.of((series - low) / span, depth, embedding.delay, embedding.max_dim)
        self._reach = int((real.std(axis=1) / span).min() / embedding.ratio * UNIT)
        self._embedding = embedding

    def count(self, rows: Ints) -> Ints:
        """Shape (2, m): points tested, and those found false."""
        theiler, ratio = self._embedding.theiler, self._embedding.ratio
        return self._vectors.count_false(rows, theiler, self._reach, ratio)


def vector_depth(series: Floats, embedding: Embedding) -> Ints:
    """At each row, the most delays for which the vector and the delay after it were observed."""
    seen = observed(series)
    depth, unbroken = np.zeros(len(seen), np.int64), seen
    for m in range(1, embedding.max_dim + 1):
        later = seen[m * embedding.delay :]
        unbroken = unbroken[: len(later)] & later
        depth[: len(later)] += unbroken
    return depth


def share_false(counts: Ints) -> Floats:
    tested, false = counts
    return false / np.where(tested, tested, np.nan)

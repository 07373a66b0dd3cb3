"""The embedding dimension, by false nearest neighbours (Kennel et al. 1992)."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from mobviz.core.errors import InputError
from mobviz.core.tables import Floats, Ints
from mobviz.dynamics.delay import choose_delay
from mobviz.dynamics.neighbor_search import FnnParameters, NeighborSearch
from mobviz.dynamics.series import as_series, check_count
from mobviz.runtime.parallel import Progress, thread_map

FEW_FALSE = 0.05
FEWEST_TESTED = 100
DEFAULT_MAX_DIM = 20
DEFAULT_RATIO = 2.0
MOST_DELAYS = 100

_ROWS_PER_TASK = 1_024


@dataclass(frozen=True, eq=False)
class FalseNeighbors:
    """Entry m - 1 is for m delays per component. `fraction` is NaN where nothing was tested."""

    fraction: Floats
    tested: Ints
    parameters: FnnParameters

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

    Counted as TISEAN's `false_nearest` counts them.

    Parameters
    ----------
    series : array of shape (n,) or (n, components)
        Evenly spaced values, with NaN in the gaps.
    delay : int, optional
        In rows. By default the first minimum of average mutual information.
    max_dim : int
        The most delays per component.
    theiler : int, optional
        Rows this close in time are not neighbours. By default one delay.
    ratio : float
        A neighbour is false if the next delay puts it this many times further away.

    Returns
    -------
    FalseNeighbors
        `fraction` and `tested`, each of shape (max_dim,), and `dimension`.
    """
    values = as_series(series)
    parameters = checked_parameters(values, delay, max_dim, theiler, ratio)
    depth = parameters.depth(values)
    rows = np.flatnonzero(depth)
    counts = np.zeros((2, parameters.max_dim), np.int64)
    if len(rows):
        search = NeighborSearch(values, depth, parameters)
        tasks = np.array_split(rows, len(rows) // _ROWS_PER_TASK + 1)
        counts = np.sum(thread_map(search.count, tasks, progress), axis=0)
    return FalseNeighbors(share_false(counts), counts[0], parameters)


def checked_parameters(
    series: Floats, delay: int | None, max_dim: int, theiler: int | None, ratio: float
) -> FnnParameters:
    delay = choose_delay(series).steps if delay is None else delay
    theiler = delay if theiler is None else theiler
    check_count("delay", delay, 1, 10**9)
    check_count("max_dim", max_dim, 1, MOST_DELAYS)
    check_count("theiler", theiler, 0, 10**9)
    if not (isinstance(ratio, Real) and 1 <= float(ratio) < np.inf):
        raise InputError(f"ratio must be a number, 1 or more, not {ratio!r}.")
    return FnnParameters(int(delay), int(max_dim), int(theiler), float(ratio))


def share_false(counts: Ints) -> Floats:
    tested, false = counts
    return false / np.where(tested, tested, np.nan)

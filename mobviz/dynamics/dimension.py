"""The embedding dimension, by false nearest neighbours (Kennel et al. 1992)."""

import math
from dataclasses import astuple, dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.fft import next_fast_len

from mobviz.core.errors import InputError
from mobviz.core.tables import Floats, Ints
from mobviz.dynamics.delay import choose_delay
from mobviz.dynamics.series import as_series, check_count, observed
from mobviz.runtime.kernels import kernel
from mobviz.runtime.parallel import Progress, thread_map

Coordinates = NDArray[np.int32]

FEW_FALSE = 0.05
FEWEST_TESTED = 100
DEFAULT_MAX_DIM = 20
DEFAULT_RATIO = 2.0
MOST_DELAYS = 100

_ROWS_PER_TASK = 1_024
_UNIT = 2**29  # a component's whole range
_FAR = 2**31 - 1  # a missing value, out of reach of any real one
_BLOCK = 128
_SLICES_PER_AXIS = 5  # with fewer, a box is too wide to rule anything out


@dataclass(frozen=True)
class FnnParameters:
    """How false nearest neighbours are counted. Delay and Theiler window are in steps."""

    delay: int
    max_dim: int
    theiler: int
    ratio: float

    @classmethod
    def checked(
        cls, series: Floats, delay: int | None, max_dim: int, theiler: int | None, ratio: float
    ) -> "FnnParameters":
        delay = choose_delay(series).steps if delay is None else delay
        theiler = delay if theiler is None else theiler
        check_count("delay", delay, 1, 10**9)
        check_count("max_dim", max_dim, 1, MOST_DELAYS)
        check_count("theiler", theiler, 0, 10**9)
        if not (isinstance(ratio, Real) and 1 <= float(ratio) < np.inf):
            raise InputError(f"ratio must be a number, 1 or more, not {ratio!r}.")
        return cls(int(delay), int(max_dim), int(theiler), float(ratio))

    def depth(self, series: Floats) -> Ints:
        """At each row, the most delays for which the vector and its next delay were observed."""
        seen = observed(series)
        depth, unbroken = np.zeros(len(seen), np.int64), seen
        for m in range(1, self.max_dim + 1):
            later = seen[m * self.delay :]
            unbroken = unbroken[: len(later)] & later
            depth[: len(later)] += unbroken
        return depth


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
    parameters = FnnParameters.checked(values, delay, max_dim, theiler, ratio)
    depth = parameters.depth(values)
    rows = np.flatnonzero(depth)
    counts = np.zeros((2, parameters.max_dim), np.int64)
    if len(rows):
        search = NeighborSearch(values, depth, parameters)
        tasks = np.array_split(rows, len(rows) // _ROWS_PER_TASK + 1)
        counts = np.sum(thread_map(search.count, tasks, progress), axis=0)
    return FalseNeighbors(share_false(counts), counts[0], parameters)


def share_false(counts: Ints) -> Floats:
    tested, false = counts
    return false / np.where(tested, tested, np.nan)


class NeighborSearch:
    """Each delay vector's nearest neighbour in the maximum norm, for every dimension in one pass.

    That distance only grows as delays are added, so one running maximum serves every dimension.
    Candidates sit in blocks of like vectors, and a block's bounding box says how many delays deep,
    if at all, it is worth reading. Each component is scaled to [0, 1] and held in integers, which
    compare exactly and vectorise well.
    """

    def __init__(self, series: Floats, depth: Ints, parameters: FnnParameters) -> None:
        self._depth, self._parameters = np.minimum(depth, parameters.max_dim), parameters
        columns = np.ascontiguousarray(series.T)
        real = columns.compress(observed(series), axis=1)
        low, span = real.min(axis=1, keepdims=True), np.ptp(real, axis=1, keepdims=True)
        self._reach = int((real.std(axis=1) / span[:, 0]).min() / parameters.ratio * _UNIT)
        scaled = np.fmax((columns - low) / span, 0)  # gaps become 0, and are never compared
        self._points = np.rint(scaled * _UNIT).astype(np.int32)  # (components, n)
        delay, max_dim = parameters.delay, parameters.max_dim
        self._members = _group_alike(self._points, depth, delay)

        rows = self._members.astype(np.int64)
        depths = depth[rows]
        self._blocks = np.empty((max_dim, len(self._points), *rows.shape), np.int32)
        self._boxes = np.empty((max_dim, 2, len(self._points), len(rows)), np.int32)
        for m in range(max_dim):
            values = self._points.take(rows + m * delay, axis=1, mode="clip") * (m < depths)
            self._blocks[m] = values | np.int32(_FAR) * (m >= depths)
            self._boxes[m] = self._blocks[m].min(axis=2), values.max(axis=2)

    def count(self, rows: Ints) -> Ints:
        """Shape (2, m): how many of these rows have a neighbour within reach, and a false one."""
        delay, max_dim, theiler, ratio = astuple(self._parameters)
        best = np.full((len(rows), max_dim), self._reach << 32 | _FAR)
        # Made here, since a kernel that allocates takes longer to compile.
        scratch = np.empty((3, max(len(self._members), _BLOCK)), np.int32)
        index = self._points, self._depth, self._members, self._blocks, self._boxes
        _find_nearest(*index, delay, np.int32(theiler), rows, best, *scratch)
        row, m = np.nonzero(best & _FAR != _FAR)
        found, ahead = best[row, m], (m + 1) * delay
        own, other = (self._points.take(at + ahead, axis=1) for at in (rows[row], found & _FAR))
        is_false = np.abs(own - other).max(axis=0) > ratio * (found >> 32)
        return np.stack([np.bincount(each, minlength=max_dim) for each in (m, m[is_false])])


def _group_alike(points: Coordinates, depth: Ints, delay: int) -> Coordinates:
    """Rows in k-d order: each round cuts every group along its widest coordinate."""
    rows = np.flatnonzero(depth)
    count = next_fast_len(-(-len(rows) // _BLOCK), real=True)  # its factors are 2, 3 and 5
    rows = rows[np.arange(count * _BLOCK) * len(rows) // (count * _BLOCK)]  # repeats do no harm
    delays = max(round(math.log(count, _SLICES_PER_AXIS) / len(points)), 1)
    ahead = [rows + np.minimum(k, depth[rows]) * delay for k in range(delays)]
    axes = np.array([column[each] for each in ahead for column in points])
    order = np.arange(len(rows))[None]
    for factor in (5, 3, 2):
        while count % factor == 0:
            sample = order[:, :: order.shape[1] // 16]
            widest = axes[:, sample].astype(np.float32).var(axis=2).argmax(axis=0)
            along = axes.take(order + widest[:, None] * len(rows)).astype(np.int64)
            order = np.sort(along << 32 | order) & 0xFFFFFFFF
            order, count = order.reshape(len(order) * factor, -1), count // factor
    return rows[order].astype(np.int32)


@kernel
def _find_nearest(
    points: Coordinates,
    depth: Ints,
    members: Coordinates,
    blocks: Coordinates,
    boxes: Coordinates,
    delay: int,
    theiler: int,
    rows: Ints,
    best: Ints,
    to_box: Coordinates,
    worth: Coordinates,
    running: Coordinates,
) -> None:
    """Lower `best`, shaped (rows, m), to each nearest neighbour's distance << 32 | row.

    Numba widens all arithmetic to 64 bits; the casts back let twice as many lanes run at once.
    """
    components, n_blocks, far, lead = len(points), len(members), np.int32(_FAR), 0
    for at in range(len(rows)):
        # What followed the last row's neighbour is likely near this row: a tight start.
        row, to_hint = rows[at], 0
        hinted = depth[row + lead] if 0 <= row + lead < len(depth) and abs(lead) > theiler else 0
        for block in range(n_blocks):
            to_box[block] = worth[block] = 0
        for m in range(depth[row]):
            for c in range(components):
                x = points[c, row + m * delay]
                if m < hinted:
                    to_hint = max(to_hint, abs(x - points[c, row + lead + m * delay]))
                for block in range(n_blocks):
                    below, above = boxes[m, 0, c, block] - x, x - boxes[m, 1, c, block]
                    to_box[block] = max(to_box[block], max(np.int32(below), np.int32(above)))
            if m < hinted and to_hint:
                best[at, m] = min(best[at, m], to_hint << 32 | _FAR)
            limit = np.int32(best[at, m] >> 32)
            for block in range(n_blocks):
                worth[block] = np.int32(m + 1) if to_box[block] <= limit else worth[block]

        found_at = 0
        for block in range(n_blocks):
            if not worth[block]:
                continue
            loosest = 0
            for m in range(worth[block]):
                loosest = max(loosest, best[at, m] >> 32)
            for lane in range(_BLOCK):
                lag = np.int32(members[block, lane] - row)
                running[lane] = far if -theiler <= lag <= theiler else 0
            for m in range(worth[block]):
                for c in range(components):
                    x, closest = points[c, row + m * delay], far
                    for lane in range(_BLOCK):
                        apart = np.int32(blocks[m, c, block, lane] - x)
                        distance = max(running[lane], max(apart, np.int32(-apart)))
                        running[lane], closest = distance, min(closest, distance)
                if closest > loosest:
                    break
                nearest = best[at, m]
                if closest <= nearest >> 32:
                    for lane in range(_BLOCK):
                        key = np.int64(running[lane]) << 32 | members[block, lane]
                        nearest = min(nearest, key if running[lane] else _FAR << 32)
                    best[at, m] = nearest
                    if m >= found_at and nearest & _FAR != _FAR:
                        found_at, lead = m, (nearest & _FAR) - row

"""Each delay vector's nearest neighbour in the maximum norm, for every dimension in one pass.

That distance only grows as delays are added, so one running maximum serves every dimension.
Candidates sit in blocks of like vectors, and a block's bounding box says how many delays deep, if
at all, it is worth reading. Coordinates are integers: they compare exactly and vectorise well.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.fft import next_fast_len

from mobviz.core.tables import Floats, Ints
from mobviz.dynamics.series import observed
from mobviz.runtime.kernels import kernel

Coordinates = NDArray[np.int32]

_UNIT = 2**29  # a component's whole range
_FAR = 2**31 - 1  # a missing value, out of reach of any real one
_BLOCK = 64
_SORTING_DELAYS = 4


@dataclass(frozen=True)
class FnnParameters:
    """How false nearest neighbours are counted. Delay and Theiler window are in steps."""

    delay: int
    max_dim: int
    theiler: int
    ratio: float

    def depth(self, series: Floats) -> Ints:
        """At each row, the most delays for which the vector and its next delay were observed."""
        seen = observed(series)
        depth, unbroken = np.zeros(len(seen), np.int64), seen
        for m in range(1, self.max_dim + 1):
            later = seen[m * self.delay :]
            unbroken = unbroken[: len(later)] & later
            depth[: len(later)] += unbroken
        return depth


class NeighborSearch:
    """The delay vectors of one series, with each component scaled to [0, 1]."""

    def __init__(self, series: Floats, depth: Ints, parameters: FnnParameters) -> None:
        real = np.ascontiguousarray(series[observed(series)].T)
        low, span = real.min(axis=1), np.ptp(real, axis=1)
        coordinates = np.rint(np.nan_to_num((series - low) / span) * _UNIT).astype(np.int32)
        delay, max_dim, components = parameters.delay, parameters.max_dim, series.shape[1]
        members = _group_alike(coordinates, depth, delay, min(max_dim, _SORTING_DELAYS))
        blocks = np.empty((len(members), max_dim, components, _BLOCK), np.int32)
        boxes = np.empty((max_dim, components, 2, len(members)), np.int32)
        self._index = coordinates, depth, delay, members, blocks, boxes
        _fill_blocks(*self._index)
        self._reach = int((real.std(axis=1) / span).min() / parameters.ratio * _UNIT)
        self._parameters, self._n_blocks = parameters, len(members)

    def count(self, rows: Ints) -> Ints:
        """Shape (2, m): how many of these rows have a neighbour within reach, and a false one."""
        theiler, ratio = self._parameters.theiler, self._parameters.ratio
        max_dim, n_blocks = self._parameters.max_dim, self._n_blocks
        counts = np.zeros((2, max_dim), np.int64)
        # Made here, since a kernel that allocates takes longer to compile.
        sizes = max_dim, max_dim, max_dim, n_blocks, n_blocks, _BLOCK
        scratch = tuple(np.zeros(size, np.int32) for size in sizes)
        _count_false(*self._index, rows, theiler, self._reach, ratio, scratch, counts)
        return counts


def _group_alike(coordinates: Coordinates, depth: Ints, delay: int, delays: int) -> Coordinates:
    """Rows in k-d order: each round cuts every group along its widest coordinate."""
    rows = np.flatnonzero(depth)
    count = next_fast_len(-(-len(rows) // _BLOCK), real=True)  # its factors are 2, 3 and 5
    rows = rows[np.arange(count * _BLOCK) * len(rows) // (count * _BLOCK)]  # repeats do no harm
    ahead = [rows + np.minimum(k, depth[rows]) * delay for k in range(delays)]
    axes = np.array([column[each] for each in ahead for column in coordinates.T])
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
def _fill_blocks(
    coordinates: Coordinates,
    depth: Ints,
    delay: int,
    members: Coordinates,
    blocks: Coordinates,
    boxes: Coordinates,
) -> None:
    for block in range(len(members)):
        for m in range(blocks.shape[1]):
            for c in range(blocks.shape[2]):
                low, high = _FAR, 0
                for lane in range(_BLOCK):
                    row, value = members[block, lane], _FAR
                    if m < depth[row]:
                        value = coordinates[row + m * delay, c]
                        low, high = min(low, value), max(high, value)
                    blocks[block, m, c, lane] = value
                boxes[m, c, 0, block], boxes[m, c, 1, block] = low, high


@kernel
def _count_false(
    coordinates: Coordinates,
    depth: Ints,
    delay: int,
    members: Coordinates,
    blocks: Coordinates,
    boxes: Coordinates,
    rows: Ints,
    theiler: int,
    reach: int,
    ratio: float,
    scratch: tuple[Coordinates, ...],
    counts: Ints,
) -> None:
    n_blocks, max_dim, components = blocks.shape[:3]
    best, nearest, hints, to_box, worth, running = scratch
    previous = 0
    for row in rows:
        deepest = depth[row]
        for m in range(max_dim):
            hints[m] = nearest[m] + row - previous
            best[m], nearest[m] = reach, _FAR
        previous = row

        # What followed the last row's neighbours is likely near this row: a tight start.
        for h in range(max_dim):
            other, distance = hints[h], 0
            if not 0 <= other < len(depth) or abs(other - row) <= theiler:
                continue
            if h and other == hints[h - 1]:
                continue
            for m in range(min(deepest, depth[other])):
                for c in range(components):
                    apart = coordinates[row + m * delay, c] - coordinates[other + m * delay, c]
                    distance = max(distance, abs(apart))
                if 0 < distance < best[m]:
                    best[m], nearest[m] = distance, other

        for block in range(n_blocks):
            to_box[block] = worth[block] = 0
        for m in range(deepest):
            for c in range(components):
                x = coordinates[row + m * delay, c]
                low, high = boxes[m, c, 0], boxes[m, c, 1]
                for block in range(n_blocks):
                    outside = max(np.int32(low[block] - x), np.int32(x - high[block]))
                    to_box[block] = max(to_box[block], outside)
            limit, level = best[m], np.int32(m + 1)
            for block in range(n_blocks):
                worth[block] = level if to_box[block] <= limit else worth[block]

        for block in range(n_blocks):
            if not worth[block]:
                continue
            loosest = np.int32(0)
            for m in range(worth[block]):
                loosest = max(loosest, best[m])
            for lane in range(_BLOCK):
                running[lane] = 0
            for m in range(worth[block]):
                closest = np.int32(_FAR)
                for c in range(components):
                    x = coordinates[row + m * delay, c]
                    closest = np.int32(_FAR)
                    for lane in range(_BLOCK):
                        apart32 = np.int32(blocks[block, m, c, lane] - x)
                        farthest = max(running[lane], apart32, np.int32(-apart32))
                        running[lane] = farthest
                        closest = min(closest, farthest)
                if closest > loosest:
                    break
                if closest > best[m]:
                    continue
                for lane in range(_BLOCK):
                    if 0 < running[lane] <= best[m]:
                        other = members[block, lane]
                        is_better = running[lane] < best[m] or other < nearest[m]
                        if is_better and abs(other - row) > theiler:
                            best[m], nearest[m] = running[lane], other

        for m in range(deepest):
            if nearest[m] != _FAR:
                ahead, separation = (m + 1) * delay, 0
                for c in range(components):
                    apart = coordinates[row + ahead, c] - coordinates[nearest[m] + ahead, c]
                    separation = max(separation, abs(apart))
                counts[0, m] += 1
                counts[1, m] += separation > ratio * best[m]

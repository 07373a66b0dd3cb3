"""Exact nearest neighbours among the moments whose outcome was known at the time.

Library trees cannot limit each query to its own past. The answer here does not depend on the
tree's shape either, and so not on later data: distances are exact and ties go to the later row.
"""

import numpy as np
from numba import njit

from mobviz.parallel import thread_map
from mobviz.tables import Floats, Ints

NEVER = np.iinfo(np.int64).max

_BLOCK = 64
_QUERIES_PER_JOB = 256


class PastIndex:
    """Vectors, shaped (n, dimensions), in k-d ordered blocks. Those with a NaN are left out."""

    def __init__(self, vectors: Floats) -> None:
        complete = np.flatnonzero(np.isfinite(vectors).all(axis=1))
        self._rows = _kd_blocks(vectors, complete)
        self._blocks = np.ascontiguousarray(vectors.take(self._rows, axis=0).transpose(0, 2, 1))
        self._low = np.ascontiguousarray(self._blocks.min(axis=2).T)
        self._high = np.ascontiguousarray(self._blocks.max(axis=2).T)
        # Blocks are filled up with repeats, which must not be found twice.
        slot = np.empty(len(vectors), dtype=np.int64)
        slots = np.arange(self._rows.size).reshape(self._rows.shape)
        slot[self._rows] = slots
        self._is_repeat = slot[self._rows] != slots

    def nearest(self, queries: Floats, now: Ints, known_at: Ints, count: int) -> Ints:
        """Per query, the `count` nearest rows with `known_at[row] <= now`, nearest first.

        Places that cannot be filled, and those of a query with a NaN, hold -1.
        """
        found = np.full((len(queries), count), -1)
        if not self._rows.size:
            return found
        known = np.where(self._is_repeat, NEVER, known_at[self._rows])
        tree = self._blocks, self._low, self._high, self._rows, known, known.min(axis=1)
        queries = np.array(queries, dtype=np.float64, order="C")
        now = np.where(np.isfinite(queries).all(axis=1), now, -NEVER)

        def search(first: int) -> None:
            part = slice(first, first + _QUERIES_PER_JOB)
            _search(tree, queries[part], now[part], found[part])

        thread_map(search, range(0, len(queries), _QUERIES_PER_JOB))
        return found


def _kd_blocks(vectors: Floats, rows: Ints) -> Ints:
    """The rows as (blocks, size), by halving each group along its widest dimension."""
    if not len(rows):
        return np.empty((0, 1), dtype=np.int64)
    levels = max(0, int(np.ceil(np.log2(len(rows) / _BLOCK))))
    size = -(-len(rows) // 2**levels)
    groups = np.resize(rows, (1, size << levels))
    flat, dimensions = vectors.ravel(), vectors.shape[1]
    for _ in range(levels):
        half = groups.shape[1] // 2
        widest = vectors[groups[:, :: max(1, half // 8)].T].std(axis=0).argmax(axis=1)
        order = np.argpartition(flat[groups * dimensions + widest[:, None]], half, axis=1)
        groups = np.take_along_axis(groups, order, axis=1).reshape(-1, half)
    return groups


@njit(nogil=True, cache=True)
def _search(tree: tuple, queries: Floats, now: Ints, found: Ints) -> None:
    blocks, low, high, rows, known, first_known = tree
    block_count, dimensions, size = blocks.shape
    last = found.shape[1] - 1
    bound, distance, best = np.empty(block_count), np.empty(size), np.empty(last + 1)
    for q in range(len(queries)):
        for b in range(block_count):
            bound[b] = 0.0 if first_known[b] <= now[q] else np.inf
        for d in range(dimensions):
            value = queries[q, d]
            for b in range(block_count):
                outside = max(low[d, b] - value, value - high[d, b], 0.0)
                bound[b] += outside * outside
        home = 0
        for b in range(block_count):
            if bound[b] < bound[home]:
                home = b
        for place in range(last + 1):
            best[place] = 1e300
        for turn in range(block_count):
            b = home ^ turn  # the nearest block, its sibling, their cousins, and so on
            if not bound[b] <= best[last]:
                continue
            for j in range(size):
                distance[j] = 0.0
            for d in range(dimensions):
                value = queries[q, d]
                for j in range(size):
                    gap = blocks[b, d, j] - value
                    distance[j] += gap * gap
            for j in range(size):
                if distance[j] > best[last] or known[b, j] > now[q]:
                    continue
                place = last + 1
                while place and (
                    distance[j] < best[place - 1]
                    or (distance[j] == best[place - 1] and rows[b, j] > found[q, place - 1])
                ):
                    place -= 1
                    if place < last:
                        best[place + 1], found[q, place + 1] = best[place], found[q, place]
                if place <= last:
                    best[place], found[q, place] = distance[j], rows[b, j]

"""Exact nearest neighbours among the moments whose outcome was known at the time.

Library trees cannot limit each query to its own past. The answer here does not depend on the
tree's shape either, and so not on later data: distances are exact and ties go to the later row.
"""

import numpy as np
from numba import uint64

from mobviz.core.tables import Floats, Ints
from mobviz.runtime.kernels import kernel
from mobviz.runtime.parallel import thread_map

NEVER = np.iinfo(np.int64).max

_LEAF = 128
_LANES = 32  # leaves are scanned in whole runs of this length, which keeps the loop in SIMD
_SAMPLE = 15  # rows that decide how a node is split
_QUERIES_PER_JOB = 512


class PastIndex:
    """A k-d tree of vectors shaped (n, dimensions). Those with a NaN are left out.

    Node i holds `rows[start[i]:stop[i]]`. Its children are `child[i]` and the next; 0 marks a leaf.
    """

    def __init__(self, vectors: Floats) -> None:
        vectors = np.ascontiguousarray(vectors, dtype=np.float64)
        self._rows = np.flatnonzero(np.isfinite(vectors).all(axis=1))
        nodes = np.zeros((2 * len(self._rows) + 1, 3), np.int64)
        self._nodes = nodes[: _split(vectors, self._rows, nodes)].copy()
        self._columns = np.zeros((vectors.shape[1], len(self._rows) + _LANES))
        self._columns[:, :-_LANES] = vectors.take(self._rows, axis=0).T
        self._box = [
            self._by_node(extreme, self._columns[:, :-_LANES]).T.copy()
            for extreme in ((np.minimum, np.maximum) if self._rows.size else ())
        ]

    def nearest(self, queries: Floats, now: Ints, known_at: Ints, count: int) -> Ints:
        """Per query, the `count` nearest rows with `known_at[row] <= now`, nearest first.

        Places that cannot be filled, and those of a query with a NaN, hold -1.
        """
        found = np.full((len(queries), count), -1)
        if not self._rows.size:
            return found
        queries = np.array(queries, dtype=np.float64, order="C")
        now = np.where(np.isfinite(queries).all(axis=1), now, -NEVER)
        known = known_at[self._rows]
        tree = self._columns, *self._box, self._nodes, self._rows, known
        first_known = self._by_node(np.minimum, known)

        def search(first: int) -> None:
            part = slice(first, first + _QUERIES_PER_JOB)
            # Made here, since allocating in the kernel makes it slower to compile.
            stack = np.empty(len(self._nodes), np.int64), np.empty(len(self._nodes))
            leaf = np.empty(_LEAF), np.empty(_LEAF, np.uint64), np.empty(count)
            _search((*tree, first_known), (*stack, *leaf), queries[part], now[part], found[part])

        thread_map(search, range(0, len(queries), _QUERIES_PER_JOB))
        return found

    def _by_node(self, extreme: np.ufunc, values: np.ndarray) -> np.ndarray:
        """The least or greatest of each node's values, along the last axis."""
        leaf_starts = np.sort(self._nodes[self._nodes[:, 2] == 0, 0])
        by_leaf = extreme.reduceat(values, leaf_starts, axis=-1)
        by_leaf = np.append(by_leaf, by_leaf[..., -1:], axis=-1)  # so that every stop is an index
        ends = np.searchsorted(leaf_starts, self._nodes[:, :2]).ravel()
        return np.ascontiguousarray(extreme.reduceat(by_leaf, ends, axis=-1)[..., ::2])


@kernel
def _split(vectors: Floats, rows: Ints, nodes: Ints) -> int:
    """Reorder the rows, fill in each node's start, stop and child, and count the nodes."""
    nodes[0, 1] = len(rows)
    node, count = 0, 1
    while node < count:
        start, stop = nodes[node, 0], nodes[node, 1]
        if stop - start > _LEAF:
            axis, cut = _widest(vectors, rows, start, stop)
            middle = start
            for place in range(start, stop):  # without a branch, which could not be predicted
                row = rows[place]
                rows[place], rows[middle] = rows[middle], row
                middle += vectors[row, axis] < cut
            if not start < middle < stop:
                middle = (start + stop) // 2
            nodes[node, 2] = count
            nodes[count, 0], nodes[count, 1] = start, middle
            nodes[count + 1, 0], nodes[count + 1, 1] = middle, stop
            count += 2
        node += 1
    return count


@kernel(inline="always")
def _widest(vectors: Floats, rows: Ints, start: int, stop: int) -> tuple[int, float]:
    """The dimension in which a sample of the rows varies most, and their mean in it."""
    stride, widest, most, cut = (stop - start) // _SAMPLE, 0, -1.0, 0.0
    for axis in range(vectors.shape[1]):
        total = squares = 0.0
        for each in range(_SAMPLE):
            value = vectors[rows[start + each * stride], axis]
            total += value
            squares += value * value
        spread = squares - total * total / _SAMPLE
        if spread > most:
            widest, most, cut = axis, spread, total / _SAMPLE
    return widest, cut


@kernel
def _search(tree: tuple, scratch: tuple, queries: Floats, now: Ints, found: Ints) -> None:
    """Depth first, the nearer child first. Unsigned indices spare numba a check for negatives."""
    columns, low, high, nodes, rows, known, first_known = tree
    size, last, one = low.shape[1], uint64(found.shape[1] - 1), uint64(1)
    waiting, bounds, distance, near, best = scratch
    for q in range(len(queries)):
        for rank in range(len(best)):
            best[rank] = 1e300
        waiting[0], bounds[0], depth, until = 0, 0.0, 1, now[q]
        while depth:
            depth -= 1
            node, limit = waiting[depth], best[last]
            if bounds[depth] > limit or first_known[node] > until:
                continue
            start, stop, child = nodes[node, 0], nodes[node, 1], nodes[node, 2]
            if child:
                a, b, to_a, to_b = uint64(child), uint64(child + 1), 0.0, 0.0
                for d in range(size):
                    value = queries[q, d]
                    gap_a = min(max(value, low[a, d]), high[a, d]) - value
                    gap_b = min(max(value, low[b, d]), high[b, d]) - value
                    to_a += gap_a * gap_a
                    to_b += gap_b * gap_b
                waiting[depth], bounds[depth] = child + (to_a < to_b), max(to_a, to_b)
                waiting[depth + 1], bounds[depth + 1] = child + (to_a >= to_b), min(to_a, to_b)
                depth += 2
                continue

            width = (stop - start + _LANES - 1) // _LANES * _LANES
            for j in range(width):
                distance[j] = 0.0
            for d in range(size):
                value = queries[q, d]
                for j in range(width):
                    apart = columns[d, uint64(start + j)] - value
                    distance[j] += apart * apart
            count = 0
            for j in range(stop - start):
                near[uint64(count)] = j
                count += (distance[j] <= limit) & (known[uint64(start + j)] <= until)

            for each in range(count):
                new, row, place = distance[near[each]], rows[uint64(start) + near[each]], last
                if new > best[last] or (new == best[last] and row < found[q, last]):
                    continue
                while place and (
                    new < best[place - one]
                    or (new == best[place - one] and row > found[q, place - one])
                ):
                    best[place], found[q, place] = best[place - one], found[q, place - one]
                    place -= one
                best[place], found[q, place] = new, row

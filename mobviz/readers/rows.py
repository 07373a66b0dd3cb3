"""Typed rows on their way to a Dataset. A row leaves them only with a reason."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mobviz.core.tables import Bools, Ints
from mobviz.runtime.memory import release_unused
from mobviz.runtime.parallel import thread_map

PERSON_COLUMNS = ("user", "other", "user_a", "user_b")
TIME_COLUMNS = ("time", "start", "end")
# The "origin" column is the table's number times this, plus the row's number within it.
ROWS_PER_TABLE = 2**32

_BLOCK_ROWS = 2**17  # stays in the processor's cache
_LARGE_ROWS = 2**23


@dataclass(frozen=True, eq=False)
class Rows:
    """Columns of one length. An id column holds positions among its `labels`, or -1.

    Times are microseconds, each beside a `<name>_offset` column until its zone is settled.
    """

    columns: dict[str, np.ndarray]
    labels: dict[str, pa.Array]
    ledger: list[tuple[str, "Rows"]] = field(default_factory=list)  # shared with derived rows

    def __len__(self) -> int:
        return len(self.columns["origin"])

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name]

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    @property
    def person(self) -> str:
        """The column by which rows are grouped."""
        return "user" if "user" in self else "user_a"

    def take(self, which: slice | np.ndarray) -> "Rows":
        return replace(self, columns={name: each[which] for name, each in self.columns.items()})

    def assign(self, **columns: np.ndarray) -> "Rows":
        return replace(self, columns=self.columns | columns)

    def without(self, *names: str) -> "Rows":
        kept = {name: each for name, each in self.columns.items() if name not in names}
        return replace(self, columns=kept)

    def set_aside(self, leaves: Bools, reason: str) -> "Rows":
        if not leaves.any():
            return self
        self.ledger.append((reason, self.take(np.flatnonzero(leaves))))
        return self.take(~leaves)

    def frame(self, *names: str) -> pd.DataFrame:
        return pd.DataFrame({name: self[name] for name in names if name in self}, copy=False)

    def repeats_previous(self, *names: str) -> Bools:
        """Rows that equal the one before in all of these columns that exist."""
        same = np.ones(len(self), dtype=bool)
        same[:1] = False
        for column in (self[name] for name in names if name in self):
            is_equal = column[1:] == column[:-1]
            if column.dtype.kind == "f":
                is_equal |= np.isnan(column[1:]) & np.isnan(column[:-1])
            same[1:] &= is_equal
        return same

    def sorted_by(self, *names: str) -> "Rows":
        """Stable. Files are mostly in order already, and few rows tie on the first two columns."""
        names = tuple(name for name in names if name in self)
        keys = [self[name] for name in names]
        first, second = keys[0], keys[min(1, len(keys) - 1)]
        rows = self
        if (
            (first[1:] < first[:-1]) | (first[1:] == first[:-1]) & (second[1:] < second[:-1])
        ).any():
            rows = self.take(np.lexsort((second, first)))
        if len(keys) < 3 or not (is_tied := rows.repeats_previous(*names[:2])).any():
            return rows
        tied = np.flatnonzero(is_tied | np.roll(is_tied, -1))
        return rows.reordered(tied, np.lexsort([rows[name][tied] for name in names[::-1]]))

    def reordered(self, at: Ints, order: Ints) -> "Rows":
        """With the few rows `at` put in this order among themselves."""
        columns = {name: each.copy() for name, each in self.columns.items()}
        for column in columns.values():
            column[at] = column[at[order]]
        return replace(self, columns=columns)

    def grouped(self) -> "Rows":
        """Sorted by person, each person's rows still in the order they were read."""
        person = self[self.person]
        if (person[1:] >= person[:-1]).all():
            return self
        shifts = range(0, len(self.labels[self.person]).bit_length(), 16)
        order = np.lexsort([(person >> by).astype(np.uint16) for by in shifts])  # in linear time
        return self._mapped(lambda name: self[name][order])

    def person_bounds(self) -> Ints:
        """Grouped rows bounds[i]:bounds[i + 1] are the i-th person's."""
        people = np.arange(len(self.labels[self.person]) + 1, dtype=np.int32)
        return np.searchsorted(self[self.person], people)

    def blocks(self) -> list["Rows"]:
        """Grouped rows in pieces that hold whole people."""
        bounds = self.person_bounds()
        cuts = bounds[np.searchsorted(bounds, np.arange(_BLOCK_ROWS, len(self), _BLOCK_ROWS))]
        edges = [0, *np.unique(cuts[cuts < len(self)]), len(self)]
        return [self.take(slice(first, stop)) for first, stop in pairwise(edges)]

    def in_blocks(self, work: Callable[["Rows"], "Rows"]) -> "Rows":
        """What `work` leaves of each block. It overwrites these rows, to need no more memory."""

        def work_in_place(block: Rows) -> Rows:
            left = work(block)
            spaces = {name: block[name][: len(left)] for name in left.columns if name in block}
            for name, space in spaces.items():
                space[:] = left[name]
            return left.assign(**spaces)

        done = thread_map(work_in_place, self.blocks())
        ends = np.cumsum([len(block) for block in done])

        def close_gaps(name: str) -> np.ndarray:
            column = self[name] if name in self else np.empty(ends[-1], done[0][name].dtype)
            for block, end in zip(done, ends, strict=True):
                column[end - len(block) : end] = block[name]
            return column[: ends[-1]]

        return done[0]._mapped(close_gaps)

    def _mapped(self, make: Callable[[str], np.ndarray]) -> "Rows":
        columns = dict(zip(self.columns, thread_map(make, self.columns), strict=True))
        return replace(self, columns=columns)


def stack(parts: Sequence[Rows], *, empties: bool = False) -> Rows:
    """One after another, as a copy, with labels that are sorted, distinct and shared by people.

    `empties` takes each column out of its part once it is copied, so that few are held twice.
    """
    names = list(dict.fromkeys(name for part in parts for name in part.columns))
    ids = [name for name in names if any(name in part.labels for part in parts)]
    people = [name for name in ids if name in PERSON_COLUMNS]
    labels: dict[str, pa.Array] = {}
    recodings: dict[tuple[int, str], np.ndarray] = {}
    for group in filter(None, [people, *([name] for name in ids if name not in people)]):
        slots = [(at, name) for at, part in enumerate(parts) for name in group if name in part]
        merged, each = _merge_labels([parts[at].labels[name] for at, name in slots])
        labels |= dict.fromkeys(group, merged)
        recodings |= dict(zip(slots, each, strict=True))

    bounds = np.cumsum([0, *map(len, parts)])
    types = {name: part[name].dtype for part in parts for name in part.columns}
    columns = {name: np.empty(bounds[-1], dtype=types[name]) for name in names}

    def fill(name: str) -> None:
        for at, part in enumerate(parts):
            target = columns[name][bounds[at] : bounds[at + 1]]
            if name not in part:
                target[:] = np.nan if target.dtype.kind == "f" else -1
            else:
                target[:] = recodings[at, name][part[name]] if name in ids else part[name]
                if empties:
                    del part.columns[name]
        if empties and bounds[-1] > _LARGE_ROWS:
            release_unused()

    thread_map(fill, names)
    return Rows(columns, labels, parts[0].ledger)


def _merge_labels(each: list[pa.Array]) -> tuple[pa.Array, list[np.ndarray]]:
    every = pa.concat_arrays(each)
    merged = pc.unique(every).sort()
    positions = np.split(pc.index_in(every, merged), np.cumsum([len(one) for one in each])[:-1])
    return merged, [np.append(one, np.int32(-1)) for one in positions]

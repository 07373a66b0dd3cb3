"""Typed rows on their way to a Dataset. A row leaves them only with a reason."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import starmap
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import union_categoricals

from mobviz.core.tables import Bools, Ints, blocks_of_ids, missing_ids, row_bounds
from mobviz.readers.choices import ReadOptions
from mobviz.readers.raw import RawTable
from mobviz.readers.values import Column, to_ids, to_text
from mobviz.readers.vocabulary import Roles
from mobviz.runtime.memory import release_unused
from mobviz.runtime.parallel import thread_map

PERSON_COLUMNS = ("user", "other", "user_a", "user_b")
PAIR = ("user_a", "user_b")
TIME_COLUMNS = ("time", "start", "end")
REPEATED = "repeated row"
# The "origin" column is the table's number times this, plus the row's number within it.
ROWS_PER_TABLE = 2**32

_BLOCK_ROWS = 2**17  # stays in the processor's cache
_LARGE_ROWS = 2**23


@dataclass(eq=False)
class Rows:
    """Columns of one length, named by role: arrays of numbers, or Categoricals of sorted ids.

    Times are microseconds, each beside a `<name>_offset` column until its zone is settled.
    """

    columns: dict[str, Any]
    ledger: list[tuple[str, "Rows"]] = field(default_factory=list)  # shared with derived rows

    @classmethod
    def made_of(cls, table: pd.DataFrame) -> "Rows":
        """Rows that were worked out, and so stand for no row of a file."""
        columns = {name: table[name].values for name in table}
        return cls(columns | {"origin": np.zeros(len(table), dtype=np.int64)})

    def __len__(self) -> int:
        return len(self.columns["origin"])

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __getitem__(self, name: str) -> np.ndarray:
        """A column as numbers. An id is its position among the sorted ids, or -1."""
        return getattr(self.columns[name], "codes", self.columns[name])

    def ids(self, name: str) -> pd.Categorical:
        return self.columns[name] if name in self else missing_ids(len(self))

    @property
    def person(self) -> str:
        """The column by which rows are grouped."""
        return "user" if "user" in self else "user_a"

    @property
    def clock(self) -> str:
        """The column by which they are put in order."""
        return "time" if "time" in self else "start"

    def take(self, which: slice | np.ndarray) -> "Rows":
        return replace(self, columns={name: each[which] for name, each in self.columns.items()})

    def assign(self, **columns: Any) -> "Rows":
        return replace(self, columns=self.columns | columns)

    def only(self, *names: str) -> "Rows":
        return self.without(*(self.columns.keys() - {"origin", *names}))

    def without(self, *names: str) -> "Rows":
        kept = {name: each for name, each in self.columns.items() if name not in names}
        return replace(self, columns=kept)

    def frame(self, *names: str) -> pd.DataFrame:
        return pd.DataFrame({name: self.columns[name] for name in names if name in self})

    def set_aside(self, leaves: Bools, reason: str) -> "Rows":
        if not leaves.any():
            return self
        self.ledger.append((reason, self.take(np.flatnonzero(leaves))))
        return self.take(~leaves)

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
        keys = [self[name] for name in names if name in self]
        # Complex numbers sort by their real part first, and in linear time if nearly in order.
        lead = np.empty(len(self), dtype=complex)
        lead.real, lead.imag = keys[0], keys[:2][-1]
        order = np.argsort(lead, kind="stable")
        if len(keys) > 2:
            is_tied = np.diff(lead[order], prepend=np.nan) == 0
            tied = np.flatnonzero(is_tied | np.roll(is_tied, -1))
            order[tied] = order[tied][np.lexsort([key[order[tied]] for key in keys[::-1]])]
        return self if (order[1:] > order[:-1]).all() else self.take(order)

    def each_once(self, *names: str) -> "Rows":
        """Sorted by these columns, with the rows that repeat another in all of them set aside."""
        rows = self.sorted_by(*names)
        return rows.set_aside(rows.repeats_previous(*names), REPEATED)

    def grouped(self) -> "Rows":
        """Sorted by person, each person's rows still in the order they were read.

        It overwrites these rows, since fresh memory costs more time than the sorting.
        """
        person = self[self.person]
        if (person[1:] >= person[:-1]).all():
            return self
        shifts = range(0, 8 * person.itemsize, 16)
        order = np.lexsort([(person >> by).astype(np.uint16) for by in shifts])  # in linear time
        for column in self.columns.values():
            column[:] = column[order]
        return self

    def person_bounds(self) -> Ints:
        """Grouped rows bounds[i]:bounds[i + 1] are the i-th person's."""
        return row_bounds(pd.Series(self.ids(self.person), copy=False))

    def blocks(self) -> list["Rows"]:
        """Grouped rows in pieces that hold whole people."""
        people = pd.Series(self.ids(self.person), copy=False)
        return [self.take(block) for block in blocks_of_ids(people, _BLOCK_ROWS)]

    def in_blocks(self, work: Callable[["Rows"], "Rows"]) -> "Rows":
        """What `work` leaves of each block. It overwrites these rows, to need no more memory."""

        def work_in_place(block: Rows) -> Rows:
            left = work(block)
            spaces = block.only(*left.columns).take(slice(len(left))).columns
            for name, space in spaces.items():
                space[:] = left.columns[name]
            return left.assign(**spaces)

        done = thread_map(work_in_place, self.blocks())
        ends = np.cumsum([len(block) for block in done])

        def close_gaps(name: str) -> Any:
            if name not in self:
                return np.concatenate([block[name] for block in done])
            for block, end in zip(done, ends, strict=True):
                self.columns[name][end - len(block) : end] = block.columns[name]
            return self.columns[name][: ends[-1]]

        return replace(self, columns={name: close_gaps(name) for name in done[0].columns})


@dataclass(eq=False)
class Part:
    """One table, read as records of one kind. Recognition fills it in, and cleaning empties it."""

    number: int
    table: RawTable  # once `rows` are read, it keeps only the columns that play no role
    kind: str
    roles: Roles
    choices: ReadOptions
    rows: Rows
    first_column: str
    row_count: int = 0
    column_zone: str | None = None  # that of a zone-aware column
    shown_date_order: str | None = None
    clocks: set[str] = field(default_factory=set)  # "bare", "instant", "counted" or "relative"

    @property
    def unused(self) -> list[str]:
        return [name for name in self.table.cells.column_names if name not in self.roles.values()]

    def cells(self, role: str) -> Column:
        return self.table.cells[self.roles[role]]


Picks = Mapping[Part, Ints]  # some of each part's rows, in order


def unused_ids(picks: Picks, column: str) -> pd.Categorical:
    """The values of an unused column at these rows, one part after another."""

    def picked(part: Part, at: Ints) -> pa.Array:
        if column not in part.unused:
            return pa.nulls(len(at), pa.string())
        is_asked = np.zeros(len(part.table.cells), dtype=bool)  # taking would copy the whole column
        is_asked[part.rows["origin"][at] % ROWS_PER_TABLE - part.table.first_row] = True
        return to_text(part.table.cells[column].filter(is_asked).combine_chunks()).cast(pa.string())

    return to_ids(pa.chunked_array(starmap(picked, picks.items())))


def one_id(name: str, rows: int) -> pd.Categorical:
    return pd.Categorical.from_codes(np.zeros(rows, dtype=np.int8), [name], validate=False)


def joined(ids: Iterable[pd.Categorical]) -> pd.Categorical:
    """One after another."""
    return union_categoricals(list(ids), sort_categories=True, ignore_order=True)


def list_people(parts: Iterable[Rows]) -> pd.Categorical:
    """No rows, but the ids of everyone whom these name."""
    ids = (rows.ids(name)[:0] for rows in parts for name in PERSON_COLUMNS if name in rows)
    return joined([missing_ids(0), *ids])


def stack(parts: Sequence[Rows], *, empties: bool = False) -> Rows:
    """One after another, as a copy. All columns of people share one list of ids.

    `empties` takes each column out of its part once it is copied, so that few are held twice.
    """
    held = [(part.columns if empties else dict(part.columns), len(part)) for part in parts]
    types = {name: column.dtype for part in parts for name, column in part.columns.items()}
    people = list_people(parts)

    def blank(dtype: Any, size: int) -> Any:
        if dtype == "category":
            return missing_ids(size)
        return np.full(size, np.nan if dtype.kind == "f" else -1, dtype)

    def column(name: str) -> Any:
        pieces = [own.pop(name) if name in own else blank(types[name], size) for own, size in held]
        if sum(map(len, pieces)) > _LARGE_ROWS:
            release_unused()
        if name in PERSON_COLUMNS:
            return joined([people, *pieces])
        return joined(pieces) if types[name] == "category" else np.concatenate(pieces)

    return Rows({name: column(name) for name in types}, parts[0].ledger)

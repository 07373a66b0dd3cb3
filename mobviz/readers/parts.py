"""One table once it is read, and what can be done with several before they are put together."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from mobviz.core.read_report import FileReading
from mobviz.core.tables import Ints
from mobviz.readers.choices import ReadOptions
from mobviz.readers.rows import Rows
from mobviz.readers.values.text import to_ids

Labels = tuple[np.ndarray, pa.Array]  # each row's position among the labels, or -1; the labels


@dataclass(frozen=True, eq=False, kw_only=True)
class Part:
    number: int
    reading: FileReading
    choices: ReadOptions
    rows: Rows
    set_aside: list[tuple[str, Rows]]
    unused: pa.Table  # the columns that play no role, for every row of the file
    kept: Ints | None  # which rows of the file `rows` are, unless they are all
    first_column: str
    owner: str | None
    column_zone: str | None
    shown_date_order: str | None
    clocks: frozenset[str]  # "bare", "instant", "counted" from a given zero or "relative"

    @property
    def id_column(self) -> str | None:
        """The column that the file lacks and its name must supply."""
        kind = self.reading.kind
        column = "user_a" if kind in ("ties", "encounters") else "user"
        return None if kind == "places" or column in self.rows else column

    def labels_of(self, at: Ints, role: str) -> Labels:
        """The ids of a role at these of `rows`. They are blank if it has none."""
        if role not in self.rows:
            return np.full(len(at), -1, dtype=np.int32), pa.array([], pa.string())
        return self.rows[role][at], self.rows.labels[role]

    def unused_at(self, at: Ints, column: str) -> Labels:
        """The same for an unused column. `at` is in order."""
        if column not in self.unused.column_names:
            return self.labels_of(at, "")
        is_asked = np.zeros(len(self.unused), dtype=bool)  # taking would copy the whole column
        is_asked[at if self.kept is None else self.kept[at]] = True
        return to_ids(self.unused[column].filter(is_asked))

    def with_ids(self, column: str, ids: Labels) -> "Part":
        rows = self.rows.assign(**{column: ids[0].astype(np.int32, copy=False)})
        return replace(self, rows=replace(rows, labels=rows.labels | {column: ids[1]}))


def joined(each: Sequence[Labels]) -> pd.Categorical:
    """The labels of several parts, one after another."""
    codes, distinct = pd.factorize(pa.concat_arrays([labels for _, labels in each]).to_pandas())
    own = np.split(codes, np.cumsum([len(labels) for _, labels in each])[:-1])
    rows = [np.append(one, -1)[at] for one, (at, _) in zip(own, each, strict=True)]
    return pd.Categorical.from_codes(np.concatenate(rows), distinct, validate=False)


def qualified(part: Part, column: str, by: Labels, ids: Collection[str]) -> Part:
    """These ids become one for each of their labels in `by`, as in "Rosa (Storks)"."""
    own, names = part.rows[column], part.rows.labels[column].to_pandas()
    is_split = np.append(names.isin(ids), False)[own] & (by[0] >= 0)
    if not is_split.any():
        return part
    width = len(by[1])
    codes, pairs = pd.factorize(own[is_split].astype(np.int64) * width + by[0][is_split])
    added = [
        f"{name} ({label})"
        for name, label in zip(
            names[pairs // width], by[1].take(pairs % width).to_pylist(), strict=True
        )
    ]
    own = own.copy()
    own[is_split] = len(names) + codes
    return part.with_ids(column, (own, pa.array([*names, *added], pa.string())))


def within_scopes(parts: list[Part], column: str, scope: str) -> list[Part]:
    """An animal's name holds only within its study, and a cell's id within its location area."""
    scoped = [part.rows for part in parts if scope in part.rows and column in part.rows]
    if len({label for rows in scoped for label in rows.labels[scope].to_pylist()}) > 1:
        ids, scopes = (
            joined([(rows[name], rows.labels[name]) for rows in scoped]) for name in (column, scope)
        )
        is_given = (ids.codes >= 0) & (scopes.codes >= 0)
        any_scope = np.zeros(len(ids.categories), dtype=scopes.codes.dtype)
        any_scope[ids.codes[is_given]] = scopes.codes[is_given]
        shared = set(ids[is_given & (any_scope[ids.codes] != scopes.codes)].unique())
        parts = [
            qualified(part, column, (part.rows[scope], part.rows.labels[scope]), shared)
            if shared and scope in part.rows
            else part
            for part in parts
        ]
    return [
        replace(part, rows=part.rows.without(scope)) if scope in part.rows else part
        for part in parts
    ]

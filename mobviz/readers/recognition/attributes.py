"""What is known of the individuals: from tables keyed by id, and from columns of their records."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mobviz.core.tables import Ints, empty_table
from mobviz.readers.raw import RawTable, distinct_names
from mobviz.readers.recognition.tracks import columns_of_individuals
from mobviz.readers.rows import PAIR, Part, joined, unused_ids
from mobviz.readers.values import is_missing, to_ids, to_text
from mobviz.readers.vocabulary import meaning, normalise, role_of

_SAMPLE_ROWS = 20_000
_NUMBER = r"-?(0|[1-9]\d{0,5})(\.\d+)?"
_SIDE = r"[ _.-]?[abijABIJ\d]$"
_MOST_ROWS_EACH = 3  # Movebank has a row for each deployment


def keyed_by_id(
    table: RawTable, users: pd.Index, likely: str | None
) -> tuple[RawTable, str] | None:
    """The table and its column of ids, if it describes these individuals in a few rows each.

    `likely` is that column, if the table is known to describe individuals.
    """

    names = table.cells.column_names
    rows_each = 1 if "time" in map(role_of, names) else _MOST_ROWS_EACH

    def fit(name: str) -> tuple[int, int]:
        ids = to_ids(table.cells[name])
        distinct, known = len(ids.unique()), int(ids.categories.isin(users).sum())
        role, rank = meaning(name) or ("user" if normalise(name) == "id" else "", 99)
        if role == "user":
            is_key = ids.notna().sum() <= distinct * rows_each
        else:
            is_key = distinct == len(ids) and known >= distinct / 2
        return known * is_key, -rank

    key = likely if likely and fit(likely)[0] else max(names, key=fit)
    if len(names) < 2 or not fit(key)[0]:
        return (table, likely) if likely else None
    if table.has_header:
        return table, key
    # Nothing marks the header of a table of words, except that it describes nobody.
    columns = [to_text(column).to_pylist() for column in table.cells.columns]
    if columns[names.index(key)][0] in users or any(each[0] in each[1:] for each in columns):
        return table, key
    header = distinct_names([each[0] or "" for each in columns])
    return replace(table, cells=table.cells[1:].rename_columns(header)), header[names.index(key)]


def attribute_table(listed: Sequence[tuple[RawTable, str]], parts: Sequence[Part]) -> pd.DataFrame:
    """user, then a column for each attribute. A table's word goes before that of the records."""
    found = [column for table, key in listed for column in _listed(table, key)]
    for kind in ("fixes", "visits", "events", "encounters"):
        if own := [part for part in parts if part.kind == kind and part.unused and len(part.rows)]:
            found += _of_both_sides(own) if kind == "encounters" else _constants(own, "user")
    columns: dict[str, pd.Series] = {}
    for column in found:
        name = "user (attribute)" if column.name == "user" else str(column.name)
        columns[name] = columns[name].combine_first(column) if name in columns else column
    if not columns:
        return empty_table("individuals")
    table = pd.DataFrame(columns).dropna(how="all").sort_index()
    users = pd.Categorical.from_codes(np.arange(len(table)), table.index, ordered=True)
    return pd.DataFrame({"user": users} | {name: _typed(table[name]) for name in table})


def _listed(table: RawTable, key: str) -> Iterator[pd.Series]:
    users = to_ids(table.cells[key])
    for name in table.cells.column_names:
        values = to_ids(table.cells[name])
        known = pd.DataFrame({"user": users, "value": values})[~is_missing(values) & users.notna()]
        column = known.drop_duplicates().astype("str").set_index("user")["value"].rename(name)
        if name != key and len(column):
            yield column if column.index.is_unique else column.groupby("user").agg(", ".join)


def _of_both_sides(parts: list[Part]) -> Iterator[pd.Series]:
    """A contact gives each attribute twice, as status_a and status_b."""
    first, second = ([each.dropna() for each in _constants(parts, side)] for side in PAIR)
    for one in first:
        for other in (each for each in second if each.name != one.name):
            shared = one.index.intersection(other.index)
            if (one[shared] == other[shared]).all():
                stems = {re.sub(_SIDE, "", str(each.name)) for each in (one, other)}
                is_named = len(stems) == 1 and len(stem := stems.pop()) > 1 and stem != "column"
                yield one.combine_first(other).rename(stem if is_named else "group")
                second = [each for each in second if each is not other]
                break


def _constants(parts: list[Part], side: str) -> Iterator[pd.Series]:
    """Columns with one value for each individual, judged on a sample of the rows."""
    step = sum(len(part.rows) for part in parts) // _SAMPLE_ROWS + 1
    if not (unknown := columns_of_individuals(parts)):
        return
    picks = {part: _spread(part.rows[side], step) for part in parts}
    users = joined(part.rows.ids(side)[at] for part, at in picks.items())
    for name in unknown:
        values = unused_ids(picks, name)
        is_known = ~is_missing(values)
        whose, said = users.codes[is_known], values.codes[is_known]
        own = np.full(len(users.categories), -1)
        own[whose] = said
        if (own[whose] == said).all() and len(said) > (own >= 0).sum():
            labels = values.categories.array.take(own, allow_fill=True)
            yield pd.Series(labels, users.categories, name=name)  # one index, which joins at once


def _spread(users: np.ndarray, step: int) -> Ints:
    """Every so many rows, and the first and last of each individual."""
    is_inner = pd.Index(users).duplicated() & pd.Index(users).duplicated(keep="last")
    is_inner[::step] = False
    return np.flatnonzero(~is_inner)


def _typed(column: pd.Series) -> ArrayLike:
    """Ages and weights become numbers, but not codes such as 007."""
    at, labels = pd.factorize(column)
    if not labels.str.fullmatch(_NUMBER).all():
        return column.array
    return pd.api.extensions.take(pd.to_numeric(labels).to_numpy(), at, allow_fill=True)

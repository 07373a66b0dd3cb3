"""The column contract of a Dataset's tables, and conversions of their ids and times.

Ids are ordered categoricals of text. Times are zone-aware, in microseconds.
"""

from collections.abc import Iterable
from datetime import timedelta, tzinfo
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Spans = tuple[Ints, Floats, Floats]  # whose, and start and end in seconds; sorted by the first two

MICROS_PER_SECOND = 1_000_000
MICROSECOND = timedelta(microseconds=1)

_ID = pd.CategoricalDtype(pd.Index([], dtype="str"), ordered=True)
_TIME = "datetime64[us, UTC]"

# Optional columns: fixes may add alt and accuracy (m); events duration and other;
# ties declared and kind; places name; individuals any attribute.
# An encounter's place may be missing.
COLUMNS: dict[str, dict[str, object]] = {
    "fixes": {"user": _ID, "time": _TIME, "lat": float, "lon": float},
    "visits": {"user": _ID, "place": _ID, "start": _TIME, "end": _TIME},
    "events": {"user": _ID, "place": _ID, "time": _TIME},
    "encounters": {"user_a": _ID, "user_b": _ID, "place": _ID, "start": _TIME, "end": _TIME},
    "ties": {"user_a": _ID, "user_b": _ID, "count": float},
    "places": {"place": _ID, "lat": float, "lon": float},
    "individuals": {"user": _ID},
}


def empty_table(kind: str) -> pd.DataFrame:
    return _empty_table(kind).copy(deep=False)


@cache
def _empty_table(kind: str) -> pd.DataFrame:
    return pd.DataFrame({name: pd.Series(dtype=dtype) for name, dtype in COLUMNS[kind].items()})


def id_type(ids: Iterable[str]) -> pd.CategoricalDtype:
    """The column type for these ids. Columns of one type compare and share their codes."""
    return pd.CategoricalDtype(pd.Index(sorted(set(ids)), dtype="str"), ordered=True)


def missing_ids(rows: int) -> pd.Categorical:
    """An id column that holds no id, such as the place of contacts that were logged without one."""
    return pd.Categorical.from_codes(np.full(rows, -1), dtype=_ID)


def as_ids(column: pd.Series) -> pd.Series:
    """A column of text as an id column holding just the ids that occur."""
    ids = column.astype("category").cat.remove_unused_categories()
    return ids.cat.set_categories(id_type(ids.cat.categories).categories, ordered=True)


def with_used_ids(table: pd.DataFrame) -> pd.DataFrame:
    """Each id column holds just the ids that occur, the same ones for both sides of a pair."""
    used = {}
    for name, column in table.select_dtypes("category").items():
        occurs = np.zeros(len(column.cat.categories) + 1, dtype=bool)  # the last is for no id
        occurs[codes(column)] = True
        used[name] = column.cat.categories[occurs[:-1]]
    if used.keys() >= {"user_a", "user_b"}:
        used["user_a"] = used["user_b"] = used["user_a"].union(used["user_b"])
    types = {name: ids.sort_values() for name, ids in used.items()}
    return table.assign(
        **{name: table[name].cat.set_categories(ids, ordered=True) for name, ids in types.items()}
    )


def codes(ids: pd.Series) -> NDArray[np.signedinteger]:
    """Each row's position among the column's categories."""
    return ids.array.codes


def row_bounds(sorted_ids: pd.Series) -> Ints:
    """Rows bounds[i]:bounds[i + 1] of a sorted id column hold its i-th category."""
    row_codes = codes(sorted_ids)
    each = np.arange(len(sorted_ids.cat.categories) + 1, dtype=row_codes.dtype)
    return np.searchsorted(row_codes, each).astype(np.int64)


def rows_by_id(sorted_ids: pd.Series) -> dict[str, slice]:
    """The rows of each id that occurs in a sorted id column."""
    bounds = row_bounds(sorted_ids)
    spans = zip(sorted_ids.cat.categories, bounds[:-1], bounds[1:], strict=True)
    return {name: slice(first, stop) for name, first, stop in spans if stop > first}


def blocks_of_ids(sorted_ids: pd.Series, rows: int) -> list[slice]:
    """A sorted id column in pieces of about this many rows, never parting the rows of one id."""
    row_codes = codes(sorted_ids)
    cuts = np.searchsorted(row_codes, row_codes[rows::rows])
    edges = [0, *np.unique(cuts[cuts > 0]).tolist(), len(row_codes)]
    return [slice(first, stop) for first, stop in pairwise(edges)]


def count_ids(columns: Iterable[pd.Series]) -> pd.Series:
    """How often each id occurs in these id columns together, the commonest first."""
    counts = pd.concat([column.value_counts().rename(str) for column in columns])
    return counts[counts > 0].groupby(level=0).sum().sort_values(ascending=False, kind="stable")


def ranges(first: Ints, counts: Ints) -> Ints:
    """`counts[i]` consecutive numbers from each `first[i]`, end to end."""
    return np.arange(counts.sum()) + np.repeat(first - (np.cumsum(counts) - counts), counts)


def changes(numbers: np.ndarray) -> Bools:
    """Which entries open a run of equal ones."""
    opens = np.ones(len(numbers), dtype=bool)
    opens[1:] = numbers[1:] != numbers[:-1]
    return opens


def stable_order(numbers: np.ndarray) -> Ints:
    """A stable argsort of codes by radix, which numpy uses only for 16 bits."""
    order = np.argsort(numbers.astype(np.uint16), kind="stable")
    if numbers.max(initial=0) < 2**16:
        return order
    return order[stable_order(numbers[order] >> 16)]


def fix_arrays(fixes: pd.DataFrame) -> tuple[Ints, Floats, Floats]:
    """Microseconds, lat and lon. They are always read-only, so a kernel is compiled only once."""
    columns = to_micros(fixes["time"]), fixes["lat"].to_numpy(), fixes["lon"].to_numpy()
    for column in columns:
        column.flags.writeable = False
    return columns


def to_micros(times: pd.Series | pd.DatetimeIndex) -> Ints:
    """Microseconds since 1970 UTC, whatever the input's unit. Copy it before editing it."""
    index = pd.DatetimeIndex(times, copy=False)
    return (index if index.unit == "us" else index.as_unit("us")).asi8


def from_micros(micros: ArrayLike, zone: str | tzinfo) -> pd.DatetimeIndex:
    stamps = np.asarray(micros, dtype=np.int64).view("datetime64[us]")
    return pd.DatetimeIndex(stamps, copy=False).tz_localize("UTC").tz_convert(zone)


def to_seconds(times: pd.Series | pd.DatetimeIndex) -> Floats:
    """Seconds since 1970 UTC."""
    return to_micros(times) / MICROS_PER_SECOND


def from_seconds(seconds: ArrayLike, zone: str | tzinfo) -> pd.DatetimeIndex:
    return from_micros(np.rint(np.asarray(seconds, dtype=float) * MICROS_PER_SECOND), zone)

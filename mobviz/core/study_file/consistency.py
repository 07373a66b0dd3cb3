"""What the analyses assume of a Dataset's tables, checked when a study is saved and opened."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mobviz.core.tables import COLUMNS, codes, to_micros

if TYPE_CHECKING:
    from mobviz.core.dataset import Dataset

KINDS = {
    "fixes": "fixes",
    "sessions": "visits",
    "events": "events",
    "encounters": "encounters",
    "ties": "ties",
    "listed_places": "places",
    "attributes": "individuals",
}
_SORTED_BY = {"fixes": "time", "sessions": "start", "events": "time"}
_ONCE_EACH = {"listed_places": "place", "attributes": "user"}
_OPTIONAL = {
    "fixes": {"alt": "float64", "accuracy": "float64"},
    "events": {"duration": "timedelta64", "other": "category"},
    "ties": {"declared": "bool"},
}
_TIMES = np.array(["1700", "2262"], dtype="datetime64[us]").view(np.int64)
_BOUNDS = {"lat": (-90, 90), "lon": (-180, 180), "count": (0, np.inf)}


def check_tables(data: "Dataset") -> None:
    """Raise a ValueError that names the first fault."""
    for name, kind in KINDS.items():
        table = getattr(data, name)
        if fault := _fault_in_columns(name, kind, table) or _fault_in_rows(name, table):
            raise ValueError(f"the table of {name} {fault}.")
    if not {"reason", "file", "row"} <= set(data.report.set_aside):
        raise ValueError("the table of rows set aside lacks a column.")
    if data.rules.source and data.rules.source not in data.visit_sources:
        raise ValueError(f"there are no records to read as {data.rules.source}.")


def _fault_in_columns(name: str, kind: str, table: pd.DataFrame) -> str | None:
    for column, prefix in _OPTIONAL.get(name, {}).items():
        if column in table and len(table) and not str(table[column].dtype).startswith(prefix):
            return f"has a column {column!r} of the wrong type"
    for column, dtype in COLUMNS[kind].items():
        if column not in table:
            return f"has no column {column!r}"
        values = table[column]
        if name == "attributes":  # as read, so that its ids may be plain text
            is_sound = bool(values.notna().all())
        elif isinstance(dtype, pd.CategoricalDtype):
            may_be_missing = (name, column) == ("encounters", "place")
            is_sound = values.dtype == "category" and (may_be_missing or _within(codes(values), 0))
        elif dtype is float:
            is_sound = values.dtype == float and _within(values.to_numpy(), *_BOUNDS[column])
        else:
            is_zoned = isinstance(values.dtype, pd.DatetimeTZDtype)
            is_sound = is_zoned and _within(to_micros(values), *_TIMES)
        if not is_sound:
            return f"has missing or impossible values of {column!r}"
    return None


def _fault_in_rows(name: str, table: pd.DataFrame) -> str | None:
    if name in _ONCE_EACH:
        return "lists an id twice" if table[_ONCE_EACH[name]].duplicated().any() else None
    if name in ("sessions", "encounters") and (table["end"] < table["start"]).any():
        return "has a span that ends before it starts"
    if name in ("encounters", "ties") and (codes(table["user_a"]) == codes(table["user_b"])).any():
        return "pairs an individual with itself"
    if name in _SORTED_BY:
        user, time = codes(table["user"]), to_micros(table[_SORTED_BY[name]])
        is_later = time[1:] > time[:-1] if name == "fixes" else time[1:] >= time[:-1]
        is_in_order = (user[1:] > user[:-1]) | (user[1:] == user[:-1]) & is_later
        if not (is_in_order.all() and table["user"].cat.categories.is_monotonic_increasing):
            return "is not in order of user and time"
    return None


def _within(values: np.ndarray, low: float, high: float = np.inf) -> bool:
    return not len(values) or bool(low <= values.min() and values.max() <= high)

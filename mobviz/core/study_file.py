"""A Dataset as one file: a zip of Parquet tables and a JSON manifest (docs/study.md).

The manifest mirrors the Dataset's fields by name, so those names are part of the format. A new
field needs a default, for the studies saved before it. Any other change needs a new `VERSION`, and
a step in `readers.study` that upgrades older manifests.
"""

import json
import os
import shutil
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from datetime import timedelta
from io import BytesIO
from pathlib import Path
from types import NoneType, UnionType
from typing import IO, TYPE_CHECKING, Any, Literal, Union, get_args, get_origin, get_type_hints
from uuid import uuid4
from zipfile import ZipFile, ZipInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

import mobviz
from mobviz.core.errors import InputError
from mobviz.core.tables import COLUMNS, codes, to_micros, with_used_ids

if TYPE_CHECKING:
    from mobviz.core.dataset import Dataset

SUFFIX = ".mobviz"
MANIFEST = "mobviz-study.json"
VERSION = 1
# The field of each table in a Dataset, and its kind.
TABLES = {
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
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
_STORED_IDS = pa.dictionary(pa.int32(), pa.string())


class UnknownField(ValueError):
    """Only a later release can have written it."""


def study_bytes(data: "Dataset", settings: Mapping[str, Any] | None = None) -> bytes:
    """What `data.save` writes, for a download. `settings` stand in for `data.settings`."""
    _write(data, data.settings if settings is None else settings, saved := BytesIO())
    return saved.getvalue()


def save(data: "Dataset", path: str | os.PathLike[str]) -> None:
    """The file is replaced only once the new one is whole on disk."""
    target = Path(os.path.realpath(Path(path).expanduser()))
    partial = target.parent / f".{uuid4().hex}.partial"
    try:
        if target.exists() and target.suffix.lower() != SUFFIX:
            raise InputError(f"{target.name} exists. Give the study a name that ends in {SUFFIX}.")
        try:
            with partial.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, partial)
                _write(data, data.settings, file)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{target.name} cannot be written: {error.strerror}.") from error


def _write(data: "Dataset", settings: Mapping[str, Any], file: IO[bytes]) -> None:
    # A selection's visits and places rest on the whole, so the whole's records are kept.
    values = {each.name: getattr(data, each.name) for each in fields(data) if each.init}
    values |= {name: getattr(data.whole, name) for name in (*TABLES, "copies")}
    tables: dict[str, pd.DataFrame] = {}
    try:
        check_tables(data.whole)
        manifest = {
            "version": VERSION,
            "written_by": mobviz.__version__,
            "dataset": _to_json(values | {"settings": settings}, "", tables),
            "selection": _to_json(data.selection, "", tables),
            "named_places": _positions_of_named_stays(data),
        }
        text = json.dumps(manifest, indent=1, allow_nan=False)
        with ZipFile(file, "w") as archive:
            archive.writestr(ZipInfo(MANIFEST), text)  # first, so that a study is known by its head
            for name, table in tables.items():
                with archive.open(ZipInfo(name), "w", force_zip64=True) as member:
                    write_table(table, member)
    except (TypeError, ValueError, NotImplementedError) as error:
        raise InputError(f"This dataset cannot be saved as a study: {error}") from error


def _positions_of_named_stays(data: "Dataset") -> dict[str, list[float]]:
    """Places found from stays are numbered as they are found, which a later release may change."""
    if not data.place_names or data.visit_source != "stays":
        return {}
    places = data.whole.places
    named = places[places["place"].isin(list(data.place_names))]
    return dict(zip(named["place"], named[["lat", "lon"]].to_numpy().tolist(), strict=True))


def _to_json(value: Any, name: str, tables: dict[str, pd.DataFrame]) -> Any:
    """Durations become seconds. A table is added to `tables`, and stands as a reference to it."""
    if isinstance(value, pd.DataFrame):
        tables[file := f"{name}.parquet"] = value
        return {"file": file, "rows": len(value), "ids": list(value.select_dtypes("category"))}
    if is_dataclass(value):
        value = {each.name: getattr(value, each.name) for each in fields(value)}
    match value:
        case Mapping():
            return {key: _to_json(each, key, tables) for key, each in value.items()}
        case list() | tuple():
            return [_to_json(each, name, tables) for each in value]
        case frozenset():
            return sorted(value)
        case timedelta():
            return value.total_seconds()
        case pd.Timestamp():
            return value.tz_convert("UTC").isoformat()
    return value.item() if isinstance(value, np.generic) else value


def from_json(value: Any, kind: Any, read_table: Callable[[Any], pd.DataFrame]) -> Any:
    """The value as the annotated type `kind`. Raises ValueError or TypeError if it is not one."""
    origin, inner = get_origin(kind), get_args(kind)
    if kind is Any or (value is None and NoneType in inner):
        return value
    if origin in (Union, UnionType):
        return from_json(value, inner[0], read_table)
    if origin is Literal and value in inner:
        return value
    if origin in (tuple, frozenset) and isinstance(value, list):
        return origin(from_json(each, inner[0], read_table) for each in value)
    if origin is Mapping and isinstance(value, dict):
        return {key: from_json(each, inner[1], read_table) for key, each in value.items()}
    if kind is pd.DataFrame:
        return read_table(value)
    if isinstance(kind, type) and is_dataclass(kind) and isinstance(value, dict):
        if unknown := value.keys() - {each.name for each in fields(kind) if each.init}:
            raise UnknownField(min(unknown))
        hints = get_type_hints(kind)
        return kind(**{key: from_json(each, hints[key], read_table) for key, each in value.items()})
    if kind in (float, timedelta) and type(value) in (int, float):
        return float(value) if kind is float else timedelta(seconds=value)
    if kind is pd.Timestamp and isinstance(value, str):
        return pd.Timestamp(value).tz_convert("UTC")
    if type(value) is not kind:
        raise TypeError(f"{str(value)[:60]!r} is not a value that belongs there.")
    return value


def write_table(table: pd.DataFrame, file: IO[bytes]) -> None:
    """Ids are text, and times are microseconds in UTC."""
    ids, times = (list(table.select_dtypes(each)) for each in ("category", "datetimetz"))
    # An id without rows, as after `before`, stays out of the file.
    columns = {name: pa.array(column) for name, column in with_used_ids(table).items()}
    columns |= {name: columns[name].cast(_STORED_IDS) for name in ids}
    columns |= {name: columns[name].cast(pa.timestamp("us", "UTC"), safe=False) for name in times}
    steps = dict.fromkeys(times, "DELTA_BINARY_PACKED") or None
    cells = pa.table(columns)
    parquet.write_table(cells, file, compression="zstd", use_dictionary=ids, column_encoding=steps)


def to_frame(cells: pa.Table, ids: list[str], zone: str) -> pd.DataFrame:
    """What `write_table` wrote, with its times in this zone."""
    columns = {}
    for name, column in zip(cells.column_names, cells.columns, strict=True):
        if name in ids:
            columns[name] = pc.dictionary_encode(column).cast(_STORED_IDS).to_pandas()
        elif pa.types.is_dictionary(column.type):
            columns[name] = column.cast(pa.large_string()).to_pandas()
        elif pa.types.is_timestamp(column.type) and column.type.tz:
            columns[name] = column.cast(pa.timestamp("us", "UTC")).to_pandas().dt.tz_convert(zone)
        else:
            types = _NULLABLE.get if column.null_count else None
            columns[name] = column.to_pandas(types_mapper=types)
    return with_used_ids(pd.DataFrame(columns, copy=False))


def check_tables(data: "Dataset") -> None:
    """What the analyses assume of the tables. Raises a ValueError that names the first fault."""
    for name, kind in TABLES.items():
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

"""Values to JSON and tables to Parquet, and back. Nothing depends on how pandas stores them."""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from datetime import timedelta
from types import NoneType, UnionType
from typing import IO, Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from mobviz.core.tables import id_type

TableReader = Callable[[dict[str, Any]], pd.DataFrame]

_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
_PAIR = ("user_a", "user_b")


class UnknownField(ValueError):
    """Only a later release can have written it."""


def to_json(value: Any, name: str, tables: dict[str, pd.DataFrame]) -> Any:
    """Durations become seconds. A table is added to `tables`, and stands as a reference to it."""
    if isinstance(value, pd.DataFrame):
        tables[file := f"{name}.parquet"] = value
        return {"file": file, "rows": len(value), "ids": list(value.select_dtypes("category"))}
    if is_dataclass(value):
        value = {each.name: getattr(value, each.name) for each in fields(value)}
    match value:
        case Mapping():
            return {key: to_json(each, key, tables) for key, each in value.items()}
        case list() | tuple():
            return [to_json(each, name, tables) for each in value]
        case frozenset():
            return sorted(value)
        case timedelta():
            return value.total_seconds()
        case pd.Timestamp():
            return value.tz_convert("UTC").isoformat()
    return value.item() if isinstance(value, np.generic) else value


def from_json(value: Any, kind: Any, read_table: TableReader) -> Any:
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
    cells = pa.table({name: _to_arrow(table[name]) for name in table})
    ids = list(table.select_dtypes("category"))
    steps = dict.fromkeys(table.select_dtypes("datetimetz"), "DELTA_BINARY_PACKED")
    parquet.write_table(
        cells, file, compression="zstd", use_dictionary=ids, column_encoding=steps or None
    )


def to_frame(cells: pa.Table, ids: list[str], zone: str) -> pd.DataFrame:
    """Id columns hold just the ids that occur, the same ones for both sides of a pair."""
    coded = {name: _coded(cells[name]) for name in ids}
    columns: dict[str, Any] = {}
    for name, column in zip(cells.column_names, cells.columns, strict=True):
        if name in ids:
            sides = _PAIR if name in _PAIR else [name]
            kind = id_type(id for side in sides for id in coded[side].dictionary.to_pylist())
            columns[name] = _to_ids(coded[name], kind)
        elif pa.types.is_dictionary(column.type):
            columns[name] = column.cast(pa.large_string()).to_pandas()
        elif pa.types.is_timestamp(column.type) and column.type.tz:
            columns[name] = column.cast(pa.timestamp("us", "UTC")).to_pandas().dt.tz_convert(zone)
        else:
            columns[name] = column.to_pandas(
                types_mapper=_NULLABLE.get if column.null_count else None
            )
    return pd.DataFrame(columns, copy=False)


def _to_arrow(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, pd.CategoricalDtype):
        used = column.cat.categories.astype("str"), column.array.codes
        occurs = np.zeros(len(used[0]) + 1, dtype=bool)
        occurs[used[1]] = True  # an id without rows, as after `before`, stays out of the file
        positions = (np.cumsum(occurs, dtype=np.int32) - 1)[used[1]]
        labels = pa.array(used[0][occurs[:-1]].tolist(), pa.string())
        return pa.DictionaryArray.from_arrays(pa.array(positions, mask=used[1] < 0), labels)
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return pa.array(column).cast(pa.timestamp("us", "UTC"), safe=False)
    return pa.array(column, from_pandas=True)


def _coded(column: pa.ChunkedArray) -> pa.DictionaryArray:
    return pc.dictionary_encode(column).unify_dictionaries().combine_chunks()


def _to_ids(coded: pa.DictionaryArray, kind: pd.CategoricalDtype) -> pd.Categorical:
    positions = np.append(kind.categories.get_indexer(coded.dictionary.to_pylist()), -1)
    narrow = pd.Categorical.from_codes(positions, dtype=kind).codes
    rows = np.asarray(pc.fill_null(coded.indices, -1))
    return pd.Categorical.from_codes(narrow[rows], dtype=kind, validate=False)

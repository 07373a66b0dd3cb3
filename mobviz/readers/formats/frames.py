"""DataFrames and GeoDataFrames."""

from typing import cast

import numpy as np
import pandas as pd
import pyarrow as pa
import shapely

from mobviz.readers.formats.content import Content
from mobviz.readers.formats.geometry import with_coordinates
from mobviz.readers.raw import RawTable, as_text, distinct_names

SUFFIXES = ()


def fits(content: Content) -> bool:
    return content.frame is not None


def read(content: Content) -> list[RawTable]:
    frame = cast(pd.DataFrame, content.frame)
    names = [str(each) for each in frame.columns]
    columns = [frame.iloc[:, position] for position in range(len(names))]
    for level, label in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        if label is not None or isinstance(values, pd.DatetimeIndex):
            names.append("time" if label is None else str(label))
            columns.append(values.to_series())
    cells = pa.table([_to_arrow(each) for each in columns], names=distinct_names(names))
    has_header = not all(isinstance(each, int) for each in frame.columns)
    table = RawTable(
        file=content.name, format="DataFrame", cells=plain(cells), has_header=has_header
    )
    shapes = [name for name, each in zip(names, columns, strict=True) if _has_shapes(each)]
    if not shapes:
        return [table]
    active = getattr(frame, "active_geometry_name", None) or shapes[0]
    crs = frame[active].array.crs
    return [with_coordinates(table, active, crs and crs.to_wkt())]


def is_coded_text(column: pa.ChunkedArray) -> bool:
    return pa.types.is_dictionary(column.type) and "string" in str(column.type.value_type)


def plain(cells: pa.Table) -> pa.Table:
    """Only text stays a dictionary, and all its chunks share one."""
    columns = [
        column.cast(column.type.value_type)
        if pa.types.is_dictionary(column.type) and not is_coded_text(column)
        else column
        for column in cells.columns
    ]
    return pa.table(columns, names=cells.column_names).unify_dictionaries()


def _has_shapes(column: pd.Series) -> bool:
    return str(column.dtype) == "geometry"


def _to_arrow(column: pd.Series) -> pa.Array:
    if _has_shapes(column):
        return pa.array(shapely.to_wkb(np.asarray(column.array)), pa.binary())
    # Arrow would give objects such as times with several offsets the type of the first.
    if column.dtype != object:
        try:
            return pa.array(column, from_pandas=True)
        except pa.ArrowException:
            pass
    values = column.astype(object).where(column.notna(), None)
    if pd.api.types.infer_dtype(values) in ("string", "bytes"):
        return pa.array(values)
    return pa.array([as_text(each) for each in values], pa.string())

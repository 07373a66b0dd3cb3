"""Tables whose columns already have types: DataFrames and Parquet."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from mobviz.core.errors import InputError
from mobviz.readers.limits import Budget
from mobviz.readers.raw import RawTable, as_text, distinct_names


def read_frame(name: str, frame: pd.DataFrame) -> RawTable:
    names = [str(each) for each in frame.columns]
    columns = [frame.iloc[:, position] for position in range(len(names))]
    for level, label in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        if label is not None or isinstance(values, pd.DatetimeIndex):
            names.append("time" if label is None else str(label))
            columns.append(values.to_series())
    cells = pa.table([_to_arrow(each) for each in columns], names=distinct_names(names))
    has_header = not all(isinstance(each, int) for each in frame.columns)
    return RawTable(file=name, format="DataFrame", cells=_plain(cells), has_header=has_header)


def read_parquet(name: str, content: bytes, budget: Budget) -> RawTable:
    try:
        file = parquet.ParquetFile(pa.BufferReader(content))
        about = file.metadata
        stated = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
        budget.spend(name, size=max(0, stated - len(content)))
        budget.spend_on_table(
            name, rows=about.num_rows, columns=about.num_columns, paid_bytes=stated
        )
        # As dictionaries, so that a long text repeated in every row is held once.
        texts = [each.name for each in file.schema_arrow if str(each.type).endswith("string")]
        cells = parquet.ParquetFile(pa.BufferReader(content), read_dictionary=texts).read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{name} is a Parquet file that is cut off or damaged.") from error
    budget.check(name, size=sum(_spelled_out_bytes(column) for column in cells.columns))
    names = ["time" if _is_time_index(field) else field.name for field in cells.schema]
    return RawTable(
        file=name, format="Parquet", cells=_plain(cells.rename_columns(distinct_names(names)))
    )


def _spelled_out_bytes(column: pa.ChunkedArray) -> int:
    if not _is_coded_text(column):
        return 0
    lengths = (pc.binary_length(each.dictionary).take(each.indices) for each in column.chunks)
    return sum(pc.sum(each, min_count=0).as_py() for each in lengths)


def _is_coded_text(column: pa.ChunkedArray) -> bool:
    return pa.types.is_dictionary(column.type) and "string" in str(column.type.value_type)


def _is_time_index(field: pa.Field) -> bool:
    return field.name == "__index_level_0__" and pa.types.is_timestamp(field.type)


def _plain(cells: pa.Table) -> pa.Table:
    """Only text stays a dictionary, and all its chunks share one."""
    columns = [
        column.cast(column.type.value_type)
        if pa.types.is_dictionary(column.type) and not _is_coded_text(column)
        else column
        for column in cells.columns
    ]
    return pa.table(columns, names=cells.column_names).unify_dictionaries()


def _to_arrow(column: pd.Series) -> pa.Array:
    # Arrow would give objects such as times with several offsets the type of the first.
    if column.dtype != object and str(column.dtype) != "geometry":
        try:
            return pa.array(column, from_pandas=True)
        except pa.ArrowException:
            pass
    values = column.astype(object).where(column.notna(), None)
    if pd.api.types.infer_dtype(values) in ("string", "bytes"):
        return pa.array(values)
    return pa.array([as_text(each) for each in values], pa.string())

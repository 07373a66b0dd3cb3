"""Parquet and GeoParquet."""

import json

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from mobviz.core.errors import InputError
from mobviz.readers.formats.content import Content
from mobviz.readers.formats.frames import is_coded_text, plain
from mobviz.readers.formats.geometry import with_coordinates
from mobviz.readers.limits import Budget
from mobviz.readers.raw import RawTable, distinct_names
from mobviz.readers.values.crs import DEGREES

SUFFIXES = (".parquet", ".pq", ".geoparquet")


def fits(content: Content) -> bool:
    return content.head.startswith(b"PAR1")


def read(content: Content) -> list[RawTable]:
    cells = read_within(content.budget, content.name, pa.py_buffer(content.data))
    names = ["time" if _is_time_index(field) else field.name for field in cells.schema]
    renamed = cells.rename_columns(distinct_names(names))
    table = RawTable(file=content.name, format="Parquet", cells=plain(renamed))
    if not (described := (cells.schema.metadata or {}).get(b"geo")):
        return [table]
    try:
        geo = json.loads(described)
        geometry = geo["primary_column"]
        crs = geo["columns"][geometry].get("crs", DEGREES)  # null says that it is unknown
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{content.name} is GeoParquet with a damaged description.") from error
    if geometry not in names:
        return [table]
    return [with_coordinates(table, geometry, json.dumps(crs) if isinstance(crs, dict) else crs)]


def read_within(budget: Budget, name: str, content: pa.Buffer) -> pa.Table:
    """The table, with text as dictionaries. Refused unread if it would not fit the budget."""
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
    return cells


def _spelled_out_bytes(column: pa.ChunkedArray) -> int:
    if not is_coded_text(column):
        return 0
    lengths = (pc.binary_length(each.dictionary).take(each.indices) for each in column.chunks)
    return sum(pc.sum(each, min_count=0).as_py() for each in lengths)


def _is_time_index(field: pa.Field) -> bool:
    return field.name == "__index_level_0__" and pa.types.is_timestamp(field.type)

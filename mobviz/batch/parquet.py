"""How tables are written: plain Parquet that needs neither pandas nor mobviz to read."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO, TypeAlias

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

Table: TypeAlias = pd.DataFrame | pa.Table

_ROWS_PER_GROUP = 2**16  # a person's or a place's rows are found by reading few groups


def encode(table: Table) -> bytes:
    sink = pa.BufferOutputStream()
    write([table], sink)
    return sink.getvalue().to_pybytes()


def write(pieces: Iterable[Table], file: IO[bytes]) -> None:
    """The pieces, of which there is at least one, end to end. Few are in memory at a time."""
    tables = _gathered(map(_plain, pieces))
    first = next(tables)
    texts = [each.name for each in first.schema if each.type == pa.string()]
    times = [each.name for each in first.schema if pa.types.is_timestamp(each.type)]
    with parquet.ParquetWriter(
        file,
        first.schema,
        compression="zstd",
        use_dictionary=texts,
        column_encoding=dict.fromkeys(times, "DELTA_BINARY_PACKED") or None,
        write_page_checksum=True,
    ) as writer:
        for table in chain([first], tables):
            writer.write_table(table, _ROWS_PER_GROUP)


def readable_rows(files: Iterable[Path]) -> int | None:
    """How many rows the files hold, or None if one is damaged."""
    rows = 0
    try:
        for path in files:
            with parquet.ParquetFile(path, page_checksum_verification=True) as file:
                rows += sum(map(len, file.iter_batches()))
    except (pa.ArrowException, OSError):
        return None
    return rows


def _gathered(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    waiting: list[pa.Table] = []
    rows = 0
    for table in tables:
        if rows >= _ROWS_PER_GROUP:
            yield pa.concat_tables(waiting)
            waiting, rows = [], 0
        waiting.append(table)
        rows += len(table)
    yield pa.concat_tables(waiting)


def _plain(table: Table) -> pa.Table:
    if isinstance(table, pd.DataFrame):
        table = pa.Table.from_pandas(table, preserve_index=False)
    return table.cast(pa.schema((each.name, _stored_type(each.type)) for each in table.schema))


def _stored_type(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(kind) or pa.types.is_large_string(kind):
        return pa.string()
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", "UTC")
    return pa.duration("us") if pa.types.is_duration(kind) else kind

"""Write a results folder so that a kill at any moment leaves only whole files.

A file appears by a rename, once its bytes are on disk. A table counts once the manifest lists it.
Nothing from an earlier run is trusted unless it still has the digest that it was written with.
"""

import json
import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
from filelock import FileLock, Timeout
from pyarrow.parquet import ParquetWriter, read_metadata

from mobviz.batch.identity import difference
from mobviz.batch.job import Outcome, Table
from mobviz.batch.manifest import (
    IN_PARTS,
    LOCK,
    MANIFEST,
    Manifest,
    digest_of,
    files_of,
    holds_results,
    parts_in,
    path_of,
    read_manifest,
)
from mobviz.core.errors import InputError

_UNFINISHED, _TEMPORARY = "unfinished", ".mobviz.tmp"
_ROWS_PER_GROUP = 2**16  # an individual's or a place's rows are found by reading few groups


def check_folder(folder: Path) -> None:
    """Only a new or empty folder is written to, or one that a run has begun in."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the results.")
    if (folder / MANIFEST).exists() and holds_results(folder):
        read_manifest(folder)
    elif folder.exists() and any(not each.name.startswith(".") for each in folder.iterdir()):
        raise InputError(f"{folder} holds other files. Name a new or empty folder for the results.")


@contextmanager
def open_store(folder: Path, wanted: Manifest) -> Iterator["Store"]:
    """The system drops the lock when its process ends, however that comes about."""
    check_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / LOCK, blocking=False).acquire()
    except Timeout:
        raise InputError(f"Another run is writing to {folder}. Wait for it to end.") from None
    with held:
        yield Store(folder, wanted)


class Store:
    def __init__(self, folder: Path, wanted: Manifest) -> None:
        is_new = not (folder / MANIFEST).exists()
        self._folder, self._manifest = folder, wanted if is_new else read_manifest(folder)
        if cause := difference(self._manifest, wanted):
            raise InputError(
                f"{folder} holds results from {cause}. They were left as they are. "
                "Name another folder, or delete that one."
            )
        if is_new:
            self._save_manifest()
        for name, about in list(self._manifest["tables"].items()):
            if digest_of(files_of(folder, name)) != about["sha256"]:
                self._discard(about["analysis"])

    def is_done(self, analysis: str) -> bool:
        return analysis in self._manifest["analyses"] | self._manifest["skipped"]

    def reopen(self, tables: Iterable[str]) -> None:
        """Take back the parts that were moved out just before a kill."""
        for name in tables:
            self._parts_of(name).mkdir(parents=True, exist_ok=True)
            if name in IN_PARTS:
                for file in files_of(self._folder, name):
                    file.replace(self._parts_of(name) / file.name)

    def has_part(self, number: int, tables: Collection[str]) -> bool:
        files, seal = self._part(number, tables)
        try:
            return seal.read_bytes() == digest_of(files.values()).encode()
        except FileNotFoundError:
            return False

    def put_part(self, number: int, tables: Mapping[str, bytes]) -> None:
        files, seal = self._part(number, tables)
        for name, path in files.items():
            with self._writing(path) as file:
                file.write(tables[name])
        seal.write_text(sha256(b"".join(tables[name] for name in files)).hexdigest())

    def parts(self, table: str) -> list[Path]:
        return parts_in(self._parts_of(table))

    def publish(self, analysis: str, tables: Outcome, facts: dict[str, Any]) -> None:
        """A table that stays in parts is moved out as it is, and needs no pieces."""
        for name, pieces in tables.items():
            path = path_of(self._folder, name)
            if name in IN_PARTS:
                path.mkdir(exist_ok=True)
                for part in self.parts(name):
                    part.replace(path / part.name)
            else:
                with self._writing(path) as file:
                    _write(pieces, file)
            files = files_of(self._folder, name)
            self._manifest["tables"][name] = {
                "rows": sum(read_metadata(file).num_rows for file in files),
                "bytes": sum(file.stat().st_size for file in files),
                "sha256": digest_of(files),
                "analysis": analysis,
            }
        self._manifest["analyses"][analysis] = facts
        self._save_manifest()

    def skip(self, analysis: str, reason: str) -> None:
        self._manifest["skipped"][analysis] = reason
        self._save_manifest()

    def finish(self) -> None:
        if not self._manifest["finished"]:
            shutil.rmtree(self._folder / _UNFINISHED, ignore_errors=True)
            self._manifest["finished"] = True
            self._save_manifest()

    def _discard(self, analysis: str) -> None:
        """Its files go first: a kill in between leaves tables that are found damaged again."""
        for name, about in list(self._manifest["tables"].items()):
            if about["analysis"] == analysis:
                for file in files_of(self._folder, name):
                    file.unlink()
                del self._manifest["tables"][name]
        self._manifest["analyses"].pop(analysis, None)
        self._manifest["finished"] = False
        self._save_manifest()

    def _parts_of(self, table: str) -> Path:
        return self._folder / _UNFINISHED / table

    def _part(self, number: int, tables: Collection[str]) -> tuple[dict[str, Path], Path]:
        """Its file for each table, and the one that holds their digest."""
        files = {
            name: self._parts_of(name) / f"part-{number:07}.parquet" for name in sorted(tables)
        }
        return files, files[min(tables)].with_suffix(".sha256")

    def _save_manifest(self) -> None:
        with self._writing(self._folder / MANIFEST) as file:
            file.write(json.dumps(self._manifest, indent=2, allow_nan=False).encode() + b"\n")

    @contextmanager
    def _writing(self, path: Path) -> Iterator[IO[bytes]]:
        temporary = self._folder / _TEMPORARY
        with temporary.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)


def encode(table: Table) -> bytes:
    _write([table], file := BytesIO())
    return file.getvalue()


def _write(pieces: Iterable[Table], file: IO[bytes]) -> None:
    """Plain Parquet, which needs neither pandas nor mobviz to read. There is at least one piece."""
    tables = _gathered(map(_plain, pieces))
    first = next(tables)
    texts = [each.name for each in first.schema if each.type == pa.string()]
    times = [each.name for each in first.schema if pa.types.is_timestamp(each.type)]
    with ParquetWriter(
        file,
        first.schema,
        compression="zstd",
        use_dictionary=texts,
        column_encoding=dict.fromkeys(times, "DELTA_BINARY_PACKED") or None,
        write_page_checksum=True,
    ) as writer:
        for table in chain([first], tables):
            writer.write_table(table, _ROWS_PER_GROUP)


def _gathered(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Small tables joined, so that they fill row groups while few are in memory."""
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

"""Write a results folder so that a kill at any moment leaves only whole files.

A file appears by a rename, once its bytes are on disk. A table counts once the manifest lists it.
Nothing from an earlier run is trusted unless it still has the digest that it was written with.
"""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout
from pyarrow.parquet import read_metadata

from mobviz.batch import parquet
from mobviz.batch.identity import difference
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
    size_of,
)
from mobviz.core.errors import InputError

_UNFINISHED, _TEMPORARY = "unfinished", ".mobviz.tmp"


def check_folder(folder: Path) -> None:
    """Only a new or empty folder is written to, or one that a run has begun in."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the results.")
    if (folder / MANIFEST).exists() and holds_results(folder):
        Manifest.read(folder)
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
        self._folder, self.manifest = folder, wanted
        if not (folder / MANIFEST).exists():
            self._save_manifest()
            return
        self.manifest = Manifest.read(folder)
        if cause := difference(self.manifest, wanted):
            raise InputError(
                f"{folder} holds results from {cause}. They were left as they are. "
                "Name another folder, or delete that one."
            )
        tables = self.manifest.tables
        lost = [name for name in tables if not self.manifest.is_intact(folder, name)]
        for analysis in {tables[name]["analysis"] for name in lost}:
            self._discard(analysis)

    def is_done(self, analysis: str) -> bool:
        return analysis in self.manifest.analyses or analysis in self.manifest.skipped

    def reopen(self, tables: Iterable[str]) -> None:
        """Take back the parts that were moved out just before a kill."""
        for name in tables:
            self._parts_of(name).mkdir(parents=True, exist_ok=True)
            if name in IN_PARTS:
                for file in files_of(self._folder, name):
                    file.replace(self._parts_of(name) / file.name)

    def has_part(self, number: int, tables: Sequence[str]) -> bool:
        files = [self._part(name, number) for name in sorted(tables)]
        try:
            return self._seal(tables, number).read_bytes() == digest_of(files).encode()
        except FileNotFoundError:
            return False

    def put_part(self, number: int, tables: Mapping[str, bytes]) -> None:
        digest = sha256()
        for name in sorted(tables):
            digest.update(tables[name])
            with self._writing(self._part(name, number)) as file:
                file.write(tables[name])
        self._seal(list(tables), number).write_text(digest.hexdigest())

    def parts(self, table: str) -> list[Path]:
        return parts_in(self._parts_of(table))

    def publish(
        self, analysis: str, tables: Mapping[str, Iterable[parquet.Table]], facts: dict[str, Any]
    ) -> None:
        """A table that stays in parts is moved out as it is, and needs no pieces."""
        for name, pieces in tables.items():
            path = path_of(self._folder, name)
            if name in IN_PARTS:
                path.mkdir(exist_ok=True)
                for part in self.parts(name):
                    part.replace(path / part.name)
            else:
                with self._writing(path) as file:
                    parquet.write(pieces, file)
            files = files_of(self._folder, name)
            self.manifest.tables[name] = {
                "rows": sum(read_metadata(file).num_rows for file in files),
                "bytes": size_of(self._folder, name),
                "sha256": digest_of(files),
                "analysis": analysis,
            }
        self.manifest.analyses[analysis] = facts
        self._save_manifest()

    def skip(self, analysis: str, reason: str) -> None:
        self.manifest.skipped[analysis] = reason
        self._save_manifest()

    def finish(self) -> None:
        if not self.manifest.finished:
            shutil.rmtree(self._folder / _UNFINISHED, ignore_errors=True)
            self.manifest.finished = True
            self._save_manifest()

    def _discard(self, analysis: str) -> None:
        """Its files go first: a kill in between leaves tables that are found damaged again."""
        for name, about in list(self.manifest.tables.items()):
            if about["analysis"] == analysis:
                for file in files_of(self._folder, name):
                    file.unlink()
                del self.manifest.tables[name]
        del self.manifest.analyses[analysis]
        self.manifest.finished = False
        self._save_manifest()

    def _seal(self, tables: Sequence[str], number: int) -> Path:
        """Holds the digest of a part's files."""
        return self._part(min(tables), number).with_suffix(".sha256")

    def _parts_of(self, table: str) -> Path:
        return self._folder / _UNFINISHED / table

    def _part(self, table: str, number: int) -> Path:
        return self._parts_of(table) / f"part-{number:07}.parquet"

    def _save_manifest(self) -> None:
        with self._writing(self._folder / MANIFEST) as file:
            file.write(self.manifest.to_bytes())

    @contextmanager
    def _writing(self, path: Path) -> Iterator[IO[bytes]]:
        temporary = self._folder / _TEMPORARY
        with temporary.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)

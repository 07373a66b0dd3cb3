"""Read a results folder: whole tables, or just one person's rows."""

import os
from collections.abc import Collection, Sequence
from functools import reduce
from operator import or_
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from mobviz.batch.manifest import (
    MANIFEST,
    Manifest,
    digest_of,
    files_of,
    holds_results,
    read_manifest,
)
from mobviz.core.dataset import no_such_user
from mobviz.core.errors import InputError
from mobviz.runtime.lazy import cached_property
from mobviz.runtime.memo import Memo

if TYPE_CHECKING:
    from mobviz.population.results import Population

MOST_ROWS = 50_000_000  # about 4 GB of encounters

_ID_COLUMNS = ("user", "user_a", "user_b")
_PARQUET = ds.ParquetFileFormat(page_checksum_verification=True)


def open_results(folder: str | os.PathLike[str]) -> "Results":
    """The finished results of `mobviz batch` or `run_batch`. Only the manifest is read."""
    path = Path(folder).expanduser().absolute()
    if not holds_results(path):
        raise InputError(f"{path.name} is not a folder of batch results.")
    manifest = read_manifest(path) if (path / MANIFEST).exists() else None
    if manifest is None or not manifest["finished"]:
        raise InputError(
            f"The batch run in {path.name} has not finished. If it was stopped, the same command "
            "resumes it."
        )
    return Results(path, manifest)


class Results:
    """A finished batch run. Tables stay on disk until they are asked for.

    `manifest` has its input and settings, as docs/batch.md describes them, and `tables` each
    table's number of rows.
    """

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder, self.manifest = folder, manifest
        self.tables = {name: about["rows"] for name, about in manifest["tables"].items()}
        self._opened: dict[str, ds.Dataset] = {}
        self.memo = Memo()

    def __repr__(self) -> str:
        return f"<Results of {self.manifest['input']['name']!r}: {', '.join(self.tables)}>"

    def table(
        self,
        name: str,
        user: str | None = None,
        *,
        columns: Sequence[str] | None = None,
        head: int | None = None,
    ) -> pd.DataFrame:
        """A whole table or the rows that name one person; or the first `head` of those.

        Times are in the dataset's zone.
        """
        source = self._open(name)
        for column in set(columns or ()) - set(source.schema.names):
            raise InputError(f"The table {name} has no column {column!r}.")
        if head is not None and not (isinstance(head, int) and head >= 0):
            raise InputError(f"head must be a number of rows, not {head!r}.")
        if user is None and head is None and self.tables[name] > MOST_ROWS:
            raise InputError(
                f"The table {name} has {self.tables[name]:,} rows, past the limit of "
                f"{MOST_ROWS:,}. Ask for one person's, or query its Parquet files in place."
            )
        if user is None:
            return self._read(name, None, columns, head)
        rows = self._read(name, self._naming(user, name))
        if name == "encounters":
            rows = rows.sort_values("start", kind="stable", ignore_index=True)
        return rows[list(columns or rows)].iloc[:head]

    def rows_of(self, name: str, users: Collection[str] | None) -> pd.DataFrame:
        """The rows of a table by `user` that are these people's, or everyone's."""
        if users is None:
            return self._read(name, None)
        names = map(self._known, [users] if isinstance(users, str) else users)
        return self._read(name, pc.field("user").isin(pa.array(names, pa.string())))

    def population(self, users: Collection[str] | None = None) -> "Population":
        """Everyone's dynamics and backtests or these people's, as from `study_population`."""
        from mobviz.population.results import COLUMNS, Population

        stored = (name for name in COLUMNS if name in self.tables)
        tables = {name: self.rows_of(name, users).astype(COLUMNS[name]) for name in stored}
        return Population.of([tables])

    def verify(self) -> None:
        """Read every file, and raise `InputError` if a table is not as it was written."""
        if lost := [name for name in self.tables if not self._is_intact(name)]:
            raise self._damaged(*lost)

    @cached_property
    def people(self) -> pd.Index:
        """Everyone whose results these are, sorted."""
        return pd.Index(self.table("people", columns=["user"])["user"])

    def _read(
        self,
        name: str,
        wanted: ds.Expression | None,
        columns: Sequence[str] | None = None,
        head: int | None = None,
    ) -> pd.DataFrame:
        try:
            scanner = self._open(name).scanner(columns=columns and list(columns), filter=wanted)
            rows = (scanner.to_table() if head is None else scanner.head(head)).to_pandas()
        except (pa.ArrowException, OSError) as error:
            raise self._damaged(name) from error
        for column in rows.select_dtypes("datetimetz"):
            rows[column] = rows[column].dt.tz_convert(self.manifest["input"]["timezone"])
        return rows

    def _known(self, user: str) -> str:
        if not isinstance(user, str) or user not in self.people:
            raise no_such_user(user)
        return user

    def _naming(self, user: str, table: str) -> ds.Expression:
        self._known(user)
        naming = [each for each in _ID_COLUMNS if each in self._open(table).schema.names]
        if not naming:
            raise InputError(f"The table {table} is not by person.")
        wanted = reduce(or_, (pc.field(column) == user for column in naming))
        if table == "encounters":  # sorted by place, so all other places' rows stay on disk
            places = self.table("meeting_places", user, columns=["place"])["place"]
            place = pc.field("place")
            wanted &= place.isin(pa.array(places.tolist(), pa.string())) | place.is_null()
        return wanted

    def _open(self, name: str) -> ds.Dataset:
        if name not in self.tables:
            raise InputError(f"There is no table {name!r}. Choose from {', '.join(self.tables)}.")
        if name not in self._opened:
            files = files_of(self.folder, name)
            if sum(file.stat().st_size for file in files) != self.manifest["tables"][name]["bytes"]:
                raise self._damaged(name)
            try:
                self._opened[name] = ds.dataset(list(map(str, files)), format=_PARQUET)
            except (pa.ArrowException, OSError) as error:
                raise self._damaged(name) from error
        return self._opened[name]

    def _is_intact(self, name: str) -> bool:
        """Tables that were written without a digest have page checksums."""
        if digest := self.manifest["tables"][name].get("sha256"):
            return digest_of(files_of(self.folder, name)) == digest
        try:
            return sum(map(len, self._open(name).to_batches())) == self.tables[name]
        except (InputError, pa.ArrowException, OSError):
            return False

    def _damaged(self, *names: str) -> InputError:
        which = f"table {names[0]} is" if len(names) == 1 else f"tables {', '.join(names)} are"
        return InputError(
            f"In {self.folder.name}, the {which} missing or damaged. Copy the folder again, or "
            "repeat the batch command, which computes again what is not whole."
        )

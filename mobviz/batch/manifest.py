"""The layout of a results folder, and the file that describes it. docs/batch.md is the contract."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

from mobviz.core.errors import InputError

FORMAT, FORMAT_VERSION = "mobviz-results", 1
MANIFEST, LOCK = "manifest.json", ".mobviz.lock"
IN_PARTS = ("encounters",)  # these tables are folders of files; the others are one file each

_HEAD_BYTES = 1_000


@dataclass(kw_only=True)
class Manifest:
    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    finished: bool = False
    mobviz: dict[str, str]
    input: dict[str, Any]
    settings: dict[str, Any]
    analyses: dict[str, dict[str, Any]] = field(default_factory=dict)  # what each one settled on
    skipped: dict[str, str] = field(default_factory=dict)  # analysis -> what the data lacks
    tables: dict[str, dict[str, Any]] = field(default_factory=dict)  # name -> rows, bytes, ...

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        try:
            entries = json.loads((folder / MANIFEST).read_bytes())
            if entries["format_version"] <= FORMAT_VERSION:
                return cls(**{each.name: entries[each.name] for each in fields(cls)})
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{folder.name}/{MANIFEST} is damaged or cannot be read.") from error
        raise InputError(
            f"{folder.name} holds results in format {entries['format_version']}, and this mobviz "
            f"reads up to format {FORMAT_VERSION}. Upgrade mobviz to open it."
        )

    def to_bytes(self) -> bytes:
        return (json.dumps(asdict(self), indent=2, allow_nan=False) + "\n").encode()

    def has_size(self, folder: Path, table: str) -> bool:
        return size_of(folder, table) == self.tables[table]["bytes"]

    def is_intact(self, folder: Path, table: str) -> bool:
        """Reads every byte. Tables that were written without a digest have page checksums."""
        files, about = files_of(folder, table), self.tables[table]
        if not self.has_size(folder, table):
            return False
        if "sha256" in about:
            return digest_of(files) == about["sha256"]
        from mobviz.batch.parquet import readable_rows

        return readable_rows(files) == about["rows"]


def holds_results(folder: Path) -> bool:
    """Whether a batch run has begun there. Other programs write a manifest.json too."""
    try:
        if (folder / LOCK).is_file():
            return True
        with (folder / MANIFEST).open("rb") as file:
            return FORMAT.encode() in file.read(_HEAD_BYTES)
    except (OSError, ValueError):
        return False


def path_of(folder: Path, table: str) -> Path:
    return folder / (table if table in IN_PARTS else f"{table}.parquet")


def files_of(folder: Path, table: str) -> list[Path]:
    path = path_of(folder, table)
    return parts_in(path) if table in IN_PARTS else [path] if path.is_file() else []


def parts_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("part-*.parquet"))


def digest_of(files: Iterable[Path]) -> str:
    """Of the files' bytes, end to end."""
    digest = sha256()
    for path in files:
        with path.open("rb") as file:
            file_digest(file, lambda: digest)
    return digest.hexdigest()


def size_of(folder: Path, table: str) -> int:
    return sum(file.stat().st_size for file in files_of(folder, table))

"""The layout of a results folder, and the file that describes it. docs/batch.md is the contract."""

import json
from dataclasses import asdict, dataclass, field, fields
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
    tables: dict[str, dict[str, int]] = field(default_factory=dict)  # name -> rows and bytes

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

    def check_table(self, folder: Path, name: str) -> None:
        if size_of(folder, name) != self.tables[name]["bytes"]:
            raise InputError(
                f"In {folder.name}, the table {name} is missing or was changed after it was "
                "written. Copy the folder again, or run the batch into a new one."
            )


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


def size_of(folder: Path, table: str) -> int:
    return sum(file.stat().st_size for file in files_of(folder, table))

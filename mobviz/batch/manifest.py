"""The layout of a results folder, and the file that describes it. docs/batch.md is the contract."""

import json
from collections.abc import Iterable
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

from mobviz.core.errors import InputError

Manifest = dict[str, Any]

FORMAT, FORMAT_VERSION = "mobviz-results", 1
MANIFEST, LOCK = "manifest.json", ".mobviz.lock"
IN_PARTS = ("encounters",)  # these tables are folders of files; the others are one file each

_KEYS = (
    *("format", "format_version", "finished", "mobviz", "input", "settings"),
    *("analyses", "skipped", "tables"),
)
_HEAD_BYTES = 1_000


def read_manifest(folder: Path) -> Manifest:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format_version"] <= FORMAT_VERSION:
            return {key: manifest[key] for key in _KEYS}
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder.name}/{MANIFEST} is damaged or cannot be read.") from error
    raise InputError(
        f"{folder.name} holds results in format {manifest['format_version']}, and this mobviz "
        f"reads up to format {FORMAT_VERSION}. Upgrade mobviz to open it."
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


def digest_of(files: Iterable[Path]) -> str:
    """Of the files' bytes, end to end."""
    digest = sha256()
    for path in files:
        with path.open("rb") as file:
            file_digest(file, lambda: digest)
    return digest.hexdigest()

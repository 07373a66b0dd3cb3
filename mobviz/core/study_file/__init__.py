"""A Dataset as one file: a zip of Parquet tables and a JSON manifest (docs/study.md).

The manifest mirrors the Dataset's fields by name, so those names are part of the format. A new
field needs a default, for the studies saved before it. Any other change needs a new `VERSION`, and
a step in `readers.study` that upgrades older manifests.
"""

import json
import os
import shutil
from collections.abc import Mapping
from dataclasses import fields
from io import BytesIO
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any
from uuid import uuid4
from zipfile import ZipFile, ZipInfo

import pandas as pd

import mobviz
from mobviz.core.errors import InputError
from mobviz.core.study_file.consistency import KINDS, check_tables
from mobviz.core.study_file.encoding import to_json, write_table

if TYPE_CHECKING:
    from mobviz.core.dataset import Dataset

SUFFIX = ".mobviz"
MANIFEST = "mobviz-study.json"
VERSION = 1


def study_bytes(data: "Dataset", settings: Mapping[str, Any] | None = None) -> bytes:
    """What `data.save` writes, for a download. `settings` stand in for `data.settings`."""
    _write(data, data.settings if settings is None else settings, saved := BytesIO())
    return saved.getvalue()


def save(data: "Dataset", path: str | os.PathLike[str]) -> None:
    """The file is replaced only once the new one is whole on disk."""
    target = Path(os.path.realpath(Path(path).expanduser()))
    partial = target.parent / f".{uuid4().hex}.partial"
    try:
        if target.exists() and target.suffix.lower() != SUFFIX:
            raise InputError(f"{target.name} exists. Give the study a name that ends in {SUFFIX}.")
        try:
            with partial.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, partial)
                _write(data, data.settings, file)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{target.name} cannot be written: {error.strerror}.") from error


def _write(data: "Dataset", settings: Mapping[str, Any], file: IO[bytes]) -> None:
    # A selection's visits and places rest on the whole, so the whole's records are kept.
    values = {each.name: getattr(data, each.name) for each in fields(data) if each.init}
    values |= {name: getattr(data.whole, name) for name in (*KINDS, "copies")}
    tables: dict[str, pd.DataFrame] = {}
    try:
        check_tables(data.whole)
        manifest = {
            "version": VERSION,
            "written_by": mobviz.__version__,
            "dataset": to_json(values | {"settings": settings}, "", tables),
            "selection": to_json(data.selection, "", tables),
            "named_places": _positions_of_named_stays(data),
        }
        text = json.dumps(manifest, indent=1, allow_nan=False)
        with ZipFile(file, "w") as archive:
            archive.writestr(ZipInfo(MANIFEST), text)  # first, so that a study is known by its head
            for name, table in tables.items():
                with archive.open(ZipInfo(name), "w", force_zip64=True) as member:
                    write_table(table, member)
    except (TypeError, ValueError, NotImplementedError) as error:
        raise InputError(f"This dataset cannot be saved as a study: {error}") from error


def _positions_of_named_stays(data: "Dataset") -> dict[str, list[float]]:
    """Places found from stays are numbered as they are found, which a later release may change."""
    if not data.place_names or data.visit_source != "stays":
        return {}
    places = data.whole.places
    named = places[places["place"].isin(list(data.place_names))]
    return dict(zip(named["place"], named[["lat", "lon"]].to_numpy().tolist(), strict=True))

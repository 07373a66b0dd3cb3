"""Open a saved study. Nothing in it is trusted: it may be an upload."""

import json
import re
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa

from mobviz import __version__
from mobviz.core import study_file
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.core.geodesy import distance_m
from mobviz.core.selection import Selection
from mobviz.core.study_file import MANIFEST, VERSION, UnknownField
from mobviz.core.tables import from_micros
from mobviz.readers.choices import checked_zone
from mobviz.readers.formats.frames import parquet_within
from mobviz.readers.sources import Listing
from mobviz.readers.unpacking import Budget, zip_members

_FAULTS = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)


def open_study(listing: Listing, budget: Budget, *, has_choices: bool) -> Dataset:
    """The study that `listing` holds, which must be all that it holds."""
    file = next(file for file in listing.files if file.is_study)
    if len(listing.files) > 1:
        raise InputError(f"{file.name} is a saved study, which is opened without other files.")
    if has_choices:
        raise InputError(f"{file.name} is a saved study, which takes no choices for reading.")
    members = dict(zip_members(file.name, file.read(), budget))
    update = "Update mobviz to open it."
    try:
        text = members[MANIFEST]()
        budget.spend_on_json(file.name, text)
        manifest = json.loads(text, parse_constant=_refuse_constant)
        if manifest["version"] > VERSION:
            raise UnknownField(f"format {manifest['version']:g}")
        return _dataset(file.name, manifest, members, budget)
    except UnknownField as error:
        what = re.sub(r"[^\w ]", "", str(error))[:40]
        raise InputError(f"{file.name} was saved by a newer mobviz ({what}). {update}") from error
    except (*_FAULTS, pa.ArrowException) as error:
        if isinstance(error, InputError) and str(error).startswith(file.name):
            raise
        cause = f"it lacks {error}." if isinstance(error, KeyError) else str(error)[:200]
        raise InputError(f"{file.name} is a damaged study: {cause}") from error


def _dataset(name: str, manifest: Any, members: dict[str, Any], budget: Budget) -> Dataset:
    stored = manifest["dataset"]
    if manifest["version"] != VERSION or not stored.keys() >= study_file.TABLES.keys():
        raise ValueError("its manifest is incomplete.")
    zone = stored["timezone"]
    for each in {zone, *stored["user_timezones"].values()}:
        checked_zone(each)
        from_micros([0], each)  # which also minds the spelling

    def read_table(entry: dict[str, Any]) -> pd.DataFrame:
        cells = parquet_within(budget, name, members[entry["file"]]())
        if len(cells) != entry["rows"]:
            raise ValueError(f"{entry['file']} has not the number of rows that were saved.")
        return study_file.to_frame(cells, entry["ids"], zone)

    data = study_file.from_json(stored, Dataset, read_table)
    study_file.check_tables(data)
    if manifest["named_places"] and manifest["written_by"] != __version__:
        data = _with_names_by_position(data, manifest["named_places"])
    chosen = study_file.from_json(manifest["selection"], Selection, read_table)
    return data if chosen == Selection() else data.select(chosen.users, chosen.since, chosen.until)


def _with_names_by_position(data: Dataset, positions: dict[str, list[float]]) -> Dataset:
    """A name follows its place, however this release numbers the places that it finds."""
    places, names = data.places, {}
    lat, lon = places["lat"].to_numpy(), places["lon"].to_numpy()
    for place, (named_lat, named_lon) in positions.items():
        apart_m = distance_m(lat, lon, float(named_lat), float(named_lon))
        if len(places) and apart_m.min() <= data.rules.place_radius_m:
            names[places["place"].iloc[apart_m.argmin()]] = data.place_names[place]
    return replace(data, place_names=names)


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON.")

"""Open a saved study. Nothing in it is trusted: it may be an upload."""

import json
import re
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa

from mobviz import __version__
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.core.geodesy import distance_m
from mobviz.core.selection import Selection
from mobviz.core.study_file import MANIFEST, VERSION
from mobviz.core.study_file.consistency import KINDS, check_tables
from mobviz.core.study_file.encoding import UnknownField, from_json, to_frame
from mobviz.core.tables import from_micros
from mobviz.readers import archives
from mobviz.readers.choices import checked_zone
from mobviz.readers.formats.content import Content
from mobviz.readers.formats.parquet import read_within
from mobviz.readers.limits import Budget
from mobviz.readers.sources import Listing

_FAULTS = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)


def open_study(listing: Listing, budget: Budget, *, has_choices: bool) -> Dataset:
    """The study that `listing` holds, which must be all that it holds."""
    file = next(file for file in listing.files if file.is_study)
    if len(listing.files) > 1:
        raise InputError(f"{file.name} is a saved study, which is opened without other files.")
    if has_choices:
        raise InputError(f"{file.name} is a saved study, which takes no choices for reading.")
    members = dict(archives.zip_members(file.name, Content.of(file, budget).data, budget))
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
    if manifest["version"] != VERSION or not stored.keys() >= KINDS.keys():
        raise ValueError("its manifest is incomplete.")
    zone = stored["timezone"]
    for each in {zone, *stored["user_timezones"].values()}:
        checked_zone(each)
        from_micros([0], each)  # which also minds the spelling

    def read_table(entry: dict[str, Any]) -> pd.DataFrame:
        cells = read_within(budget, name, pa.py_buffer(members[entry["file"]]()))
        if len(cells) != entry["rows"]:
            raise ValueError(f"{entry['file']} has not the number of rows that were saved.")
        return to_frame(cells, entry["ids"], zone)

    data = from_json(stored, Dataset, read_table)
    check_tables(data)
    if manifest["named_places"] and manifest["written_by"] != __version__:
        data = _with_names_by_position(data, manifest["named_places"])
    chosen = from_json(manifest["selection"], Selection, read_table)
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

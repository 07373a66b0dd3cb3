"""Find the zone of the dataset and of each person."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from tzfpy import get_tz

from mobviz.core.tables import MICROS_PER_SECOND, Floats, Ints, from_micros, to_micros
from mobviz.readers.choices import known_zones, offset_zone
from mobviz.readers.rows import Rows
from mobviz.readers.values.dates import BARE

_ROWS_ASKED_EACH = 5, 51
_ROWS_ASKED_IN_ALL = 2_000_000
_CELLS_PER_DEGREE = 100
_MINUTE_MICROS = 60 * MICROS_PER_SECOND
# One zone for each set of summer-time rules that offsets can tell apart.
_SUMMER_TIME_ZONES = """America/New_York America/Chicago America/Denver America/Los_Angeles
    America/Anchorage America/Halifax America/St_Johns America/Mexico_City America/Sao_Paulo
    America/Santiago Atlantic/Azores Europe/London Europe/Berlin Europe/Athens Europe/Moscow
    Asia/Jerusalem Africa/Cairo Asia/Tehran Australia/Adelaide Australia/Sydney Pacific/Auckland"""


@dataclass(frozen=True)
class Zones:
    dataset: str
    source: str
    of_users: Mapping[str, str] = field(default_factory=dict)  # only those who differ


def find_zones(tables: Sequence[Rows], places: pd.DataFrame, column_zone: str | None) -> Zones:
    """From the coordinates, else from the files' own zone or offsets, else UTC."""
    if not tables:
        return Zones("UTC", "default")
    asked = pd.concat([_spread_of(rows, places) for rows in tables], ignore_index=True)
    located = asked.dropna(subset="lat")
    if len(located):
        found = _zones_at(located["lat"].to_numpy(), located["lon"].to_numpy())
        return _by_majority(located.assign(zone=found), "coordinates")
    if column_zone and column_zone != "UTC":
        is_named = column_zone.lower() in known_zones()
        minutes = _offsets(np.zeros(1, dtype=np.int64), column_zone)[0]
        return Zones(column_zone if is_named else offset_zone(minutes), "offsets")
    written = asked[asked["offset"] < BARE]
    return _from_offsets(written) if len(written) else Zones("UTC", "default")


def _spread_of(rows: Rows, places: pd.DataFrame) -> pd.DataFrame:
    """A few rows of each person, evenly spread."""
    bounds = rows.person_bounds()
    sizes = np.diff(bounds)
    each = np.clip(_ROWS_ASKED_IN_ALL // max(int(np.count_nonzero(sizes)), 1), *_ROWS_ASKED_EACH)
    counts = np.minimum(sizes, each)
    person = np.repeat(np.arange(len(sizes)), counts)
    within = np.arange(len(person)) - (np.cumsum(counts) - counts)[person]
    few = rows.take(bounds[person] + (2 * within + 1) * sizes[person] // (2 * counts[person]))
    if "lat" in few:
        lat, lon = few["lat"], few["lon"]
    elif "place" not in few or places.empty:
        lat = lon = np.full(len(few), np.nan)
    else:
        listed = places.set_index("place")[["lat", "lon"]]
        lat, lon = (
            listed.reindex([*few.labels["place"].to_pylist(), None]).to_numpy()[few["place"]].T
        )
    time = "time" if "time" in few else "start"
    user = pd.Categorical.from_codes(person, few.labels[few.person].to_pandas())
    times = {"time": few[time], "offset": few[f"{time}_offset"]}
    return pd.DataFrame({"user": user, "lat": lat, "lon": lon, **times})


def _zones_at(lat: Floats, lon: Floats) -> pd.Categorical:
    cells = np.rint(lat * _CELLS_PER_DEGREE) * 1e6 + np.rint(lon * _CELLS_PER_DEGREE)
    _, first, cell = np.unique(cells, return_index=True, return_inverse=True)
    return pd.Categorical([get_tz(lon[at], lat[at]) or "UTC" for at in first])[cell]


def _by_majority(asked: pd.DataFrame, source: str) -> Zones:
    votes = asked.groupby(["user", "zone"], observed=True).size()
    usual = votes.sort_values(ascending=False, kind="stable").reset_index().drop_duplicates("user")
    dataset = usual.groupby("zone", observed=True)[0].agg(["size", "sum"]).apply(tuple, axis=1)
    zone = max(dataset.index, key=dataset.get)
    # Zones such as Detroit's and New York's differ in name only.
    moments = np.linspace(asked["time"].min(), asked["time"].max(), 400).astype(np.int64)
    clock = _offsets(moments, zone)
    others = [each for each in dataset.index if (_offsets(moments, each) != clock).any()]
    differing = usual[usual["zone"].isin(others)].sort_values("user")
    return Zones(zone, source, dict(zip(differing["user"], differing["zone"], strict=True)))


def _from_offsets(asked: pd.DataFrame) -> Zones:
    """A fixed offset, or where the offsets follow summer time, a zone with those rules."""
    offsets, times = asked["offset"].to_numpy(), asked["time"].to_numpy()
    candidates = [offset_zone(int(minutes)) for minutes in np.unique(offsets)]
    if len(candidates) == 1:
        return Zones(candidates[0], "offsets")
    fits = {
        zone: _offsets(times, zone) == offsets for zone in candidates + _SUMMER_TIME_ZONES.split()
    }
    by_user = pd.DataFrame(fits).groupby(asked["user"].to_numpy()).sum()
    zone = by_user.sum().idxmax()
    differing = by_user[by_user.max(axis=1) > by_user[zone]]
    return Zones(zone, "offsets", differing.idxmax(axis=1).to_dict())


def _offsets(micros: Ints, zone: str) -> Ints:
    return (to_micros(from_micros(micros, zone).tz_localize(None)) - micros) // _MINUTE_MICROS

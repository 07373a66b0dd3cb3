"""Find the zone of the dataset and of each person, and turn their bare times into instants."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from tzfpy import get_tz

from mobviz.core.tables import MICROS_PER_SECOND, Bools, Floats, Ints
from mobviz.readers.choices import known_zones, offset_zone
from mobviz.readers.rows import TIME_COLUMNS, Rows
from mobviz.readers.values.times import BARE, DAY_MICROS, utc_offsets

_ROWS_ASKED_EACH = 5, 51
_ROWS_ASKED_IN_ALL = 2_000_000
_CELLS_PER_DEGREE = 100
_MINUTE_MICROS = 60 * MICROS_PER_SECOND
_HOUR_MICROS = 3_600 * MICROS_PER_SECOND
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
        return _by_majority(located.assign(zone=found))
    if column_zone and column_zone != "UTC":
        is_named = column_zone.lower() in known_zones()
        minutes = utc_offsets(np.zeros(1, dtype=np.int64), column_zone)[0] // _MINUTE_MICROS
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
        lat, lon = listed.reindex([*few.ids("place").categories, None]).to_numpy()[few["place"]].T
    times = {"time": few[few.clock], "offset": few[f"{few.clock}_offset"]}
    return pd.DataFrame({"user": few.ids(few.person), "lat": lat, "lon": lon, **times})


def _zones_at(lat: Floats, lon: Floats) -> pd.Categorical:
    cells = np.rint(lat * _CELLS_PER_DEGREE) * 1e6 + np.rint(lon * _CELLS_PER_DEGREE)
    _, first, cell = np.unique(cells, return_index=True, return_inverse=True)
    return pd.Categorical([get_tz(lon[at], lat[at]) or "UTC" for at in first])[cell]


def _by_majority(asked: pd.DataFrame) -> Zones:
    if len(zones := asked["zone"].unique()) == 1:
        return Zones(zones[0], "coordinates")
    votes = asked.groupby(["user", "zone"], observed=True).size()
    usual = votes.sort_values(ascending=False, kind="stable").reset_index().drop_duplicates("user")
    dataset = usual.groupby("zone", observed=True)[0].agg(["size", "sum"]).apply(tuple, axis=1)
    zone = max(dataset.index, key=dataset.get)
    # Zones such as Detroit's and New York's differ in name only.
    moments = np.linspace(asked["time"].min(), asked["time"].max(), 400).astype(np.int64)
    clock = utc_offsets(moments, zone)
    others = [each for each in dataset.index if (utc_offsets(moments, each) != clock).any()]
    differing = usual[usual["zone"].isin(others)].sort_values("user")
    return Zones(zone, "coordinates", dict(zip(differing["user"], differing["zone"], strict=True)))


def _from_offsets(asked: pd.DataFrame) -> Zones:
    """A fixed offset, or where the offsets follow summer time, a zone with those rules."""
    minutes, times = asked["offset"].to_numpy(np.int64), asked["time"].to_numpy()
    candidates = [offset_zone(each) for each in np.unique(minutes)]
    if len(candidates) == 1:
        return Zones(candidates[0], "offsets")
    candidates += _SUMMER_TIME_ZONES.split()
    fits = {zone: utc_offsets(times, zone) // _MINUTE_MICROS == minutes for zone in candidates}
    by_user = pd.DataFrame(fits).groupby(asked["user"].to_numpy()).sum()
    zone = by_user.sum().idxmax()
    differing = by_user[by_user.max(axis=1) > by_user[zone]]
    return Zones(zone, "offsets", differing.idxmax(axis=1).to_dict())


def settle_times(rows: Rows, zones: Zones) -> Rows:
    """`rows` are grouped by person and still in the order they were read."""
    for name in (name for name in TIME_COLUMNS if name in rows):
        if (is_bare := rows[f"{name}_offset"] == BARE).any():
            # Time that elapsed since a bare start runs on through a change of the clocks.
            elapsed = np.nan_to_num(rows.columns.get(f"{name}_elapsed", 0)).astype(np.int64)
            clock = rows[name] - elapsed
            first, second = rows[name].copy(), rows[name].copy()
            for zone, is_theirs in _rows_by_zone(rows, zones).items():
                at = slice(None) if (is_own := is_bare & is_theirs).all() else is_own
                earlier, later = _offsets_of_clock(clock[at], zone)
                first[at] -= earlier
                second[at] -= later
            if name == "end":
                is_second = first < rows["start"]
            else:
                is_second = _are_second_pass(rows, name, first != second)
            rows = rows.assign(**{name: np.where(is_second, second, first)})
        rows = rows.without(f"{name}_offset", f"{name}_elapsed")
    return rows


def _rows_by_zone(rows: Rows, zones: Zones) -> dict[str, Bools | bool]:
    if not zones.of_users:
        return {zones.dataset: True}
    person, people = pd.factorize(rows.ids(rows.person))
    zone, names = pd.factorize(
        pd.Index([zones.of_users.get(each, zones.dataset) for each in people])
    )
    return {each: zone[person] == at for at, each in enumerate(names)}


def _offsets_of_clock(clock: Ints, zone: str) -> tuple[Ints, Ints]:
    """At the first and the last time that a clock reads so. They differ in autumn's repeated hour.

    A reading in the hour that spring skips is taken to be on the old clock.
    """
    day, days = pd.factorize(clock // DAY_MICROS)
    first, last = utc_offsets(np.add.outer([-1, 2], days) * DAY_MICROS, zone).take(day, axis=1)
    near = np.flatnonzero(first != last)  # only the days around a change need a closer look
    old, new = both = np.array([first[near], last[near]])
    fits_old, fits_new = utc_offsets(clock[near] - both, zone) == both
    first[near] = np.where(fits_new & ~fits_old, new, old)
    last[near] = np.where(fits_new, new, old)
    return first, last


def _are_second_pass(rows: Rows, name: str, is_repeated_hour: Bools) -> Bools:
    is_second = np.zeros(len(rows), dtype=bool)
    at = np.flatnonzero(is_repeated_hour)
    if not len(at):
        return is_second
    telling = (name, "lat", "lon", "place", "end", "other", "user_b")
    values = pd.DataFrame({each: rows[each][at] for each in telling if each in rows})
    record = pd.util.hash_pandas_object(values, index=False).to_numpy()
    person, clock, bounds = rows[rows.person], rows[name], rows.person_bounds()
    nights = pd.Series(at).groupby([person[at], (clock[at] + DAY_MICROS // 4) // DAY_MICROS])
    for night in (night for night in nights.indices.values() if len(night) > 1):
        own = person[at[night[0]]]
        steps = np.diff(clock[bounds[own] : bounds[own + 1]])
        in_order = night[::-1] if (steps < 0).sum() > 2 * (steps > 0).sum() else night
        hour = at[in_order]
        # An hourly logger reads the same twice, and otherwise never.
        usual_hours = np.median(np.abs(steps)) / _HOUR_MICROS
        is_hourly = (steps == 0).sum() == 1 and abs(usual_hours - 1) < 0.1
        if len(hour) == 2 and clock[hour[0]] == clock[hour[1]] and is_hourly:
            is_second[hour[1]] = True
        else:
            is_second[hour] = _after_clock_went_back(hour, clock[hour], record[in_order])
    return is_second


def _after_clock_went_back(rows: Ints, clock: Ints, record: np.ndarray) -> Bools:
    """Within one person's repeated hour. Its rows show the order only if they are adjacent."""
    which, _ = pd.factorize(record)
    every, distinct = np.arange(len(rows)), np.unique(which, return_index=True)[1]
    for asked, answer_of in ((every, every), (distinct, which)):
        goes_back = np.diff(clock[asked], prepend=clock[0]) < 0
        if goes_back.sum() == 1 and np.ptp(rows[asked]) == len(asked) - 1:
            return (np.cumsum(goes_back) > 0)[answer_of]
    # With no order to go by, two records of one reading get a pass each.
    return pd.Series(clock[distinct]).duplicated().to_numpy()[which]

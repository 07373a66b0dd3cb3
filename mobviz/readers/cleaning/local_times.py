"""Turn bare clock readings into instants, each in its person's zone."""

import numpy as np
import pandas as pd

from mobviz.core.tables import MICROS_PER_SECOND, Bools, Ints, to_micros
from mobviz.readers.rows import TIME_COLUMNS, Rows
from mobviz.readers.values.dates import BARE
from mobviz.readers.zones import Zones

_HOUR_MICROS = 3_600 * MICROS_PER_SECOND
_DAY_MICROS = 24 * _HOUR_MICROS


def settle_times(rows: Rows, zones: Zones) -> Rows:
    """`rows` are grouped by person and still in the order they were read."""
    for name in (name for name in TIME_COLUMNS if name in rows):
        is_bare = rows[f"{name}_offset"] == BARE
        if is_bare.any():
            # Time that elapsed since a bare start runs on through a change of the clocks.
            elapsed = np.nan_to_num(rows.columns.get(f"{name}_elapsed", 0)).astype(np.int64)
            starts = rows.assign(**{name: rows[name] - elapsed}) if elapsed.any() else rows
            first, second = (
                each + elapsed for each in _both_readings(starts, name, is_bare, zones)
            )
            if name == "end":
                is_second = first < rows["start"]
            else:
                is_second = _are_second_pass(rows, name, first != second)
            rows = rows.assign(**{name: np.where(is_second, second, first)})
        rows = rows.without(f"{name}_offset", f"{name}_elapsed")
    return rows


def _both_readings(rows: Rows, name: str, is_bare: Bools, zones: Zones) -> tuple[Ints, Ints]:
    """The earlier and the later instant, which differ only in the hour that autumn repeats."""
    rows_by_zone = {zones.dataset: is_bare}
    if zones.of_users:
        person, people = pd.factorize(rows[rows.person])
        ids = rows.labels[rows.person].take(people).to_pylist()
        zone, names = pd.factorize(
            pd.Index([zones.of_users.get(each, zones.dataset) for each in ids])
        )
        rows_by_zone = {each: is_bare & (zone[person] == at) for at, each in enumerate(names)}
    first, second = rows[name].copy(), rows[name].copy()
    for zone_name, at in rows_by_zone.items():
        clock = pd.DatetimeIndex(rows[name][at].view("datetime64[us]"))
        instants = clock.tz_localize(zone_name, ambiguous="NaT", nonexistent="NaT")
        earlier, later = to_micros(instants).copy(), to_micros(instants).copy()
        if (is_odd := instants.isna()).any():
            odd = clock[is_odd]
            # The offsets in force a day before and after. A skipped hour was read on the old clock.
            before, after = (_offset(odd + pd.Timedelta(days=days), zone_name) for days in (-1, 1))
            earlier[is_odd] = to_micros(odd) - before
            later[is_odd] = to_micros(odd) - np.minimum(before, after)
        first[at], second[at] = earlier, later
    return first, second


def _offset(moments: pd.DatetimeIndex, zone: str) -> Ints:
    clock = moments.tz_localize("UTC").tz_convert(zone).tz_localize(None)
    return to_micros(clock) - to_micros(moments)


def _are_second_pass(rows: Rows, name: str, is_repeated_hour: Bools) -> Bools:
    is_second = np.zeros(len(rows), dtype=bool)
    at = np.flatnonzero(is_repeated_hour)
    if not len(at):
        return is_second
    values = rows.take(at).frame(name, "lat", "lon", "place", "end", "other", "user_b")
    record = pd.util.hash_pandas_object(values, index=False).to_numpy()
    person, clock = rows[rows.person], rows[name]
    nights = pd.Series(at).groupby([person[at], (clock[at] + _DAY_MICROS // 4) // _DAY_MICROS])
    for night in (night for night in nights.indices.values() if len(night) > 1):
        own = np.searchsorted(person, person[at[night[0]]] + np.arange(2, dtype=person.dtype))
        steps = np.diff(clock[slice(*own)])
        in_order = night[::-1] if (steps < 0).sum() > 2 * (steps > 0).sum() else night
        hour = at[in_order]
        # An hourly logger reads the same twice, and otherwise never.
        is_hourly = (steps == 0).sum() == 1 and abs(
            np.median(np.abs(steps)) / _HOUR_MICROS - 1
        ) < 0.1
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

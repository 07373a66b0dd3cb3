"""Put the rows of all files together as one Dataset."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial

import numpy as np
import pandas as pd

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.core.read_report import ReadReport
from mobviz.core.tables import COLUMNS, empty_table, from_micros, missing_ids
from mobviz.readers.cleaning import places, reasons, records, ties
from mobviz.readers.cleaning.copies import find_copies
from mobviz.readers.cleaning.fixes import at_null_island, clean_fixes
from mobviz.readers.parts import Part
from mobviz.readers.questions import Question
from mobviz.readers.reporting import count_records, remarks_on, set_aside_table
from mobviz.readers.rows import TIME_COLUMNS, Rows, stack
from mobviz.readers.zones import Zones, find_zones, settle_times

_OPTIONAL = {"fixes": ("alt", "accuracy"), "events": ("duration", "other"), "places": ("name",)}
_ENDS = ("status", "end", "duration")
_FIELDS = {"visits": "sessions"}
_NO_RHYTHM = (
    "its contacts have no end, and their times do not show how often the sensors scan. "
    "If they are meetings, give the scan interval, such as '20 s'."
)
_AS_TIES = {"They are calls or messages": {"kind": "ties"}}


def assemble(parts: list[Part], timezone: str | None, name: str, notes: list[str]) -> Dataset:
    """Empties `parts`, so that their memory is free once their rows are copied."""
    files = {part.number: part.reading for part in parts}
    ledger = [entry for part in parts for entry in part.set_aside]
    clocks = _clocks(parts)
    scanned = next((part.reading.file for part in parts if _are_readings(part)), "")
    column_zone = next((part.column_zone for part in parts if part.column_zone), None)
    groups = _stacked(parts, ledger)
    parts.clear()

    listed = places.clean_places(groups.pop("places")) if "places" in groups else None
    tied = ties.clean_ties(groups.pop("ties")) if "ties" in groups else None
    for group in groups:  # one at a time, so that no table is held twice for long
        groups[group] = _located(group, groups[group]).grouped()
    place_table = _place_table(listed, [rows for rows in groups.values() if "place" in rows])
    if "relative" in clocks:
        zones = Zones("UTC", "default")
    elif timezone:
        zones = Zones(timezone, "given")
    else:
        zones = find_zones([*groups.values()], place_table, column_zone)
    timed = _cleaned(groups, zones)
    tie_parts = [tied] if tied else []
    readings = timed.pop("readings", None)
    is_beside_others = bool(timed.keys() - {"encounters"})
    if readings and is_beside_others:  # the contacts that rankings are checked against
        tie_parts.append(ties.readings_as_ties(readings))
    met = readings and records.as_encounters(readings)
    if readings and met:
        lasts = phrases.duration(timedelta(seconds=readings["scan_s"][0]))
        notes.append(f"A reading of a contact lasts {lasts}, and consecutive readings are joined.")
        met = stack([met, timed["encounters"]]) if "encounters" in timed else met
        timed["encounters"] = met.sorted_by("start", "user_a", "user_b", "place", "end")
    elif readings and not is_beside_others:
        raise Question(_NO_RHYTHM, "scan_interval", _AS_TIES).about(scanned)
    elif readings:
        notes.append(f"{scanned} is read as ties only, since {_NO_RHYTHM}")
    counted = (*timed.values(), listed, tied, None if met else readings)
    tables = {kind: _table(kind, rows, zones.dataset) for kind, rows in timed.items()}

    report = ReadReport(
        files=tuple(files.values()),
        set_aside=set_aside_table(
            ledger, {at: each.file for at, each in files.items()}, zones.dataset
        ),
        rows_kept=sum(count_records(rows) for rows in counted if rows),
        timezone_source=zones.source,
        has_bare_times="bare" in clocks,
        lacks_zone="instant" in clocks and zones.source == "default",
    )
    _refuse_nothing_kept(report, name)
    data = Dataset(
        **{_FIELDS.get(kind, kind): table for kind, table in tables.items()},
        listed_places=place_table,
        timezone=zones.dataset,
        relative_time="relative" in clocks,
        user_timezones=zones.of_users,
        copies=find_copies(timed["fixes"]) if "fixes" in timed else {},
        name=name,
    )
    ids = [
        table["user" if "user" in table else "user_a"].cat.categories for table in tables.values()
    ]
    people = pd.Index([], dtype="str").append(ids).unique()
    if "events" in timed and "other" in timed["events"]:
        tie_parts.append(ties.contacts_in(timed["events"], people))
    if any(tie_parts):
        data = replace(data, ties=ties.tie_table(tie_parts))
    return replace(data, report=replace(report, notes=(*notes, *remarks_on(data, report, people))))


def _clocks(parts: list[Part]) -> set[str]:
    """How the times are written. Those counted from an unknown start cannot join dated ones."""
    clocks = {clock for part in parts for clock in part.clocks}
    if "relative" in clocks and len(clocks) > 1:
        file = next(part.reading.file for part in parts if "relative" in part.clocks)
        cause = "its times count from a start, while other times are dates. Say when that was."
        raise Question(cause, "time_zero").about(file)
    return clocks


def _are_readings(part: Part) -> bool:
    is_open = part.rows.columns.keys().isdisjoint(_ENDS)
    return part.reading.kind == "encounters" and is_open


def _stacked(parts: Sequence[Part], ledger: list[tuple[str, Rows]]) -> dict[str, Rows]:
    """By kind, with spans apart by how they give their end."""
    groups: dict[str, list[Rows]] = {}
    for part in (part for part in parts if len(part.rows)):
        group, rows = part.reading.kind, replace(part.rows, ledger=ledger)
        if _are_readings(part):
            given = part.choices.scan_interval
            scan_s = np.full(len(rows), given.total_seconds() if given else np.nan)
            group, rows = "readings", rows.assign(scan_s=scan_s)
        elif "start" in rows:
            group += next(f" {how}" for how in _ENDS if how in rows)
        groups.setdefault(group, []).append(rows)
    return {group: stack(each, empties=True) for group, each in groups.items()}


def _located(group: str, rows: Rows) -> Rows:
    if group == "fixes":
        is_null = at_null_island(rows["user"], rows["lat"], rows["lon"])
        return rows.set_aside(is_null, reasons.NULL_ISLAND)
    return places.with_places(rows) if group.startswith("visits") else rows


def _cleaned(groups: dict[str, Rows], zones: Zones) -> dict[str, Rows]:
    def settled(clean: Callable[[Rows], Rows], block: Rows) -> Rows:
        return clean(settle_times(block, zones))

    first_steps = {
        "fixes": clean_fixes,
        "events": records.clean_events,
        "visits status": records.pair_starts_with_stops,
        "encounters status": records.pair_starts_with_stops,
    }
    by_kind: dict[str, list[Rows]] = {}
    for group in list(groups):
        rows = groups.pop(group)
        rows = rows if group == "fixes" else rows.without("lat", "lon")
        rows = rows.in_blocks(partial(settled, first_steps.get(group, records.with_ends)))
        by_kind.setdefault(group.split()[0], []).append(rows)
    timed = {kind: each[0] if len(each) == 1 else stack(each) for kind, each in by_kind.items()}
    if "visits" in timed:
        timed["visits"] = timed["visits"].grouped().in_blocks(records.clean_visits)
    if "encounters" in timed:
        timed["encounters"] = records.clean_encounters(timed["encounters"])
    if "readings" in timed:
        timed["readings"] = records.each_reading_once(timed["readings"])
    return timed


def _place_table(listed: Rows | None, records_with_places: list[Rows]) -> pd.DataFrame:
    sources = [listed] if listed else []
    sources += [places.places_beside(rows) for rows in records_with_places if "lat" in rows]
    if not sources:
        return empty_table("places")
    every = stack(sources).sorted_by("place")
    return _table("places", every.take(~every.repeats_previous("place")), "UTC")


def _table(kind: str, rows: Rows, zone: str) -> pd.DataFrame:
    columns: dict[str, object] = {}
    for name in (*COLUMNS[kind], *(name for name in _OPTIONAL.get(kind, ()) if name in rows)):
        if name not in rows:  # contacts need no place
            columns[name] = missing_ids(len(rows))
            continue
        values = rows[name]
        if name not in COLUMNS[kind]:
            is_known = values >= 0 if name in rows.labels else np.isfinite(values)
            if not is_known.any():
                continue
        if name in TIME_COLUMNS:
            columns[name] = from_micros(values, zone)
        elif name == "duration":
            columns[name] = pd.to_timedelta(values, unit="s").as_unit("us")
        elif name in rows.labels:
            ids = _ids(rows, name)
            columns[name] = pd.Series(ids).astype("str") if name == "name" else ids
        else:
            columns[name] = values
    return pd.DataFrame(columns, copy=False)


def _ids(rows: Rows, name: str) -> pd.Categorical:
    """With just the ids that occur, the same ones for both sides of a pair."""
    occurs = np.zeros(len(rows.labels[name]) + 1, dtype=bool)
    for column in ("user_a", "user_b") if name.startswith("user_") else (name,):
        occurs[rows[column]] = True
    occurs = occurs[:-1]
    positions = rows[name]
    if not occurs.all():
        positions = np.append(np.cumsum(occurs, dtype=np.int32) - 1, np.int32(-1))[positions]
    categories = pd.Index(rows.labels[name].filter(occurs).to_pandas(), dtype="str")
    return pd.Categorical.from_codes(positions, categories, ordered=True, validate=False)


def _refuse_nothing_kept(report: ReadReport, name: str) -> None:
    if report.rows_kept:
        return
    if not report.rows_read:
        raise InputError(f"{name} is empty: it has a header but no rows.")
    counts = ", ".join(f"{count:,}: {reason}" for reason, count in report.reasons.items())
    raise Question(f"{name}: no row can be used ({counts}).")

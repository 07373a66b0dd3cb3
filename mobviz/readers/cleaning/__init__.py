"""Typed rows to a Dataset: settled in time, sorted, and rid of repeats and errors."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta
from functools import partial

import numpy as np
import pandas as pd

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.read_report import ReadReport
from mobviz.core.tables import COLUMNS, empty_table, from_micros, with_used_ids
from mobviz.readers.cleaning import records
from mobviz.readers.cleaning.fixes import NULL_ISLAND, at_null_island, clean_fixes, find_copies
from mobviz.readers.cleaning.report import (
    count_records,
    describe_files,
    joined_ids,
    refuse_nothing_kept,
    remarks_on,
    set_aside_table,
)
from mobviz.readers.cleaning.zones import Zones, find_zones, settle_times
from mobviz.readers.errors import Question
from mobviz.readers.rows import TIME_COLUMNS, Part, Rows, stack

_OPTIONAL = {"fixes": ("alt", "accuracy"), "events": ("duration", "other"), "places": ("name",)}
_ENDS = ("status", "end", "duration")
_FIELDS = {"visits": "sessions"}
_NO_RHYTHM = (
    "its contacts have no end, and their times do not show how often the sensors scan. "
    "If they are meetings, give the scan interval, such as '20 s'."
)
_AS_TIES = {"They are calls or messages": {"kind": "ties"}}
# What is done to a group of rows once its times are settled. Spans get their ends by default.
_FIRST_STEPS = {
    "fixes": clean_fixes,
    "events": records.clean_events,
    "visits status": records.pair_starts_with_stops,
    "encounters status": records.pair_starts_with_stops,
}


def assemble(parts: list[Part], timezone: str | None, name: str, notes: list[str]) -> Dataset:
    """Empties `parts`, so that their memory is free once their rows are copied."""
    ledger = [entry for part in parts for entry in part.rows.ledger]
    clocks = _clocks(parts)
    scanned = next((part.table.file for part in parts if _group(part) == "readings"), "")
    groups = _stacked(parts, ledger)

    listed = records.clean_places(groups.pop("places")) if "places" in groups else None
    tied = records.clean_ties(groups.pop("ties")) if "ties" in groups else None
    for group in groups:  # one at a time, so that no table is held twice for long
        groups[group] = _located(group, groups[group]).grouped()
    places = _place_table(listed, groups.values())
    if "relative" in clocks:
        zones = Zones("UTC", "default")
    elif timezone:
        zones = Zones(timezone, "given")
    else:
        column_zone = next((part.column_zone for part in parts if part.column_zone), None)
        zones = find_zones([*groups.values()], places, column_zone)

    timed = _cleaned(groups, zones)
    readings = timed.pop("readings", None)
    is_beside_others = bool(timed.keys() - {"encounters"})
    has_rhythm = readings and np.isfinite(readings["scan_s"]).all()
    if readings and has_rhythm:
        timed["encounters"] = records.as_encounters(readings, timed.get("encounters"))
        lasts = phrases.duration(timedelta(seconds=readings["scan_s"][0]))
        notes.append(f"A reading of a contact lasts {lasts}, and consecutive readings are joined.")
    elif readings and is_beside_others:
        notes.append(f"{scanned} is read as ties only, since {_NO_RHYTHM}")
    elif readings:
        raise Question(_NO_RHYTHM, "scan_interval", _AS_TIES).about(scanned)
    kept = filter(None, (*timed.values(), listed, tied, None if has_rhythm else readings))
    report = ReadReport(
        files=describe_files(parts),
        set_aside=set_aside_table(ledger, parts, zones.dataset),
        rows_kept=sum(map(count_records, kept)),
        timezone_source=zones.source,
        has_bare_times="bare" in clocks,
        lacks_zone="instant" in clocks and zones.source == "default",
    )
    refuse_nothing_kept(report, name)

    tables = {kind: _table(kind, rows, zones.dataset) for kind, rows in timed.items()}
    people = joined_ids(tables[kind][rows.person] for kind, rows in timed.items())
    # Beside other records, readings are the contacts that rankings are checked against.
    contacts = readings if is_beside_others else None
    data = Dataset(
        **{_FIELDS.get(kind, kind): table for kind, table in tables.items()},
        ties=records.tie_table(tied, contacts, timed.get("events"), people),
        listed_places=places,
        timezone=zones.dataset,
        relative_time="relative" in clocks,
        user_timezones=zones.of_users,
        copies=find_copies(timed["fixes"]) if "fixes" in timed else {},
        name=name,
    )
    return replace(data, report=replace(report, notes=(*notes, *remarks_on(data, report, people))))


def _clocks(parts: list[Part]) -> set[str]:
    """How the times are written. Those counted from an unknown start cannot join dated ones."""
    clocks = {clock for part in parts for clock in part.clocks}
    if "relative" in clocks and len(clocks) > 1:
        file = next(part.table.file for part in parts if "relative" in part.clocks)
        cause = "its times count from a start, while other times are dates. Say when that was."
        raise Question(cause, "time_zero").about(file)
    return clocks


def _group(part: Part) -> str:
    """Its kind, with spans apart by how they give their end. Contacts with none are readings."""
    if "start" not in part.rows:
        return part.kind
    return next((f"{part.kind} {how}" for how in _ENDS if how in part.rows), "readings")


def _stacked(parts: list[Part], ledger: list[tuple[str, Rows]]) -> dict[str, Rows]:
    groups: dict[str, list[Rows]] = {}
    for part in (part for part in parts if len(part.rows)):
        part.rows.ledger, given = ledger, part.choices.scan_interval
        if _group(part) == "readings":
            scan_s = given.total_seconds() if given else np.nan
            part.rows.columns["scan_s"] = np.full(len(part.rows), scan_s)
        groups.setdefault(_group(part), []).append(part.rows)
    return {group: stack(each, empties=True) for group, each in groups.items()}


def _located(group: str, rows: Rows) -> Rows:
    if group == "fixes":
        return rows.set_aside(at_null_island(rows, "user"), NULL_ISLAND)
    return records.with_places(rows) if group.startswith("visits") else rows


def _place_table(listed: Rows | None, timed: Iterable[Rows]) -> pd.DataFrame:
    """A table of places goes before the positions that stand beside records."""
    located = [records.places_beside(rows) for rows in timed if "place" in rows and "lat" in rows]
    sources = [listed, *located] if listed else located
    if not sources:
        return empty_table("places")
    every = stack(sources).sorted_by("place")
    return _table("places", every.take(~every.repeats_previous("place")), "UTC")


def _cleaned(groups: dict[str, Rows], zones: Zones) -> dict[str, Rows]:
    def settled(group: str, block: Rows) -> Rows:
        return _FIRST_STEPS.get(group, records.with_ends)(settle_times(block, zones))

    by_kind: dict[str, list[Rows]] = {}
    for group in list(groups):
        rows = groups.pop(group)
        rows = rows if group == "fixes" else rows.without("lat", "lon")
        by_kind.setdefault(group.split()[0], []).append(rows.in_blocks(partial(settled, group)))
    timed = {kind: each[0] if len(each) == 1 else stack(each) for kind, each in by_kind.items()}
    if "visits" in timed:
        timed["visits"] = timed["visits"].grouped().in_blocks(records.clean_visits)
    if "encounters" in timed:
        timed["encounters"] = records.clean_encounters(timed["encounters"])
    if "readings" in timed:
        timed["readings"] = records.each_reading_once(timed["readings"])
    return timed


def _table(kind: str, rows: Rows, zone: str) -> pd.DataFrame:
    optional = [
        name for name in _OPTIONAL.get(kind, ()) if np.any(pd.notna(rows.columns.get(name)))
    ]
    columns = {}
    for name in (*COLUMNS[kind], *optional):
        if name in TIME_COLUMNS:
            columns[name] = from_micros(rows[name], zone)
        elif name == "duration":
            columns[name] = pd.to_timedelta(rows[name], unit="s").as_unit("us")
        elif name == "name":
            columns[name] = pd.Series(rows.ids(name)).astype("str")
        else:  # contacts need no place
            columns[name] = rows.ids(name) if name == "place" else rows.columns[name]
    return with_used_ids(pd.DataFrame(columns, copy=False))

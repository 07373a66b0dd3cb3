"""Read one table's cells in the roles they play, and set aside the rows that cannot be read.

Each `_read_...` step adds columns to the part's rows, and yields the faults that it finds.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa

from mobviz.core.tables import MICROS_PER_SECOND, Bools, Floats
from mobviz.readers import values
from mobviz.readers.choices import ReadOptions
from mobviz.readers.errors import AmbiguousDates, Question
from mobviz.readers.raw import RawTable
from mobviz.readers.recognition import exports
from mobviz.readers.rows import PERSON_COLUMNS, ROWS_PER_TABLE, TIME_COLUMNS, Part, Rows
from mobviz.readers.values import Column
from mobviz.readers.values.positions import DEGREES, decimal_mark_of, read_positions
from mobviz.readers.values.times import (
    BARE,
    DAY_MICROS,
    ELAPSED,
    INSTANT,
    NO_TIME,
    Numbers,
    Times,
    is_time_of_day,
    to_times,
    with_dates,
)
from mobviz.readers.vocabulary import Roles, unit_scale, words

Faults = Iterator[tuple[str, Bools, str | None]]  # a reason, its rows, and any role that is unread

_LONGEST_DURATION_S = 1e9
_NEAR_SEA_LEVEL_M = 20
_WHERE = ("place", "area", "lat", "lon")
_WHEN = ("time", "end", "duration", "date", "end_date")
_LABELS = ("place", "kind", "name", "track", "area", "session")


def interpret(
    table: RawTable, kind: str, roles: Roles, choices: ReadOptions, number: int
) -> list[Part]:
    """The table's rows. A call that gives the other party's place is also an event of theirs."""
    part = _read(table, kind, roles, choices, number)
    theirs = {role: roles[f"other_{role}"] for role in _WHERE if f"other_{role}" in roles}
    is_placed = "place" in theirs if kind == "events" else theirs.keys() >= {"lat", "lon"}
    if not (is_placed and roles.keys() >= {"user", "other"}):
        return [part]
    theirs |= {"user": roles["other"], "other": roles["user"]}
    theirs |= {role: roles[role] for role in _WHEN if role in roles}
    called = _read(table, kind, theirs, choices, number).rows
    rows = Rows(called.columns | {"records": np.zeros(len(called))})
    return [part, replace(part, rows=rows, table=replace(part.table, cells=pa.table({})))]


def _read(table: RawTable, kind: str, roles: Roles, choices: ReadOptions, number: int) -> Part:
    first = number * ROWS_PER_TABLE + table.first_row
    rows = Rows({"origin": np.arange(first, first + len(table.cells))})
    part = Part(number, table, kind, roles, choices, rows, table.cells.column_names[0])
    steps = _read_flags, _read_ids, _read_times, _read_positions, _read_measures
    try:
        _set_aside(part, (fault for step in steps for fault in step(part)))
    except Question as error:
        raise error.about(table.file) from None
    part.row_count = len(part.rows) + sum(len(each) for _, each in rows.ledger)
    # A layout that names its owner has nothing more to say of individuals.
    unused = table.cells.select([] if table.owner else part.unused)
    part.table = replace(table, cells=unused, faults={})
    return part


def _unread(part: Part, role: str, what: str, rows: Bools, *, is_needed: bool = True) -> Faults:
    """These rows of a role have no value. Their cells are either empty or unreadable."""
    if rows.any():
        is_empty = rows.copy()
        is_empty[rows] = values.is_missing(part.cells(role).filter(rows))
        yield f"no {what}", is_empty & is_needed, None
        yield f"unreadable {what}", rows & ~is_empty, role


def _read_flags(part: Part) -> Faults:
    for reason, rows in exports.flagged_rows(part.table, part.roles).items():
        yield reason, rows, None


def _read_ids(part: Part) -> Faults:
    roles, rows = part.roles, part.rows
    is_located = roles.keys() >= {"lat", "lon"} or "point" in roles
    needed = {"user": "id", "user_a": "id", "user_b": "id", "place": "place"}
    if part.kind == "encounters" or (part.kind == "visits" and is_located):
        del needed["place"]  # a visit's is found from its position instead
    for role in (role for role in (*PERSON_COLUMNS, *_LABELS) if role in roles):
        rows.columns[role] = values.to_ids(part.cells(role))
        if role in needed:
            yield from _unread(part, role, needed[role], rows[role] < 0)
    # Bluetooth logs write -1 for an empty scan and -2 for a device outside the study.
    if part.kind == "encounters" and not values.says(rows.ids("user_a"), r"-\d+").any():
        is_marker = values.says(rows.ids("user_b"), r"[-−–‐]\d")
        yield "empty scan, or a device outside the study", is_marker, None


def _read_times(part: Part) -> Faults:
    roles, rows = part.roles, part.rows
    cells = {role: _with_dates(part, role) for role in TIME_COLUMNS if role in roles}
    if part.kind == "ties":  # a contact's time only tells it from a repeated row
        rows.columns |= {"moment": values.to_ids(cells["time"])} if cells else {}
        return
    settled = {}
    for role in cells:  # a start may be ambiguous while its end shows the order
        with suppress(AmbiguousDates):
            settled[role] = _to_times(part, role, cells[role])
    for role in cells:
        times = settled.get(role) or _to_times(part, role, cells[role])
        has_only_start_date = "date" in roles and "end_date" not in roles
        if role == "end" and has_only_start_date and is_time_of_day(part.cells(role)):
            is_past_midnight = (times.micros != NO_TIME) & (times.micros < rows[rows.clock])
            times = replace(times, micros=times.micros + DAY_MICROS * is_past_midnight)
        if role == "end" and part.kind == "events":
            seconds = (times.micros - rows["time"]) / MICROS_PER_SECOND
            rows.columns["duration"] = np.where(times.micros >= rows["time"], seconds, np.nan)
        else:
            yield from _unread(part, role, "time", times.micros == NO_TIME)
            _keep_times(part, role, times)
    if "status" in roles:
        rows.columns["status"] = values.session_status(part.cells("status"))
        yield "neither a Start nor a Stop", rows["status"] == 0, None
    if "delay" in roles and "event" not in words(roles["start"]):
        late_s = np.nan_to_num(values.to_numbers(part.cells("delay"))).clip(0, _LONGEST_DURATION_S)
        rows.columns["start"] = rows["start"] - (late_s * MICROS_PER_SECOND).astype(np.int64)


def _with_dates(part: Part, role: str) -> Column:
    """Full times, where one column has the dates and another the times of day."""
    day = "end_date" if role == "end" and "end_date" in part.roles else "date"
    if day in part.roles and is_time_of_day(part.cells(role)):
        return with_dates(part.cells(day), part.cells(role))
    return part.cells(role)


def _to_times(part: Part, role: str, cells: Column) -> Times:
    name, choices = part.roles[role], part.choices
    unit_s = unit_scale(name, "time")
    if re.search(r"step|slot|frame|tick", name.lower()):
        if choices.scan_interval is None:
            cause = f"the column {name!r} counts steps. Say how long one is, such as '5 min'."
            raise Question(cause, "scan_interval")
        unit_s = choices.scan_interval.total_seconds()
    hint = Numbers("date" in words(name), unit_s, bool(choices.time_zero), part.table.decimal_mark)
    stated = exports.stated_date_order(part.table, part.roles.get("date", name))
    times = to_times(cells, choices.date_order or part.shown_date_order or stated, hint)
    part.shown_date_order = times.date_order or part.shown_date_order
    return times


def _keep_times(part: Part, role: str, times: Times) -> None:
    micros, offsets, zero = times.micros, times.offsets, part.choices.time_zero
    part.column_zone = times.zone
    if (offsets == ELAPSED).any():
        if "date" in part.roles and role != "end":
            raise Question(
                f"the column {part.roles[role]!r} holds small numbers, not times of day to go "
                "with the dates. Write them as hh:mm or hh:mm:ss."
            )
        part.clocks.add("counted" if zero else "relative")
        if zero:
            start = to_times(pa.array([zero.isoformat()]), None)
            part.column_zone = getattr(zero.tzinfo, "key", None)
            part.rows.columns[f"{role}_elapsed"] = micros.astype(float)
            micros, offsets = micros + start.micros[0], np.full_like(offsets, start.offsets[0])
    if (is_bare := (offsets == BARE) & (times.micros != NO_TIME)).any():
        is_defined = exports.defines_utc(part.table, part.roles[role])
        part.clocks.add("instant" if is_defined else "bare")
        if is_defined or part.choices.bare_times == "utc":
            offsets = np.where(is_bare, np.int16(INSTANT), offsets)
    elif (offsets == INSTANT).any():
        part.clocks.add("instant")
    part.rows.columns |= {role: micros, f"{role}_offset": offsets}


def _read_positions(part: Part) -> Faults:
    sources = ("point", "point") if "point" in part.roles else ("lat", "lon")
    if not part.roles.keys() >= set(sources):
        return
    # Whoever assigns x and y to longitude and latitude has said what they are.
    is_assigned = all(part.choices.columns.get(role) is not None for role in ("lat", "lon"))
    crs = part.choices.crs or (DEGREES if is_assigned else None)
    lat, lon = read_positions(part.table, part.roles, crs)
    is_sound = (np.abs(lat) <= 90) & (np.abs(lon) <= 180)
    if not is_sound.all():
        if part.kind == "places" or not ("place" in part.roles or part.kind == "encounters"):
            for role, degrees in zip(sources, (lat, lon), strict=True):
                yield from _unread(part, role, "position", ~np.isfinite(degrees))
            yield "position off the globe", ~is_sound, sources[0]
        elif part.kind == "visits":
            yield "no place", ~is_sound & (part.rows["place"] < 0), None
        lat, lon = np.where(is_sound, (lat, lon), np.nan)
    part.rows.columns |= {"lat": lat, "lon": lon}


def _read_measures(part: Part) -> Faults:
    roles, columns, mark = part.roles, part.rows.columns, part.table.decimal_mark
    if roles.keys().isdisjoint(("alt", "accuracy", "argos_class", "count", "duration", "declared")):
        return
    if "lat" in roles and not part.choices.decimal_mark:
        mark = decimal_mark_of(part.cells("lat")) or mark
    for role in (role for role in ("alt", "accuracy", "count") if role in roles):
        numbers = values.to_numbers(part.cells(role), mark) * unit_scale(roles[role], role)
        columns[role] = np.where(np.isfinite(numbers), numbers, np.nan)
    if "argos_class" in roles:
        stated_m = columns.get("accuracy", np.nan)
        columns["accuracy"] = exports.with_argos_errors(stated_m, part.cells("argos_class"))
    if "alt" in roles:
        columns["alt"] = _without_placeholder_zeros(columns["alt"])
    if "count" in roles:
        yield from _unread(part, "count", "count", ~(columns["count"] >= 0), is_needed=False)
    if "declared" in roles:
        columns["declared"] = values.is_true(part.cells("declared")).astype(float)
    if "duration" in roles:
        unit_s = unit_scale(roles["duration"], "duration")
        columns["duration"] = seconds = values.to_duration_seconds(
            part.cells("duration"), unit_s, mark
        )
        is_unread = ~((seconds >= 0) & (seconds < _LONGEST_DURATION_S))
        is_needed = part.kind != "events" and "status" not in roles
        yield from _unread(part, "duration", "duration", is_unread, is_needed=is_needed)


def _without_placeholder_zeros(alt: Floats) -> Floats:
    """Phones write 0 for an unknown altitude. It is real only among others near sea level."""
    measured = np.abs(alt[np.isfinite(alt) & (alt != 0)])
    is_real = len(measured) and (measured < _NEAR_SEA_LEVEL_M).mean() > 0.05
    return alt if is_real else np.where(alt == 0, np.nan, alt)


def _set_aside(part: Part, faults: Faults) -> None:
    """Each faulty row leaves for its first fault, with its cells as they were written."""
    if not (found := [fault for fault in faults if fault[1].any()]):
        return
    blank = np.flatnonzero(np.any([is_faulty for _, is_faulty, _ in found], axis=0))
    for column in part.table.cells.columns:
        blank = blank[values.is_blank(column.take(blank))] if len(blank) else blank
    is_sound = np.ones(len(part.rows), dtype=bool)
    is_sound[blank] = False  # an empty line is no row
    row_count = is_sound.sum()
    for reason, is_faulty, role in found:
        at = np.flatnonzero(is_faulty & is_sound)
        if role and len(at) > max(row_count / 2, 1):
            example = str(part.cells(role)[at[0]].as_py())[:60]
            raise Question(
                f"{reason} in most rows, such as {example!r} "
                f"in row {part.table.first_row + at[0]:,} of the column {part.roles[role]!r}."
            )
        if len(at):
            written = {each: values.to_text(part.cells(each).take(at)) for each in part.roles}
            part.rows.ledger.append((reason, Rows(written | {"origin": part.rows["origin"][at]})))
            is_sound[at] = False
    part.rows = part.rows.take(is_sound)

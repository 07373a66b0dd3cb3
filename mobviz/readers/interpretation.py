"""Read one table's cells in the roles they play, and set aside the rows that cannot be read."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from mobviz.core.read_report import FileReading
from mobviz.core.tables import MICROS_PER_SECOND, Bools, Floats, Ints
from mobviz.readers.choices import ReadOptions
from mobviz.readers.exports import defines_utc, flagged_rows, stated_date_order, with_argos_errors
from mobviz.readers.parts import Part
from mobviz.readers.questions import Question
from mobviz.readers.raw import RawTable
from mobviz.readers.rows import PERSON_COLUMNS, ROWS_PER_TABLE, TIME_COLUMNS, Rows
from mobviz.readers.values import positions
from mobviz.readers.values.crs import DEGREES
from mobviz.readers.values.dates import BARE, DAY_MICROS, ELAPSED, INSTANT, NO_TIME, AmbiguousDates
from mobviz.readers.values.numbers import to_duration_seconds, to_numbers
from mobviz.readers.values.text import (
    Column,
    is_blank,
    is_missing,
    is_true,
    matches,
    session_status,
    tidy,
    to_ids,
    to_text,
)
from mobviz.readers.values.times import Numbers, Times, is_time_of_day, to_times, with_dates
from mobviz.readers.vocabulary import Roles, unit_scale, words

_LONGEST_DURATION_S = 1e9
_NEAR_SEA_LEVEL_M = 20
_WHERE = ("place", "area", "lat", "lon")
_WHEN = ("time", "end", "duration", "date", "end_date")
_LABELS = ("place", "kind", "name", "track", "area", "session")


def interpret(
    table: RawTable, kind: str, roles: Roles, choices: ReadOptions, number: int
) -> list[Part]:
    """The table's rows. A call that gives the other party's place is also an event of theirs."""
    parts = [_Interpretation(table, kind, roles, choices).run(number)]
    theirs = {role: roles[f"other_{role}"] for role in _WHERE if f"other_{role}" in roles}
    is_placed = "place" in theirs if kind == "events" else theirs.keys() >= {"lat", "lon"}
    if is_placed and roles.keys() >= {"user", "other"}:
        theirs |= {"user": roles["other"], "other": roles["user"]}
        theirs |= {role: roles[role] for role in _WHEN if role in roles}
        rows = _Interpretation(table, kind, theirs, choices).run(number).rows
        rows = rows.assign(records=np.zeros(len(rows)))
        parts.append(replace(parts[0], rows=rows, set_aside=[], unused=pa.table({}), kept=None))
    return parts


@dataclass(eq=False)
class _Interpretation:
    table: RawTable
    kind: str
    roles: Roles
    choices: ReadOptions

    _shown_date_order: str | None = None
    _column_zone: str | None = None
    _clocks: set[str] = field(default_factory=set)
    _set_aside: list[tuple[str, Rows]] = field(default_factory=list)
    _columns: dict[str, np.ndarray] = field(default_factory=dict)
    _labels: dict[str, pa.Array] = field(default_factory=dict)
    _faults: list[tuple[str, Bools, str | None]] = field(default_factory=list)

    def run(self, number: int) -> Part:
        table = self.table
        self._columns["origin"] = table.numbers() + number * ROWS_PER_TABLE
        flagged = flagged_rows(table, self.roles)
        self._faults += [(reason, rows, None) for reason, rows in flagged.items()]
        try:
            self._read_ids()
            self._read_times()
            self._read_positions()
            self._read_measures()
            kept = self._sound_rows()
        except Question as error:
            raise error.about(table.file) from None
        rows = Rows(self._columns, self._labels)
        rows = rows if kept is None else rows.take(kept)
        count = len(rows) + sum(len(each) for _, each in self._set_aside)
        # A layout that names its owner has nothing more to say of individuals.
        unused = [] if table.owner else table.cells.column_names
        return Part(
            number=number,
            reading=FileReading(
                table.file, table.format, self.kind, count, self.roles, "bare" in self._clocks
            ),
            choices=self.choices,
            rows=rows,
            set_aside=self._set_aside,
            unused=table.cells.select([name for name in unused if name not in self.roles.values()]),
            kept=kept,
            first_column=table.cells.column_names[0],
            owner=table.owner,
            column_zone=self._column_zone,
            shown_date_order=self._shown_date_order,
            clocks=frozenset(self._clocks),
        )

    def _cells(self, role: str) -> Column:
        return self.table.cells[self.roles[role]]

    def _require(self, role: str, what: str, is_unread: Bools, *, if_given: bool = False) -> None:
        if is_unread.any():
            is_empty = is_unread.copy()
            is_empty[is_unread] = is_missing(self._cells(role).filter(is_unread))
            if not if_given:
                self._faults.append((f"no {what}", is_unread & is_empty, None))
            self._faults.append((f"unreadable {what}", is_unread & ~is_empty, role))

    def _read_ids(self) -> None:
        is_located = self.roles.keys() >= {"lat", "lon"} or "point" in self.roles
        needed = {"user": "id", "user_a": "id", "user_b": "id", "place": "place"}
        if self.kind == "encounters" or (self.kind == "visits" and is_located):
            del needed["place"]  # a visit's is found from its position instead
        for role in (role for role in (*PERSON_COLUMNS, *_LABELS) if role in self.roles):
            self._columns[role], self._labels[role] = to_ids(self._cells(role))
            if role in needed:
                self._require(role, needed[role], self._columns[role] < 0)
        if self.kind == "encounters":
            self._note_markers()

    def _note_markers(self) -> None:
        """Bluetooth logs write -1 for an empty scan and -2 for a device outside the study."""
        is_marker = matches(tidy(self._labels["user_b"]), r"^-\d$")
        if "user_a" not in self.roles or not matches(self._labels["user_a"], r"^-\d+$").any():
            marked = np.append(is_marker, False)[self._columns["user_b"]]
            self._faults.append(("empty scan, or a device outside the study", marked, None))

    def _read_times(self) -> None:
        roles = [role for role in TIME_COLUMNS if role in self.roles]
        cells = {role: self._with_dates(role) for role in roles}
        if self.kind == "ties":  # a contact's time only tells it from a repeated row
            if roles:
                self._columns["moment"], self._labels["moment"] = to_ids(cells["time"])
            return
        for role, times in self._in_one_date_order(cells).items():
            micros = times.micros
            has_only_start_date = "date" in self.roles and "end_date" not in self.roles
            if role == "end" and has_only_start_date and is_time_of_day(self._cells(role)):
                is_past_midnight = (micros != NO_TIME) & (micros < self._columns[roles[0]])
                micros = micros + DAY_MICROS * is_past_midnight
            if role == "end" and self.kind == "events":
                is_known = micros >= self._columns["time"]
                seconds = (micros - self._columns["time"]) / MICROS_PER_SECOND
                self._columns["duration"] = np.where(is_known, seconds, np.nan)
            else:
                self._require(role, "time", micros == NO_TIME)
                self._keep_times(role, replace(times, micros=micros))
        if "status" in self.roles:
            self._columns["status"] = status = session_status(self._cells("status"))
            self._faults.append(("neither a Start nor a Stop", status == 0, None))
        if "delay" in self.roles and "event" not in words(self.roles["start"]):
            late_s = np.nan_to_num(to_numbers(self._cells("delay"))).clip(0, _LONGEST_DURATION_S)
            self._columns["start"] = self._columns["start"] - (late_s * 1e6).astype(np.int64)

    def _keep_times(self, role: str, times: Times) -> None:
        micros, offsets, zero = times.micros, times.offsets, self.choices.time_zero
        self._column_zone = times.zone
        if (offsets == ELAPSED).any():
            if self.roles.get("date") and role != "end":
                raise Question(
                    f"the column {self.roles[role]!r} holds small numbers, not times of day to go "
                    "with the dates. Write them as hh:mm or hh:mm:ss."
                )
            self._clocks.add("counted" if zero else "relative")
            if zero:
                start = to_times(pa.array([zero.isoformat()]), None)
                self._column_zone = getattr(zero.tzinfo, "key", None)
                self._columns[f"{role}_elapsed"] = micros.astype(float)
                micros, offsets = micros + start.micros[0], np.full_like(offsets, start.offsets[0])
        if (is_bare := (offsets == BARE) & (times.micros != NO_TIME)).any():
            is_defined = defines_utc(self.table, self.roles[role])
            self._clocks.add("instant" if is_defined else "bare")
            if is_defined or self.choices.bare_times == "utc":
                offsets = np.where(is_bare, np.int16(INSTANT), offsets)
        elif (offsets == INSTANT).any():
            self._clocks.add("instant")
        self._columns[role], self._columns[f"{role}_offset"] = micros, offsets

    def _with_dates(self, role: str) -> Column:
        day = "end_date" if role == "end" and "end_date" in self.roles else "date"
        if day in self.roles and is_time_of_day(self._cells(role)):
            return with_dates(self._cells(day), self._cells(role))
        return self._cells(role)

    def _in_one_date_order(self, cells: dict[str, Column]) -> dict[str, Times]:
        """A start may be ambiguous while its end shows the order."""

        def read(role: str) -> Times:
            name = self.roles[role]
            order = self.choices.date_order or self._shown_date_order
            order = order or stated_date_order(self.table, self.roles.get("date", name))
            hint = Numbers(
                may_be_days="date" in words(name),
                unit_s=self._unit_s(name),
                has_zero=bool(self.choices.time_zero),
                decimal_mark=self.table.decimal_mark,
            )
            times = to_times(cells[role], order, hint)
            self._shown_date_order = times.date_order or self._shown_date_order
            return times

        settled = {}
        for role in cells:
            with suppress(AmbiguousDates):
                settled[role] = read(role)
        return {role: settled.get(role) or read(role) for role in cells}

    def _unit_s(self, name: str) -> float:
        """What one unit of a time is, if it counts from a start."""
        if not re.search(r"step|slot|frame|tick", name.lower()):
            return unit_scale(name, "time")
        if self.choices.scan_interval is None:
            cause = f"the column {name!r} counts steps. Say how long one is, such as '5 min'."
            raise Question(cause, "scan_interval")
        return self.choices.scan_interval.total_seconds()

    def _read_positions(self) -> None:
        sources = ("point", "point") if "point" in self.roles else ("lat", "lon")
        if not self.roles.keys() >= set(sources):
            return
        # Whoever assigns x and y to longitude and latitude has said what they are.
        is_assigned = all(self.choices.columns.get(role) is not None for role in ("lat", "lon"))
        crs = self.choices.crs or (DEGREES if is_assigned else None)
        lat, lon = positions.read_positions(self.table, self.roles, crs)
        is_sound = (np.abs(lat) <= 90) & (np.abs(lon) <= 180)
        if not is_sound.all():
            if self.kind == "places" or not ("place" in self.roles or self.kind == "encounters"):
                for role, degrees in zip(sources, (lat, lon), strict=True):
                    self._require(role, "position", ~np.isfinite(degrees))
                self._faults.append(("position off the globe", ~is_sound, sources[0]))
            elif self.kind == "visits":
                self._faults.append(("no place", ~is_sound & (self._columns["place"] < 0), None))
            lat, lon = np.where(is_sound, (lat, lon), np.nan)
        self._columns |= {"lat": lat, "lon": lon}

    def _read_measures(self) -> None:
        measures = ("alt", "accuracy", "argos_class", "count", "duration", "declared")
        if self.roles.keys().isdisjoint(measures):
            return
        mark = self.table.decimal_mark
        if "lat" in self.roles and not self.choices.decimal_mark:
            mark = positions.decimal_mark_of(self._cells("lat")) or mark
        for role in (role for role in ("alt", "accuracy", "count") if role in self.roles):
            values = to_numbers(self._cells(role), mark) * unit_scale(self.roles[role], role)
            self._columns[role] = np.where(np.isfinite(values), values, np.nan)
        if "argos_class" in self.roles:
            stated_m = self._columns.get("accuracy", np.nan)
            self._columns["accuracy"] = with_argos_errors(stated_m, self._cells("argos_class"))
        if "alt" in self.roles:
            self._columns["alt"] = _without_placeholder_zeros(self._columns["alt"])
        if "count" in self.roles:
            self._require("count", "count", ~(self._columns["count"] >= 0), if_given=True)
        if "declared" in self.roles:
            self._columns["declared"] = is_true(self._cells("declared")).astype(float)
        if "duration" in self.roles:
            unit_s = unit_scale(self.roles["duration"], "duration")
            seconds = to_duration_seconds(self._cells("duration"), unit_s, mark)
            is_unread = ~((seconds >= 0) & (seconds < _LONGEST_DURATION_S))
            is_optional = self.kind == "events" or "status" in self.roles
            self._require("duration", "duration", is_unread, if_given=is_optional)
            self._columns["duration"] = seconds

    def _sound_rows(self) -> Ints | None:
        """Those that no fault sets aside, or None if there is no fault."""
        faults = [fault for fault in self._faults if fault[1].any()]
        if not faults:
            return None
        suspect = np.flatnonzero(np.any([is_faulty for _, is_faulty, _ in faults], axis=0))
        for column in self.table.cells.columns:
            suspect = suspect[is_blank(column.take(suspect))] if len(suspect) else suspect
        is_sound = np.ones(len(self.table.cells), dtype=bool)
        is_sound[suspect] = False  # an empty line is no row
        row_count = is_sound.sum()
        for reason, is_faulty, role in faults:
            at = np.flatnonzero(is_faulty & is_sound)
            if role and len(at) > max(row_count / 2, 1):
                example = str(self._cells(role)[at[0]].as_py())[:60]
                raise Question(
                    f"{reason} in most rows, such as {example!r} "
                    f"in row {self.table.numbers()[at[0]]:,} of the column {self.roles[role]!r}."
                )
            if len(at):
                self._set_aside.append((reason, self._as_written(at)))
                is_sound[at] = False
        return np.flatnonzero(is_sound)

    def _as_written(self, at: np.ndarray) -> Rows:
        texts = {role: to_text(self._cells(role).take(at)) for role in self.roles}
        columns = dict.fromkeys(texts, np.arange(len(at)))
        return Rows(columns | {"origin": self._columns["origin"][at]}, texts)


def _without_placeholder_zeros(alt: Floats) -> Floats:
    """Phones write 0 for an unknown altitude. It is real only among others near sea level."""
    measured = np.abs(alt[np.isfinite(alt) & (alt != 0)])
    is_real = len(measured) and (measured < _NEAR_SEA_LEVEL_M).mean() > 0.05
    return alt if is_real else np.where(alt == 0, np.nan, alt)

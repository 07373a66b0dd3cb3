"""Read one table's cells in the roles they play, and set aside the rows that cannot be read."""

from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from mobviz.core.tables import MICROS_PER_SECOND, Bools, Floats
from mobviz.readers.quality import flagged_rows, with_argos_errors
from mobviz.readers.questions import Question
from mobviz.readers.raw import RawTable
from mobviz.readers.recognition import Roles
from mobviz.readers.rows import PERSON_COLUMNS, ROWS_PER_TABLE, TIME_COLUMNS, Rows
from mobviz.readers.values import positions
from mobviz.readers.values.dates import BARE, INSTANT, NO_TIME, AmbiguousDates
from mobviz.readers.values.numbers import to_duration_seconds, to_numbers
from mobviz.readers.values.text import Column, is_blank, to_ids, to_text
from mobviz.readers.values.times import Times, is_time_of_day, to_times, with_dates
from mobviz.readers.values.words import is_true, session_status
from mobviz.readers.vocabulary import normalise, unit_scale, words

_DAY_MICROS = 86_400 * MICROS_PER_SECOND
_LONGEST_DURATION_S = 1e9
_NEAR_SEA_LEVEL_M = 20


@dataclass(eq=False)
class Interpretation:
    """`run` fills in the results."""

    table: RawTable
    kind: str
    roles: Roles
    date_order: str | None = None
    bare_times: str | None = None
    crs: str | None = None

    shown_date_order: str | None = None
    column_zone: str | None = None
    has_open_times: bool = False
    row_count: int = 0
    set_aside: list[tuple[str, Rows]] = field(default_factory=list)
    _columns: dict[str, np.ndarray] = field(default_factory=dict)
    _labels: dict[str, pa.Array] = field(default_factory=dict)
    _faults: list[tuple[str, Bools, str | None]] = field(default_factory=list)

    def run(self, table_number: int) -> Rows:
        self._columns["origin"] = self.table.numbers() + table_number * ROWS_PER_TABLE
        flagged = flagged_rows(self.table, self.roles)
        self._faults += [(reason, rows, None) for reason, rows in flagged.items()]
        try:
            self._read_ids()
            self._read_times()
            self._read_positions()
            self._read_measures()
            return self._sound_rows()
        except Question as error:
            raise error.about(self.table.file) from None

    def _cells(self, role: str) -> Column:
        return self.table.cells[self.roles[role]]

    def _require(self, role: str, what: str, is_unread: Bools, *, if_given: bool = False) -> None:
        if is_unread.any():
            is_empty = is_blank(self._cells(role))
            if not if_given:
                self._faults.append((f"no {what}", is_unread & is_empty, None))
            self._faults.append((f"unreadable {what}", is_unread & ~is_empty, role))

    def _read_ids(self) -> None:
        is_located = self.roles.keys() >= {"lat", "lon"} or "point" in self.roles
        optional = {"other", "kind", "name"}
        if self.kind == "visits" and is_located:
            optional.add("place")  # found from the position instead
        for role in (*PERSON_COLUMNS, "place", "kind", "name"):
            if role in self.roles:
                self._columns[role], self._labels[role] = to_ids(self._cells(role))
                if role not in optional:
                    what = "place" if role == "place" else "id"
                    self._require(role, what, self._columns[role] < 0)

    def _read_times(self) -> None:
        roles = [role for role in TIME_COLUMNS if role in self.roles]
        cells = {role: self._with_dates(role) for role in roles}
        if self.kind == "ties":  # a contact's time only tells it from a repeated row
            if roles:
                self._columns["moment"], self._labels["moment"] = to_ids(cells["time"])
            return
        for role, times in self._in_one_date_order(cells).items():
            micros, offsets = times.micros, times.offsets
            has_only_start_date = "date" in self.roles and "end_date" not in self.roles
            if role == "end" and has_only_start_date and is_time_of_day(self._cells(role)):
                is_past_midnight = (micros != NO_TIME) & (micros < self._columns["start"])
                micros = micros + _DAY_MICROS * is_past_midnight
            if (is_bare := offsets == BARE).any():
                is_defined = self._is_utc(self.roles[role])
                self.has_open_times |= not is_defined and (is_bare & (micros != NO_TIME)).any()
                if is_defined or self.bare_times == "utc":
                    offsets = np.where(is_bare, np.int16(INSTANT), offsets)
            if "date" in self.roles and 0 <= micros.max(initial=-1) < _DAY_MICROS * 3:
                raise Question(
                    f"the column {self.roles[role]!r} holds small numbers, not times of day to go "
                    "with the dates. Write them as hh:mm or hh:mm:ss."
                )
            self.column_zone = times.zone
            self._columns[role], self._columns[f"{role}_offset"] = micros, offsets
            self._require(role, "time", micros == NO_TIME)
        if "status" in self.roles:
            self._columns["status"] = status = session_status(self._cells("status"))
            self._faults.append(("neither a Start nor a Stop", status == 0, None))

    def _with_dates(self, role: str) -> Column:
        day = "end_date" if role == "end" and "end_date" in self.roles else "date"
        if day in self.roles and is_time_of_day(self._cells(role)):
            return with_dates(self._cells(day), self._cells(role))
        return self._cells(role)

    def _in_one_date_order(self, cells: dict[str, Column]) -> dict[str, Times]:
        """A start may be ambiguous while its end shows the order."""

        def read(role: str) -> Times:
            order = self.date_order or self.shown_date_order
            times = to_times(cells[role], order, is_date="date" in words(self.roles[role]))
            self.shown_date_order = times.date_order or self.shown_date_order
            return times

        settled = {}
        for role in cells:
            with suppress(AmbiguousDates):
                settled[role] = read(role)
        return {role: settled.get(role) or read(role) for role in cells}

    def _is_utc(self, name: str) -> bool:
        """Movebank's timestamp and NOAA's BaseDateTime are UTC by definition."""
        is_movebank = "locationlat" in map(normalise, self.table.cells.column_names)
        defined = "timestamp" if is_movebank else "basedatetime"
        says_so = not {"utc", "gmt"}.isdisjoint(words(name))
        return self.table.is_utc or says_so or normalise(name) == defined

    def _read_positions(self) -> None:
        sources = ("point", "point") if "point" in self.roles else ("lat", "lon")
        if not self.roles.keys() >= set(sources):
            return
        lat, lon = positions.read_positions(self.table, self.roles, self.crs)
        is_sound = (np.abs(lat) <= 90) & (np.abs(lon) <= 180)
        if not is_sound.all():
            if self.kind == "places" or "place" not in self.roles:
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
        if "lat" in self.roles:
            mark = positions.decimal_mark_of(self._cells("lat")) or mark
        for role in (role for role in ("alt", "accuracy", "count") if role in self.roles):
            values = self._scaled(role, to_numbers(self._cells(role), mark))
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

    def _scaled(self, role: str, values: Floats) -> Floats:
        scale = unit_scale(self.roles[role], role)
        return values if scale == 1 else values / (1 / scale)

    def _sound_rows(self) -> Rows:
        rows = Rows(self._columns, self._labels)
        self.row_count = len(rows)
        faults = [fault for fault in self._faults if fault[1].any()]
        if not faults:
            return rows
        is_sound = np.ones(len(rows), dtype=bool)
        for column in self.table.cells.columns:
            is_sound &= is_blank(column)
        is_sound = ~is_sound  # an empty line is no row
        self.row_count = int(is_sound.sum())
        for reason, is_faulty, role in faults:
            at = np.flatnonzero(is_faulty & is_sound)
            if role and len(at) > max(self.row_count / 2, 1):
                example = str(self._cells(role)[at[0]].as_py())[:60]
                raise Question(
                    f"{reason} in most rows, such as {example!r} "
                    f"in row {self.table.numbers()[at[0]]:,} of the column {self.roles[role]!r}."
                )
            if len(at):
                self.set_aside.append((reason, self._as_written(at)))
                is_sound[at] = False
        return rows.take(is_sound)

    def _as_written(self, at: np.ndarray) -> Rows:
        texts = {role: to_text(self._cells(role).take(at)) for role in self.roles}
        columns = dict.fromkeys(texts, np.arange(len(at)))
        return Rows(columns | {"origin": self._columns["origin"][at]}, texts)


def _without_placeholder_zeros(alt: Floats) -> Floats:
    """Phones write 0 for an unknown altitude. It is real only among others near sea level."""
    measured = np.abs(alt[np.isfinite(alt) & (alt != 0)])
    is_real = len(measured) and (measured < _NEAR_SEA_LEVEL_M).mean() > 0.05
    return alt if is_real else np.where(alt == 0, np.nan, alt)

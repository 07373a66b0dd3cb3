"""The checked tables that every analysis starts from."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import partial
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from mobviz.core import study_file
from mobviz.core.clock import START, Moment, in_zone, since_start
from mobviz.core.erratic import find_erratic
from mobviz.core.errors import InputError, InsufficientData
from mobviz.core.grid import choose_step, sampling
from mobviz.core.places import group_into_places
from mobviz.core.read_report import ReadReport
from mobviz.core.selection import Selection
from mobviz.core.stays import find_stays
from mobviz.core.tables import count_ids, empty_table, id_type, rows_by_id, to_seconds
from mobviz.core.trace import Trace
from mobviz.core.visits import (
    VisitRules,
    VisitSource,
    are_sightings,
    join_overlaps,
    visits_from_events,
    visits_from_sightings,
)
from mobviz.runtime.lazy import cached_property
from mobviz.runtime.memo import BASE_BYTES, Memo

_STEP_WITHOUT_FIXES = timedelta(minutes=30)
_RESULT_BYTES_PER_RECORD = 200
_MOST_RESULT_BYTES = 2**30
_TIMED_TABLES = ("fixes", "sessions", "events", "encounters")
_USER_COLUMNS = (
    ("fixes", "user"),
    ("sessions", "user"),
    ("events", "user"),
    ("encounters", "user_a"),
    ("encounters", "user_b"),
)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Dataset:
    """Mobility records, as `mobviz.load` returns them. Treat the tables as read-only.

    Columns follow `core.tables.COLUMNS`. Times are in `timezone`. Fixes, sessions and events are
    sorted by user, then time, and a user has one fix per instant. A contact that was recorded
    without a place is a row of `encounters` whose place is missing.

    With `relative_time`, times count from an unknown start, which is held as `clock.START` in UTC.
    They then have no date, weekday or hour, so write them with `format_time` and `format_times`.
    """

    fixes: pd.DataFrame = field(default_factory=partial(empty_table, "fixes"))
    sessions: pd.DataFrame = field(default_factory=partial(empty_table, "visits"))  # visits as read
    events: pd.DataFrame = field(default_factory=partial(empty_table, "events"))
    encounters: pd.DataFrame = field(default_factory=partial(empty_table, "encounters"))
    ties: pd.DataFrame = field(default_factory=partial(empty_table, "ties"))
    listed_places: pd.DataFrame = field(default_factory=partial(empty_table, "places"))
    attributes: pd.DataFrame = field(default_factory=partial(empty_table, "individuals"))  # as read
    timezone: str = "UTC"
    relative_time: bool = False
    user_timezones: Mapping[str, str] = field(default_factory=dict)  # only those who differ
    copies: Mapping[str, str] = field(default_factory=dict)  # copy -> the user it repeats
    rules: VisitRules = field(default_factory=VisitRules)
    report: ReadReport = field(default_factory=ReadReport)
    name: str = "Dataset"
    synthetic: bool = False
    place_names: Mapping[str, str] = field(default_factory=dict)  # the analyst's own
    settings: Mapping[str, Any] = field(default_factory=dict)  # the dashboard's, saved in a study
    # Not arguments, so that `replace`, which may change the records, gives a whole of its own.
    selection: Selection = field(default=Selection(), init=False)
    _whole: "Dataset | None" = field(default=None, init=False)

    def __repr__(self) -> str:
        tables = {name: getattr(self, name) for name in (*_TIMED_TABLES, "ties")}
        sizes = "".join(f", {len(rows):,} {name}" for name, rows in tables.items() if len(rows))
        return f"<Dataset {self.name!r}: {len(self.users):,} users{sizes}, {self.timezone}>"

    @cached_property
    def memo(self) -> Memo:
        """Results computed from these records. More records earn more room."""
        records = sum(len(getattr(self, name)) for name in _TIMED_TABLES)
        room = BASE_BYTES + _RESULT_BYTES_PER_RECORD * records
        return Memo(max_bytes=min(room, _MOST_RESULT_BYTES))

    @property
    def whole(self) -> "Dataset":
        """The dataset before `select`, on which visits, stays and places are derived."""
        return self._whole or self

    @property
    def roster(self) -> tuple[str, ...]:
        """Everyone before `select`, so that individuals keep their colours."""
        return self.whole.users

    @cached_property
    def users(self) -> tuple[str, ...]:
        """Everyone with a timed record, sorted."""
        return tuple(sorted(self.record_counts.index))

    @property
    def tracked_users(self) -> tuple[str, ...]:
        """Everyone with a fix, sorted."""
        return tuple(self._fix_rows)

    @cached_property
    def record_counts(self) -> pd.Series:
        """How many timed records each user has, largest first."""
        return count_ids(getattr(self, table)[column] for table, column in _USER_COLUMNS)

    @cached_property
    def individuals(self) -> pd.DataFrame:
        """One row for each of `users`: user, then attributes such as sex, herd or role."""
        known = self.attributes.astype({"user": "str"})
        table = pd.DataFrame({"user": self.users}, dtype="str").merge(known, "left", "user")
        return table.astype({"user": id_type(self.users)})

    def check_user(self, user: str) -> None:
        """Raise an InputError unless this is one of `users`."""
        if not isinstance(user, str) or user not in self.whole.record_counts:
            raise no_such_user(user)
        if user not in self.record_counts:
            raise InsufficientData(f"{user} has no records within the filter.")

    def checked_users(self, users: str | Collection[str]) -> list[str]:
        """One id or several as a list, each through `check_user`."""
        names = [users] if isinstance(users, str) else list(users)
        for user in names:
            self.check_user(user)
        return names

    def instant(
        self, moment: Moment | timedelta, zone: str | None = None, name: str = ""
    ) -> pd.Timestamp:
        """A date or time on the dataset's clock or, with `relative_time`, a time from the start."""
        if not isinstance(moment, timedelta):
            return in_zone(moment, zone or self.timezone, name)
        if not self.relative_time:
            raise InputError(f"This data has dates, so give a date or a time, not {moment!r}.")
        return START + moment

    def format_time(self, moment: pd.Timestamp, pattern: str = "%d %b %Y, %H:%M") -> str:
        """The moment by a strftime pattern, or as "day 2, +03:10" if times count from a start."""
        return since_start(moment) if self.relative_time else f"{moment:{pattern}}"

    def format_times(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table fit to show or save: times that count from a start become "day 2, +03:10:20"."""
        times = table.select_dtypes("datetimetz") if self.relative_time else {}
        write = partial(since_start, seconds=True)
        return table.assign(**{name: times[name].map(write, "ignore") for name in times})

    def zone_of(self, user: str) -> str:
        """The zone of this person's hours and weekdays."""
        return self.user_timezones.get(user, self.timezone)

    def trace(self, user: str) -> Trace:
        if user not in self._fix_rows:
            self.check_user(user)
            raise InsufficientData(f"{user} has no positions.")
        fixes = self.fixes.iloc[self._fix_rows[user]]
        has_altitude = "alt" in fixes and fixes["alt"].notna().any()
        return Trace(
            user,
            self.zone_of(user),
            to_seconds(fixes["time"]),
            fixes["lat"].to_numpy(),
            fixes["lon"].to_numpy(),
            fixes["alt"].to_numpy() if has_altitude else None,
            fixes["accuracy"].to_numpy() if "accuracy" in fixes else None,
        )

    @cached_property
    def erratic_users(self) -> tuple[str, ...]:
        """Those whose trace hops back and forth too often to be mended fix by fix."""
        erratic = self._whole.erratic_users if self._whole else find_erratic(self.fixes)
        return tuple(user for user in erratic if user in self._fix_rows)

    @cached_property
    def sound_users(self) -> tuple[str, ...]:
        """Those with fixes who are neither a copy nor erratic, and so may be ranked or pooled."""
        unsound = {*self.copies, *self.erratic_users}
        return tuple(user for user in self.tracked_users if user not in unsound)

    @cached_property
    def step(self) -> timedelta:
        """The default grid step, which follows the median person's sampling."""
        intervals_s, tracked_s = sampling(self.fixes)
        if np.isnan(intervals_s).all():
            return _STEP_WITHOUT_FIXES
        return choose_step(*(timedelta(seconds=np.nanmedian(s)) for s in (intervals_s, tracked_s)))

    @cached_property
    def visit_sources(self) -> tuple[VisitSource, ...]:
        """What visits can be derived from here, the default first."""
        if self._whole:
            return self._whole.visit_sources
        sources: list[VisitSource] = ["sessions"] if len(self.sessions) else []
        if len(self.events):
            scanned = are_sightings(self.events)
            sources += ["sightings", "events"] if scanned else ["events", "sightings"]
        if len(self.fixes):
            sources.append("stays")
        return tuple(sources)

    @property
    def visit_source(self) -> VisitSource | None:
        return self.rules.source or next(iter(self.visit_sources), None)

    @cached_property
    def visits(self) -> pd.DataFrame:
        """user, place, start, end: as read, or derived under `rules`. Sorted by user and start."""
        if self._whole:
            return self.selection.narrow(self._whole.visits)
        match self.visit_source:
            case "stays":
                return self._stays_and_places[0]
            case "events":
                return visits_from_events(self.events, self.rules.event_window)
            case "sightings":
                return visits_from_sightings(self.events, self.rules.sighting_silence)
        return join_overlaps(self.sessions)

    @cached_property
    def stays(self) -> pd.DataFrame:
        """user, start, end, lat, lon, fixes: where the fixes show a stop, under `rules`."""
        if self._whole:
            return self.selection.narrow(self._whole.stays)
        rules = self.rules
        return find_stays(
            self.fixes, radius_m=rules.stay_radius_m, min_stay=rules.min_stay, max_gap=rules.max_gap
        )

    @cached_property
    def places(self) -> pd.DataFrame:
        """place, lat, lon[, name] for the places that have coordinates."""
        if self.visit_source != "stays":
            places = self.listed_places
        else:
            places = self.whole._stays_and_places[1]
            places = places[places["place"].isin(self.visits["place"])].reset_index(drop=True)
        if not self.place_names:
            return places
        return places.assign(name=places["place"].astype("str").map(self._names_of_places))

    def place_label(self, place: str) -> str:
        """What to call a place: the analyst's name for it, else the data's, else its id."""
        return self._names_of_places.get(place, place)

    def with_place_names(self, names: Mapping[str, str]) -> "Dataset":
        """The same data, with these places (id -> name) named. A blank name is taken back."""
        merged = {place: name.strip() for place, name in {**self.place_names, **names}.items()}
        named = {place: name for place, name in merged.items() if name}
        if named == self.place_names:
            return self
        return replace(self, place_names=named)._as_part_of(self.whole, self.selection)

    def with_rules(self, rules: VisitRules) -> "Dataset":
        """The same records, with visits derived another way.

        Places found from stays are numbered anew, so names that were given to them are dropped.
        """
        if rules.source and rules.source not in self.visit_sources:
            raise InsufficientData(f"This dataset has no records to read as {rules.source}.")
        if rules == self.rules:
            return self
        whole = replace(self.whole, rules=rules)
        names = {} if "stays" in (self.visit_source, whole.visit_source) else self.place_names
        return replace(self, rules=rules, place_names=names)._as_part_of(whole, self.selection)

    def select(
        self,
        users: str | Collection[str] | None = None,
        start: Moment | timedelta | None = None,
        end: Moment | timedelta | None = None,
    ) -> "Dataset":
        """A view of these individuals, from `start` until before `end`.

        Visits, stays, places and encounters are those of the whole dataset that touch the view,
        cut at its limits. They may therefore rest on later records: a forecast uses `before`.
        """
        names = None if users is None else frozenset(self.whole.checked_users(users))
        since, until = (None if at is None else self.instant(at) for at in (start, end))
        chosen = Selection(names, since, until)
        return self._narrowed(chosen)._as_part_of(self.whole, self.selection & chosen)

    def before(self, moment: Moment | timedelta) -> "Dataset":
        """The records before this moment as a dataset of their own, which knows nothing later."""
        past = self._narrowed(Selection(until=self.instant(moment)))
        return replace(past, place_names={}) if self.visit_source == "stays" else past

    def save(self, path: str | PathLike[str]) -> None:
        """Write a study: one file that `mobviz.load` and the dashboard open to the same numbers.

        A selection is saved as its whole dataset and the filter, since its numbers rest on both.
        """
        study_file.save(self, path)

    def _narrowed(self, selection: Selection) -> "Dataset":
        tables = {name: selection.narrow(getattr(self, name)) for name in (*_TIMED_TABLES, "ties")}
        copies = {
            copy: original
            for copy, original in self.copies.items()
            if selection.users is None or original in selection.users
        }
        return replace(self, **tables, copies=copies)

    def _as_part_of(self, whole: "Dataset", selection: Selection) -> "Dataset":
        vars(self).update(_whole=whole, selection=selection)
        return self

    @cached_property
    def _fix_rows(self) -> dict[str, slice]:
        return rows_by_id(self.fixes["user"])

    @cached_property
    def _stays_and_places(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return group_into_places(self.stays, radius_m=self.rules.place_radius_m)

    @cached_property
    def _names_of_places(self) -> dict[str, str]:
        if self.visit_source == "stays" or "name" not in self.listed_places:
            return dict(self.place_names)
        named = self.listed_places.dropna(subset="name")
        return {**dict(zip(named["place"], named["name"], strict=True)), **self.place_names}


def no_such_user(user: object) -> InputError:
    hint = "" if isinstance(user, str) else " Ids are text."
    return InputError(f"There is no user {user!r} in this dataset.{hint}")

"""The checked tables that every analysis starts from."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property, partial

import numpy as np
import pandas as pd

from mobviz.core.clock import Moment, in_zone
from mobviz.core.erratic import is_erratic
from mobviz.core.errors import InputError, InsufficientData
from mobviz.core.grid import choose_step
from mobviz.core.places import group_into_places
from mobviz.core.read_report import ReadReport
from mobviz.core.stays import find_stays
from mobviz.core.tables import codes, count_ids, empty_table, rows_by_id, to_seconds
from mobviz.core.trace import Trace
from mobviz.core.visits import (
    VisitRules,
    VisitSource,
    are_sightings,
    join_overlaps,
    visits_from_events,
    visits_from_sightings,
)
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
    sorted by user, then time, and a user has one fix per instant.
    """

    fixes: pd.DataFrame = field(default_factory=partial(empty_table, "fixes"))
    sessions: pd.DataFrame = field(default_factory=partial(empty_table, "visits"))  # visits as read
    events: pd.DataFrame = field(default_factory=partial(empty_table, "events"))
    encounters: pd.DataFrame = field(default_factory=partial(empty_table, "encounters"))
    ties: pd.DataFrame = field(default_factory=partial(empty_table, "ties"))
    listed_places: pd.DataFrame = field(default_factory=partial(empty_table, "places"))
    timezone: str = "UTC"
    user_timezones: Mapping[str, str] = field(default_factory=dict)  # only those who differ
    copies: Mapping[str, str] = field(default_factory=dict)  # copy -> the user it repeats
    rules: VisitRules = field(default_factory=VisitRules)
    report: ReadReport = field(default_factory=ReadReport)
    name: str = "Dataset"
    synthetic: bool = False
    roster: tuple[str, ...] = ()  # everyone before `select`, so that people keep their colours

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

    def zone_of(self, user: str) -> str:
        """The zone of this person's hours and weekdays."""
        return self.user_timezones.get(user, self.timezone)

    def trace(self, user: str) -> Trace:
        if user not in self._fix_rows:
            if user in self.users:
                raise InsufficientData(f"{user} has no positions.")
            raise InputError(f"There is no user {user!r} in this dataset.")
        fixes = self.fixes.iloc[self._fix_rows[user]]
        has_altitude = "alt" in fixes and fixes["alt"].notna().any()
        return Trace(
            user,
            self.zone_of(user),
            to_seconds(fixes["time"]),
            fixes["lat"].to_numpy(),
            fixes["lon"].to_numpy(),
            fixes["alt"].to_numpy() if has_altitude else None,
        )

    @cached_property
    def erratic_users(self) -> tuple[str, ...]:
        """Those whose trace hops back and forth too often to be mended fix by fix."""
        return tuple(user for user in self.tracked_users if is_erratic(self.trace(user)))

    @cached_property
    def step(self) -> timedelta:
        """The default grid step, which follows the median person's sampling."""
        times = self.fixes["time"].array
        gaps = [np.diff(to_seconds(times[rows])) for rows in self._fix_rows.values()]
        sampling = [(np.median(each), len(each)) for each in gaps if len(each)]
        if not sampling:
            return _STEP_WITHOUT_FIXES
        interval_s = np.median([interval for interval, _ in sampling])
        tracked_s = np.median([interval * count for interval, count in sampling])
        return choose_step(timedelta(seconds=interval_s), timedelta(seconds=tracked_s))

    @cached_property
    def visit_sources(self) -> tuple[VisitSource, ...]:
        """What visits can be derived from here, the default first."""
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
        rules = self.rules
        return find_stays(
            self.fixes, radius_m=rules.stay_radius_m, min_stay=rules.min_stay, max_gap=rules.max_gap
        )

    @property
    def places(self) -> pd.DataFrame:
        """place, lat, lon[, name] for those places of `visits` that have coordinates."""
        return self._stays_and_places[1] if self.visit_source == "stays" else self.listed_places

    def with_rules(self, rules: VisitRules) -> "Dataset":
        """The same records, with visits derived another way."""
        if rules.source and rules.source not in self.visit_sources:
            raise InsufficientData(f"This dataset has no records to read as {rules.source}.")
        return self if rules == self.rules else replace(self, rules=rules)

    def select(
        self,
        users: Collection[str] | None = None,
        start: Moment | None = None,
        end: Moment | None = None,
    ) -> "Dataset":
        """Only these people, from `start` until before `end`. Spans are cut at the limits."""
        since, until = (None if at is None else in_zone(at, self.timezone) for at in (start, end))
        tables = {
            name: _during(_of_users(getattr(self, name), users), since, until)
            for name in _TIMED_TABLES
        }
        copies = {
            copy: original
            for copy, original in self.copies.items()
            if users is None or original in users
        }
        ties, roster = _of_users(self.ties, users), self.roster or self.users
        return replace(self, **tables, ties=ties, copies=copies, roster=roster)

    @cached_property
    def _fix_rows(self) -> dict[str, slice]:
        return rows_by_id(self.fixes["user"])

    @cached_property
    def _stays_and_places(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return group_into_places(self.stays, radius_m=self.rules.place_radius_m)


def _of_users(table: pd.DataFrame, users: Collection[str] | None) -> pd.DataFrame:
    if users is None:
        return table
    keep = np.ones(len(table), dtype=bool)
    for name in table.columns.intersection(["user", "user_a", "user_b"]):
        keep &= table[name].cat.categories.isin(list(users))[codes(table[name])]
    return table[keep].reset_index(drop=True)


def _during(
    table: pd.DataFrame, since: pd.Timestamp | None, until: pd.Timestamp | None
) -> pd.DataFrame:
    has_spans = "start" in table
    first, last = ("start", "end") if has_spans else ("time", "time")
    if since is not None:
        table = table[(table[first] >= since) | (table[last] > since)]
    if until is not None:
        table = table[table[first] < until]
    if has_spans and len(table):
        table = table.assign(
            start=table["start"].clip(lower=since), end=table["end"].clip(upper=until)
        )
    return table.reset_index(drop=True)

"""Ask where one person will meet others, for how long, and whom."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from mobviz.core.clock import START, Moment, in_zone, wall_seconds
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError, InsufficientData
from mobviz.core.tables import COLUMNS, Floats, Ints, codes, id_type, ranges, to_seconds
from mobviz.encounters.index import ZONES_ATTR, Cohort, EncounterIndex, ListedEncounters
from mobviz.prediction.models import model_named
from mobviz.prediction.models.base import SLOT, Model, ModelOptions
from mobviz.prediction.queries import Queries
from mobviz.prediction.records import Records, Target
from mobviz.runtime.lazy import cached_property

NEW = {"place": "somewhere new", "contact": "someone new"}

_INSTANT_S = 1e-3


@dataclass(frozen=True, eq=False)
class Attendance:
    """How often each slot of a cycle was `observed`, and how often the person `met` someone in it.

    The cycle is the week, or 24 hours where times count from a start.
    """

    met: Ints
    observed: Ints
    cycles: int  # in which they were observed at all


class EncounterPredictor:
    """Given that an encounter begins at a time: its place, its length and the other person.

    model: "auto"; "weighted" and "naive" Bayes, after Keramat Jahromi et al.; "frequent",
        "gaussian" or "kernel".
    slot: the time slot of the Bayes models and of `chance`. It must divide the day.
    smoothing: the Bayes models' Laplace count.

    A time without a zone is read on the person's own clock. Where times count from a start, ask
    with the timedelta since then.
    """

    def __init__(
        self, model: str = "auto", *, slot: timedelta = SLOT, smoothing: float = 1.0
    ) -> None:
        self.model, self.slot, self.smoothing = model, slot, smoothing
        self._kind, self.options = model_named(model), ModelOptions(slot, smoothing)
        self._records: Records | None = None

    def fit(
        self, events: pd.DataFrame | EncounterIndex, user: str, *, data: Dataset | None = None
    ) -> "EncounterPredictor":
        """Learn from the result of `find_encounters` or `index_encounters`.

        "auto" also reads the encounters of the user's contacts. `data` tells `chance` when the
        person was observed, and a table's reader whether times count from a start.
        """
        if not isinstance(user, str):
            raise InputError(f"User ids are text, so {user!r} needs quotes.")
        index = events if isinstance(events, EncounterIndex) else _index_around(events, user, data)
        if not index.counts[index.code_of(user)]:
            raise InsufficientData(f"{user} met nobody, so there is nothing to learn from.")
        self.user, self._data, self._records = user, data, Records.of(index, [user])
        vars(self).pop("attendance", None)
        return self

    def places(self, when: Moment | timedelta) -> pd.Series:
        """Probabilities by place, highest first. "auto" has one share for "somewhere new"."""
        if not self.records.index.has_places:
            raise InsufficientData(f"The encounters of {self.user} have no recorded place.")
        return self.ranked("place", self.ask(self.wall(when)))

    def contacts(self, when: Moment | timedelta, place: str | None = None) -> pd.Series:
        """Probabilities by user, highest first, at one `place` if it is given.

        "auto" has one share for "someone new".
        """
        return self.ranked("contact", self.ask(self.wall(when), place))

    def duration(self, when: Moment | timedelta, place: str | None = None) -> pd.Timedelta:
        """The median length: as likely to be passed as not."""
        return lengths(self.ask(self.wall(when), place), [0.5])[0]

    def duration_range(
        self, when: Moment | timedelta, place: str | None = None
    ) -> tuple[pd.Timedelta, pd.Timedelta]:
        """The 10th and 90th percentiles of the length."""
        low, high = lengths(self.ask(self.wall(when), place), [0.1, 0.9])
        return low, high

    def duration_bands(self, when: Moment | timedelta, place: str | None = None) -> pd.Series:
        """Probabilities by band of length, highest first."""
        return self.ranked("duration", self.ask(self.wall(when), place))

    def chance(self, when: Moment | timedelta) -> float:
        """The share of such slots, of those observed, with an encounter in progress; or NaN."""
        met, observed = self.attended(self.wall(when))
        return met / observed if observed else np.nan

    @property
    def records(self) -> Records:
        if self._records is None:
            raise InputError("Call fit(events, user) before asking the predictor.")
        return self._records

    @cached_property
    def attendance(self) -> Attendance:
        return _attendance(self.records, self.options, self._data, self.user)

    def attended(self, wall: Floats) -> tuple[int, int]:
        """How many slots like this one had an encounter in progress, and how many were observed."""
        slot = self.options.slot_number(wall)[0] % len(self.attendance.met)
        return int(self.attendance.met[slot]), int(self.attendance.observed[slot])

    def wall(self, when: Moment | timedelta) -> Floats:
        """One query: the moment on this person's clock."""
        zone = self.records.zone
        try:
            if isinstance(when, timedelta) and self.records.is_from_start:
                when = START + when
            if not isinstance(when, datetime | np.datetime64 | str):
                raise ValueError
            return wall_seconds([in_zone(when, zone).timestamp()], zone)
        except ValueError:
            raise InputError(f"{when!r} is not a date and time, like '2024-03-05 14:00'.") from None

    def ask(self, wall: Floats, place: str | None = None) -> Model:
        """The model for these times, fitted to all the records or to those at one place."""
        records = self.records
        if place is not None:
            there = np.flatnonzero((records.ids("place") == place)[records.place.of_row])
            if not len(there):
                raise InsufficientData(f"{self.user} has met nobody at {place}.")
            records = records.take(there, np.zeros_like(there))
        return self._kind(Queries.of(records, np.zeros(len(wall), np.int64), wall), self.options)

    def ranked(self, target: Target, model: Model) -> pd.Series:
        """A model's answer to its one query, with what it keeps back as a single share."""
        ids, is_known = model.records.ids(target), model.training.counts(target)[0] > 0
        answer = pd.Series(model.probabilities(target)[0], ids, name="probability")[is_known]
        met_all = target == "contact" and len(ids) + 1 == len(self.records.index.people.categories)
        if (novelty := model.novelty(target)[0]) and not met_all:
            answer[NEW[target]] = novelty
        return (answer / answer.sum()).sort_values(ascending=False, kind="stable")


def lengths(model: Model, quantiles: list[float]) -> pd.TimedeltaIndex:
    """These quantiles of the length, for a model's one query."""
    return pd.to_timedelta(model.durations(quantiles)[:, 0].round(), unit="s")


def _attendance(
    records: Records, options: ModelOptions, data: Dataset | None, user: str
) -> Attendance:
    """A person is observed while they have a visit or a fix.

    Without either, they are taken to be observed all through each cycle in which they met someone.
    """

    def slots_touched(start: Floats, end: Floats) -> Ints:
        edges = start, np.maximum(start, end - _INSTANT_S)  # a span does not hold its own end
        first, last = (options.slot_number(wall_seconds(edge, records.zone)) for edge in edges)
        order = np.argsort(first)
        first, stop = first[order], np.maximum.accumulate(np.maximum(first, last)[order] + 1)
        first[1:] = np.maximum(first[1:], stop[:-1])
        return ranges(first, stop - first)

    size = options.slots_a_day * (1 if records.is_from_start else 7)
    met = slots_touched(records.start, records.start + records.length)
    observed = (np.unique(met // size)[:, None] * size + np.arange(size)).ravel()
    if data is not None:
        visits = data.visits[data.visits["user"] == user]
        fixes = data.trace(user).seconds if user in data.tracked_users else np.empty(0)
        start, end = (np.append(to_seconds(visits[edge]), fixes) for edge in ("start", "end"))
        if len(start):
            observed = np.union1d(met, slots_touched(start, end))
        elif len(data.encounters):  # but not before or after the study
            study = to_seconds(data.encounters["start"]), to_seconds(data.encounters["end"])
            observed = np.union1d(met, observed[np.isin(observed, slots_touched(*_hull(*study)))])
    met_counts, counts = (np.bincount(each % size, minlength=size) for each in (met, observed))
    return Attendance(met_counts, counts, len(np.unique(observed // size)))


def _hull(start: Floats, end: Floats) -> tuple[Floats, Floats]:
    return start.min(keepdims=True), end.max(keepdims=True)


def _index_around(events: pd.DataFrame, user: str, data: Dataset | None) -> ListedEncounters:
    """Check a script's table, and index the user's and their contacts' rows at their places."""
    wanted = list(COLUMNS["encounters"])
    if not isinstance(events, pd.DataFrame) or not set(wanted) <= set(events.columns):
        raise InputError(f"Encounters must be a table with the columns {', '.join(wanted)}.")
    for name in wanted:
        if name != "place" and events[name].hasnans:
            raise InputError(f"The encounters' column {name} has missing values.")
    for name in ("start", "end"):
        if not isinstance(events[name].dtype, pd.DatetimeTZDtype):
            raise InputError(
                f"The encounters' column {name} must hold times with one zone, not "
                f"{events[name].dtype}. Read the table with mobviz.load, then find_encounters."
            )

    a, b, place = (_as_text_ids(events[name]) for name in ("user_a", "user_b", "place"))
    own = _is_among(a, [user]) | _is_among(b, [user])
    met = [*a[own].unique(), *b[own].unique()]
    near = np.isin(codes(place), codes(place)[own]) & (_is_among(a, met) | _is_among(b, met))
    table = events.loc[near, wanted].assign(user_a=a.array[near], user_b=b.array[near])
    if (table["end"] < table["start"]).any():
        raise InputError("Some encounters end before they start.")
    table["place"] = place.array[near].set_categories(id_type(place.cat.categories).categories)
    people, zones = (
        id_type([*a.cat.categories, *b.cat.categories]),
        events.attrs.get(ZONES_ATTR, {}),
    )
    is_relative = data is not None and data.relative_time
    return ListedEncounters(table, Cohort(people, events["start"].dt.tz, zones, is_relative))


def _as_text_ids(column: pd.Series) -> pd.Series:
    ids = column.astype("category")
    return ids if ids.cat.categories.dtype == "str" else column.astype("str").astype("category")


def _is_among(ids: pd.Series, wanted: list[str]) -> np.ndarray:
    return ids.cat.categories.isin(wanted)[codes(ids)]

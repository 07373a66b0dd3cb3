"""The default predictor: a product of a few kinds of evidence, each a weighted count of the past.

A class's odds are the product over the evidence of (count + floor) ** power. The constants were
fitted once, on the earlier half of each person's records in five real and synthetic datasets.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from mobviz.core.clock import DAY_S, HOUR_S
from mobviz.core.tables import Floats, Ints
from mobviz.prediction.company import Company
from mobviz.prediction.models.base import Model, Settings, softmax
from mobviz.prediction.models.durations import DurationMixture, mix_durations
from mobviz.prediction.models.nearness import Marks, age_in_days, day_by_day, is_weekend
from mobviz.prediction.models.sharpness import Guess, remember, sharpness
from mobviz.prediction.records import Labels, Records, Spans, Target
from mobviz.runtime.kernels import kernel

CIRCLE_SIZE = 50  # the most-met contacts, whose own routines count as evidence

_ANY_TIME_S = 1e9
_MEMORY_DAYS, _HABIT_DAYS, _LATELY_DAYS, _YESTERDAY_DAYS = 40.0, 13.0, 4.0, 1.5


@dataclass(frozen=True)
class Evidence:
    name: str
    width_s: float
    floor: float
    power: float

    def log_factor(self, count: Floats) -> Floats:
        return self.power * np.log(1 + count * (1 / self.floor))


BEGAN = Evidence("Own encounters began at this time", 480, 6.0, 2.3)
PRESENT = Evidence("Was there at this time", 2_600, 0.05, 0.4)
HABIT = Evidence("Goes there lately", 30_000, 0.01, 0.4)
OTHERS_ARRIVE = Evidence("Contacts arrive about now", 720, 0.001, 0.2)
TIMETABLE = Evidence("Contacts arrive now, this weekday", 420, 3.5, 1.7)

MET_THEN = Evidence("Met at this time", 120, 0.15, 0.26)
MET_LATELY = Evidence("Met there lately", _ANY_TIME_S, 0.002, 0.38)
THEY_ARE_THERE = Evidence("Is there at this time", 1_800, 0.013, 0.17)
THEY_ARRIVE = Evidence("Arrives there about now", 3_600, 0.03, 0.67)

EVIDENCE = {
    "place": (BEGAN, PRESENT, HABIT, OTHERS_ARRIVE, TIMETABLE),
    "contact": (MET_THEN, MET_LATELY, THEY_ARE_THERE, THEY_ARRIVE),
}


class Auto(Model):
    reads_date = True

    def __init__(self, history: Records, settings: Settings, company: Company) -> None:
        super().__init__(history, settings, company)
        self._latest: tuple[bytes, _Day] | None = None

    def scores(self, target: Target, wall: Floats) -> Floats:
        if target != "duration":
            return self.log_factors(target, wall).sum(axis=1)
        bands = day_by_day(wall, lambda day, asked: self._day(day, asked).durations.bands)
        return np.log(bands[:, self.history.duration.classes] + 1e-9)

    def log_factors(self, target: Target, wall: Floats) -> Floats:
        """(questions, evidence, classes), for places or contacts."""
        power = self.sharpness if target == "place" else 1.0
        logs = day_by_day(wall, lambda day, asked: np.stack(self._day(day, asked).logs(target), 1))
        return logs if power == 1 else power * logs

    def durations(self, wall: Floats, quantiles: Sequence[float]) -> Floats:
        return day_by_day(wall, lambda day, asked: self._day(day, asked).durations.at(quantiles))

    def novelty(self, target: Target) -> float:
        """Good and Turing's estimate: the share of occasions whose class occurred just once."""
        if target == "duration":
            return 0.0
        past = self.history
        counts = np.bincount(past.spans.place) if target == "place" else past.contact.counts
        return (counts == 1).sum() / (counts.sum() + 2)

    @cached_property
    def sharpness(self) -> float:
        """The power to which the places' odds are raised: under 1 after days of overconfidence."""

        def guess(known: Records, asked: Floats) -> Guess:
            return (
                Auto(known, self.settings, self.company)._day(int(asked[0] // DAY_S), asked).guess
            )

        return sharpness(self.history, self.company.zone, guess)

    @cached_property
    def circle(self) -> tuple[Spans, Ints]:
        """The closest contacts' time in company at this person's places, and whose each span is."""
        contact, places = self.history.contact, self.history.place.classes
        closest = np.argsort(-contact.counts, kind="stable")[:CIRCLE_SIZE]
        each = self.company.spans_of(contact.classes[closest].tolist())
        sizes, position = np.array([len(rows) for rows in each]), np.full(places[-1] + 1, -1)
        position[places] = np.arange(len(places))
        times, place, whose = _known_spans(
            np.concatenate(each), sizes, closest, position, self.history.until
        )
        return Spans(*times, place), whose

    @cached_property
    def weekday_likeness(self) -> Floats:
        """(7, 7) cosines between the weekdays' place-by-hour profiles, indexed by day % 7."""
        past = self.history
        cells = 24 * len(past.place.classes)
        hour = np.floor(past.wall / HOUR_S).astype(np.int64) - 24 * past.day.values
        cell = (past.day.classes % 7 * cells)[past.day.of_record] + 24 * past.place.of_record + hour
        profile = np.bincount(cell, 1 / self.crowd, 7 * cells).reshape(7, -1)
        unit = profile / (np.linalg.norm(profile, axis=1, keepdims=True) + 1e-9)
        return unit @ unit.T

    @cached_property
    def crowd(self) -> Ints:
        """How many records share each record's span."""
        return np.bincount(self.history.span)[self.history.span]

    def _day(self, today: int, asked: Floats) -> "_Day":
        # Where, whom and how long are asked in turn, and the last two build on the first.
        latest = self._latest
        if latest is None or latest[0] != asked.tobytes():
            latest = self._latest = asked.tobytes(), _Day(self, today, asked)
            remember(self.history, latest[1].guess)
        return latest[1]


class _Day:
    """The past as seen from one day, and the answers to that day's questions."""

    def __init__(self, model: Auto, today: int, asked: Floats) -> None:
        past, own, (circle, whose) = model.history, model.history.spans, model.circle
        self._past, self._asked, self._whose = past, asked, whose
        self._places = len(past.place.classes)

        # Weights are worked out for each distinct day, then looked up.
        marked = Labels.of(np.floor(np.concatenate([past.wall, own.wall, circle.wall]) / DAY_S))
        days, day_of, owned = marked.classes, marked.of_record, len(past) + len(own.wall)
        of_record, of_own, of_circle = (
            day_of[: len(past)],
            day_of[len(past) : owned],
            day_of[owned:],
        )
        age = age_in_days(days, past.day.classes, today)
        same_weekday, same_kind = (days - today) % 7 == 0, is_weekend(days) == is_weekend(today)
        alike = model.weekday_likeness[today % 7, days % 7] ** 2
        just_now, memory = np.exp(-age / _YESTERDAY_DAYS), np.exp(-age / _MEMORY_DAYS)
        routine = memory * (same_weekday + 1.5 * alike + 0.5 * same_kind + 0.06 * just_now + 0.02)
        traffic = memory * (same_weekday + 0.2 * alike + 0.05 * same_kind + 1.2 * just_now + 0.2)
        # The contacts' records of the day itself would hold the very encounter that is asked for.
        other_day = days != today

        instants = np.zeros(len(past))
        self._records = Marks(past.wall, instants, routine[of_record], past.place.of_record)
        self._lately = replace(self._records, weight=np.exp(-age / _LATELY_DAYS)[of_record])
        self._circle = _stretches(circle, (routine * other_day)[of_circle])
        self._arrivals = _starts(self._circle)
        present = _stretches(own, routine[of_own])
        marks = (
            replace(self._records, weight=self._records.weight / np.sqrt(model.crowd)),
            present,
            replace(_starts(present), weight=np.exp(-age / _HABIT_DAYS)[of_own]),
            replace(self._arrivals, weight=(traffic * other_day)[of_circle]),
            replace(self._arrivals, weight=(memory * same_weekday * other_day)[of_circle]),
        )
        self._place_logs = [
            evidence.log_factor(self._by_place(each, evidence))
            for each, evidence in zip(marks, EVIDENCE["place"], strict=True)
        ]
        scores = reduce(np.add, self._place_logs)
        self.guess = Guess(len(past), asked, scores, past.place.classes, model.novelty("place"))
        self._where = softmax(scores)

    def logs(self, target: Target) -> list[Floats]:
        """For each kind of evidence, the (questions, classes) logarithms of its factors."""
        if target == "place":
            return self._place_logs
        pairs = zip(EVIDENCE[target], self.contact_counts, strict=True)
        return [evidence.log_factor(count) for evidence, count in pairs]

    @cached_property
    def contact_counts(self) -> tuple[Floats, ...]:
        met = self._past.contact.of_record
        return (
            self._by_contact(self._records, met, MET_THEN, as_share=False),
            self._by_contact(self._lately, met, MET_LATELY, as_share=True),
            self._by_contact(self._circle, self._whose, THEY_ARE_THERE, as_share=False),
            self._by_contact(self._arrivals, self._whose, THEY_ARRIVE, as_share=True),
        )

    @cached_property
    def durations(self) -> DurationMixture:
        return mix_durations(self._asked, self._records, self._past.length, self._where)

    def _by_place(self, marks: Marks, evidence: Evidence) -> Floats:
        return marks.sums(self._asked, evidence.width_s, marks.place, self._places)

    def _by_contact(self, marks: Marks, whose: Ints, evidence: Evidence, as_share: bool) -> Floats:
        """Counts, or shares of each place's count, averaged over the places by their chances."""
        scale = self._where / (self._by_place(marks, evidence) + 0.1) if as_share else self._where
        contacts = len(self._past.contact.classes)
        return marks.sums(self._asked, evidence.width_s, whose, contacts, scale)


def _stretches(spans: Spans, weight: Floats) -> Marks:
    return Marks(spans.wall, spans.end - spans.start, weight, spans.place)


def _starts(marks: Marks) -> Marks:
    return replace(marks, length=np.zeros(len(marks.wall)))


@kernel
def _known_spans(
    rows: Floats, sizes: Ints, owners: Ints, position: Ints, until: float
) -> tuple[tuple[Floats, Floats, Floats], Ints, Ints]:
    """Of `Company`'s rows, those begun before `until` at a place that has a position."""
    times, labels = np.empty((3, len(rows))), np.empty((2, len(rows)), np.int64)
    first, kept = 0, 0
    for person in range(len(sizes)):
        for row in range(first, first + sizes[person]):
            code = int(rows[row, 3])
            if rows[row, 0] < until and code < len(position) and position[code] >= 0:
                times[0, kept], times[1, kept] = rows[row, 0], min(rows[row, 1], until)
                times[2, kept], labels[0, kept] = rows[row, 2], position[code]
                labels[1, kept] = owners[person]
                kept += 1
        first += sizes[person]
    return (times[0, :kept], times[1, :kept], times[2, :kept]), labels[0, :kept], labels[1, :kept]

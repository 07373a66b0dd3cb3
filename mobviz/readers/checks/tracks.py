"""Measure, on a sample of the records, what telling tracks apart by some label would do."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from mobviz.core.clock import HOUR_S
from mobviz.core.geodesy import distance_m
from mobviz.core.tables import MICROS_PER_SECOND, Bools, Floats, Ints
from mobviz.readers.parts import Labels, Part, joined
from mobviz.readers.values.dates import CLOCK_SLACK_MICROS, DAY_MICROS
from mobviz.readers.vocabulary import names_a_track, names_an_episode

SHORTER_BY = 2.5  # how many times shorter the legs must become
FAR_M = 1_000

_SAMPLE_ROWS, _SAMPLE_SHARE = 30_000, 0.02
_TOO_FAST_M_S = 50


@dataclass(frozen=True)
class Candidate:
    """An unused column or, with no `column`, a part of the path."""

    column: str | None
    labels_at: Callable[[Part, Ints], Labels]

    @property
    def names_tracks(self) -> bool:
        return self.column is None or names_a_track(self.column)


@dataclass(frozen=True, eq=False)
class Trial:
    """`tracks` has a value for each sampled record, and the other arrays for each id."""

    candidate: Candidate
    tracks: Ints
    mean_leg: Floats
    explains: Bools
    is_certain: Bools


class Sample:
    """Everyone's records within a few windows of time, sorted by individual and time."""

    def __init__(self, parts: list[Part]) -> None:
        self.parts, self.kind = parts, parts[0].reading.kind
        time = "start" if self.kind == "visits" else "time"
        bits, every = _windows([part.rows[time] for part in parts])
        self._picks = [np.flatnonzero((part.rows[time] >> bits) % every == 0) for part in parts]
        users, times = self._labels(partial(Part.labels_of, role="user")), self._numbers(time)
        self._order = np.lexsort((times, users.codes))
        self.ids, self.user = users.categories, users.codes[self._order].astype(np.int64)
        self.time = times[self._order]
        self._window = self.time >> bits if every > 1 else np.zeros(len(times))
        self.has_id_column = any("user" in part.reading.columns for part in parts)
        self.is_lone = len(self.ids) == 1 and not self.has_id_column
        self.is_located = all("lat" in part.rows and "place" not in part.rows for part in parts)

    def _labels(self, labels_at: Callable[[Part, Ints], Labels]) -> pd.Categorical:
        return joined([labels_at(*each) for each in zip(self.parts, self._picks, strict=True)])

    def _numbers(self, name: str) -> np.ndarray:
        picked = zip(self.parts, self._picks, strict=True)
        return np.concatenate([part.rows[name][at] for part, at in picked])

    @cached_property
    def where(self) -> tuple[np.ndarray, ...]:
        """Latitudes and longitudes, or places."""
        if self.is_located:
            return self._numbers("lat")[self._order], self._numbers("lon")[self._order]
        return (self._labels(partial(Part.labels_of, role="place")).codes[self._order],)

    @cached_property
    def _until(self) -> Ints:
        """When each record lets its individual be elsewhere."""
        if all("end" in part.rows for part in self.parts):
            return self._numbers("end")[self._order] - CLOCK_SLACK_MICROS
        if all("duration" in part.rows and "status" not in part.rows for part in self.parts):
            lasts_s = np.nan_to_num(self._numbers("duration")[self._order])
            return self.time + np.maximum(1, lasts_s * MICROS_PER_SECOND - CLOCK_SLACK_MICROS)
        return self.time + 1

    def length(self, first: Ints, second: Ints) -> Floats:
        """Metres, or 1 for a change of place."""
        if self.is_located:
            return distance_m(*(axis[at] for at in (first, second) for axis in self.where))
        return (self.where[0][first] != self.where[0][second]).astype(float)

    def legs(self, tracks: Ints) -> pd.DataFrame:
        """From each record to the next of its track. It clashes if it takes no time."""
        order = np.argsort(tracks, kind="stable")
        first, second = order[:-1], order[1:]
        is_leg = (tracks[first] == tracks[second]) & (self._window[first] == self._window[second])
        first, second = first[is_leg], second[is_leg]
        length = self.length(first, second)
        # Two exports of one named individual may differ in their last digits.
        clashes = length > (10 if self.is_located and self.has_id_column else 0)
        clashes &= self.time[second] < self._until[first]
        if all("status" in part.rows for part in self.parts):  # a Stop here, and a Start there
            status = self._numbers("status")[self._order]
            clashes &= status[first] == status[second]
        seconds = (self.time[second] - self.time[first]) / MICROS_PER_SECOND
        legs = {"first": first, "second": second, "length": length, "seconds": seconds}
        return pd.DataFrame(legs | {"clashes": clashes, "user": self.user[first]}, copy=False)

    @cached_property
    def as_read(self) -> pd.DataFrame:
        return self.legs(self.user)

    def _totals(self, legs: pd.DataFrame) -> "_Totals":
        columns = (None, legs["length"], legs["seconds"], legs["clashes"])
        return _Totals(*(np.bincount(legs["user"], each, len(self.ids)) for each in columns))

    def trial(self, candidate: Candidate) -> Trial | None:
        """None if the candidate explains nothing."""
        labels = self._labels(candidate.labels_at).codes[self._order]
        if not ((labels[1:] != labels[:-1]) & (self.user[1:] == self.user[:-1])).any():
            return None
        labels = pd.factorize(labels)[0]
        tracks, distinct = pd.factorize(self.user * (len(labels) + 1) + labels)
        counts = np.bincount(distinct // (len(labels) + 1), minlength=len(self.ids))
        if len(distinct) > len(labels) / 2:
            return None
        legs = self.as_read
        before, after = self._totals(legs), self._totals(self.legs(tracks))
        switches = self._totals(legs[tracks[legs["first"]] != tracks[legs["second"]]])

        ends_clashes = (before.clashes >= before.legs / 5) & (after.clashes <= before.clashes / 5)
        ends_clashes &= (counts > 1) & (after.legs > 0)
        interleaves = (switches.legs >= 1.5 * counts) & (after.legs >= before.legs / 2)
        ends_shuttle = interleaves & (before.mean_length > SHORTER_BY * after.mean_length)
        ends_shuttle &= self.is_located & (
            switches.mean_length > (200 if self.has_id_column else 20)
        )
        explains = is_certain = ends_clashes | ends_shuttle
        if not candidate.names_tracks:
            # It could label the places of one individual, who changes them less often and fast.
            is_too_fast = switches.length > _TOO_FAST_M_S * switches.seconds
            is_often = switches.legs >= before.legs / 3
            is_soon = is_often & (switches.seconds <= HOUR_S * switches.legs) & (after.length > 0)
            beyond_doubt = ends_clashes | (ends_shuttle & (is_too_fast | is_soon))
            explains = beyond_doubt | (ends_shuttle & is_often & (not self.has_id_column))
            is_certain = beyond_doubt & (not self.has_id_column and self.kind != "events")
        if self.is_lone and candidate.column:
            # A file with no known id may lead with this column or be sorted by it: a herd, say.
            is_sorted = np.count_nonzero(np.diff(tracks[np.argsort(self._order)])) == counts - 1
            leads = candidate.column == self.parts[0].first_column
            jumps = switches.mean_length > np.maximum(FAR_M, 10 * after.mean_length)
            jumps &= is_sorted & (not candidate.names_tracks)
            pauses = switches.seconds * after.legs >= 5 * after.seconds * switches.legs
            take_turns = (pauses | leads) & is_sorted & (not names_an_episode(candidate.column))
            explains = explains | (interleaves & (is_sorted | leads)) | jumps | take_turns

        # One student's laptop may stay at home, and one of many may fit an unknown label by chance.
        least = 0.5 if self.kind != "fixes" else 0 if candidate.names_tracks else 0.05
        if not explains.any() or before.legs[explains].sum() < least * len(legs):
            return None
        return Trial(candidate, tracks, after.mean_length, explains, is_certain)


@dataclass(frozen=True, eq=False)
class _Totals:
    """Of some legs, for each id."""

    legs: np.ndarray
    length: np.ndarray
    seconds: np.ndarray
    clashes: np.ndarray

    @property
    def mean_length(self) -> Floats:
        return self.length / self.legs.clip(min=1)


def _windows(times: list[Ints]) -> tuple[int, int]:
    """Every so many windows of 2 ** bits microseconds are sampled."""
    rows = sum(map(len, times))
    every = round(rows / max(_SAMPLE_ROWS, _SAMPLE_SHARE * rows)) | 1
    spread = np.concatenate([each[:: rows // 1_000 + 1] for each in times])
    span = np.ptp(np.quantile(spread, [0.05, 0.95]))
    window = min(span / (8 * every), DAY_MICROS)
    return int(window).bit_length(), every if window else 1

"""Measure, on a sample of the records, what telling tracks apart by some label would do."""

import re
from dataclasses import dataclass
from functools import partial
from itertools import filterfalse
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa

from mobviz.core.clock import HOUR_S
from mobviz.core.geodesy import distance_m
from mobviz.core.tables import MICROS_PER_SECOND, Bools, Floats, Ints
from mobviz.readers.recognition.by_values import shape
from mobviz.readers.rows import Part, Picks, stack, unused_ids
from mobviz.readers.values import is_missing
from mobviz.readers.values.times import CLOCK_SLACK_MICROS, DAY_MICROS
from mobviz.readers.vocabulary import (
    describes_a_place,
    describes_a_record,
    names_a_track,
    names_an_episode,
)

Label = str | int  # an unused column, or the piece of the files' paths at this depth

SHORTER_BY = 2.5  # how many times shorter the legs must become
FAR_M = 1_000

_SAMPLE_ROWS, _SAMPLE_SHARE = 30_000, 0.02
_TOO_FAST_M_S = 50


def columns_of_individuals(parts: list[Part]) -> list[str]:
    """The unused columns that may say of whom a record is."""
    names = dict.fromkeys(name for part in parts for name in part.unused)
    return [name for name in names if not describes_a_record(name)]


def names_tracks(label: Label) -> bool:
    return isinstance(label, int) or names_a_track(label)


def values_of(label: Label, picks: Picks) -> pd.Categorical:
    if isinstance(label, str):
        return unused_ids(picks, label)
    paths = (re.sub(r"(\.[A-Za-z]\w{1,6}){1,2}$", "", part.table.file).split("/") for part in picks)
    pieces = pd.Categorical([path[min(label, len(path) - 1)] for path in paths])
    return pieces.repeat([len(at) for at in picks.values()])


@dataclass(frozen=True, eq=False)
class Trial:
    """`tracks` has a value for each sampled record, and the other arrays for each id."""

    label: Label
    tracks: Ints
    mean_leg: Floats
    explains: Bools
    is_certain: Bools


class Sample:
    """Everyone's records within a few windows of time, sorted by individual and time."""

    def __init__(self, parts: list[Part]) -> None:
        self.parts, self.kind, clock = parts, parts[0].kind, parts[0].rows.clock
        bits, every = _windows([part.rows[clock] for part in parts])
        self._picks = {p: np.flatnonzero((p.rows[clock] >> bits) % every == 0) for p in parts}
        rows = stack([part.rows.without("other").take(at) for part, at in self._picks.items()])
        self.rows = rows.assign(position=np.arange(len(rows))).sorted_by("user", clock)
        self.ids, self._user = rows.ids("user").categories, self.rows["user"].astype(np.int64)
        self._time = self.rows[clock]
        self._window = self._time >> bits if every > 1 else np.zeros(len(rows))
        self.has_id_column = any("user" in part.roles for part in parts)
        self.is_lone = len(self.ids) == 1 and not self.has_id_column
        self.is_located = self._all_have("lat") and "place" not in rows
        self.as_read = self._legs(self._user)

    def length(self, first: Ints, second: Ints) -> Floats:
        """Metres, or 1 for a change of place."""
        if self.is_located:
            lat, lon = self.rows["lat"], self.rows["lon"]
            return distance_m(lat[first], lon[first], lat[second], lon[second])
        place = self.rows.ids("place").codes
        return (place[first] != place[second]).astype(float)

    def trial(self, label: Label) -> Trial | None:
        """None if the label explains nothing."""
        values = self._values(label).codes
        if not ((values[1:] != values[:-1]) & (self._user[1:] == self._user[:-1])).any():
            return None
        tracks, distinct = pd.factorize(self._user * (len(values) + 1) + pd.factorize(values)[0])
        counts = np.bincount(distinct // (len(values) + 1), minlength=len(self.ids))
        if len(distinct) > len(values) / 2:
            return None
        legs = self.as_read
        before, after = self._totals(legs), self._totals(self._legs(tracks))
        switches = self._totals(legs[tracks[legs["first"]] != tracks[legs["second"]]])

        ends_clashes = (before.clashes >= before.legs / 5) & (after.clashes <= before.clashes / 5)
        ends_clashes &= (counts > 1) & (after.legs > 0)
        interleaves = (switches.legs >= 1.5 * counts) & (after.legs >= before.legs / 2)
        lie_apart = self.is_located & (switches.mean_length > (200 if self.has_id_column else 20))
        ends_shuttle = (
            interleaves & lie_apart & (before.mean_length > SHORTER_BY * after.mean_length)
        )
        explains = is_certain = ends_clashes | ends_shuttle
        if not names_tracks(label):
            # It could label the places of one individual, who changes them less often and fast.
            is_too_fast = switches.length > _TOO_FAST_M_S * switches.seconds
            is_often = switches.legs >= before.legs / 3
            is_soon = is_often & (switches.seconds <= HOUR_S * switches.legs) & (after.length > 0)
            beyond_doubt = ends_clashes | (ends_shuttle & (is_too_fast | is_soon))
            explains = beyond_doubt | (ends_shuttle & is_often & (not self.has_id_column))
            is_certain = beyond_doubt & (not self.has_id_column and self.kind != "events")
        if self.is_lone and isinstance(label, str):
            # A file with no known id may lead with this column or be sorted by it: a herd, say.
            as_written = tracks[np.argsort(self.rows["position"])]
            is_sorted = np.count_nonzero(np.diff(as_written)) == counts - 1
            leads = label == self.parts[0].first_column
            jumps = switches.mean_length > np.maximum(FAR_M, 10 * after.mean_length)
            jumps &= is_sorted & (not names_tracks(label))
            pauses = switches.seconds * after.legs >= 5 * after.seconds * switches.legs
            take_turns = (pauses | leads) & is_sorted & (not names_an_episode(label))
            explains = explains | (interleaves & (is_sorted | leads)) | jumps | take_turns

        # One student's laptop may stay at home, and one of many may fit an unknown label by chance.
        least = 0.5 if self.kind != "fixes" else 0 if names_tracks(label) else 0.05
        if not explains.any() or before.legs[explains].sum() < least * len(legs):
            return None
        return Trial(label, tracks, after.mean_length, explains, is_certain)

    def possible_ids(self) -> list[str]:
        """Columns that could be the id of scattered records, which are otherwise one individual's.

        Check-ins form no trace, so mixing several individuals' leaves no mark in them. Any column
        of words or whole numbers whose values come back after others could be the id.
        """
        is_trace = self.is_located and (self.as_read["length"] > FAR_M).mean() < 0.8
        if is_trace or not self.is_lone:
            return []

        def could_be_id(name: str) -> bool:
            values = self._values(name)
            comes_back = np.count_nonzero(np.diff(values.codes)) >= len(values.unique())
            is_label = shape(pa.array(values)) in ("text", "integer")
            return bool(comes_back and is_label and is_missing(values).mean() < 0.5)

        names = filterfalse(describes_a_place, columns_of_individuals(self.parts))
        unknown = (name for name in names if names_a_track(name) or not names_an_episode(name))
        return list(filter(could_be_id, unknown))

    def _all_have(self, role: str) -> bool:
        return all(role in part.rows for part in self.parts)

    def _values(self, label: Label) -> pd.Categorical:
        return values_of(label, self._picks)[self.rows["position"]]

    def _legs(self, tracks: Ints) -> pd.DataFrame:
        """From each record to the next of its track. It clashes if it takes no time."""
        order = np.argsort(tracks, kind="stable")
        first, second = order[:-1], order[1:]
        is_leg = (tracks[first] == tracks[second]) & (self._window[first] == self._window[second])
        first, second = first[is_leg], second[is_leg]
        length = self.length(first, second)
        # Two exports of one named individual may differ in their last digits.
        clashes = length > (10 if self.is_located and self.has_id_column else 0)
        clashes &= self._time[second] < self._free_from()[first]
        if self._all_have("status"):  # a Stop here, and a Start there
            clashes &= self.rows["status"][first] == self.rows["status"][second]
        seconds = (self._time[second] - self._time[first]) / MICROS_PER_SECOND
        legs = {"first": first, "second": second, "length": length, "seconds": seconds}
        return pd.DataFrame(legs | {"clashes": clashes, "user": self._user[first]}, copy=False)

    def _free_from(self) -> Ints:
        """When each record lets its individual be elsewhere."""
        if self._all_have("end"):
            return self.rows["end"] - CLOCK_SLACK_MICROS
        if self._all_have("duration") and "status" not in self.rows:
            lasts = np.nan_to_num(self.rows["duration"]) * MICROS_PER_SECOND
            return self._time + np.maximum(1, lasts - CLOCK_SLACK_MICROS)
        return self._time + 1

    def _totals(self, legs: pd.DataFrame) -> SimpleNamespace:
        """Of these legs, for each id."""
        total = partial(np.bincount, legs["user"], minlength=len(self.ids))
        sums = {name: total(legs[name]) for name in ("length", "seconds", "clashes")}
        return SimpleNamespace(legs=total(), mean_length=sums["length"] / total().clip(1), **sums)


def _windows(times: list[Ints]) -> tuple[int, int]:
    """Every so many windows of 2 ** bits microseconds are sampled."""
    rows = sum(map(len, times))
    every = round(rows / max(_SAMPLE_ROWS, _SAMPLE_SHARE * rows)) | 1
    spread = np.concatenate([each[:: rows // 1_000 + 1] for each in times])
    span = np.ptp(np.quantile(spread, [0.05, 0.95]))
    window = min(span / (8 * every), DAY_MICROS)
    return int(window).bit_length(), every if window else 1

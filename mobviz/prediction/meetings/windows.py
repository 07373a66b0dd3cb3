"""A window of time, its repeats on earlier days, and how much each of those counts."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from math import ceil

import numpy as np
import pandas as pd

from mobviz.core.clock import day_number
from mobviz.core.tables import Floats, Ints, ranges, to_seconds
from mobviz.encounters.index import EncounterIndex
from mobviz.prediction.records import is_weekend

DAY, WEEK = timedelta(days=1), timedelta(days=7)
MOST_REPEATS = 365

_INSTANT_S = 1e-3
_MOST_OVERLAPPING = 7


@dataclass(frozen=True, eq=False)
class Windows:
    """A window and its earlier repeats, oldest first, in seconds since 1970 UTC.

    Each is forecast from what was known at its cutoff, which leads it by the same time. The last
    is the one asked about, and the others are the examples to learn from.
    """

    opens: Floats
    closes: Floats
    cutoffs: Floats
    step_s: float
    weekday: Ints
    is_weekend: np.ndarray

    @classmethod
    def repeating(
        cls,
        start: pd.Timestamp,
        end: pd.Timestamp,
        cutoff: pd.Timestamp,
        first: pd.Timestamp,
        index: EncounterIndex,
    ) -> "Windows":
        """At the same local times, back to the `first` record: daily, or weekly if long."""
        zone = index.cohort.timezone
        start, end, cutoff, first = (at.tz_localize(None) for at in (start, end, cutoff, first))
        # More than a week ahead, nothing tells one week from the next.
        early = max(start - cutoff, timedelta(0)) // WEEK * WEEK
        start, end, length = start - early, end - early, end - start
        step = DAY if length <= WEEK else WEEK * ceil(length / WEEK / _MOST_OVERLAPPING)
        repeats = int(np.clip(ceil((end - first) / step), 1, MOST_REPEATS))
        back = pd.to_timedelta(np.arange(repeats)[::-1] * step.days, unit="D")
        local = {"ambiguous": np.ones(repeats, bool), "nonexistent": "shift_forward"}
        edges = (to_seconds((at - back).tz_localize(zone, **local)) for at in (start, end, cutoff))
        day = day_number(to_seconds(start + min(length, DAY) / 2 - back))
        opens, closes, cutoffs = edges
        return cls(opens, closes, cutoffs, step.total_seconds(), day % 7, is_weekend(day, index))

    @cached_property
    def is_known(self) -> np.ndarray:
        """(windows, windows): whether the second is over at the cutoff of the first."""
        return self.closes <= self.cutoffs[:, None]

    @cached_property
    def is_earlier(self) -> np.ndarray:
        """(windows,): whether any of it is known, and it is over before the one asked about."""
        return (self.opens < self.cutoffs[-1]) & (self.closes <= self.opens[-1])

    def memories(self, origins: Ints) -> dict[str, Floats]:
        """(origins, windows) weights of the windows that are over. Each row sums to one."""
        is_known, number = self.is_known[origins], np.arange(len(self.opens))
        age = np.maximum(is_known.sum(axis=1, keepdims=True) - number, 0)
        same_kind = self.is_weekend == self.is_weekend[origins, None]
        same_weekday = self.weekday == self.weekday[origins, None]
        weights = {
            **_fading(age),
            "same kind of day": np.exp(-age / 7) * (same_kind + 0.02),
            "same weekday": np.exp(-age / 21) * (same_weekday + 0.03 * same_kind + 0.003),
        }
        return {name: _shares(each * is_known) for name, each in weights.items()}

    def trailing_memories(self, origins: Ints) -> dict[str, Floats]:
        """As `memories`, for the periods from one cutoff to the next."""
        age = origins[:, None] - np.arange(len(self.opens))
        return {name: _shares(each * (age >= 0)) for name, each in _fading(np.abs(age)).items()}

    def inside(self, start: Floats, end: Floats, parts: int = 1) -> "Overlap":
        return Overlap.of(start, end, self.opens, self.closes, parts)

    def trailing(self, start: Floats, end: Floats, parts: int = 1) -> "Overlap":
        opens = np.append(self.cutoffs[0] - self.step_s, self.cutoffs[:-1])
        return Overlap.of(start, end, opens, self.cutoffs, parts)


@dataclass(frozen=True, eq=False)
class Overlap:
    """A row for each span and each equal part of a window that it touches."""

    span: Ints
    window: Ints
    part: Ints
    seconds: Floats

    @classmethod
    def of(cls, start: Floats, end: Floats, opens: Floats, closes: Floats, parts: int) -> "Overlap":
        end = np.maximum(end, start + _INSTANT_S)
        first = closes.searchsorted(start, "right")
        counts = np.maximum(opens.searchsorted(end) - first, 0)
        span, window = np.arange(len(start)).repeat(counts), ranges(first, counts)
        length = (closes - opens)[window]
        since, until = np.maximum(start[span] - opens[window], 0), end[span] - opens[window]
        until = np.minimum(until, length)
        if parts == 1:
            return cls(span, window, 0 * span, until - since)
        width = np.maximum(length, _INSTANT_S) / parts
        first = (since / width).astype(np.int64)
        counts = np.maximum(np.minimum(np.ceil(until / width), parts).astype(np.int64) - first, 0)
        row, part = np.arange(len(span)).repeat(counts), ranges(first, counts)
        begins, width = part * width[row], width[row]
        seconds = np.minimum(until[row], begins + width) - np.maximum(since[row], begins)
        return cls(span[row], window[row], part, np.maximum(seconds, _INSTANT_S))


def _fading(age: Ints) -> dict[str, Floats]:
    return {"ever": np.ones(age.shape), "last day": np.exp(-age), "last days": np.exp(-age / 4)}


def _shares(weights: Floats) -> Floats:
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)

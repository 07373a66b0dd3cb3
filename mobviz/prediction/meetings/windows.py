"""A window of time, its repeats on earlier days, and the time that records spend in them."""

from dataclasses import dataclass
from datetime import timedelta
from math import ceil

import numpy as np
import pandas as pd
from scipy import sparse

from mobviz.core.clock import day_number
from mobviz.core.tables import Floats, Ints, ranges, to_seconds
from mobviz.encounters.index import EncounterIndex
from mobviz.prediction.records import is_weekend

DAY, WEEK = timedelta(days=1), timedelta(days=7)
MOST_REPEATS, MOST_PARTS = 365, 12
MEMORIES = {"ever": np.inf, "last weeks": 14, "last days": 4, "last day": 1}  # in repeats

_INSTANT_S = 1e-3
_MOST_OVERLAPPING = 7


class Windows:
    """A window and its repeats at the same local times, back to the `first` record.

    They are a day apart, or weeks if the window is long, and the last is the one asked about.
    Each is forecast from what was known at its cutoff, which leads it by the same time.

    Attributes:
        periods: (2, windows) when each opens and closes, in seconds since 1970 UTC.
        days: (2, windows) the time from the cutoff before to its own.
        is_known: (windows, windows) whether the second is over at the cutoff of the first.
        is_earlier: (windows,) whether any of it is known, and it is over before the last opens.
    """

    def __init__(
        self,
        start: pd.Timestamp,
        end: pd.Timestamp,
        cutoff: pd.Timestamp,
        first: pd.Timestamp,
        index: EncounterIndex,
    ) -> None:
        start, end, cutoff, first = (at.tz_localize(None) for at in (start, end, cutoff, first))
        # More than a week ahead, nothing tells one week from the next.
        early = max(start - cutoff, timedelta(0)) // WEEK * WEEK
        start, end, length = start - early, end - early, end - start
        step = DAY if length <= WEEK else WEEK * ceil(length / WEEK / _MOST_OVERLAPPING)
        repeats = int(np.clip(ceil((end - first) / step), 1, MOST_REPEATS))
        back = pd.to_timedelta(np.arange(repeats)[::-1] * step.days, unit="D")
        local = {"ambiguous": np.ones(repeats, bool), "nonexistent": "shift_forward"}
        opens, closes, previous, cutoffs = (
            to_seconds((at - back).tz_localize(index.cohort.timezone, **local))
            for at in (start, end, cutoff - step, cutoff)
        )
        day = day_number(to_seconds(start + min(length, DAY) / 2 - back))
        self.weekday, self.is_weekend = day % 7, is_weekend(day, index)
        self.periods, self.days = np.stack([opens, closes]), np.stack([previous, cutoffs])
        self.cutoffs, self.step_s = cutoffs, step.total_seconds()
        self.is_known = closes <= cutoffs[:, None]
        self.is_earlier = (opens < cutoffs[-1]) & (closes <= opens[-1])

    def memories(self, origins: Ints) -> dict[str, Floats]:
        """(windows, origins) weights of the `periods` that are over. Each column sums to one."""
        is_known = self.is_known[origins].T
        age = np.abs(is_known.sum(axis=0) - np.arange(len(is_known))[:, None])
        same_kind = self.is_weekend[:, None] == self.is_weekend[origins]
        same_weekday = self.weekday[:, None] == self.weekday[origins]
        weights = {name: np.exp(-age / memory) for name, memory in MEMORIES.items()}
        weights["same kind of day"] = np.exp(-age / 7) * (same_kind + 0.02)
        weights["same weekday"] = np.exp(-age / 21) * (same_weekday + 0.03 * same_kind + 0.003)
        return {name: _shares(each * is_known) for name, each in weights.items()}

    def daily_memories(self, origins: Ints) -> dict[str, Floats]:
        """As `memories`, for the `days`."""
        age = origins - np.arange(len(self.cutoffs))[:, None]
        return {
            name: _shares(np.exp(-np.abs(age) / memory) * (age >= 0))
            for name, memory in MEMORIES.items()
        }


def _shares(weights: Floats) -> Floats:
    return weights / np.maximum(weights.sum(axis=0), 1e-300)


def split(periods: Floats, parts: int) -> Floats:
    """(2, periods * parts): each period's equal parts in turn."""
    edges = np.linspace(periods[0], periods[1], parts + 1, axis=1)
    return np.stack([edges[:, :-1].ravel(), edges[:, 1:].ravel()])


@dataclass(frozen=True, eq=False)
class Spans:
    """Stretches of time at a place, in seconds. The `owners` are individuals or pairs."""

    owners: int
    owner: Ints
    place: Ints
    start: Floats
    end: Floats

    def overlaps(self, periods: Floats) -> tuple[Ints, Ints, Floats]:
        """The span, the period and the seconds of each overlap. An instant counts as one."""
        order, end = np.argsort(periods[0]), np.maximum(self.end, self.start + _INSTANT_S)
        first = np.maximum.accumulate(periods[1, order]).searchsorted(self.start, "right")
        counts = np.maximum(periods[0, order].searchsorted(end) - first, 0)
        span, period = np.arange(len(end)).repeat(counts), order[ranges(first, counts)]
        opens, closes = periods[:, period]
        seconds = np.minimum(end[span], closes) - np.maximum(self.start[span], opens)
        return span, period, seconds.clip(0)

    def seconds(self, periods: Floats) -> sparse.csr_array:
        """(owners, periods) how long each owner's spans last in each period."""
        span, period, seconds = self.overlaps(periods)
        shape = self.owners, periods.shape[1]
        return sparse.csr_array((seconds, (self.owner[span], period)), shape)

    def spread(self, periods: Floats) -> sparse.csr_array:
        """(owners, periods) the share of each period's parts that an owner's spans touch."""
        mean = sparse.kron(sparse.eye_array(periods.shape[1]), np.ones((MOST_PARTS, 1)), "csr")
        return self.seconds(split(periods, MOST_PARTS)).sign() @ mean / MOST_PARTS

    def silence(self, cutoffs: Floats) -> Floats:
        """(owners, cutoffs) seconds since the last span that began before each cutoff."""
        latest = np.full((self.owners, len(cutoffs) + 1), -np.inf)
        np.maximum.at(latest, (self.owner, cutoffs.searchsorted(self.start, "right")), self.end)
        return np.maximum(cutoffs - np.maximum.accumulate(latest, axis=1)[:, :-1], 0)

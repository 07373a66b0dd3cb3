"""Which pairs might meet, and what their past says at each cutoff."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np
import pandas as pd
from scipy import sparse

from mobviz.core.clock import DAY_S, HOUR_S
from mobviz.core.tables import MICROS_PER_SECOND, Bools, Floats, Ints
from mobviz.encounters.index import EncounterIndex
from mobviz.prediction.meetings.windows import Overlap, Windows

MOST_CANDIDATES = 200  # for each individual
REASONS = (
    "Met at that time before",
    "Met lately",
    "Together just before",
    "Same places at that time",
    "Both recorded lately",
)

Features = dict[tuple[str, str], Floats]
"""By reason and name: (pairs, origins) values of zero or more."""

_BEFORE, _LATELY, _JUST_BEFORE, _SAME_PLACES, _RECORDED = REASONS
_PARTS = 12
_PART_S = 2 * HOUR_S
_CANDIDATE_MEMORY = 14
_PAIRS_AT_ONCE = 1_000


@dataclass(frozen=True, eq=False)
class Spans:
    """Stretches of time at a place, in seconds. The `owner` is an individual or a pair."""

    owner: Ints
    place: Ints
    start: Floats
    end: Floats

    def take(self, rows: np.ndarray) -> "Spans":
        return Spans(self.owner[rows], self.place[rows], self.start[rows], self.end[rows])

    def last_end(self, cutoffs: Floats, owners: int) -> Floats:
        """(owners, cutoffs) seconds since the last span that began before each cutoff."""
        latest = np.full((owners, len(cutoffs) + 1), -np.inf)
        np.maximum.at(latest, (self.owner, cutoffs.searchsorted(self.start, "right")), self.end)
        return np.maximum(cutoffs - np.maximum.accumulate(latest, axis=1)[:, :-1], 0)


class Presence:
    """Everyone's own records, as seen from the cutoffs of the windows numbered `origins`.

    Attributes:
        silence: (people, origins) seconds since their last record; infinite before their first.
        activity: by memory, (people, origins) shares of the days with any record.
    """

    def __init__(self, spans: Spans, people: int, windows: Windows, origins: Ints) -> None:
        self.people, self.windows, self.origins = people, windows, origins
        self.silence = spans.last_end(windows.cutoffs[origins], people)
        touched = windows.trailing(spans.start, spans.end)
        days = _table(spans.owner[touched.span], touched, people, windows).sign()
        memories = windows.trailing_memories(origins)
        self.activity = {name: days @ weights.T for name, weights in memories.items()}

        # A cell is a place in a part of the window. `_row_of` numbers, from one, the cells that
        # each individual has been in, and that row of `_days` says on which days.
        parts = min(ceil((windows.closes[-1] - windows.opens[-1]) / _PART_S), _PARTS) or 1
        touched = windows.inside(spans.start, spans.end, parts)
        cells = (spans.place.max(initial=0) + 1) * parts
        row, keys = pd.factorize(
            (spans.owner * cells + spans.place * parts)[touched.span] + touched.part
        )
        numbers = np.arange(len(keys), dtype=np.int32) + 1, np.divmod(keys, cells)
        self._row_of = sparse.csr_array(numbers, (people, cells))
        self._days = _table(row, touched, len(keys), windows).sign().astype(np.float32)

    def shared_places(self, a: Ints, b: Ints) -> dict[str, Floats]:
        """By memory, (pairs, origins): how often their routines, if independent, would coincide."""
        memories = self.windows.memories(self.origins)
        weights = np.concatenate(list(memories.values()), dtype=np.float32).T
        sums = [np.empty((0, weights.shape[1]), np.float32)]
        at_once = _PAIRS_AT_ONCE * max(1, 10 // len(self.origins))
        for first in range(0, len(a), at_once):
            ones, others = (self._row_of[side[first : first + at_once]] for side in (a, b))
            ones, others = ones * others.sign(), others * ones.sign()
            same, rows = pd.factorize(np.append(ones.data, others.data) - 1)
            shares = self._days[rows] @ weights
            both = shares[same[: ones.nnz]] * shares[same[ones.nnz :]]
            by_pair = np.ones(ones.nnz, np.float32), np.arange(ones.nnz), ones.indptr
            sums.append(sparse.csr_array(by_pair, (ones.shape[0], ones.nnz)) @ both)
        return dict(zip(memories, np.split(np.concatenate(sums), len(memories), 1), strict=True))


@dataclass(frozen=True, eq=False)
class Pairs:
    """The candidates of some individuals, and their encounters."""

    a: Ints
    b: Ints
    is_candidate: Bools  # (pairs, origins), judged only by what each cutoff knows
    encounters: Spans
    presence: Presence

    @classmethod
    def of(cls, index: EncounterIndex, chosen: Ints, presence: Presence) -> "Pairs":
        """In a small population every pair is a candidate; else each one's most-met contacts."""
        people, windows = presence.people, presence.windows
        (a, b, place, start, end), owner, _ = index.sides_of(chosen)
        once = np.flatnonzero((owner == a) | ~np.isin(a, chosen))
        keys, is_small = a[once].astype(np.int64) * people + b[once], people <= MOST_CANDIDATES + 1
        if is_small:
            ones, others = np.triu_indices(people, 1)
            listed = (ones * people + others)[np.isin(ones, chosen) | np.isin(others, chosen)]
            pair = listed.searchsorted(keys)
        else:
            listed, pair = np.unique(keys, return_inverse=True)
        times = start[once] / MICROS_PER_SECOND, end[once] / MICROS_PER_SECOND
        met, (a, b) = Spans(pair, place[once].astype(np.int64), *times), np.divmod(listed, people)
        if is_small:
            is_candidate = np.isfinite(presence.silence[a] + presence.silence[b])
        else:
            touched = windows.trailing(met.start, met.end)
            days = _table(pair[touched.span], touched, len(listed), windows).sign()
            age = presence.origins - np.arange(len(windows.opens))[:, None]
            weights = np.exp(np.abs(age) / -_CANDIDATE_MEMORY) * (age >= 0)
            is_candidate = _most_met(a, b, days @ weights, chosen)
        return cls(a, b, is_candidate, met, presence).take(is_candidate.sum(axis=1) > 0)

    def take(self, kept: Bools) -> "Pairs":
        met = self.encounters.take(kept[self.encounters.owner])
        met = Spans((kept.cumsum() - 1)[met.owner], met.place, met.start, met.end)
        return Pairs(self.a[kept], self.b[kept], self.is_candidate[kept], met, self.presence)

    @cached_property
    def seconds(self) -> sparse.csr_array:
        """(pairs, windows) time together."""
        pair = self.encounters.owner[self._inside.span]
        return _table(pair, self._inside, len(self.a), self.presence.windows)

    def features(self) -> Features:
        met, presence, pairs = self.encounters, self.presence, len(self.a)
        windows, origins, features = presence.windows, presence.origins, Features()
        shares, log_minutes = self.seconds.sign(), (self.seconds / 60).log1p()
        for memory, weights in windows.memories(origins).items():
            reason = _LATELY if memory.startswith("last") else _BEFORE
            features[reason, f"share, {memory}"] = shares @ weights.T
            features[reason, f"minutes, {memory}"] = log_minutes @ weights.T

        # At any time of day: for how long, and in how many of its parts.
        touched = windows.trailing(met.start, met.end, _PARTS)
        cells = met.owner[touched.span], touched.window * _PARTS + touched.part
        by_part = sparse.csr_array((touched.seconds, cells), (pairs, len(windows.opens) * _PARTS))
        to_days = sparse.kron(sparse.eye_array(len(windows.opens)), np.ones((_PARTS, 1)), "csr")
        spread, log_minutes = by_part.sign() @ to_days / _PARTS, (by_part @ to_days / 60).log1p()
        for memory, weights in windows.trailing_memories(origins).items():
            features[_LATELY, f"parts of the day, {memory}"] = spread @ weights.T
            features[_LATELY, f"minutes of the day, {memory}"] = log_minutes @ weights.T

        apart = met.last_end(windows.cutoffs[origins], pairs)
        lead = windows.opens[-1] - windows.cutoffs[-1]
        features[_JUST_BEFORE, "still"] = np.exp(-apart / 1_800 - lead / (4 * HOUR_S))
        features[_JUST_BEFORE, "hours"] = np.exp(-(apart + lead) / (6 * HOUR_S))
        for memory, shared in presence.shared_places(self.a, self.b).items():
            features[_SAME_PLACES, memory] = shared
        for memory, active in presence.activity.items():
            features[_RECORDED, memory] = active[self.a] * active[self.b]
        silence = np.maximum(presence.silence[self.a], presence.silence[self.b])
        features[_RECORDED, "silence"] = np.exp(-silence / DAY_S)
        return features

    def frequency(self) -> Floats:
        """(pairs,) the share of all earlier windows in which they met."""
        is_earlier = self.presence.windows.is_earlier
        return self.seconds.sign() @ is_earlier / is_earlier.sum()

    def usual_seconds(self) -> Floats:
        """(pairs,) a geometric mean over the earlier windows in which they met; else NaN."""
        met = self.seconds.sign() @ self._usual
        return np.expm1(self.seconds.log1p() @ self._usual / np.where(met > 0, met, np.nan))

    def usual_place(self) -> Ints:
        """(pairs,) where they spent most of such windows, else of any time; -1 if nowhere."""
        met, inside = self.encounters, self._inside
        weight = np.bincount(inside.span, inside.seconds * self._usual[inside.window], len(met.end))
        shape = len(self.a), met.place.max(initial=0) + 1
        by_place = sparse.csr_array(
            (weight + 1e-12 * (met.end - met.start + 1), (met.owner, met.place)), shape
        ).tocoo()
        order, place = np.lexsort((-by_place.col, by_place.data)), np.full(len(self.a), -1)
        place[by_place.row[order]] = by_place.col[order]  # the largest is written last
        return place

    @cached_property
    def _inside(self) -> Overlap:
        return self.presence.windows.inside(self.encounters.start, self.encounters.end)

    @cached_property
    def _usual(self) -> Floats:
        memories = self.presence.windows.memories(self.presence.origins[-1:])
        return memories["same kind of day"][0] + memories["same weekday"][0]


def _table(row: Ints, touched: Overlap, rows: int, windows: Windows) -> sparse.csr_array:
    """(rows, windows) seconds."""
    return sparse.csr_array((touched.seconds, (row, touched.window)), (rows, len(windows.opens)))


def _most_met(a: Ints, b: Ints, score: Floats, chosen: Ints) -> Bools:
    """(pairs, origins): whether a pair is among the highest scores of a chosen member."""
    member, pair = np.append(a, b), np.tile(np.arange(len(a)), 2)
    own = np.flatnonzero(np.isin(member, chosen))
    own = own[np.lexsort((pair[own], member[own]))]
    is_top = np.zeros(score.shape, dtype=bool)
    for rows in np.split(pair[own], np.flatnonzero(np.diff(member[own])) + 1):
        top = np.argsort(-score[rows], axis=0, kind="stable")[:MOST_CANDIDATES]
        is_top[rows[top], np.arange(score.shape[1])] = True
    return is_top & (score > 0)

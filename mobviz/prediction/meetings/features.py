"""Which pairs might meet, and what their past says at each cutoff."""

from dataclasses import dataclass
from math import ceil

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import betaln

from mobviz.core.clock import DAY_S, HOUR_S
from mobviz.core.tables import MICROS_PER_SECOND, Bools, Floats, Ints
from mobviz.encounters.index import EncounterIndex
from mobviz.prediction.meetings.windows import MOST_PARTS, Spans, Windows, split
from mobviz.runtime.lazy import cached_property

MOST_CANDIDATES = 200  # for each individual
REASONS = BEFORE, LATELY, JUST_BEFORE, SAME_PLACES, RECORDED = (
    "Met at that time before",
    "Met lately",
    "Together just before",
    "Same places at that time",
    "Both recorded lately",
)

_PART_S = 2 * HOUR_S
_PAIRS_AT_ONCE = 1_000
_LONGEST_USUAL_PAUSE = 6  # days
_RESUMING = 0.2  # the chance that a stopped record resumes, divided by its silent days


class Presence:
    """Everyone's own `visits` and `records` in each of the windows and of their days.

    Attributes, each of shape (people, windows):
        inside, all_day: seconds in visits.
        spread: the share of the day's parts that had a record.
        silence: seconds from their last record to the cutoff; infinite before their first.
        recording: the probability that their record had not stopped by then.
    """

    def __init__(self, visits: Spans, records: Spans, windows: Windows) -> None:
        self.people, self.windows = visits.owners, windows
        self.inside, self.all_day = visits.seconds(windows.periods), visits.seconds(windows.days)
        self.spread, self.silence = records.spread(windows.days), records.silence(windows.cutoffs)
        self.recording = _still_recording(self.spread.toarray() > 0)

        # A cell is a place in a part of the window. `_row_of` numbers, from one, the cells that
        # each individual has been in, and that row of `_days` says on which days.
        parts = int(np.clip(ceil(np.ptp(windows.periods[:, -1]) / _PART_S), 1, MOST_PARTS))
        span, period, _ = visits.overlaps(split(windows.periods, parts))
        cells = (visits.place.max(initial=0) + 1) * parts
        keys = (visits.owner * cells + visits.place * parts)[span] + period % parts
        row, keys = pd.factorize(keys)
        numbers = np.arange(len(keys), dtype=np.int32) + 1, np.divmod(keys, cells)
        self._row_of = sparse.csr_array(numbers, (self.people, cells))
        days = np.ones(len(row), bool), (row, period // parts)
        self._days = sparse.csr_array(days, (len(keys), len(windows.cutoffs)))

    def shared_places(self, a: Ints, b: Ints, memories: list[Floats]) -> list[Floats]:
        """By memory, (pairs, origins): how often their routines, if independent, would coincide."""
        weights = np.hstack(memories, dtype=np.float32)
        sums = [np.empty((0, weights.shape[1]), np.float32)]
        at_once = _PAIRS_AT_ONCE * max(1, 10 // memories[0].shape[1])
        for first in range(0, len(a), at_once):
            ones, others = (self._row_of[side[first : first + at_once]] for side in (a, b))
            ones, others = ones * others.sign(), others * ones.sign()
            same, rows = pd.factorize(np.append(ones.data, others.data) - 1)
            shares = self._days[rows] @ weights
            both = shares[same[: ones.nnz]] * shares[same[ones.nnz :]]
            by_pair = np.ones(ones.nnz, np.float32), np.arange(ones.nnz), ones.indptr
            sums.append(sparse.csr_array(by_pair, (ones.shape[0], ones.nnz)) @ both)
        return np.split(np.concatenate(sums), len(memories), axis=1)


def _still_recording(is_active: Bools) -> Floats:
    """(people, days) by Bayes' rule: is the silence up to each day a pause, or the record's end?

    A silence like one that they or half of the others came back from, such as a weekend, tells
    nothing. The further days of a pause are silent as often as past days were. An end has prior
    odds of one to the record's length.
    """
    day = np.arange(is_active.shape[1])
    last = np.maximum.accumulate(np.where(is_active, day, -1), axis=1)
    length, active = (last + 1 - is_active.argmax(axis=1)[:, None]).clip(0), is_active.cumsum(1)
    longest = np.maximum.accumulate((day - last) * (last >= 0), axis=1)
    usual = np.take_along_axis(longest, last.clip(0), axis=1).clip(max=_LONGEST_USUAL_PAUSE)
    usual = np.maximum(usual, np.ma.median(np.ma.masked_where(last < 0, usual), axis=0).filled(0))
    further, idle = (day - last - usual).clip(0), length - active + 1
    pause = np.exp(betaln(active + 0.5, idle + further) - betaln(active + 0.5, idle))
    is_pause = pause / (pause + (1 - pause) / (length + 10))
    return is_pause + (1 - is_pause) * _RESUMING / (1 + further)


@dataclass(frozen=True, eq=False)
class Pairs:
    """The candidates of some individuals at the cutoffs of the windows numbered `origins`."""

    a: Ints
    b: Ints
    is_candidate: Bools  # (pairs, origins), judged only by what each cutoff knows
    encounters: Spans
    presence: Presence
    origins: Ints

    @classmethod
    def of(cls, index: EncounterIndex, chosen: Ints, presence: Presence, origins: Ints) -> "Pairs":
        """In a small population every pair is a candidate; else each one's most-met contacts."""
        people, windows = presence.people, presence.windows
        is_small = people <= MOST_CANDIDATES + 1
        (a, b, place, start, end), owner, _ = index.sides_of(chosen)
        once = np.flatnonzero((owner == a) | ~np.isin(a, chosen))
        keys = a[once].astype(np.int64) * people + b[once]
        if is_small:
            ones, others = np.triu_indices(people, 1)
            listed = (ones * people + others)[np.isin(ones, chosen) | np.isin(others, chosen)]
            pair = listed.searchsorted(keys)
        else:
            listed, pair = np.unique(keys, return_inverse=True)
        times = start[once] / MICROS_PER_SECOND, end[once] / MICROS_PER_SECOND
        met, (a, b) = Spans(len(listed), pair, place[once], *times), np.divmod(listed, people)
        if is_small:
            is_seen = np.isfinite(presence.silence[:, origins])
            is_candidate = is_seen[a] & is_seen[b]
        else:
            lately = windows.daily_memories(origins)["last weeks"]
            is_candidate = _most_met(a, b, met.seconds(windows.days).sign() @ lately, chosen)
        return cls(a, b, is_candidate, met, presence, origins).take(is_candidate.sum(axis=1) > 0)

    def take(self, kept: Bools) -> "Pairs":
        met, rows = self.encounters, kept[self.encounters.owner]
        pair = (kept.cumsum() - 1)[met.owner[rows]]
        met = Spans(kept.sum(), pair, met.place[rows], met.start[rows], met.end[rows])
        a, b, is_candidate = self.a[kept], self.b[kept], self.is_candidate[kept]
        return Pairs(a, b, is_candidate, met, self.presence, self.origins)

    @cached_property
    def seconds(self) -> sparse.csr_array:
        """(pairs, windows) time together."""
        return self.encounters.seconds(self.presence.windows.periods)

    @cached_property
    def _memories(self) -> dict[str, Floats]:
        return self.presence.windows.memories(self.origins)

    def recording(self) -> Floats:
        """(pairs, origins) the probability that neither's record has stopped."""
        each = self.presence.recording[:, self.origins]
        return each[self.a] * each[self.b]

    def recent_frequency(self) -> Floats:
        """(pairs,) for the last origin, the share of the last weeks' windows in which they met."""
        return self.seconds.sign() @ self._memories["last weeks"][:, -1]

    def features(self) -> tuple[Floats, np.ndarray]:
        """(pairs, origins, features) values of zero or more, and the reason of each feature."""
        met, own, a, b = self.encounters, self.presence, self.a, self.b
        windows, features = own.windows, list[tuple[str, Floats]]()
        memories, daily = self._memories, windows.daily_memories(self.origins)
        for table in (self.seconds.sign(), (self.seconds / 60).log1p()):
            for memory, weights in memories.items():
                features.append((LATELY if "last day" in memory else BEFORE, table @ weights))
        minutes = met.seconds(windows.days) / 60
        for table in (met.spread(windows.days), minutes.log1p()):
            features += [(LATELY, table @ weights) for weights in daily.values()]
        # The strength of their bond, times how much of each one's day goes to this time of it.
        profile = np.sqrt(own.inside @ memories["ever"] / (own.all_day @ daily["ever"] + 1))
        features.append((BEFORE, np.log1p(minutes @ daily["ever"] * profile[a] * profile[b])))

        apart = met.silence(windows.cutoffs[self.origins])
        lead = windows.periods[0, -1] - windows.cutoffs[-1]
        features.append((JUST_BEFORE, np.exp(-apart / 1_800 - lead / (4 * HOUR_S))))
        features.append((JUST_BEFORE, np.exp(-(apart + lead) / (6 * HOUR_S))))
        features += [(SAME_PLACES, each) for each in own.shared_places(a, b, [*memories.values()])]
        activity = np.sqrt([own.spread @ weights for weights in daily.values()])
        features += [(RECORDED, each[a] * each[b]) for each in activity]
        silence = own.silence[:, self.origins]
        features.append((RECORDED, np.exp(-np.maximum(silence[a], silence[b]) / DAY_S)))
        reasons, values = zip(*features, strict=True)
        return np.stack(values, axis=-1), np.array(reasons)

    def usual(self) -> dict[str, np.ndarray]:
        """For the last origin: each pair's past frequency, and its usual place and seconds.

        The seconds are a geometric mean over the windows in which they met, else NaN. The place
        is where they spent most of such windows, else most of any time, else -1.
        """
        met, windows, memories = self.encounters, self.presence.windows, self._memories
        weights = memories["same kind of day"][:, -1] + memories["same weekday"][:, -1]
        span, window, seconds = met.overlaps(windows.periods)
        inside = np.bincount(span, seconds * weights[window], len(met.end))
        spent = inside + 1e-12 * (met.end - met.start + 1), (met.owner, met.place)
        by_place = sparse.csr_array(spent, (met.owners, met.place.max(initial=0) + 1)).tocoo()
        order, place = np.lexsort((-by_place.col, by_place.data)), np.full(met.owners, -1)
        place[by_place.row[order]] = by_place.col[order]  # the largest is written last
        did_meet = self.seconds.sign()
        total = np.where(did_meet @ weights > 0, did_meet @ weights, np.nan)
        return {
            "frequency": did_meet @ windows.is_earlier / windows.is_earlier.sum(),
            "place": place,
            "duration": np.expm1(self.seconds.log1p() @ weights / total).round(),
        }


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

"""The most frequent answer, and the two rivals that Keramat Jahromi et al. discuss."""

import math

import numpy as np

from mobviz.core.clock import DAY_S
from mobviz.core.tables import Floats, Ints
from mobviz.prediction.models.base import Model, Scorer, relative_odds
from mobviz.prediction.models.circular_kernel import Groups, Moments
from mobviz.prediction.queries import Calendar, Queries
from mobviz.prediction.records import Target, date_of
from mobviz.runtime.kernels import kernel
from mobviz.runtime.lazy import cached_property


class MostFrequent(Model):
    """The same answer at all times. Its duration is the individual's median."""

    def _merge_equal(self, queries: Queries) -> Queries:
        return queries.merged(np.zeros_like(queries.day))

    def _fit(self, target: Target) -> Scorer:
        return self.training.counts(target)[self.queries.split].astype(float).__getitem__


class Gaussian(Model):
    """One bell curve over the hour and one over the weekday for each class (Gao et al. 2012)."""

    def _fit(self, target: Target) -> Scorer:
        training, changes = self.training, self.training.changes(target)
        counts, past = training.counts(target), self._past.take(changes.rows, axis=0)
        histories, width = self.records.labels(target).classes.shape
        bells, latest = np.empty((len(counts), 5, width)), np.zeros((histories, 5, width))
        latest[:, 4] = -np.inf
        space = latest, np.zeros((histories, width, 2, 3)), np.zeros(width, bool)
        _fit_bells((training.owner, *changes.for_kernel()), counts, past, space, bells)
        asked, split = _turns(self.queries.wall), self.queries.split

        def score(rows: slice) -> Floats:
            scores = np.empty((len(split[rows]), width))
            _log_bells(asked[rows], split[rows], bells, scores)
            return scores

        return score

    def _odds(self, target: Target, scores: Floats) -> Floats:
        return relative_odds(scores)

    @cached_property
    def _past(self) -> Floats:
        """(records, 2, 3): the turns, their sines and their cosines."""
        turns = _turns(self.records.wall)
        return np.stack([turns, np.sin(2 * np.pi * turns), np.cos(2 * np.pi * turns)], axis=2)


class KernelDensity(Model):
    """Each record votes by nearness in time of day, weekday and date (after Do et al. 2015)."""

    WIDTH_S = 1_800.0
    HALF_LIFE_DAYS = 14
    SAME_KIND_OF_DAY, ANY_DAY = 0.25, 0.05
    PRIOR_VOTES = 0.1

    def _fit(self, target: Target) -> Scorer:
        training, sets = self.training, self.queries.set_of_day
        changes, (calendar, day_weight) = training.changes(target), self._days
        votes = Moments.of(self.records.wall[changes.rows], calendar, self.WIDTH_S, changes.signs)
        known = Groups(changes.first[sets, None], changes.stop[sets, None])
        prior = training.counts(target) * (self.PRIOR_VOTES / training.sizes[:, None])
        return votes.sums(self.queries, day_weight, known, changes.labels, prior[sets])

    @cached_property
    def _days(self) -> tuple[Calendar, Floats]:
        calendar = Calendar(self.queries, self.records.day.values)
        alike = np.where(calendar.same_kind, self.SAME_KIND_OF_DAY, self.ANY_DAY)
        alike[calendar.same_weekday] = 1
        return calendar, alike * calendar.decay(self.HALF_LIFE_DAYS / np.log(2))


def _turns(wall: Floats) -> Floats:
    """(times, 2): the time as a share of the day, and the day as a share of the week."""
    date = date_of(wall)
    return np.column_stack([(wall - date * DAY_S) / DAY_S, date % 7 / 7])


@kernel(error_model="numpy")
def _fit_bells(changes: tuple, counts: Ints, past: Floats, space: tuple, bells: Floats) -> None:
    """(sets, 5, classes): the mean and then the precision round each cycle, and the log peak.

    Only the classes that a set changes are fitted again.
    """
    (owners, labels, signs, first, new, stop), (latest, all_sums, is_stale) = changes, space
    for split in range(len(owners)):
        bell, sums = latest[owners[split]], all_sums[owners[split]]  # as `past`, but of squares
        for change in range(new[split], stop[split]):
            label = labels[change]
            is_stale[label] = True
            for cycle in range(2):
                for part in range(1, 3):
                    sums[label, cycle, part] += signs[change] * past[change, cycle, part]
        for at in range(len(sums)):
            for cycle in range(2 if is_stale[at] else 0):
                bell[cycle, at] = math.atan2(sums[at, cycle, 1], sums[at, cycle, 2]) / math.tau
                sums[at, cycle, 0] = 1 / 12  # one record of even spread keeps a bell finite
        for change in range(first[split], stop[split]):
            label = labels[change]
            for cycle in range(2):
                off = past[change, cycle, 0] - bell[cycle, label]
                off -= np.rint(off)
                sums[label, cycle, 0] += signs[change] * off * off
        for at in range(len(sums)):
            if is_stale[at]:
                count, is_stale[at] = counts[split, at], False
                of_time, of_day = (count + 1) / sums[at, 0, 0], (count + 1) / sums[at, 1, 0]
                bell[2, at], bell[3, at] = of_time, of_day
                bell[4, at] = math.log(count * math.sqrt(of_time * of_day))
            for part in range(5):
                bells[split, part, at] = bell[part, at]


@kernel
def _log_bells(asked: Floats, split: Ints, bells: Floats, scores: Floats) -> None:
    for query in range(len(split)):
        own, time, day = split[query], asked[query, 0], asked[query, 1]
        for label in range(scores.shape[1]):
            hours, days = time - bells[own, 0, label], day - bells[own, 1, label]
            hours, days = hours - np.rint(hours), days - np.rint(days)
            off = hours * hours * bells[own, 2, label] + days * days * bells[own, 3, label]
            scores[query, label] = bells[own, 4, label] - 0.5 * off

"""The baseline, and the two rivals that the paper discusses."""

from functools import cached_property

import numpy as np

from mobviz.core.clock import DAY_S
from mobviz.core.tables import Floats, Ints
from mobviz.prediction.company import Company
from mobviz.prediction.models.base import Model, Settings
from mobviz.prediction.models.nearness import Marks, age_in_days, day_by_day, is_weekend
from mobviz.prediction.records import Records, Target
from mobviz.runtime.kernels import kernel


class MostFrequent(Model):
    """The same answer at all times. Its duration is the person's median."""

    @classmethod
    def question_keys(cls, wall: Floats, settings: Settings) -> Floats:
        return np.zeros(len(wall))

    def scores(self, target: Target, wall: Floats) -> Floats:
        return np.log(self.history.labels(target).counts)[None].repeat(len(wall), axis=0)


class Gaussian(Model):
    """One bell curve over the hour and one over the weekday for each class (Gao et al. 2012)."""

    def scores(self, target: Target, wall: Floats) -> Floats:
        labels = self.history.labels(target)
        scores = np.log(labels.counts)[None].repeat(len(wall), axis=0)
        for past, asked in zip(self._past, _turns(wall), strict=True):
            _add_log_bell(past, labels.of_record, labels.counts, asked, scores)
        return scores

    @cached_property
    def _past(self) -> list[tuple[Floats, Floats, Floats]]:
        turns = _turns(self.history.wall)
        return [(each, np.sin(2 * np.pi * each), np.cos(2 * np.pi * each)) for each in turns]


class Kernel(Model):
    """Each record votes by nearness in time of day, weekday and date (after Do et al. 2015)."""

    reads_date = True

    WIDTH_S = 1_800
    HALF_LIFE_DAYS = 14
    SAME_KIND_OF_DAY, ANY_DAY = 0.25, 0.05
    PRIOR_VOTES = 0.1

    def __init__(self, history: Records, settings: Settings, company: Company) -> None:
        super().__init__(history, settings, company)
        self._latest: tuple[int, Marks] | None = None

    def scores(self, target: Target, wall: Floats) -> Floats:
        labels = self.history.labels(target)

        def votes(today: int, asked: Floats) -> Floats:
            marks = self._seen_from(today)
            return marks.sums(asked, self.WIDTH_S, labels.of_record, len(labels.classes))

        prior = self.PRIOR_VOTES * labels.counts / len(self.history)
        return np.log(day_by_day(wall, votes) + prior)

    def _seen_from(self, today: int) -> Marks:
        latest, past, days = self._latest, self.history, self.history.day.classes
        if latest is None or latest[0] != today:
            same_kind = is_weekend(days) == is_weekend(today)
            alike = np.where(same_kind, self.SAME_KIND_OF_DAY, self.ANY_DAY)
            alike[(days - today) % 7 == 0] = 1
            weight = alike * 0.5 ** (age_in_days(days, days, today) / self.HALF_LIFE_DAYS)
            weights, instants = weight[past.day.of_record], np.zeros(len(past))
            latest = self._latest = today, Marks(past.wall, instants, weights, past.place.of_record)
        return latest[1]


def _turns(wall: Floats) -> tuple[Floats, Floats]:
    """The time as a share of the day, and the day as a share of the week."""
    day = np.floor(wall / DAY_S)
    return (wall - day * DAY_S) / DAY_S, (day - 7 * np.floor(day / 7)) / 7


@kernel(error_model="numpy")
def _add_log_bell(
    past: tuple[Floats, Floats, Floats], label: Ints, counts: Ints, asked: Floats, scores: Floats
) -> None:
    """Log normal density round a circle. One imagined record of even spread keeps it finite."""
    turns, sines, cosines = past
    sums = np.zeros((5, len(counts)))
    sine, cosine, mean, variance, log_variance = sums[0], sums[1], sums[2], sums[3], sums[4]
    for row in range(len(label)):
        sine[label[row]] += sines[row]
        cosine[label[row]] += cosines[row]
    for at in range(len(counts)):
        mean[at] = np.arctan2(sine[at], cosine[at]) / (2 * np.pi)
    for row in range(len(label)):
        off = turns[row] - mean[label[row]]
        variance[label[row]] += (off - np.rint(off)) ** 2
    for at in range(len(counts)):
        variance[at] = (variance[at] + 1 / 12) / (counts[at] + 1)
        log_variance[at] = np.log(variance[at])
    for row in range(len(asked)):
        for at in range(len(counts)):
            off = asked[row] - mean[at]
            scores[row, at] -= 0.5 * (log_variance[at] + (off - np.rint(off)) ** 2 / variance[at])

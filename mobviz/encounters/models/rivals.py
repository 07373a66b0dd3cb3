"""The baseline, and the two rivals that the paper discusses."""

import numpy as np

from mobviz.encounters.models.base import Model, Settings
from mobviz.encounters.models.nearness import Marks, age_in_days, day_by_day, is_weekend
from mobviz.encounters.records import Labels, Target
from mobviz.mobility.clock import day_number, hour_of_day
from mobviz.tables import Floats


class MostFrequent(Model):
    """The same answer at all times. Its duration is the person's median."""

    @classmethod
    def question_keys(cls, wall: Floats, settings: Settings) -> Floats:
        return np.zeros(len(wall))

    def scores(self, target: Target, wall: Floats) -> Floats:
        return np.tile(np.log(self.history.labels(target).counts), (len(wall), 1))


class Gaussian(Model):
    """One bell curve over the hour and one over the weekday for each class (Gao et al. 2012)."""

    def scores(self, target: Target, wall: Floats) -> Floats:
        labels, past = self.history.labels(target), self.history
        return (
            np.log(labels.counts)
            + _log_bell(hour_of_day(past.wall), labels, hour_of_day(wall), period=24)
            + _log_bell(past.day % 7, labels, day_number(wall) % 7, period=7)
        )


class Kernel(Model):
    """Each record votes by nearness in time of day, weekday and date (after Do et al. 2015)."""

    reads_date = True

    WIDTH_S = 1_800
    HALF_LIFE_DAYS = 14
    SAME_KIND_OF_DAY, ANY_DAY = 0.25, 0.05
    PRIOR_VOTES = 0.1

    def scores(self, target: Target, wall: Floats) -> Floats:
        labels, past = self.history.labels(target), self.history

        def votes(today: int, asked: Floats) -> Floats:
            same_kind = is_weekend(past.day) == is_weekend(today)
            alike = np.where(same_kind, self.SAME_KIND_OF_DAY, self.ANY_DAY)
            alike[(past.day - today) % 7 == 0] = 1
            weight = alike * 0.5 ** (age_in_days(past.day, today)(past.day) / self.HALF_LIFE_DAYS)
            marks = Marks(past.wall, np.zeros(len(past)), weight, past.place.of_record)
            return marks.sums(asked, self.WIDTH_S, labels.of_record, len(labels.classes))

        return np.log(day_by_day(wall, votes) + self.PRIOR_VOTES * labels.counts / len(past))


def _log_bell(past: np.ndarray, labels: Labels, asked: np.ndarray, period: float) -> Floats:
    """Log normal density round a circle. One imagined record of even spread keeps it finite."""

    def around(difference: Floats) -> Floats:
        return difference - period * np.rint(difference / period)

    angle, label = 2 * np.pi * past / period, labels.of_record
    mean = np.arctan2(np.bincount(label, np.sin(angle)), np.bincount(label, np.cos(angle)))
    mean *= period / (2 * np.pi)
    squares = np.bincount(label, around(past - mean[label]) ** 2)
    variance = (squares + period**2 / 12) / (labels.counts + 1)
    return -0.5 * (np.log(variance) + around(asked[:, None] - mean) ** 2 / variance)

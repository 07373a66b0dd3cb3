"""Sums over past records, weighted by how near their time of day is to a question's."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numba import njit

from mobviz.mobility.clock import DAY_S, day_number
from mobviz.tables import Floats, Ints

_REACH_WIDTHS = 12  # beyond this a record's weight is under 1e-5
_LONGEST_PAUSE_DAYS = 7


@dataclass(frozen=True, eq=False)
class Marks:
    """Moments (length 0) or stretches of the past, each with a weight and a place."""

    wall: Floats
    length: Floats
    weight: Floats
    place: Ints

    def sums(
        self, wall: Floats, width_s: float, label: Ints, labels: int, by_place: Floats | None = None
    ) -> Floats:
        """(questions, labels): weights, falling by e with each `width_s` away round the clock.

        `by_place` (questions, places) scales each mark by its place.
        """
        out = np.zeros((len(wall), labels))
        scale = np.empty((0, 0)) if by_place is None else by_place
        marks = self.wall, self.length, self.weight, self.place, label
        _add_near(wall % DAY_S, marks, float(width_s), scale, out)
        return out


def age_in_days(active_days: Ints, today: int) -> Callable[[Ints], Floats]:
    """How old a day is. A pause counts as a week at most, so a stray date ages nothing."""
    days = np.union1d(active_days, [today])
    clock = np.cumsum(np.minimum(np.diff(days, prepend=days[0]), _LONGEST_PAUSE_DAYS))
    now = clock[np.searchsorted(days, today)]
    return lambda day: np.abs(np.interp(day, days, clock) - now)


def day_by_day(wall: Floats, answer: Callable[[int, Floats], Floats]) -> Floats:
    """Stacks `answer(day, that day's questions)` in the order of the questions."""
    day = day_number(wall)
    if (day == day[0]).all():
        return answer(int(day[0]), wall)
    order = np.argsort(day, kind="stable")
    days, firsts = np.unique(day[order], return_index=True)
    parts = map(answer, days.tolist(), np.split(wall[order], firsts[1:]))
    return np.concatenate(list(parts))[np.argsort(order)]


def is_weekend(day: Ints | int) -> np.ndarray:
    return (np.asarray(day) + 3) % 7 >= 5


@njit(nogil=True, cache=True)
def _add_near(
    asked: Floats,
    marks: tuple[Floats, Floats, Floats, Ints, Ints],
    width_s: float,
    by_place: Floats,
    out: Floats,
) -> None:
    wall, length, weight, place, label = marks
    for mark in range(len(wall)):
        begins = wall[mark] - DAY_S * np.floor(wall[mark] / DAY_S)
        for question in range(len(asked)):
            since = asked[question] - begins
            if since < 0:
                since += DAY_S
            away = max(0.0, min(since - length[mark], DAY_S - since))
            if away < _REACH_WIDTHS * width_s:
                scale = by_place[question, place[mark]] if len(by_place) else 1.0
                out[question, label[mark]] += weight[mark] * scale * np.exp(-away / width_s)

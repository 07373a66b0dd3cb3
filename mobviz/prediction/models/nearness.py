"""Sums over past records, weighted by how near their time of day is to a question's."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mobviz.core.clock import DAY_S, day_number
from mobviz.core.tables import Floats, Ints
from mobviz.runtime.kernels import kernel

_REACH_WIDTHS = 12  # beyond this a record's weight is under 1e-5
_LONGEST_PAUSE_DAYS = 7
_LANES = 8  # questions are padded to a multiple of this, so that their loop is all vectors
_UNSCALED = np.empty((0, 0))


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
        marks = self.wall, self.length, self.weight, self.place, label
        scale = _UNSCALED if by_place is None else by_place
        return _sum_near(wall, marks, float(width_s), scale, labels)


def age_in_days(days: Ints, active_days: Ints, today: int) -> Floats:
    """A pause between the rising `active_days` counts as a week at most: a typo ages nothing."""
    now = active_days.searchsorted(today)
    marked = np.concatenate([active_days[:now], [today], active_days[now:]])
    clock = np.zeros(len(marked))
    np.minimum(marked[1:] - marked[:-1], _LONGEST_PAUSE_DAYS).cumsum(out=clock[1:])
    return np.abs(np.interp(days, marked, clock) - clock[now])


def day_by_day(wall: Floats, answer: Callable[[int, Floats], Floats]) -> Floats:
    """Stacks `answer(day, that day's questions)` in the order of the questions."""
    if (today := wall.min() // DAY_S) == wall.max() // DAY_S:
        return answer(int(today), wall)
    day = day_number(wall)
    order = np.argsort(day, kind="stable")
    days, firsts = np.unique(day[order], return_index=True)
    parts = map(answer, days.tolist(), np.split(wall[order], firsts[1:]))
    return np.concatenate(list(parts))[np.argsort(order)]


def is_weekend(day: Ints | int) -> np.ndarray:
    return (np.asarray(day) + 3) % 7 >= 5


@kernel(fastmath=True)
def _sum_near(
    wall: Floats,
    marks: tuple[Floats, Floats, Floats, Ints, Ints],
    width_s: float,
    by_place: Floats,
    labels: int,
) -> Floats:
    lanes = -(-len(wall) // _LANES) * _LANES
    asked, scale = np.zeros(lanes), np.ones((max(by_place.shape[1], 1), lanes))
    for question in range(len(wall)):
        asked[question] = wall[question] - DAY_S * np.floor(wall[question] / DAY_S)
        for at in range(by_place.shape[1]):
            scale[at, question] = by_place[question, at]

    since_1970, length, weight, place, label = marks
    sums = np.zeros((labels, lanes))
    for mark in range(len(weight)):
        vote, lasts, row = weight[mark], length[mark], np.uint64(label[mark])
        if vote == 0:
            continue
        begins = since_1970[mark] - DAY_S * np.floor(since_1970[mark] / DAY_S)
        where = np.uint64(place[mark] if len(by_place) else 0)
        for question in range(lanes):
            since = asked[question] - begins
            since = since + DAY_S if since < 0 else since
            away = max(0.0, min(since - lasts, DAY_S - since))
            near = vote * scale[where, question] * _fall(away / width_s)
            sums[row, question] += near if away < _REACH_WIDTHS * width_s else 0.0

    by_question = np.empty((len(wall), labels))
    for question in range(len(wall)):
        for at in range(labels):
            by_question[question, at] = sums[at, question]
    return by_question


@kernel(fastmath=True)
def _fall(widths: float) -> float:
    """exp(-widths), to eight digits within reach. Unlike exp, it compiles to vector code."""
    x = widths / -64
    tail = 1 / 24 + x * (1 / 120 + x * (1 / 720 + x / 5_040))
    root = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * tail)))
    for _ in range(6):
        root *= root
    return root

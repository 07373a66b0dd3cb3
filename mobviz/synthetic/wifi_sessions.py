"""The campus: students keep timetables, and access points log them with ping-pong."""

from itertools import combinations

import numpy as np

from mobviz.core.clock import HOUR_S
from mobviz.core.tables import Bools, Floats, Ints
from mobviz.synthetic.world import Seed, Synthetic, World, numbered, require_at_least

_GROUP_SIZE = 5
_COURSES_TOGETHER = 3
_SHARES = {"Lecture ": 0.4, "Dining ": 0.12, "Library ": 0.18, "Dorm ": 0.3}
_PERIODS = (  # weekdays from 0, starting hour, hours
    *(((0, 2, 4), hour, 0.85) for hour in (9, 10, 11, 14, 15)),
    *(((1, 3), hour, 1.3) for hour in (8.5, 10.25, 13.75, 15.5)),
)


def campus(*, people: int = 150, places: int = 30, weeks: int = 10, rng: Seed = 0) -> Synthetic:
    """WiFi sessions of study groups that share courses, lunches and library evenings."""
    require_at_least(people=(people, 2), places=(places, 8), weeks=(weeks, 1))
    rng = np.random.default_rng(rng)
    edges = np.rint(np.cumsum([0, *_SHARES.values()]) * places).astype(int)
    names = [
        name
        for prefix, count in zip(_SHARES, np.diff(edges), strict=True)
        for name in numbered(prefix, count)
    ]
    world = World("Campus", "America/New_York", numbered("S", people))
    week = _Timetable(people, world.day_starts(7 * weeks), rng)
    week.attend_lectures(range(edges[0], edges[1]))
    week.meet_daily(range(edges[1], edges[2]), hour=12.3, hours=0.7, chance=0.8)
    week.meet_daily(range(edges[2], edges[3]), hour=17.3, hours=1.6, chance=0.45)
    week.go_home(range(edges[3], edges[4]))

    spans = np.concatenate(week.spans)
    members = [range(at, min(at + _GROUP_SIZE, people)) for at in range(0, people, _GROUP_SIZE)]
    pairs = ((a, b, "study group") for group in members for a, b in combinations(group, 2))
    ties, sessions = world.ties(pairs), world.visits(names, _add_ping_pong(spans, places, rng))
    data = world.dataset(sessions=sessions, ties=ties.assign(count=0.0, declared=True))
    return Synthetic(data, ties, world.visits(names, spans))


class _Timetable:
    """Collects rows of (person, place, start, end), drawn on a person-by-day table."""

    def __init__(self, people: int, midnights: Floats, rng: np.random.Generator) -> None:
        self.spans: list[Floats] = []
        self._rng = rng
        self._midnights = midnights
        self._weekday = np.arange(len(midnights)) % 7
        self._group = np.arange(people) // _GROUP_SIZE
        self._by_group = (self._group[-1] + 1, len(midnights))
        self._online = rng.beta(4, 3, (people, 1))

    def attend_lectures(self, rooms: range) -> None:
        rng, people = self._rng, len(self._group)
        choice = rng.random((self._by_group[0], len(_PERIODS))).argsort(axis=1).argsort(axis=1)
        elective = rng.integers(_COURSES_TOGETHER, len(_PERIODS), people)
        for period, (weekdays, hour, hours) in enumerate(_PERIODS):
            rank = choice[self._group, period]
            together = rank < _COURSES_TOGETHER
            group_room = rng.choice(rooms, self._by_group[0])[self._group]
            room = np.where(together, group_room, rng.choice(rooms, people))
            due = (together | (rank == elective))[:, None] & np.isin(self._weekday, weekdays)
            self._add(due, room[:, None], hour, hours, jitter_h=0.02)

    def meet_daily(self, places: range, *, hour: float, hours: float, chance: float) -> None:
        """Each group has a usual place for each weekday, and sometimes tries another."""
        rng, shape = self._rng, self._by_group
        usual = rng.choice(places, (shape[0], 2))[:, self._weekday % 2]
        place = np.where(rng.random(shape) < 0.75, usual, rng.choice(places, shape))
        meets = rng.random(shape) < np.where(self._weekday < 5, chance, chance / 2)
        start = hour + rng.uniform(-0.2, 0.4, shape)
        length = hours * rng.uniform(0.6, 1.3, shape)
        group = self._group
        self._add(meets[group], place[group], start[group], length[group], jitter_h=0.05)

    def go_home(self, dorms: range) -> None:
        rng, shape = self._rng, (len(self._group), len(self._weekday))
        dorm = rng.choice(dorms, (shape[0], 1))
        start, hours = rng.uniform(20.2, 22.5, shape), rng.uniform(0.4, 2.2, shape)
        self._add(rng.random(shape) < 0.7, dorm, start, hours, jitter_h=0.0)

    def _add(
        self, due: Bools, place: Ints, hour: Floats | float, hours: Floats | float, jitter_h: float
    ) -> None:
        person, day = np.nonzero(due & (self._rng.random(due.shape) < self._online))
        where, start_h, length_h = (
            np.broadcast_to(each, due.shape)[person, day] for each in (place, hour, hours)
        )
        late, early = self._rng.uniform(-jitter_h, 2 * jitter_h, (2, len(day)))
        start = self._midnights[day] + HOUR_S * (start_h + late)
        end = self._midnights[day] + HOUR_S * (start_h + length_h - early)
        self.spans.append(np.column_stack([person, where, start, end]))


def _add_ping_pong(spans: Floats, places: int, rng: np.random.Generator) -> Floats:
    """Cut some sessions in two, around a moment on the next access point or off the network."""
    is_cut = rng.random(len(spans)) < 0.3
    person, place, start, end = spans[is_cut].T
    leave = start + (end - start) * rng.uniform(0.2, 0.7, len(start))
    back = leave + rng.uniform(10, 90, len(start))
    hop = np.column_stack([person, (place + 1) % places, leave, back])
    return np.concatenate(
        [
            spans[~is_cut],
            np.column_stack([person, place, start, leave]),
            hop[rng.random(len(hop)) < 0.7],
            np.column_stack([person, place, back, end]),
        ]
    )

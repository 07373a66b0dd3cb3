"""Who lives in the synthetic town, and what each of them plans to do."""

from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

import numpy as np

from mobviz.core.tables import Ints

FOLLOWER_LAG_H = 0.5


class Trip(NamedTuple):
    hour: float  # of departure, counted from the first midnight
    place: int
    speed_m_s: float


@dataclass
class Plans:
    """Places are numbered: shared venues first, then a home and a workplace for each person."""

    homes: list[int]
    trips: list[list[Trip]]
    ties: list[tuple[int, int, str]] = field(default_factory=list)


def plan_town(people: int, venues: int, days: int, rng: np.random.Generator) -> Plans:
    """A quarter are couples, a fifth work in teams of three, one in forty follows another."""
    order = iter(rng.permutation(people).tolist())

    def groups(count: int, size: int) -> list[list[int]]:
        return [sorted(next(order) for _ in range(size)) for _ in range(count)]

    couples = groups(people // 8 or 1, 2)
    teams = groups(people // 13 or 1, 3)
    rounds = groups(people // 40 or 1, 2)
    plans = Plans([venues + person for person in range(people)], [[] for _ in range(people)])
    for kind, members in (("couple", couples), ("colleagues", teams), ("follower", rounds)):
        plans.ties += [(a, b, kind) for group in members for a, b in combinations(group, 2)]
    for first, second in couples:
        plans.homes[second] = plans.homes[first]

    def share(members: list[int], trips: list[Trip], lag_h: float = 0.0) -> None:
        for rank, person in enumerate(members):
            plans.trips[person] += [
                Trip(hour + rank * lag_h, plans.homes[person] if place == _HOME else place, speed)
                for hour, place, speed in trips
            ]

    for household in couples + _alone(people, couples):
        share(household, _Planner(venues, rng).free_time(days))
    for team in teams + _alone(people, teams + rounds):
        share(team, _Planner(venues, rng).office_days(days, office=venues + people + team[0]))
    for pair in rounds:
        share(pair, _Planner(venues, rng).rounds(days), FOLLOWER_LAG_H)
    for trips in plans.trips:
        trips.sort()
    return plans


_HOME = -1


def _alone(people: int, groups: list[list[int]]) -> list[list[int]]:
    grouped = {person for group in groups for person in group}
    return [[person] for person in range(people) if person not in grouped]


class _Planner:
    """Draws trips for one household or team, from a few venues that it favours."""

    def __init__(self, venues: int, rng: np.random.Generator) -> None:
        self._rng = rng
        self._favourites: Ints = rng.choice(venues, 8, replace=False)
        self._speed_m_s = rng.uniform(5, 9)

    def office_days(self, days: int, office: int) -> list[Trip]:
        rng, trips = self._rng, []
        usual_start, canteen = rng.uniform(7.2, 8.8), self._venue()
        for midnight in _weekday_midnights(days):
            if rng.random() < 0.14:  # a day at home
                continue
            on_site = rng.random() < 0.2
            place = self._venue() if on_site else office
            trips.append(self._trip(midnight + rng.normal(usual_start, 0.35), place))
            if rng.random() < 0.45:
                lunch = midnight + rng.normal(12.1, 0.3)
                trips.append(self._trip(lunch, canteen if rng.random() < 0.6 else self._venue()))
                trips.append(self._trip(lunch + rng.uniform(0.7, 1.2), place))
            trips.append(self._trip(midnight + min(rng.normal(usual_start + 8.3, 0.6), 17.9)))
        return trips

    def rounds(self, days: int) -> list[Trip]:
        """Working days of calls at venues in an order that nobody could guess."""
        trips = []
        for midnight in _weekday_midnights(days):
            hour = self._rng.normal(8, 0.4)
            while hour < 16:
                trips.append(self._trip(midnight + hour, int(self._rng.choice(self._favourites))))
                hour += self._rng.uniform(0.9, 2.0)
            trips.append(self._trip(midnight + min(hour, 17.3)))
        return trips

    def free_time(self, days: int) -> list[Trip]:
        rng, trips = self._rng, []
        club, club_days = self._venue(), rng.choice(7, 2, replace=False)
        for day in range(days):
            midnight = 24.0 * day
            if day % 7 >= 5 and rng.random() < 0.8:
                hour = rng.uniform(9, 13)
                for _ in range(rng.integers(1, 4)):
                    trips.append(self._trip(midnight + hour, self._venue()))
                    hour += rng.uniform(1, 2.5)
                    if hour > 15.5:
                        break
                trips.append(self._trip(midnight + hour))
            if day % 7 in club_days and rng.random() < 0.75:
                trips += self._outing(midnight + rng.normal(18.9, 0.15), club, 1.5)
            elif rng.random() < 0.5:
                hours = rng.uniform(1, 3.5)
                trips += self._outing(midnight + rng.uniform(18.5, 20.3), self._venue(), hours)
        return trips

    def _outing(self, hour: float, place: int, hours: float) -> list[Trip]:
        return [self._trip(hour, place), self._trip(hour + hours)]

    def _trip(self, hour: float, place: int = _HOME) -> Trip:
        return Trip(hour, place, self._speed_m_s * self._rng.uniform(0.85, 1.15))

    def _venue(self) -> int:
        liking = 1 / np.arange(2, len(self._favourites) + 2)
        return int(self._rng.choice(self._favourites, p=liking / liking.sum()))


def _weekday_midnights(days: int) -> list[float]:
    return [24.0 * day for day in range(days) if day % 7 < 5]

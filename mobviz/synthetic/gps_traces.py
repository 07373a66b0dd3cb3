"""The town: people plan their days and travel along streets, and phones record it imperfectly."""

from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

import numpy as np

from mobviz.core.clock import DAY_S, HOUR_S
from mobviz.core.geodesy import LocalPlane
from mobviz.core.tables import Floats, Ints
from mobviz.synthetic.world import Seed, Synthetic, World, numbered, require_at_least

_CENTRE = LocalPlane(38.952, -95.262)  # Lawrence, Kansas, a town of straight streets
_BLOCK_M = 200.0
_AVENUE_M = 4 * _BLOCK_M
_RESTING_INTERVAL_S = 600.0
_MOVING_INTERVAL_S = 90.0
_SHORTEST_STOP_S = 300.0
_FOLLOWER_LAG_H = 0.5
_HOME = -1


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


def town(*, people: int = 40, weeks: int = 6, rng: Seed = 0) -> Synthetic:
    """GPS fixes of couples, colleagues, followers (30 minutes behind) and strangers."""
    require_at_least(people=(people, 7), weeks=(weeks, 1))
    rng, world = np.random.default_rng(rng), World("Town", "America/Chicago", numbered("T", people))
    days = 7 * weeks + 1  # through the last Monday, so that pairs overlap for whole weeks
    venues = max(people, 12)
    plans = _plan_town(people, venues, days, rng)
    sites = _draw_sites(venues + 2 * people, rng)
    midnights = world.day_starts(days + 1)

    traces, spans = [], []
    for person, (home, trips) in enumerate(zip(plans.homes, plans.trips, strict=True)):
        path, stops = _travel(home, trips, sites, midnights)
        traces.append(_record(path, rng))
        spans += [(person, *stop) for stop in stops]
    ties, fixes = world.ties(plans.ties), world.fixes(traces, _CENTRE)
    data = world.dataset(fixes=fixes, ties=ties.assign(count=0.0, declared=True))
    return Synthetic(data, ties, world.visits(numbered("site ", len(sites)), np.array(spans)))


def _plan_town(people: int, venues: int, days: int, rng: np.random.Generator) -> Plans:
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
        share(pair, _Planner(venues, rng).rounds(days), _FOLLOWER_LAG_H)
    for trips in plans.trips:
        trips.sort()
    return plans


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


def _draw_sites(count: int, rng: np.random.Generator) -> Floats:
    """Distinct street corners, denser towards the centre."""
    reach = int(1.6 * np.sqrt(count)) + 2
    corners = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).T
    density = np.exp(-2 * ((corners / [reach, 0.7 * reach]) ** 2).sum(axis=1))
    chosen = rng.choice(corners, count, replace=False, p=density / density.sum())
    return _BLOCK_M * chosen


def _route(origin: Floats, goal: Floats) -> Floats:
    """Side street to an avenue, along it, then side streets to the goal."""
    low, high = sorted((origin[1], goal[1]))
    avenue = np.clip(_AVENUE_M * np.round(origin[1] / _AVENUE_M), low, high)
    low, high = sorted((origin[0], goal[0]))
    crossing = np.clip(_AVENUE_M * np.round(goal[0] / _AVENUE_M), low, high)
    turns = [(origin[0], avenue), (crossing, avenue), (crossing, goal[1])]
    return np.array([origin, *turns, goal])


def _travel(
    home: int, trips: list[Trip], sites: Floats, midnights: Floats
) -> tuple[Floats, list[tuple[int, float, float]]]:
    """The true path as rows of (time, east, north), and its stops as (place, start, end)."""
    place, arrived = home, midnights[0]
    path, stops = [np.array([[arrived, *sites[home]]])], []
    for hour, goal, speed_m_s in trips:
        day, hour_of_day = divmod(hour, 24)
        leave = max(midnights[int(day)] + hour_of_day * HOUR_S, arrived + _SHORTEST_STOP_S)
        if goal == place:
            continue
        corners = _route(sites[place], sites[goal])
        along_m = np.abs(np.diff(corners, axis=0, prepend=corners[:1])).sum(axis=1).cumsum()
        path.append(np.column_stack([leave + along_m / speed_m_s, corners]))
        stops.append((place, arrived, leave))
        place, arrived = goal, path[-1][-1, 0]
    finish = max(midnights[-1], arrived + _SHORTEST_STOP_S)
    path.append(np.array([[finish, *sites[place]]]))
    return np.concatenate(path), [*stops, (place, arrived, finish)]


def _record(path: Floats, rng: np.random.Generator) -> Floats:
    """A phone's log: slow at rest, quicker under way, noisy, and now and then switched off."""
    when, first, last = path[:, 0], path[0, 0], path[-1, 0]
    resting = np.arange(first + rng.uniform(0, _RESTING_INTERVAL_S), last, _RESTING_INTERVAL_S)
    moves = np.flatnonzero(np.diff(path[:, 1:], axis=0).any(axis=1))
    moving = [np.arange(when[leg], when[leg + 1], _MOVING_INTERVAL_S) for leg in moves]
    jitter = rng.integers(-4, 5, len(resting))
    seconds = np.unique(np.concatenate([resting + jitter, *moving, when[moves + 1]]).round())

    keep = (rng.random(len(seconds)) > 0.005) & (seconds >= first) & (seconds < last)
    for start in rng.uniform(first, last, rng.poisson((last - first) / (7 * DAY_S))):
        keep &= (seconds < start) | (seconds > start + rng.lognormal(1.2, 0.9) * HOUR_S)
    seconds = seconds[keep]
    position = np.column_stack([np.interp(seconds, when, axis) for axis in path[:, 1:].T])
    noise_m = rng.uniform(4, 9) * rng.standard_t(5, position.shape)
    return np.column_stack([seconds, position + noise_m])

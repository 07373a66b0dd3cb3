"""The town: people follow their plans along streets, and their phones record it imperfectly."""

import numpy as np

from mobviz.core.clock import DAY_S, HOUR_S
from mobviz.core.geodesy import LocalPlane
from mobviz.core.tables import Floats
from mobviz.synthetic.routines import Trip, plan_town
from mobviz.synthetic.world import Seed, Synthetic, World, numbered, require_at_least

_CENTRE = LocalPlane(38.952, -95.262)  # Lawrence, Kansas, a town of straight streets
_BLOCK_M = 200.0
_AVENUE_M = 4 * _BLOCK_M
_RESTING_INTERVAL_S = 600.0
_MOVING_INTERVAL_S = 90.0
_SHORTEST_STOP_S = 300.0


def town(*, people: int = 40, weeks: int = 6, rng: Seed = 0) -> Synthetic:
    """GPS fixes of couples, colleagues, followers (30 minutes behind) and strangers."""
    require_at_least(people=(people, 7), weeks=(weeks, 1))
    rng, world = np.random.default_rng(rng), World("Town", "America/Chicago", numbered("T", people))
    days = 7 * weeks + 1  # through the last Monday, so that pairs overlap for whole weeks
    venues = max(people, 12)
    plans = plan_town(people, venues, days, rng)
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

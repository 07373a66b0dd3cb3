"""The city: commuters are seen at a tower only when they call or text."""

import os
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from mobviz.core.clock import HOUR_S
from mobviz.core.errors import InputError
from mobviz.core.geodesy import LocalPlane
from mobviz.core.tables import Floats, Ints, from_seconds
from mobviz.runtime.parallel import thread_map
from mobviz.synthetic.world import Seed, Synthetic, World, ids_at, numbered, require_at_least

_CENTRE = LocalPlane(45.464, 9.19)  # Milan
_CITY = partial(World, "City calls", "Europe/Rome")
_PARTS_OF_DAY_H = np.array([0.0, 8.5, 18.0, 22.5, 24.0])  # night, day, evening, night
_CALLS_IN_PART = np.array([0.1, 0.55, 0.3, 0.05])
_LOG_RATE, _LOG_RATE_SD = 1.5, 0.5  # of a person's calls a day
_PEOPLE_PER_FILE = 20_000


def city_calls(*, people: int = 200, places: int = 50, weeks: int = 9, rng: Seed = 0) -> Synthetic:
    """Call records with towers. Half the people have a friend with whom they go out."""
    require_at_least(people=(people, 4), places=(places, 4), weeks=(weeks, 1))
    world, towers = _CITY(numbered("C", people)), numbered("Tower ", places)
    events, ties, tower = _calls(world, towers, weeks, 1.0, np.random.default_rng(rng))
    declared = ties.assign(declared=True)
    data = world.dataset(events=events, ties=declared, listed_places=_tower_table(towers))
    who, day, part = np.indices(tower.shape).reshape(3, -1)
    edges = _edges(world, weeks)
    spans = np.column_stack([who, tower.ravel(), edges[day, part], edges[day, part + 1]])
    return Synthetic(data, ties.drop(columns="count"), world.visits(towers, spans))


def write_city_calls(
    folder: str | os.PathLike[str],
    *,
    people: int,
    places: int = 1_500,
    weeks: int = 9,
    records_each: float = 89,
    rng: int = 0,
) -> None:
    """The city of `city_calls` as Parquet files in a new folder, at any size in little memory.

    `records_each` is the mean over people; the second paper has 89 for each of a million.
    """
    require_at_least(
        people=(people, 4), places=(places, 4), weeks=(weeks, 1), records_each=(records_each, 1)
    )
    folder = Path(folder)
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise InputError(f"{folder} already exists. Name a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    users, towers = numbered("C", people), numbered("Tower ", places)
    activity = records_each / (7 * weeks * np.exp(_LOG_RATE + _LOG_RATE_SD**2 / 2))

    def write(first: int) -> pd.DataFrame:
        world = _CITY(users[first : first + _PEOPLE_PER_FILE])
        events, ties, _ = _calls(
            world, towers, weeks, activity, np.random.default_rng([rng, first])
        )
        path = folder / f"synthetic-calls-{first // _PEOPLE_PER_FILE:04}.parquet"
        events.to_parquet(path, index=False, compression="zstd")
        return ties.drop(columns="count").astype(str)

    ties = pd.concat(thread_map(write, range(0, people, _PEOPLE_PER_FILE)))
    ties.to_parquet(folder / "synthetic-ties.parquet", index=False)
    _tower_table(towers).to_parquet(folder / "synthetic-towers.parquet", index=False)


def _calls(
    world: World, towers: list[str], weeks: int, activity: float, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame, Ints]:
    """The records, the friends with their count of calls, and everyone's true towers."""
    users, person = world.users, np.arange(len(world.users))
    friend = np.where(person < len(users) // 4 * 2, person ^ 1, person)
    tower = _whereabouts(np.minimum(person, friend), len(towers), 7 * weeks, rng)
    edges = _edges(world, weeks)

    calls_a_day = activity * rng.lognormal(_LOG_RATE, _LOG_RATE_SD, (len(users), 1, 1))
    counts = rng.poisson(calls_a_day * _CALLS_IN_PART, tower.shape)
    caller, day, part = np.unravel_index(
        np.repeat(np.arange(counts.size), counts.ravel()), tower.shape
    )
    seconds = np.floor(rng.uniform(edges[day, part], edges[day, part + 1]))
    is_voice = rng.random(len(caller)) < 0.6
    to_friend = (rng.random(len(caller)) < 0.25) & (friend[caller] != caller)
    events = pd.DataFrame(
        {
            "user": ids_at(users, caller),
            "place": ids_at(towers, tower[caller, day, part]),
            "time": from_seconds(seconds, world.zone),
            "duration": pd.to_timedelta(is_voice * rng.lognormal(4.3, 1, len(day)).round(), "s"),
            "other": ids_at(users, np.where(to_friend, friend[caller], -1)),
        }
    )
    _, first_at_each_instant = np.unique(caller << 32 | seconds.astype(np.int64), return_index=True)

    ties = world.ties((a, b, "friends") for a, b in enumerate(friend) if a < b)
    calls = np.bincount(caller[to_friend] // 2, minlength=len(ties))
    events = events.iloc[first_at_each_instant].reset_index(drop=True)
    return events, ties.assign(count=calls.astype(float)), tower


def _edges(world: World, weeks: int) -> Floats:
    """(days, parts + 1): when each part of each day begins and ends."""
    return world.day_starts(7 * weeks)[:, None] + _PARTS_OF_DAY_H * HOUR_S


def _whereabouts(circle: Ints, places: int, days: int, rng: np.random.Generator) -> Ints:
    """Each person's tower by day and part of day. People of one circle go out together."""
    people = len(circle)
    home = rng.integers(places, size=(people, 1))
    work = (places * rng.random((people, 1)) ** 2).astype(int)  # low numbers are central
    haunts = (places * rng.random((people, 4)) ** 1.5).astype(int)
    haunt = np.take_along_axis(haunts, rng.integers(4, size=(people, days)), axis=1)[circle]
    goes_out = (rng.random((people, days)) < 0.45)[circle]
    works = (np.arange(days) % 7 < 5) & (rng.random((people, days)) < 0.9)
    evening = np.where(goes_out, haunt, home)
    daytime = np.where(works, work, np.where(np.arange(days) % 7 >= 5, evening, home))
    return np.stack(np.broadcast_arrays(home, daytime, evening, home), axis=-1)


def _tower_table(towers: list[str]) -> pd.DataFrame:
    """Towers on a sunflower spiral that thins out towards the suburbs."""
    rank = np.arange(len(towers))
    angle, radius_m = rank * np.pi * (3 - np.sqrt(5)), 330 * rank**0.72
    lat, lon = _CENTRE.to_degrees(
        radius_m[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    )
    return pd.DataFrame({"place": ids_at(towers, rank), "lat": lat.round(5), "lon": lon.round(5)})

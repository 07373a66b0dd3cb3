"""What is known about a person at each tick, for comparing one moment with another."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mobviz.core.clock import weekday
from mobviz.core.erratic import is_erratic
from mobviz.core.tables import Ints
from mobviz.forecasting.task import Task, nearby_users, until
from mobviz.forecasting.track import NOWHERE, Points, Track, thinned
from mobviz.runtime.parallel import thread_map

POOL_MOMENTS = 50_000, 180_000  # for one who always stays, and for one who always moves
POOL_PEOPLE = 100

_STAY_RADIUS_M = 100.0
_TICKS_PER_PERSON = 2**42  # more than any track spans, so people's keys never meet


@dataclass(frozen=True, eq=False)
class Moments:
    """Arrays of one shape. Velocities are in metres per grid step."""

    person: Ints
    tick: Ints
    point: Points
    latest_velocity: Points  # between the last two raw fixes
    recent_velocity: Points  # over a step or two
    trend_velocity: Points  # over several steps
    clock: Points
    weekday: np.ndarray
    dwell: np.ndarray  # log(1 + steps spent at this place)
    fix_age: np.ndarray  # in steps

    def __len__(self) -> int:
        return len(self.tick)

    def __getitem__(self, rows: object) -> "Moments":
        if isinstance(rows, np.ndarray):  # `take` is quicker than indexing
            return Moments(*(column.take(rows) for column in vars(self).values()))
        return Moments(*(column[rows] for column in vars(self).values()))

    @property
    def heading(self) -> Points:
        """A velocity that favours the latest fixes, and is never quite zero."""
        return np.add(self.latest_velocity, self.recent_velocity / 2) + 1e-3


class AnalogueLibrary:
    """Moments of one or more individuals, sorted by individual and tick.

    One that `is_own` belongs to whoever is forecast, and grows with each origin.
    """

    def __init__(self, tracks: list[Track], *, is_own: bool = False) -> None:
        self.users, self.is_own = tuple(track.trace.user for track in tracks), is_own
        each = thread_map(lambda numbered: vars(_moments_of(*numbered)), enumerate(tracks))
        self.moments = Moments(*(np.concatenate([m[name] for m in each]) for name in each[0]))
        self.keys = self.moments.person * _TICKS_PER_PERSON + self.moments.tick

    def table(self, rows: Ints) -> pd.DataFrame:
        moments = self.moments[rows]
        users = np.take(self.users, moments.person)
        return pd.DataFrame({"user": users, "tick": moments.tick, "start": moments.point})

    def after(self, rows: Ints, leads: Ints | int) -> Points:
        """Where the people of these rows were `leads` ticks later; NaN if that is unknown."""
        wanted = self.keys[rows] + leads
        found = np.minimum(rows + leads, len(self.keys) - 1)
        gapped = self.keys[found] != wanted
        found[gapped] = np.searchsorted(self.keys[:-1], wanted[gapped])
        return np.where(self.keys[found] == wanted, self.moments.point[found], NOWHERE)


def pooled_library(task: Task) -> AnalogueLibrary | None:
    """The training period of those who started nearest, up to `POOL_MOMENTS`."""
    key = "forecast pool", task.user, task.step, task.split
    return task.data.memo.get(key, lambda: _pool(task))


def _pool(task: Task) -> AnalogueLibrary | None:
    data, step_s = task.data, task.step.total_seconds()
    cut_s = (task.split - 1) * step_s
    # Others teach much about the ways between places, and little about staying at one.
    moves = np.diff(task.track.at(task.training_ticks))
    wanted = np.interp(np.mean(np.abs(moves) > _STAY_RADIUS_M), (0, 1), POOL_MOMENTS)
    traces, ticks = [], 0
    for user in nearby_users(data, until(task.track.trace, cut_s), cut_s):
        # Judged on the training period, since later fixes must not change a forecast.
        if is_erratic(past := thinned(until(data.trace(user), cut_s), task.step)):
            continue
        traces.append(past)
        ticks += 1 + int(np.count_nonzero(np.diff(traces[-1].seconds // step_s)))
        if ticks >= wanted or len(traces) == POOL_PEOPLE:
            break
    tracks = thread_map(lambda trace: Track.of(trace, task.step, task.plane), traces)
    return AnalogueLibrary(tracks) if tracks else None


def _moments_of(person: int, track: Track) -> Moments:
    seconds, rows, points = track.trace.seconds, track.grid.rows, track.points
    step_s = track.grid.step.total_seconds()

    def earlier(fixes: Ints, steps: float) -> Ints:
        return np.maximum(np.searchsorted(seconds, seconds[fixes] - steps * step_s, "right") - 1, 0)

    def velocity(since: Ints) -> Points:
        steps = np.maximum(seconds[rows] - seconds[since], 1e-3) / step_s
        return ((points - track.fix_points[since]) / steps).astype(np.complex64)

    moved = np.abs(np.diff(points, prepend=np.inf)) > _STAY_RADIUS_M
    arrival = np.maximum.accumulate(np.where(moved, track.ticks, track.ticks[0]))
    previous = earlier(rows, 0.1)
    return Moments(
        person=np.full(len(rows), person),
        tick=track.ticks,
        point=points.astype(np.complex64),
        latest_velocity=velocity(previous),
        recent_velocity=velocity(earlier(previous, 0.7)),
        trend_velocity=velocity(earlier(rows, 4.5)),
        clock=track.clock.astype(np.complex64),
        weekday=weekday(track.wall).astype(np.int8),
        dwell=np.log1p(track.ticks - arrival).astype(np.float32),
        fix_age=((track.grid.seconds - seconds[rows]) / step_s).astype(np.float32),
    )

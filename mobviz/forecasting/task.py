"""A checked forecasting question, and the line between its past and its test period."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property

import numpy as np
import pandas as pd

from mobviz.core.clock import Moment, in_zone
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError, InsufficientData
from mobviz.core.geodesy import LocalPlane
from mobviz.core.grid import grid_of_fixes
from mobviz.core.tables import Bools, Ints, from_seconds
from mobviz.dynamics.sampling import trace_of
from mobviz.forecasting.track import Points, Track

MAX_PARTNERS = 2
MAX_HORIZON_STEPS = 10_000
TRAINING_SHARE = 0.8
FEWEST_EXAMPLES = 5

_ALTITUDE_SHARE = 0.9
_NOISE_M = 10.0


@dataclass(frozen=True, eq=False)
class Task:
    """Models are fitted on ticks before `split`, and forecast `horizon` ticks ahead."""

    data: Dataset
    plane: LocalPlane
    track: Track
    split: int
    horizon: int
    partners: tuple[Track, ...] = ()
    live: bool = False

    @property
    def user(self) -> str:
        return self.track.trace.user

    @property
    def step(self) -> timedelta:
        return self.track.grid.step

    @property
    def origins(self) -> Ints:
        return self.track.ticks[self.track.ticks >= self.split]

    @property
    def training_ticks(self) -> Ints:
        return self.track.ticks[self.track.ticks < self.split]

    @cached_property
    def has_outcome(self) -> Bools:
        """For each tick of the track, whether there is a position one horizon later."""
        return self.track.has(self.track.ticks + self.horizon)

    @cached_property
    def examples(self) -> Ints:
        """Origins whose outcome was seen before the test period."""
        return self.track.ticks[self.has_outcome & (self.track.ticks + self.horizon < self.split)]

    @property
    def can_be_learned(self) -> bool:
        return len(self.examples) >= FEWEST_EXAMPLES

    @cached_property
    def reach_m(self) -> float:
        """The usual displacement over the horizon."""
        return usual_m(self.track.at(self.examples + self.horizon) - self.track.at(self.examples))

    @cached_property
    def sigma_m(self) -> float:
        """The paper's sigma_data: the root of the summed position variances, in training."""
        return float(self.track.points[self.track.ticks < self.split].std())

    @cached_property
    def has_altitude(self) -> bool:
        """Whether altitude is real: nearly always given in training, and not constant."""
        altitude = self.track.altitude_at(self.training_ticks)
        return bool(np.isfinite(altitude).mean() >= _ALTITUDE_SHARE and np.nanstd(altitude) > 0)

    @property
    def partner_lead(self) -> int:
        """How many ticks past the origin a partner is seen."""
        return self.horizon if self.live else 0

    def times(self, ticks: Ints) -> pd.DatetimeIndex:
        return from_seconds(ticks * self.step.total_seconds(), self.track.trace.zone)

    def alone(self) -> "Task":
        return replace(self, partners=(), live=False)

    def with_partners(self, partners: str | Iterable[str], *, live: bool = False) -> "Task":
        tracks = tuple(
            Track.of(self.data.trace(partner), self.step, self.plane)
            for partner in checked_partners(self.data, self.user, partners)
        )
        if live and not tracks:
            raise InputError("Gap filling (partners_live=True) needs a partner.")
        for partner in tracks:
            if not partner.has(self.track.ticks).any():
                raise InsufficientData(
                    f"{self.user} and {partner.trace.user} were never tracked at the same time."
                )
        return replace(self, partners=tracks, live=live)


def make_task(
    data: Dataset,
    user: str,
    horizon: timedelta,
    test_from: Moment | None = None,
    step: timedelta | None = None,
) -> Task:
    trace = trace_of(data, user)
    step, steps = grid_for(horizon, step, data)
    if test_from is None:
        split = last_fifth(grid_of_fixes(trace.seconds, step).ticks)
    else:
        split = math.ceil(seconds_of(test_from, trace.zone) / step.total_seconds())
    past = trace.take(trace.seconds <= (split - 1) * step.total_seconds())
    if past.interval is None:
        raise InsufficientData(f"{user} has too few fixes before the test period to learn from.")
    if step < past.interval / 2:
        raise InsufficientData(
            f"{user} has a fix about every {in_words(past.interval)}, too rarely for a horizon or "
            f"grid step of {in_words(step)}."
        )
    plane = LocalPlane.around(past.lat, past.lon)
    task = Task(data, plane, Track.of(trace, step, plane), split, steps)
    if not task.can_be_learned:
        raise InsufficientData(
            f"{user} has too few positions {in_words(horizon)} apart to learn from: "
            f"{len(task.examples)} pairs, where {FEWEST_EXAMPLES} are the least."
        )
    return task


def usual_m(moves: Points) -> float:
    """The mean length, with rare long journeys capped, and never less than GPS noise."""
    lengths = np.abs(moves)
    return max(float(np.minimum(lengths, np.quantile(lengths, 0.95)).mean()), _NOISE_M)


def last_fifth(ticks: Ints) -> int:
    """Where the last fifth of the tracked time begins, however long the gaps in it are."""
    return int(ticks[int(TRAINING_SHARE * len(ticks))])


def seconds_of(moment: Moment, zone: str) -> float:
    try:
        if not isinstance(moment, int | float):  # which pandas would read as 1970
            return in_zone(moment, zone).timestamp()
    except (TypeError, ValueError):
        pass
    raise InputError(f"{moment!r} is not a date and time.")


def checked_partners(data: Dataset, user: str, partners: str | Iterable[str]) -> tuple[str, ...]:
    if not isinstance(partners, Iterable):
        raise InputError(f"Partners are given as a list of ids, not as {partners!r}.")
    names = (partners,) if isinstance(partners, str) else tuple(dict.fromkeys(partners))
    if len(names) > MAX_PARTNERS:
        raise InputError(f"A forecast takes at most {MAX_PARTNERS} partners, not {len(names)}.")
    for name in names:
        if name == user:
            raise InputError(f"{user} cannot be their own partner.")
        if name in data.copies or name == data.copies.get(user):
            copy = name if name in data.copies else user
            raise InputError(
                f"{name} cannot be a partner: the fixes of {copy} repeat those of "
                f"{data.copies[copy]}."
            )
    return names


def grid_for(horizon: timedelta, step: timedelta | None, data: Dataset) -> tuple[timedelta, int]:
    """The grid step, and the horizon in steps. The default step is shortened to fit the horizon."""
    for name, value in (("horizon", horizon), ("step", data.step if step is None else step)):
        if not isinstance(value, timedelta) or value <= timedelta(0):
            raise InputError(f"The {name} must be a positive timedelta, not {value!r}.")
    if step is not None and horizon % step:
        raise InputError(
            f"The horizon, {in_words(horizon)}, is no multiple of the step, {in_words(step)}."
        )
    steps = math.ceil(horizon / (step or data.step))
    if steps > MAX_HORIZON_STEPS:
        raise InputError(f"The horizon is {steps:,} grid steps; the most is {MAX_HORIZON_STEPS:,}.")
    return horizon / steps, steps


def in_words(duration: timedelta) -> str:
    seconds = duration.total_seconds()
    for unit, size, least in (("days", 86_400, 2), ("h", 3_600, 1), ("min", 60, 1)):
        if seconds >= least * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:.3g} s"

"""A checked forecasting question, and the line between its past and its test period."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np
import pandas as pd

from mobviz.core import phrases
from mobviz.core.clock import Moment, in_zone
from mobviz.core.dataset import Dataset
from mobviz.core.erratic import is_erratic
from mobviz.core.errors import InputError, InsufficientData
from mobviz.core.geodesy import LocalPlane, distance_m
from mobviz.core.grid import MAX_AGE_STEPS, common_step, grid_of_fixes
from mobviz.core.tables import Bools, Ints, from_seconds, row_bounds, to_seconds
from mobviz.core.trace import Trace
from mobviz.dynamics.sampling import trace_of
from mobviz.dynamics.series import spread_evenly
from mobviz.forecasting.track import Points, Track, thinned, ticks_of
from mobviz.runtime.lazy import cached_property

MAX_PARTNERS = 2
MAX_HORIZON_STEPS = 10_000
TRAINING_SHARE = 0.8
FEWEST_EXAMPLES = 5
NEARBY_M = 50_000

_ALTITUDE_SHARE = 0.9
_NOISE_M = 10.0
_RANGE_FIXES = 200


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
    max_age_steps: float = MAX_AGE_STEPS  # of a fix that still gives a position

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

    def partner_seen(self, origins: Ints, leads: Ints | int) -> Bools:
        """Whether any partner is reporting when a forecast would look at them."""
        latest = origins + leads * self.live
        return np.any([partner.has(latest) for partner in self.partners], axis=0)

    def test_origins(self, end: pd.Timestamp, most: int) -> Ints:
        """Spread over the test period, where the outcome was seen. Partners have no say."""
        origins = self.track.ticks[self.has_outcome & (self.track.ticks >= self.split)]
        return spread_evenly(origins[origins * self.step.total_seconds() < end.timestamp()], most)

    def times(self, ticks: Ints) -> pd.DatetimeIndex:
        return from_seconds(ticks * self.step.total_seconds(), self.track.trace.zone)

    def alone(self) -> "Task":
        return replace(self, partners=(), live=False)

    def holding_fixes(self, steps: int) -> "Task":
        """The same task, with each fix held for so many steps through gaps."""
        own, *partners = (
            replace(track, grid=grid_of_fixes(track.trace.seconds, self.step, steps))
            for track in (self.track, *self.partners)
        )
        return replace(self, track=own, partners=tuple(partners), max_age_steps=steps)

    def with_partners(self, partners: str | Iterable[str], *, live: bool = False) -> "Task":
        tracks = tuple(
            Track.of(self.data.trace(partner), self.step, self.plane)
            for partner in checked_partners(self.data, self.user, partners)
        )
        if live and not tracks:
            raise InputError("partners_live=True needs a partner.")
        for partner in tracks:
            if is_erratic(until(partner.trace, (self.split - 1) * self.step.total_seconds())):
                raise InsufficientData(mixed_devices(partner.trace.user, "be a partner"))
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
    step, steps = grid_for(horizon, step, own_step(data, user))
    trace = thinned(data.trace(user), step)
    if test_from is None:
        split = last_fifth(ticks_of(trace, step))
    else:
        split = math.ceil(seconds_of(test_from, trace.zone) / step.total_seconds())
    past = until(trace, (split - 1) * step.total_seconds())
    if past.interval is None:
        raise InsufficientData(f"{user} has too few fixes before the test period to learn from.")
    if step < past.interval / 2:
        raise InsufficientData(
            f"{user} has a fix about every {phrases.duration(past.interval)}, too rarely for a "
            f"horizon or grid step of {phrases.duration(step)}."
        )
    plane = LocalPlane.around(past.lat, past.lon)
    task = Task(data, plane, Track.of(trace, step, plane), split, steps)
    if not task.can_be_learned:
        raise InsufficientData(
            f"{user} has too few positions {phrases.duration(horizon)} apart to learn from: "
            f"{len(task.examples)} pairs, where {FEWEST_EXAMPLES} are the least."
        )
    return task


def own_step(data: Dataset, user: str) -> timedelta:
    """The grid step that suits this individual's sampling, whoever else is in the data."""
    return common_step([trace_of(data, user)])


def until(trace: Trace, seconds: float) -> Trace:
    """The fixes up to and at this time."""
    return trace.take(slice(np.searchsorted(trace.seconds, seconds, side="right")))


def nearby_users(data: Dataset, past: Trace, until_s: float) -> list[str]:
    """Those who had set out by then, within `NEARBY_M` of this trace; nearest its centre first."""
    bounds = row_bounds(data.fixes["user"])
    first = data.fixes.iloc[bounds[:-1][np.diff(bounds) > 0]]
    itself = [past.user, data.copies.get(past.user), *data.copies]
    first = first[(to_seconds(first["time"]) <= until_s) & ~first["user"].isin(itself)]
    lat, lon = first["lat"].to_numpy(), first["lon"].to_numpy()
    is_near = np.zeros(len(first), dtype=bool)
    for row in spread_evenly(np.arange(len(past)), _RANGE_FIXES):
        is_near |= distance_m(lat, lon, past.lat[row], past.lon[row]) <= NEARBY_M
        if is_near.all():
            break
    plane = LocalPlane.around(past.lat, past.lon)
    order = np.argsort(distance_m(lat, lon, plane.lat, plane.lon), kind="stable")
    return first["user"].iloc[order[is_near[order]]].tolist()


def mixed_devices(user: str, purpose: str) -> str:
    return f"{user} cannot {purpose}: the trace hops between two places, as if from two devices."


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


def grid_for(horizon: timedelta, step: timedelta | None, usual: timedelta) -> tuple[timedelta, int]:
    """The grid step, and the horizon in steps. The `usual` step is shortened to fit the horizon."""
    for name, value in (("horizon", horizon), ("step", usual if step is None else step)):
        if not isinstance(value, timedelta) or value <= timedelta(0):
            raise InputError(f"The {name} must be a positive timedelta, not {value!r}.")
    if step is not None and horizon % step:
        raise InputError(
            f"The horizon, {phrases.duration(horizon)}, is no multiple of the step, "
            f"{phrases.duration(step)}."
        )
    steps = math.ceil(horizon / (step or usual))
    if steps > MAX_HORIZON_STEPS:
        raise InputError(f"The horizon is {steps:,} grid steps; the most is {MAX_HORIZON_STEPS:,}.")
    return horizon / steps, steps

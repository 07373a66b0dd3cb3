"""Find past moments like the present one, and say what each suggests and how alike it is."""

from collections.abc import Callable

import numpy as np

from mobviz.core.clock import DAY_S
from mobviz.core.tables import Floats, Ints
from mobviz.forecasting.models.auto.moments import AnalogueLibrary, Moments
from mobviz.forecasting.models.auto.weights import Candidates, Features, by_source
from mobviz.forecasting.neighbors import NEVER, PastIndex
from mobviz.forecasting.task import Task, usual_m
from mobviz.forecasting.track import Points, as_columns

ANALOGUES = 40

_FAR_REACHES = 100
_SHORTEST_EPISODE = 6  # ticks
_DOUBT_PER_OVERSTAY = 0.3


class Scales:
    """The individual's own units, which let one set of defaults serve taxis and buffalo."""

    def __init__(self, task: Task, own: AnalogueLibrary) -> None:
        self.reach_m, self.horizon, self.split = task.reach_m, task.horizon, task.split
        # Half the usual displacement over a step.
        self.pace_m = usual_m(own.moments.recent_velocity[task.track.rows_of(task.examples)]) / 2
        self.step_days = task.step.total_seconds() / DAY_S

    def apart(self, offset: np.ndarray) -> np.ndarray:
        """A distance on a log scale that starts at a tenth of the reach."""
        return np.log1p(np.abs(offset) * (10 / self.reach_m))


def squash(vector: Points, unit: float) -> Points:
    """The same direction, with length log(1 + length / unit)."""
    length = np.abs(vector) + 1e-6
    return vector * (np.log1p(length / unit) / length)


def place_and_hour(m: Moments, s: Scales) -> Floats:
    velocity = squash(m.latest_velocity, s.pace_m)
    weekend = m.weekday > 5
    return as_columns(
        m.point * 3 / s.reach_m, velocity / 2, m.clock * 1.5, m.dwell / 5, weekend / 2
    )


def time_of_week(m: Moments, s: Scales) -> Floats:
    day = np.exp(2j * np.pi * m.weekday / 7)
    months = (m.tick - s.split) * s.step_days / 30
    return as_columns(squash(m.point, s.reach_m) * 0.3, m.clock * 5, m.weekday > 5, day / 2, months)


def place_and_course(m: Moments, s: Scales) -> Floats:
    latest, recent = squash(m.latest_velocity, s.pace_m), squash(m.recent_velocity, s.pace_m)
    place = m.point * 5 / s.reach_m
    return as_columns(place, latest * 0.7, recent * 0.4, m.clock * 1.2, m.dwell / 2)


def manner_of_moving(m: Moments, s: Scales) -> Floats:
    turn = np.abs(m.heading) / m.heading
    speed = np.abs(squash(m.latest_velocity, s.pace_m))
    recent, trend = (squash(v, s.pace_m) * turn for v in (m.recent_velocity, m.trend_velocity))
    return as_columns(speed * 2, recent, trend * 0.7, m.clock, m.dwell * 0.3)


class Search:
    """One way for the person's `own` moments to be like those of a library.

    `turned` analogues lend only their movement, turned to the present heading; the others lend
    their destination.
    """

    def __init__(
        self,
        own: AnalogueLibrary,
        library: AnalogueLibrary,
        scales: Scales,
        describe: Callable[[Moments, Scales], Floats],
        *,
        turned: bool = False,
        most: int | None = None,
    ) -> None:
        self.library, self.scales, self.describe, self.turned = library, scales, describe, turned
        stride = -(-len(library.moments) // most) if most else 1
        self._rows = np.arange(0, len(library.moments), stride)
        moments = library.moments[::stride]
        has_outcome = np.isfinite(library.after(self._rows, scales.horizon))
        self._known_at = np.where(has_outcome, moments.tick + scales.horizon, NEVER)
        self._index = PastIndex(describe(moments, scales))
        self._ticks = own.moments.tick
        self._found = np.empty((len(self._ticks), ANALOGUES), np.int32)
        self._is_searched = np.zeros(len(self._ticks), dtype=bool)

    def candidates(self, now: Moments, leads: Ints) -> Candidates:
        # Other people are known only up to the split, like the person's own training data.
        until = now.tick if self.library.is_own else np.minimum(now.tick, self.scales.split - 1)
        found = self._nearest(now, until)
        rows = self._rows[found]
        then, now = self.library.moments[rows], now[:, None]
        outcome = self.library.after(rows, leads[:, None]).astype(np.complex64)
        usable = (
            (found >= 0) & np.isfinite(outcome) & (then.tick + leads[:, None] <= until[:, None])
        )
        movement = np.where(usable, outcome - then.point, 0)
        moves: Points
        turn: Points | float = 1.0
        if self.turned:
            ratio = now.heading / then.heading
            turn = ratio / np.abs(ratio)
            pace_m = self.scales.pace_m
            faster = (np.abs(now.heading) + pace_m) / (np.abs(then.heading) + pace_m)
            moves = movement * turn * np.clip(faster, 0.5, 2)
        else:
            moves = self._towards_destination(then.point - now.point, movement)
        features = {**self._similarity(now, then, turn), **plausibility(now, moves, self.scales)}
        return Candidates.of(moves, usable, features, self.library, rows)

    def _nearest(self, now: Moments, until: Ints) -> np.ndarray:
        """An origin is searched once, however many leads and partners it is asked with."""
        origins = np.searchsorted(self._ticks, now.tick)
        first = np.unique(origins, return_index=True)[1]
        if len(new := first[~self._is_searched[origins[first]]]):
            queries = self.describe(now[new], self.scales)
            self._found[origins[new]] = self._index.nearest(
                queries, until[new], self._known_at, ANALOGUES
            )
            self._is_searched[origins[new]] = True
        return self._found[origins]

    def _towards_destination(self, offset: Points, movement: Points) -> Points:
        """A long move ends where the analogue's did; a short one is repeated from here."""
        reach_m, length = self.scales.reach_m, np.abs(movement)
        pull = (
            1.0 if self.describe is time_of_week else length**2 / (length**2 + (reach_m / 4) ** 2)
        )
        # From somewhere quite else, the analogue's destination is out of reach.
        return movement + offset * pull * (np.abs(offset) <= _FAR_REACHES * reach_m + length / 2)

    def _similarity(self, now: Moments, then: Moments, turn: Points | float) -> Features:
        s = self.scales

        def velocity_gap(name: str) -> np.ndarray:
            mine, theirs = (squash(getattr(m, name), s.pace_m) for m in (now, then))
            return np.abs(mine - theirs * turn)

        days_apart = np.abs(now.weekday - then.weekday)
        weekdays = (now.weekday <= 5) & (then.weekday <= 5)
        days_ago = (now.tick - then.tick).astype(np.float32) * s.step_days
        return {
            "place": (s.apart(now.point - then.point), 0 if self.turned else -1),
            "latest velocity": (velocity_gap("latest_velocity"), -0.5),
            "recent velocity": (velocity_gap("recent_velocity"), -0.2),
            "trend": (velocity_gap("trend_velocity"), -0.1),
            "hour": (np.log1p(8 * np.abs(now.clock - then.clock)), -0.5),
            "same weekday": (days_apart == 0, 0.2),
            "alternate weekday": (weekdays & (days_apart % 2 == 0), 0),  # as timetables run
            "weekend": ((now.weekday > 5) != (then.weekday > 5), -0.2),
            "dwell": (np.abs(now.dwell - then.dwell), -0.2),
            "fix age": (np.abs(now.fix_age - then.fix_age), 0),
            "long ago": (np.log1p(np.abs(days_ago)), -0.2 if self.library.is_own else 0),
        }


def doubt(now: Moments, sources: list[Candidates], weights: np.ndarray, horizon: int) -> Floats:
    """By how much the analogues may overstate a move's gain, as a share of its length.

    That is one standard error, with moments within a horizon of each other counted as one episode,
    and more where the present stay has outlasted theirs.
    """
    keys, shares, overstay = [], [], np.zeros(len(now))
    for each, share in zip(sources, by_source(weights, sources), strict=True):
        if each.is_analogue:
            episodes = each.library.keys[each.rows] // max(horizon, _SHORTEST_EPISODE)
            keys.append(2 * episodes + each.library.is_own)
            shares.append(share)
            dwell = each.library.moments.dwell[each.rows]
            overstay += (share * (now.dwell[:, None] - dwell)).sum(axis=1)
    episodes = np.hstack(keys)
    order = np.argsort(episodes, axis=1)
    episodes, share = (np.take_along_axis(each, order, 1) for each in (episodes, np.hstack(shares)))
    firsts = np.flatnonzero(np.diff(episodes, prepend=episodes[:, :1] - 1))
    variance = np.bincount(firsts // share.shape[1], np.add.reduceat(share.ravel(), firsts) ** 2)
    return np.sqrt(variance) + _DOUBT_PER_OVERSTAY * np.maximum(overstay, 0)


def plausibility(now: Moments, moves: Points, s: Scales) -> Features:
    """Features from the suggested move itself. Learned ones are capped, so they cannot run away."""
    cap_m = 5 * s.reach_m
    length = np.abs(moves)
    size = s.apart(np.minimum(length, cap_m))
    velocity = squash(now.latest_velocity, s.pace_m)
    speed = np.minimum(np.abs(velocity), 2)
    unexplained = np.maximum(length - s.horizon * np.abs(now.latest_velocity), 0)
    before, after = (np.minimum(np.abs(p), cap_m) for p in (now.point, now.point + moves))
    return {
        "base": (1, 0),
        "speed": (speed, 0),
        "settled": (now.dwell / 2, 0),
        "size": (size, 0),
        "size when fast": (size * speed / 2, 0),
        "size when settled": (size * now.dwell * 0.3, 0),
        "onward": ((moves * velocity.conj()).real / (s.reach_m + length), 0.3),
        "outward": (np.log((s.reach_m + after) / (s.reach_m + before)), 0),
        "leap": (np.log1p(unexplained / cap_m), -1),
    }

"""The herd: grazers that travel twice a day, and from which a party now and then wanders off."""

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from mobviz.core.clock import DAY_S, HOUR_S
from mobviz.core.geodesy import LocalPlane
from mobviz.core.tables import Floats
from mobviz.synthetic.world import Seed, Synthetic, World, ids_at, numbered, require_at_least

_CENTRE = LocalPlane(-2.45, 34.95)  # the plains of the Serengeti
_DAY = 1_440  # the true paths have a position a minute, as east + north * 1j in metres
_FIX_INTERVAL_S = 600
_RANGE_M = 2_000.0
_SPREAD_M = 22.0
_PLACE_KEPT_MINUTES = 180  # how long an animal tends to keep its place in the herd
_LEADER = 2


def herd(*, people: int = 12, weeks: int = 4, lead_m: float = 30.0, rng: Seed = 0) -> Synthetic:
    """Collar fixes of `people` animals, each collar on its own clock, with a `sex` attribute.

    The third animal walks `lead_m` ahead while the herd travels; with 0 nobody leads. Collars have
    gaps, and the last one dies. `visits` lists who was away in which party, and when.
    """
    require_at_least(people=(people, 4), weeks=(weeks, 1), lead_m=(lead_m, 0))
    rng = np.random.default_rng(rng)
    minutes, world = 7 * weeks * _DAY, World("Herd", "Africa/Dar_es_Salaam", numbered("H", people))
    is_male = np.arange(people) >= people - people // 3
    centre, heading = _roam(7 * weeks, rng)
    paths = centre + _SPREAD_M * _drift((people, minutes), _PLACE_KEPT_MINUTES, rng)
    paths[_LEADER] += lead_m * heading
    spans = _send_parties(paths, is_male, rng)

    lives_s = 60.0 * minutes * np.append(np.ones(people - 1), 0.7)
    traces = [_record(path, life_s, rng) for path, life_s in zip(paths, lives_s, strict=True)]
    (first_s,), everyone = world.day_starts(1), ids_at(world.users, np.arange(people))
    sexes = pd.DataFrame({"user": everyone, "sex": np.where(is_male, "male", "female")})
    data = world.dataset(fixes=world.fixes(traces, _CENTRE, first_s), attributes=sexes)
    ties = [(_LEADER, other, "follower") for other in range(people) if lead_m and other != _LEADER]
    spans[:, 2:] = first_s + 60 * spans[:, 2:]
    parties = numbered("party ", int(spans[:, 1].max()) + 1)
    return Synthetic(data, world.ties(ties), world.visits(parties, spans))


def _drift(shape: tuple[int, ...], memory: float, rng: np.random.Generator) -> np.ndarray:
    """An Ornstein-Uhlenbeck process with unit variance east and north."""
    kept = np.exp(-1 / memory)
    kicks = rng.normal(size=shape) + 1j * rng.normal(size=shape)
    return lfilter([np.sqrt(1 - kept**2)], [1, -kept], kicks)


def _roam(days: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The herd's centre, and its heading: of length 1 on a walk, and 0 at rest."""
    hours = (24 * np.arange(days)[:, None] + rng.normal([7, 17], 0.7, (days, 2))).ravel()
    stops = _RANGE_M * _drift((len(hours) + 1,), 5, rng)
    walk_minutes = np.minimum(np.abs(np.diff(stops)) / rng.uniform(15, 25, len(hours)), 240)
    corners = np.column_stack([60 * hours, 60 * hours + walk_minutes]).ravel()
    route = np.interp(np.arange(days * _DAY), corners, np.repeat(stops, 2)[1:-1])
    heading = gaussian_filter1d(np.sign(np.gradient(route)), 5)
    grazing = gaussian_filter1d(80 * _drift(route.shape, 240, rng), 15)
    return route + grazing, heading


def _send_parties(paths: np.ndarray, is_male: np.ndarray, rng: np.random.Generator) -> Floats:
    """Move one party at a time away and back. Returns rows of (animal, party, start, end)."""
    spans, minutes, party = [], np.arange(paths.shape[1]), 0
    start = rng.uniform(1, 2) * _DAY
    while (end := start + rng.uniform(0.4, 2) * _DAY) < len(minutes) - _DAY / 2:
        females = rng.choice(np.flatnonzero(~is_male), rng.integers(1, 4), replace=False)
        members = females if party % 2 else np.flatnonzero(is_male)
        away_m = np.interp(minutes, [start, start + 120, end - 120, end], [0, 1, 1, 0])
        away_m *= rng.uniform(900, 1_800)
        bearing = rng.uniform(0, 2 * np.pi) + rng.normal() * (minutes - start) / _DAY
        paths[members] += away_m * np.exp(1j * bearing)
        spans += [(member, party, start, end) for member in members]
        start, party = end + rng.uniform(1, 3) * _DAY, party + 1
    return np.array(spans)


def _record(path: np.ndarray, life_s: float, rng: np.random.Generator) -> Floats:
    """A collar's log as rows of (seconds, east, north): noisy, with lost fixes and outages."""
    seconds = np.arange(rng.integers(_FIX_INTERVAL_S), life_s - 60, _FIX_INTERVAL_S)
    keep = rng.random(len(seconds)) > 0.02
    for start in rng.uniform(0, life_s, rng.poisson(life_s / (20 * DAY_S))):
        keep &= (seconds < start) | (seconds > start + rng.uniform(2, 14) * HOUR_S)
    position = np.interp(seconds[keep], 60 * np.arange(len(path)), path)
    east_m, north_m = 5 * rng.standard_t(4, (len(position), 2)).T
    return np.column_stack([seconds[keep], position.real + east_m, position.imag + north_m])

"""Fixes in order, one per instant, without those that cannot be true; and copied traces."""

import numpy as np
import pandas as pd

from mobviz.core.eras import YEAR_S, are_stray
from mobviz.core.erratic import measure_hops
from mobviz.core.geodesy import METRES_PER_DEGREE, distance_m
from mobviz.core.stays import gap_limit_s
from mobviz.core.tables import MICROS_PER_SECOND, Bools, Floats, Ints, ranges
from mobviz.readers.rows import REPEATED, Rows
from mobviz.readers.values.times import DAY_MICROS
from mobviz.runtime.parallel import thread_map

SAME_INSTANT = "another position at the same instant"
NULL_ISLAND = "position (0, 0)"
IMPOSSIBLE_JUMP = "impossible jump"
MISTYPED_DATE = "date a decade or more from the rest"
# Stray dates that are nearer than this may be real, as when a tag is found again.
MISTYPED_GAP_MICROS = 9 * YEAR_S * MICROS_PER_SECOND

_NEAR_NULL_ISLAND_DEGREES = 4  # the nearest land is 5 degrees away
_SHORTEST_JUMP_M = 1_000
_FASTEST_M_S = 400  # an airliner in the jet stream
_FASTEST_THERE_AND_BACK_M_S = 70
_LONGEST_THERE_AND_BACK_S = 3_600
_TIMES_USUAL_SPEED = 5
_ALWAYS_TOO_FAST_M_S = 1_500
_WITNESSES_EACH_SIDE = 6
_REACH = _WITNESSES_EACH_SIDE + 1
_LONGEST_FALSE_RUN = 3
_MOST_PASSES = 50

_TIMES_OWN_TOP_SPEED = 7
_WALKING_M_S = 1
_STEPS_SAMPLED = 5_000
_FEWEST_STEPS_TO_JUDGE = 20
_FEWEST_FAST_STEPS = 5
_GPS_EPOCH_MICROS = 1_024 * 7 * DAY_MICROS
_MONTH_MICROS = 30 * DAY_MICROS

_PROBES_EACH = 8
_CANDIDATES_EACH = 8
_SIEVE_SLOTS_PER_PROBE = 256
_LEAST_SHARED = 0.98
_FEWEST_FIXES_OF_A_PART = 20
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], dtype=np.uint64)


def clean_fixes(rows: Rows) -> Rows:
    rows = rows.sorted_by("user", "time", "lat", "lon", "accuracy", "alt")
    for find, reason in (
        (lambda rows: rows.repeats_previous("user", "time", "lat", "lon"), REPEATED),
        (_outranked, SAME_INSTANT),
        (_rolled_over, "date 1,024 weeks early (GPS week rollover)"),
        (mistyped_dates, MISTYPED_DATE),
        (_impossible, IMPOSSIBLE_JUMP),
        (_unlike_own_speeds, "jump far beyond the individual's own speeds"),
    ):
        rows = rows.set_aside(find(rows), reason)
    return rows


def at_null_island(rows: Rows, whose: str | None = None) -> Bools:
    """(0, 0) is a receiver's "no position", unless the person is really in those waters."""
    lat, lon = rows["lat"], rows["lon"]
    is_zero = (lat == 0) & (lon == 0)
    if not is_zero.any() or is_zero.all():
        return np.zeros(len(rows), dtype=bool)
    is_near = (np.maximum(np.abs(lat), np.abs(lon)) < _NEAR_NULL_ISLAND_DEGREES) & ~is_zero
    return is_zero & ~(np.isin(rows[whose], rows[whose][is_near]) if whose else is_near.any())


def mistyped_dates(rows: Rows) -> Bools:
    return are_stray(rows["user"], rows[rows.clock], MISTYPED_GAP_MICROS)


def _outranked(rows: Rows) -> Bools:
    """Of several at one instant the most accurate stays, then the nearest to the fixes around."""
    is_later = rows.repeats_previous("user", "time")
    if not is_later.any():
        return is_later
    is_shared = is_later | np.roll(is_later, -1)
    shared, alone = np.flatnonzero(is_shared), np.flatnonzero(~is_shared)
    rivals = rows.take(shared)
    apart = np.full(len(shared), np.inf)
    for step in (-1, 0) if len(alone) else ():
        beside = alone[(np.searchsorted(alone, shared) + step).clip(0, len(alone) - 1)]
        degrees = np.hypot(rows["lat"][beside] - rivals["lat"], rows["lon"][beside] - rivals["lon"])
        apart = np.where(rows["user"][beside] == rivals["user"], np.minimum(apart, degrees), apart)
    ranked = rivals.assign(apart=apart, row=shared).sorted_by("user", "time", "accuracy", "apart")
    is_later[ranked["row"]] = is_later[shared]
    return is_later


def _rolled_over(rows: Rows) -> Bools:
    """Fixes dated 1,024 weeks early by a receiver whose count of GPS weeks ran over.

    They are known by falling within a month of the person's later fixes once that is added.
    """
    person, micros, bounds = rows["user"], rows["time"], rows.person_bounds()
    is_early = np.zeros(len(rows), dtype=bool)
    is_silence = (np.diff(micros) > MISTYPED_GAP_MICROS) & (person[1:] == person[:-1])
    for later in np.flatnonzero(is_silence) + 1:
        first, stop = bounds[person[later] :][:2]
        mended = micros[first:later] + _GPS_EPOCH_MICROS
        apart = max(mended[0] - micros[stop - 1], micros[later] - mended[-1])
        is_early[first:later] |= apart < _MONTH_MICROS
    return is_early


def _impossible(rows: Rows) -> Bools:
    """Fixes at the wrong end of a jump that nothing could make.

    One false fix can hide the next, so the fixes near those removed are judged again.
    """
    is_false = _outvoted(rows, np.ones(len(rows), dtype=bool))
    removed = np.flatnonzero(is_false)
    for _ in range(_MOST_PASSES):
        if not len(removed):
            break
        left = np.flatnonzero(~is_false)
        gaps = np.searchsorted(left, removed)
        near = _within(gaps, 2 * _REACH, len(left))
        is_affected = np.zeros(len(near), dtype=bool)
        is_affected[np.searchsorted(near, _within(gaps, _REACH, len(left)))] = True
        removed = left[near][_outvoted(rows.take(left[near]), is_affected)]
        is_false[removed] = True
    return is_false


def _within(rows: Ints, reach: int, count: int) -> Ints:
    """The rows near these sorted ones, each once."""
    stops = np.minimum(rows + reach, count)
    starts = np.maximum(rows - reach, np.append(0, stops[:-1]))
    return ranges(starts, stops - starts)


def _outvoted(rows: Rows, is_judged: Bools) -> Bools:
    """The fixes around each jump vote.

    A lone fix or a short run loses to the rest of the trace, while a jump with as many fixes on
    either side removes nothing.
    """
    person, micros, lat, lon = rows["user"], rows["time"], rows["lat"], rows["lon"]
    is_false = np.zeros(len(rows), dtype=bool)
    first, length_m, limit_m_s = _too_fast_legs(rows)
    judged = is_judged[first]
    first, length_m, limit_m_s = first[judged], length_m[judged], limit_m_s[judged]
    if not len(first):
        return is_false
    around = first[:, None] + np.arange(1 - _WITNESSES_EACH_SIDE, _WITNESSES_EACH_SIDE + 1)
    exists = (around >= 0) & (around < len(lat))
    around = around.clip(0, len(lat) - 1)
    exists &= person[around] == person[first, None]
    seconds = (micros[around] - micros[first, None]) / MICROS_PER_SECOND
    north, east = lat[around].astype(np.float32), lon[around].astype(np.float32)  # good to 1 m

    # The jitter of a fast mover's clock is no jump.
    legs_m = distance_m(north[:, :-1], east[:, :-1], north[:, 1:], east[:, 1:])
    is_leg = exists[:, :-1] & exists[:, 1:]
    legs_s = np.diff(seconds).clip(min=1e-6)
    speeds = np.sort(np.where(is_leg, legs_m / legs_s, np.inf))
    usual_m_s = speeds[np.arange(len(first)), (is_leg.sum(axis=1) - 1) // 3]
    leg_s = seconds[:, _WITNESSES_EACH_SIDE]
    is_jump = length_m > leg_s * np.minimum(_TIMES_USUAL_SPEED * usual_m_s, _ALWAYS_TOO_FAST_M_S)

    # Where someone was before or after a real journey says nothing about this jump.
    is_journey = (legs_m > length_m[:, None] / 3) & (legs_m <= limit_m_s[:, None] * legs_s)
    stage = np.cumsum(np.insert(is_journey, 0, False, axis=1), axis=1)
    exists &= stage == stage[:, _WITNESSES_EACH_SIDE, None]

    sides, votes = [], []
    before, after = [_WITNESSES_EACH_SIDE - 1], [_WITNESSES_EACH_SIDE]
    for end, other_end_s in ((before, leg_s[:, None]), (after, 0)):
        is_near = distance_m(north, east, north[:, end], east[:, end]) < length_m[:, None] / 3
        had_no_time = np.abs(seconds - other_end_s) < (length_m / limit_m_s)[:, None]
        sides.append(exists & is_near & had_no_time)
        votes.append((exists & is_near).sum(axis=1))
    for side, own, other in zip(sides, votes, votes[::-1], strict=True):
        loses = is_jump & (own <= _LONGEST_FALSE_RUN) & (2 * own <= other)
        is_false[around[side & loses[:, None]]] = True
    return is_false


def _too_fast_legs(rows: Rows) -> tuple[Ints, Floats, Floats]:
    """Each such leg's first fix, its length, and the speed limit that it breaks."""
    person, leg_micros, lat, lon = rows["user"], np.diff(rows["time"]), rows["lat"], rows["lon"]
    # Degrees overstate distance, which makes a quick first sieve.
    most_degrees = np.abs(np.diff(lat)) + np.abs(np.diff(lon))
    degrees_per_micro = _FASTEST_THERE_AND_BACK_M_S / METRES_PER_DEGREE / MICROS_PER_SECOND
    first = np.flatnonzero(most_degrees > leg_micros * degrees_per_micro)
    first = first[person[first] == person[first + 1]]
    length_m = distance_m(lat[first], lon[first], lat[first + 1], lon[first + 1])
    leg_s = leg_micros[first] / MICROS_PER_SECOND
    is_fast = length_m > np.maximum(_SHORTEST_JUMP_M, _FASTEST_THERE_AND_BACK_M_S * leg_s)
    first, length_m, leg_s = first[is_fast], length_m[is_fast], leg_s[is_fast]

    # A train or a plane is faster than this, but does not come straight back.
    leaves, returns = first[:-1], first[1:] + 1
    turns_back = (
        (returns - leaves == 2)
        & (leg_s[:-1] + leg_s[1:] <= _LONGEST_THERE_AND_BACK_S)
        & (distance_m(lat[leaves], lon[leaves], lat[returns], lon[returns]) < length_m[:-1] / 3)
    )
    limit_m_s = np.full(len(first), float(_FASTEST_M_S))
    limit_m_s[:-1][turns_back] = limit_m_s[1:][turns_back] = _FASTEST_THERE_AND_BACK_M_S
    limit_m_s[length_m > _FASTEST_M_S * leg_s] = _FASTEST_M_S
    breaks_it = length_m > limit_m_s * leg_s
    return first[breaks_it], length_m[breaks_it], limit_m_s[breaks_it]


def _unlike_own_speeds(rows: Rows) -> Bools:
    """Lone fixes, far out and straight back, at many times the speed of the person's fastest steps.

    This finds what a vehicle could do, but a buffalo cannot.
    """
    person, micros, lat, lon = rows["user"], rows["time"], rows["lat"], rows["lon"]
    is_false, bounds = np.zeros(len(rows), dtype=bool), rows.person_bounds()
    steps = np.abs(np.diff(lat)) + np.abs(np.diff(lon))  # degrees overstate distance
    is_long = steps > _SHORTEST_JUMP_M / METRES_PER_DEGREE
    at = np.flatnonzero(is_long[:-1] & is_long[1:] & (person[:-2] == person[2:])) + 1
    out, back, across = measure_hops(lat, lon, at)
    hop_m = np.minimum(out, back)
    leg_s = np.maximum(micros[at] - micros[at - 1], micros[at + 1] - micros[at]) / MICROS_PER_SECOND
    is_spike = (hop_m > np.maximum(_SHORTEST_JUMP_M, _WALKING_M_S * leg_s)) & (across < hop_m / 10)
    at, hop_m, leg_s = at[is_spike], hop_m[is_spike], leg_s[is_spike]
    for each, spikes in pd.Series(at).groupby(person[at]).indices.items():
        own = slice(bounds[each], bounds[each + 1])
        interval_s, top_m_s = _own_pace(micros[own], lat[own], lon[own])
        speed_m_s = hop_m[spikes] / np.maximum(leg_s[spikes], interval_s)
        is_watched = leg_s[spikes] <= gap_limit_s(interval_s)  # a silence can hide a real journey
        is_false[at[spikes]] = is_watched & (speed_m_s > _TIMES_OWN_TOP_SPEED * top_m_s)
    return is_false


def _own_pace(micros: Ints, lat: Floats, lon: Floats) -> tuple[float, float]:
    """The median interval, and the speed of the fastest steps but for a few that may be false."""
    first = np.arange(0, len(lat) - 1, len(lat) // _STEPS_SAMPLED + 1)
    seconds = (micros[first + 1] - micros[first]) / MICROS_PER_SECOND
    interval_s = np.median(seconds)
    if len(first) < _FEWEST_STEPS_TO_JUDGE:
        return interval_s, np.inf
    length_m = distance_m(lat[first], lon[first], lat[first + 1], lon[first + 1])
    speeds = np.sort(length_m / np.maximum(seconds, interval_s))  # a burst's jitter is no speed
    return interval_s, speeds[-max(len(speeds) // 100, _FEWEST_FAST_STEPS)]


def find_copies(fixes: Rows) -> dict[str, str]:
    """Copy -> original, which is the one with more fixes, else the first by id.

    A few fixes of each person are looked up among everyone's, so the work is linear.
    """
    bounds = fixes.person_bounds()
    sizes = np.diff(bounds)
    people = np.flatnonzero(sizes > 1)
    if len(people) < 2:
        return {}
    spread = (np.arange(_PROBES_EACH) + 0.5) / _PROBES_EACH
    probes = fixes.take((bounds[people, None] + sizes[people, None] * spread).astype(int).ravel())
    asked = pd.DataFrame({"key": _keys(probes), "copy": probes["user"]})
    holders = _holders(fixes, asked["key"].to_numpy())
    holders = holders[holders["key"].duplicated(keep=False)]
    if holders.empty:
        return {}
    rank = np.argsort(np.argsort(-sizes, kind="stable"))
    holders = holders.assign(rank=rank[holders["original"]]).sort_values("rank")
    claims = asked.merge(holders.groupby("key").head(_CANDIDATES_EACH))
    claims = claims[claims["rank"] < rank[claims["copy"]]]
    votes = claims.groupby(["copy", "rank", "original"]).size()

    originals: dict[int, int] = {}
    for copy, _, original in votes.index[votes >= _PROBES_EACH - 1]:
        if copy in originals:
            continue
        own, other = (_keys(fixes.take(slice(*bounds[at : at + 2]))) for at in (copy, original))
        is_enough = len(own) == len(other) or len(own) >= _FEWEST_FIXES_OF_A_PART
        if is_enough and np.isin(own, other).mean() >= _LEAST_SHARED:
            originals[copy] = original
    ids = fixes.ids("user").categories
    return {ids[copy]: ids[original] for copy, original in originals.items()}


def _keys(fixes: Rows) -> np.ndarray:
    keys = np.zeros(len(fixes), dtype=np.uint64)
    for name, mixer in zip(("time", "lat", "lon"), _MIXERS, strict=True):
        keys ^= fixes[name].view(np.uint64)
        keys *= mixer
    return keys


def _holders(fixes: Rows, keys: np.ndarray) -> pd.DataFrame:
    """Everyone who has one of these fixes, among a few who merely pass the sieve."""
    bits = min(min(len(keys) * _SIEVE_SLOTS_PER_PROBE, 8 * len(fixes)).bit_length(), 27)
    sieve = np.zeros(2**bits, dtype=bool)
    sieve[keys >> (64 - bits)] = True

    def search(block: Rows) -> tuple[np.ndarray, np.ndarray]:
        own = _keys(block)
        passes = np.flatnonzero(sieve[(own >> (64 - bits)).view(np.int64)])
        return own[passes], block["user"][passes]

    found, holder = map(np.concatenate, zip(*thread_map(search, fixes.blocks()), strict=True))
    return pd.DataFrame({"key": found, "original": holder})

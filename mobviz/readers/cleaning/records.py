"""Visits, events, encounters and the readings of proximity sensors: in order, each once."""

import numpy as np

from mobviz.core.tables import MICROS_PER_SECOND, Ints
from mobviz.readers.cleaning import reasons
from mobviz.readers.cleaning.fixes import MISTYPED_GAP_MICROS, mistyped_dates
from mobviz.readers.rows import Rows
from mobviz.readers.values.dates import CLOCK_SLACK_MICROS
from mobviz.readers.values.text import INTERIM, START, STOP

_WHO = ("user", "user_a", "user_b")
_SESSION = (*_WHO, "place", "session")
_PAIR = ("user_a", "user_b")
_JITTER = 0.1
_FEW_GAPS = 10
_LONGEST_SCAN_S, _LONGEST_SCAN_OF_FEW_S = 3_600, 600
_MOST_GAPS = 200_000


def clean_events(rows: Rows) -> Rows:
    return _each_once(rows, "user", "time", "place", "other", "duration")


def clean_visits(rows: Rows) -> Rows:
    return _each_once(_sound_spans(rows), "user", "start", "place", "end")


def clean_encounters(rows: Rows) -> Rows:
    rows = _sound_spans(unordered_pairs(rows))
    order = ("start", "user_a", "user_b", "place", "end")
    rows = rows.sorted_by(*order)
    return rows.set_aside(rows.repeats_previous(*order), reasons.REPEATED)


def unordered_pairs(rows: Rows) -> Rows:
    rows = rows.set_aside(rows["user_a"] == rows["user_b"], reasons.WITH_ONESELF)
    pair = rows["user_a"], rows["user_b"]
    return rows.assign(user_a=np.minimum(*pair), user_b=np.maximum(*pair))


def pair_starts_with_stops(log: Rows) -> Rows:
    """Visits or encounters from a log. A Stop that states the session's length needs no Start.

    A visit made of two records has the first one as its `start_origin`.
    """
    order = (*_SESSION, "start", "status", "duration")
    log = log.sorted_by(*order)
    log = log.set_aside(log.repeats_previous(*order), reasons.REPEATED)
    if (log["status"] == INTERIM).any():
        log = _with_last_updates_as_stops(log).sorted_by(*order)
    log = _with_instant_sessions_in_order(log)
    time, is_stop = log["start"], log["status"] == STOP
    length_s = log["duration"] if "duration" in log else np.full(len(log), np.nan)
    is_timed = is_stop & (length_s > 0)
    implied_start = time - _micros(np.where(is_timed, length_s, 0))
    follows_start = np.roll(log["status"] == START, 1) & log.repeats_previous(*_SESSION)
    agrees = ~is_timed | (np.abs(np.roll(time, 1) - implied_start) <= CLOCK_SLACK_MICROS)
    is_paired = is_stop & follows_start & agrees

    log.set_aside(~is_stop & ~np.roll(is_paired, -1), reasons.LONE_START)
    log.set_aside(is_stop & ~is_paired & ~is_timed, reasons.LONE_STOP)
    start = np.where(is_paired, np.roll(time, 1), implied_start)
    first_origin = np.where(is_paired, np.roll(log["origin"], 1), -1)
    visits = log.assign(start=start, end=time, start_origin=first_origin)
    return visits.take(is_paired | is_timed).without("status", "duration", "session")


def _with_last_updates_as_stops(log: Rows) -> Rows:
    """An interim update shows that a session lasted until then (RFC 2866), and where it now is."""
    session = (*_WHO, "session" if "session" in log else "place")
    is_opening = log["status"] == START
    log = log.assign(rank=np.where(is_opening, 0, 3 + log["status"]))
    log = log.sorted_by(*session, "start", "rank")
    goes_on = log.repeats_previous(*session) & (log["status"] != START)
    goes_on &= np.roll(log["status"] != STOP, 1)
    is_superseded = (log["status"] == INTERIM) & np.roll(
        goes_on & log.repeats_previous("place"), -1
    )
    log = log.assign(serial=np.cumsum(~goes_on)).set_aside(is_superseded, reasons.SUPERSEDED)
    # After a move to another access point, the session's length covers the earlier ones too.
    has_moved = log.repeats_previous("serial") & ~log.repeats_previous("place")
    since_s = np.diff(log["start"], prepend=0) / MICROS_PER_SECOND
    length_s = np.where(has_moved, since_s, log.columns.get("duration", np.nan))
    status = np.where(log["status"] == INTERIM, np.int8(STOP), log["status"])
    return log.assign(status=status, duration=length_s).without("rank", "serial")


def with_ends(rows: Rows) -> Rows:
    if "duration" not in rows:
        return rows
    return rows.assign(end=rows["start"] + _micros(rows["duration"])).without("duration")


def _with_instant_sessions_in_order(log: Rows) -> Rows:
    """At one instant a Stop sorts before a Start, which is right only if a session is open."""
    is_second = log.repeats_previous(*_SESSION, "start")
    is_second &= log["status"] == START
    is_second &= np.roll(log["status"] == STOP, 1)
    if "duration" in log:
        is_second &= ~np.roll(log["duration"] > 0, 1)
    order = np.arange(len(log))
    is_tied = is_second | np.roll(is_second, -1)
    deciding = np.maximum.accumulate(
        np.where(is_tied & log.repeats_previous(*_SESSION) | is_second, 0, order)
    )
    at = np.flatnonzero(is_second & (log["status"][deciding] == STOP))
    order[at], order[at - 1] = at - 1, at
    return log.take(order)


def _micros(seconds: np.ndarray) -> Ints:
    return np.rint(seconds * MICROS_PER_SECOND).astype(np.int64)


def _sound_spans(rows: Rows) -> Rows:
    rows = rows.set_aside(rows["end"] < rows["start"], reasons.BACKWARDS)
    return rows.set_aside(rows["end"] - rows["start"] > MISTYPED_GAP_MICROS, reasons.MISTYPED_DATE)


def _each_once(rows: Rows, user: str, time: str, *rest: str) -> Rows:
    rows = rows.sorted_by(user, time, *rest)
    rows = rows.set_aside(rows.repeats_previous(user, time, *rest), reasons.REPEATED)
    return rows.set_aside(mistyped_dates(rows[user], rows[time]), reasons.MISTYPED_DATE)


def _scan_interval_s(readings: Rows) -> float:
    """The commonest time from a pair's reading to its next, or NaN if scans have no rhythm."""
    rows = readings.sorted_by(*_PAIR, "start")
    gaps = np.diff(rows["start"])[rows.repeats_previous(*_PAIR)[1:]]
    gaps = np.sort(gaps[gaps > 0][:: len(gaps) // _MOST_GAPS + 1])
    # Two sightings a day apart are no scans, and few gaps may agree by chance.
    longest_s = _LONGEST_SCAN_S if len(gaps) >= _FEW_GAPS else _LONGEST_SCAN_OF_FEW_S
    # A tick of a second, a minute or more may be no more than how the times were rounded.
    tick_s = np.gcd.reduce(rows["start"] - rows["start"].min()) / MICROS_PER_SECOND
    is_plain_tick = (
        5 <= tick_s < 60 and len(gaps) < _FEW_GAPS and len(np.unique(rows["start"][:99])) > 2
    )
    ticks = np.count_nonzero(gaps == round(tick_s * MICROS_PER_SECOND))
    if is_plain_tick or (tick_s > 1 and ticks >= max(1, len(gaps) / 10)):
        return float(tick_s) if tick_s <= longest_s else np.nan
    if not len(gaps):
        return np.nan
    first = np.searchsorted(gaps, gaps * (1 - _JITTER))
    stop = np.searchsorted(gaps, gaps * (1 + _JITTER), "right")
    alike = stop - first
    if alike.max() < max(len(gaps) / 4, min(len(gaps), 2)):
        return np.nan
    shortest = np.argmax(alike >= alike.max() / 2)  # a missed scan doubles a gap
    near = np.flatnonzero(gaps < 1.5 * gaps[shortest])
    densest = near[alike[near].argmax()]
    usual_s = float(np.median(gaps[first[densest] : stop[densest]])) / MICROS_PER_SECOND
    return usual_s if usual_s <= longest_s else np.nan


def each_reading_once(readings: Rows) -> Rows:
    """In order, each with its `scan_s`. Both sensors may report one reading."""
    # Judged while each sensor's own readings can still be told from those of the other.
    if (is_open := np.isnan(readings["scan_s"])).any():
        found_s = _scan_interval_s(readings.take(is_open))
        readings = readings.assign(scan_s=np.where(is_open, found_s, readings["scan_s"]))
    order = (*_PAIR, "start", "place")
    rows = unordered_pairs(readings).sorted_by(*order)
    return rows.set_aside(rows.repeats_previous(*order), reasons.REPEATED)


def as_encounters(rows: Rows) -> Rows | None:
    """A reading lasts one scan interval, and consecutive ones join. None if that is not known."""
    if np.isnan(rows["scan_s"]).any():
        return None
    lasts = _micros(rows["scan_s"])
    follows = np.diff(rows["start"], prepend=rows["start"][0]) < 1.5 * lasts
    first = np.flatnonzero(~(follows & rows.repeats_previous(*_PAIR, "place")))
    ends = np.maximum.reduceat(rows["start"] + lasts, first)
    records = np.diff(first, append=len(rows)).astype(float)
    return rows.take(first).assign(end=ends, records=records).without("scan_s")

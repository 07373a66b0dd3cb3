"""Places, visits, events, encounters, sensors' readings and ties: in order, and each once."""

from functools import partial

import numpy as np
import pandas as pd

from mobviz.core.places import group_into_places
from mobviz.core.tables import MICROS_PER_SECOND, Ints, empty_table, with_used_ids
from mobviz.core.visits import VisitRules
from mobviz.readers.cleaning.fixes import (
    MISTYPED_DATE,
    MISTYPED_GAP_MICROS,
    NULL_ISLAND,
    at_null_island,
    mistyped_dates,
)
from mobviz.readers.rows import PAIR, REPEATED, Rows, joined, one_id, stack
from mobviz.readers.values import INTERIM, START, STOP, says
from mobviz.readers.values.times import CLOCK_SLACK_MICROS

_ENCOUNTER_ORDER = ("start", *PAIR, "place", "end")
_WHO = ("user", *PAIR)
_SESSION = (*_WHO, "place", "session")
_JITTER = 0.1
_FEW_GAPS = 10
_LONGEST_SCAN_S, _LONGEST_SCAN_OF_FEW_S = 3_600, 600
_MOST_GAPS = 200_000

_CONTACT = r"(call|voice|text|sms|mms|message|e-?mail|bluetooth|bt|contact|proximity)s?"
_DECLARED = r".*(friend|address|book|family|couple|spouse|partner|colleague|declared).*"


def clean_places(rows: Rows) -> Rows:
    rows = rows.set_aside(at_null_island(rows), NULL_ISLAND).sorted_by("place")
    rows = rows.set_aside(rows.frame("place", "lat", "lon").duplicated().to_numpy(), REPEATED)
    return rows.set_aside(rows.repeats_previous("place"), "another position for the same place")


def clean_events(rows: Rows) -> Rows:
    rows = rows.each_once("user", "time", "place", "other", "duration")
    return rows.set_aside(mistyped_dates(rows), MISTYPED_DATE)


def clean_visits(rows: Rows) -> Rows:
    rows = _sound_spans(rows).each_once("user", "start", "place", "end")
    return rows.set_aside(mistyped_dates(rows), MISTYPED_DATE)


def clean_encounters(rows: Rows) -> Rows:
    return _sound_spans(_unordered_pairs(rows)).each_once(*_ENCOUNTER_ORDER)


def _unordered_pairs(rows: Rows) -> Rows:
    rows = rows.set_aside(rows["user_a"] == rows["user_b"], "same person on both sides")
    pair = rows["user_a"], rows["user_b"]
    as_ids = partial(pd.Categorical.from_codes, dtype=rows.ids("user_a").dtype, validate=False)
    return rows.assign(user_a=as_ids(np.minimum(*pair)), user_b=as_ids(np.maximum(*pair)))


def with_places(visits: Rows) -> Rows:
    """Visits that have only a position get places shared by everyone, as stays do."""
    if "lat" not in visits or visits.ids("place").notna().all():
        return visits
    visits = visits.set_aside(at_null_island(visits) & visits.ids("place").isna(), NULL_ISLAND)
    given = visits.ids("place")
    unplaced = visits.take(given.isna()).frame("user", "start", "lat", "lon")
    stays = unplaced.groupby(list(unplaced))
    distinct = stays.size().reset_index().assign(end=0)
    found = group_into_places(distinct, radius_m=VisitRules.place_radius_m)[0]["place"].array
    while found.categories.isin(given.categories).any():
        found = found.rename_categories(found.categories + "*")
    at = np.arange(len(given))
    at[given.isna()] = len(given) + stays.ngroup()
    return visits.assign(place=joined([given, found])[at])


def places_beside(records: Rows) -> Rows:
    """The middle of the positions that the records give for each place."""
    located = records.take(np.isfinite(records["lat"]) & ~at_null_island(records))
    spots = located.frame("place", "lat", "lon").groupby("place")
    # A position that occurs, since the mean of two across the antimeridian is nowhere near.
    middle = spots.quantile(0.5, interpolation="lower").reset_index()
    return Rows.made_of(middle)


def with_ends(rows: Rows) -> Rows:
    if "duration" not in rows:
        return rows
    return rows.assign(end=rows["start"] + _micros(rows["duration"])).without("duration")


def pair_starts_with_stops(log: Rows) -> Rows:
    """Visits or encounters from a log. A Stop that states the session's length needs no Start.

    A visit made of two records has the first one as its `start_origin`.
    """
    order = (*_SESSION, "start", "status", "duration")
    log = log.each_once(*order)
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

    log.set_aside(~is_stop & ~np.roll(is_paired, -1), "Start with no Stop")
    log.set_aside(is_stop & ~is_paired & ~is_timed, "Stop with no Start")
    start = np.where(is_paired, np.roll(time, 1), implied_start)
    first_origin = np.where(is_paired, np.roll(log["origin"], 1), -1)
    visits = log.assign(start=start, end=time, start_origin=first_origin)
    return visits.take(is_paired | is_timed).without("status", "duration", "session")


def _with_last_updates_as_stops(log: Rows) -> Rows:
    """An interim update shows that a session lasted until then (RFC 2866), and where it now is."""
    session = (*_WHO, "session" if "session" in log else "place")
    log = log.assign(rank=np.where(log["status"] == START, 0, 3 + log["status"]))
    log = log.sorted_by(*session, "start", "rank")
    goes_on = log.repeats_previous(*session) & (log["status"] != START)
    goes_on &= np.roll(log["status"] != STOP, 1)
    stays_on = np.roll(goes_on & log.repeats_previous("place"), -1)
    log = log.assign(serial=np.cumsum(~goes_on))
    log = log.set_aside(
        stays_on & (log["status"] == INTERIM), "interim update of a session that went on"
    )
    # After a move to another access point, the session's length covers the earlier ones too.
    has_moved = log.repeats_previous("serial") & ~log.repeats_previous("place")
    since_s = np.diff(log["start"], prepend=0) / MICROS_PER_SECOND
    length_s = np.where(has_moved, since_s, log.columns.get("duration", np.nan))
    status = np.where(log["status"] == INTERIM, np.int8(STOP), log["status"])
    return log.assign(status=status, duration=length_s).without("rank", "serial")


def _with_instant_sessions_in_order(log: Rows) -> Rows:
    """At one instant a Stop sorts before a Start, which is right only if a session is open."""
    is_second = log.repeats_previous(*_SESSION, "start")
    is_second &= log["status"] == START
    is_second &= np.roll(log["status"] == STOP, 1)
    if "duration" in log:
        is_second &= ~np.roll(log["duration"] > 0, 1)
    order = np.arange(len(log))
    is_tied = is_second | np.roll(is_second, -1)
    is_undecided = is_tied & log.repeats_previous(*_SESSION) | is_second
    deciding = np.maximum.accumulate(np.where(is_undecided, 0, order))
    at = np.flatnonzero(is_second & (log["status"][deciding] == STOP))
    order[at], order[at - 1] = at - 1, at
    return log.take(order)


def each_reading_once(readings: Rows) -> Rows:
    """In order, each with its `scan_s`. Both sensors may report one reading."""
    # Judged while each sensor's own readings can still be told from those of the other.
    if (is_open := np.isnan(readings["scan_s"])).any():
        found_s = _scan_interval_s(readings.take(is_open))
        readings = readings.assign(scan_s=np.where(is_open, found_s, readings["scan_s"]))
    return _unordered_pairs(readings).each_once(*PAIR, "start", "place")


def as_encounters(rows: Rows, others: Rows | None) -> Rows:
    """A reading lasts one scan interval, and consecutive ones join. `others` are sorted in."""
    lasts = _micros(rows["scan_s"])
    follows = np.diff(rows["start"], prepend=rows["start"][0]) < 1.5 * lasts
    first = np.flatnonzero(~(follows & rows.repeats_previous(*PAIR, "place")))
    ends = np.maximum.reduceat(rows["start"] + lasts, first)
    records = np.diff(first, append=len(rows)).astype(float)
    met = rows.take(first).assign(end=ends, records=records).without("scan_s")
    return (stack([met, others]) if others else met).sorted_by(*_ENCOUNTER_ORDER)


def _scan_interval_s(readings: Rows) -> float:
    """The commonest time from a pair's reading to its next, or NaN if scans have no rhythm."""
    rows = readings.sorted_by(*PAIR, "start")
    gaps = np.diff(rows["start"])[rows.repeats_previous(*PAIR)[1:]]
    gaps = np.sort(gaps[gaps > 0][:: len(gaps) // _MOST_GAPS + 1])
    # Two sightings a day apart are no scans, and few gaps may agree by chance.
    longest_s = _LONGEST_SCAN_S if len(gaps) >= _FEW_GAPS else _LONGEST_SCAN_OF_FEW_S
    # A tick of a second, a minute or more may be no more than how the times were rounded.
    tick_s = np.gcd.reduce(rows["start"] - rows["start"].min()) / MICROS_PER_SECOND
    is_varied = len(np.unique(rows["start"][:99])) > 2
    is_plain_tick = 5 <= tick_s < 60 and len(gaps) < _FEW_GAPS and is_varied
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


def _sound_spans(rows: Rows) -> Rows:
    rows = rows.set_aside(rows["end"] < rows["start"], "ends before it starts")
    return rows.set_aside(rows["end"] - rows["start"] > MISTYPED_GAP_MICROS, MISTYPED_DATE)


def _micros(seconds: np.ndarray) -> Ints:
    return np.rint(seconds * MICROS_PER_SECOND).astype(np.int64)


def clean_ties(rows: Rows) -> Rows:
    """Counts of A to B and of B to A add up, unless the table lists every pair both ways alike."""
    values = ("kind", "count", "moment", "declared")
    rows = rows.set_aside(rows.frame(*PAIR, *values).duplicated().to_numpy(), REPEATED)
    rows = _unordered_pairs(rows)
    is_mirrored = rows.frame(*PAIR, *values).duplicated().to_numpy()
    if "count" in rows and 2 * is_mirrored.sum() < len(rows):
        is_mirrored = is_mirrored & np.isnan(rows["count"])
    return rows.set_aside(is_mirrored, REPEATED)


def tie_table(
    listed: Rows | None, readings: Rows | None, events: Rows | None, people: pd.Index
) -> pd.DataFrame:
    """user_a, user_b, count of contacts, declared, and kind: the files' labels for the pair.

    Each reading counts as a contact, and so does each call between known `people`.
    """
    contacts = readings and readings.only(*PAIR).assign(count=np.ones(len(readings)))
    calls = _count_calls(events, people) if events and "other" in events else None
    if not (parts := [each for each in (listed, contacts, calls) if each]):
        return empty_table("ties")
    rows = stack(parts)
    absent = np.full(len(rows), np.nan)
    count, stated = (rows.columns.get(name, absent) for name in ("count", "declared"))
    kind = rows.ids("kind")
    says_declared = says(kind, _DECLARED)
    is_timed = rows.ids("moment").notna()
    is_contact = np.isfinite(count) | says(kind, _CONTACT) | (is_timed & ~says_declared)
    is_declared = np.where(np.isnan(stated), ~is_contact | says_declared, stated > 0)
    names = pd.Index([*kind.categories, "contact", "declared"], dtype="str")
    table = rows.frame(*PAIR).assign(
        count=np.where(np.isfinite(count), count, is_contact),
        declared=is_declared,
        kind=names[np.where(kind.notna(), kind.codes, len(kind.categories) + is_declared)],
    )
    ties = table.groupby([*PAIR]).agg({"count": "sum", "declared": "any", "kind": "first"})
    labelled = table.drop_duplicates([*PAIR, "kind"])
    several = labelled[labelled.duplicated(PAIR, keep=False)].sort_values("kind")
    if len(several):
        kinds = several.groupby([*PAIR])["kind"].agg(", ".join)
        ties.loc[kinds.index, "kind"] = kinds
    return with_used_ids(ties.reset_index())


def _count_calls(events: Rows, people: pd.Index) -> Rows:
    """One that both sides recorded counts once."""

    def each_call_once(calls: Rows) -> Rows:
        calls = calls.sorted_by("user_a", "time", "user_b")
        return calls.take(~calls.repeats_previous(*PAIR, "time"))

    is_known = np.append(events.ids("other").categories.isin(people), False)[events["other"]]
    is_tie = is_known & (events["other"] != events["user"])
    calls = events.only("time").assign(user_a=events.ids("user"), user_b=events.ids("other"))
    calls = _unordered_pairs(calls.take(is_tie))
    counts = calls.grouped().in_blocks(each_call_once).frame(*PAIR).groupby([*PAIR]).size()
    counted = Rows.made_of(counts.astype(float).reset_index(name="count"))
    return counted.assign(kind=one_id("call", len(counts)))

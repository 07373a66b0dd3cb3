"""Encounters from the repeated readings of proximity sensors and Bluetooth scans."""

import numpy as np

from mobviz.core.tables import MICROS_PER_SECOND, Ints
from mobviz.readers.cleaning import reasons
from mobviz.readers.cleaning.records import unordered_pairs
from mobviz.readers.rows import Rows

_PAIR = ("user_a", "user_b")
_JITTER = 0.1
_FEW_GAPS = 10
_MOST_GAPS = 200_000


def _scan_interval_s(readings: Rows) -> float:
    """The commonest time from a pair's reading to its next, or NaN if scans have no rhythm."""
    rows = readings.sorted_by(*_PAIR, "start")
    gaps = np.diff(rows["start"])[rows.repeats_previous(*_PAIR)[1:]]
    gaps = np.sort(gaps[gaps > 0][:: len(gaps) // _MOST_GAPS + 1])
    # A tick of a second, a minute or more may be no more than how the times were rounded.
    tick_s = np.gcd.reduce(rows["start"] - rows["start"].min()) / MICROS_PER_SECOND
    is_plain_tick = (
        5 <= tick_s < 60 and len(gaps) < _FEW_GAPS and len(np.unique(rows["start"][:99])) > 2
    )
    ticks = np.count_nonzero(gaps == round(tick_s * MICROS_PER_SECOND))
    if is_plain_tick or (tick_s > 1 and ticks >= max(1, len(gaps) / 10)):
        return float(tick_s)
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
    return float(np.median(gaps[first[densest] : stop[densest]])) / MICROS_PER_SECOND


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
    lasts: Ints = np.rint(rows["scan_s"] * MICROS_PER_SECOND).astype(np.int64)
    follows = np.diff(rows["start"], prepend=rows["start"][0]) < 1.5 * lasts
    first = np.flatnonzero(~(follows & rows.repeats_previous(*_PAIR, "place")))
    ends = np.maximum.reduceat(rows["start"] + lasts, first)
    records = np.diff(first, append=len(rows)).astype(float)
    return rows.take(first).assign(end=ends, records=records).without("scan_s")

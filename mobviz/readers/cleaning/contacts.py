"""Encounters from the repeated readings of proximity sensors and Bluetooth scans."""

import numpy as np

from mobviz.core.tables import MICROS_PER_SECOND, Ints
from mobviz.readers.cleaning import reasons
from mobviz.readers.cleaning.records import unordered_pairs
from mobviz.readers.rows import Rows

_PAIR = ("user_a", "user_b")
_JITTER = 0.1
_MOST_GAPS = 200_000


def scan_interval_s(readings: Rows) -> float | None:
    """The commonest time from a pair's reading to its next, if scans show a rhythm at all."""
    rows = readings.sorted_by(*_PAIR, "start")
    gaps = np.diff(rows["start"])[rows.repeats_previous(*_PAIR)[1:]]
    gaps = np.sort(gaps[gaps > 0][:: len(gaps) // _MOST_GAPS + 1])
    grid = int(np.gcd.reduce(rows["start"] - rows["start"][0]))
    if not len(gaps):
        return None
    # A tick of a whole second or minute may be no more than how the times were rounded.
    if gaps[0] == grid > MICROS_PER_SECOND and (gaps == grid).mean() >= 0.1:
        return grid / MICROS_PER_SECOND
    first, stop = (
        np.searchsorted(gaps, gaps * (1 + sign * _JITTER), side)
        for sign, side in ((-1, "left"), (1, "right"))
    )
    alike = stop - first
    if alike.max() < max(len(gaps) / 4, min(len(gaps), 2)):
        return None
    shortest = np.argmax(alike >= alike.max() / 2)  # a missed scan doubles a gap
    near = np.flatnonzero(gaps < 1.5 * gaps[shortest])
    densest = near[alike[near].argmax()]
    return float(np.median(gaps[first[densest] : stop[densest]])) / MICROS_PER_SECOND


def each_reading_once(readings: Rows) -> Rows:
    """Both sensors may report one reading."""
    order = (*_PAIR, "start", "place")
    rows = unordered_pairs(readings).sorted_by(*order)
    return rows.set_aside(rows.repeats_previous(*order), reasons.REPEATED)


def join_readings(rows: Rows) -> Rows:
    """Readings in order, with their `scan_s`. Each lasts that long, and consecutive ones join."""
    if not len(rows):
        return rows.assign(end=rows["start"]).without("scan_s")
    lasts: Ints = np.rint(rows["scan_s"] * MICROS_PER_SECOND).astype(np.int64)
    follows = np.diff(rows["start"], prepend=rows["start"][0]) < 1.5 * lasts
    first = np.flatnonzero(~(follows & rows.repeats_previous(*_PAIR, "place")))
    ends = np.maximum.reduceat(rows["start"] + lasts, first)
    records = np.diff(first, append=len(rows)).astype(float)
    return rows.take(first).assign(end=ends, records=records).without("scan_s")

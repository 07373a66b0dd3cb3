"""One fix per person and instant, in order, without the impossible ones."""

import numpy as np

from mobviz.readers.cleaning import outliers, reasons
from mobviz.readers.rows import Rows


def clean_fixes(rows: Rows) -> Rows:
    rows = rows.sorted_by("user", "time", "lat", "lon", "accuracy", "alt")
    rows = rows.set_aside(rows.repeats_previous("user", "time", "lat", "lon"), reasons.REPEATED)
    rows = _one_per_instant(rows)
    rows = rows.set_aside(outliers.rolled_over(rows["user"], rows["time"]), reasons.ROLLED_OVER)
    is_mistyped = outliers.mistyped_dates(rows["user"], rows["time"])
    rows = rows.set_aside(is_mistyped, reasons.MISTYPED_DATE)
    for find, reason in (
        (outliers.impossible_fixes, reasons.IMPOSSIBLE_JUMP),
        (outliers.unlike_own_speeds, reasons.UNLIKE_OWN_SPEEDS),
    ):
        rows = rows.set_aside(find(rows["user"], rows["time"], rows["lat"], rows["lon"]), reason)
    return rows


def _one_per_instant(rows: Rows) -> Rows:
    """Of several at one instant the most accurate stays, then the nearest to the fixes around."""
    is_later = rows.repeats_previous("user", "time")
    if not is_later.any():
        return rows
    shared = np.flatnonzero(is_later | np.roll(is_later, -1))
    alone = np.delete(np.arange(len(rows)), shared)
    rivals = rows.take(shared)
    apart = np.full(len(shared), np.inf)
    for step in (-1, 0) if len(alone) else ():
        beside = alone[(np.searchsorted(alone, shared) + step).clip(0, len(alone) - 1)]
        degrees = np.hypot(rows["lat"][beside] - rivals["lat"], rows["lon"][beside] - rivals["lon"])
        apart = np.where(rows["user"][beside] == rivals["user"], np.minimum(apart, degrees), apart)
    ranking = ("user", "time", "accuracy", "apart", "lat", "lon")
    order = rivals.assign(apart=apart, row=np.arange(len(shared))).sorted_by(*ranking)["row"]
    return rows.reordered(shared, order).set_aside(is_later, reasons.SAME_INSTANT)

"""The chance of any encounter at all in each slot of the week, which the paper leaves out."""

from dataclasses import dataclass

import numpy as np

from mobviz.core.clock import DAY_S, wall_seconds
from mobviz.core.dataset import Dataset
from mobviz.core.tables import Floats, Ints, ranges, to_seconds
from mobviz.prediction.models.base import Settings
from mobviz.prediction.records import Records

_INSTANT_S = 1e-3
_FIRST_MONDAY_S = 4 * DAY_S


@dataclass(frozen=True, eq=False)
class Attendance:
    """For each slot of the week, how often it was `observed`, and how often one `met` someone."""

    met: Ints
    observed: Ints
    weeks: int  # in which they were observed at all

    @property
    def chance(self) -> Floats:
        """NaN where the person was never observed."""
        return self.met / np.where(self.observed > 0, self.observed, np.nan)


def attendance(
    records: Records, settings: Settings, zone: str, seen: tuple[Floats, Floats] | None
) -> Attendance:
    """A slot counts as met if an encounter is in progress at any time in it.

    `seen` holds the starts and ends of the person's own records. Without it, they are taken to
    have been observed all through every week in which they met someone.
    """
    slots_a_week = 7 * settings.slots_a_day
    met = _slots_touched(records.start, records.end, zone, settings)
    if seen is None:
        weeks = np.unique(met // slots_a_week)
        observed = (weeks[:, None] * slots_a_week + np.arange(slots_a_week)).ravel()
    else:
        observed = np.union1d(met, _slots_touched(*seen, zone, settings))
    counts = (np.bincount(each % slots_a_week, minlength=slots_a_week) for each in (met, observed))
    return Attendance(next(counts), next(counts), len(np.unique(observed // slots_a_week)))


def observations(data: Dataset, user: str) -> tuple[Floats, Floats] | None:
    """When the dataset has any record of where the person was; None if it has only encounters."""
    visits = data.visits[data.visits["user"] == user]
    fixes = data.trace(user).seconds if user in data.tracked_users else np.empty(0)
    start, end = (np.concatenate([to_seconds(visits[edge]), fixes]) for edge in ("start", "end"))
    return (start, end) if len(start) else None


def _slots_touched(start: Floats, end: Floats, zone: str, settings: Settings) -> Ints:
    """Distinct slots, numbered from a Monday midnight. A span does not hold its own end."""
    slot_s = settings.slot.total_seconds()
    first, last = (
        ((wall_seconds(edge, zone) - _FIRST_MONDAY_S) // slot_s).astype(np.int64)
        for edge in (start, np.maximum(start, end - _INSTANT_S))
    )
    order = np.argsort(first)
    first, stop = first[order], np.maximum.accumulate(np.maximum(first, last)[order] + 1)
    first[1:] = np.maximum(first[1:], stop[:-1])
    return ranges(first, stop - first)

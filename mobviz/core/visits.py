"""Turn point records into visits, and join the visits that are really one."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

import numpy as np
import pandas as pd

from mobviz.core.errors import InputError
from mobviz.core.tables import MICROSECOND, Bools, Ints, changes, codes, from_micros, to_micros
from mobviz.runtime.kernels import kernel

VisitSource = Literal["sessions", "events", "sightings", "stays"]

_FEWEST_SIGHTINGS_EACH = 100
_SIGHTING_REPEAT = timedelta(minutes=15)


@dataclass(frozen=True, kw_only=True)
class VisitRules:
    """How visits are derived. None lets the data decide."""

    source: VisitSource | None = None
    event_window: timedelta = timedelta(seconds=900)
    sighting_silence: timedelta = timedelta(minutes=30)
    stay_radius_m: float = 100.0
    min_stay: timedelta | None = None
    max_gap: timedelta | None = None
    place_radius_m: float = 100.0

    def __post_init__(self) -> None:
        for name in ("stay_radius_m", "place_radius_m"):
            if not getattr(self, name) > 0:
                raise InputError(f"{name} must be positive, not {getattr(self, name)}.")
        for name in ("event_window", "sighting_silence", "min_stay", "max_gap"):
            span = getattr(self, name)
            if span is not None and not (isinstance(span, timedelta) and span >= timedelta(0)):
                raise InputError(f"{name} must be a timedelta of zero or more, not {span!r}.")


def join_overlaps(visits: pd.DataFrame) -> pd.DataFrame:
    """Join each user's overlapping visits to one place. Both are sorted by user and start."""
    user, place, start, end = _columns(visits)
    keep = np.ones(len(visits), dtype=bool)
    _join(user, place, start, end, np.full(len(visits["place"].cat.categories), -1), keep)
    rows = np.flatnonzero(keep)
    # Visits of one instant go by place, so that the order of a file's rows does not matter.
    follows = np.append(False, (np.diff(start[rows]) == 0) & (np.diff(user[rows]) == 0))
    tied = np.flatnonzero(follows | np.roll(follows, -1))
    rows[tied] = rows[tied][np.lexsort((place[rows[tied]], np.cumsum(~follows[tied])))]
    return _ending_at(visits, rows, end)


def smooth_ping_pong(visits: pd.DataFrame, longest: timedelta) -> pd.DataFrame:
    """Join a user's visits to one place across an absence of up to `longest`.

    A device hops between access points while its owner sits still, so visits elsewhere in that
    absence (the B of A-B-A) are absorbed. `visits` and the result are sorted by user and start.
    """
    (user, place, start, end), keep = _columns(visits), np.ones(len(visits), dtype=bool)
    _absorb(user, place, start, end, longest // MICROSECOND, keep)
    return _ending_at(visits, np.flatnonzero(keep), end)


def _columns(visits: pd.DataFrame) -> list[np.ndarray]:
    """Copies of user, place, start and end, always of the same types."""
    ids = [codes(visits[name]).astype(np.int32) for name in ("user", "place")]
    return ids + [to_micros(visits[name]).copy() for name in ("start", "end")]


def _ending_at(visits: pd.DataFrame, rows: Ints, end: Ints) -> pd.DataFrame:
    kept = visits[["user", "place", "start"]].iloc[rows].reset_index(drop=True)
    return kept.assign(end=from_micros(end[rows], visits["start"].dt.tz))


@kernel
def _join(user: Ints, place: Ints, start: Ints, end: Ints, latest: Ints, keep: Bools) -> None:
    """Extends `end` and clears `keep` in place, noting each place's `latest` visit."""
    for row in range(len(user)):
        before = latest[place[row]]
        if before >= 0 and user[before] == user[row] and start[row] <= end[before]:
            end[before], keep[row] = max(end[before], end[row]), False
        else:
            latest[place[row]] = row


@kernel
def _absorb(user: Ints, place: Ints, start: Ints, end: Ints, longest: int, keep: Bools) -> None:
    """Extends `end` and clears `keep` in place."""
    for visit in range(len(user)):
        if not keep[visit]:
            continue
        joined = visit
        for later in range(visit + 1, len(user)):
            if user[later] != user[visit] or start[later] > end[visit] + longest:
                break
            if keep[later] and place[later] == place[visit]:
                end[visit], keep[later] = max(end[visit], end[later]), False
                for hop in range(joined + 1, later):
                    if end[hop] - start[hop] <= longest and end[hop] <= end[visit]:
                        keep[hop] = False
                joined = later


def visits_from_events(events: pd.DataFrame, window: timedelta) -> pd.DataFrame:
    """Calls and check-ins: present from `window` before the event until `window` after its end."""
    duration = events["duration"].fillna(timedelta(0)) if "duration" in events else timedelta(0)
    time = events["time"]
    return join_overlaps(events.assign(start=time - window, end=time + duration + window))


def visits_from_sightings(events: pd.DataFrame, silence: timedelta) -> pd.DataFrame:
    """Repeated scans: a visit runs until the place changes or the scans fall silent."""
    opens = _opens_run(events, silence)
    visits = events.loc[opens, ["user", "place", "time"]].reset_index(drop=True)
    last = events["time"].array[np.roll(opens, -1)]
    return visits.rename(columns={"time": "start"}).assign(end=last)


def are_sightings(events: pd.DataFrame) -> bool:
    """Whether the events are a scanner's: many per person, mostly repeating the one before."""
    if "duration" in events or "other" in events:
        return False
    if len(events) < _FEWEST_SIGHTINGS_EACH * events["user"].nunique():
        return False
    return bool(_opens_run(events, _SIGHTING_REPEAT).mean() < 0.5)


def _opens_run(events: pd.DataFrame, silence: timedelta) -> Bools:
    opens = changes(codes(events["user"])) | changes(codes(events["place"]))
    opens[1:] |= np.diff(to_micros(events["time"])) > silence // MICROSECOND
    return opens

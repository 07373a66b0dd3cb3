"""Turn point records into visits."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

import numpy as np
import pandas as pd

from mobviz.errors import InputError
from mobviz.tables import Bools, codes, from_micros, to_micros

VisitSource = Literal["sessions", "events", "sightings", "stays"]

_MICROSECOND = timedelta(microseconds=1)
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
    """Join each user's overlapping visits to one place. Sorted by user and start."""
    visits = visits.iloc[
        np.lexsort((to_micros(visits["start"]), codes(visits["place"]), codes(visits["user"])))
    ]
    opens = _changes(visits, "user") | _changes(visits, "place")
    reach = pd.Series(to_micros(visits["end"])).groupby(np.cumsum(opens)).cummax().to_numpy()
    opens[1:] |= to_micros(visits["start"])[1:] > reach[:-1]
    joined = _collapse_runs(visits, opens, reach)
    order = np.lexsort((to_micros(joined["start"]), codes(joined["user"])))
    return joined.iloc[order].reset_index(drop=True)


def visits_from_events(events: pd.DataFrame, window: timedelta) -> pd.DataFrame:
    """Calls and check-ins: present from `window` before the event until `window` after its end."""
    duration = events["duration"].fillna(timedelta(0)) if "duration" in events else timedelta(0)
    time = events["time"]
    return join_overlaps(events.assign(start=time - window, end=time + duration + window))


def visits_from_sightings(events: pd.DataFrame, silence: timedelta) -> pd.DataFrame:
    """Repeated scans: a visit runs until the place changes or the scans fall silent."""
    opens = _opens_run(events, silence)
    return _collapse_runs(events.assign(start=events["time"]), opens, to_micros(events["time"]))


def are_sightings(events: pd.DataFrame) -> bool:
    """Whether the events are a scanner's: many per person, mostly repeating the one before."""
    if "duration" in events or "other" in events:
        return False
    if len(events) < _FEWEST_SIGHTINGS_EACH * events["user"].nunique():
        return False
    return bool(_opens_run(events, _SIGHTING_REPEAT).mean() < 0.5)


def _changes(table: pd.DataFrame, id_column: str) -> Bools:
    return np.diff(codes(table[id_column]), prepend=-1) != 0


def _opens_run(events: pd.DataFrame, silence: timedelta) -> Bools:
    opens = _changes(events, "user") | _changes(events, "place")
    opens[1:] |= np.diff(to_micros(events["time"])) > silence // _MICROSECOND
    return opens


def _collapse_runs(rows: pd.DataFrame, opens: Bools, end_micros: np.ndarray) -> pd.DataFrame:
    visits = rows.loc[opens, ["user", "place", "start"]].reset_index(drop=True)
    return visits.assign(end=from_micros(end_micros[np.roll(opens, -1)], visits["start"].dt.tz))

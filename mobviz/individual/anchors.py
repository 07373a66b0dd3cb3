"""Likely home and work, or why the record supports none."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mobviz.core import phrases
from mobviz.core.clock import HOUR_S, weekday
from mobviz.core.tables import Bools, Ints
from mobviz.individual.hours import Hours
from mobviz.individual.record import Record, cut_spans

_FEWEST_DAYS = 3
_LEAST_STOPPED = 2 / 3  # people travel a few hours a day; taxis, ferries and herds far longer
_LEAST_SHARE_OF_DAYS = 0.2  # of all recorded days, so that a few late outings make no home


@dataclass(frozen=True)
class Anchor:
    """`evidence` is a sentence: for `place`, or against any if that is None."""

    place: str | None
    evidence: str


@dataclass(frozen=True)
class _Window:
    name: str
    occasion: str
    holds: Callable[[Ints], Bools]
    least_share: float
    day_starts_at: int = 0


_NIGHT = _Window(
    "night time (22:00 to 07:00)", "night", lambda hour: (hour + 2) % 24 < 9, 1 / 2, 12
)
_WORKING = _Window(
    "working time (Monday to Friday, 09:00 to 17:00)",
    "weekday",
    lambda hour: ((hour - 9) % 24 < 8) & (weekday(HOUR_S * hour.astype(float)) <= 5),
    1 / 3,
)


@dataclass(frozen=True)
class _Candidate:
    """The place with the most time in a window."""

    code: int
    share: float  # of the observed time in the window
    occasions: int


def find_anchors(record: Record, hours: Hours) -> tuple[Anchor, Anchor]:
    """Home is where the nights are spent; work is another place that fills working time."""
    _, hour, opens, closes = cut_spans(*record.observed, HOUR_S)
    observed_s, days = closes - opens, len(np.unique(hour // 24))
    if hours.seconds.sum() < _LEAST_STOPPED * observed_s.sum():
        moving = f"They are on the move {1 - hours.seconds.sum() / observed_s.sum():.0%}"
        neither = Anchor(None, f"{moving} of the observed time, too much for a daily routine.")
        return neither, neither

    def likeliest(window: _Window, but: int = -1) -> _Candidate | None:
        inside = window.holds(hours.hour)
        if not (eligible := inside & (hours.place != but)).any():
            return None
        places, each = np.unique(hours.place[eligible], return_inverse=True)
        seconds = np.bincount(each, hours.seconds[eligible])
        best = int(places[seconds.argmax()])
        whole_s = max(observed_s[window.holds(hour)].sum(), hours.seconds[inside].sum())
        there = hours.hour[inside & (hours.place == best)] - window.day_starts_at
        return _Candidate(best, seconds.max() / whole_s, len(np.unique(there // 24)))

    night = likeliest(_NIGHT)
    sleeps_at = night.code if night and night.occasions >= _FEWEST_DAYS else -1
    home = _verdict(record, _NIGHT, night, days)
    if home.place and _returns(record, sleeps_at) < _FEWEST_DAYS:
        home = Anchor(None, f"They hardly ever leave {home.place} and come back.")
    return home, _verdict(record, _WORKING, likeliest(_WORKING, but=sleeps_at), days)


def _verdict(record: Record, window: _Window, best: _Candidate | None, days: int) -> Anchor:
    if best is None:
        return Anchor(None, f"No place qualifies in {window.name}.")
    place, seen = str(record.place_ids[best.code]), phrases.count(best.occasions, window.occasion)
    share = f"{best.share:.0%} of their observed {window.name}"
    if best.share < window.least_share:
        return Anchor(None, f"The likeliest place, {place}, holds only {share}.")
    if best.occasions < max(_FEWEST_DAYS, _LEAST_SHARE_OF_DAYS * days):
        return Anchor(None, f"They were at the likeliest place, {place}, on only {seen}.")
    return Anchor(place, f"{place} holds {share}, on {seen}.")


def _returns(record: Record, place: int) -> int:
    """How many visits to the place follow another place, or an hour or more away."""
    away_s = record.start[1:] - record.end[:-1]
    arrives = (record.place[:-1] != place) | (away_s >= HOUR_S)
    return int((arrives & (record.place[1:] == place)).sum())

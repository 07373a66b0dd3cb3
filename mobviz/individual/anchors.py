"""Likely home and work, or why the record supports none."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from mobviz.core import phrases
from mobviz.core.clock import HOUR_S, weekday
from mobviz.core.grid import cut_spans
from mobviz.core.tables import Bools, Floats, Ints
from mobviz.individual.record import Record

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


class _Candidate(NamedTuple):
    """The place with the most of someone's time in a window. Its code is -1 if there is none."""

    code: int
    share: float  # of the observed time in the window
    occasions: int


def time_by_hour(record: Record) -> pd.DataFrame:
    """owner, hour, place, seconds: the visits by local hour since 1970, in that order."""
    visit, hour, opens, closes = cut_spans(*record.on_the_clock[1:], HOUR_S)
    seconds = np.maximum(closes - opens, 1.0)  # an instant still counts
    pieces = {"owner": record.owner[visit], "hour": hour, "place": record.place[visit]}
    return pd.DataFrame(pieces | {"seconds": seconds}).groupby([*pieces], as_index=False).sum()


def find_anchors(record: Record, hours: pd.DataFrame) -> list[tuple[Anchor, Anchor]]:
    """For each individual: home is where nights are spent, work another place in working time."""
    owners, (owner, start, end) = len(record.users), record.observed
    span, hour, opens, closes = cut_spans(start, end, HOUR_S)
    observed = pd.DataFrame({"owner": owner[span], "hour": hour, "seconds": closes - opens})

    def seconds(rows: pd.DataFrame) -> Floats:
        return np.bincount(rows["owner"], rows["seconds"], owners).astype(float)

    def days(rows: pd.DataFrame, starting_at: int = 0) -> Ints:
        dated = pd.DataFrame({"owner": rows["owner"], "day": (rows["hour"] - starting_at) // 24})
        return np.bincount(dated.drop_duplicates()["owner"], minlength=owners)

    def likeliest(window: _Window, but: Ints) -> tuple[Ints, Floats, Ints]:
        inside = hours[window.holds(hours["hour"].to_numpy())]
        eligible = inside[inside["place"] != but[inside["owner"]]]
        totals = eligible.groupby(["owner", "place"], as_index=False)["seconds"].sum()
        best = totals.loc[totals.groupby("owner")["seconds"].idxmax()]
        code = np.full(owners, -1)
        code[best["owner"]] = best["place"]
        whole_s = np.maximum(seconds(observed[window.holds(hour)]), seconds(inside))
        there = inside[inside["place"] == code[inside["owner"]]]
        return code, seconds(best) / np.maximum(whole_s, 1), days(there, window.day_starts_at)

    nights = likeliest(_NIGHT, but=np.full(owners, -1))
    sleeps_at = np.where(nights[2] >= _FEWEST_DAYS, nights[0], -1)
    weekdays = likeliest(_WORKING, but=sleeps_at)
    stopped_s, observed_s = seconds(hours), seconds(observed)

    def judge(
        night: _Candidate, day: _Candidate, stopped: float, seen: float, dates: int, returns: int
    ) -> tuple[Anchor, Anchor]:
        if stopped < _LEAST_STOPPED * seen:
            moving = f"They are on the move {1 - stopped / seen:.0%} of the observed time"
            return (Anchor(None, f"{moving}, too much for a daily routine."),) * 2
        home = _verdict(record, _NIGHT, night, dates)
        if home.place and returns < _FEWEST_DAYS:
            home = Anchor(None, f"They hardly ever leave {home.place} and come back.")
        return home, _verdict(record, _WORKING, day, dates)

    candidates = (map(_Candidate, *(each.tolist() for each in at)) for at in (nights, weekdays))
    totals = stopped_s, observed_s, days(observed), _returns(record, sleeps_at)
    return list(map(judge, *candidates, *(each.tolist() for each in totals)))


def _verdict(record: Record, window: _Window, best: _Candidate, days: int) -> Anchor:
    if best.code < 0:
        return Anchor(None, f"No place qualifies in {window.name}.")
    place, seen = str(record.place_ids[best.code]), phrases.count(best.occasions, window.occasion)
    share = f"{best.share:.0%} of their observed {window.name}"
    if best.share < window.least_share:
        return Anchor(None, f"The likeliest place, {place}, holds only {share}.")
    if best.occasions < max(_FEWEST_DAYS, _LEAST_SHARE_OF_DAYS * days):
        return Anchor(None, f"They were at the likeliest place, {place}, on only {seen}.")
    return Anchor(place, f"{place} holds {share}, on {seen}.")


def _returns(record: Record, places: Ints) -> Ints:
    """How many of each owner's visits to their place follow another place, or an hour away."""
    is_there, owner = record.place == places[record.owner], record.owner[1:]
    arrives = ~is_there[:-1] | (record.start[1:] - record.end[:-1] >= HOUR_S)
    returns = arrives & is_there[1:] & (owner == record.owner[:-1])
    return np.bincount(owner[returns], minlength=len(places))

"""Judge a column by its values, where its name says nothing or it has none."""

from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow as pa

from mobviz.readers.values import Column, is_missing, matches, plain_numbers, tidy
from mobviz.readers.values.positions import PAIR_OF_DEGREES
from mobviz.readers.values.times import to_times
from mobviz.readers.vocabulary import Roles, has_word, meaning, role_of, words

_ROWS_JUDGED = 200
# The first that most of a column's values fit.
_SHAPES = {
    "point": rf"(?i)^(SRID=\d+;)?POINT ?Z?M? ?\(|{PAIR_OF_DEGREES}",
    "clock": r"(?i)^\d\d?:\d\d[\d:.]*( ?[ap]\.?m\.?)?$",
    "date": r"^\d{1,4}([-/.]\w{1,9}[-/.]| [A-Za-z]{3,9} )\d{2,4}$|^\d{4}[-/.]\d\d?[-/.]\d$",
    "time": r"\d[-/. ]\w+[-/., ]+\d+.{1,3}\d:\d\d|^(19|20)\d{6}T\d{4}",
    "epoch": r"^(1\d|[89])\d{8}(\d{3}){0,3}([.,]\d+)?$|^1([., ]\d{3}){3}$|^1\.\d+[eE]\+?0?9$",
    "decimal": r"^[+-]?\d+[.,]\d+$",
    "integer": r"^[+-]?\d+$",
    "text": r".",
}
_FEWEST_READINGS = 3


def shape(column: Column) -> str:
    """One of `_SHAPES`, or "blank"."""
    text = tidy(column[:_ROWS_JUDGED])
    text = text.filter(~is_missing(text))
    return next(
        (name for name, pattern in _SHAPES.items() if matches(text, pattern).sum() > len(text) / 2),
        "blank",
    )


def shaped(cells: pa.Table, names: list[str], *shapes: str) -> list[str]:
    return [name for name in names if shape(cells[name]) in shapes]


def has_times(cells: pa.Table) -> bool:
    return bool(shaped(cells, cells.column_names, "time", "date", "epoch"))


def advances(column: Column) -> bool:
    """Whether its numbers run as a clock does, and do not merely count the rows."""
    steps = np.diff(plain_numbers(tidy(column[:_ROWS_JUDGED])))
    return bool((steps > 0).any() and (steps >= 0).mean() >= 0.9 and (steps != 1).any())


def lacking_roles(cells: pa.Table, found: Roles) -> Roles:
    """The roles that a table lacks and that just one of its other columns can play."""
    free = [name for name in cells.column_names if not meaning(name) and name not in found.values()]
    if not free:
        return {}
    more = _time(cells, free, found) | _position(cells, free, found)
    roles = (found | more).keys()
    if roles & {"time", "start"} and roles.isdisjoint(("lat", "point", "user_b", "other")):
        more |= _pair(cells, [name for name in free if name not in more.values()], found)
    return more


def readings_without_header(cells: pa.Table) -> Roles:
    """A clock and two ids, or two ids, a clock and perhaps an end: how contacts are logged."""
    names = cells.column_names
    if min(cells.shape) < _FEWEST_READINGS:
        return {}
    for clock, ids in ((names[0], names[1:3]), (names[2], names[:2])):
        is_clock = shape(cells[clock]) in ("time", "epoch") or advances(cells[clock])
        if is_clock and (pair := _pair(cells, ids, {})):
            has_end = clock == names[2] and names[3:] and _ends(cells[clock], cells[3])
            return {"time": clock, **pair} | ({"end": names[3]} if has_end else {})
    return {}


def _ends(start: Column, column: Column) -> bool:
    """Whether the column varies as the starts do and never comes before them."""
    if shape(column) != shape(start):
        return False
    first, last = (to_times(each, "dmy").micros for each in (start, column))
    return bool((last >= first).all() and len(set(last)) > len(set(first)) / 2)


def _time(cells: pa.Table, free: list[str], found: Roles) -> Roles:
    def only(role: str, *shapes: str) -> Roles:
        names = shaped(cells, free, *shapes)
        return {role: names[0]} if len(names) == 1 else {}

    if named := found.get("time") or found.get("start"):
        own = shape(cells[named])
        if own in ("integer", "decimal") and "time" in found and not advances(cells[named]):
            return only("time", "time")  # a collar's FixTime is how long the fix took
        return only("date", "date") if own == "clock" and "date" not in found else {}
    if "date" in found and shape(cells[found["date"]]) in ("time", "epoch"):
        return {}
    if shaped(cells, free, "time"):
        return only("time", "time")
    if day := {} if "date" in found else only("date", "date"):
        return day | only("time", "clock")
    free = [name for name in free if "time" in words(name) or shape(cells[name]) != "integer"]
    has_day = "date" in found and shape(cells[found["date"]]) == "date"
    return only("time", "clock") if has_day else only("time", "epoch") or only("time", "integer")


def _position(cells: pa.Table, free: list[str], found: Roles) -> Roles:
    """Points, or names such as `Collar Latitude`, where there is just one of each."""
    if not found.keys().isdisjoint(("lat", "lon", "point")):
        return {}
    if len(points := shaped(cells, free, "point")) == 1:
        return {"point": points[0]}
    north = [name for name in free if has_word(name, "lat|latitude")]
    east = [name for name in free if has_word(name, "lon|lng|long|longitude")]
    return {"lat": north[0], "lon": east[0]} if len(north) == len(east) == 1 else {}


def _pair(cells: pa.Table, free: list[str], found: Roles) -> Roles:
    """Two columns that draw on one set of ids and never agree."""
    named = found.get("user") or found.get("user_a")
    labels = shaped(cells, free, "integer", "text")
    unknown = [name for name in labels if "place" not in map(role_of, words(name))]
    ids = {name: np.asarray(tidy(cells[name])) for name in filter(None, (named, *unknown))}
    pairs = [
        {"user_a": first, "user_b": second}
        for first, second in combinations(ids, 2)
        if named in (None, first) and _are_partners(ids[first], ids[second])
    ]
    return pairs[0] if len(pairs) == 1 else {}


def _are_partners(first: np.ndarray, second: np.ndarray) -> bool:
    one, other = pd.Series(first).value_counts(), pd.Series(second).value_counts()
    shared = one.index.intersection(other.index)
    if len(shared) < max(len(one), len(other)) / 4 or (first == second).any():
        return False
    # Individuals and rooms may both be numbered from 1, but then some rows would agree by chance.
    numbers = plain_numbers(pa.array(first)), plain_numbers(pa.array(second))
    by_chance = (one[shared] * other[shared]).sum() / len(first)
    return bool(by_chance >= 3 or not (numbers[0] >= numbers[1]).any())

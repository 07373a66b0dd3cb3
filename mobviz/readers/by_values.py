"""Judge a column by its values, where its name says nothing or it has none."""

from itertools import combinations

import numpy as np
import pyarrow as pa

from mobviz.readers.values.numbers import plain_numbers
from mobviz.readers.values.text import Column, is_missing, matches, tidy
from mobviz.readers.vocabulary import Roles, meaning, words

_ROWS_JUDGED = 200
# The first that most of a column's values fit.
_SHAPES = {
    "point": r"(?i)^(SRID=\d+;)?POINT ?Z?M? ?\(",
    "clock": r"(?i)^\d\d?:\d\d[\d:.]*( ?[ap]\.?m\.?)?$",
    "date": r"^\d{1,4}([-/.]\w{1,9}[-/.]| [A-Za-z]{3,9} )\d{2,4}$|^\d{4}[-/.]\d\d?[-/.]\d$",
    "time": r"\d[-/. ]\w+[-/., ]+\d+.{1,3}\d:\d\d|^(19|20)\d{6}T\d{4}",
    "epoch": r"^(1\d|[89])\d{8}(\d{3}){0,3}([.,]\d+)?$",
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


def lacking_roles(cells: pa.Table, found: Roles) -> Roles:
    """The roles that a table lacks and that just one of its other columns can play."""
    free = [name for name in cells.column_names if not meaning(name) and name not in found.values()]
    if not free:
        return {}
    more = _time(cells, free, found) | _position(cells, free, found)
    if (found | more).keys().isdisjoint(("lat", "point", "user_b", "other")):
        more |= _pair(cells, [name for name in free if name not in more.values()], found)
    return more


def readings_without_header(cells: pa.Table) -> Roles:
    """A clock that only advances, then two ids: how proximity sensors are logged."""
    names = cells.column_names
    if min(cells.shape) < _FEWEST_READINGS or shape(cells[0]) not in ("integer", "epoch", "time"):
        return {}
    steps = np.diff(plain_numbers(tidy(cells[0][:_ROWS_JUDGED])))
    counts_rows = (steps == 1).all()
    pair = {} if counts_rows or (steps < 0).any() else _pair(cells, names[1:3], {})
    return {"time": names[0], **pair} if pair else {}


def _time(cells: pa.Table, free: list[str], found: Roles) -> Roles:
    def only(role: str, *shapes: str) -> Roles:
        names = shaped(cells, free, *shapes)
        return {role: names[0]} if len(names) == 1 else {}

    if named := found.get("time") or found.get("start"):
        return (
            only("date", "date") if "date" not in found and shape(cells[named]) == "clock" else {}
        )
    if "date" in found:
        return only("time", "clock") if shape(cells[found["date"]]) == "date" else {}
    if shaped(cells, free, "time"):
        return only("time", "time")
    if day := only("date", "date"):
        return day | only("time", "clock")
    return only("time", "epoch")


def _position(cells: pa.Table, free: list[str], found: Roles) -> Roles:
    """Points, or names such as `Collar Latitude`, where there is just one of each."""
    if not found.keys().isdisjoint(("lat", "lon", "point")):
        return {}
    if len(points := shaped(cells, free, "point")) == 1:
        return {"point": points[0]}
    north, east = (
        [name for name in free if not spellings.isdisjoint(words(name))]
        for spellings in ({"lat", "latitude"}, {"lon", "lng", "long", "longitude"})
    )
    return {"lat": north[0], "lon": east[0]} if len(north) == len(east) == 1 else {}


def _pair(cells: pa.Table, free: list[str], found: Roles) -> Roles:
    """Two columns that draw on one set of ids and never agree."""
    named = found.get("user") or found.get("user_a")
    unknown = [
        name
        for name in shaped(cells, free, "integer", "text")
        if all((meaning(word) or [""])[0] != "place" for word in words(name))
    ]
    ids = {name: np.asarray(tidy(cells[name])) for name in filter(None, (named, *unknown))}
    pairs = [
        {"user_a": first, "user_b": second}
        for first, second in combinations(ids, 2)
        if named in (None, first) and _are_partners(ids[first], ids[second])
    ]
    return pairs[0] if len(pairs) == 1 else {}


def _are_partners(first: np.ndarray, second: np.ndarray) -> bool:
    one, other = set(first), set(second)
    is_one_set = len(one & other) >= min(len(one), len(other)) / 4
    return is_one_set and (first == second).mean() < 0.01

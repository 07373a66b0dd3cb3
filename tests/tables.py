"""Tiny tables that can be checked by eye. Times are minutes after a Monday midnight, UTC."""

import pandas as pd

from mobviz.core.geodesy import METRES_PER_DEGREE
from mobviz.core.tables import as_ids

MONDAY = pd.Timestamp("2024-01-01", tz="UTC")


def at(minutes):
    return MONDAY + pd.to_timedelta(minutes, unit="min")


def table(rows, columns):
    frame = pd.DataFrame(rows, columns=columns.split())
    for name in frame.columns.intersection(["user", "place"]):
        frame[name] = as_ids(frame[name])
    for name in frame.columns.intersection(["time", "start", "end"]):
        frame[name] = at(frame[name]).dt.as_unit("us")
    return frame


def fixes(rows):
    """Rows of (user, minute, metres north of latitude 10)."""
    frame = table(rows, "user time north")
    return frame.assign(lat=10 + frame.pop("north") / METRES_PER_DEGREE, lon=20.0)


def minutes(times):
    return list((times - MONDAY) / pd.Timedelta(minutes=1))


def spans(visits):
    return list(zip(minutes(visits["start"]), minutes(visits["end"]), strict=True))

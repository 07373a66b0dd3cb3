"""Slow, obvious versions of the kernels, and small inputs."""

from itertools import combinations

import numpy as np

from mobviz.core.dataset import Dataset
from mobviz.core.geodesy import distance_m
from tests.tables import minutes, table

DAY, WEEK = 1_440, 10_080


def sessions(rows, **options):
    """Rows of (user, place, start minute, end minute)."""
    ordered = sorted(rows, key=lambda row: (row[0], row[2]))
    return Dataset(sessions=table(ordered, "user place start end"), **options)


def meetings(rows):
    """Rows of (user_a, user_b, place, start minute, end minute), with plain text ids."""
    return table(rows, "user_a user_b place start end").astype({"place": str})


def as_rows(events):
    ids = (events[name].astype(str) for name in ("user_a", "user_b", "place"))
    return sorted(zip(*ids, minutes(events["start"]), minutes(events["end"]), strict=True))


def overlaps(visits):
    edges = minutes(visits["start"]), minutes(visits["end"])
    rows = sorted(zip(visits["user"], visits["place"], *edges, strict=True))
    return sorted(
        (a[0], b[0], a[1], max(a[2], b[2]), min(a[3], b[3]))
        for a, b in combinations(rows, 2)
        if a[0] != b[0] and a[1] == b[1] and max(a[2], b[2]) < min(a[3], b[3])
    )


def position(trace, second, tolerance_s):
    for row in range(len(trace) - 1):
        before, after = trace.seconds[row : row + 2]
        if before <= second <= after and after - before <= 2 * tolerance_s:
            share = (second - before) / (after - before)
            return [(1 - share) * v[row] + share * v[row + 1] for v in (trace.lat, trace.lon)]
    return None


def close_runs(data, within_m, tolerance_s, step_s):
    """(user_a, user_b, first second, last second) for people who never stop."""
    runs = []
    for a, b in combinations(map(data.trace, data.users), 2):
        close = []
        for tick in range(int(a.seconds[0] // step_s), int(a.seconds[-1] // step_s) + 1):
            here, there = (position(each, tick * step_s, tolerance_s) for each in (a, b))
            if here and there and distance_m(*here, *there) <= within_m:
                close.append(tick)
        for run in np.split(close, np.flatnonzero(np.diff(close) > 1) + 1):
            if len(run) > 1:
                runs.append((a.user, b.user, run[0] * step_s, run[-1] * step_s))
    return sorted(runs)

"""Slow, obvious versions of the kernels, and small inputs."""

from itertools import combinations

from mobviz.core.dataset import Dataset
from mobviz.core.tables import as_ids, missing_ids
from tests.tables import minutes, table

DAY, WEEK = 1_440, 10_080


def sessions(rows, **options):
    """Rows of (user, place, start minute, end minute)."""
    ordered = sorted(rows, key=lambda row: (row[0], row[2]))
    return Dataset(sessions=table(ordered, "user place start end"), **options)


def random_visits(rng, places="WXYZ"):
    """Short visits of a dozen individuals, who are at times logged at two places at once."""
    users, starts = "abcdefghijkl" * 5, rng.integers(0, 280, 60)
    ends = starts + rng.integers(1, 50, 60)
    return sessions(zip(users, rng.choice([*places], 60).tolist(), starts, ends, strict=True))


def contacts(rows, **options):
    """Rows of (user_a, user_b, start minute, end minute), without places."""
    listed = table(rows, "user_a user_b start end")
    ids = {side: as_ids(listed[side]) for side in ("user_a", "user_b")}
    return Dataset(encounters=listed.assign(**ids, place=missing_ids(len(listed))), **options)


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

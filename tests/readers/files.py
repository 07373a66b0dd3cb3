"""Small files held in memory, and the checks that every loaded dataset must pass."""

import zipfile
from io import BytesIO

import pandas as pd

import mobviz

TABLES = ("fixes", "sessions", "events", "encounters", "ties", "listed_places")
FIXES = """user,time,lat,lon
anna,2024-03-15 10:00:00,40.7128,-74.006
anna,2024-03-15 10:05:00,40.7138,-74.007
Zoë,2024-03-16 14:00:00,40.7228,-74.016
Zoë,2024-03-16 14:10:00,40.7238,-74.0171
"""


def read(files, **choices):
    """Load one file's content, or a mapping from names to contents."""
    named = files if isinstance(files, dict) else {"data.csv": files}
    encoded = {
        name: each.encode() if isinstance(each, str) else each for name, each in named.items()
    }
    data = mobviz.load(encoded, **choices)
    report = data.report
    assert report.rows_read == report.rows_kept + len(report.set_aside)
    assert not data.fixes.duplicated(["user", "time"]).any()
    assert data.fixes.equals(data.fixes.sort_values(["user", "time"]))
    return data


def at_times(*times, lat=52.5, lon=13.4, **choices):
    """One person's fixes at these times, a few metres apart."""
    rows = [f"a;{time};{lat + number / 1e4};{lon}" for number, time in enumerate(times)]
    return read("\n".join(["user;time;lat;lon", *rows]), **choices)


def along(positions, every_s=60, **choices):
    """One person's fixes at these positions, at one interval or at a list of seconds."""
    seconds = every_s if isinstance(every_s, list) else range(0, every_s * len(positions), every_s)
    rows = [
        f"a,{1_700_000_000 + at},{lat},{lon}"
        for at, (lat, lon) in zip(seconds, positions, strict=True)
    ]
    return read("\n".join(["user,time,lat,lon", *rows]), **choices)


def utc(times):
    return list(times.dt.tz_convert("UTC").dt.strftime("%Y-%m-%d %H:%M:%S"))


def rows(table, *columns):
    return [tuple(row) for row in table[list(columns)].itertuples(index=False)]


def zipped(files):
    archive = BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        for name, content in files.items():
            writer.writestr(name, content)
    return archive.getvalue()


def assert_same(data, expected):
    assert data.timezone == expected.timezone
    for table in TABLES:
        pd.testing.assert_frame_equal(getattr(data, table), getattr(expected, table))

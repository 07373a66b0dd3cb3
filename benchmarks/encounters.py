"""Extraction against DuckDB: python -m benchmarks.encounters [--people N --places N --weeks N]."""

import argparse
from functools import partial

import duckdb
import pandas as pd

from benchmarks.timing import best_time, report
from mobviz import Dataset, find_encounters
from mobviz.encounters.extraction import PING_PONG, WIFI_MIN_VISIT
from mobviz.encounters.smoothing import smooth_ping_pong
from mobviz.synthetic import campus
from mobviz.tables import codes, to_micros

# Joined on place alone, DuckDB compares all pairs of visits there. Day buckets are its best case.
INTERVAL_JOIN = """
CREATE OR REPLACE TABLE met AS
WITH by_day AS (
    SELECT *, unnest(range(t0 // 86400000000, t1 // 86400000000 + 1)) AS day FROM visits
)
SELECT a.who AS user_a, b.who AS user_b, a.place, greatest(a.t0, b.t0), least(a.t1, b.t1)
FROM by_day a JOIN by_day b
  ON a.place = b.place AND a.day = b.day AND a.who < b.who AND a.t0 < b.t1 AND b.t0 < a.t1
WHERE greatest(a.t0, b.t0) // 86400000000 = a.day
"""


def campus_arguments(description: str | None) -> argparse.ArgumentParser:
    """By default, the size of the second paper's WiFi data."""
    parser = argparse.ArgumentParser(description=description)
    for name, size in (("people", 14_000), ("places", 900), ("weeks", 17)):
        parser.add_argument(f"--{name}", type=int, default=size)
    return parser


def main() -> None:
    logged = campus(**vars(campus_arguments(__doc__).parse_args())).data
    visits = smooth_ping_pong(logged.visits, PING_PONG)
    visits = visits[visits["end"] - visits["start"] >= WIFI_MIN_VISIT]
    extract = partial(find_encounters, Dataset(sessions=visits), smooth=False)

    database = duckdb.connect()
    ids = {"who": codes(visits["user"]), "place": codes(visits["place"])}
    times = {"t0": to_micros(visits["start"]), "t1": to_micros(visits["end"])}
    database.from_df(pd.DataFrame(ids | times)).create("visits")
    peer_s = best_time(lambda: database.execute(INTERVAL_JOIN), repeats=2)
    count = len(extract())
    assert database.sql("SELECT count(*) FROM met").fetchall() == [(count,)]
    database.close()

    report(f"{count:,} encounters of {len(visits):,} visits", best_time(extract), "DuckDB", peer_s)
    report("The same with smoothing, from the log", best_time(lambda: find_encounters(logged)))


if __name__ == "__main__":
    main()

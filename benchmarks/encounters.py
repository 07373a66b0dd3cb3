"""Extraction against an interval join in DuckDB, and encounters from logs and from fixes."""

from dataclasses import replace
from datetime import timedelta
from functools import partial
from types import ModuleType

import pandas as pd

import mobviz
from benchmarks.inputs import Inputs, afresh, described
from benchmarks.timing import Peer, Work, compare, start_table
from mobviz.core.tables import codes, to_micros
from mobviz.core.visits import smooth_ping_pong
from mobviz.encounters.extraction import PING_PONG, WIFI_MIN_VISIT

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


def run(inputs: Inputs) -> None:
    start_table()
    for logged in (mobviz.load_sample("campus"), inputs.campus):
        size = described(logged, "WiFi users")
        visits = smooth_ping_pong(logged.visits, PING_PONG)
        visits = visits[visits["end"] - visits["start"] >= WIFI_MIN_VISIT]
        extract = partial(_encounters, mobviz.Dataset(sessions=visits), smooth=False)
        count = len(extract())
        join = Peer("duckdb", partial(duckdbs, visits, count), "interval join")
        compare(f"{count:,} encounters of {len(visits):,} visits", size, extract, join)
        compare("The same from the log, with smoothing", size, partial(_encounters, logged))
        _questions(logged, size)
    for data, who in ((inputs.students, "students"), (inputs.taxis, "taxis")):
        size = described(data, who)
        compare("`find_encounters`, with stays", size, partial(_encounters, data))
        compare(
            "`find_moving_together`",
            size,
            lambda data=data: mobviz.find_moving_together(afresh(data)),
        )


def _questions(logged: mobviz.Dataset, size: str) -> None:
    """Each from visits that are already indexed, as on the page. A window has its own index."""
    teams = pd.DataFrame({"user": logged.users, "team": [user[-1] for user in logged.users]})
    data, user = replace(logged, attributes=teams), logged.users[0]
    start = data.sessions["start"].min() + timedelta(days=14)
    trace = partial(mobviz.trace_contacts, data, user, start=start, end=start + timedelta(days=5))
    compare("`summarise_encounters`", size, partial(mobviz.summarise_encounters, data))
    compare("`mixing_matrix`", size, partial(mobviz.mixing_matrix, data, "team"))
    compare("`contact_network`", size, partial(mobviz.contact_network, data))
    compare("`trace_contacts`, five days", size, trace)
    compare("The same with contacts of contacts", size, partial(trace, indirect=True))


def _encounters(data: mobviz.Dataset, **rules: bool) -> pd.DataFrame:
    return mobviz.find_encounters(afresh(data), **rules)


def duckdbs(visits: pd.DataFrame, count: int, duckdb: ModuleType) -> Work:
    database = duckdb.connect()
    ids = {"who": codes(visits["user"]), "place": codes(visits["place"])}
    times = {"t0": to_micros(visits["start"]), "t1": to_micros(visits["end"])}
    database.from_df(pd.DataFrame(ids | times)).create("visits")

    def join() -> None:
        assert database.execute(INTERVAL_JOIN).fetchall() == [(count,)], "the two differ"

    return join

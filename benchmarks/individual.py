"""Each person's measures, and two of them against fastmob."""

from functools import partial
from types import ModuleType

import numpy as np
import pandas as pd

import mobviz
from benchmarks.inputs import Inputs, afresh, described
from benchmarks.stays import for_fastmob
from benchmarks.timing import Peer, Work, compare, start_table
from mobviz.core.tables import codes, rows_by_id
from mobviz.individual.movement import steps_and_gyration
from mobviz.individual.predictability import lempel_ziv_bits
from mobviz.runtime.parallel import thread_map

WIFI_SAMPLE = 1_000


def run(inputs: Inputs) -> None:
    start_table()
    some = inputs.campus.select(inputs.campus.users[:WIFI_SAMPLE])
    for data, who in ((inputs.students, "students"), (inputs.taxis, "taxis"), (some, "WiFi users")):
        size = described(data, who)
        compare(
            "`measure_individuals`",
            size,
            lambda data=data: mobviz.measure_individuals(afresh(data)),
        )
        if len(data.fixes):
            peer = Peer("fastmob", partial(fastmobs_ranges, data.fixes))
            compare("Gyration and distance", size, partial(ranges, data.fixes), peer)
        peer = Peer("fastmob", partial(fastmobs_entropies, data.visits))
        compare("Entropy of the visits", size, partial(entropies, data.visits), peer)


def ranges(fixes: pd.DataFrame) -> list[tuple[float, float]]:
    lat, lon = fixes["lat"].to_numpy(), fixes["lon"].to_numpy()

    def of(rows: slice) -> tuple[float, float]:
        owner = np.zeros(rows.stop - rows.start, np.int64)
        steps_m, (gyration_m,) = steps_and_gyration(lat[rows], lon[rows], owner + 1.0, owner, 1)
        return steps_m.sum(), gyration_m

    return thread_map(of, rows_by_id(fixes["user"]).values())


def entropies(visits: pd.DataFrame) -> list[float]:
    places = codes(visits["place"])
    return [lempel_ziv_bits(places[rows]) for rows in rows_by_id(visits["user"]).values()]


def fastmobs_ranges(fixes: pd.DataFrame, fastmob: ModuleType) -> Work:
    table = for_fastmob(fixes)
    return lambda: (fastmob.distance_straight_line(table), fastmob.radius_of_gyration(table))


def fastmobs_entropies(visits: pd.DataFrame, fastmob: ModuleType) -> Work:
    ids = {"uid": codes(visits["user"]), "location_id": codes(visits["place"])}
    table = pd.DataFrame(ids).astype(int).assign(datetime=visits["start"].dt.tz_convert(None).array)
    return partial(fastmob.real_entropy, table)

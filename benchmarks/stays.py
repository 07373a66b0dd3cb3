"""Stays against fastmob and trackintel, and the places that they make."""

from datetime import timedelta
from functools import partial
from types import ModuleType

import pandas as pd

from benchmarks.inputs import Inputs, afresh, described
from benchmarks.timing import Peer, Work, compare, start_table
from mobviz.core.stays import find_stays

RADIUS_M, MIN_STAY_MIN, GAP_MIN = 100, 5, 15


def run(inputs: Inputs) -> None:
    start_table()
    few = inputs.taxis.select(inputs.taxis.users[:4])
    for data, who in ((inputs.students, "students"), (few, "taxis"), (inputs.fleet, "taxis")):
        peers = [Peer("fastmob.preprocessing", partial(fastmobs, data.fixes))]
        peers += [Peer("trackintel", partial(trackintels, data.fixes, GAP_MIN))] * (data is few)
        compare("Stays", described(data, who), partial(ours, data.fixes), *peers)
    for data in (inputs.taxis, inputs.fleet):
        compare("Stays and places", described(data, "taxis"), lambda data=data: afresh(data).visits)


def ours(fixes: pd.DataFrame, gap_min: int = GAP_MIN) -> pd.DataFrame:
    min_stay, max_gap = timedelta(minutes=MIN_STAY_MIN), timedelta(minutes=gap_min)
    return find_stays(fixes, radius_m=RADIUS_M, min_stay=min_stay, max_gap=max_gap)


def for_fastmob(fixes: pd.DataFrame) -> pd.DataFrame:
    """Integer ids and sorted rows: the input on which fastmob is fastest."""
    columns = {"uid": fixes["user"].cat.codes.astype(int), "lat": fixes["lat"], "lng": fixes["lon"]}
    return pd.DataFrame({**columns, "datetime": fixes["time"].dt.tz_convert(None)})


def fastmobs(fixes: pd.DataFrame, fastmob: ModuleType) -> Work:
    arguments = for_fastmob(fixes), MIN_STAY_MIN, RADIUS_M / 1_000
    return partial(fastmob.stay_locations, *arguments, no_data_for_minutes=GAP_MIN)


def trackintels(fixes: pd.DataFrame, gap_min: int, trackintel: ModuleType) -> Work:
    import geopandas as gpd  # comes with trackintel

    columns = {"user_id": fixes["user"].astype(str), "tracked_at": fixes["time"]}
    points = gpd.points_from_xy(fixes["lon"], fixes["lat"])
    table = trackintel.Positionfixes(gpd.GeoDataFrame(columns, geometry=points, crs="EPSG:4326"))
    return lambda: table.generate_staypoints(
        dist_threshold=RADIUS_M,
        time_threshold=MIN_STAY_MIN,
        gap_threshold=gap_min,
        include_last=True,
    )[1]

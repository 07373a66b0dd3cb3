"""Stays against fastmob and trackintel: speed, growth with size, and every difference."""

import argparse
import tracemalloc
from datetime import timedelta
from pathlib import Path

import fastmob.preprocessing
import geopandas as gpd
import pandas as pd
import trackintel

import mobviz
from benchmarks.timing import best_time, report
from mobviz.mobility.places import group_into_places
from mobviz.mobility.stays import find_stays
from mobviz.tables import as_ids

RADIUS_M, MIN_STAY_MIN = 100, 5


def ours(fixes: pd.DataFrame, gap_min: int = 15) -> pd.DataFrame:
    min_stay, max_gap = timedelta(minutes=MIN_STAY_MIN), timedelta(minutes=gap_min)
    return find_stays(fixes, radius_m=RADIUS_M, min_stay=min_stay, max_gap=max_gap)


def as_positionfixes(fixes: pd.DataFrame) -> trackintel.Positionfixes:
    columns = {"user_id": fixes["user"].astype(str), "tracked_at": fixes["time"]}
    points = gpd.points_from_xy(fixes["lon"], fixes["lat"])
    return trackintel.Positionfixes(gpd.GeoDataFrame(columns, geometry=points, crs="EPSG:4326"))


def trackintels(positionfixes: trackintel.Positionfixes, gap_min: int = 15) -> pd.DataFrame:
    return positionfixes.generate_staypoints(
        dist_threshold=RADIUS_M,
        time_threshold=MIN_STAY_MIN,
        gap_threshold=gap_min,
        include_last=True,
    )[1]


def repeated(fixes: pd.DataFrame, times: int) -> pd.DataFrame:
    users = fixes["user"].cat
    parts = [
        fixes.assign(user=users.rename_categories(f"{copy}-" + users.categories))
        for copy in range(times)
    ]
    whole = pd.concat(parts, ignore_index=True)
    return whole.assign(user=as_ids(whole["user"]))


def against_fastmob(fixes: pd.DataFrame) -> None:
    # Integer ids and sorted rows: the input on which fastmob is fastest.
    columns = {"uid": fixes["user"].cat.codes.astype(int), "lat": fixes["lat"], "lng": fixes["lon"]}
    frame = pd.DataFrame({**columns, "datetime": fixes["time"].dt.tz_convert(None)})
    peer_s = best_time(
        lambda: fastmob.preprocessing.stay_locations(
            frame, MIN_STAY_MIN, RADIUS_M / 1_000, no_data_for_minutes=15
        )
    )
    report(f"Stays in {len(fixes):,} fixes", best_time(lambda: ours(fixes)), "fastmob", peer_s)


def against_trackintel(name: str, fixes: pd.DataFrame, gap_min: int) -> None:
    positionfixes, found = as_positionfixes(fixes), []
    peer_s = best_time(
        lambda: found.append(trackintels(positionfixes, gap_min)), repeats=1, warm=False
    )
    ours_s = best_time(lambda: ours(fixes, gap_min))
    report(f"{name}, {len(fixes):,} fixes", ours_s, "trackintel", peer_s)

    fixes = fixes.astype({"user": str})
    following = fixes.assign(next=fixes.groupby("user")["time"].shift(-1))
    mine = ours(fixes.assign(user=as_ids(fixes["user"])), gap_min).astype({"user": str})
    mine = mine.merge(following, left_on=["user", "end"], right_on=["user", "time"])
    theirs = found[0].rename(columns={"user_id": "user", "started_at": "start"})
    both = mine.merge(theirs, "outer", ["user", "start"], indicator="side")
    shared, only_ours, only_theirs = (
        both[both["side"] == side] for side in ("both", "left_only", "right_only")
    )
    ends_a_fix_later = shared["finished_at"] == shared["next"].fillna(shared["end"])
    before_gap = only_ours["next"] - only_ours["end"] > timedelta(minutes=gap_min)
    last_inside = following.merge(
        only_theirs[["user", "start", "finished_at"]],
        left_on=["user", "next"],
        right_on=["user", "finished_at"],
    )
    too_short = last_inside["time"] - last_inside["start"] < timedelta(minutes=MIN_STAY_MIN)
    print(f"  same start: {len(shared):,}, ended one fix later: {ends_a_fix_later.sum():,}")
    print(f"  only ours: {len(only_ours):,}, ended by a gap: {before_gap.sum():,}")
    print(f"  only trackintel's: {len(only_theirs):,}, seen too briefly: {too_short.sum():,}")


def growth(fixes: pd.DataFrame) -> None:
    costs = []
    for part in (fixes.iloc[: len(fixes) // 10], fixes):

        def visits(part: pd.DataFrame = part) -> object:
            return group_into_places(ours(part), radius_m=RADIUS_M)

        seconds = best_time(visits)
        tracemalloc.start()
        visits()
        costs.append((seconds, tracemalloc.get_traced_memory()[1]))
        tracemalloc.stop()
    (small_s, small_bytes), (large_s, large_bytes) = costs
    report(f"Stays and places in {len(fixes):,} fixes", large_s)
    print(
        f"  against a tenth: {large_s / small_s:.1f}x time, {large_bytes / small_bytes:.1f}x memory"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the public datasets")
    folder = parser.parse_args().folder
    taxis = mobviz.load(folder / "cabspotting.zip")
    students = mobviz.load(folder / "studentlife_gps.zip")
    fleet = repeated(taxis.fixes, 3)
    for fixes in (fleet, students.fixes):
        against_fastmob(fixes)
    growth(fleet)
    against_trackintel("8 taxis", taxis.select(taxis.users[:8]).fixes, gap_min=15)
    against_trackintel("10 students", students.select(students.users[:10]).fixes, gap_min=70)


if __name__ == "__main__":
    main()

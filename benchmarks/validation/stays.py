"""Stays against trackintel's, with every difference explained."""

import argparse
from datetime import timedelta
from pathlib import Path

import pandas as pd
import trackintel

import mobviz
from benchmarks.stays import MIN_STAY_MIN, ours, trackintels
from mobviz.core.tables import as_ids


def against_trackintel(name: str, fixes: pd.DataFrame, gap_min: int) -> None:
    print(f"{name}, {len(fixes):,} fixes")
    found = trackintels(fixes, gap_min, trackintel)()
    fixes = fixes.astype({"user": str})
    following = fixes.assign(next=fixes.groupby("user")["time"].shift(-1))
    mine = ours(fixes.assign(user=as_ids(fixes["user"])), gap_min).astype({"user": str})
    mine = mine.merge(following, left_on=["user", "end"], right_on=["user", "time"])
    theirs = found.rename(columns={"user_id": "user", "started_at": "start"})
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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the public datasets")
    folder = parser.parse_args().folder
    taxis = mobviz.load(folder / "cabspotting.zip")
    students = mobviz.load(folder / "studentlife_gps.zip")
    against_trackintel("8 taxis", taxis.select(taxis.users[:8]).fixes, gap_min=15)
    against_trackintel("10 students", students.select(students.users[:10]).fixes, gap_min=70)

"""Plant jumps in real traces, and count how many `load` sets aside."""

import argparse
from pathlib import Path

import numpy as np

import mobviz
from mobviz.core.geodesy import METRES_PER_DEGREE


def planted_jumps(path: Path) -> None:
    """Move one real fix in a thousand, and count what comes back."""
    data = mobviz.load(path)
    fixes, rng = data.fixes, np.random.default_rng(0)
    moved = rng.choice(len(fixes), len(fixes) // 1_000, replace=False)
    unmoved = mobviz.load(fixes).report.set_aside["row"]
    for km in (10, 60, 300):
        lat = fixes["lat"].to_numpy().copy()
        lat[moved] += km * 1_000 / METRES_PER_DEGREE
        aside = mobviz.load(fixes.assign(lat=lat)).report.set_aside["row"]
        is_planted = aside.isin(moved + 1)
        others = (~is_planted & ~aside.isin(unmoved)).sum()
        print(f"{path.name}, {km} km: {is_planted.sum()} of {len(moved)} found, {others} others")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the public datasets")
    folder = parser.parse_args().folder
    for name in ("cabspotting.zip", "studentlife_gps.zip", "geolife_excerpt.zip", "buffalo.csv.gz"):
        planted_jumps(folder / name)

"""Errors on hidden gaps as a ratio to the straight line's, and what the 80% regions hold."""

import argparse
from datetime import timedelta
from pathlib import Path

import pandas as pd

import mobviz
from benchmarks.validation.forecast import FILES
from mobviz.core.geodesy import distance_m

HERD_M = 1_000
HERD_MATES = ("Cilla", "Gabs", "Mvubu")
SHARED_PERIOD = {"start": "2005-07-15", "end": "2005-10-29"}  # together or apart


def load(folder: Path, name: str) -> mobviz.Dataset:
    if name == "cattle":  # before and after, the collars travel off the ranch
        data = mobviz.load(folder / "cattle.zip", timezone="America/Denver")
        return data.select(start="2021-11-15", end="2022-03-01")
    return mobviz.load(folder / FILES[name]) if name in FILES else mobviz.load_sample(name)


def hidden_fills(
    data: mobviz.Dataset, user: str, length: timedelta, part: str, rng: int
) -> pd.DataFrame:
    """Hide stretches in the last fifth, the rest without it, anywhere, or the `SHARED_PERIOD`."""
    if part == "mates":
        return mobviz.backtest_gaps(data, user, length, rng=rng, **SHARED_PERIOD).fills
    times = data.trace(user).times
    split = times[4 * len(times) // 5]
    seen = data.before(split) if part == "earlier" else data
    start = split if part == "last" else None
    return mobviz.backtest_gaps(seen, user, length, start=start, rng=rng).fills


def in_herd(data: mobviz.Dataset, user: str, fills: pd.DataFrame) -> pd.Series:
    """Whether somebody had a fix within an hour and `HERD_M` of each end of the gap."""

    def at(who: str, end: str) -> tuple:
        trace = data.trace(who)
        fixes = pd.DataFrame({"lat": trace.lat, "lon": trace.lon}, trace.times)
        found = fixes.reindex(fills[end], method="nearest", tolerance=timedelta(hours=1))
        return found["lat"].to_numpy(), found["lon"].to_numpy()

    own = {end: at(user, end) for end in ("gap_start", "gap_end")}
    found = pd.Series(False, fills.index)
    for other in set(data.sound_users) - {user}:
        start_m, end_m = (distance_m(*position, *at(other, end)) for end, position in own.items())
        found |= (start_m < HERD_M) & (end_m < HERD_M)
    return found


def summary(fills: pd.DataFrame) -> str:
    errors = fills.groupby("user")[["error_m", "line_error_m"]].sum()
    ratios = errors["error_m"] / errors["line_error_m"]
    coverage = (fills["error_m"] <= fills["radius_m"]).mean()
    by_draw = fills.groupby("draw")[["error_m", "line_error_m"]].sum()
    draws = by_draw["error_m"] / by_draw["line_error_m"]
    return (
        f"{fills.groupby(['user', 'draw', 'gap_start']).ngroups} gaps, line "
        f"{fills['line_error_m'].mean():.0f} m, ratio "
        f"{errors['error_m'].sum() / errors['line_error_m'].sum():.3f} (standard error over draws "
        f"{draws.sem():.3f}), median individual "
        f"{ratios.median():.3f}, worst {ratios.max():.2f}, {(ratios > 1.02).sum()} of "
        f"{len(ratios)} above 1.02; regions hold {coverage:.1%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("data", help=f"cattle, {', '.join(FILES)}, or a sample")
    parser.add_argument("lengths", nargs="+", type=pd.Timedelta, help="such as 30min or 6h")
    parser.add_argument("--part", choices=["last", "earlier", "all", "mates"], default="last")
    parser.add_argument("--draws", type=int, default=1, help="how often stretches are drawn")
    parser.add_argument("--every", type=int, default=1, help="take every nth individual")
    parser.add_argument("--herds", action="store_true", help="also in a herd, alone, and each")
    options = parser.parse_args()
    data = load(options.folder, options.data)
    users = HERD_MATES if options.part == "mates" else data.sound_users[:: options.every]
    for length in options.lengths:
        tables = []
        for user in users:
            try:
                for rng in range(options.draws):
                    fills = hidden_fills(data, user, length, options.part, rng)
                    herded = options.herds and in_herd(data, user, fills)
                    tables.append(fills.assign(user=user, draw=rng, in_herd=herded))
            except mobviz.InsufficientData as lack:
                print(f"  left out: {lack}")
        fills = pd.concat(tables, ignore_index=True)
        print(f"{options.data}, {length}: {summary(fills)}")
        if options.herds:
            for key in (fills["in_herd"].map({True: "in a herd", False: "alone"}), "user"):
                for name, rows in fills.groupby(key):
                    print(f"  {name}: {summary(rows)}")


if __name__ == "__main__":
    main()

"""Rebuild sample_data/. Pass the path of NYHarbor_2020_12_first_week.traj to rebuild Harbor too."""

import argparse
from pathlib import Path

import pandas as pd

from mobviz import synthetic
from mobviz.runtime.locations import APP_ROOT

HARBOR_VESSELS = 30
TRAJ_HEADER_FIELDS = 11


def write(sample: str, name: str, table: pd.DataFrame) -> None:
    path = APP_ROOT / "sample_data" / sample / f"{name}.parquet"
    path.parent.mkdir(exist_ok=True)
    times = table.select_dtypes("datetimetz").columns
    table.assign(**{column: table[column].dt.as_unit("ms") for column in times}).to_parquet(
        path,
        index=False,
        compression="zstd",
        compression_level=19,
        use_dictionary=list(table.columns.difference(times)),
        column_encoding=dict.fromkeys(times, "DELTA_BINARY_PACKED"),
    )


def best_covered_vessels(traj: Path) -> pd.DataFrame:
    """The vessels heard in the most 5-minute slots. A line of the file is one voyage."""
    points = []
    for line in traj.read_text().splitlines():
        fields = line.split(",")[TRAJ_HEADER_FIELDS:]
        points += zip(fields[0::4], fields[1::4], fields[3::4], fields[2::4], strict=True)
    fixes = pd.DataFrame(points, columns=["user", "time", "lat", "lon"])
    fixes = fixes.astype({"lat": float, "lon": float})
    fixes["time"] = pd.to_datetime(fixes["time"], utc=True)
    coverage = fixes["time"].dt.floor("5min").groupby(fixes["user"]).nunique()
    best = fixes[fixes["user"].isin(coverage.nlargest(HARBOR_VESSELS).index)]
    return best.sort_values(["user", "time"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("harbor_traj", type=Path, nargs="?")
    traj = parser.parse_args().harbor_traj

    town, campus, calls = synthetic.town(), synthetic.campus(), synthetic.city_calls()
    write("town", "fixes", town.data.fixes)
    write("town", "ties", town.ties)
    write("campus", "sessions", campus.data.sessions)
    write("campus", "ties", campus.ties)
    write("calls", "calls", calls.data.events)
    write("calls", "towers", calls.data.listed_places)
    write("calls", "ties", calls.ties)
    herd = synthetic.herd().data
    write("herd", "fixes", herd.fixes)
    write("herd", "individuals", herd.attributes)
    if traj:
        write("harbor", "fixes", best_covered_vessels(traj))


if __name__ == "__main__":
    main()

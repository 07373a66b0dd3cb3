"""Eq. 4's neighbours against those of pyEDM's Simplex."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import pyEDM

import mobviz
from benchmarks.forecasting import (
    DELAYS,
    LIBRARY,
    NEIGHBORS,
    in_metres,
    one_taxi,
    simplex_settings,
)
from mobviz.forecasting.neighbors import NEVER, PastIndex
from mobviz.forecasting.track import as_columns


def against_pyedm(frame: pd.DataFrame, dimension: int) -> None:
    vectors = as_columns(
        *(frame[c].shift(lag) for c in ("east", "north") for lag in range(dimension))
    )
    rows = np.arange(len(vectors))
    known_at = np.where(rows < LIBRARY - 1, rows + 1, NEVER)  # pyEDM's library does not grow
    ours = PastIndex(vectors).nearest(vectors[LIBRARY:], rows[LIBRARY:], known_at, NEIGHBORS)
    theirs = pyEDM.Simplex(target="east", returnObject=True, **simplex_settings(frame, dimension))
    same_rows = (np.sort(ours) == np.sort(theirs.knn_neighbors)).all(axis=1).sum()
    distances = np.linalg.norm(vectors[ours] - vectors[LIBRARY:, None], axis=2)
    same_distances = np.isclose(distances, theirs.knn_distances).all(axis=1).sum()
    print(
        f"Dimension {dimension}, of {len(ours):,}: "
        f"{same_rows:,} same neighbours, {same_distances:,} same distances"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the public datasets")
    taxi = one_taxi(mobviz.load(parser.parse_args().folder / "cabspotting.zip"))
    for delays in DELAYS:
        against_pyedm(in_metres(taxi), delays)

"""Group everyone's stays into shared places."""

import numpy as np
import pandas as pd
import scipy  # it loads `spatial` on first use, which reading a file need not wait for

from mobviz.core.geodesy import EARTH_RADIUS_M
from mobviz.core.tables import Floats, Ints, empty_table, id_type

_CELLS_PER_RADIUS = 4


def group_into_places(stays: pd.DataFrame, *, radius_m: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Visits (user, place, start, end) and places (place, lat, lon), the most visited first.

    The densest spot becomes a place and takes the stays within `radius_m`, then the densest spot
    left, and so on. Unlike DBSCAN this cannot chain a busy street into one district-sized place.
    """
    if stays.empty:
        return empty_table("visits"), empty_table("places")
    points = _to_space(stays["lat"].to_numpy(), stays["lon"].to_numpy())
    # Pooling stays into small cells keeps the work linear where thousands share a doorstep.
    cells = pd.DataFrame(np.floor(points * _CELLS_PER_RADIUS / radius_m))
    cell = cells.groupby([0, 1, 2]).ngroup().to_numpy()
    group = _group_around_peaks(_mean_by(cell, points), np.bincount(cell), radius_m)[cell]

    by_visits = np.argsort(-np.bincount(group), kind="stable")
    place = np.argsort(by_visits)[group]
    x, y, z = _mean_by(place, points).T
    digits = len(str(len(x)))
    ids = id_type(f"P{number:0{digits}}" for number in range(1, len(x) + 1))
    places = pd.DataFrame(
        {
            "place": pd.Categorical.from_codes(np.arange(len(x)), dtype=ids),
            "lat": np.degrees(np.arctan2(z, np.hypot(x, y))),
            "lon": np.degrees(np.arctan2(y, x)),
        }
    )
    visits = stays.assign(place=pd.Categorical.from_codes(place, dtype=ids))
    return visits[["user", "place", "start", "end"]], places


def _to_space(lat: Floats, lon: Floats) -> Floats:
    """Earth-centred metres, in which short distances are right everywhere on the globe."""
    phi, east = np.radians(lat), np.radians(lon)
    unit = [np.cos(phi) * np.cos(east), np.cos(phi) * np.sin(east), np.sin(phi)]
    return EARTH_RADIUS_M * np.column_stack(unit)


def _mean_by(group: Ints, points: Floats) -> Floats:
    sums = np.column_stack([np.bincount(group, axis) for axis in points.T])
    return sums / np.bincount(group)[:, None]


def _group_around_peaks(spots: Floats, stay_counts: Ints, radius_m: float) -> Ints:
    tree = scipy.spatial.KDTree(spots)
    near = tree.sparse_distance_matrix(tree, radius_m, output_type="coo_matrix")
    near.data = 1.001 - (near.data / radius_m) ** 2  # a kernel that is never quite zero
    near = near.tocsr()
    taken = np.zeros(len(spots), dtype=bool)
    peaks = []
    for spot in np.argsort(-(near @ stay_counts), kind="stable"):
        if not taken[spot]:
            peaks.append(spot)
            taken[near.indices[near.indptr[spot] : near.indptr[spot + 1]]] = True
    return scipy.spatial.KDTree(spots[peaks]).query(spots)[1]

"""Places with coordinates, from tables of places and from positions beside visits and events."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from mobviz.core.places import group_into_places
from mobviz.core.tables import codes
from mobviz.core.visits import VisitRules
from mobviz.readers.cleaning import reasons
from mobviz.readers.cleaning.fixes import at_null_island
from mobviz.readers.rows import Rows, stack


def clean_places(rows: Rows) -> Rows:
    rows = rows.set_aside(_at_null_island(rows), reasons.NULL_ISLAND).sorted_by("place")
    rows = rows.set_aside(
        rows.frame("place", "lat", "lon").duplicated().to_numpy(), reasons.REPEATED
    )
    return rows.set_aside(rows.repeats_previous("place"), reasons.SECOND_POSITION)


def with_places(visits: Rows) -> Rows:
    """Visits that have only a position get places shared by everyone, as stays do."""
    place = visits["place"].copy() if "place" in visits else np.full(len(visits), -1, np.int32)
    visits = visits.assign(place=place)
    if "place" not in visits.labels:
        visits = replace(visits, labels=visits.labels | {"place": pa.array([], pa.string())})
    if "lat" not in visits or not (place < 0).any():
        return visits
    visits = visits.set_aside(_at_null_island(visits) & (place < 0), reasons.NULL_ISLAND)
    place, given = visits["place"], visits.labels["place"]
    unplaced = visits.take(place < 0).frame("user", "start", "lat", "lon")
    stays = unplaced.groupby(list(unplaced))
    distinct = stays.size().reset_index().assign(end=0)
    found, listed = group_into_places(distinct, radius_m=VisitRules.place_radius_m)
    names = listed["place"].astype("str")
    while names.isin(given.to_pylist()).any():
        names += "*"
    place[place < 0] = len(given) + codes(found["place"]).astype(np.int32)[stays.ngroup()]
    labels = pa.concat_arrays([given, pa.array(names.tolist(), pa.string())])
    return stack([replace(visits, labels=visits.labels | {"place": labels})])


def places_beside(records: Rows) -> Rows:
    """The middle of the positions that the records give for each place."""
    located = records.take(
        np.isfinite(records["lat"]) & (records["place"] >= 0) & ~_at_null_island(records)
    )
    spots = located.frame("place", "lat", "lon").groupby("place")
    # A position that occurs, since the mean of two across the antimeridian is nowhere near.
    middle = spots.quantile(0.5, interpolation="lower").reset_index()
    columns = {name: middle[name].to_numpy() for name in middle}
    origin = np.zeros(len(middle), dtype=np.int64)
    return Rows(columns | {"origin": origin}, {"place": records.labels["place"]})


def _at_null_island(rows: Rows) -> np.ndarray:
    return at_null_island(np.zeros(len(rows), dtype=np.int64), rows["lat"], rows["lon"])

"""Places on a map, sized by a value and labelled by name."""

from collections.abc import Callable, Collection, Sequence

import numpy as np
import pandas as pd

from mobviz.plots import theme
from mobviz.plots.charts import Part
from mobviz.plots.maps.points import Discs
from mobviz.plots.maps.view import Map

RING: Part = {"colors": theme.RED, "outline": theme.RED, "opacity": 0}

_LABELLED = 8
_LABELLED_PX = 6  # so that a path does not hide it
_FRAMED = 200
_FEW_TO_CROP = 30
_FEW_TO_OUTLINE = 150


def places_map(
    places: pd.DataFrame,
    value: str,
    *,
    meaning: str,
    say: Callable[[float], str] = "{:,.0f}".format,
    color: str = theme.BLUE,
    marked: Collection[str] = (),
    height_px: int = 400,
    width_px: int = 520,
) -> Map | None:
    """`places` has place, lat, lon, the column `value`, and may have name.

    `meaning` completes "Area shows ...", and `say` words one value. The largest places and the
    `marked` ones are labelled, and the latter ringed. None if no place has coordinates.
    """
    places = places.dropna(subset=["lat", "lon"]).sort_values(value, ascending=False, kind="stable")
    if places.empty:
        return None
    ids, values = places["place"].astype(str), places[value].fillna(0).to_numpy(float)
    names = places["name"].astype("str").replace("", None).fillna(ids) if "name" in places else ids
    is_marked, rank = ids.isin(marked).to_numpy(), np.arange(len(places))
    lat, lon = places[["lat", "lon"]].to_numpy()[(rank < _FRAMED) | is_marked].T
    coverage = 0.9 if len(places) > _FEW_TO_CROP and not is_marked.any() else 1.0
    view = Map(lat, lon, coverage=coverage, height_px=height_px, width_px=width_px)
    tips = [f"{name}\n{say(each)}" for name, each in zip(names.tolist(), values, strict=True)]
    labels = names.where((rank < _LABELLED) | is_marked, "").tolist()
    draw_places(view, places, values, [color] * len(places), tips, labels, marked)
    view.legend({"Place": color})
    view.note(f"Area shows {meaning}, up to {say(values[0])}.")
    return view


def draw_places(
    view: Map,
    places: pd.DataFrame,
    values: np.ndarray,
    colors: Sequence[str],
    tips: Sequence[str],
    labels: Sequence[str],
    marked: Collection[str | None],
) -> None:
    """A disc for each row of place, lat and lon, with its value as area. Rings the `marked`."""
    smallest, largest = np.clip(np.array([25, 160]) / np.sqrt(len(places)), [1.5, 7], [3.5, 20])
    is_labelled = np.array(labels) != ""
    least = np.where(is_labelled, _LABELLED_PX, smallest)
    radius = np.maximum(largest * np.sqrt(values / (values.max() or 1)), least)
    palette, shade = np.unique(colors, return_inverse=True)
    is_few = len(places) <= _FEW_TO_OUTLINE
    discs = Discs(
        places["lat"],
        places["lon"],
        palette.tolist(),
        shade=shade,
        radius=radius,
        opacity=0.75 if is_few else 0.6,
        outline=theme.WHITE if is_few else None,
        tip=tips,
        label=labels,
        id=places["place"].astype(str),
        properties=places.drop(columns=["lat", "lon"]),
        name="places",
    )
    for rows in (~is_labelled, is_labelled):  # the labelled lie on top, and are never thinned
        view.add(discs.take(np.flatnonzero(rows)))
    own = discs.take(np.flatnonzero(places["place"].isin(marked)))
    view.add(Discs(own.lat, own.lon, radius=own.radius + 4, name="marked places", **RING))

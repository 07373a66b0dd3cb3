"""Places on a map, sized by a value and labelled by name."""

from collections.abc import Callable, Collection

import numpy as np
import pandas as pd

from mobviz.plots import theme
from mobviz.plots.maps.view import Map

_LABELLED = 8
_FRAMED = 200
_FEW_TO_CROP = 30
_FEW_TO_OUTLINE = 100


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
    ids = places["place"].astype(str)
    names = places["name"].astype("str").replace("", None).fillna(ids) if "name" in places else ids
    values, is_marked = places[value].fillna(0).to_numpy(float), ids.isin(marked).to_numpy()
    rank = np.arange(len(places))
    framed = places[(rank < _FRAMED) | is_marked]
    view = Map(
        framed["lat"],
        framed["lon"],
        coverage=0.9 if len(places) > _FEW_TO_CROP and not is_marked.any() else 1.0,
        height_px=height_px,
        width_px=width_px,
    )
    largest_px = np.clip(200 / np.sqrt(len(places)), 7, 20)
    radius = np.maximum(largest_px * np.sqrt(values / (values[0] or 1)), 2.5)
    view.points(
        places["lat"],
        places["lon"],
        color=color,
        radius=radius,
        opacity=0.6,
        outline="#ffffff" if len(places) <= _FEW_TO_OUTLINE else None,
        tips=[f"{name}\n{say(each)}" for name, each in zip(names, values, strict=True)],
        labels=names.where((rank < _LABELLED) | is_marked, "").tolist(),
        ids=ids.tolist(),
        properties=places.drop(columns=["lat", "lon"]),
        name="places",
    )
    ringed = places[is_marked]
    view.points(
        ringed["lat"],
        ringed["lon"],
        color=theme.RED,
        radius=radius[is_marked] + 4,
        opacity=0,
        outline=theme.RED,
        name="marked places",
    )
    view.legend({"Place": color})
    view.note(f"Area shows {meaning}, up to {say(values[0])}.")
    return view

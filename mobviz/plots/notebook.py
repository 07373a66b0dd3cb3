"""The dashboard's maps, for a notebook."""

from collections.abc import Sequence
from typing import Literal

import pydeck

from mobviz.core.clock import Moment
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError, InsufficientData
from mobviz.individual import portray
from mobviz.plots import theme
from mobviz.plots.maps.deck import to_deck
from mobviz.plots.overview import dataset_map, overview_map
from mobviz.plots.trace_maps import stretch_map, trajectory_map


def plot_map(
    data: Dataset,
    users: str | Sequence[str] | None = None,
    *,
    kind: Literal["paths", "space-time", "hexagons", "heat map"] = "paths",
    start: Moment | None = None,
    end: Moment | None = None,
) -> pydeck.Deck:
    """A map of these individuals, or of everyone, from `start` until before `end`.

    "paths" also shows the places of the first of `users`. "space-time" draws time as height.
    "hexagons" and "heat map" count every fix. A notebook shows the result, and its `to_html`
    saves it.
    """
    users = [users] if isinstance(users, str) else None if users is None else list(users)
    for user in users or ():
        data.check_user(user)
    if kind == "space-time":
        view = stretch_map(
            data, data.users if users is None else users, start, end, is_upright=True
        )
    elif kind in ("hexagons", "heat map"):
        view = dataset_map(data.select(users, start, end), kind.capitalize())
    elif kind != "paths":
        raise InputError(f"kind must be paths, space-time, hexagons or heat map, not {kind!r}.")
    elif users is None:
        view = overview_map(data.select(None, start, end))
    else:
        portraits = [portray(data, user, start, end) for user in users]
        view = trajectory_map(portraits, theme.distinct_colors(data, users))
    if view is None:
        raise InsufficientData("These records have no positions to draw.")
    return to_deck(view)

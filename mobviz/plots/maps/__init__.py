"""Maps that are small to send, stable between runs and right across the antimeridian.

A `Map` holds layers in full. Each kind of layer gives itself to pydeck (`deck`), to plotly
(`still`) and to GeoJSON.
"""

from mobviz.plots.maps.areas import Region
from mobviz.plots.maps.lines import Line, traces_routes
from mobviz.plots.maps.places import draw_places, places_map
from mobviz.plots.maps.points import Density, Discs
from mobviz.plots.maps.still import still_figure
from mobviz.plots.maps.view import Map

__all__ = [
    "Density",
    "Discs",
    "Line",
    "Map",
    "Region",
    "draw_places",
    "places_map",
    "still_figure",
    "traces_routes",
]

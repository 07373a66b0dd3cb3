"""Maps that are small to send, stable between runs and right across the antimeridian."""

from mobviz.plots.maps.places import places_map
from mobviz.plots.maps.still import still_figure
from mobviz.plots.maps.view import Map, traces_routes

__all__ = ["Map", "places_map", "still_figure", "traces_routes"]

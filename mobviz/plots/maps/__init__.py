"""Maps that are small to send, stable between runs and right across the antimeridian."""

from mobviz.plots.maps.view import Map, traces_routes

__all__ = ["Map", "traces_routes"]

"""Distances and local projections on the mean Earth sphere (within 0.6% of the ellipsoid)."""

from dataclasses import dataclass
from math import asin, pi, sin, sqrt

import numpy as np
from numba.extending import register_jitable
from numpy.typing import ArrayLike
from pyproj import Proj

from mobviz.core.tables import Floats
from mobviz.runtime.lazy import cached_property

EARTH_RADIUS_M = 6_371_008.8
METRES_PER_DEGREE = EARTH_RADIUS_M * np.pi / 180


@register_jitable
def distance_m(lat_a: ArrayLike, lon_a: ArrayLike, lat_b: ArrayLike, lon_b: ArrayLike) -> Floats:
    """Great-circle distance, for arrays or scalars, in Python or inside a numba kernel."""
    phi_a, phi_b = np.radians(lat_a), np.radians(lat_b)
    half_east = (np.radians(lon_b) - np.radians(lon_a)) / 2
    haversine = (
        np.sin((phi_b - phi_a) / 2) ** 2 + np.cos(phi_a) * np.cos(phi_b) * np.sin(half_east) ** 2
    )
    return 2 * EARTH_RADIUS_M * np.arcsin(np.sqrt(np.minimum(haversine, 1.0)))


@register_jitable
def offset_m(north: float, east: float, cosines: float) -> float:
    """`distance_m` for a kernel's inner loop, from two points' differences in degrees.

    `cosines` is the product of their latitudes' cosines. Up to a tenth of a degree the sines equal
    their angles to seven digits, which spares all trigonometry.
    """
    if abs(north) + abs(east) < 0.1:
        return METRES_PER_DEGREE * sqrt(north * north + cosines * east * east)
    up, across = sin(north * (pi / 360)), sin(east * (pi / 360))
    return 2 * EARTH_RADIUS_M * asin(sqrt(min(up * up + cosines * across * across, 1.0)))


@register_jitable
def wrapped(degrees: float) -> float:
    """`longitude_near` zero, for a kernel and an angle within one and a half turns."""
    return degrees - 360.0 if degrees > 180.0 else degrees + 360.0 if degrees < -180.0 else degrees


@register_jitable
def longitude_near(lon: ArrayLike, reference: ArrayLike = 0.0) -> Floats:
    """The same meridian, written within 180 degrees of the reference."""
    return np.subtract(lon, 360.0 * np.rint(np.subtract(lon, reference) / 360.0))


def centre(lat: ArrayLike, lon: ArrayLike) -> tuple[float, float]:
    """Median position, the short way round the antimeridian. Missing positions are ignored."""
    east = np.radians(lon)
    mean_lon = np.degrees(np.arctan2(np.nanmean(np.sin(east)), np.nanmean(np.cos(east))))
    median_lon = np.nanmedian(longitude_near(np.asarray(lon), mean_lon))
    return float(np.nanmedian(np.asarray(lat))), float(longitude_near(median_lon))


@dataclass(frozen=True)
class LocalPlane:
    """Metres east and north of an origin (azimuthal equidistant)."""

    lat: float
    lon: float

    @classmethod
    def around(cls, lat: ArrayLike, lon: ArrayLike) -> "LocalPlane":
        return cls(*centre(lat, lon))

    @cached_property
    def _projection(self) -> Proj:
        return Proj(f"+proj=aeqd +lat_0={self.lat:.10f} +lon_0={self.lon:.10f} +R={EARTH_RADIUS_M}")

    def to_metres(self, lat: ArrayLike, lon: ArrayLike) -> Floats:
        """Shape (..., 2): east, north. NaN stays NaN."""
        return np.stack(self._projection(np.asarray(lon), np.asarray(lat)), axis=-1)

    def to_degrees(self, metres: Floats) -> tuple[Floats, Floats]:
        """Latitudes and longitudes of points shaped (..., 2)."""
        lon, lat = self._projection(metres[..., 0], metres[..., 1], inverse=True)
        return lat, lon

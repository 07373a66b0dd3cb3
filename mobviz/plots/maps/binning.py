"""Count millions of positions in hexagons of several sizes, in one pass.

A hexagon is six equilateral triangles, and each of those is four of half the side. So positions are
counted once in small triangles, and every size of hexagon is an exact sum of them.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mobviz.core.geodesy import longitude_near
from mobviz.core.tables import Floats, Ints
from mobviz.plots import theme
from mobviz.plots.maps.layers import Hexagons, from_world, to_world, world_m
from mobviz.runtime.parallel import thread_map

_RADIUS_PX = 6  # of a hexagon in the opening view
_HALVINGS = 4
_MOST_CELLS = 30_000
_SHADES = 24
_CHUNK = 2**17
_BITS = 31
_AXES = np.array([[1, 0], [0.5, 3**0.5 / 2]])  # two sides of a triangle


def pool(lat: ArrayLike, lon: ArrayLike, middle_lon: float, pixel: float) -> tuple[Floats, Ints]:
    """The centre in the world of each small triangle that holds a position, and its count."""
    north, east = np.asarray(lat, dtype=float), np.asarray(lon, dtype=float)
    side = _RADIUS_PX * pixel / 2**_HALVINGS

    def count(first: int) -> tuple[Ints, Ints]:
        rows = slice(first, first + _CHUNK)
        x, y = to_world(north[rows], longitude_near(east[rows], middle_lon)).T
        b = y / (side * _AXES[1, 1])
        a = x / side - b / 2
        column, row = np.floor(a), np.floor(b)
        cell = (column.astype(np.int64) << _BITS) + row.astype(np.int64)
        return np.unique(2 * cell + (a - column + b - row >= 1), return_counts=True)

    parts = thread_map(count, range(0, len(north), _CHUNK))
    keys, counts = _sum_by(*map(np.concatenate, zip(*parts, strict=True)))
    corner = np.column_stack(np.divmod(keys // 2, 2**_BITS))
    return side * (corner + (1 + keys[:, None] % 2) / 3) @ _AXES, counts


def hexagons(
    centres: Floats, counts: Ints, pixel: float, colors: Sequence[str], nouns: tuple[str, str]
) -> tuple[list[Hexagons], tuple[str, str]]:
    """As many sizes as are light enough to send, and the two ends of their one colour scale."""
    sizes: list[tuple[float, Floats, Floats, Ints]] = []
    for radius in _RADIUS_PX * pixel / 2.0 ** np.arange(_HALVINGS + 1):
        cells, totals = _in_hexagons(centres, counts, radius)
        if sizes and len(totals) + sum(len(each[-1]) for each in sizes) > _MOST_CELLS:
            break
        order = np.argsort(-totals, kind="stable")
        sizes.append((radius, *from_world(cells[order]), totals[order]))
    per_km2 = [
        totals / (1.5 * 3**0.5 * (radius * world_m(lat) / 1_000) ** 2)
        for radius, lat, _, totals in sizes
    ]
    low = np.floor(np.log10(np.quantile(per_km2[0], 0.05)))
    high = max(np.ceil(np.log10(np.quantile(per_km2[0], 0.995))), low + 1)
    limits = [np.inf, *(0.6 * pixel / 2.0 ** np.arange(len(sizes) - 1)), 0]
    layers = [
        Hexagons(
            name=f"hexagons {1 + number}",
            lat=lat,
            lon=lon,
            counts=totals,
            nouns=nouns,
            radius=radius,
            pixels=(limits[number + 1], limits[number]),
            shade=np.rint(np.interp(np.log10(density), [low, high], [0, _SHADES - 1])).astype(int),
            colors=theme.shades(colors, _SHADES),
        )
        for number, ((radius, lat, lon, totals), density) in enumerate(
            zip(sizes, per_km2, strict=True)
        )
    ]
    return layers, (f"≤ {_power(low)}", f"≥ {_power(high)}")


def _in_hexagons(centres: Floats, counts: Ints, radius: float) -> tuple[Floats, Ints]:
    """Hexagons' centres form two rectangular grids, and a position goes to the nearer."""
    half = radius * np.array([1.5, 3**0.5 / 2])
    even, odd = 2 * np.rint(centres / half / 2), 2 * np.floor(centres / half / 2) + 1
    to_even, to_odd = (np.hypot(*(grid * half - centres).T) for grid in (even, odd))
    column, row = np.where((to_even < to_odd)[:, None], even, odd).astype(np.int64).T
    keys, totals = _sum_by((column << _BITS) + row, counts)
    return np.column_stack(np.divmod(keys, 2**_BITS)) * half, totals


def _sum_by(keys: Ints, counts: Ints) -> tuple[Ints, Ints]:
    group, distinct = pd.factorize(keys)
    return distinct, np.bincount(group, counts).astype(np.int64)


def _power(exponent: float) -> str:
    return f"{10**exponent:,.{max(0, -int(exponent))}f}"

"""Count millions of positions in hexagons of several sizes, in one pass.

A hexagon is six equilateral triangles, and each of those is four of half the side. So positions are
counted once in small triangles, and every size of hexagon is an exact sum of them.
"""

from itertools import pairwise

import numpy as np
import pandas as pd

from mobviz.core.geodesy import longitude_near
from mobviz.core.tables import Floats, Ints
from mobviz.plots import theme
from mobviz.plots.maps.areas import Hexagons
from mobviz.plots.maps.frame import from_world, to_world
from mobviz.plots.maps.view import Map
from mobviz.runtime.parallel import thread_map

_RADIUS_PX = 6  # of a hexagon in the opening view
_HALVINGS = 4
_MOST_CELLS = 30_000
_COLORS = theme.shades(theme.DENSITY_COLORS, 24)
_CHUNK = 2**17
_BITS = 31
_AXES = np.array([[1, 0], [0.5, 3**0.5 / 2]])  # two sides of a triangle


def pool(view: Map, lat: Floats, lon: Floats) -> tuple[Floats, Ints]:
    """The centre in the world of each small triangle that holds a position, and its count."""
    side = _RADIUS_PX * view.frame.pixel / 2**_HALVINGS

    def count(first: int) -> tuple[Ints, Ints]:
        rows = slice(first, first + _CHUNK)
        x, y = to_world(lat[rows], longitude_near(lon[rows], view.middle_lon)).T
        b = y / (side * _AXES[1, 1])
        a = x / side - b / 2
        column, row = np.floor(a), np.floor(b)
        cell = (column.astype(np.int64) << _BITS) + row.astype(np.int64)
        return np.unique(2 * cell + (a - column + b - row >= 1), return_counts=True)

    parts = thread_map(count, range(0, len(lat), _CHUNK))
    keys, counts = _sum_by(*map(np.concatenate, zip(*parts, strict=True)))
    corner = np.column_stack(np.divmod(keys // 2, 2**_BITS))
    return side * (corner + (1 + keys[:, None] % 2) / 3) @ _AXES, counts


def draw_hexagons(view: Map, lat: Floats, lon: Floats) -> None:
    """Count fixes in as many sizes as are light enough to send, on one colour scale."""
    triangles, pixel = pool(view, lat, lon), view.frame.pixel
    sizes: list[Hexagons] = []
    for halvings in range(_HALVINGS + 1):
        radius = _RADIUS_PX * pixel / 2**halvings
        centres, counts = _in_hexagons(*triangles, radius)
        if sizes and len(counts) + sum(map(len, sizes)) > _MOST_CELLS:
            break
        cells = Hexagons(*from_world(centres), _COLORS, counts=counts, radius=radius)
        cells.name = f"hexagons {1 + halvings}"
        sizes.append(cells.take(np.argsort(-counts, kind="stable")))
    sparse, dense = np.log10(np.quantile(sizes[0].per_km2, [0.05, 0.995]))
    low, high = np.floor(sparse), max(np.ceil(dense), np.floor(sparse) + 1)
    limits = [np.inf, *(0.6 * pixel / 2.0 ** np.arange(len(sizes) - 1)), 0]
    for cells, (widest, narrowest) in zip(sizes, pairwise(limits), strict=True):
        shade = np.interp(np.log10(cells.per_km2), [low, high], [0, len(_COLORS) - 1])
        cells.shade, cells.pixels = np.rint(shade).astype(int), (narrowest, widest)
    view.layers += sizes
    ends = f"≤ {_power(low)}", f"≥ {_power(high)}"
    view.ramp("Fixes per km² (log scale)", theme.DENSITY_COLORS, *ends)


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

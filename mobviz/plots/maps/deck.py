"""A map as a pydeck.Deck.

The rows of a layer are ordered so that any first part of them is a fair picture of the whole. A
browser that draws slowly takes only that part.
"""

import json
import re
from collections.abc import Iterator, Sequence
from html import escape
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd
import pydeck
from pydeck.types import String

from mobviz.core import phrases
from mobviz.core.tables import Floats, Ints
from mobviz.plots import theme
from mobviz.plots.maps.frame import BEARING, PITCH, Frame
from mobviz.plots.maps.layers import (
    Density,
    Discs,
    Hexagons,
    Layer,
    Line,
    Polygons,
    from_world,
    thinned,
    thinning_remark,
    world_m,
)
from mobviz.plots.maps.legend import legend_html, with_remarks
from mobviz.plots.maps.tiles import tile_source
from mobviz.plots.maps.view import Map

MOST_POSITIONS = 50_000
WORLD_PX = 512  # at zoom 0

Row = dict[str, Any]
Drawing = tuple[str, list[Row], dict[str, Any]]  # a deck.gl layer's type, rows and settings

_STEPS_PER_PATH = 24
_LONGEST_TIP = 300
_MOST_LABELS = 60
_ALTITUDE = 3  # screens from the camera to the ground: what is upright then looks upright
_HEAT_SHADES = 2_048
_GOLDEN = (5**0.5 - 1) / 2
_PIXELS = String("pixels")
# pydeck's page reads "@@" as code, "</" as the end of its script and "$" as a pattern.
_ACTIVE = re.compile(r"[@<$]")


def to_deck(view: Map) -> pydeck.Deck:
    """For a notebook, with base map, labels, legend and tooltips."""
    frame = view.frame
    drawn = thinned(view.layers, MOST_POSITIONS, frame.pixel)
    key = with_remarks(view.key, frame.remark, thinning_remark(view.layers, drawn))
    opening = [
        each for each in drawn if not isinstance(each, Hexagons) or each.shows_at(frame.pixel)
    ]
    layers = deck_layers(opening, frame, epoch=0)
    rows = [row for layer in layers for row in layer.data]
    for row in rows:
        row.setdefault("tip", "")
        for name in row.keys() & {"tip", "label", "id"}:
            row[name] = _ACTIVE.sub("\\g<0>\u2060", row[name])
    names = pydeck.Layer(
        "TextLayer",
        labels(layers),
        id="labels",
        get_position="at",
        get_text="label",
        get_size=13,
        get_pixel_offset="[radius + 4, 0]",
        get_text_anchor=String("start"),
        character_set=String("auto"),
        font_family=String("sans-serif"),
        background=True,
    )
    lat, lon = from_world(frame.corners.mean(axis=0))
    zoom = -np.log2(WORLD_PX * frame.pixel) - (0.9 if frame.top else 0.2)
    return pydeck.Deck(
        [*layers, names],
        initial_view_state=pydeck.ViewState(float(lon), float(lat), float(zoom), **tilt(frame)),
        # MapLibre's camera cannot look at a point above the ground.
        map_provider=None if frame.top else "maplibre",
        map_style=None if frame.top else _raster_style(),
        height=view.height_px,
        tooltip={"text": "{tip}"},
        description=f'<div style="background:#fffd;padding:4px 8px">{legend_html(key)}</div>',
    )


def tilt(frame: Frame) -> dict[str, Any]:
    """The camera's angles, and the point it turns about."""
    if not frame.top:
        return {"pitch": 0, "bearing": 0}
    middle_m = float(0.5 * frame.top * world_m(frame.latitude))
    return {"pitch": PITCH, "bearing": BEARING, "altitude": _ALTITUDE, "position": [0, 0, middle_m]}


def deck_layers(
    layers: Sequence[Layer], frame: Frame, epoch: float, turn: int = 0
) -> list[pydeck.Layer]:
    """Times count from `epoch`, and longitudes from `turn`.

    Ids are stable, so that deck.gl keeps what it has set up.
    """
    return [
        pydeck.Layer(kind, rows, id=f"{kind}-{number}", **settings)
        for number, layer in enumerate(layers)
        for kind, rows, settings in _drawings(layer, frame, epoch, turn)
        if rows
    ]


def labels(layers: Sequence[pydeck.Layer]) -> list[Row]:
    """at, label and radius in pixels, the largest disc first."""
    rows = [
        {"at": row["at"], "label": row["label"], "radius": row["radius"] * is_in_pixels}
        for layer in layers
        if layer.type == "ScatterplotLayer"
        for is_in_pixels in [layer.radius_units == _PIXELS]
        for row in layer.data
        if "label" in row
    ]
    return sorted(rows, key=lambda row: -row["radius"])[:_MOST_LABELS]


def _drawings(layer: Layer, frame: Frame, epoch: float, turn: int) -> Iterator[Drawing]:
    decimals = 5 if frame.pixel > 1e-7 and not isinstance(layer, Hexagons) else 6
    columns = [(layer.lon - turn).round(decimals), layer.lat.round(decimals)]
    if frame.top:
        columns.append((frame.heights(layer) * world_m(layer.lat)).round(1))
    at = np.column_stack(columns)
    if isinstance(layer, Line):
        yield _paths(layer, at, frame, epoch)
        yield _dots(layer, at, frame, epoch)
    elif isinstance(layer, Discs):
        yield _discs(layer, at, frame)
    elif isinstance(layer, Polygons):
        yield _polygons(layer, at)
    else:
        yield _heat(layer, at) if isinstance(layer, Density) else _hexagons(layer, at)


def _paths(line: Line, at: Floats, frame: Frame, epoch: float) -> Drawing:
    """Short paths, since one does not darken where it crosses itself and several do."""
    index = np.arange(len(line))
    along = index - np.maximum.accumulate(np.where(line.lifted, index, 0))
    goes_on = np.append(~line.lifted[1:], False)
    firsts = np.flatnonzero(line.lifted | goes_on & (along % _STEPS_PER_PATH == 0))
    stops = np.append(firsts[1:] + ~line.lifted[firsts[1:]], len(line))
    space = np.column_stack([line.world, frame.heights(line)])
    extent = np.maximum.reduceat(space, firsts) - np.minimum.reduceat(space, firsts)
    is_minor = extent.max(axis=1) < 3 * frame.pixel  # such as the jitter of a stop

    positions, shades = at.tolist(), line.shade.tolist()
    colors = [_rgba(color, line.opacity) for color in line.colors]
    is_timed = line.seconds is not None and not line.is_guide
    times = [] if line.seconds is None else np.rint(line.seconds - epoch).astype(int).tolist()
    rows = []
    for first, stop, minor in np.column_stack([firsts, stops, is_minor])[
        _spread(is_minor)
    ].tolist():
        # deck.gl colours a step by the position that it starts at.
        steps = [*shades[first + 1 : stop], shades[stop - 1]]
        row = {
            "path": positions[first:stop],
            "color": [colors[each] for each in steps] if len(set(steps)) > 1 else colors[steps[0]],
            "tip": line.tips[steps[0] % len(line.tips)][:_LONGEST_TIP],
            "isMinor": minor,
        }
        rows.append(row | {"times": times[first:stop]} if is_timed else row)
    settings = {
        "get_path": "path",
        "get_color": "color",
        "get_width": line.width_px,
        "width_units": _PIXELS,
        "width_scale": 1 / _ALTITUDE if frame.top else 1,  # a billboard grows with the altitude
        "joint_rounded": True,
        "cap_rounded": line.width_px > 2.5,
        "billboard": bool(frame.top),
        "pickable": is_timed or any(line.tips),
        "antialiasing": True,
        "is_played": line.is_played,
        "is_thinnable": True,
    }
    return "PathLayer", rows, settings


def _dots(line: Line, at: Floats, frame: Frame, epoch: float) -> Drawing:
    """Of the dots that share half a pixel, one is enough."""
    dotted = np.flatnonzero(line.is_dotted)
    space = np.column_stack([line.world, frame.heights(line)])[dotted]
    dotted = dotted[~pd.DataFrame(np.rint(2 * space / frame.pixel)).duplicated().to_numpy()]
    dotted = dotted[_spread(np.zeros(len(dotted)))]
    colors = [_rgba(color, max(line.opacity, 0.55)) for color in line.colors]
    rows = [{"at": position} for position in at[dotted].tolist()]
    if len(colors) > 1:
        for row, shade in zip(rows, line.shade[dotted].tolist(), strict=True):
            row["color"] = colors[shade]
    for index in np.flatnonzero(line.is_lone[dotted]):  # the others are pointed at on their path
        rows[index]["tip"] = line.tips[line.shade[dotted[index]] % len(line.tips)][:_LONGEST_TIP]
        if line.seconds is not None:
            rows[index]["times"] = [round(line.seconds[dotted[index]] - epoch)]
    settings = {
        "get_position": "at",
        "get_fill_color": "color" if len(colors) > 1 else colors[0],
        "get_radius": line.dot_radius_px,
        "radius_units": _PIXELS,
        "billboard": bool(frame.top),
        "pickable": bool(line.is_lone.any()),
        "is_thinnable": True,
    }
    return "ScatterplotLayer", rows, settings


def _discs(discs: Discs, at: Floats, frame: Frame) -> Drawing:
    marks = discs.marks
    colors = {color: _rgba(color, discs.opacity) for color in marks["color"].unique()}
    columns = {
        "at": at.tolist(),
        "color": [colors[color] for color in marks["color"]],
        "radius": marks["radius"].astype(float).round(1).tolist(),
    }
    for name, longest in (("tip", _LONGEST_TIP), ("label", _LONGEST_TIP), ("id", None)):
        if name in marks:
            columns[name] = marks[name].astype(str).fillna("").str[:longest].tolist()
    rows = [
        {name: value for name, value in zip(columns, values, strict=True) if value != ""}
        for values in zip(*columns.values(), strict=True)
    ]
    settings = {
        "get_position": "at",
        "get_fill_color": "color",
        "get_radius": "radius",
        "radius_units": String("meters") if discs.in_metres else _PIXELS,
        "stroked": discs.outline is not None,
        "get_line_color": _rgba(discs.outline or theme.GREY, 0.95),
        "get_line_width": 1.25,
        "line_width_units": _PIXELS,
        "billboard": bool(frame.top) and discs.seconds is not None,
        "pickable": "tip" in marks or "id" in marks,
        "is_thinnable": not discs.in_metres,
    }
    return "ScatterplotLayer", rows, settings


def _polygons(region: Polygons, at: Floats) -> Drawing:
    tip = region.tip[:_LONGEST_TIP]
    rows = [{"rings": [at[ring].tolist() for ring in part], "tip": tip} for part in region.rings]
    settings = {
        "get_polygon": "rings",
        "get_fill_color": _rgba(region.color, region.opacity),
        "get_line_color": _rgba(region.color, 0.95),
        "get_line_width": 1.25,
        "line_width_units": _PIXELS,
        "pickable": bool(tip),
    }
    return "PolygonLayer", rows, settings


def _heat(density: Density, at: Floats) -> Drawing:
    """deck.gl's scale is linear, so the logarithm goes into a long list of colours."""
    level = 1 + np.log10((np.arange(_HEAT_SHADES) + 0.5) / _HEAT_SHADES) / density.decades
    shades = np.array([theme.rgb(color) for color in theme.shades(density.colors, 256)])
    level = np.clip(level, 0, 1)
    colors = np.column_stack([shades[np.rint(255 * level).astype(int)], 230 * heat_opacity(level)])
    weights = (density.weights / (density.weights.mean() or 1)).round(4)
    rows = [
        {"at": position, "weight": weight}
        for position, weight in zip(at.tolist(), weights.tolist(), strict=True)
    ]
    settings = {
        "get_position": "at",
        "get_weight": "weight",
        "color_range": colors.astype(int).tolist(),
        "radius_pixels": 13,
        "threshold": 10**-density.decades,
        "weights_texture_size": 512,
        "debounce_timeout": 200,
    }
    return "HeatmapLayer", rows, settings


def heat_opacity(level: Floats) -> Floats:
    """Heat fades in from nothing."""
    return np.minimum(2.5 * level, 1)


def _hexagons(cells: Hexagons, at: Floats) -> Drawing:
    colors = [_rgba(color, 0.85) for color in cells.colors]
    columns = zip(at.tolist(), cells.shade.tolist(), cells.counts.tolist(), strict=True)
    rows = [
        {"at": position, "color": colors[shade], "tip": phrases.count(count, *cells.nouns)}
        for position, shade, count in columns
    ]
    settings = {
        "get_position": "at",
        "get_fill_color": "color",
        "radius": float(WORLD_PX * cells.radius),
        "radius_units": String("common"),
        "disk_resolution": 6,
        "coverage": 0.92,
        "extruded": False,
        "pickable": True,
        "is_thinnable": True,
        "zooms": (-np.log2(WORLD_PX * np.clip(cells.pixels[::-1], 1e-15, 1))).tolist(),
    }
    return "ColumnLayer", rows, settings


def _spread(is_minor: np.ndarray) -> Ints:
    """An order in which every first part is spread evenly, and the minor come last."""
    return np.argsort(is_minor + np.arange(len(is_minor)) * _GOLDEN % 1, kind="stable")


def _rgba(color: str, opacity: float) -> list[int]:
    return [*theme.rgb(color), round(255 * opacity)]


def _raster_style() -> str:
    tiles = tile_source()
    source = {"type": "raster", "tiles": [tiles["url"]], "tileSize": 256, "maxzoom": 19}
    muted = {"raster-saturation": -0.8, "raster-opacity": 0.55}
    style = {
        "version": 8,
        "sources": {"base": source | {"attribution": escape(tiles["credit"])}},
        "layers": [{"id": "base", "type": "raster", "source": "base", "paint": muted}],
    }
    return f"data:application/json,{quote(json.dumps(style))}"

"""A map as a plotly figure, drawn from the same layers with no tiles and no WebGL."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import plotly.graph_objects as go
from scipy.ndimage import gaussian_filter

from mobviz.core.geodesy import longitude_near
from mobviz.core.tables import Floats
from mobviz.plots import theme
from mobviz.plots.maps.deck import MOST_POSITIONS, heat_opacity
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
    to_world,
    world_m,
)
from mobviz.plots.maps.legend import Entry, with_remarks
from mobviz.plots.maps.view import Map

Trace = dict[str, Any]

_AXIS_PX = 70
_LETTER_PX = 6.6
_RAMP_PX = 60
_STROKES = 8
_HEAT_CELL_PX = 2
_SIDES = ([1, 0], [-1, 0], [0, 1], [0, -1], [1, 1], [-1, 1], [1, -1], [-1, -1])
_GRID = theme.faded(theme.GREY, 0.2)


@dataclass(frozen=True, eq=False)
class _Paper:
    """Pixels right of and above the middle of the picture, seen from far away."""

    frame: Frame
    middle: Floats
    pixel: float
    size: Floats
    turn: Floats  # shape (3, 2): where east, south and up point

    def at(self, world: Floats, heights: Floats | float = 0.0) -> Floats:
        flat = world @ self.turn[:2] + np.multiply.outer(heights, self.turn[2])
        return ((flat - self.middle) / self.pixel).round(2)

    def of(self, layer: Layer) -> Floats:
        return self.at(layer.world, self.frame.heights(layer))

    def holds(self, at: Floats, margin_px: float = 0) -> np.ndarray:
        return np.asarray((np.abs(at) <= self.size / 2 + margin_px).all(axis=-1))


def still_figure(
    view: Map, width_px: int | None = None, camera: Mapping[str, Any] | None = None
) -> go.Figure:
    """`camera` may give `bounds` (west, south, east, north), or `bearing` and `pitch`."""
    width_px = width_px or view.width_px
    paper = _paper(view, width_px, camera or {})
    drawn = thinned(view.layers, MOST_POSITIONS, paper.pixel)
    far = "" if camera else view.frame.remark
    key = with_remarks(view.key, far, thinning_remark(view.layers, drawn))
    traces = [
        {"type": "scatter", "showlegend": False, "hoverinfo": "skip", **trace}
        for layer in drawn
        for trace in _traces(layer, paper)
    ]
    figure = go.Figure([*traces, *_key(key)])
    notes = " ".join(each.text for each in key if each.mark == "note")
    lines = textwrap.wrap(notes, int((width_px - _AXIS_PX) / (0.85 * _LETTER_PX)))
    named = sum(_LETTER_PX * len(each.text) + 50 for each in key if len(each.colors) == 1)
    below = 15 * len(lines) + _RAMP_PX * sum(each.mark == "ramp" for each in key)
    theme.styled(figure, height=int(paper.size[1] + 60 + below + 20 * (named // width_px)))
    figure.update_layout(
        annotations=list(_labels(drawn, paper)),
        showlegend=True,
        hovermode="closest",
        dragmode="pan",
        **_axes(paper),
    )
    figure.update_xaxes(title={"text": "<br>".join(theme.labels(lines)), "font_size": 11})
    if not view.frame.top:
        (right, top), edge = paper.size / 2 - 0.5, {"color": theme.GREY, "width": 1}
        figure.add_shape(type="rect", x0=-right, x1=right, y0=-top, y1=top, line=edge)
    _add_scale_bar(figure, paper)
    return figure


def _paper(view: Map, width_px: int, camera: Mapping[str, Any]) -> _Paper:
    frame, corners = view.frame, view.frame.corners
    angles = (camera.get("bearing", BEARING), camera.get("pitch", PITCH)) if frame.top else (0, 0)
    bearing, pitch = np.radians(angles)
    right, ahead = np.cos(bearing), np.sin(bearing)
    turn = np.array([[right, ahead], [ahead, -right], [0, 0]]) * [1, np.cos(pitch)]
    turn[2, 1] = np.sin(pitch)
    margin = 1.15
    if "bounds" in camera and not frame.top:
        lon, lat = np.reshape(camera["bounds"], (2, 2)).T
        corners, margin = to_world(lat, lon), 1.0
    box = np.array(
        [[x, y, z] for x in corners[:, 0] for y in corners[:, 1] for z in (0, frame.top)]
    )
    flat = box @ turn
    extent, width = margin * np.ptp(flat, axis=0), width_px - _AXIS_PX
    size = np.array([width, np.clip(width * extent[1] / extent[0], 0.45 * width, min(width, 520))])
    times_px = np.array([80 * bool(frame.top), 0])  # beside the axis, on the right
    pixel = max(extent / (size - times_px))
    middle = (flat.min(axis=0) + flat.max(axis=0) + pixel * times_px) / 2
    return _Paper(frame, middle, pixel, size, turn)


def _traces(layer: Layer, paper: _Paper) -> Iterator[Trace]:
    if isinstance(layer, Line):
        yield from _line(layer, paper)
    elif isinstance(layer, Discs):
        yield from _discs(layer, paper)
    elif isinstance(layer, Density):
        yield from _heat(layer, paper)
    elif isinstance(layer, Polygons):
        at = paper.of(layer)
        gap = np.full((1, 2), np.nan)
        rings = np.vstack(
            [each for part in layer.rings for ring in part for each in (at[ring], gap)]
        )
        look = {"line": {"color": layer.color, "width": 1.25}, "mode": "lines", "fill": "toself"}
        yield _xy(rings) | look | {"fillcolor": theme.faded(layer.color, layer.opacity)}
    elif layer.shows_at(paper.pixel):
        yield from _hexagons(layer, paper)


def _xy(at: Floats) -> Trace:
    return {"x": at[:, 0].astype(np.float32), "y": at[:, 1].astype(np.float32)}


def _outlines(rings: Floats) -> Trace:
    gaps = np.full((len(rings), 1, 2), np.nan)
    return _xy(np.hstack([rings, gaps]).reshape(-1, 2)) | {"mode": "lines", "fill": "toself"}


def _line(line: Line, paper: _Paper) -> Iterator[Trace]:
    """One stroke does not darken where it crosses itself, so a long line is dealt into several."""
    at, dotted = paper.of(line), line.is_dotted
    color = np.unique(line.colors, return_inverse=True)[1][line.shade]
    strokes = max(_STROKES // len(np.unique(color)), 1) if len(line) > 1_000 else 1
    stroke = color * strokes + np.arange(len(line)) // 24 % strokes
    for each in np.unique(stroke):
        is_own = stroke == each
        shade = line.colors[line.shade[is_own.argmax()]]
        ends = np.flatnonzero(is_own & ~line.lifted)
        is_first = np.diff(ends, prepend=-2) > 1
        rows = np.column_stack([np.full(len(ends), -1), ends - 1, ends])
        rows = rows[np.column_stack([is_first, is_first, np.ones(len(ends), dtype=bool)])]
        if len(rows):
            look = {"color": theme.faded(shade, line.opacity), "width": line.width_px}
            points = np.where(rows[:, None] < 0, np.nan, at[rows])
            yield _xy(points) | {"mode": "lines", "line": look}
        dots = np.unique(at[is_own & dotted & paper.holds(at)].round(), axis=0)
        if len(dots):
            look = {"color": theme.faded(shade, max(line.opacity, 0.55))}
            yield _xy(dots) | {"mode": "markers", "marker": look | {"size": 2 * line.dot_radius_px}}


def _discs(discs: Discs, paper: _Paper) -> Iterator[Trace]:
    marks, radius = discs.marks, discs.marks["radius"].to_numpy(float)
    fills = np.array([theme.faded(color, discs.opacity) for color in marks["color"]])
    edge = {"color": discs.outline, "width": 1.25 if discs.outline else 0}
    if discs.in_metres:
        turn = np.linspace(0, 2 * np.pi, 61)
        circle = np.column_stack([np.cos(turn), np.sin(turn)])
        rings = paper.at(
            discs.world[:, None] + np.multiply.outer(radius / world_m(discs.lat), circle)
        )
        for fill in dict.fromkeys(fills):
            yield _outlines(rings[fills == fill]) | {"fillcolor": fill, "line": edge}
        return
    at = paper.of(discs)
    shown = paper.holds(at, radius.max())
    color = fills[shown] if len(set(fills)) > 1 else fills[0]
    marker = {"color": color, "size": 2 * radius[shown].round(1), "line": edge, "opacity": 1}
    trace = _xy(at[shown]) | {"mode": "markers", "marker": marker}
    if "tip" in marks:
        tips = [tip.replace("\n", "<br>") for tip in theme.labels(marks["tip"][shown])]
        trace |= {"hovertext": tips, "hoverinfo": "text"}
    if "id" in marks:
        trace["customdata"] = marks["id"][shown].tolist()
    yield trace


def _heat(density: Density, paper: _Paper) -> Iterator[Trace]:
    x, y = (np.arange(-side / 2, side / 2 + _HEAT_CELL_PX, _HEAT_CELL_PX) for side in paper.size)
    east, north = paper.of(density).T
    cells = gaussian_filter(np.histogram2d(north, east, [y, x], weights=density.weights)[0], 1.6)
    if cells.any():
        level = 1 + np.log10(np.maximum(cells / cells.max(), 1e-9)) / density.decades
        stops = np.linspace(0, 1, 21)
        colors = map(theme.faded, theme.shades(density.colors, 21), heat_opacity(stops).round(2))
        yield {
            "type": "heatmap",
            "x": x,
            "y": y,
            "z": np.rint(255 * np.maximum(level, 0)).astype(np.uint8),
            "zmin": 0,
            "zmax": 255,
            "zsmooth": "fast",
            "colorscale": list(zip(stops, colors, strict=True)),
            "showscale": False,
        }


def _hexagons(cells: Hexagons, paper: _Paper) -> Iterator[Trace]:
    centres, rings = paper.of(cells), paper.at(cells.corners)
    rings = centres[:, None] + 0.92 * (rings - centres[:, None])
    shown = paper.holds(centres, cells.radius / paper.pixel)
    for shade in np.unique(cells.shade[shown]):
        look = {"fillcolor": cells.colors[shade], "line": {"width": 0}}
        yield _outlines(rings[shown & (cells.shade == shade)]) | look


def _labels(layers: Sequence[Layer], paper: _Paper) -> Iterator[dict[str, Any]]:
    """The largest disc is labelled first. A label that would cover another is left out."""
    marks = [
        (0 if layer.in_metres else radius, text, at)
        for layer in layers
        if isinstance(layer, Discs) and "label" in layer.marks
        for text, radius, at in zip(
            layer.marks["label"], layer.marks["radius"], paper.of(layer), strict=True
        )
        if text
    ]
    discs = [(at, np.full(2, 0.8 * radius)) for radius, _, at in marks]
    taken: list[tuple[Floats, Floats]] = []
    for radius, text, at in sorted(marks, key=lambda mark: -mark[0]):
        half = np.array([_LETTER_PX * len(text) / 2 + 2, 8])
        for obstacles, side in product([taken + discs, taken], _SIDES):
            shift = side * (half + (radius + 2) / np.hypot(*side))
            is_clear = all(
                (np.abs(at + shift - other) >= half + its).any() for other, its in obstacles
            )
            if is_clear and paper.holds(np.abs(at + shift) + half):
                taken.append((at + shift, half))
                place = dict(zip(("x", "y", "xshift", "yshift"), (*at, *shift), strict=True))
                yield place | _tag(theme.label(text))
                break


def _tag(text: str) -> dict[str, Any]:
    look = {"font": {"size": 12, "color": theme.INK}, "bgcolor": "rgba(255, 255, 255, 0.8)"}
    return {"text": text, "showarrow": False, **look}


def _key(key: Sequence[Entry]) -> Iterator[Trace]:
    ramps = 0
    for entry in key:
        blank = {"type": "scatter", "x": [None], "y": [None], "name": theme.label(entry.text)}
        if entry.mark == "line":
            yield blank | {"mode": "lines", "line": {"color": entry.colors[0], "width": 3}}
        elif entry.mark == "ramp":
            bar = {
                "title": {"text": blank["name"], "side": "top", "font": {"size": 12}},
                "tickvals": [0, 1],
                "ticktext": theme.labels(entry.ends),
                "orientation": "h",
                "thickness": 8,
                "outlinewidth": 0,
                "len": 0.55,
                "ypad": 4,
                "yref": "container",
                "y": 0.015 + 0.11 * ramps,
                "yanchor": "bottom",
            }
            scale = {
                "colorscale": entry.colors,
                "cmin": 0,
                "cmax": 1,
                "color": [0],
                "colorbar": bar,
            }
            yield blank | {"mode": "markers", "marker": scale, "showlegend": False}
            ramps += 1
        elif entry.mark != "note":
            symbol = "circle-open" if entry.mark == "ring" else "circle"
            look = {"color": entry.colors[0], "size": 10, "symbol": symbol}
            yield blank | {"mode": "markers", "marker": look}


def _axes(paper: _Paper) -> dict[str, Any]:
    """Lines of latitude and longitude, unless the ground is seen at an angle."""
    is_flat = not paper.frame.top
    common: dict[str, Any] = {"zeroline": False, "showgrid": is_flat}
    common |= {"gridcolor": _GRID, "constrain": "domain", "ticks": ""}
    x, y = (common | {"range": [-side / 2, side / 2], "tickvals": []} for side in paper.size)
    if is_flat:
        middle = paper.middle * [1, -1]
        lat, lon = from_world(middle + np.outer([-0.5, 0.5], paper.size * [1, -1]) * paper.pixel)
        step = min(_round_below(min(180, paper.size.min() / 2) * 360 * paper.pixel), 30)
        north, east = (
            step * np.arange(np.ceil(low / step), high / step)
            for low, high in (np.clip(lat, -85, 85), lon)
        )
        x["tickvals"] = paper.at(to_world(0 * east, east))[:, 0]
        y["tickvals"] = paper.at(to_world(north, 0 * north))[:, 1]
        x["ticktext"] = _degrees(longitude_near(east), step, "WE")
        y["ticktext"] = _degrees(north, step, "SN")
    return {"xaxis": x | {"tickangle": 0}, "yaxis": y | {"scaleanchor": "x"}}


def _degrees(values: Floats, step: float, sides: str) -> list[str]:
    digits = max(0, -int(np.floor(np.log10(step) + 1e-9)))
    return [f"{abs(each):.{digits}f}°{sides[int(each > 0)] if each else ''}" for each in values]


def _add_scale_bar(figure: go.Figure, paper: _Paper) -> None:
    """True at the latitude of the middle of the picture."""
    lat = paper.frame.latitude if paper.frame.top else from_world(paper.middle * [1, -1])[0]
    pixel_m = float(paper.pixel * world_m(lat))
    metres = _round_below(110 * pixel_m)
    left, bottom = 12 - paper.size / 2
    right = left + metres / pixel_m
    figure.add_scatter(
        x=[left, left, right, right],
        y=[bottom + 5, bottom, bottom, bottom + 5],
        mode="lines",
        line={"color": "#66727E", "width": 2},
        name="scale bar",
        showlegend=False,
        hoverinfo="skip",
    )
    length = f"{metres:g} m" if metres < 1_000 else f"{metres / 1_000:,g} km"
    figure.add_annotation(x=(left + right) / 2, y=bottom, yshift=14, **_tag(length))


def _round_below(limit: float) -> float:
    """The largest of 1, 2, 5, 10, 20, ... that is at most `limit`."""
    power = 10 ** np.floor(np.log10(limit))
    return float(power * next((digit for digit in (5, 2) if digit * power <= limit), 1))

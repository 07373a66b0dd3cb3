"""A map as a plotly figure, drawn from the same layers with no tiles and no WebGL."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.colors import make_colorscale

from mobviz.core.geodesy import longitude_near
from mobviz.core.tables import Floats
from mobviz.plots import charts, theme
from mobviz.plots.charts import Part
from mobviz.plots.maps.frame import Paper, from_world, to_world, world_m
from mobviz.plots.maps.layer import Layer
from mobviz.plots.maps.points import labelled
from mobviz.plots.maps.view import Entry, Map

_AXIS_PX = 70
_LETTER_PX = 6.6
_RAMP_PX = 60
_SIDES = ([1, 0], [-1, 0], [0, 1], [0, -1], [1, 1], [-1, 1], [1, -1], [-1, -1])
_TAG = {
    "showarrow": False,
    "font": {"size": 12, "color": theme.INK},
    "bgcolor": "rgba(255,255,255,0.8)",
}
_MARKS: dict[str, Part] = {
    "dot": {},
    "ring": {"marker_symbol": "circle-open"},
    "line": {"marker": {"symbol": "line-ew-open", "size": 14, "line_width": 3}},
}
_RAMP = {"orientation": "h", "thickness": 8, "len": 0.55, "outlinewidth": 0, "ypad": 4}


def still_figure(
    view: Map, width_px: int | None = None, camera: Mapping[str, Any] | None = None
) -> go.Figure:
    """`camera` may give `bounds` (west, south, east, north), or `bearing` and `pitch`."""
    width_px = width_px or view.width_px
    paper = Paper(view.frame, width_px - _AXIS_PX, camera or {})
    layers, key = view.drawn(paper.pixel, is_opening=not camera)
    traces = [trace for layer in layers for trace in layer.to_plotly(paper)]
    bar, length = _scale_bar(paper)
    notes = " ".join(each.text for each in key if each.mark == "note")
    lines = textwrap.wrap(notes, int((width_px - _AXIS_PX) / (0.85 * _LETTER_PX)))
    named = sum(_LETTER_PX * len(each.text) + 50 for each in key if each.mark in _MARKS)
    below = 15 * len(lines) + _RAMP_PX * sum(each.mark == "ramp" for each in key)
    (right, top), edge = paper.size / 2 - 0.5, {"color": theme.GREY, "width": 1}
    border = {"type": "rect", "x0": -right, "x1": right, "y0": -top, "y1": top, "line": edge}
    return charts.chart(
        [*traces, *_legend(key), bar],
        x="<br>".join(theme.labels(lines)),
        height=int(paper.size[1] + 60 + below + 20 * (named // width_px)),
        xaxis_title_font_size=11,
        annotations=[*_labels(layers, paper), length],
        shapes=None if view.frame.top else [border],
        dragmode="pan",
        **_axes(paper),
    )


def _labels(layers: Sequence[Layer], paper: Paper) -> Iterator[Part]:
    """A label goes beside its disc, clear of other discs if it can, and never over a label."""
    marks = [(paper.at(own.world, own.seconds)[0], text, px) for own, text, px in labelled(layers)]
    discs = [(at, np.full(2, 0.8 * radius)) for at, _, radius in marks]
    taken: list[tuple[Floats, Floats]] = []  # boxes, by their middle and half their size
    for at, text, radius in marks:
        half = np.array([_LETTER_PX * len(text) / 2 + 2, 8])
        for obstacles, side in product([taken + discs, taken], _SIDES):
            shift = side * (half + (radius + 2) / np.hypot(*side))
            is_clear = all(
                (np.abs(at + shift - other) >= half + its).any() for other, its in obstacles
            )
            if is_clear and paper.holds(np.abs(at + shift) + half):
                taken.append((at + shift, half))
                x, y = at.tolist()
                place = {"x": x, "y": y, "xshift": shift[0], "yshift": shift[1]}
                yield _TAG | place | {"text": theme.label(text)}
                break


def _legend(key: Sequence[Entry]) -> Iterator[Part]:
    for entry in (each for each in key if each.mark in _MARKS):
        yield from charts.key({entry.text: entry.colors[0]}, **_MARKS[entry.mark])
    for row, ramp in enumerate(each for each in key if each.mark == "ramp"):
        title = {"text": theme.label(ramp.text), "side": "top", "font_size": 12}
        place = {"title": title, "yref": "container", "y": 0.015 + 0.11 * row, "yanchor": "bottom"}
        bar = _RAMP | place | charts.ticks([0, 1], theme.labels(ramp.ends))
        scale = {"colorscale": make_colorscale(ramp.colors), "cmin": 0, "cmax": 1, "colorbar": bar}
        yield charts.dots([None], [None], [0], marker=scale)


def _axes(paper: Paper) -> Part:
    """Lines of latitude and longitude, unless the ground is seen at an angle."""
    grid = {"showgrid": True, "gridcolor": theme.faded(theme.GREY, 0.2), "zeroline": False}
    common = grid | {"constrain": "domain", "ticks": "", "tickangle": 0, "tickvals": []}
    x, y = (common | {"range": [-half, half]} for half in paper.size / 2)
    if not paper.frame.top:
        lat, lon = from_world(
            paper.middle + np.outer([-1, 1], paper.size * [0.5, -0.5]) * paper.pixel
        )
        step = min(_round_below(min(180, paper.size.min() / 2) * 360 * paper.pixel), 30)
        north, east = (
            step * np.arange(np.ceil(low / step), high / step)
            for low, high in (np.clip(lat, -85, 85), lon)
        )
        across, up = paper.at(to_world(0 * east, east)), paper.at(to_world(north, 0 * north))
        x |= charts.ticks(across[:, 0].tolist(), _degrees(longitude_near(east), step, "WE"))
        y |= charts.ticks(up[:, 1].tolist(), _degrees(north, step, "SN"))
    return {"xaxis": x, "yaxis": y | {"scaleanchor": "x"}}


def _degrees(values: Floats, step: float, sides: str) -> list[str]:
    digits = max(0, -int(np.floor(np.log10(step) + 1e-9)))
    return [f"{abs(each):.{digits}f}°{sides[int(each > 0)] if each else ''}" for each in values]


def _scale_bar(paper: Paper) -> tuple[Part, Part]:
    """Its trace and its label. It is true at the latitude of the middle of the picture."""
    pixel_m = float(paper.pixel * world_m(from_world(paper.middle)[0]))
    metres = _round_below(110 * pixel_m)
    left, bottom = 12 - paper.size / 2
    right = left + metres / pixel_m
    bar = charts.line([left, left, right, right], bottom + np.array([5, 0, 0, 5]), "#66727E")
    length = f"{metres:g} m" if metres < 1_000 else f"{metres / 1_000:,g} km"
    return bar, _TAG | {"text": length, "x": (left + right) / 2, "y": bottom, "yshift": 14}


def _round_below(limit: float) -> float:
    """The largest of 1, 2, 5, 10, 20, ... that is at most `limit`."""
    power = 10 ** np.floor(np.log10(limit))
    return float(power * next((digit for digit in (5, 2) if digit * power <= limit), 1))

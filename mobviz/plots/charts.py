"""The parts that every chart is made of.

Traces and layout are plain dictionaries in plotly's own terms, with its underscores for nesting,
as in `marker_size`. They become a figure in one step and unchecked, since plotly's checks and
updates would take most of the time of a page. The tests check them instead.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mobviz.plots import theme

Part = dict[str, Any]

_LAYOUT = {
    "margin": {"l": 8, "r": 8, "t": 28, "b": 8},
    "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
    "colorway": theme.PALETTE,
    "barcornerradius": 3,
    # Streamlit puts its theme into the template's layout.
    "template": {"layout": {}, "data": {"scatter": [{"marker": {"line": {"width": 0}}}]}},
}


def chart(
    traces: Iterable[Part], *, x: str = "", y: str = "", height: int = 320, **layout: Any
) -> go.Figure:
    """`x` and `y` are axis titles, with their units.

    A trace is in the legend if it has a `name`, and can be pointed at if it has a `hover`, which
    is a template such as "%{y:.1f} km".
    """
    unnamed = "" if layout.get("hovermode") == "x unified" else "<extra></extra>"
    data = []
    for trace in map(_nested, traces):
        hover = trace.pop("hover", None)
        pointing = {"hovertemplate": hover + unnamed} if hover else {"hoverinfo": "skip"}
        data.append({"showlegend": bool(trace.get("name"))} | pointing | trace)
    common = {"height": height, "xaxis_title": x or None, "yaxis_title": y or None}
    return go.Figure(data, _nested(_LAYOUT, common, layout), _validate=False)


def bars(x: Any, y: Any, color: Any, hover: str = "", **more: Any) -> Part:
    """Upright or, if `y` is None, lying in the `rows`."""
    return {"type": "bar", "x": x, "y": y, "marker_color": color, "hover": hover, **more}


def line(x: Any, y: Any, color: str | None, hover: str = "", **more: Any) -> Part:
    """Broken where a value is missing."""
    return dots(x, y, color, hover, line_color=color, mode="lines") | more


def dots(x: Any, y: Any, color: Any, hover: str = "", **more: Any) -> Part:
    trace = {"type": "scatter", "mode": "markers", "x": x, "y": y}
    return trace | {"marker_color": color, "hover": hover, **more}


def box(values: Any, row: int, color: str, hover: str = "", **more: Any) -> Part:
    """A box plot that lies in one of the `rows`."""
    trace = {"type": "box", "x": values, "y0": row, "orientation": "h", "line_width": 1.3}
    return trace | {"marker_color": color, "marker_size": 5, "hover": hover, **more}


def heat_map(z: Any, title: str, hover: str, **more: Any) -> Part:
    """From zero up, beside a colour bar with this title. Missing values are blank."""
    bar = {"title": {"text": title, "side": "right"}, "thickness": 10}
    trace = {"type": "heatmap", "z": z, "hover": hover, "hoverongaps": False}
    scale = {
        "zmin": 0,
        "zmax": float(np.nanmax(z, initial=0)) or 1,
        "colorscale": theme.heat_scale(),
    }
    return trace | scale | {"colorbar": bar, **more}


def key(colors: Mapping[str, str], **more: Any) -> list[Part]:
    """Entries of the legend, from plain text to colour, that stand for no trace of their own."""
    return [
        dots([None], [None], color, name=theme.label(name), marker_size=10) | more
        for name, color in colors.items()
    ]


def guide(axis: str, at: float, text: str = "") -> Part:
    """One of `shapes`: a labelled reference line across the plot, at this value of "x" or "y"."""
    other, anchor, end = ("y", "top", "end") if axis == "x" else ("x", "bottom", "start")
    across = {f"{axis}0": at, f"{axis}1": at, f"{other}0": 0, f"{other}1": 1}
    place = {"textposition": end, "textangle": 0, "xanchor": "left", "yanchor": anchor}
    return across | {
        "type": "line",
        f"{other}ref": "paper",
        "line": {"color": theme.GREY, "width": 1.5, "dash": "dash"},
        "label": {"text": f" {text} ", **place},
    }


def ticks(values: Iterable[Any], texts: Iterable[str]) -> Part:
    """An axis with these ticks."""
    return {"tickvals": list(values), "ticktext": list(texts)}


def rows(names: Iterable[str], longest: int = 22, fewest: int = 3) -> Part:
    """A y axis that names rows 0, 1, ... from the top. As categories, 06 and 6 would be one."""
    labels = theme.short_labels(names, longest)
    span = [max(len(labels), fewest) - 0.5, -0.5]
    return ticks(range(len(labels)), labels) | {"range": span, "zeroline": False}


def panels(titles: Sequence[str]) -> Part:
    """The layout of y axes "y1", "y2", ... from the top down, over one x axis."""
    layout: Part = {"xaxis_anchor": "free", "xaxis_position": 0}
    for row, title in enumerate(titles):
        domain = [1 - (row + 0.88) / len(titles), 1 - row / len(titles)]
        layout[f"yaxis{row + 1 if row else ''}"] = {
            "title": title,
            "domain": domain,
            "zeroline": False,
        }
    return layout


def _nested(*parts: Mapping[str, Any]) -> Part:
    """The parts merged as plotly.js reads them. Later values win, and None is left out."""
    merged: Part = {}
    for path, value in (item for part in parts for item in part.items() if item[1] is not None):
        name, _, rest = (path, "", "") if path.startswith("error_") else path.partition("_")
        if rest:
            value = {rest: value}
        elif name == "title" and isinstance(value, str):
            value = {"text": value}
        elif isinstance(value, pd.Series | pd.Index | pd.DataFrame):
            value = value.to_numpy()
        merged[name] = _nested(merged.get(name, {}), value) if isinstance(value, dict) else value
    return merged

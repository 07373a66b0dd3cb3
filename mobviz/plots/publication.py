"""Figures laid out for print, at the width of a journal's column or page."""

import textwrap
from collections.abc import Collection, Mapping
from typing import Any, Literal

import plotly.graph_objects as go

from mobviz.core.coverage import calendar_span
from mobviz.core.dataset import Dataset
from mobviz.core.tables import from_seconds
from mobviz.plots import theme
from mobviz.plots.maps import Map, still_figure

Width = Literal["column", "page"]

DPI = 300
PX_PER_INCH = 120  # so that text of 12 pixels is 7 points, as journals ask
WIDTHS_PX = {"column": 420, "page": 864}  # 89 and 183 mm

_MARGIN_PX = 8
_LINE_PX = 22
_LETTER = 0.56  # of the font's size
_AXIS = {
    "automargin": True,
    "ticklabelstandoff": 3,
    "gridcolor": "#E6EAEE",
    "zerolinecolor": "#C9D1D9",
    "title": {"standoff": 8, "font": {"size": 12}},
}
_ON_WHITE = {
    "font": {"family": "Arial, Helvetica, sans-serif", "size": 12, "color": theme.INK},
    "paper_bgcolor": "white",
    "plot_bgcolor": "white",
    "xaxis": _AXIS | {"showgrid": False},
    "yaxis": _AXIS,
}


def source_line(data: Dataset) -> str:
    """What a figure is made from, with the year."""
    years = (
        "" if data.relative_time else "–".join(sorted({f"{day:%Y}" for day in calendar_span(data)}))
    )
    return f"Data: {', '.join(filter(None, [data.name, 'synthetic' * data.synthetic, years]))}."


def on_white(figure: go.Figure) -> dict[str, Any]:
    """A copy as plain values, with a theme of its own in place of the dashboard's."""
    parts: dict[str, Any] = figure.to_dict()
    parts["layout"]["template"]["layout"] = _ON_WHITE
    return parts


def for_print(figure: go.Figure, title: str, width: Width = "page", source: str = "") -> go.Figure:
    """A copy on white under its title, with `source` in a second line. Both are plain text."""
    width_px, parts = WIDTHS_PX[width], on_white(figure)
    # What WebGL draws would be a bitmap inside an SVG.
    traces = [each | {"type": each["type"].removesuffix("gl")} for each in parts["data"]]
    printed = go.Figure(traces, parts["layout"], skip_invalid=True)
    heading = [
        f'<span style="font-size:14px"><b>{line}</b></span>'
        for line in _wrapped(title, width_px, 14)
    ]
    heading += _wrapped(source, width_px, 11)
    for axis in printed.select_xaxes():
        axis.nticks = axis.nticks and max(axis.nticks * width_px // WIDTHS_PX["page"], 2)
        if axis.title.text and "<br>" not in axis.title.text:
            axis.title.text = "<br>".join(textwrap.wrap(axis.title.text, (width_px - 60) // 7))
    if width == "column":  # a narrow picture would cut the titles of three axes
        printed.for_each_scene(lambda scene: scene.update(camera_eye=_further(scene.camera.eye)))
    legend_px = _LINE_PX * _legend_rows(printed, width_px)
    return printed.update_layout(
        width=width_px,
        height=(figure.layout.height or 320) + _LINE_PX * len(heading) + legend_px,
        title={
            # plotly makes room for a title above the legend, but misplaces one of several lines.
            "text": "".join(heading[:1]),
            "subtitle": {"text": "<br>".join(heading[1:]), "font": {"size": 11}},
            "font": {"size": 14},
            "x": _MARGIN_PX / width_px,
            "xanchor": "left",
            "y": 1,
            "yanchor": "top",
            "yref": "container",
            "automargin": True,
            "pad": {"t": _MARGIN_PX, "b": _MARGIN_PX},
        },
    )


def map_for_print(
    view: Map,
    title: str,
    width: Width = "page",
    source: str = "",
    camera: Mapping[str, Any] | None = None,
) -> go.Figure:
    """As `for_print`. A map that has times says which days it shows."""
    if view.period:
        days = " to ".join(dict.fromkeys(view.clock(view.period, "%d %b %Y")))
        source = f"{source} Shown: {days}.".strip()
    return for_print(still_figure(view, WIDTHS_PX[width], camera), title, width, source)


def as_shown(
    figure: go.Figure,
    axes: Mapping[str, Mapping[str, Any]],
    hidden: Collection[int],
    eye: Mapping[str, Any] | None = None,
) -> go.Figure:
    """A copy as the browser shows it, zoomed and without the `hidden` traces.

    `axes` has each axis's range, autorange and type. One whose ticks omit the year gains it.
    """
    shown = go.Figure(figure)
    for index in hidden:
        shown.data[index].visible = False
    for name, axis in axes.items():
        if not axis.get("autorange") and axis.get("range"):
            shown.update_layout({name: {"range": axis["range"], "autorange": False}})
        if axis.get("type") == "date" and name in shown.layout:
            own = shown.layout[name]
            is_yearless = own.ticktext or "%Y" not in (own.tickformat or "%Y")
            years = "–".join(sorted(set(map(_year, axis["range"]))))
            if is_yearless and own.showticklabels is not False:
                own.title.text = f"{own.title.text}, {years}" if own.title.text else years
    return shown.update_layout(scene_camera=eye) if eye else shown


def _year(end: str | float) -> str:
    """plotly keeps the end of a date axis as it was given: as text, or in milliseconds."""
    return end[:4] if isinstance(end, str) else f"{from_seconds([end / 1_000], 'UTC')[0]:%Y}"


def _wrapped(text: str, width_px: int, size_px: int) -> list[str]:
    return theme.labels(textwrap.wrap(text, int((width_px - 2 * _MARGIN_PX) / (_LETTER * size_px))))


def _further(eye: go.layout.scene.camera.Eye) -> dict[str, float]:
    return {axis: 1.3 * (1.25 if eye[axis] is None else eye[axis]) for axis in "xyz"}


def _legend_rows(figure: go.Figure, width_px: int) -> int:
    """About how many rows the legend takes beyond its first."""
    widths = [60 + 12 * _LETTER * len(each.name) for each in figure.data if each.showlegend]
    return 0 if figure.layout.showlegend is False else int(sum(widths) // (width_px - 60))

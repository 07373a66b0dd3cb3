"""When, with whom and for how long individuals meet."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from itertools import pairwise

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mobviz.core import phrases
from mobviz.core.clock import DAY_S, HOUR_S, WEEKDAYS, hours_since_start
from mobviz.core.tables import Floats, Ints, ranges
from mobviz.encounters.summary import BIN_EDGES_S, DurationHistogram
from mobviz.plots import charts, theme
from mobviz.plots.charts import Part, bars, chart, dots
from mobviz.plots.time_axis import DAY_MS, clock_times, date_axis

MOST_MARKS = 5_000

_MOST_BARS = 400
_MOST_NAMED_NODES = 45
_MOST_WRITTEN_GROUPS = 10
_MOST_DOTS = 500  # of a group
_EDGE_WIDTHS = (0.6, 1.4, 2.6, 4.0)
_LENGTH_TICKS_S = (15, 60, 300, 900, HOUR_S, 4 * HOUR_S, DAY_S, 7 * DAY_S, 30 * DAY_S, 120 * DAY_S)


def ranking_figure(
    names: Iterable[str], values: Floats, color: str, *, x: str, height: int
) -> go.Figure:
    """Bars from the top down."""
    ranked = bars(values, None, color, "%{hovertext}: %{x:,.4~r}", hovertext=theme.labels(names))
    return chart([ranked], x=x, height=height, yaxis=charts.rows(names))


def week_figure(week: Floats, color: str) -> go.Figure:
    cells = charts.heat_map(
        week,
        "Encounters",
        "%{y} %{customdata}:00<br>%{z:,.0f} begun",
        x=np.arange(24) + 0.5,
        y=[day[:3] for day in WEEKDAYS],
        customdata=np.tile(np.arange(24), (7, 1)),
        colorscale=theme.heat_scale(color),
        xgap=2,
        ygap=2,
    )
    days = {"autorange": "reversed", "showgrid": False}
    return chart([cells], x="Local time of the start", height=270, xaxis=_hours(3), yaxis=days)


def hourly_figure(begun: Floats, color: str) -> go.Figure:
    """`begun` counts the encounters of each hour since the start."""
    width = -(-len(begun) // _MOST_BARS) or 1
    hours = np.arange(0, len(begun), width)
    counts = bars(hours, np.add.reduceat(begun, hours), color, "%{y:,.0f}", offset=0, width=width)
    per = "an hour" if width == 1 else f"in {width} hours"
    return chart([counts], x="Hours from the start", y=f"Encounters begun {per}", height=270)


def histogram_figure(lengths: DurationHistogram, what: str, color: str) -> go.Figure:
    x = f"{what} (logarithmic scale)"
    return durations_figure(BIN_EDGES_S, lengths.counts, _LENGTH_TICKS_S, x, "Share", color)


def durations_figure(
    edges_s: Floats, counts: Ints, ticks_s: Sequence[int], x: str, y: str, color: str
) -> go.Figure:
    """A histogram on a logarithmic axis of time. Its outer bins hold all that lies beyond."""
    filled = np.flatnonzero(counts) if counts.any() else np.arange(len(counts))
    shown = slice(max(filled[0] - 1, 0), filled[-1] + 2)
    edges, said = np.log2(edges_s), ["0", *map(_said, edges_s[1:-1]), "any length"]
    tips = [f"{low} to {high}" for low, high in pairwise(said)]
    middles, shares = (edges[:-1] + edges[1:]) / 2, counts / max(counts.sum(), 1)
    drawn = bars(
        middles[shown], shares[shown], color, "%{hovertext}: %{y:.1%}", hovertext=tips[shown]
    )
    ticks = charts.ticks(
        np.log2(ticks_s), [_said(each).replace("24 h", "1 day") for each in ticks_s]
    )
    return chart([drawn], x=x, y=y, height=270, bargap=0.08, xaxis=ticks, yaxis_tickformat=".0%")


def timeline_figure(own: pd.DataFrame, colors: dict[str, str], relative: bool) -> go.Figure:
    """A row for each contact in `colors`, with a disc for each encounter."""
    row = pd.Index(colors).get_indexer(own["contact"])
    times = (hours_since_start if relative else clock_times)(own["start"])
    marker = {
        "size": (4 + 10 * np.sqrt(np.minimum(own["minutes"] / 480, 1))).round(1),
        "colorscale": theme.steps(list(colors.values())),
        "cmin": -0.5,
        "cmax": len(colors) - 0.5,
        "opacity": 0.65,
    }
    tip = ("Hour %{x:.1f}" if relative else "%{x|%a %d %b, %H:%M}") + "<br>%{hovertext}"
    discs = dots(times, row, row, tip, marker=marker, hovertext=_described(own))
    x, dates = ("Hours from the start", None) if relative else ("Local date", date_axis(times))
    return chart([discs], x=x, height=440, xaxis=dates, yaxis=charts.rows(colors))


def pair_figure(own: pd.DataFrame, places: list[str], relative: bool = False) -> go.Figure:
    """Each encounter as a bar in the column of every day that it touches, coloured by place."""
    start, end = (clock_times(own[edge]) / DAY_MS for edge in ("start", "end"))
    first = np.floor(start).astype(np.int64)
    days = np.maximum(np.ceil(end).astype(np.int64) - first, 1)
    rows, day = np.repeat(np.arange(len(own)), days), ranges(first, days)
    since, until = (24 * np.clip(edge[rows] - day, 0, 1) for edge in (start, end))
    group, tips = pd.Index(places).get_indexer(own["place"])[rows], np.array(_described(own))[rows]
    rest = ("Elsewhere", theme.GREY) if places else ("", theme.BLUE)
    keys = [*enumerate(zip(theme.short_labels(places), theme.PALETTE, strict=False)), (-1, rest)]
    x = (day + 1 if relative else day * DAY_MS).astype(float)
    traces = [
        bars(
            x[here],
            np.maximum(until - since, 0.02)[here],
            color,
            ("Day %{x}" if relative else "%{x|%a %d %b}") + "<br>%{hovertext}",
            base=since[here].round(3).tolist(),
            width=0.84 * (1 if relative else DAY_MS),
            name=name,
            marker_line={"color": color, "width": 1.5},  # never a hair
            hovertext=tips[here].tolist(),
        )
        for code, (name, color) in keys
        if (here := group == code).any()
    ]
    axes: Part = {"y": "Local time", "xaxis": date_axis(x), "yaxis": _hours(6)}
    if relative:
        span = {"range": [x.min() - 0.6, x.max() + 0.6], "dtick": np.ptp(x) // 15 + 1}
        axes = {"x": "Day from the start", "y": "Hours into that day", "xaxis": span}
    return chart(traces, height=380, barmode="overlay", yaxis_range=[24, 0], yaxis_dtick=6, **axes)


def network_figure(
    nodes: pd.DataFrame, edges: pd.DataFrame, colors: list[str], legend: dict[str, str]
) -> go.Figure:
    """Of a `NetworkLayout`. A clicked point's index is its row of `nodes`."""
    traces = []
    strength = np.sqrt(edges["hours"].to_numpy() / max(edges["hours"].max(), 1e-9))
    grade = np.minimum(strength * len(_EDGE_WIDTHS), len(_EDGE_WIDTHS) - 1).astype(int)
    ends = nodes[["x", "y"]].to_numpy()[edges[["a", "b"]].to_numpy(int)]
    for level in np.unique(grade):
        x, y = np.insert(ends[grade == level], 2, np.nan, axis=1).reshape(-1, 2).T
        color = theme.faded(theme.GREY, 0.55)
        traces.append(charts.line(x, y, color, line_width=_EDGE_WIDTHS[level]))
    is_small = len(nodes) <= _MOST_NAMED_NODES
    size = 5 + (15 if is_small else 8) * np.sqrt(nodes["hours"] / max(nodes["hours"].max(), 1e-9))
    tips = [
        f"{theme.label(user)}<br>{phrases.count(contacts, 'contact')}, {hours:,.1f} h"
        for user, hours, contacts in nodes[["user", "hours", "contacts"]].to_numpy()
    ]
    look: Part = {"marker_size": size, "marker_opacity": 1, "cliponaxis": False, "hovertext": tips}
    if is_small:
        look |= {"mode": "markers+text", "textposition": "top center", "textfont_size": 10}
        look["text"] = theme.short_labels(nodes["user"], 10)
    traces += [dots(nodes["x"], nodes["y"], colors, "%{hovertext}", **look), *charts.key(legend)]
    inert = {"itemclick": False, "itemdoubleclick": False}
    return chart(traces, height=440, xaxis_visible=False, yaxis_visible=False, legend=inert)


def mixing_figure(mixing: pd.DataFrame) -> go.Figure:
    """`mixing` is the table of `mixing_matrix`."""
    groups = mixing.drop_duplicates("group")
    names, ticks = theme.labels(groups["group"]), theme.short_labels(groups["group"], 14)
    cells = charts.heat_map(
        mixing["hours_each"].to_numpy().reshape(len(groups), -1),
        "Hours each",
        "%{hovertext}: %{z:,.3~r} h",
        colorscale=[(0, "#E3F0F8"), (1, theme.BLUE)],  # opaque, so plotly can contrast the text
        xgap=2,
        ygap=2,
        texttemplate="%{z:,.3~r}" if len(groups) <= _MOST_WRITTEN_GROUPS else None,
        textfont_size=13,
        hovertext=[[f"One {one} with all {other}" for other in names] for one in names],
    )
    sized = [f"{tick} ({size:,})" for tick, size in zip(ticks, groups["individuals"], strict=True)]
    columns = charts.ticks(range(len(ticks)), ticks) | {"showgrid": False, "zeroline": False}
    rows = columns | {"ticktext": sized, "autorange": "reversed"}
    return chart([cells], x="With", height=340, xaxis=columns, yaxis=rows)


def groups_figure(people: pd.DataFrame) -> go.Figure:
    """A box of hours for each group. `people` has user, hours, group and color."""
    groups = people.groupby("group")
    boxes = [
        charts.box(
            members["hours"],
            row,
            members["color"].iloc[0],
            "%{hovertext}: %{x:,.1f} h",
            hovertext=theme.labels(members["user"].head(_MOST_DOTS)),
            boxpoints="all" if len(members) <= _MOST_DOTS else False,
            pointpos=0,
            jitter=0.6,
            hoveron="points",
        )
        for row, (_, members) in enumerate(groups)
    ]
    x, rows = "Contact-hours of an individual", charts.rows(groups.groups, 14, fewest=1)
    return chart(boxes, x=x, height=340, xaxis_rangemode="tozero", yaxis=rows)


def _hours(step: int) -> Part:
    hours = range(0, 25, step)
    return charts.ticks(hours, [f"{hour:02}:00" for hour in hours])


def _said(seconds: float) -> str:
    return phrases.duration(timedelta(seconds=seconds))


def _described(own: pd.DataFrame) -> list[str]:
    places = ["" if pd.isna(at) else f"{theme.label(at)}, " for at in own["place"].tolist()]
    return [at + _said(60 * minutes) for at, minutes in zip(places, own["minutes"], strict=True)]

"""When, with whom and for how long individuals meet."""

from collections.abc import Iterable
from datetime import timedelta

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mobviz.core import phrases
from mobviz.core.clock import DAY_S, HOUR_S, WEEKDAYS, hours_since_start
from mobviz.core.eras import main_period
from mobviz.core.tables import Floats, ranges
from mobviz.encounters.summary import BIN_EDGES_S, DurationHistogram
from mobviz.plots import theme

MOST_MARKS = 5_000

_DAY_MS = 1_000 * DAY_S
_TIP = "<br>%{hovertext}<extra></extra>"
_MOST_BARS = 400
_LONGEST_TICK = 22
_LENGTH_TICKS_S = (15, 60, 300, 900, HOUR_S, 4 * HOUR_S, DAY_S, 7 * DAY_S, 30 * DAY_S, 120 * DAY_S)


def short_labels(names: Iterable[str], longest: int = _LONGEST_TICK) -> list[str]:
    """Names cut to this length where that keeps them apart: phone numbers keep their ends."""
    names, kept = list(names), longest - 1
    for head in (kept, 0, kept // 2):
        cut = [
            name if len(name) <= longest else f"{name[:head]}…{name[len(name) - kept + head :]}"
            for name in names
        ]
        if len(set(cut)) == len(set(names)):
            return theme.labels(cut)
    return theme.labels(names)


def short_label(text: str, longest: int = _LONGEST_TICK) -> str:
    return short_labels([text], longest)[0]


def ranking_figure(
    names: pd.Series | pd.Index, values: Floats, color: str | list[str], *, x: str, height: int
) -> go.Figure:
    """Bars from the top down. Rows are numbered, since ids such as 06 and 6 must stay apart."""
    rows = list(range(len(names)))
    figure = go.Figure(
        go.Bar(
            x=values,
            y=rows,
            orientation="h",
            marker_color=color,
            hovertext=theme.labels(names),
            hovertemplate="%{hovertext}: %{x:,.4~r}<extra></extra>",
        )
    )
    ticks = short_labels(names)
    figure.update_yaxes(tickvals=rows, ticktext=ticks, range=[max(len(rows), 3) - 0.5, -0.5])
    return theme.styled(figure, x=x, height=height)


def week_figure(week: Floats, color: str = theme.BLUE) -> go.Figure:
    figure = go.Figure(
        go.Heatmap(
            z=week,
            x=np.arange(24) + 0.5,
            y=[day[:3] for day in WEEKDAYS],
            customdata=np.tile(np.arange(24), (7, 1)),
            colorscale=theme.heat_scale(color),
            zmin=0,
            xgap=2,
            ygap=2,
            colorbar={"title": {"text": "Encounters", "side": "right"}, "thickness": 10},
            hovertemplate="%{y} %{customdata}:00<br>%{z:,.0f} begun<extra></extra>",
        )
    )
    hours = list(range(0, 25, 3))
    figure.update_xaxes(tickvals=hours, ticktext=[f"{hour:02}:00" for hour in hours])
    figure.update_yaxes(autorange="reversed", showgrid=False)
    return theme.styled(figure, x="Local time of the start", height=270)


def hourly_figure(begun: Floats, color: str = theme.BLUE) -> go.Figure:
    """`begun` counts the encounters of each hour since the start."""
    width = -(-len(begun) // _MOST_BARS) or 1
    hours = np.arange(0, len(begun), width)
    bars = go.Bar(x=hours, y=np.add.reduceat(begun, hours), offset=0, width=width)
    figure = go.Figure(bars.update(marker_color=color, hovertemplate="%{y:,.0f}<extra></extra>"))
    per = "an hour" if width == 1 else f"in {width} hours"
    return theme.styled(figure, x="Hours from the start", y=f"Encounters begun {per}", height=270)


def histogram_figure(lengths: DurationHistogram, what: str, color: str = theme.BLUE) -> go.Figure:
    """A histogram on a logarithmic axis of time."""
    filled = np.flatnonzero(lengths.counts)
    bins = np.arange(max(filled[0] - 1, 0), min(filled[-1] + 2, len(lengths.counts)))
    edges, said = np.log2(BIN_EDGES_S), [_said(edge) for edge in BIN_EDGES_S]
    said[0], said[-1] = "0", "any length"
    figure = go.Figure(
        go.Bar(
            x=(edges[bins] + edges[bins + 1]) / 2,
            y=lengths.counts[bins] / lengths.counts.sum(),
            marker_color=color,
            hovertext=[f"{said[at]} to {said[at + 1]}" for at in bins],
            hovertemplate="%{hovertext}: %{y:.1%}<extra></extra>",
        )
    )
    ticks = [_said(tick).replace("24 h", "1 day") for tick in _LENGTH_TICKS_S]
    figure.update_xaxes(tickvals=np.log2(_LENGTH_TICKS_S), ticktext=ticks)
    figure.update_layout(bargap=0.08, yaxis_tickformat=".0%")
    return theme.styled(figure, x=f"{what} (logarithmic scale)", y="Share", height=260)


def timeline_figure(
    own: pd.DataFrame, contacts: list[str], colors: list[str], relative: bool = False
) -> go.Figure:
    """A row for each contact, with a disc for each encounter."""
    own = own[own["contact"].isin(contacts)].tail(MOST_MARKS)
    row = pd.Index(contacts).get_indexer(own["contact"])
    times = (hours_since_start if relative else theme.clock_times)(own["start"])
    figure = go.Figure(
        go.Scatter(
            x=times,
            y=row,
            mode="markers",
            marker={
                "size": (4 + 10 * np.sqrt(np.minimum(own["minutes"] / 480, 1))).round(1),
                "color": row,
                "colorscale": [
                    *zip(np.linspace(0, 1, len(colors) + 1), [*colors, colors[-1]], strict=True)
                ],
                "cmin": 0,
                "cmax": len(colors),
                "opacity": 0.65,
                "line_width": 0,
            },
            hovertext=_described(own),
            hovertemplate=("Hour %{x:.1f}" if relative else "%{x|%a %d %b, %H:%M}") + _TIP,
        )
    )
    ticks = short_labels(contacts)
    figure.update_yaxes(
        tickvals=list(range(len(ticks))),
        ticktext=ticks,
        zeroline=False,
        range=[max(len(ticks), 3) - 0.5, -0.5],
    )
    if not relative:
        figure.update_xaxes(type="date", range=_bulk(times))
    return theme.styled(figure, x="Hours from the start" if relative else "Local date", height=440)


def pair_figure(own: pd.DataFrame, places: list[str], relative: bool = False) -> go.Figure:
    """Each encounter as a bar in the column of every day that it touches, coloured by place."""
    start, end = (theme.clock_times(own[edge]) / _DAY_MS for edge in ("start", "end"))
    first = np.floor(start).astype(np.int64)
    days = np.maximum(np.ceil(end).astype(np.int64) - first, 1)
    rows, day = np.repeat(np.arange(len(own)), days), ranges(first, days)
    since, until = (24 * np.clip(edge[rows] - day, 0, 1) for edge in (start, end))
    group, tips = pd.Index(places).get_indexer(own["place"])[rows], np.array(_described(own))[rows]
    rest = ("Elsewhere", theme.GREY) if places else ("", theme.BLUE)
    keys = [*enumerate(zip(short_labels(places), theme.PALETTE, strict=False)), (-1, rest)]
    x, figure = day + 1 if relative else day * _DAY_MS, go.Figure()
    for code, (name, color) in keys:
        if (here := group == code).any():
            figure.add_bar(
                x=x[here],
                y=np.maximum(until - since, 0.02)[here],
                base=since[here],
                width=0.84 * (1 if relative else _DAY_MS),
                name=name,
                marker={"color": color, "line": {"color": color, "width": 1.5}},  # never a hair
                hovertext=tips[here],
                hovertemplate=("Day %{x}" if relative else "%{x|%a %d %b}") + _TIP,
            )
    ticks = list(range(0, 25, 6))
    figure.update_layout(barmode="overlay", showlegend=bool(places))
    figure.update_yaxes(range=[24, 0], tickvals=ticks)
    if relative:
        figure.update_xaxes(range=[x.min() - 0.6, x.max() + 0.6], dtick=np.ptp(x) // 15 + 1)
        return theme.styled(figure, x="Day from the start", y="Hours into that day", height=380)
    figure.update_xaxes(type="date", range=_bulk(x))
    figure.update_yaxes(ticktext=[f"{at:02}:00" for at in ticks])
    return theme.styled(figure, y="Local time", height=380)


def _said(seconds: float) -> str:
    return phrases.duration(timedelta(seconds=seconds))


def _described(own: pd.DataFrame) -> list[str]:
    places = ["" if pd.isna(place) else f"{theme.label(place)}, " for place in own["place"]]
    return [at + _said(60 * minutes) for at, minutes in zip(places, own["minutes"], strict=True)]


def _bulk(times_ms: np.ndarray) -> list[float]:
    """An axis range that a stray date far from the rest does not stretch."""
    first, last = main_period(np.asarray(times_ms) / 1_000)
    margin = max(DAY_S, 0.02 * (last - first))
    return [1_000 * (first - margin), 1_000 * (last + margin)]

"""The contact network, and when, where and for how long people meet."""

from datetime import timedelta

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mobviz.core import phrases
from mobviz.core.clock import DAY_S, HOUR_S, WEEKDAYS
from mobviz.core.eras import main_period
from mobviz.core.tables import Floats
from mobviz.core.trace import Trace
from mobviz.encounters.network import NetworkLayout
from mobviz.encounters.summary import BIN_EDGES_S, DurationHistogram
from mobviz.plots import theme
from mobviz.plots.maps import Map

MOST_MARKS = 5_000

_MOST_NAMED_NODES = 45
_EDGE_WIDTHS = (0.6, 1.4, 2.6, 4.0)
_LONGEST_TICK = 22
_LENGTH_TICKS_S = (60, 300, 900, HOUR_S, 4 * HOUR_S, DAY_S, 7 * DAY_S, 30 * DAY_S, 120 * DAY_S)


def short_label(text: str, longest: int = _LONGEST_TICK) -> str:
    return theme.label(text if len(text) <= longest else f"{text[: longest - 1]}…")


def network_figure(network: NetworkLayout, colors: list[str]) -> go.Figure:
    nodes, edges, figure = network.nodes, network.edges, go.Figure()
    strength = np.sqrt(edges["hours"] / max(edges["hours"].max(), 1e-9))
    grade = np.minimum(strength * len(_EDGE_WIDTHS), len(_EDGE_WIDTHS) - 1).astype(int)
    for level, ties in edges.groupby(grade):
        x, y = (
            np.column_stack([axis[ties["a"]], axis[ties["b"]], np.full(len(ties), np.nan)]).ravel()
            for axis in (nodes["x"].to_numpy(), nodes["y"].to_numpy())
        )
        line = {"color": theme.faded(theme.GREY, 0.55), "width": _EDGE_WIDTHS[level]}
        figure.add_scatter(x=x, y=y, mode="lines", line=line, hoverinfo="skip")
    is_small = len(nodes) <= _MOST_NAMED_NODES
    size = 5 + (15 if is_small else 8) * np.sqrt(nodes["hours"] / max(nodes["hours"].max(), 1e-9))
    figure.add_scatter(
        x=nodes["x"],
        y=nodes["y"],
        mode="markers+text" if is_small else "markers",
        text=[short_label(user, 10) for user in nodes["user"]],
        textposition="top center",
        textfont_size=10,
        cliponaxis=False,
        marker={"size": size, "color": colors, "opacity": 1, "line_width": 0},
        hovertext=[
            f"{theme.label(user)}<br>{phrases.count(contacts, 'contact')}, {hours:,.1f} h"
            for user, hours, contacts in nodes[["user", "hours", "contacts"]].to_numpy()
        ],
        hoverinfo="text",
    )
    figure.update_layout(showlegend=False, xaxis_visible=False, yaxis_visible=False)
    return theme.styled(figure, height=440)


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
    ticks = [short_label(name) for name in names]
    figure.update_yaxes(tickvals=rows, ticktext=ticks, range=[max(len(rows), 3) - 0.5, -0.5])
    return theme.styled(figure, x=x, height=height)


def places_map(places: pd.DataFrame) -> Map | None:
    """None if no place has coordinates."""
    places = places.dropna(subset=["lat", "lon"])
    if places.empty:
        return None
    busiest = places.head(200)
    coverage = 0.9 if len(places) > 30 else 1.0
    view = Map(busiest["lat"], busiest["lon"], coverage=coverage, height_px=400, width_px=520)
    view.points(
        places["lat"],
        places["lon"],
        color=theme.BLUE,
        radius=2.5 + 18 * np.sqrt(places["encounters"] / places["encounters"].max()),
        opacity=0.6,
        outline="#ffffff" if len(places) <= 100 else None,
        tips=[
            f"{place}\n{phrases.count(count, 'encounter')}"
            for place, count in zip(places["place"], places["encounters"], strict=True)
        ],
        properties=places[["place", "encounters", "hours"]],
        name="places",
    )
    view.legend({"Place": theme.BLUE})
    view.note(f"Area shows encounters, up to {places['encounters'].max():,}.")
    return view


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


def lengths_figure(lengths: DurationHistogram, what: str, color: str = theme.BLUE) -> go.Figure:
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


def timeline_figure(own: pd.DataFrame, contacts: list[str], colors: list[str]) -> go.Figure:
    """A row for each contact, with a disc for each encounter."""
    own = own[own["contact"].isin(contacts)].tail(MOST_MARKS)
    row = pd.Index(contacts).get_indexer(own["contact"])
    times = theme.clock_times(own["start"])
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
            hovertemplate="%{x|%a %d %b, %H:%M}<br>%{hovertext}<extra></extra>",
        )
    )
    ticks = [short_label(name) for name in contacts]
    figure.update_yaxes(
        tickvals=list(range(len(ticks))),
        ticktext=ticks,
        zeroline=False,
        range=[max(len(ticks), 3) - 0.5, -0.5],
    )
    figure.update_xaxes(type="date", range=_bulk(times), title="Local date")
    return theme.styled(figure, height=440)


def pair_figure(own: pd.DataFrame, places: list[str]) -> go.Figure:
    """Each encounter as a bar in its day's column, coloured by place."""
    own, figure = own.tail(MOST_MARKS), go.Figure()
    times = theme.clock_times(own["start"])
    day, since_ms = np.divmod(times, 1_000 * DAY_S)
    hour, hours = since_ms / 1_000 / HOUR_S, np.maximum(own["minutes"].to_numpy() / 60, 0.15)
    # What runs past midnight goes on in the next column.
    overnight = np.flatnonzero(hour + hours > 24)
    rows = np.concatenate([np.arange(len(own)), overnight])
    day = np.concatenate([day, day[overnight] + 1]) * 1_000 * DAY_S
    hours = np.concatenate([hours, (hour + hours - 24)[overnight]])
    hour = np.concatenate([hour, np.zeros(len(overnight))])
    group, tips = pd.Index(places).get_indexer(own["place"])[rows], np.array(_described(own))[rows]
    named = [*enumerate(zip(places, theme.PALETTE, strict=False)), (-1, ("Elsewhere", theme.GREY))]
    for code, (name, color) in named:
        if (here := group == code).any():
            figure.add_bar(
                x=day[here],
                y=np.minimum(hours, 24 - hour)[here],
                base=hour[here],
                width=840 * DAY_S,
                name=short_label(name),
                marker={"color": color, "line": {"color": color, "width": 1.5}},  # never a hair
                hovertext=tips[here],
                hovertemplate="%{x|%a %d %b}<br>%{hovertext}<extra></extra>",
            )
    ticks = list(range(0, 25, 6))
    figure.update_layout(barmode="overlay", showlegend=True)
    figure.update_xaxes(type="date", range=_bulk(day))
    figure.update_yaxes(range=[24, 0], tickvals=ticks, ticktext=[f"{at:02}:00" for at in ticks])
    return theme.styled(figure, y="Local time", height=380)


def spell_map(traces: list[Trace], colors: list[str]) -> Map:
    """The first path is drawn wider, so that both show where they coincide."""
    lat, lon = (np.concatenate([getattr(t, axis) for t in traces]) for axis in ("lat", "lon"))
    view = Map(lat, lon, height_px=420, width_px=520, zone=traces[0].zone)
    for trace, color, width in zip(traces, colors, (7, 2.5), strict=True):
        view.path(
            trace.lat,
            trace.lon,
            color=color,
            seconds=trace.seconds,
            width_px=width,
            dot_px=1.5 + 0.8 * width,
            opacity=0.75,
            tip=trace.user,
        )
        view.legend({trace.user: color}, mark="line")
    return view


def _said(seconds: float) -> str:
    return phrases.duration(timedelta(seconds=seconds))


def _described(own: pd.DataFrame) -> list[str]:
    rows = zip(own["place"], own["minutes"], strict=True)
    return [f"{theme.label(place)}, {_said(60 * minutes)}" for place, minutes in rows]


def _bulk(times_ms: Floats) -> list[float]:
    """An axis range that a stray date far from the rest does not stretch."""
    first, last = main_period(np.asarray(times_ms) / 1_000)
    margin = max(DAY_S, 0.02 * (last - first))
    return [1_000 * (first - margin), 1_000 * (last + margin)]

"""One person's map, diary and range."""

from datetime import timedelta

import numpy as np
import plotly.graph_objects as go

from mobviz import phrases
from mobviz.individual import Movement, Portrait
from mobviz.plots import theme
from mobviz.plots.maps import Map, traces_routes
from mobviz.plots.time_axis import time_line

_MOST_MAP_FIXES = 30_000
_FEW_FIXES = 1_500
_MOST_MAP_PLACES = 300
_FEW_TO_CROP = 300
_NAMED_PLACES = 6
_NOISE_M = 50
_DAY_MS = 86_400_000


def place_colors(portrait: Portrait, taken: list[str]) -> dict[str, str]:
    """Colours for the main places, apart from those `taken` by people on the same map."""
    free = [color for color in theme.PALETTE if color not in taken]
    return dict(zip(portrait.places["place"][:_NAMED_PLACES], free, strict=False))


def trajectory_map(portraits: list[Portrait], colors: list[str]) -> Map | None:
    """Everyone's path, and the first person's places. None if nothing has coordinates."""
    own = portraits[0]
    places = own.places.dropna(subset=["lat", "lon"]).head(_MOST_MAP_PLACES)[::-1]  # main on top
    framed = own.movement.trace if own.movement else places
    if not len(framed):
        return None
    if own.movement:  # frame the journeys, not the many fixes at rest
        moved = np.abs(np.diff(own.movement.from_centre_m, prepend=np.inf)) > _NOISE_M
        framed = own.movement.trace.take(moved if moved.sum() > 2 else slice(None))
    view = Map(framed.lat, framed.lon, coverage=0.95 if len(framed) > _FEW_TO_CROP else 1.0)
    for portrait, color in reversed(list(zip(portraits, colors, strict=True))):
        if portrait.movement:
            _draw_path(view, portrait.movement, color)
    named = place_colors(own, colors)
    weight = places["hours"] if places["hours"].any() else places["visits"]
    view.points(
        places["lat"],
        places["lon"],
        color=[named.get(place, theme.GREY) for place in places["place"]],
        radius=2.5 + min(17, 110 / np.sqrt(len(places) + 1)) * np.sqrt(weight / weight.max()),
        opacity=0.8,
        outline="#ffffff",
        tips=[
            f"{place}\n{phrases.count(visits, 'visit')}, {hours:,.1f} h"
            for place, visits, hours in places[["place", "visits", "hours"]].to_numpy()
        ],
    )
    return view


def map_stride(movement: Movement) -> int:
    """The map draws every n-th fix."""
    return -(-len(movement.trace) // _MOST_MAP_FIXES)


def _draw_path(view: Map, movement: Movement, color: str) -> None:
    stride = map_stride(movement)
    trace = movement.trace.take(slice(None, None, stride))
    after_gap = np.diff(movement.trace.seconds, prepend=trace.seconds[0]) > movement.gap_s
    gaps = np.diff(np.cumsum(after_gap)[::stride], prepend=0) > 0
    is_small = len(trace) <= _FEW_FIXES
    moved = np.abs(np.diff(movement.from_centre_m[::stride])) > _NOISE_M
    is_traced = traces_routes(np.diff(trace.seconds)[moved])
    view.path(
        trace.lat,
        trace.lon,
        color=color,
        breaks=np.flatnonzero(gaps),
        width_px=2.5 if is_small and is_traced else 1.5,
        opacity=float(np.clip((3_000 if is_traced else 400) / len(trace), 0.1, 0.75)),
        tip=trace.user,
    )
    # A fix between two gaps has no line, so it always needs a dot.
    dotted = trace.take(is_small | (not is_traced) | (gaps & np.append(gaps[1:], True)))
    tips = f"{trace.user}\n" + dotted.times.strftime("%a %d %b %Y, %H:%M")
    view.points(dotted.lat, dotted.lon, color=color, radius=2.2, opacity=0.6, tips=list(tips))


def diary_figure(portrait: Portrait, named: dict[str, str]) -> go.Figure:
    diary, figure = portrait.diary, go.Figure()
    groups = [(place, color, diary[diary["place"] == place]) for place, color in named.items()]
    groups.append(("Elsewhere", theme.GREY, diary[~diary["place"].isin(list(named))]))
    for name, color, rows in groups:
        figure.add_bar(
            x=theme.clock_times(rows["day"]) + _DAY_MS / 2,
            y=np.maximum(rows["hours"], 0.05),
            base=rows["hour"].round(2),
            width=0.84 * _DAY_MS,
            name=theme.label(name),
            marker={"color": color, "line_width": 0, "cornerradius": 0},
            customdata=np.column_stack([theme.labels(rows["place"]), rows["hours"].round(1)]),
            hovertemplate="%{customdata[0]}<br>%{x|%a %d %b}, %{customdata[1]} h<extra></extra>",
        )
    hours = list(range(0, 25, 6))
    figure.update_layout(barmode="overlay", xaxis_type="date", showlegend=True)
    figure.update_yaxes(range=[24, 0], tickvals=hours, ticktext=[f"{hour:02}:00" for hour in hours])
    return _aligned(theme.styled(figure, y="Local time", height=340), portrait)


def range_figure(portrait: Portrait, movement: Movement, color: str) -> go.Figure:
    trace, kilometres = movement.trace, movement.from_centre_m / 1_000
    figure = go.Figure(
        go.Scatter(
            **time_line(trace.seconds, kilometres, trace.zone, movement.gap_s),
            line={"color": color, "width": 1},
            marker_size=3,
            hovertemplate="%{x|%a %d %b, %H:%M}<br>%{y:.2f} km<extra></extra>",
        )
    )
    figure.update_xaxes(type="date")
    usual_km = max(float(np.quantile(kilometres, 0.95)), _NOISE_M / 1_000)
    if kilometres.max() > 10 * usual_km:  # one far trip would flatten every other day
        figure.update_yaxes(type="log", range=[-2, np.log10(1.5 * kilometres.max())], dtick=1)
    return _aligned(theme.styled(figure, y="From median position (km)", height=240), portrait)


def _aligned(figure: go.Figure, portrait: Portrait) -> go.Figure:
    """The same days at the same x in each figure."""
    first, last = portrait.days
    figure.update_xaxes(range=[first, last + timedelta(days=1)])
    return figure.update_yaxes(automargin=False).update_layout(margin_l=64)

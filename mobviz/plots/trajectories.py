"""One person's diary, their travel day by day, and their standing among the others."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mobviz.core.clock import DAY_S, weekday
from mobviz.core.geodesy import centre, distance_m
from mobviz.individual import Portrait
from mobviz.individual.movement import Movement
from mobviz.plots import theme
from mobviz.plots.time_axis import time_line
from mobviz.plots.trajectory_map import place_names

# Each column of `measure_individuals`: its title, its factor to the unit shown, and that unit.
COMPARED = {
    "gyration_m": ("Radius of gyration", 1e-3, " km"),
    "daily_distance_m": ("Daily distance", 1e-3, " km"),
    "places": ("Places visited", 1, ""),
    "predictability_hourly": ("Predictability, hourly", 100, "%"),
    "predictability_next": ("Predictability, next place", 100, "%"),
}

_NOISE_KM = 0.05
_DAY_MS = 1_000 * DAY_S
_FEWEST_DAYS = 4
_BRIEFEST_HOURS = 0.08


def diary_figure(
    portrait: Portrait, named: Mapping[str, str], chosen: str | None = None, height: int = 520
) -> go.Figure:
    """A row a day. If a place is `chosen`, the others fade."""
    diary = portrait.diary
    colors = dict(named) | ({} if chosen in (None, *named) else {str(chosen): theme.RED})
    groups = [
        *((place, color, diary["place"] == place) for place, color in colors.items()),
        (None, theme.GREY, ~diary["place"].isin(list(colors))),
    ]
    day_ms = theme.clock_times(diary["day"])
    first, last = day_ms.min(), day_ms.max()
    days = (last - first) / _DAY_MS + 1
    hovers = np.array(
        [
            f"{theme.label(place)}<br>{_clock(hour)} to {_clock(hour + hours)}"
            for place, hour, hours in zip(
                diary["place"], diary["hour"], diary["hours"], strict=True
            )
        ]
    )
    bars = [
        go.Bar(
            y=day_ms[rows],
            x=np.maximum(diary["hours"][rows].to_numpy("f4"), _BRIEFEST_HOURS),
            base=diary["hour"][rows].to_numpy("f4"),
            orientation="h",
            width=(0.84 if days < height / 5 else 1) * _DAY_MS,
            name="Elsewhere" if place is None else theme.label(place_names(portrait)[place]),
            marker={"color": color, "line_width": 0, "cornerradius": 0},
            opacity=1 if chosen in (None, place) else 0.18,
            hovertext=hovers[rows],
            hovertemplate="%{hovertext}, %{y|%a %d %b}<extra></extra>",
        )
        for place, color, rows in groups
        if rows.any()
    ]
    hours = list(range(0, 25, 6))
    layout = {
        "barmode": "overlay",
        "showlegend": True,
        "xaxis": {
            "range": [0, 24],
            "tickvals": hours,
            "ticktext": [f"{hour:02}h" for hour in hours],
            "showgrid": True,
        },
        "yaxis": {
            "type": "date",
            "range": [first + (max(days, _FEWEST_DAYS) - 0.5) * _DAY_MS, first - _DAY_MS / 2],
            "showgrid": False,
            **_day_ticks(first, days),
        },
    }
    figure = theme.styled(go.Figure(bars, layout), height=height)
    below = {"y": 0, "yref": "container", "x": 0, "xref": "container", "itemwidth": 30}
    return figure.update_layout(legend=below, margin_t=0)


def _clock(hour: float) -> str:
    return "{:02}:{:02}".format(*divmod(round(60 * hour), 60))


def _day_ticks(first_ms: float, days: float) -> dict[str, object]:
    if days > 150:
        return {"tickformat": "%b %Y"}
    each_ms = first_ms + _DAY_MS * np.arange(days)
    shown = each_ms if days <= 16 else each_ms[weekday(each_ms / 1_000) == 1]
    return {"tickformat": "%a %d %b", "tickvals": shown.tolist()}


def travel_figure(movement: Movement, color: str) -> go.Figure:
    """The distance covered on each day, above the distance from the median position."""
    trace, (_, days, metres) = movement.trace, movement.by_day()
    away_km = distance_m(*centre(trace.lat, trace.lon), trace.lat, trace.lon) / 1_000
    daily = go.Bar(
        x=(days + 0.5) * _DAY_MS,
        y=metres / 1_000,
        width=0.84 * _DAY_MS,
        marker_color=color,
        hovertemplate="%{x|%a %d %b}<br>%{y:,.1f} km<extra></extra>",
    )
    away = go.Scatter(
        **time_line(trace.seconds, away_km, trace.zone, movement.gap_s[0]),
        yaxis="y2",
        line={"color": color, "width": 1},
        marker_size=3,
        hovertemplate="%{x|%a %d %b, %H:%M}<br>%{y:,.2f} km<extra></extra>",
    )
    lower: dict[str, object] = {"domain": [0, 0.46], "title": "From centre (km)"}
    if away_km.max() > 10 * max(np.quantile(away_km, 0.95), _NOISE_KM):  # one far trip
        lower |= {"type": "log", "range": [-2, np.log10(1.5 * away_km.max())], "dtick": 1}
    layout = {
        "showlegend": False,
        "xaxis": {"type": "date", "anchor": "y2"},
        "yaxis": {"domain": [0.54, 1], "title": "Travelled (km)"},
        "yaxis2": lower,
    }
    return theme.styled(go.Figure([daily, away], layout), height=380)


def standing_figure(
    portrait: Portrait, others: pd.DataFrame, color: str, attribute: pd.Series | None = None
) -> go.Figure | None:
    """A strip for each measure: a dot for each of the `others`, and a large one for the individual.

    With an `attribute`, indexed by user, each of its values has a colour and a line of its own.
    """
    own = vars(portrait.measures)
    shown = [name for name in COMPARED if np.isfinite(own[name]) and others[name].notna().any()]
    if not shown:
        return None
    spread = np.random.default_rng(0).uniform(-1, 1, len(others)).round(2)
    names = theme.labels(others["user"])
    marks, titles, axes = [], [], {}
    fill: str | list[str] = theme.GREY
    legend: dict[str, str] = {}
    if attribute is not None:
        colors, legend = theme.value_colors(attribute)
        fill = colors.reindex(others["user"]).tolist()
        lines = np.array([list(legend.values()).index(each) for each in fill])
        spread = (2 * lines + 1 + 0.5 * spread) / len(legend) - 1
    for row, name in enumerate(shown, start=1):
        title, factor, unit = COMPARED[name]
        values, value = factor * others[name].to_numpy(float), factor * own[name]
        strip = {
            "xaxis": f"x{row}",
            "yaxis": f"y{row}",
            "mode": "markers",
            "showlegend": False,
            "hovertemplate": f"%{{hovertext}}<br>%{{x:,.3~r}}{unit}<extra></extra>",
        }
        dots = {"color": fill, "size": 6 if len(others) < 200 else 4, "opacity": 0.6}
        disc = {"color": color, "size": 14, "line": {"color": "#ffffff", "width": 1.5}}
        marks += [
            go.Scatter(x=values, y=spread, hovertext=names, marker=dots, **strip),
            go.Scatter(
                x=[value], y=[0], hovertext=theme.label(portrait.user), marker=disc, **strip
            ),
        ]
        top, height = 1 - (row - 1) / len(shown), 1 / len(shown)
        known = values[np.isfinite(values)]
        axes[f"xaxis{row}"] = {"anchor": f"y{row}", "ticksuffix": unit, **_scale(known, value)}
        axes[f"yaxis{row}"] = {
            "anchor": f"x{row}",
            "domain": [top - 0.62 * height, top - 0.24 * height],
            "range": [-1.4, 1.4],
            "visible": False,
            "fixedrange": True,
        }
        text = f"<b>{title}</b>: higher than {np.sum(known < value):,} of {len(known):,}"
        place = {"x": 0, "y": top, "xref": "paper", "yref": "paper", "yanchor": "top"}
        titles.append({"text": text, "showarrow": False, "xanchor": "left", **place})
    marks += [
        go.Scatter(x=[None], y=[None], mode="markers", marker_color=each, name=theme.label(value))
        for value, each in legend.items()
    ]
    figure = go.Figure(marks, {"showlegend": bool(legend), "annotations": titles, **axes})
    return theme.styled(figure, height=86 * len(shown) + 8).update_layout(margin_t=0)


def _scale(values: np.ndarray, own: float) -> dict[str, object]:
    """Logarithmic where a few far travellers would squeeze everyone else into a corner."""
    middle, highest = np.median(values), max(values.max(), own)
    if own > 0 and highest > 20 * middle > 0:
        return {"type": "log", "dtick": 1, "tickformat": ",~r", "showgrid": True}
    is_few_counts = np.ptp(values) < 6 and not (values % 1).any()
    return {"showgrid": True, "zeroline": False, "dtick": 1 if is_few_counts else None}

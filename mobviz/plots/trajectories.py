"""One individual's diary, their travel day by day, and their standing among the others."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mobviz.core.clock import weekday
from mobviz.core.dataset import Dataset
from mobviz.core.geodesy import centre, distance_m
from mobviz.individual import Portrait
from mobviz.individual.movement import Movement
from mobviz.plots import charts, theme
from mobviz.plots.charts import Part, bars, chart, dots
from mobviz.plots.time_axis import DAY_MS, clock_times, time_line
from mobviz.plots.trace_maps import place_names

# Each column of `measure_individuals`: its title, its factor to the unit shown, and that unit.
COMPARED = {
    "gyration_m": ("Radius of gyration", 1e-3, " km"),
    "daily_distance_m": ("Daily distance", 1e-3, " km"),
    "places": ("Places visited", 1, ""),
    "predictability_hourly": ("Predictability, hourly", 100, "%"),
    "predictability_next": ("Predictability, next place", 100, "%"),
}

_NOISE_KM = 0.05
_DIARY_PX = 520
_FEWEST_DAYS = 4
_BRIEFEST_HOURS = 0.08
_HOURS = charts.ticks(range(0, 25, 6), ["00h", "06h", "12h", "18h", "24h"])


def diary_figure(portrait: Portrait, named: Mapping[str, str], chosen: str | None) -> go.Figure:
    """A row a day. If a place is `chosen`, the others fade."""
    diary, names = portrait.diary, place_names(portrait)
    colors = dict(named) | ({} if chosen in (None, *named) else {str(chosen): theme.RED})
    place, hour, hours = (diary[name].to_numpy() for name in ("place", "hour", "hours"))
    day_ms = clock_times(diary["day"])
    first, days = day_ms.min(), np.ptp(day_ms) / DAY_MS + 1
    visits = zip(theme.labels(place), hour.tolist(), (hour + hours).tolist(), strict=True)
    tips = np.array([f"{at}<br>{_clock(since)} to {_clock(until)}" for at, since, until in visits])
    group = pd.Index(colors).get_indexer(place)
    traces = [
        bars(
            np.maximum(hours[rows], _BRIEFEST_HOURS).astype("f4"),
            day_ms[rows],
            color,
            "%{hovertext}, %{y|%a %d %b}",
            base=hour[rows].round(3).tolist(),
            orientation="h",
            width=(0.84 if days < _DIARY_PX / 5 else 1) * DAY_MS,
            name="Elsewhere" if each is None else theme.label(names[each]),
            marker={"line_width": 0, "cornerradius": 0},
            opacity=1 if chosen in (None, each) else 0.18,
            hovertext=tips[rows].tolist(),
        )
        for code, (each, color) in [*enumerate(colors.items()), (-1, (None, theme.GREY))]
        if (rows := group == code).any()
    ]
    span = [first + (max(days, _FEWEST_DAYS) - 0.5) * DAY_MS, first - DAY_MS / 2]
    return chart(
        traces,
        height=_DIARY_PX,
        barmode="overlay",
        xaxis=_HOURS | {"range": [0, 24], "showgrid": True},
        yaxis=_day_ticks(first, days) | {"type": "date", "range": span, "showgrid": False},
        legend={"y": 0, "yref": "container", "xref": "container", "itemwidth": 30},
        margin_t=0,
    )


def _clock(hour: float) -> str:
    return "{:02}:{:02}".format(*divmod(round(60 * hour), 60))


def _day_ticks(first_ms: float, days: float) -> Part:
    if days > 150:
        return {"tickformat": "%b %Y"}
    each_ms = first_ms + DAY_MS * np.arange(days)
    shown = each_ms if days <= 16 else each_ms[weekday(each_ms / 1_000) == 1]
    return {"tickformat": "%a %d %b", "tickvals": shown.tolist()}


def travel_figure(movement: Movement, color: str) -> go.Figure:
    """The distance covered on each day, above the distance from the median position."""
    trace, (_, days, metres) = movement.trace, movement.by_day()
    away_km = distance_m(*centre(trace.lat, trace.lon), trace.lat, trace.lon) / 1_000
    tip = "%{x|%a %d %b}<br>%{y:,.1f} km"
    daily = bars((days + 0.5) * DAY_MS, metres / 1_000, color, tip, width=0.84 * DAY_MS)
    x, y = time_line(trace.seconds, away_km, trace.zone, movement.gap_s[0]).values()
    tip = "%{x|%a %d %b, %H:%M}<br>%{y:,.2f} km"
    away = dots(x, y, color, tip, mode=None, yaxis="y2", line_width=1, marker_size=3)
    layout = charts.panels(["Travelled (km)", "From centre (km)"])
    if away_km.max() > 10 * max(np.quantile(away_km, 0.95), _NOISE_KM):  # one far trip
        layout["yaxis2"] |= {
            "type": "log",
            "range": [-2, np.log10(1.5 * away_km.max())],
            "dtick": 1,
        }
    return chart([daily, away], height=380, xaxis_type="date", **layout)


def standing_figure(
    data: Dataset, portrait: Portrait, others: pd.DataFrame, attribute: str | None
) -> go.Figure | None:
    """A strip for each measure: a dot for each of the `others`, and a large one for the individual.

    Each value of an `attribute` has a colour and a line of its own.
    """
    own = vars(portrait.measures)
    shown = [name for name in COMPARED if np.isfinite(own[name]) and others[name].notna().any()]
    if not shown:
        return None
    spread = np.random.default_rng(0).uniform(-1, 1, len(others)).round(2)
    crowd: Part = {"color": theme.GREY, "size": 6 if len(others) < 200 else 4, "opacity": 0.6}
    traces: list[Part] = []
    axes: Part = {}
    titles = []
    if attribute:
        colors, legend = theme.attribute_colors(data, attribute)
        crowd["color"] = colors.reindex(others["user"]).tolist()
        lines = pd.Index(legend.values()).get_indexer(crowd["color"])
        spread, traces = (2 * lines + 1 + 0.5 * spread) / len(legend) - 1, charts.key(legend)
    names, color = theme.labels(others["user"]), theme.person_color(data, portrait.user)
    disc = {"size": 14, "line": {"color": theme.WHITE, "width": 1.5}}
    for row, name in enumerate(shown, start=1):
        title, factor, unit = COMPARED[name]
        values, value = factor * others[name].to_numpy(float), factor * own[name]
        n = str(row) if row > 1 else ""
        strip = {
            "xaxis": f"x{n}",
            "yaxis": f"y{n}",
            "hover": f"%{{hovertext}}<br>%{{x:,.3~r}}{unit}",
        }
        traces += [
            dots(values, spread, None, hovertext=names, marker=crowd, **strip),
            dots([value], [0], color, hovertext=theme.label(portrait.user), marker=disc, **strip),
        ]
        top, bottom, ceiling = 1 - (row - np.array([1, 0.38, 0.76])) / len(shown)
        known, fixed = values[np.isfinite(values)], {"visible": False, "fixedrange": True}
        axes[f"xaxis{n}"] = {"anchor": f"y{n}", "ticksuffix": unit, **_scale(known, value)}
        axes[f"yaxis{n}"] = {"domain": [bottom, ceiling], "range": [-1.4, 1.4], **fixed}
        text = f"<b>{title}</b>: higher than {np.sum(known < value):,} of {len(known):,}"
        place = {"x": 0, "y": top, "xref": "paper", "yref": "paper", "yanchor": "top"}
        titles.append({"text": text, "showarrow": False, "xanchor": "left", **place})
    return chart(traces, height=86 * len(shown) + 8, annotations=titles, margin_t=0, **axes)


def _scale(values: np.ndarray, own: float) -> Part:
    """Logarithmic where a few far travellers would squeeze everyone else into a corner."""
    middle, highest = np.median(values), max(values.max(), own)
    if own > 0 and highest > 20 * middle > 0:
        return {"type": "log", "dtick": 1, "tickformat": ",~r", "showgrid": True}
    is_few_counts = np.ptp(values) < 6 and not (values % 1).any()
    return {"showgrid": True, "zeroline": False, "dtick": 1 if is_few_counts else None}

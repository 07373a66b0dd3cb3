"""One filled gap on the map, and its errors if the truth is known."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.geodesy import METRES_PER_DEGREE
from mobviz.core.tables import Floats, to_seconds
from mobviz.plots import charts, theme
from mobviz.plots.charts import Part
from mobviz.plots.forecast import TRUTH
from mobviz.plots.maps import Discs, Line, Map, Region
from mobviz.plots.time_axis import lag_unit

FILL, LINE, REGION, HIDDEN = "Filled", "Straight line", "80% region", "Hidden fixes"

_FILL_COLOR, _COMPANION_COLOR = theme.ORANGE, theme.PURPLE
_MOST_REGIONS = 6
_MOST_COMPANIONS = 3
_LEAST_DRAWN_WEIGHT = 0.1


def gap_map(data: Dataset, user: str, rows: pd.DataFrame) -> Map:
    """`rows` are those of one gap, from `fill_gaps` or a `GapBacktest`."""
    trace, start, end = data.trace(user), rows["gap_start"].iloc[0], rows["gap_end"].iloc[0]
    is_open = pd.isna(end)
    limits_s = to_seconds(pd.Series([start, rows["time"].iloc[-1] if is_open else end]))
    first, last = np.searchsorted(trace.seconds, limits_s)
    known = trace.take(slice(first, last + 1))  # the ends, and any hidden fixes
    ends = known.take(np.array([0] if is_open else [0, -1]))

    def between_ends(prefix: str) -> tuple[np.ndarray, np.ndarray]:
        lat, lon = rows[f"{prefix}lat"], rows[f"{prefix}lon"]
        return np.insert(ends.lat, 1, lat), np.insert(ends.lon, 1, lon)

    regions = rows.iloc[len(rows) // (2 * _MOST_REGIONS) :: -(-len(rows) // _MOST_REGIONS)]
    circles = [_circle(*each) for each in regions[["lat", "lon", "radius_m"]].to_numpy()]
    view = Map(*np.vstack([np.c_[known.lat, known.lon], rows[["lat", "lon"]], *circles]).T)
    for circle, time, radius_m in zip(circles, regions["time"], regions["radius_m"], strict=True):
        about: Part = {
            "tip": f"{REGION}, {data.format_time(time)}",
            "properties": {"radius_m": radius_m},
        }
        view.add(Region.of([[circle]], _FILL_COLOR, opacity=0.1, name=REGION, **about))
    weights = rows.groupby("companion")["companion_weight"].sum() / len(rows)
    named = list(weights[weights >= _LEAST_DRAWN_WEIGHT].nlargest(_MOST_COMPANIONS).index)
    for other in named:
        own = data.trace(other)
        own = own.take(slice(*np.searchsorted(own.seconds, limits_s + np.array([0, 1]))))
        view.add(Line(own.lat, own.lon, _COMPANION_COLOR, opacity=0.5, tip=other, name=other))
    lines = {FILL if not is_open else "Estimate after the last fix": _FILL_COLOR}
    if not is_open:
        view.add(Line(*between_ends("line_"), theme.GREY, tip=LINE, name=LINE))
        lines[LINE] = theme.GREY
    if "true_lat" in rows:
        view.add(Line(known.lat, known.lon, TRUTH, dot_px=3, tip=HIDDEN, name=HIDDEN))
        lines[HIDDEN] = TRUTH
    view.add(Line(*between_ends(""), _FILL_COLOR, width_px=3, name=FILL))
    tips = [
        f"{data.format_time(time)}, within {phrases.distance(radius_m)}"
        for time, radius_m in zip(rows["time"], rows["radius_m"], strict=True)
    ]
    about = {"tip": tips, "properties": data.format_times(rows[["time", "radius_m"]])}
    view.add(Discs(rows["lat"], rows["lon"], _FILL_COLOR, radius=3, name=FILL, **about))
    about = {"label": "Last fix" if is_open else ["Start", "End"], "outline": theme.WHITE}
    view.add(Discs(ends.lat, ends.lon, TRUTH, radius=7, name="Ends", **about))
    view.legend(lines | ({phrases.listed(named): _COMPANION_COLOR} if named else {}), "line")
    view.legend({REGION: _FILL_COLOR}, "ring")
    return view


def _circle(lat: float, lon: float, radius_m: float) -> Floats:
    turn, reach = np.radians(np.arange(0, 360, 6)), radius_m / METRES_PER_DEGREE
    north, east = reach * np.sin(turn), min(reach / np.cos(np.radians(lat)), 90) * np.cos(turn)
    return np.column_stack([np.clip(lat + north, -90, 90), lon + east])


def errors_figure(rows: pd.DataFrame) -> go.Figure:
    """The errors of the fill and of the line through one hidden stretch."""
    start, end = rows["gap_start"].iloc[0], rows["gap_end"].iloc[0]
    unit, length = lag_unit(end - start)
    since = np.r_[0, (rows["time"] - start) / length, (end - start) / length]
    band = {"line_width": 0, "fill": "tozeroy", "fillcolor": theme.faded(_FILL_COLOR, 0.15)}
    series: list[tuple[str, str, Part]] = [
        ("radius_m", _FILL_COLOR, {"name": REGION} | band),
        ("line_error_m", theme.GREY, {"name": LINE}),
        ("error_m", _FILL_COLOR, {"name": FILL, "line_width": 3}),
    ]
    traces = [
        charts.line(since, np.pad(rows[column].to_numpy(), 1), color, "%{y:,.0f} m", **look)
        for column, color, look in series
    ]
    x = f"Time into the gap ({unit})"
    return charts.chart(traces, x=x, y="Error (m)", height=260, hovermode="x unified")

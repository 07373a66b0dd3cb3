"""One filled gap on the map, and its errors if the truth is known."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.geodesy import METRES_PER_DEGREE
from mobviz.core.tables import to_seconds
from mobviz.plots import theme
from mobviz.plots.forecast_style import TRUTH
from mobviz.plots.maps import Map

FILL, LINE, REGION, HIDDEN = "Filled", "Straight line", "80% region", "Hidden fixes"

_FILL_COLOR, _COMPANION_COLOR = theme.ORANGE, theme.PURPLE
_WHITE = "#FFFFFF"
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
    view = _framed(regions, np.r_[known.lat, rows["lat"]], np.r_[known.lon, rows["lon"]])
    view.points(
        regions["lat"],
        regions["lon"],
        color=_FILL_COLOR,
        radius=regions["radius_m"],
        in_metres=True,
        opacity=0.1,
        tips=[f"{REGION}, {data.format_time(time)}" for time in regions["time"]],
        name=REGION,
    )
    weights = rows.groupby("companion")["companion_weight"].sum() / len(rows)
    named = weights[weights >= _LEAST_DRAWN_WEIGHT].nlargest(_MOST_COMPANIONS).index
    for other in named:
        theirs = data.trace(other)
        theirs = theirs.take(slice(*np.searchsorted(theirs.seconds, limits_s + np.array([0, 1]))))
        view.path(
            theirs.lat, theirs.lon, color=_COMPANION_COLOR, opacity=0.5, tip=other, name=other
        )
    lines = {FILL if not is_open else "Estimate after the last fix": _FILL_COLOR}
    if not is_open:
        view.path(*between_ends("line_"), color=theme.GREY, tip=LINE, name=LINE)
        lines[LINE] = theme.GREY
    if "true_lat" in rows:
        view.path(known.lat, known.lon, color=TRUTH, dot_px=3, tip=HIDDEN, name=HIDDEN)
        lines[HIDDEN] = TRUTH
    view.path(*between_ends(""), color=_FILL_COLOR, width_px=3, name=FILL)
    tips = [
        f"{data.format_time(time)}, within {phrases.distance(radius_m)}"
        for time, radius_m in zip(rows["time"], rows["radius_m"], strict=True)
    ]
    facts = data.format_times(rows[["time", "radius_m"]])
    view.points(
        rows["lat"],
        rows["lon"],
        color=_FILL_COLOR,
        radius=3,
        tips=tips,
        properties=facts,
        name=FILL,
    )
    labels = ["Last fix"] if is_open else ["Start", "End"]
    view.points(
        ends.lat, ends.lon, color=TRUTH, radius=7, outline=_WHITE, labels=labels, name="Ends"
    )
    view.legend(
        lines | ({phrases.listed(list(named)): _COMPANION_COLOR} if len(named) else {}), "line"
    )
    view.legend({REGION: _FILL_COLOR}, "ring")
    return view


def _framed(regions: pd.DataFrame, lat: np.ndarray, lon: np.ndarray) -> Map:
    reach = regions["radius_m"].to_numpy() / METRES_PER_DEGREE
    lat = np.r_[lat, regions["lat"] - reach, regions["lat"] + reach].clip(-90, 90)
    return Map(lat, np.r_[lon, regions["lon"], regions["lon"]], height_px=440, width_px=720)


def errors_figure(rows: pd.DataFrame) -> go.Figure:
    """The errors of the fill and of the line through one hidden stretch."""
    start, end = rows["gap_start"].iloc[0], rows["gap_end"].iloc[0]
    unit = "h" if end - start > pd.Timedelta(hours=2) else "min"
    since = np.r_[
        0, (rows["time"] - start) / pd.Timedelta(1, unit), (end - start) / pd.Timedelta(1, unit)
    ]
    series = {
        REGION: ("radius_m", {"width": 0}),
        LINE: ("line_error_m", {"color": theme.GREY, "width": 2}),
        FILL: ("error_m", {"color": _FILL_COLOR, "width": 3}),
    }
    figure = go.Figure()
    for name, (column, line) in series.items():
        figure.add_scatter(
            x=since,
            y=np.pad(rows[column].to_numpy(), 1),
            name=name,
            mode="lines",
            line=line,
            fill="tozeroy" if name == REGION else None,
            fillcolor=theme.faded(_FILL_COLOR, 0.15),
            hovertemplate="%{y:,.0f} m",
        )
    figure.update_layout(hovermode="x unified")
    return theme.styled(figure, x=f"Time into the gap ({unit})", y="Error (m)", height=260)

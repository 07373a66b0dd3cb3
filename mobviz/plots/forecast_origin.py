"""One forecast on the map and over time, and one filled gap."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mobviz import phrases
from mobviz.forecasting.comparison import LINEAR, STAY, Entrant, Trial
from mobviz.forecasting.outlook import Outlook, positions
from mobviz.forecasting.task import Task
from mobviz.mobility.geodesy import METRES_PER_DEGREE
from mobviz.plots import theme
from mobviz.plots.forecast_style import PARTNER, TRUTH, color_of, line_of, name_of
from mobviz.plots.maps import Map

Legend = dict[str, str]

_WHITE = "#FFFFFF"
_MOMENT = theme.OLIVE
_TRAIL_STEPS = 4
_COMPONENTS = {"north_m": "North (km)", "east_m": "East (km)", "alt": "Altitude (m)"}


def forecast_map(
    trial: Trial, origin: int, outlooks: dict[Entrant, Outlook], chosen: Entrant, with_moments: bool
) -> tuple[Map, Legend]:
    task, main = trial.task, outlooks[chosen]
    past = positions(task, task.track, origin - _TRAIL_STEPS, origin)
    truth = positions(task, task.track, origin, origin + task.horizon)
    start, target = truth.iloc[:1], main.at_horizon.to_frame().T.infer_objects()
    places = main.destinations if len(main.destinations) > 1 else main.destinations[:0]
    ends = pd.DataFrame(
        [each.at_horizon for entrant, each in outlooks.items() if entrant != LINEAR]
    )
    view = _fitted([truth, places, ends, _corners(target)], height_px=440, width_px=720)
    key = {"What happened": TRUTH} if len(truth.dropna(subset="lat")) > 1 else {"Last seen": TRUTH}

    _region(view, target, color_of(chosen))
    view.points(
        places["lat"],
        places["lon"],
        color=color_of(chosen),
        radius=places["radius_m"],
        in_metres=True,
        opacity=0.25,
        outline=color_of(chosen),
        tips=[f"Likely destination: {share:.0%} of the weight" for share in places["share"]],
    )
    if with_moments:
        _draw_moments(view, main.moments)
        key["Past moments and what they suggest"] = _MOMENT
    for partner in task.partners:
        trail = positions(task, partner, origin - _TRAIL_STEPS, origin + task.partner_lead)
        _draw_path(view, trail, PARTNER, partner.trace.user, width_px=2)
        key[partner.trace.user] = PARTNER
    view.path(past["lat"], past["lon"], color=TRUTH, opacity=0.35, width_px=3, tip="Before")
    _draw_path(view, truth, TRUTH, "What happened", width_px=4)
    for entrant, each in outlooks.items():
        path = each.path[each.path["lead"] <= task.horizon]
        width_px = 2 if entrant.company == "combined" else 3
        name = name_of(trial, entrant)
        _draw_path(view, pd.concat([start, path]), color_of(entrant), name, width_px=width_px)
        key[name + " (origin)" * (entrant == STAY)] = color_of(entrant)
    return view, key


def gap_map(task: Task, gap: pd.DataFrame) -> tuple[Map, Legend]:
    first = round(gap["silent_since"].iloc[0].timestamp() / task.step.total_seconds())
    last = round(gap["time"].iloc[-1].timestamp() / task.step.total_seconds())
    before = positions(task, task.track, first - _TRAIL_STEPS, first)
    after = positions(task, task.track, last + 1, last + _TRAIL_STEPS)
    view = _fitted([before, after, _corners(gap)], height_px=420, width_px=900)
    color = theme.MODEL_COLORS["combined"]
    _region(view, gap[-1:], color)
    key = {f"{task.user}, seen": TRUTH, "Estimate, with its last 80% region": color}
    for partner in task.partners:
        _draw_path(view, positions(task, partner, first, last), PARTNER, partner.trace.user, 4)
        key[partner.trace.user] = PARTNER
    view.path(gap["lat"], gap["lon"], color=color)
    tips = [
        f"{time:%d %b %H:%M}, within {phrases.distance(radius_m)}"
        for time, radius_m in zip(gap["time"], gap["radius_m"], strict=True)
    ]
    view.points(gap["lat"], gap["lon"], color=color, radius=3, tips=tips)
    _draw_path(view, before, TRUTH, "Before the gap", 3)
    _draw_path(view, after[::-1], TRUTH, "After the gap", 3)
    return view, key


def _fitted(tables: list[pd.DataFrame], **size: int) -> Map:
    lat, lon = (np.concatenate([each[name] for each in tables]) for name in ("lat", "lon"))
    return Map(lat, lon, **size)


def _corners(discs: pd.DataFrame) -> pd.DataFrame:
    north = discs["radius_m"].fillna(0).to_numpy() / METRES_PER_DEGREE
    lat, lon = discs["lat"].to_numpy(), discs["lon"].to_numpy()
    east = np.minimum(north / np.cos(np.radians(lat)), 90)
    return pd.DataFrame(
        {"lat": np.r_[lat - north, lat + north], "lon": np.r_[lon - east, lon + east]}
    )


def _region(view: Map, discs: pd.DataFrame, color: str) -> None:
    discs = discs.dropna(subset="radius_m")
    lat, lon, radius = (discs[name] for name in ("lat", "lon", "radius_m"))
    view.points(lat, lon, color=color, radius=radius, in_metres=True, opacity=0.08, outline=color)


def _draw_path(view: Map, path: pd.DataFrame, color: str, name: str, width_px: float) -> None:
    """A line with a dot at its end."""
    view.path(path["lat"], path["lon"], color=color, width_px=width_px, tip=name)
    end, radius = path[-1:], 2 * width_px + 1
    view.points(end["lat"], end["lon"], color=color, radius=radius, outline=_WHITE, tips=[name])


def _draw_moments(view: Map, moments: pd.DataFrame) -> None:
    ends = moments["to_lat"], moments["to_lon"]
    view.links((moments["lat"], moments["lon"]), ends, color=_MOMENT, width_px=1.5, opacity=0.7)
    tips = [
        f"{each.user}, {each.time:%a %d %b %H:%M}: {each.weight:.0%} of the weight"
        for each in moments.itertuples()
    ]
    view.points(*ends, color=_MOMENT, radius=4, tips=tips)


def components_figure(trial: Trial, origin: int, outlooks: dict[Entrant, Outlook]) -> go.Figure:
    """The paper's Fig. 3."""
    task = trial.task
    last = int(outlooks[STAY].path["lead"].max())
    truth = positions(task, task.track, origin - last // 2, origin + last)
    start = truth.iloc[[last // 2]]
    series = [("What happened", truth, {"color": TRUTH, "width": 3})] + [
        (name_of(trial, entrant), pd.concat([start, each.path]), line_of(entrant))
        for entrant, each in outlooks.items()
    ]
    components = list(_COMPONENTS)[: 2 + task.has_altitude]
    traces = []
    layout: dict[str, object] = {}
    for row, component in enumerate(components):
        axis = str(row + 1) if row else ""
        top = 1 - row / len(components)
        domain = [top - 0.9 / len(components), top]
        layout[f"yaxis{axis}"] = {
            "title": _COMPONENTS[component],
            "domain": domain,
            "zeroline": False,
        }
        traces += [
            go.Scatter(
                x=theme.clock_times(table["time"]),
                y=table[component].to_numpy() / (1 if component == "alt" else 1_000),
                name=theme.label(name),
                mode="lines",
                line=line,
                yaxis=f"y{axis}",
                legendgroup=str(number),
                showlegend=not row,
                hovertemplate="%{y:,.2f}",
            )
            for number, (name, table, line) in enumerate(series)
        ]
    marks = theme.clock_times(task.times(origin + np.array([0, task.horizon])))
    layout["shapes"] = [_rule(at, dash) for at, dash in zip(marks, ("solid", "dot"), strict=True)]
    layout["xaxis"] = {"type": "date", "anchor": "free", "position": 0}
    figure = go.Figure(traces, {**layout, "hovermode": "x unified"})
    return theme.styled(figure, x="Local time", height=120 + 130 * len(components))


def growth_figure(trial: Trial, outlooks: dict[Entrant, Outlook]) -> go.Figure:
    task = trial.task
    longest = task.step * int(outlooks[STAY].path["lead"].max())
    unit = "h" if longest > pd.Timedelta(hours=3) else "min"
    per_step = task.step / pd.Timedelta(1, unit)
    traces = [
        go.Scatter(
            x=each.path["lead"] * per_step,
            y=each.path["relative_error"],
            name=theme.label(name_of(trial, entrant)),
            mode="lines+markers" if len(each.path) < 3 else "lines",
            line=line_of(entrant),
            hovertemplate="%{y:.2f}",
        )
        for entrant, each in outlooks.items()
    ]
    limit = {**_rule(0, "solid"), "xref": "paper", "yref": "y", "x1": 1, "y0": 1, "y1": 1}
    layout = {
        "shapes": [_rule(task.horizon * per_step, "dot"), limit],
        "hovermode": "x unified",
        "yaxis": {"rangemode": "tozero"},
        "showlegend": False,
    }
    return theme.styled(
        go.Figure(traces, layout), x=f"Lead time ({unit})", y="e(t) / σ", height=380
    )


def _rule(x: float, dash: str) -> dict[str, object]:
    line = {"color": theme.faded(theme.GREY, 0.7), "width": 1, "dash": dash}
    return {"type": "line", "x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "paper", "line": line}

"""One forecast on the map and over time, and one filled gap."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mobviz.core import phrases
from mobviz.core.geodesy import METRES_PER_DEGREE
from mobviz.core.tables import Floats
from mobviz.forecasting.experiment import STAY, Experiment, ModelSpec
from mobviz.forecasting.paths import ForecastPath, positions
from mobviz.forecasting.task import Task
from mobviz.plots import theme
from mobviz.plots.forecast_style import PARTNER, TRUTH, color_of, line_of, name_of
from mobviz.plots.maps import Map

_WHITE = "#FFFFFF"
_MOMENT = theme.OLIVE
_TRAIL_STEPS = 4
_COMPONENTS = {"north_m": "North (km)", "east_m": "East (km)", "alt": "Altitude (m)"}


def forecast_map(
    experiment: Experiment,
    outlooks: dict[ModelSpec, ForecastPath],
    chosen: ModelSpec,
    with_moments: bool = False,
) -> Map:
    task, main = experiment.task, outlooks[chosen]
    origin, color = main.origin, color_of(chosen)
    past = positions(task, task.track, origin - _TRAIL_STEPS, origin)
    truth = positions(task, task.track, origin, origin + task.horizon)
    paths = {spec: each.path[each.path["lead"] <= task.horizon] for spec, each in outlooks.items()}
    target = paths[chosen][-1:].assign(radius_m=main.at_horizon["radius_m"])
    places = main.destinations if len(main.destinations) > 1 else main.destinations[:0]
    ends = [path[-1:] for spec, path in paths.items() if spec.model != "linear"]
    view = _fitted([truth, places, *ends, _corners(target)], height_px=440, width_px=720)
    view.legend({"What happened" if truth["lat"].count() > 1 else "Last seen": TRUTH}, "line")

    _region(view, target, color)
    view.points(
        places["lat"],
        places["lon"],
        color=color,
        radius=places["radius_m"],
        in_metres=True,
        opacity=0.25,
        outline=color,
        tips=[f"Likely destination: {share:.0%} of the weight" for share in places["share"]],
        properties=places[["share", "radius_m"]],
        name="likely destinations",
    )
    if with_moments:
        _draw_moments(view, truth[:1], main.moments)
    for partner in task.partners:
        trail = positions(task, partner, origin - _TRAIL_STEPS, origin + task.partner_lead)
        _draw_path(view, [trail], PARTNER, partner.trace.user, width_px=2)
        view.legend({partner.trace.user: PARTNER}, "line")
    view.path(
        past["lat"], past["lon"], color=TRUTH, opacity=0.35, width_px=3, tip="Before", name="Before"
    )
    _draw_path(view, [truth], TRUTH, "What happened", width_px=4)
    for spec, path in paths.items():
        width_px = 2 if spec.company == "combined" else 3
        name = name_of(experiment, spec)
        _draw_path(view, [truth[:1], path], color_of(spec), name, width_px=width_px)
        view.legend({name + " (origin)" * (spec == STAY): color_of(spec)})
    view.legend({"80% region": color}, "ring")
    return view


def gap_map(task: Task, gap: pd.DataFrame) -> Map:
    first = round(gap["silent_since"].iloc[0].timestamp() / task.step.total_seconds())
    last = round(gap["time"].iloc[-1].timestamp() / task.step.total_seconds())
    before = positions(task, task.track, first - _TRAIL_STEPS, first)
    after = positions(task, task.track, last + 1, last + _TRAIL_STEPS)
    view = _fitted([before, after, _corners(gap)], height_px=420, width_px=900)
    color = theme.MODEL_COLORS["combined"]
    _region(view, gap[-1:], color)
    view.legend({f"{task.user}, seen": TRUTH}, "line")
    for partner in task.partners:
        _draw_path(view, [positions(task, partner, first, last)], PARTNER, partner.trace.user, 4)
        view.legend({partner.trace.user: PARTNER}, "line")
    view.path(gap["lat"], gap["lon"], color=color, name="estimates")
    tips = [
        f"{time:%d %b %H:%M}, within {phrases.distance(radius_m)}"
        for time, radius_m in zip(gap["time"], gap["radius_m"], strict=True)
    ]
    view.points(
        gap["lat"],
        gap["lon"],
        color=color,
        radius=3,
        tips=tips,
        properties=gap[["time", "radius_m", "from_partner"]],
        name="estimates",
    )
    _draw_path(view, [before], TRUTH, "Before the gap", 3)
    _draw_path(view, [after[::-1]], TRUTH, "After the gap", 3)
    view.legend({"Estimates": color})
    view.legend({"80% region of the last": color}, "ring")
    return view


def _fitted(tables: list[pd.DataFrame], height_px: int, width_px: int) -> Map:
    return Map(*_joined(tables), height_px=height_px, width_px=width_px)


def _joined(tables: list[pd.DataFrame]) -> tuple[Floats, Floats]:
    lat, lon = (np.concatenate([each[name] for each in tables]) for name in ("lat", "lon"))
    return lat, lon


def _corners(discs: pd.DataFrame) -> pd.DataFrame:
    north = discs["radius_m"].fillna(0).to_numpy() / METRES_PER_DEGREE
    lat, lon = discs["lat"].to_numpy(), discs["lon"].to_numpy()
    east = np.minimum(north / np.cos(np.radians(lat)), 90)
    return pd.DataFrame(
        {"lat": np.r_[lat - north, lat + north], "lon": np.r_[lon - east, lon + east]}
    )


def _region(view: Map, discs: pd.DataFrame, color: str) -> None:
    discs = discs.dropna(subset="radius_m")
    view.points(
        discs["lat"],
        discs["lon"],
        color=color,
        radius=discs["radius_m"],
        in_metres=True,
        opacity=0.08,
        outline=color,
        properties=discs[["time", "radius_m"]],
        name="80% region",
    )


def _draw_path(view: Map, legs: list[pd.DataFrame], color: str, name: str, width_px: float) -> None:
    """A line with a dot at its end."""
    (lat, lon), radius = _joined(legs), 2 * width_px + 1
    view.path(lat, lon, color=color, width_px=width_px, tip=name, name=name)
    view.points(
        lat[-1:], lon[-1:], color=color, radius=radius, outline=_WHITE, tips=[name], name=name
    )


def _draw_moments(view: Map, origin: pd.DataFrame, moments: pd.DataFrame) -> None:
    starts, ends = (
        _joined([origin.iloc[[0] * len(moments)]]),
        (moments["to_lat"], moments["to_lon"]),
    )
    view.links(starts, ends, color=_MOMENT, width_px=1.5, opacity=0.7, name="past moments")
    tips = [
        f"{each.user}, {each.time:%a %d %b %H:%M}: {each.weight:.0%} of the weight"
        for each in moments.itertuples()
    ]
    view.points(*ends, color=_MOMENT, radius=4, tips=tips, name="past moments")
    view.legend({"Moves that past moments suggest": _MOMENT})


def components_figure(experiment: Experiment, outlooks: dict[ModelSpec, ForecastPath]) -> go.Figure:
    """The paper's Fig. 3."""
    task, origin = experiment.task, outlooks[STAY].origin
    last = int(outlooks[STAY].path["lead"].max())
    truth = positions(task, task.track, origin - last // 2, origin + last)
    start = truth.iloc[[last // 2]]
    series = [("What happened", truth, {"color": TRUTH, "width": 3})] + [
        (name_of(experiment, spec), pd.concat([start, each.path]), line_of(spec))
        for spec, each in outlooks.items()
    ]
    components = list(_COMPONENTS)[: 2 + task.has_altitude]
    traces = []
    layout: dict[str, object] = {}
    for row, component in enumerate(components):
        axis = str(row + 1) if row else ""
        top = 1 - row / len(components)
        domain = [top - 0.85 / len(components), top]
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


def growth_figure(experiment: Experiment, outlooks: dict[ModelSpec, ForecastPath]) -> go.Figure:
    task = experiment.task
    longest = task.step * int(outlooks[STAY].path["lead"].max())
    unit = "h" if longest > pd.Timedelta(hours=3) else "min"
    per_step = task.step / pd.Timedelta(1, unit)
    traces = [
        go.Scatter(
            x=each.path["lead"] * per_step,
            y=each.path["relative_error"],
            name=theme.label(name_of(experiment, spec)),
            mode="lines+markers" if len(each.path) < 3 else "lines",
            line=line_of(spec),
            hovertemplate="%{y:.2f}",
        )
        for spec, each in outlooks.items()
    ]
    limit = {**_rule(0, "solid"), "xref": "paper", "yref": "y", "x1": 1, "y0": 1, "y1": 1}
    layout = {
        "shapes": [_rule(task.horizon * per_step, "dot"), limit],
        "hovermode": "x unified",
        "yaxis": {"rangemode": "tozero"},
        "showlegend": False,
    }
    return theme.styled(
        go.Figure(traces, layout), x=f"Lead time ({unit})", y="Error e(t) / spread σ", height=380
    )


def _rule(x: float, dash: str) -> dict[str, object]:
    line = {"color": theme.faded(theme.GREY, 0.7), "width": 1, "dash": dash}
    return {"type": "line", "x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "paper", "line": line}

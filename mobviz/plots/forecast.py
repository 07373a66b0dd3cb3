"""Forecasts on the map and over time. A model has one name, colour and line on every page."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mobviz.core import phrases
from mobviz.core.tables import Floats
from mobviz.forecasting.experiment import STAY, Experiment, ModelSpec
from mobviz.forecasting.models import MODELS
from mobviz.forecasting.paths import ForecastPath, positions
from mobviz.plots import charts, theme
from mobviz.plots.charts import Part
from mobviz.plots.maps import Discs, Line, Map, Region
from mobviz.plots.time_axis import lag_unit

# Individuals' own colours could be mistaken for a model's here.
TRUTH, PARTNER, CONTROL = theme.BLUE, theme.RED, theme.CYAN
REGION = "80% region"

_MOMENT = theme.OLIVE
_TRAIL_STEPS = 6
_PARTS_LABELLED = 6
_EARLIER_POSITIONS = 600
_COMPONENTS = {"north_m": "North (km)", "east_m": "East (km)", "alt": "Altitude (m)"}
_MEASURES = {
    "mean_m": ("Mean error (m)", "%{y:,.0f} m"),
    "ratio": ("Ratio to stay-put (lower is better)", "%{y:.2f}"),
}


def name_of(spec: ModelSpec, experiment: Experiment | None = None) -> str:
    """Plain text. With an experiment, it names the partners and the control."""
    label = MODELS[spec.model].label
    if spec.company == "combined":
        return " + ".join([label, *(experiment.design.partners if experiment else ["partner"])])
    if spec.company == "control":
        return f"{label} + {f'{experiment.design.control} (control)' if experiment else 'control'}"
    return label


def color_of(spec: ModelSpec) -> str:
    if spec.company != "single":
        return PARTNER if spec.company == "combined" else CONTROL
    slot = MODELS[spec.model].color_slot
    return theme.GREY if slot is None else theme.PALETTE[slot]


def line_of(spec: ModelSpec) -> dict[str, object]:
    """Broken for those in company, which often lie exactly on the line of the model alone."""
    dash = {"single": "solid", "combined": "dash", "control": "dot"}[spec.company]
    return {"color": color_of(spec), "width": 2, "dash": dash}


def answer_map(found: ForecastPath, spec: ModelSpec, with_moments: bool) -> Map:
    """A forecast whose outcome is not known."""
    target, color, name = found.until_horizon[-1:], color_of(spec), f"Forecast by {name_of(spec)}"
    view = _backdrop(found, color, with_moments, [target])
    _draw_end(view, _seen(found, 0, 0), TRUTH, "Last seen", 9)
    _draw_end(view, target, color, name, 6)
    view.legend({"Earlier positions": theme.GREY, "Last seen": TRUTH, name: color})
    view.legend({REGION: color}, "ring")
    return view


def replay_map(
    experiment: Experiment,
    paths: dict[ModelSpec, ForecastPath],
    chosen: ModelSpec,
    with_moments: bool,
) -> Map:
    """Every model from one origin of the test period, beside what happened."""
    truth = _seen(paths[chosen], 0, experiment.task.horizon)
    ends = [each.until_horizon[-1:] for spec, each in paths.items() if spec.model == chosen.model]
    view = _backdrop(paths[chosen], color_of(chosen), with_moments, [truth, *ends])
    _draw_path(view, [truth], TRUTH, "What happened", width_px=4)
    view.legend({"What happened": TRUTH}, "line")
    for spec, each in paths.items():
        name, width_px = name_of(spec, experiment), 2 if spec.company == "combined" else 3
        _draw_path(view, [truth[:1], each.until_horizon], color_of(spec), name, width_px)
        view.legend({name + " (origin)" * (spec == STAY): color_of(spec)})
    view.legend({REGION: color_of(chosen)}, "ring")
    return view


def _backdrop(
    found: ForecastPath, color: str, with_moments: bool, framed: list[pd.DataFrame]
) -> Map:
    """The region, and the way that the individual and their partners came."""
    task, parts, past = found.model.task, found.region, _seen(found, -_TRAIL_STEPS, 0)
    outlines = [pd.DataFrame(rings[0], columns=["lat", "lon"]) for rings in parts["rings"]]
    view, track = Map(*_joined([past[-2:], *framed, *outlines])), task.track
    lat, lon = track.degrees_at(track.ticks[track.ticks < found.origin][-_EARLIER_POSITIONS:])
    view.add(Discs(lat, lon, theme.GREY, radius=1.5, opacity=0.4, name="earlier positions"))
    facts = {"user": task.user, "area_m2": round(parts["area_m2"].sum())}
    view.add(Region.of(list(parts["rings"]), color, tip=REGION, properties=facts, name=REGION))
    if len(parts) > 1:
        shares = [f"{each:.0%}" for each in parts["probability"][:_PARTS_LABELLED]]
        lat, lon = _joined([parts[:_PARTS_LABELLED]])
        view.add(Discs(lat, lon, color, radius=1, label=shares, tip=shares, name="parts"))
    if with_moments:
        _draw_moments(view, past[-1:], found.moments)
    for partner in task.partners:
        trail = positions(task, partner, found.origin - _TRAIL_STEPS, found.origin)
        name = f"{partner.trace.user}, before"
        view.add(_line([trail.dropna(subset="lat")], PARTNER, name, opacity=0.35))
        view.legend({name: PARTNER} if trail["lat"].count() else {}, "line")
    view.add(_line([past], TRUTH, "Before", opacity=0.35, width_px=3))
    return view


def _seen(found: ForecastPath, first: int, last: int) -> pd.DataFrame:
    task = found.model.task
    return positions(task, task.track, found.origin + first, found.origin + last)


def _joined(tables: list[pd.DataFrame]) -> tuple[Floats, Floats]:
    lat, lon = (np.concatenate([each[name] for each in tables]) for name in ("lat", "lon"))
    return lat, lon


def _line(legs: list[pd.DataFrame], color: str, name: str, **look: Any) -> Line:
    return Line(*_joined(legs), color, tip=name, name=name, **look)


def _draw_path(view: Map, legs: list[pd.DataFrame], color: str, name: str, width_px: float) -> None:
    view.add(_line(legs, color, name, width_px=width_px))
    _draw_end(view, legs[-1], color, name, 2 * width_px + 1)


def _draw_end(view: Map, leg: pd.DataFrame, color: str, name: str, radius: float) -> None:
    lat, lon = _joined([leg])
    view.add(
        Discs(lat[-1:], lon[-1:], color, radius=radius, outline=theme.WHITE, tip=name, name=name)
    )


def _draw_moments(view: Map, origin: pd.DataFrame, moments: pd.DataFrame) -> None:
    """A spoke from the origin for each."""
    ends, name = moments[["to_lat", "to_lon"]].to_numpy(), "past moments"
    spokes = np.hstack([np.broadcast_to(origin[["lat", "lon"]], ends.shape), ends])
    (lat, lon), is_gap = spokes.reshape(-1, 2).T, np.arange(1, 2 * len(ends)) % 2 == 0
    view.add(Line(lat, lon, _MOMENT, is_gap=is_gap, width_px=1.5, opacity=0.7, name=name))
    tips = [f"{each.user}: {each.weight:.0%} of the weight" for each in moments.itertuples()]
    view.add(Discs(lat[1::2], lon[1::2], _MOMENT, tip=tips, name=name))
    view.legend({"Moves that past moments suggest": _MOMENT})


def components_figure(experiment: Experiment, paths: dict[ModelSpec, ForecastPath]) -> go.Figure:
    """Fig. 3 of De Domenico et al."""
    task, origin, last = experiment.task, paths[STAY].origin, paths[STAY].path["lead"].max()
    per_step, layout = _time_ahead(experiment, last)
    truth = positions(task, task.track, origin - last // 2, origin + last)
    truth = truth.assign(lead=range(-(last // 2), last + 1))
    series = [(truth, {"name": "What happened", "line": {"color": TRUTH, "width": 3}})]
    for spec, each in paths.items():
        series.append((pd.concat([truth[truth["lead"] == 0], each.path]), _look(spec, experiment)))
    components, traces = list(_COMPONENTS)[: 2 + task.has_altitude], []
    for row, component in enumerate(components):
        panel = {"yaxis": f"y{row + 1 if row else ''}", "showlegend": not row}
        for table, look in series:
            values = table[component].to_numpy() / (1 if component == "alt" else 1_000)
            line = charts.line(table["lead"].to_numpy() * per_step, values, None, "%{y:,.2f}")
            traces.append(line | look | panel | {"legendgroup": look["name"]})
    layout |= charts.panels([_COMPONENTS[each] for each in components])
    return charts.chart(traces, height=120 + 130 * len(components), **layout)


def growth_figure(experiment: Experiment, paths: dict[ModelSpec, ForecastPath]) -> go.Figure:
    """Eq. 7 of De Domenico et al."""
    per_step, layout = _time_ahead(experiment, paths[STAY].path["lead"].max())
    traces = [
        charts.line(each.path["lead"] * per_step, each.path["relative_error"], None, "%{y:.2f}")
        | _look(spec, experiment)
        for spec, each in paths.items()
    ]
    layout["shapes"].append(charts.guide("y", 1, "σ"))
    layout["yaxis_autorangeoptions_include"] = [0, 1.1]  # with room for that label
    return charts.chart(traces, y="Error e(t) / spread σ", height=380, **layout)


def horizon_figure(
    experiment: Experiment, scores: pd.DataFrame, specs: list[ModelSpec], measure: str
) -> go.Figure:
    (title, hover), traces = _MEASURES[measure], []
    for spec in specs:
        rows = scores[(scores["model"] == spec.model) & (scores["company"] == spec.company)]
        line = charts.line(rows["horizon"].dt.total_seconds(), rows[measure], color_of(spec), hover)
        traces.append(line | _look(spec, experiment) | {"mode": "lines+markers"})
    horizons = scores["horizon"].drop_duplicates()
    axis = charts.ticks(horizons.dt.total_seconds(), map(phrases.duration, horizons))
    layout: Part = {"xaxis": axis | {"type": "log"}, "hovermode": "x unified"}
    return charts.chart(traces, x="Horizon", y=title, height=360, **layout)


def _look(spec: ModelSpec, experiment: Experiment) -> Part:
    return {"name": theme.label(name_of(spec, experiment)), "line": line_of(spec)}


def _time_ahead(experiment: Experiment, steps: int) -> tuple[float, Part]:
    """A step's length in a unit that suits so many, and the layout of an axis in that unit."""
    task = experiment.task
    unit, length = lag_unit(task.step * int(steps))
    horizon = charts.guide("x", task.horizon * task.step / length, "Horizon")
    layout = {"x": f"Time ahead ({unit})", "shapes": [horizon], "hovermode": "x unified"}
    return task.step / length, layout

"""One forecast over time, and the error against the horizon."""

import pandas as pd
import plotly.graph_objects as go

from mobviz.core import phrases
from mobviz.forecasting.experiment import STAY, Experiment, ModelSpec
from mobviz.forecasting.paths import ForecastPath, positions
from mobviz.plots import charts, theme
from mobviz.plots.charts import Part
from mobviz.plots.forecast_style import TRUTH, color_of, line_of, name_of
from mobviz.plots.time_axis import lag_unit

_COMPONENTS = {"north_m": "North (km)", "east_m": "East (km)", "alt": "Altitude (m)"}
_MEASURES = {
    "mean_m": ("Mean error (m)", "%{y:,.0f} m"),
    "ratio": ("Ratio to stay-put (lower is better)", "%{y:.2f}"),
}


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

"""One forecast over time, and the error against the horizon."""

import pandas as pd
import plotly.graph_objects as go

from mobviz.core import phrases
from mobviz.forecasting.experiment import STAY, Experiment, ModelSpec
from mobviz.forecasting.paths import ForecastPath, positions
from mobviz.plots import theme
from mobviz.plots.forecast_style import TRUTH, line_of, name_of

_COMPONENTS = {"north_m": "North (km)", "east_m": "East (km)", "alt": "Altitude (m)"}
_MEASURES = {
    "mean_m": ("Mean error (m)", "%{y:,.0f} m"),
    "ratio": ("Ratio to stay-put (lower is better)", "%{y:.2f}"),
}


def components_figure(experiment: Experiment, paths: dict[ModelSpec, ForecastPath]) -> go.Figure:
    """Fig. 3 of De Domenico et al."""
    task, origin, last = experiment.task, paths[STAY].origin, paths[STAY].path["lead"].max()
    unit, per_step = _unit(experiment, last)
    truth = positions(task, task.track, origin - last // 2, origin + last)
    truth = truth.assign(lead=range(-(last // 2), last + 1))
    series = [("What happened", truth, {"color": TRUTH, "width": 3})] + [
        (name_of(spec, experiment), pd.concat([truth.query("lead == 0"), each.path]), line_of(spec))
        for spec, each in paths.items()
    ]
    components, figure = list(_COMPONENTS)[: 2 + task.has_altitude], go.Figure()
    for row, component in enumerate(components):
        axis, top = str(row + 1) if row else "", 1 - row / len(components)
        figure.layout[f"yaxis{axis}"] = {
            "title": _COMPONENTS[component],
            "domain": [top - 0.85 / len(components), top],
            "zeroline": False,
        }
        for name, table, line in series:
            figure.add_scatter(
                x=table["lead"].to_numpy() * per_step,
                y=table[component].to_numpy() / (1 if component == "alt" else 1_000),
                name=theme.label(name),
                legendgroup=theme.label(name),
                showlegend=not row,
                mode="lines",
                line=line,
                yaxis=f"y{axis}",
                hovertemplate="%{y:,.2f}",
            )
    theme.guide(figure, "x", task.horizon * per_step, "Horizon")
    figure.update_layout(hovermode="x unified", xaxis={"anchor": "free", "position": 0})
    return theme.styled(figure, x=f"Time ahead ({unit})", height=120 + 130 * len(components))


def growth_figure(experiment: Experiment, paths: dict[ModelSpec, ForecastPath]) -> go.Figure:
    """Eq. 7 of De Domenico et al."""
    unit, per_step = _unit(experiment, paths[STAY].path["lead"].max())
    figure = go.Figure()
    for spec, each in paths.items():
        figure.add_scatter(
            x=each.path["lead"] * per_step,
            y=each.path["relative_error"],
            name=theme.label(name_of(spec, experiment)),
            mode="lines",
            line=line_of(spec),
            hovertemplate="%{y:.2f}",
        )
    theme.guide(figure, "x", experiment.task.horizon * per_step, "Horizon")
    theme.guide(figure, "y", 1, "σ")
    figure.update_layout(hovermode="x unified", yaxis_rangemode="tozero")
    return theme.styled(figure, x=f"Time ahead ({unit})", y="Error e(t) / spread σ", height=380)


def horizon_figure(
    experiment: Experiment, scores: pd.DataFrame, specs: list[ModelSpec], measure: str
) -> go.Figure:
    title, hover = _MEASURES[measure]
    figure = go.Figure()
    for spec in specs:
        rows = scores[(scores["model"] == spec.model) & (scores["company"] == spec.company)]
        figure.add_scatter(
            x=rows["horizon"].dt.total_seconds(),
            y=rows[measure],
            name=theme.label(name_of(spec, experiment)),
            mode="lines+markers",
            line=line_of(spec),
            hovertemplate=hover,
        )
    horizons = scores["horizon"].drop_duplicates()
    figure.update_xaxes(
        type="log",
        tickvals=horizons.dt.total_seconds(),
        ticktext=[phrases.duration(each) for each in horizons],
    )
    figure.update_layout(hovermode="x unified")
    return theme.styled(figure, x="Horizon", y=title, height=360)


def _unit(experiment: Experiment, steps: int) -> tuple[str, float]:
    """A unit of time that suits so many steps, and a step's length in it."""
    unit = "h" if experiment.task.step * int(steps) > pd.Timedelta(hours=3) else "min"
    return unit, experiment.task.step / pd.Timedelta(1, unit)

"""Error against horizon."""

import pandas as pd
import plotly.graph_objects as go

from mobviz.core import phrases
from mobviz.forecasting.experiment import Experiment, ModelSpec
from mobviz.plots import theme
from mobviz.plots.forecast_style import line_of, name_of

_MEASURES = {
    "mean_m": ("Mean error (m)", "%{y:,.0f} m"),
    "ratio": ("Ratio to stay-put (lower is better)", "%{y:.2f}"),
}


def horizon_figure(
    experiment: Experiment, scores: pd.DataFrame, specs: list[ModelSpec], measure: str
) -> go.Figure:
    """Without a legend: the two measures stand side by side and share one."""
    title, hover = _MEASURES[measure]
    figure = go.Figure()
    for spec in specs:
        rows = scores[(scores["model"] == spec.model) & (scores["company"] == spec.company)]
        figure.add_scatter(
            x=rows["horizon"].dt.total_seconds(),
            y=rows[measure],
            name=theme.label(name_of(experiment, spec)),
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
    figure.update_layout(hovermode="x unified", showlegend=False)
    return theme.styled(figure, x="Horizon", y=title, height=360)

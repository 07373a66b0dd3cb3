"""Error against horizon."""

import pandas as pd
import plotly.graph_objects as go

from mobviz.core import phrases
from mobviz.forecasting.comparison import Entrant, Trial
from mobviz.plots import theme
from mobviz.plots.forecast_style import line_of, name_of

_MEASURES = {
    "mean_m": ("Mean error (m)", "%{y:,.0f} m"),
    "ratio": ("Ratio to stay-put (lower is better)", "%{y:.2f}"),
}


def horizon_figure(
    trial: Trial, scores: pd.DataFrame, entrants: list[Entrant], measure: str
) -> go.Figure:
    """Without a legend: the two measures stand side by side and share one."""
    title, hover = _MEASURES[measure]
    figure = go.Figure()
    for entrant in entrants:
        rows = scores[(scores["model"] == entrant.model) & (scores["company"] == entrant.company)]
        figure.add_scatter(
            x=rows["horizon"].dt.total_seconds(),
            y=rows[measure],
            name=theme.label(name_of(trial, entrant)),
            mode="lines+markers",
            line=line_of(entrant),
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

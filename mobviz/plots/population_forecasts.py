"""Everyone's forecasts: Figs. 8 and 9 of De Domenico et al., and each against stay-put."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mobviz.plots import theme
from mobviz.plots.dynamics import lag_unit
from mobviz.plots.forecast_style import color_of, line_of, name_of
from mobviz.plots.population_people import Groups, add_median, lines_of_people
from mobviz.population.comparison import Comparison
from mobviz.population.results import MODELS

MODEL_NAMES = {model: name_of(spec) for model, spec in MODELS.items()}
MODEL_NAMES["auto"] += " (own past)"  # unlike the Auto of a forecast, it learns from nobody else

_SIGMA = "σ"
_SHARES_SHOWN = (0.06, 0.995)  # of the models' mean curve
_RATIO_TICKS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30)
_WIDE_TICKS = (0.01, 0.03, 0.1, 0.25, 0.5, 1, 2, 4, 10, 30, 100, 300, 1_000)
_NARROW_TICKS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.2, 1.5, 2, 3, 4)


def cumulative_figure(comparison: Comparison, lead: pd.Timedelta) -> go.Figure:
    curves = comparison.cumulative[comparison.cumulative["lead"] == lead]
    shares = curves.groupby("ratio")["share"].mean()
    rising = shares.index[shares.between(*_SHARES_SHOWN)]
    ends = np.min(rising.to_numpy(), initial=0.1), np.max(rising.to_numpy(), initial=2)
    figure = go.Figure()
    for model, rows in curves[curves["ratio"].between(*ends)].groupby("model", sort=False):
        _add_model(figure, str(model), rows["ratio"], rows["share"])
    theme.guide(figure, "x", 1, "")
    figure.update_layout(
        hovermode="x unified",
        xaxis={"type": "log", "tickvals": _RATIO_TICKS, "hoverformat": ".2~r"},
        yaxis={"tickformat": ".0%", "range": [0, 1.02]},
    )
    return theme.styled(figure, x=f"Error e(t) / {_SIGMA}", y="Forecasts with a smaller error")


def share_figure(comparison: Comparison) -> go.Figure:
    unit, length = lag_unit(comparison.shares["lead"].max())
    horizon = comparison.horizons[-1]
    models = [(str(model), rows) for model, rows in comparison.shares.groupby("model")]
    figure = go.Figure()
    for model, rows in models:
        band = rows.dropna()
        leads = (band["lead"] / length).to_numpy()
        figure.add_scatter(
            x=np.concatenate([leads, leads[::-1]]),
            y=np.concatenate([band["low"], band["high"][::-1]]),
            mode="none",
            fill="toself",
            fillcolor=theme.faded(color_of(MODELS[model]), 0.11),
            legendgroup=model,
            showlegend=False,
            hoverinfo="skip",
        )
    for model, rows in models:
        _add_model(figure, model, rows["lead"] / length, rows["within"])
    figure.update_layout(
        hovermode="x unified",
        xaxis={"rangemode": "tozero", "hoverformat": ".3~r", "dtick": horizon / length},
        yaxis={"tickformat": ".2~%"},
    )
    return theme.styled(figure, x=f"Time ahead ({unit})", y=f"Forecasts within {_SIGMA}")


def against_stay_figure(comparison: Comparison, groups: Groups | None = None) -> go.Figure:
    ratios = comparison.against_stay.drop(columns="stay")
    names = [MODEL_NAMES[model].replace(" ", "<br>", 1) for model in ratios]
    ratios = ratios.set_axis(range(len(names)), axis=1).rename_axis(columns="place")
    rows = ratios.stack().rename("ratio").reset_index()
    figure = lines_of_people(rows, "place", "ratio", "%{y:.2f} of stay-put's error", groups)
    add_median(figure, ratios.median())
    theme.guide(figure, "y", 1, "Stay-put")
    drawn = rows["ratio"][rows["ratio"] > 0].to_numpy()
    low, high = np.min(drawn, initial=0.9) / 1.05, np.max(drawn, initial=1.1) * 1.05
    figure.update_layout(
        xaxis={
            "tickvals": list(ratios),
            "ticktext": names,
            "range": [-0.6, len(names) - 0.7],
            "zeroline": False,
        },
        yaxis={
            "type": "log",
            "range": np.log10([low, high]),
            "tickvals": _WIDE_TICKS if high > 5 * low else _NARROW_TICKS,
        },
    )
    return theme.styled(figure, y="Mean error, as a ratio to stay-put")


def _add_model(figure: go.Figure, model: str, x: pd.Series, shares: pd.Series) -> None:
    figure.add_scatter(
        x=x.to_numpy(),
        y=shares.to_numpy(),
        name=MODEL_NAMES[model],
        legendgroup=model,
        mode="lines",
        line=line_of(MODELS[model]),
        hovertemplate="%{y:.1%}",
    )

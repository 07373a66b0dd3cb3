"""Everyone's dynamics: Figs. 4 and 5 of De Domenico et al."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mobviz.dynamics.dimension import FEW_FALSE, FEWEST_TESTED
from mobviz.dynamics.surrogates import SIGMA_LINE
from mobviz.plots import theme
from mobviz.plots.dynamics import lag_unit
from mobviz.plots.population_people import Groups, add_median, lines_of_people

_DIMENSIONS = "Dimensions"
_BIN_WIDTHS = (0.1, 0.25, 0.5, 1, 2, 5, 10, 15, 30, 60)
_MOST_BINS = 16


def delays_figure(dynamics: pd.DataFrame) -> go.Figure:
    delays = {"North": dynamics["delay_north"], "East": dynamics["delay_east"]}
    longest = pd.concat(delays).max()
    unit, length = lag_unit(longest)
    top = longest / length
    width = next((each for each in _BIN_WIDTHS if top < each * _MOST_BINS), top / _MOST_BINS)
    starts = width * np.arange(top // width + 1)
    figure = go.Figure()
    for (name, spans), color in zip(delays.items(), (theme.BLUE, theme.YELLOW), strict=True):
        bins = (spans.dropna() / length // width).to_numpy(np.int64)
        figure.add_bar(
            x=starts + width / 2,
            y=np.bincount(bins, minlength=len(starts)),
            customdata=np.column_stack([starts, starts + width]),
            name=name,
            marker_color=color,
            hovertemplate=f"%{{y}} at %{{customdata[0]:g}} to %{{customdata[1]:g}} {unit}",
        )
    few = max(trace.y.max() for trace in figure.data) < 8
    figure.update_layout(bargap=0.15, yaxis_dtick=1 if few else None)
    return theme.styled(figure, x=f"Delay ({unit})", y="Individuals")


def neighbors_figure(curves: pd.DataFrame, groups: Groups | None = None) -> go.Figure:
    trusted = curves[curves["tested"] >= FEWEST_TESTED]
    figure = _by_dimension(trusted, "false_fraction", "%{y:.1%} false", groups)
    theme.guide(figure, "y", FEW_FALSE, "5%")
    figure.update_yaxes(tickformat=".0%", range=[0, 1.03])
    return theme.styled(figure, x=_DIMENSIONS, y="False neighbours")


def significance_figure(curves: pd.DataFrame, groups: Groups | None = None) -> go.Figure:
    tested = curves.dropna(subset="sigma")
    figure = _by_dimension(tested, "sigma", "Σ = %{y:.1f}", groups)
    theme.guide(figure, "y", SIGMA_LINE, "1.96")
    figure.update_yaxes(range=[0, 1.05 * np.max(tested["sigma"].to_numpy(), initial=SIGMA_LINE)])
    return theme.styled(figure, x=_DIMENSIONS, y="Σ (standard deviations)")


def _by_dimension(curves: pd.DataFrame, value: str, hover: str, groups: Groups | None) -> go.Figure:
    hover = f"{hover} in %{{x}} dimensions"
    figure = lines_of_people(curves, "dimensions", value, hover, groups)
    found = curves.groupby("dimensions")[value].agg(["median", "count"])
    # Past where most curves end, a median would speak for a few.
    add_median(figure, found.loc[2 * found["count"] >= found["count"].max(), "median"])
    return figure.update_xaxes(
        rangemode="tozero", tickformat="d", dtick=2 if found.index.max() <= 12 else None
    )

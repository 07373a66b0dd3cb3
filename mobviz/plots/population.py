"""The figures of the Population page: Figs. 4, 5, 8 and 9 of De Domenico et al., and two more."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mobviz.dynamics.dimension import FEWEST_TESTED
from mobviz.plots import theme
from mobviz.plots.charts import Part, chart, guide, line, ticks
from mobviz.plots.dynamics import band, neighbors_chart, significance_chart
from mobviz.plots.forecast import color_of, line_of, name_of
from mobviz.plots.time_axis import lag_unit
from mobviz.population.comparison import Comparison
from mobviz.population.results import MODELS

MODEL_NAMES = {model: name_of(spec) for model, spec in MODELS.items()}
MODEL_NAMES["auto"] += " (own past)"  # unlike the Auto of a forecast, it learns from nobody else
MOST_LINES = 500

_EASY_TO_CLICK: Part = {"hovermode": "closest", "hoverdistance": 30}
_SHARES_SHOWN = (0.06, 0.995)  # of the models' mean curve
_RATIO_TICKS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30)
_WIDE_TICKS = (0.01, 0.03, 0.1, 0.25, 0.5, 1, 2, 4, 10, 30, 100, 300, 1_000)
_NARROW_TICKS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.2, 1.5, 2, 3, 4)


@dataclass(frozen=True, eq=False)
class Groups:
    names: pd.Series  # of each individual's group, by id
    colors: dict[str, str]  # by name, in the legend's order


def cumulative_figure(comparison: Comparison, lead: pd.Timedelta) -> go.Figure:
    curves = comparison.cumulative[comparison.cumulative["lead"] == lead]
    shares = curves.groupby("ratio")["share"].mean()
    rising = shares.index[shares.between(*_SHARES_SHOWN)].to_numpy()
    shown = curves[curves["ratio"].between(rising.min(initial=0.1), rising.max(initial=2))]
    return chart(
        _model_lines(shown, "ratio", "share"),
        x="Error e(t) / σ",
        y="Forecasts with a smaller error",
        shapes=[guide("x", 1)],
        hovermode="x unified",
        xaxis={"type": "log", "tickvals": _RATIO_TICKS, "hoverformat": ".2~r"},
        yaxis={"tickformat": ".0%", "range": [0, 1.02]},
    )


def share_figure(comparison: Comparison) -> go.Figure:
    unit, length = lag_unit(comparison.shares["lead"].max())
    shares = comparison.shares.assign(lead=comparison.shares["lead"] / length)
    bands = [
        band(rows["lead"], rows["low"], rows["high"], color_of(MODELS[str(model)]), 0.11)
        | {"legendgroup": model}
        for model, rows in shares.dropna().groupby("model")
    ]
    horizon = comparison.horizons[-1] / length
    return chart(
        [*bands, *_model_lines(shares, "lead", "within")],
        x=f"Time ahead ({unit})",
        y="Forecasts within σ",
        hovermode="x unified",
        xaxis={"rangemode": "tozero", "hoverformat": ".3~r", "dtick": horizon},
        yaxis_tickformat=".2~%",
    )


def against_stay_figure(comparison: Comparison, groups: Groups | None = None) -> go.Figure:
    ratios = comparison.against_stay.drop(columns="stay")
    names = [MODEL_NAMES[model].replace(" ", "<br>", 1) for model in ratios]
    ratios = ratios.set_axis(pd.RangeIndex(len(names), name="model"), axis=1)
    rows = ratios.stack().rename("ratio").reset_index()
    drawn = rows["ratio"][rows["ratio"] > 0].to_numpy()
    low, high = drawn.min(initial=0.9) / 1.05, drawn.max(initial=1.1) * 1.05
    marks = _WIDE_TICKS if high > 5 * low else _NARROW_TICKS
    return chart(
        _individual_lines(rows, "model", "ratio", "%{y:.2f} of stay-put's error", groups),
        y="Mean error, as a ratio to stay-put",
        shapes=[guide("y", 1, "Stay-put")],
        xaxis=ticks(ratios, names) | {"range": [-0.6, len(names) - 0.7], "zeroline": False},
        yaxis={"type": "log", "range": np.log10([low, high]).tolist(), "tickvals": marks},
        **_EASY_TO_CLICK,
    )


def delays_figure(dynamics: pd.DataFrame) -> go.Figure:
    delays = {"North": dynamics["delay_north"].dropna(), "East": dynamics["delay_east"].dropna()}
    unit, length = lag_unit(pd.concat(delays).max())
    histogram = {"type": "histogram", "nbinsx": 16, "hover": f"%{{y}} at %{{x}} {unit}"}
    traces = [
        histogram | {"x": spans / length, "name": name, "marker_color": color}
        for (name, spans), color in zip(delays.items(), (theme.BLUE, theme.YELLOW), strict=True)
    ]
    axes: Part = {"xaxis_rangemode": "tozero", "yaxis_dtick": 1 if len(dynamics) < 16 else None}
    return chart(traces, x=f"Delay ({unit})", y="Individuals", bargap=0.15, **axes)


def neighbors_figure(curves: pd.DataFrame, groups: Groups | None = None) -> go.Figure:
    trusted, hover = curves[curves["tested"] >= FEWEST_TESTED], "%{y:.1%} false in %{x} dimensions"
    lines = _individual_lines(trusted, "dimensions", "false_fraction", hover, groups)
    return neighbors_chart(lines, trusted, **_EASY_TO_CLICK)


def significance_figure(curves: pd.DataFrame, groups: Groups | None = None) -> go.Figure:
    tested, hover = curves.dropna(subset="sigma"), "Σ = %{y:.1f} in %{x} dimensions"
    lines = _individual_lines(tested, "dimensions", "sigma", hover, groups)
    return significance_chart(lines, tested, **_EASY_TO_CLICK)


def groups_figure(values: pd.Series, groups: Groups, title: str) -> go.Figure:
    """A box for each group, with a dot for each of the `values`, which are indexed by id."""
    box = {"type": "box", "boxpoints": "all", "pointpos": 0, "line_width": 1.5, "marker_size": 5}
    box |= {"hoveron": "points", "hover": "<b>%{text}</b><br>%{y:,.1f}"}
    traces = []
    for name, color in groups.colors.items():
        own = values[groups.names[values.index] == name].dropna()
        labels = {"text": theme.labels(own.index), "name": theme.label(name)}
        traces.append(box | labels | {"y": own, "marker_color": color})
    return chart(traces, y=title, showlegend=False, xaxis_type="category")


def _model_lines(curves: pd.DataFrame, x: str, y: str) -> list[Part]:
    return [
        line(rows[x], rows[y], color_of(spec), "%{y:.1%}", line=line_of(spec))
        | {"name": MODEL_NAMES[model], "legendgroup": model}
        for model, spec in MODELS.items()
        if len(rows := curves[curves["model"] == model])
    ]


def _individual_lines(
    rows: pd.DataFrame, x: str, y: str, hover: str, groups: Groups | None
) -> list[Part]:
    """The first `MOST_LINES` individuals, as a trace per group, and the median of all.

    Each individual's rows follow one another. Their ids are in `customdata`.
    """
    drawn, traces = rows[pd.factorize(rows["user"])[0] < MOST_LINES], []
    opacity = float(np.clip(2.2 / np.sqrt(max(drawn["user"].nunique(), 1)), 0.14, 0.7))
    hover = f"<b>%{{text}}</b><br>{hover}<br>Click to open"
    for name, color in (groups.colors if groups else {"Each individual": theme.BLUE}).items():
        own = drawn[drawn["user"].map(groups.names) == name] if groups else drawn
        breaks = np.flatnonzero(np.diff(pd.factorize(own["user"])[0])) + 1
        ids = np.insert(own["user"].to_numpy(object), breaks, "")
        xs, ys = (np.insert(own[each].to_numpy(np.float32), breaks, np.nan) for each in (x, y))
        labels = {"name": theme.label(name), "customdata": ids, "text": theme.labels(ids)}
        style = {"mode": "lines+markers", "line_width": 1, "marker_size": 4}
        traces.append(line(xs, ys, theme.faded(color, opacity), hover) | labels | style)
    # Past where most curves end, a median would speak for a few.
    found = rows.groupby(x)[y].agg(["median", "count"])
    medians = found.loc[2 * found["count"] >= found["count"].max(), "median"]
    return [*traces, line(medians.index, medians, theme.GREY, name="Median", line_width=3.5)]

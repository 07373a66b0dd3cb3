"""The predictor's answers, its reasons and its scores."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mobviz.core import phrases
from mobviz.core.clock import WEEKDAYS
from mobviz.plots import charts, theme
from mobviz.plots.charts import Part, bars, chart, dots
from mobviz.prediction.records import Target

MODEL_NAMES = {
    "auto": "Auto",
    "weighted": "KL-weighted Bayes",
    "naive": "Plain Bayes",
    "gaussian": "Gaussian",
    "kernel": "Kernel",
    "frequent": "Most frequent",
}
TARGET_NAMES: dict[Target, str] = {"place": "Where", "duration": "How long", "contact": "With whom"}
METHOD_NAMES = {"probability": "Forecast", "frequency": "Past frequency"}

_METHOD_COLORS = {"probability": theme.TEAL, "frequency": theme.GREY}
_ROW_PX = 30
_FEWEST_IN_A_BIN = 5
_LONGEST_PAIR = 36


def place_colors(places: Sequence[str]) -> dict[str, str]:
    return dict(zip(places, theme.PALETTE, strict=False))


def percent(share: float) -> str:
    """Never rounded to certainty or to nothing."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def clock(into_the_day: timedelta, relative: bool = False) -> str:
    """As "14:00" or, where days count from an unknown start, "+14:00"."""
    return "+" * relative + "{:02}:{:02}".format(*divmod(into_the_day // timedelta(minutes=1), 60))


def accuracy_figure(scores: pd.DataFrame, metric: str, x: str) -> go.Figure:
    """One individual's share of right answers, by model."""
    shares = scores.set_index("model")[metric].reindex(MODEL_NAMES).dropna()
    colors = [theme.MODEL_COLORS[model] for model in shares.index]
    return _written(shares.rename(MODEL_NAMES), colors, len(shares), x, longest=1)


def chances_figure(chances: pd.Series, colors: list[str], rows: int) -> go.Figure:
    return _written(chances, colors, rows, "Probability")


def percentiles_figure(lengths: pd.Series, color: str, rows: int) -> go.Figure:
    """Timedeltas by quantile."""
    minutes = lengths.rename("{:.0%} within".format) / timedelta(minutes=1)
    said = {"text": lengths.map(phrases.duration), "hover": "%{hovertext} %{text}"}
    return _written(minutes, [color] * len(minutes), rows, "Length (min)", **said)


def meetings_figure(pairs: pd.DataFrame, colors: list[str]) -> go.Figure:
    """Each pair's probability, and a tick at its past frequency."""
    # At the foot of its bar, a label cannot be taken for the tick's.
    chances = _bars(pairs["probability"], colors) | {"insidetextanchor": "start"}
    tick = {"symbol": "line-ns", "size": 16, "line": {"color": theme.GREY, "width": 3}}
    name, reach = METHOD_NAMES["frequency"], pairs[["probability", "frequency"]].max(axis=None)
    past = dots(pairs["frequency"], None, None, f"{name}: %{{x:.0%}}", name=name, marker=tick)
    return chart(
        [chances, past],
        x="Probability of meeting",
        height=110 + _ROW_PX * len(pairs),
        xaxis={"tickformat": ".0%", "range": [0, max(1.04 * reach, 0.05)]},
        yaxis=charts.rows(pairs.index, _LONGEST_PAIR, fewest=1),
    )


def _bars(shares: pd.Series, colors: list[str]) -> Part:
    texts = {"text": list(map(percent, shares)), "hovertext": theme.labels(shares.index)}
    return bars(shares, None, colors, "%{hovertext}: %{x:.1%}", cliponaxis=False) | texts


def _written(
    values: pd.Series, colors: list[str], rows: int, x: str, longest: float = 0, **more: Any
) -> go.Figure:
    """Bars with their values at their ends, in place of an axis."""
    return chart(
        [_bars(values, colors) | {"textposition": "outside", **more}],
        x=x,
        height=70 + _ROW_PX * rows,
        xaxis={"range": [0, 1.2 * (longest or values.max())], "showticklabels": False},
        yaxis=charts.rows(values.index, fewest=rows),
        margin_t=0,
    )


def slots_figure(
    grid: pd.DataFrame, slot: timedelta, cycles: int, asked: tuple[int, int]
) -> go.Figure:
    """A cell for each row of `likeliest_by_slot`, in its `color`: a week, or one day without names.

    Cells are bars, since heatmaps take no clicks.
    """
    days = int(grid["weekday"].max())
    is_day, slots = days == 1, len(grid) // days
    names, fills, tips = ["Any day"] if is_day else WEEKDAYS, [], []
    for cell in grid.itertuples():
        when = f"{names[cell.weekday - 1]} {'+' * is_day}{cell.time:%H:%M}"
        if cell.met:
            # Out of all cycles, so that a slot observed once does not look like a habit.
            fills.append(theme.faded(cell.color, round(0.12 + 0.55 * cell.met / cycles, 2)))
            tips.append(
                f"{when}<br>{theme.label(cell.likeliest)}: {percent(cell.probability)}"
                f"<br>Met someone in {cell.met} of {cell.observed} observed"
            )
        else:
            fills.append(theme.faded(theme.GREY, 0.07))
            never = f"Met nobody in {cell.observed} observed" if cell.observed else "Never observed"
            tips.append(f"{when}<br>{never}")
    cells = bars(grid["weekday"], np.full(len(grid), 0.9), fills, "%{hovertext}", hovertext=tips)
    cells |= {"base": list(grid["slot"] + 0.05), "width": 0.98, "unselected_marker_opacity": 1}
    texts = np.where(grid["met"] > 0, theme.short_labels(grid["likeliest"], 18), "").tolist()
    words = dots(grid["weekday"], grid["slot"] + 0.5, None, mode="text", text=texts)
    (day, row), rows = asked, range(0, slots + 1, -(-slots // 12))
    outline = {"type": "rect", "x0": day - 0.49, "x1": day + 0.49, "y0": row, "y1": row + 1}
    fixed = {"fixedrange": True, "showgrid": False, "zeroline": False}
    x = charts.ticks(range(1, days + 1), names) | {"side": "top", "range": [0.5, days + 0.5]}
    y = charts.ticks(rows, [clock(slot * at, is_day) for at in rows])
    return chart(
        [cells | {"marker_line_width": 0}, words | {"textfont_size": 12}],
        height=max(400, 40 + 19 * slots),
        barmode="overlay",
        shapes=[outline | {"line": {"color": theme.RED, "width": 2}}],
        xaxis=fixed | x,
        yaxis=fixed | y | {"range": [slots + 0.1, -0.1]},
    )


def posteriors_figure(bayes: pd.DataFrame) -> go.Figure:
    """The prior beside what plain and weighted Bayes make of it."""
    names, colors = MODEL_NAMES | {"prior": "Prior"}, theme.MODEL_COLORS | {"prior": theme.GREY}
    traces = [
        bars(bayes[each], None, colors[each], f"{names[each]}: %{{x:.1%}}", name=names[each])
        for each in ("prior", "naive", "weighted")
    ]
    axes: Part = {"xaxis_tickformat": ".0%", "yaxis": charts.rows(bayes.index, fewest=1)}
    return chart(traces, x="Probability", height=100 + 40 * len(bayes), **axes)


def factors_figure(factors: pd.DataFrame, x: str) -> go.Figure:
    """Stacked on a logarithmic axis, so that a bar's length is the product of its factors."""
    traces = [
        bars(
            np.log10(each),
            None,
            color,
            f"{name}: ×%{{customdata:,.3~r}}",
            name=name,
            customdata=each,
        )
        for (name, each), color in zip(factors.items(), theme.PALETTE, strict=False)
    ]
    is_slight = np.abs(np.log10(factors.to_numpy())).sum(axis=1).max(initial=0) < 1.5
    times = [2, 5, 10, 20] if is_slight else [10**power for power in range(1, 12)]
    texts = [*(f"÷{each:,}" for each in times), "×1", *(f"×{each:,}" for each in times)]
    return chart(
        traces,
        x=f"{x} (logarithmic scale)",
        height=110 + _ROW_PX * len(factors),
        xaxis=charts.ticks([*-np.log10(times), 0, *np.log10(times)], texts),
        yaxis=charts.rows(factors.index, _LONGEST_PAIR, fewest=1),
        barmode="relative",
        barcornerradius=0,
        legend_traceorder="normal",
    )


def spread_figure(scores: pd.DataFrame, own: pd.DataFrame, metric: str, x: str) -> go.Figure:
    """Each model's scores over individuals, with a diamond for the chosen one."""
    values = dict(list(scores[metric].round(3).groupby(scores["model"])))
    models = [model for model in MODEL_NAMES if model in values]
    boxes = [
        charts.box(values[model], row, theme.MODEL_COLORS[model], marker_size=3, hoverinfo="x")
        for row, model in enumerate(models)
    ]
    diamond = {"symbol": "diamond", "size": 9, "line": {"color": theme.WHITE, "width": 1}}
    rows = pd.Index(models).get_indexer(own["model"])
    chosen = dots(own[metric], rows, theme.RED, "%{hovertext}: %{x}", marker=diamond)
    shares = {"tickformat": ".0%", "range": [-0.03, 1.03]} if "top" in metric else {}
    return chart(
        [*boxes, chosen | {"hovertext": theme.labels(own["user"])}],
        x=x,
        height=280,
        xaxis=shares | {"showgrid": True, "rangemode": "tozero"},
        yaxis=charts.rows(map(MODEL_NAMES.__getitem__, models)),
        margin_t=0,
    )


def reliability_figure(calibration: pd.DataFrame, x: str) -> go.Figure:
    """From rows of model, questions, stated and observed, for the predictors or the methods."""
    bins = dict(list(calibration[calibration["questions"] >= _FEWEST_IN_A_BIN].groupby("model")))
    traces = [
        charts.line(
            bins[model]["stated"],
            bins[model]["observed"],
            (theme.MODEL_COLORS | _METHOD_COLORS)[model],
            f"{name} said %{{x:.0%}}, true %{{y:.0%}} of %{{customdata:,}} times",
            mode="lines+markers",
            name=name,
            line_width=3 if model in ("auto", "probability") else 1.5,
            customdata=bins[model]["questions"],
        )
        for model, name in (MODEL_NAMES | METHOD_NAMES).items()
        if model in bins
    ]
    diagonal = charts.line([0, 1], [0, 1], theme.GREY, line_dash="dot", line_width=1)
    shares = {"tickformat": ".0%", "range": [-0.02, 1.04], "dtick": 0.25}
    layout: Part = {"xaxis": shares, "yaxis": shares, "margin_t": 0}
    layout["legend"] = {"orientation": "v", "x": 1.02, "yanchor": "top"}
    return chart([diagonal, *traces], x=x, y="Share that came true", height=280, **layout)

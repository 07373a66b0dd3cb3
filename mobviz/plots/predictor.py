"""The predictor's answers, its reasons and its scores."""

from collections.abc import Sequence
from datetime import timedelta

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mobviz.core import phrases
from mobviz.core.clock import WEEKDAYS
from mobviz.plots import theme
from mobviz.plots.encounters import ranking_figure, short_labels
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
    """One person's share of right answers, by model."""
    shares = scores.set_index("model")[metric].reindex(MODEL_NAMES).dropna()
    colors = [theme.MODEL_COLORS[model] for model in shares.index]
    figure = chances_figure(shares.rename(MODEL_NAMES), colors, len(shares), x)
    return figure.update_xaxes(range=[0, 1.2])


def chances_figure(
    chances: pd.Series, colors: list[str], rows: int, x: str = "Probability"
) -> go.Figure:
    height = 70 + _ROW_PX * rows
    figure = ranking_figure(chances.index, chances.to_numpy(), colors, x=x, height=height)
    figure.update_traces(
        text=[percent(chance) for chance in chances],
        textposition="outside",
        cliponaxis=False,
        hovertemplate="%{hovertext}: %{x:.1%}<extra></extra>",
    )
    figure.update_xaxes(tickformat=".0%", range=[0, 1.2 * chances.max()], showticklabels=False)
    return figure.update_yaxes(range=[rows - 0.5, -0.5]).update_layout(margin_t=0)


def percentiles_figure(lengths: pd.Series, color: str, rows: int) -> go.Figure:
    """Timedeltas by quantile."""
    names, minutes = lengths.index.map("{:.0%} within".format), lengths / timedelta(minutes=1)
    figure = chances_figure(minutes.set_axis(names), [color] * len(names), rows, "Length (min)")
    said = lengths.map(phrases.duration)
    return figure.update_traces(text=said, hovertemplate="%{hovertext} %{text}<extra></extra>")


def meetings_figure(pairs: pd.DataFrame, colors: list[str]) -> go.Figure:
    """Each pair's probability, and a tick at its past frequency."""
    figure = chances_figure(pairs["probability"], colors, len(pairs), "Probability of meeting")
    # At the foot of its bar, a label cannot be taken for the tick's.
    figure.update_traces(textposition="auto", insidetextanchor="start", showlegend=False)
    rows, reach = list(range(len(pairs))), pairs[["probability", "frequency"]].max(axis=1)
    figure.add_scatter(
        x=pairs["frequency"],
        y=rows,
        mode="markers",
        name=METHOD_NAMES["frequency"],
        marker={"symbol": "line-ns", "size": 16, "line": {"color": theme.GREY, "width": 3}},
        hovertemplate="Past frequency: %{x:.0%}<extra></extra>",
    )
    figure.update_xaxes(range=[0, max(1.04 * reach.max(), 0.05)], showticklabels=True)
    figure.update_yaxes(ticktext=short_labels(pairs.index, _LONGEST_PAIR))
    return figure.update_layout(showlegend=True, margin_t=28, height=110 + _ROW_PX * len(pairs))


def slots_figure(
    grid: pd.DataFrame, slot: timedelta, cycles: int, asked: tuple[int, int]
) -> go.Figure:
    """A cell for each row of `likeliest_by_slot`, in its `color`: a week, or one day without names.

    Cells are bars, since heatmaps take no clicks.
    """
    days = int(grid["weekday"].max())
    is_day, slots = days == 1, len(grid) // days
    names = ["Any day"] if is_day else WEEKDAYS
    labels, fills, tips = short_labels(grid["likeliest"], 18), [], []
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
    figure = go.Figure(
        go.Bar(
            x=grid["weekday"],
            y=np.full(len(grid), 0.9),
            base=grid["slot"] + 0.05,
            width=0.98,
            marker={"color": fills, "line_width": 0},
            unselected_marker_opacity=1,
            hovertext=tips,
            hoverinfo="text",
        )
    )
    cells = {"x": grid["weekday"], "y": grid["slot"] + 0.5, "textfont_size": 12}
    texts = np.where(grid["met"] > 0, labels, "")
    figure.add_scatter(**cells, text=texts, mode="text", hoverinfo="skip")
    day, row = asked
    outline = {"color": theme.RED, "width": 2}
    figure.add_shape(type="rect", x0=day - 0.49, x1=day + 0.49, y0=row, y1=row + 1, line=outline)
    rows = list(range(0, slots + 1, -(-slots // 12)))
    axis = {"fixedrange": True, "showgrid": False, "zeroline": False}
    columns = list(range(1, days + 1))
    figure.update_xaxes(
        tickvals=columns, ticktext=names, side="top", range=[0.5, days + 0.5], **axis
    )
    ticks = [clock(slot * at, is_day) for at in rows]
    figure.update_yaxes(tickvals=rows, ticktext=ticks, range=[slots + 0.1, -0.1], **axis)
    figure.update_layout(barmode="overlay", showlegend=False)
    return theme.styled(figure, height=max(400, 40 + 19 * slots))


def posteriors_figure(bayes: pd.DataFrame) -> go.Figure:
    """The prior beside what plain and weighted Bayes make of it."""
    figure, rows = go.Figure(), list(range(len(bayes)))
    for column, model in (("prior", "frequent"), ("naive", "naive"), ("weighted", "weighted")):
        figure.add_bar(
            x=bayes[column],
            y=rows,
            orientation="h",
            name="Prior" if column == "prior" else MODEL_NAMES[model],
            marker_color=theme.MODEL_COLORS[model],
            hovertemplate="%{x:.1%}",
        )
    ticks = short_labels(bayes.index)
    figure.update_yaxes(tickvals=rows, ticktext=ticks, autorange="reversed")
    figure.update_xaxes(tickformat=".0%")
    return theme.styled(figure, x="Probability", height=100 + 40 * len(rows))


def factors_figure(factors: pd.DataFrame, x: str) -> go.Figure:
    """Stacked on a logarithmic axis, so that a bar's length is the product of its factors."""
    figure, rows = go.Figure(), list(range(len(factors)))
    for evidence, color in zip(factors, theme.PALETTE, strict=False):
        figure.add_bar(
            x=np.log10(factors[evidence]),
            y=rows,
            orientation="h",
            name=evidence,
            marker={"color": color, "cornerradius": 0},
            customdata=factors[evidence],
            hovertemplate=f"{evidence}: ×%{{customdata:,.3~r}}<extra></extra>",
        )
    ticks = short_labels(factors.index, _LONGEST_PAIR)
    figure.update_yaxes(tickvals=rows, ticktext=ticks, autorange="reversed")
    is_slight = np.abs(np.log10(factors.to_numpy())).sum(axis=1).max(initial=0) < 1.5
    times = [2, 5, 10, 20] if is_slight else [10**power for power in range(1, 12)]
    ticks = [*(f"÷{each:,}" for each in times), "×1", *(f"×{each:,}" for each in times)]
    figure.update_xaxes(tickvals=[*-np.log10(times), 0, *np.log10(times)], ticktext=ticks)
    theme.styled(figure, x=f"{x} (logarithmic scale)", height=110 + _ROW_PX * len(rows))
    return figure.update_layout(barmode="relative", legend_traceorder="normal")


def spread_figure(scores: pd.DataFrame, own: pd.DataFrame, metric: str, x: str) -> go.Figure:
    """Each model's scores over people, with a diamond for the chosen person."""
    figure = go.Figure()
    for model, name in MODEL_NAMES.items():
        if not (scores["model"] == model).any():
            continue
        color = theme.MODEL_COLORS[model]
        values = scores.loc[scores["model"] == model, metric].round(3)
        figure.add_box(
            x=values, name=name, marker={"color": color, "size": 3}, line_width=1.5, hoverinfo="x"
        )
    figure.add_scatter(
        x=own[metric],
        y=own["model"].map(MODEL_NAMES),
        mode="markers",
        marker={
            "symbol": "diamond",
            "size": 9,
            "color": theme.RED,
            "line": {"color": "white", "width": 1},
        },
        hovertext=theme.labels(own["user"]),
        hovertemplate="%{hovertext}: %{x}<extra></extra>",
    )
    if "top" in metric:
        figure.update_xaxes(tickformat=".0%", range=[-0.03, 1.03])
    figure.update_xaxes(showgrid=True, rangemode="tozero")
    figure.update_layout(showlegend=False, yaxis_autorange="reversed")
    return theme.styled(figure, x=x, height=280).update_layout(margin_t=0)


def reliability_figure(calibration: pd.DataFrame, x: str) -> go.Figure:
    """From rows of model, questions, stated and observed, for the predictors or the methods."""
    diagonal = {"color": theme.faded(theme.GREY, 0.7), "dash": "dot", "width": 1}
    figure = go.Figure().add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line=diagonal)
    calibration = calibration[calibration["questions"] >= _FEWEST_IN_A_BIN]
    colors = theme.MODEL_COLORS | _METHOD_COLORS
    for model, name in (MODEL_NAMES | METHOD_NAMES).items():
        bins = calibration[calibration["model"] == model]
        figure.add_scatter(
            x=bins["stated"],
            y=bins["observed"],
            mode="lines+markers",
            name=name,
            line={"color": colors[model], "width": 3 if model in ("auto", "probability") else 1.5},
            customdata=bins["questions"],
            hovertemplate="Said %{x:.0%}, true %{y:.0%} of %{customdata:,} times",
        )
    shares = {"tickformat": ".0%", "range": [-0.02, 1.04], "dtick": 0.25}
    figure.update_xaxes(**shares).update_yaxes(**shares)
    theme.styled(figure, x=x, y="Share that came true", height=280)
    return figure.update_layout(
        legend={"orientation": "v", "x": 1.02, "yanchor": "top"}, margin_t=0
    )

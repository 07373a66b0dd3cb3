"""The figures of the Dynamics page."""

from datetime import timedelta

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mobviz.core.clock import HOUR_S, hour_of_day, wall_seconds
from mobviz.core.tables import Floats, Ints
from mobviz.dynamics.dimension import FEW_FALSE, FEWEST_TESTED
from mobviz.dynamics.sampling import Movement
from mobviz.dynamics.study import DynamicsStudy
from mobviz.dynamics.surrogates import SIGMA_LINE, SurrogateTest
from mobviz.plots import theme
from mobviz.plots.time_axis import time_line

_DIMENSIONS = "Dimensions (delays × components)"
_MOST_PORTRAIT_POINTS = 6_000
_DAY_CYCLE = (theme.BLUE, theme.TEAL, theme.YELLOW, theme.MAGENTA, theme.BLUE)


def lag_unit(longest: timedelta) -> tuple[str, timedelta]:
    """The unit in which lags up to this length read best."""
    if longest <= timedelta(hours=3):
        return "min", timedelta(minutes=1)
    return ("h", timedelta(hours=1)) if longest <= timedelta(days=5) else ("days", timedelta(1))


def delay_figure(study: DynamicsStudy, color: str) -> go.Figure:
    delay, step = study.delay, study.movement.step
    unit, length = lag_unit(len(delay.ami) * step)
    lags = np.arange(1, len(delay.ami) + 1) * (step / length)
    figure = go.Figure()
    if len(study.movement.components) > 1:
        dashes = ("dot", "dash", "dashdot")
        for name, curve, dash in zip(
            study.movement.components, delay.ami_by_component.T, dashes, strict=False
        ):
            line = {"color": theme.GREY, "width": 1, "dash": dash}
            figure.add_scatter(x=lags, y=curve, name=name.capitalize(), mode="lines", line=line)
    figure.add_scatter(x=lags, y=delay.ami, name="Mean", mode="lines", line_color=color)
    figure.update_traces(hovertemplate="%{y:.3f} nats")
    theme.guide(figure, "x", study.delay_time / length, "Delay")
    figure.update_layout(hovermode="x unified", xaxis_hoverformat=".3~f", yaxis_rangemode="tozero")
    return theme.styled(figure, x=f"Lag ({unit})", y="Information (nats)", height=300)


def neighbors_figure(curves: pd.DataFrame, color: str) -> go.Figure:
    shown = curves.iloc[: np.flatnonzero(curves["tested"]).max(initial=0) + 2]  # none beyond
    dimensions, shares, tested = (
        shown[name].to_numpy() for name in ("dimensions", "false_fraction", "tested")
    )
    figure = go.Figure()
    _add_false_shares(figure, dimensions, shares, tested, color, "Positions")
    return _by_dimension(figure, dimensions, y="False neighbours")


def band_figure(study: DynamicsStudy, test: SurrogateTest, color: str) -> go.Figure:
    usable = np.isfinite(test.sigma)
    dimensions, others = study.dimensions[usable], test.surrogate_fractions[:, usable]
    low, high = others.min(axis=0), others.max(axis=0)
    figure = go.Figure()
    figure.add_scatter(
        x=np.concatenate([dimensions, dimensions[::-1]]),
        y=np.concatenate([low, high[::-1]]),
        name=f"Range of {len(others)} surrogates",
        mode="lines",
        fill="toself",
        fillcolor=theme.faded(theme.GREY, 0.4),
        line={"color": theme.faded(theme.GREY, 0.6), "width": 1 if usable.sum() > 1 else 8},
        hoverinfo="skip",
    )
    shares, tested = test.fraction[usable], test.tested[usable]
    _add_false_shares(figure, dimensions, shares, tested, color, theme.label(study.user))
    return _by_dimension(figure, dimensions, y="False neighbours")


def significance_figure(curves: pd.DataFrame, color: str) -> go.Figure:
    usable = curves.dropna(subset="sigma")
    dimensions, sigma = usable["dimensions"].to_numpy(), usable["sigma"].to_numpy()
    figure = go.Figure()
    figure.add_scatter(
        x=dimensions,
        y=sigma,
        mode="lines+markers",
        line_color=color,
        hovertemplate="Σ = %{y:.1f} in %{x} dimensions<extra></extra>",
    )
    theme.guide(figure, "y", SIGMA_LINE, "1.96")
    figure.update_layout(yaxis_range=[0, 1.1 * max(sigma.max(), SIGMA_LINE)])
    return _by_dimension(figure, dimensions, y="Σ (standard deviations)")


def _by_dimension(figure: go.Figure, dimensions: Ints, y: str) -> go.Figure:
    figure.update_xaxes(tickformat="d", tickvals=dimensions if len(dimensions) < 12 else None)
    return theme.styled(figure, x=_DIMENSIONS, y=y, height=300)


def series_figure(movement: Movement, values: Floats, color: str, relative_time: bool) -> go.Figure:
    """Each component over time. `values` are the movement's own, or a surrogate's."""
    figure, count = go.Figure(), len(movement.components)
    gap_s = 3 * movement.step.total_seconds()
    when = "%{x:.1f} h" if relative_time else "%{x|%a %d %b %Y %H:%M}"
    for index, name in enumerate(movement.components):
        unit, metres = _length_unit(values[:, index])
        axis = str(index + 1) if index else ""
        line = time_line(movement.seconds, values[:, index] / metres, movement.zone, gap_s)
        figure.add_scatter(
            x=line["x"] / (1_000 * HOUR_S) if relative_time else line["x"],
            y=line["y"],
            yaxis=f"y{axis}",
            mode="lines",
            line={"color": color, "width": 1},
            hovertemplate=f"{when}<br>%{{y:.2f}} {unit}<extra></extra>",
        )
        domain = [1 - (index + 0.9) / count, 1 - index / count]
        figure.update_layout(
            {f"yaxis{axis}": {"title": f"{name.title()} ({unit})", "domain": domain}}
        )
    clock = {"title": "Hours since the start"} if relative_time else {"type": "date"}
    figure.update_layout(showlegend=False, xaxis={**clock, "anchor": f"y{axis}"})
    return theme.styled(figure, height=60 + 130 * count)


def portrait_figure(study: DynamicsStudy, component: str) -> go.Figure:
    """A component against itself one and two delays later, coloured by hour of day."""
    movement, delay = study.movement, study.neighbors.parameters.delay
    values = movement.values[:, movement.components.index(component)]
    rows = movement.delay_rows(delay, 3)
    rows = rows[:: len(rows) // _MOST_PORTRAIT_POINTS + 1]
    unit, metres = _length_unit(values)
    x, y, z = (values[rows] / metres).astype(np.float32).T
    hours = hour_of_day(wall_seconds(movement.seconds[rows[:, 0]], movement.zone))
    scale = {"title": "Hour", "tickvals": [0, 6, 12, 18, 24], "thickness": 10, "len": 0.5}
    scale |= {"orientation": "h", "y": 0, "yanchor": "top"}
    figure = go.Figure()
    figure.add_scatter3d(
        x=x,
        y=y,
        z=z,
        mode="markers",
        marker={
            "size": 2.2,
            "color": hours.astype(np.float32),
            "colorscale": list(_DAY_CYCLE),
            "cmin": 0,
            "cmax": 24,
            "colorbar": scale,
        },
        hoverinfo="skip",
    )
    titles = ("Now", "1 delay later", "2 delays later")
    axes = {
        f"{axis}axis": {"title": f"{title} ({unit})", "showbackground": False, "nticks": 5}
        for axis, title in zip("xyz", titles, strict=True)
    }
    camera = {"eye": {"x": 1.8, "y": -1.55, "z": 0.9}, "center": {"z": -0.15}}
    figure.update_layout(scene={**axes, "aspectmode": "cube", "camera": camera})
    return theme.styled(figure, height=560)


def _length_unit(metres: Floats) -> tuple[str, float]:
    return ("km", 1_000.0) if np.ptp(metres) >= 2_000 else ("m", 1.0)


def _add_false_shares(
    figure: go.Figure, dimensions: Ints, shares: Floats, tested: Ints, color: str, name: str
) -> None:
    """The curve, over bars of how many points each value rests on."""
    figure.add_bar(
        x=dimensions,
        y=tested,
        name="Points tested",
        yaxis="y2",
        marker_color=theme.faded(color, 0.14),
        hovertemplate="%{y:,} points tested<extra></extra>",
    )
    is_few = tested < FEWEST_TESTED
    hover = "%{y:.1%} false<extra></extra>"
    solid = np.where(is_few, np.nan, shares)
    figure.add_scatter(
        x=dimensions,
        y=solid,
        name=name,
        mode="lines+markers",
        line_color=color,
        hovertemplate=hover,
    )
    if np.isfinite(shares[is_few]).any():
        figure.add_scatter(
            x=dimensions[is_few],
            y=shares[is_few],
            name="Too few points",
            mode="markers",
            marker={"color": theme.GREY, "symbol": "circle-open"},
            hovertemplate=hover,
        )
    theme.guide(figure, "y", FEW_FALSE, "5%")
    points_axis = {"overlaying": "y", "side": "right", "showgrid": False, "tickformat": "~s"}
    top = 1.05 * max(tested.max(), 1)
    figure.update_layout(
        hovermode="x unified",
        yaxis={"tickformat": ".0%", "range": [0, 1.05]},
        yaxis2={**points_axis, "title": "Points tested", "range": [0, top], "tickmode": "auto"},
    )

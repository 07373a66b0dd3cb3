"""The figures of the Dynamics page."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mobviz.core.clock import HOUR_S, hour_of_day, wall_seconds
from mobviz.core.tables import Floats
from mobviz.dynamics.dimension import FEW_FALSE, FEWEST_TESTED
from mobviz.dynamics.sampling import Movement
from mobviz.dynamics.study import DynamicsStudy
from mobviz.dynamics.surrogates import SIGMA_LINE, SurrogateTest
from mobviz.plots import theme
from mobviz.plots.charts import Part, bars, chart, dots, guide, line, panels
from mobviz.plots.time_axis import lag_unit, time_line

_MOST_PORTRAIT_POINTS = 6_000
_DASHES = ("dot", "dash", "dashdot")
_DAY_CYCLE = (theme.BLUE, theme.TEAL, theme.YELLOW, theme.MAGENTA, theme.BLUE)


def delay_figure(study: DynamicsStudy, color: str) -> go.Figure:
    delay, step, names = study.delay, study.movement.step, study.movement.components
    unit, length = lag_unit(len(delay.ami) * step)
    lags, hover = np.arange(1, len(delay.ami) + 1) * (step / length), "%{y:.3f} nats"
    components = [
        line(lags, curve, theme.GREY, hover, name=name.title(), line_width=1, line_dash=dash)
        for name, curve, dash in zip(names, delay.ami_by_component.T, _DASHES, strict=False)
        if len(names) > 1
    ]
    return chart(
        [*components, line(lags, delay.ami, color, hover, name="Mean")],
        x=f"Lag ({unit})",
        y="Information (nats)",
        shapes=[guide("x", study.delay_time / length, "Delay")],
        hovermode="x unified",
        xaxis_hoverformat=".3~f",
        yaxis_rangemode="tozero",
    )


def neighbors_chart(traces: list[Part], curves: pd.DataFrame, **layout: Any) -> go.Figure:
    """The axes of the false neighbours in `curves`, one individual's or many."""
    layout |= {"yaxis_tickformat": ".0%", "yaxis_range": [0, 1.05]}
    shapes = [guide("y", FEW_FALSE, "5%")]
    return chart(traces, y="False neighbours", xaxis=_dimensions(curves), shapes=shapes, **layout)


def significance_chart(traces: list[Part], curves: pd.DataFrame, **layout: Any) -> go.Figure:
    """The axes of the sigmas in `curves`, one individual's or many."""
    top = 1.1 * np.max(curves["sigma"].to_numpy(), initial=SIGMA_LINE)
    layout |= {"yaxis_range": [0, top], "shapes": [guide("y", SIGMA_LINE, "1.96")]}
    return chart(traces, y="Σ (standard deviations)", xaxis=_dimensions(curves), **layout)


def neighbors_figure(curves: pd.DataFrame, color: str) -> go.Figure:
    """The share of false neighbours, over bars of how many points each value rests on."""
    curves = curves.iloc[: np.flatnonzero(curves["tested"]).max(initial=0) + 2]  # none beyond
    x, shares, tested = (curves[each] for each in ("dimensions", "false_fraction", "tested"))
    is_few, hover = (tested < FEWEST_TESTED) & shares.notna(), "%{y:.1%} false"
    traces = [
        bars(x, tested, theme.faded(color, 0.14), "%{y:,}", name="Points tested", yaxis="y2"),
        line(x, shares.mask(is_few), color, hover, name="Positions", mode="lines+markers"),
    ]
    if is_few.any():
        hollow = {"name": "Too few points", "marker_symbol": "circle-open"}
        traces.append(dots(x[is_few], shares[is_few], theme.GREY, hover, **hollow))
    right = {"title": "Points tested", "overlaying": "y", "side": "right", "showgrid": False}
    scale = {"range": [0, 1.05 * max(tested.max(), 1)], "tickformat": "~s", "tickmode": "auto"}
    return neighbors_chart(traces, curves, hovermode="x unified", yaxis2=right | scale)


def band_figure(study: DynamicsStudy, test: SurrogateTest, color: str) -> go.Figure:
    usable = np.isfinite(test.sigma)
    curves, others = study.curves(test)[usable], test.surrogate_fractions[:, usable]
    x, hover = curves["dimensions"], "%{y:.1%} false in %{x} dimensions"
    outline = {"color": theme.faded(theme.GREY, 0.6), "width": 1 if usable.sum() > 1 else 8}
    spread = band(x, others.min(axis=0), others.max(axis=0), theme.GREY, 0.3)
    spread |= {"name": f"Range of {len(others)} surrogates", "line": outline}
    own = line(x, curves["test_fraction"], color, hover, mode="lines+markers")
    traces = [spread, own | {"name": theme.label(study.user)}]
    return chart(traces, y="False neighbours", xaxis=_dimensions(curves), yaxis_tickformat=".0%")


def significance_figure(curves: pd.DataFrame, color: str) -> go.Figure:
    usable, hover = curves.dropna(subset="sigma"), "Σ = %{y:.1f} in %{x} dimensions"
    sigma = line(usable["dimensions"], usable["sigma"], color, hover, mode="lines+markers")
    return significance_chart([sigma], usable)


def band(x: Any, low: Any, high: Any, color: str, opacity: float) -> Part:
    """The area between two curves."""
    around = np.append(x, np.flip(x)), np.append(low, np.flip(high))
    return line(*around, color, line_width=0, fill="toself", fillcolor=theme.faded(color, opacity))


def series_figure(movement: Movement, values: Floats, color: str, relative_time: bool) -> go.Figure:
    """Each component over time. `values` are the movement's own, or a surrogate's."""
    when = "%{x:.1f} h" if relative_time else "%{x|%a %d %b %Y %H:%M}"
    gap_s, titles = 3 * movement.step.total_seconds(), []
    traces: list[Part] = []
    for name, metres in zip(movement.components, values.T, strict=True):
        unit, lengths = _in_units(metres)
        drawn = time_line(movement.seconds, lengths, movement.zone, gap_s)
        x = drawn["x"] / (1_000 * HOUR_S) if relative_time else drawn["x"]
        hover, axis = f"{when}<br>%{{y:.2f}} {unit}", f"y{len(traces) + 1 if traces else ''}"
        traces.append(line(x, drawn["y"], color, hover, line_width=1, yaxis=axis))
        titles.append(f"{name.title()} ({unit})")
    clock = {"title": "Hours since the start"} if relative_time else {"type": "date"}
    return chart(traces, height=60 + 130 * len(traces), xaxis=clock, **panels(titles))


def portrait_figure(study: DynamicsStudy, component: str) -> go.Figure:
    """A component against itself one and two delays later, coloured by hour of day."""
    movement = study.movement
    unit, values = _in_units(movement.values[:, movement.components.index(component)])
    rows = movement.delay_rows(study.neighbors.parameters.delay, 3)
    rows = rows[:: len(rows) // _MOST_PORTRAIT_POINTS + 1]
    x, y, z = values[rows].astype(np.float32).T
    hours = hour_of_day(wall_seconds(movement.seconds[rows[:, 0]], movement.zone))
    bar = {"title": "Hour", "tickvals": [0, 6, 12, 18, 24], "thickness": 10, "len": 0.5}
    bar |= {"orientation": "h", "y": 0, "yanchor": "top"}
    cycle = [(quarter / 4, color) for quarter, color in enumerate(_DAY_CYCLE)]
    marker = {"size": 2.2, "colorscale": cycle, "cmin": 0, "cmax": 24, "colorbar": bar}
    moments = dots(x, y, hours.astype(np.float32), type="scatter3d", z=z, marker=marker)
    axes = {
        f"{axis}axis": {"title": f"{title} ({unit})", "showbackground": False, "nticks": 5}
        for axis, title in zip("xyz", ("Now", "1 delay later", "2 delays later"), strict=True)
    }
    camera = {"eye": {"x": 1.8, "y": -1.55, "z": 0.9}, "center": {"z": -0.15}}
    return chart([moments], height=560, scene={**axes, "aspectmode": "cube", "camera": camera})


def _in_units(metres: Floats) -> tuple[str, Floats]:
    return ("km", metres / 1_000) if np.ptp(metres) >= 2_000 else ("m", metres)


def _dimensions(curves: pd.DataFrame) -> Part:
    each = curves["dimensions"].unique()
    ticks = each if len(each) < 12 else None
    return {"title": "Dimensions (delays × components)", "tickformat": "d", "tickvals": ticks}

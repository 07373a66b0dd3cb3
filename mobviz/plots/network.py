"""The contact network, and how the groups of an attribute meet."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mobviz.core import phrases
from mobviz.encounters.network import NetworkLayout
from mobviz.plots import theme
from mobviz.plots.encounters import short_labels

_MOST_NAMED_NODES = 45
_EDGE_WIDTHS = (0.6, 1.4, 2.6, 4.0)
_MOST_WRITTEN_GROUPS = 10
_MOST_DOTS = 500  # of a group


def network_figure(
    network: NetworkLayout, colors: list[str], legend: dict[str, str] | None = None
) -> go.Figure:
    """A clicked point's index is its row of `network.nodes`."""
    nodes, edges, figure = network.nodes, network.edges, go.Figure()
    strength = np.sqrt(edges["hours"] / max(edges["hours"].max(), 1e-9))
    grade = np.minimum(strength * len(_EDGE_WIDTHS), len(_EDGE_WIDTHS) - 1).astype(int)
    for level, ties in edges.groupby(grade):
        x, y = (
            np.column_stack([axis[ties["a"]], axis[ties["b"]], np.full(len(ties), np.nan)]).ravel()
            for axis in (nodes["x"].to_numpy(), nodes["y"].to_numpy())
        )
        line = {"color": theme.faded(theme.GREY, 0.55), "width": _EDGE_WIDTHS[level]}
        figure.add_scatter(x=x, y=y, mode="lines", line=line, hoverinfo="skip", showlegend=False)
    is_small = len(nodes) <= _MOST_NAMED_NODES
    size = 5 + (15 if is_small else 8) * np.sqrt(nodes["hours"] / max(nodes["hours"].max(), 1e-9))
    figure.add_scatter(
        x=nodes["x"],
        y=nodes["y"],
        mode="markers+text" if is_small else "markers",
        text=short_labels(nodes["user"], 10),
        textposition="top center",
        textfont_size=10,
        cliponaxis=False,
        marker={"size": size, "color": colors, "opacity": 1, "line_width": 0},
        hovertext=[
            f"{theme.label(user)}<br>{phrases.count(contacts, 'contact')}, {hours:,.1f} h"
            for user, hours, contacts in nodes[["user", "hours", "contacts"]].to_numpy()
        ],
        hoverinfo="text",
        showlegend=False,
    )
    for name, color in (legend or {}).items():
        marker = {"color": color, "size": 10}
        figure.add_scatter(
            x=[None], y=[None], mode="markers", marker=marker, name=theme.label(name)
        )
    figure.update_layout(xaxis_visible=False, yaxis_visible=False, showlegend=bool(legend))
    figure.update_layout(legend={"itemclick": False, "itemdoubleclick": False})
    return theme.styled(figure, height=440)


def mixing_figure(mixing: pd.DataFrame) -> go.Figure:
    """`mixing` is the table of `mixing_matrix`."""
    groups = mixing.drop_duplicates("group")
    names, rows = theme.labels(groups["group"]), list(range(len(groups)))
    figure = go.Figure(
        go.Heatmap(
            z=mixing["hours_each"].to_numpy().reshape(len(groups), -1),
            colorscale=[(0, "#E3F0F8"), (1, theme.BLUE)],  # opaque, so plotly can contrast the text
            zmin=0,
            xgap=2,
            ygap=2,
            texttemplate="%{z:,.3~r}" if len(groups) <= _MOST_WRITTEN_GROUPS else None,
            textfont_size=13,
            colorbar={"title": {"text": "Hours each", "side": "right"}, "thickness": 10},
            hovertext=[[f"One {one} with all {other}" for other in names] for one in names],
            hovertemplate="%{hovertext}: %{z:,.3~r} h<extra></extra>",
        )
    )
    ticks = short_labels(groups["group"], 14)
    sized = [f"{tick} ({size:,})" for tick, size in zip(ticks, groups["individuals"], strict=True)]
    figure.update_xaxes(tickvals=rows, ticktext=ticks, showgrid=False, zeroline=False)
    figure.update_yaxes(tickvals=rows, ticktext=sized, showgrid=False, zeroline=False)
    figure.update_yaxes(autorange="reversed")
    return theme.styled(figure, x="With", height=340)


def groups_figure(people: pd.DataFrame) -> go.Figure:
    """A box of hours for each group. `people` has user, hours, group and color."""
    figure, groups = go.Figure(), people.groupby("group")
    for row, (_, members) in enumerate(groups):
        figure.add_box(
            x=members["hours"],
            y0=row,
            orientation="h",
            marker={"color": members["color"].iloc[0], "size": 5},
            line_width=1.2,
            boxpoints="all" if len(members) <= _MOST_DOTS else False,
            pointpos=0,
            jitter=0.6,
            hovertext=theme.labels(members["user"].head(_MOST_DOTS)),
            hoveron="points",
            hovertemplate="%{hovertext}: %{x:,.1f} h<extra></extra>",
        )
    ticks = short_labels(list(groups.groups), 14)
    figure.update_yaxes(tickvals=list(range(len(ticks))), ticktext=ticks, autorange="reversed")
    figure.update_layout(showlegend=False, xaxis_rangemode="tozero", yaxis_zeroline=False)
    return theme.styled(figure, x="Contact-hours of an individual", height=340)

"""A line or a dot for each individual, coloured by their group."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mobviz.plots import theme

MOST_LINES = 500

_CLICK_REACH_PX = 30


@dataclass(frozen=True, eq=False)
class Groups:
    names: pd.Series  # of each individual's group, by id
    colors: dict[str, str]  # by name, in the legend's order


def lines_of_people(
    rows: pd.DataFrame, x: str, y: str, hover: str, groups: Groups | None
) -> go.Figure:
    """The first `MOST_LINES` individuals, as a trace per group whose `customdata` holds their ids.

    Each individual's rows follow one another.
    """
    rows = rows[pd.factorize(rows["user"])[0] < MOST_LINES]
    opacity = float(np.clip(2.2 / np.sqrt(max(rows["user"].nunique(), 1)), 0.14, 0.7))
    figure = go.Figure()
    for name, color in (groups.colors if groups else {"Each individual": theme.BLUE}).items():
        own = rows[rows["user"].map(groups.names) == name] if groups else rows
        person, users = pd.factorize(own["user"])
        ids, breaks = np.array(users, dtype=object), np.flatnonzero(np.diff(person)) + 1
        figure.add_scatter(
            x=np.insert(own[x].to_numpy(np.float32), breaks, np.nan),
            y=np.insert(own[y].to_numpy(np.float32), breaks, np.nan),
            customdata=np.insert(ids[person], breaks, ""),
            text=np.insert(np.array(theme.labels(ids), dtype=object)[person], breaks, ""),
            name=theme.label(name),
            mode="lines+markers",
            line={"color": theme.faded(color, opacity), "width": 1},
            marker={"color": theme.faded(color, opacity), "size": 4},
            hovertemplate=f"<b>%{{text}}</b><br>{hover}<br>Click to open<extra></extra>",
        )
    return figure.update_layout(hovermode="closest", hoverdistance=_CLICK_REACH_PX)


def groups_figure(values: pd.Series, groups: Groups, title: str) -> go.Figure:
    """A box for each group, with a dot for each of the `values`, which are indexed by id."""
    figure, names = go.Figure(), groups.names[values.index]
    for name, color in groups.colors.items():
        own = values[names == name].dropna()
        figure.add_box(
            y=own.to_numpy(),
            text=theme.labels(own.index),
            name=theme.label(name),
            marker={"color": color, "size": 5},
            line_width=1.5,
            boxpoints="all",
            pointpos=0,
            hoveron="points",
            hovertemplate="<b>%{text}</b><br>%{y:,.1f}<extra></extra>",
        )
    figure.update_layout(showlegend=False, xaxis_type="category")
    return theme.styled(figure, y=title)


def add_median(figure: go.Figure, medians: pd.Series) -> None:
    line = {"color": theme.GREY, "width": 3.5}
    figure.add_scatter(
        x=medians.index, y=medians, name="Median", mode="lines", line=line, hoverinfo="skip"
    )

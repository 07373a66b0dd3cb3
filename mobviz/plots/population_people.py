"""A line for each person, which a click can open."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mobviz.plots import theme

MOST_LINES = 500

_CLICK_REACH_PX = 30


def lines_of_people(rows: pd.DataFrame, x: str, y: str, color: str, hover: str) -> go.Figure:
    """The first `MOST_LINES` people, as one trace whose `customdata` holds their ids.

    Each person's rows follow one another.
    """
    person, users = pd.factorize(rows["user"])
    rows, person = rows[person < MOST_LINES], person[person < MOST_LINES]
    breaks = np.flatnonzero(np.diff(person)) + 1

    def broken(values: np.ndarray, gap: object) -> np.ndarray:
        return np.insert(values, breaks, np.array(gap))

    ids = np.array(users[:MOST_LINES], dtype=object)
    opacity = float(np.clip(2.2 / np.sqrt(max(len(ids), 1)), 0.14, 0.7))
    figure = go.Figure()
    figure.add_scatter(
        x=broken(rows[x].to_numpy(np.float32), np.nan),
        y=broken(rows[y].to_numpy(np.float32), np.nan),
        customdata=broken(ids[person], ""),
        text=broken(np.array(theme.labels(ids), dtype=object)[person], ""),
        name="Each individual",
        mode="lines+markers",
        line={"color": theme.faded(color, opacity), "width": 1},
        marker={"color": theme.faded(color, opacity), "size": 4},
        hovertemplate=f"<b>%{{text}}</b><br>{hover}<br>Click to open<extra></extra>",
    )
    return figure.update_layout(hovermode="closest", hoverdistance=_CLICK_REACH_PX)


def add_median(figure: go.Figure, medians: pd.Series) -> None:
    line = {"color": theme.ORANGE, "width": 2.5}
    figure.add_scatter(
        x=medians.index, y=medians, name="Median", mode="lines", line=line, hoverinfo="skip"
    )

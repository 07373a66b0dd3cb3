"""The picture beside the choice between local time and UTC."""

import plotly.graph_objects as go

from mobviz.core.tables import Floats
from mobviz.plots.theme import BLUE, GREY, faded, styled


def activity_figure(share_by_hour: Floats) -> go.Figure:
    figure = go.Figure(
        go.Bar(
            x=list(range(24)),
            y=share_by_hour,
            offset=0.08,
            width=0.84,
            marker_color=BLUE,
            hovertemplate="From %{x}:00: %{y:.1%}<extra></extra>",
        )
    )
    figure.add_vrect(
        0,
        6,
        fillcolor=faded(GREY, 0.15),
        line_width=0,
        layer="below",
        annotation_text="night",
        annotation_position="top left",
    )
    figure.update_xaxes(range=[0, 24], dtick=3)
    figure.update_yaxes(tickformat=".0%")
    return styled(figure, x="Local hour of the day", y="Share of activity", height=220)

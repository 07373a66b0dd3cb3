import json

import pandas as pd
import plotly.graph_objects as go

from mobviz.plots import charts
from mobviz.plots.theme import BLUE


def assert_plotly_accepts(figure):
    """Charts are built unchecked, so plotly's checks must neither refuse nor correct anything."""
    built, checked = (json.loads(each.to_json()) for each in (figure, go.Figure(figure)))
    assert built["data"] == checked["data"]
    assert built["layout"] | {"template": None} == checked["layout"] | {"template": None}


def test_a_chart_nests_its_options_over_the_common_layout():
    named = charts.line(pd.Series([1, 2]), [3, 4], BLUE, name="a", line_width=3, yaxis="y2")
    figure = charts.chart(
        [named, charts.bars([1], [2], BLUE, "%{y} km")],
        x="Day",
        margin_t=0,
        shapes=[charts.guide("x", 1, "Now")],
        **charts.panels(["North", "East"]),
    )
    assert_plotly_accepts(figure)
    line, bars = figure.data
    assert (line.line.color, line.line.width, line.hoverinfo) == (BLUE, 3, "skip")
    assert (line.showlegend, bars.showlegend) == (True, False)
    assert bars.hovertemplate == "%{y} km<extra></extra>"
    assert (figure.layout.margin.t, figure.layout.margin.l) == (0, 8)
    assert (figure.layout.xaxis.title.text, figure.layout.yaxis2.title.text) == ("Day", "East")

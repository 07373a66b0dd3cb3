import json

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

from mobviz.plots import charts
from mobviz.plots.maps import Map, still_figure
from mobviz.plots.maps.frame import from_world
from mobviz.plots.pairs import density_maps
from mobviz.plots.theme import BLUE
from mobviz.views import sections as s
from tests.views.answers import Shown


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


@pytest.mark.slow
@pytest.mark.parametrize(
    ("page", "sample", "settings"),
    [
        ("data", "town", {"map": "Heat map"}),
        ("data", "campus", {}),
        ("trajectories", "herd", {"travel": True, "colour": "Speed", "attribute": "sex"}),
        ("pairs", "town", {}),
        ("pairs", "campus", {}),
        ("groups", "herd", {"attribute": "sex"}),
        ("encounters", "herd", {"by_distance": True}),
        ("encounters", "campus", {"view": "One individual"}),
        ("encounters", "campus", {"view": "One pair"}),
        ("forecast", "town", {}),
        ("predictor", "campus", {}),
    ],
)
def test_plotly_accepts_every_figure_of_a_page(page, sample, settings):
    figures = [each.figure for each in Shown(page, sample, **settings).all(s.Figure)]
    assert figures
    for figure in figures:
        assert_plotly_accepts(still_figure(figure) if isinstance(figure, Map) else figure)


def test_the_maps_of_a_pair_frame_a_home_that_is_one_spot_among_many():
    town = pd.DataFrame({"lat": np.linspace(40, 40.01, 60), "lon": -72.0, "share": 0.3 / 60})
    home = pd.DataFrame({"lat": [40.3], "lon": [-72.0], "share": [0.7]})
    shares = {"a": pd.concat([home, town]), "b": town.assign(share=1 / 60)}
    frame = density_maps(shares, [BLUE, BLUE])[0].frame
    north, south = from_world(frame.corners)[0]
    assert south < 40.005 < 40.29 < north

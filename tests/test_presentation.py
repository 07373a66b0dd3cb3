import io
import json
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from mobviz import phrases
from mobviz.export import to_csv
from mobviz.plots.maps import Map
from mobviz.plots.theme import BLUE, label


@pytest.mark.parametrize("dtype", ["str", "category", object])
def test_formulas_are_inert_in_a_spreadsheet(dtype):
    ids = pd.Series(["=1+1", "@SUM(A1)", " -A1", "+4412", "plain"], dtype=dtype)
    written = to_csv(pd.DataFrame({"=user": ids, "lon": -1.5}))
    read = pd.read_csv(io.BytesIO(written), dtype={0: str})
    assert list(read["'=user"]) == ["'=1+1", "'@SUM(A1)", "' -A1", "+4412", "plain"]
    assert set(read["lon"]) == {-1.5}


def test_figure_labels_hold_no_markup():
    assert label("<b>%{x}</b>") == "&lt;b&gt;%&#123;x}&lt;/b&gt;"


def test_a_map_centres_and_draws_the_short_way_over_the_antimeridian():
    lat, lon = [0, 0], [-179.5, 179.5]
    view = Map(lat, lon)
    view.path(lat, lon, color=BLUE)
    spec = json.loads(view.deck().to_json())
    (start, _), (end, _) = spec["layers"][0]["data"][0]["p"]
    assert abs(end - start) == 1
    assert spec["initialViewState"]["longitude"] == (start + end) / 2
    assert spec["initialViewState"]["zoom"] > 8


def test_a_path_is_lifted_at_gaps_and_tips_are_not_expressions():
    lat = np.array([1, 2, np.nan, 3, 4, 5, 6])
    view = Map(lat, lat)
    view.path(lat, lat, color=BLUE, breaks=[5], tip="@@=1")
    rows = json.loads(view.deck().to_json())["layers"][0]["data"]
    assert [[point[0] for point in row["p"]] for row in rows] == [[1, 2], [3, 4], [5, 6]]
    assert not rows[0]["t"].startswith("@@")


def test_quantities_read_naturally():
    assert [phrases.distance(metres) for metres in (12.4, 999.7, 250_000)] == [
        "12 m",
        "1.0 km",
        "250 km",
    ]
    spoken = [phrases.duration(timedelta(seconds=each)) for each in (59.9, 3_599, 5_400, 259_200)]
    assert spoken == ["1 min", "1 h", "1.5 h", "3 days"]

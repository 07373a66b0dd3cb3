import io
from datetime import timedelta

import pandas as pd
import pytest

from mobviz.core import phrases
from mobviz.plots.downloads import to_csv
from mobviz.plots.theme import label
from mobviz.ui import show


@pytest.mark.parametrize("dtype", ["str", "category", object])
def test_formulas_are_inert_in_a_spreadsheet(dtype):
    ids = pd.Series(["=1+1", "@SUM(A1)", " -A1", "+4412", "plain"], dtype=dtype)
    written = to_csv(pd.DataFrame({"=user": ids, "lon": -1.5}))
    read = pd.read_csv(io.BytesIO(written), dtype={0: str})
    assert list(read["'=user"]) == ["'=1+1", "'@SUM(A1)", "' -A1", "+4412", "plain"]
    assert set(read["lon"]) == {-1.5}


def test_figure_labels_hold_no_markup():
    assert label("<b>%{x}</b>") == "&lt;b&gt;%&#123;x}&lt;/b&gt;"


def test_quantities_read_naturally():
    assert [phrases.distance(metres) for metres in (12.4, 999.7, 250_000)] == [
        "12 m",
        "1.0 km",
        "250 km",
    ]
    spoken = [phrases.duration(timedelta(seconds=each)) for each in (59.9, 3_599, 5_400, 259_200)]
    assert spoken == ["1 min", "1 h", "1.5 h", "3 days"]


def test_a_figure_is_bold_where_it_stands_alone(monkeypatch):
    written = []
    monkeypatch.setattr(show.st, "markdown", lambda text, **_: written.append(text))
    show.answer("In 2024 T20 met 20 others", "20", "others", "absent")
    assert written[0].replace("\u2060", "").startswith("##### In 2024 T20 met **20** ")

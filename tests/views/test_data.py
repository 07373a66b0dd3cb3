import pytest

from mobviz.views import sections as s
from tests.readers.files import FIXES, read
from tests.views.answers import Shown


@pytest.mark.parametrize("sample", ["town", "campus", "calls"])
def test_the_python_gives_the_counts(sample):
    assert "(synthetic) holds" in Shown("data", sample).assert_snippet_matches().answer


def test_every_row_is_accounted_for_and_attributes_are_listed():
    shown = Shown("data", read({"a.csv": FIXES + "anna,soon,1,1", "b.csv": "id,sex\nanna,f"}))
    assert "5 rows read = 4 kept + 1 set aside." in shown.text
    assert shown.figure("anna, sex") == "f"


def test_times_from_a_start_are_given_no_date():
    shown = Shown("data", read("t,i,j\n0,a,b\n20,a,b\n90000,a,c"))
    assert shown.answer == "data.csv holds 2 encounters of 3 individuals, over 25 h."
    assert list(shown.all(s.Figure)[0].figure.data[0].x) == ["Day 1", "Day 2"]
    assert "1970" not in shown.text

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


def test_the_pages_that_contacts_can_serve_come_first_and_population_says_what_it_lacks():
    data = read({"a.csv": "t,i,j\n0,a,b\n20,a,b\n90000,a,c", "b.csv": "id,sex\na,f\nb,f\nc,m"})
    links = Shown("data", data).all(s.PageLink)
    assert [each.page for each in links[:3]] == ["pairs", "encounters", "predictor"]
    assert [each.enabled for each in links] == [True] * 3 + [False] * 5
    assert "needs fixes" in Shown("population", data).text

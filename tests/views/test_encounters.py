from dataclasses import replace
from datetime import date, timedelta

import pandas as pd
import pytest

import mobviz
from mobviz.core.clock import START
from mobviz.plots.encounters import pair_figure
from mobviz.plots.theme import short_labels
from mobviz.views import encounters
from mobviz.views import sections as s
from mobviz.views.report import table_as_text
from tests.encounters.naive import DAY, contacts, sessions
from tests.tables import MONDAY, at
from tests.views.answers import Shown, open_app, shown_text

HOUR = timedelta(hours=1)
VIEWS = ["Everyone", "One individual", "One pair", "Exposure"]


def shown(data, view="Everyone", **settings):
    return Shown("encounters", data, view=view, **settings)


def figure(view, title):
    return next(each for each in view.all(s.Figure) if each.title == title).figure


@pytest.fixture(scope="module")
def ward():
    """Contacts without places, counted from a start, among individuals with roles."""
    rows = [("n1", "n2", 0, 60), ("n1", "p1", DAY, DAY + 20), ("n2", "p2", DAY + 30, DAY + 50)]
    data = contacts(rows, relative_time=True)
    times = {edge: data.encounters[edge] - (MONDAY - START) for edge in ("start", "end")}
    roles = pd.DataFrame({"user": data.users, "role": ["nurse", "nurse", "patient", "patient"]})
    return replace(data, encounters=data.encounters.assign(**times), attributes=roles)


@pytest.fixture(scope="module")
def town():
    return (
        mobviz.load_sample("town")
        .select([f"T{n:02}" for n in (2, 5, 11, 19, 21, 23, 25)])
        .before("2024-04-16")
    )


@pytest.mark.parametrize("view", [*VIEWS, "Moving together"])
def test_the_python_follows_the_settings(town, view):
    rules = {"by_distance": True, "within_m": 60.0, "min_encounter": HOUR / 6}
    assert "60" in shown(town, view, **rules).assert_snippet_matches().all(s.Python)[0].lines[0]
    shown(town.select(town.users[:6]), view, min_visit=HOUR, indirect=True).assert_snippet_matches()


@pytest.mark.parametrize("view", VIEWS)
def test_times_from_a_start_name_no_date_weekday_or_place(ward, view):
    page = shown(ward, view, person="n1").assert_snippet_matches()
    tables = [table_as_text(each, 50).to_string() for each in page.all(s.Table)]
    charts = [each.figure.to_json() for each in page.all(s.Figure)]
    files = [each.content() for each in page.all(s.Download) if each.label == "All encounters"]
    told = "".join([page.text, *tables, *charts, *(each.to_csv() for each in files)])
    for word in ("1970", "Thu", "Jan", '"date"', "Local", "Place", " at nan"):
        assert word not in told


def test_an_attribute_colours_and_compares(ward):
    page = shown(ward)
    assert "same role are 33% of all possible pairs, and have 60% of the time" in page.text
    assert [each.name for each in figure(page, "Contact network").data if each.name] == [
        "nurse",
        "patient",
    ]
    assert figure(page, "Mixing by role").data[0].z.tolist() == [[1, 1 / 3], [1 / 3, 0]]


def test_an_attribute_that_forms_no_groups_is_not_the_default(ward):
    tagged = replace(ward, attributes=pd.DataFrame({"user": ward.users, "tag": [*"wxyz"]}))
    assert shown(tagged).control("attribute").value == "each individual"
    aged = replace(ward, attributes=pd.DataFrame({"user": ward.users, "age": [3, 4, None, 9]}))
    assert figure(shown(aged, attribute="age"), "Mixing by age").data[0].z.shape == (4, 4)


def test_exposure_by_days_from_the_start(ward):
    page = shown(ward, "Exposure", person="n1", first_day=2, last_day=2).assert_snippet_matches()
    assert page.answer == "n1 met 1 other (day 2), 1 of them for 15 min or more in all."
    assert page.figure("p1, role") == "patient"


def test_exposure_ignores_the_filter_and_names_the_unobserved():
    rows = [("a", "X", 0, 120), ("b", "X", 0, 90), ("c", "X", 115, 200), ("d", "X", DAY, DAY + 60)]
    monday = (date(2024, 1, 1),) * 2
    page = shown(sessions(rows).select(["a", "c"]), "Exposure", person="a", window=monday)
    assert page.assert_snippet_matches().answer == (
        "a met 2 others (1 Jan 2024), 1 of them for 15 min or more in all. "
        "Among places, X leads with 1.5 contact-hours."
    )
    assert page.all(s.Caution)[0].text.endswith("unknown, not ruled out: d.")
    unseen = shown(sessions(rows), "Exposure", person="d", window=monday)
    assert not unseen.all(s.Answer)
    assert "contacts are unknown" in unseen.text


def test_nobody_answers_for_someone_who_met_nobody():
    data = sessions([("a", "X", 0, 30), ("b", "X", 0, 30), ("c", "Y", 0, 30)])
    alone = shown(data, "One individual", person="c")
    assert alone.answer == "c met nobody."
    assert not alone.all((s.Table, s.Download))
    assert "c met nobody." in shown(data, "One pair", person="c").text
    assert shown(data, "One pair", person="a", partner="c").answer == "a and c never met."
    assert "no records" in shown(data.select(["a", "b"]), "One pair", person="a", partner="c").text
    assert "Met nobody: c." in shown(data).text


@pytest.mark.parametrize(
    ("places", "said"),
    [
        ("X", "1 encounter, lasting 30 min in all, at Hall."),
        ("XX", "2 encounters, lasting 1 h in all, always at Hall."),
        ("XY", "2 encounters, lasting 1 h in all, at 2 places."),
        ("XYX", "3 encounters, lasting 1.5 h in all, most often at Hall."),
    ],
)
def test_a_place_is_called_the_commonest_only_if_it_is(places, said):
    rows = [(user, place, 90 * n, 90 * n + 30) for n, place in enumerate(places) for user in "ab"]
    data = sessions(rows).with_place_names({"X": "Hall"})
    assert shown(data, "One pair").answer == f"a and b had {said}"
    assert shown(data, "One individual").answer.startswith("a met 1 other in")


def test_a_refusal_is_not_told_as_having_met_nobody():
    page = shown(sessions([("a", "X", 0, 30), ("b", "X", 0, 30)]), "One pair", by_distance=True)
    assert page.text == "Distances need the GPS fixes of at least two individuals."
    assert page.control("by_distance").value


def test_a_tie_has_no_winner():
    data = sessions([(user, "X", start, start + 30) for user in "abc" for start in (0, 90)])
    assert shown(data).answer.endswith("no pair was together for more than 1 h in all.")
    assert "most begin" not in shown(data).text
    assert "longest" not in shown(data, "One individual").answer


def test_a_long_encounter_fills_every_day_that_it_touches():
    own = pd.DataFrame({"place": ["X"], "start": at([1_320]), "end": at([3 * DAY + 360])})
    bars = pair_figure(own.assign(minutes=3_360), ["X"]).data[0]
    assert list(zip(bars.base, bars.y, strict=True)) == [
        pytest.approx(each) for each in [(22, 2), (0, 24), (0, 24), (0, 6)]
    ]


def test_long_ids_stay_apart():
    assert short_labels(["+393330001234", "+393330001299"], 10) == ["…330001234", "…330001299"]
    assert short_labels(["Dining hall north", "Gym"], 10) == ["Dining ha…", "Gym"]
    assert len({*short_labels([f"station-{n}-upper-deck" for n in (101, 102)], 10)}) == 2


def test_a_report_is_on_the_individual_or_pair_under_the_same_rules():
    settings = encounters.Settings(person="a", partner="b", min_visit=HOUR, view="Exposure")
    parts = encounters.for_report(settings)
    assert [(each.view, each.min_visit) for each in parts] == [
        ("One pair", HOUR),
        ("Exposure", HOUR),
    ]


@pytest.mark.slow
def test_a_link_restores_a_view_and_its_thresholds():
    link = {"view": "One individual", "person": "S007", "min_visit": "30", "smooth": "false"}
    app = open_app("encounters", "campus", **link)
    assert "S007 met" in shown_text(app)
    assert "min_visit=timedelta(minutes=30), smooth=False" in app.code[0].value

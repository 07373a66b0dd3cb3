"""Settings survive being written as text, and what depends on one follows it."""

from dataclasses import dataclass, replace
from datetime import date, time, timedelta
from typing import Literal

import pytest

import mobviz
from mobviz.core.study_file import study_bytes
from mobviz.views import PAGES
from mobviz.views.scope import Scope
from mobviz.views.settings import Choices, Subject, setting
from mobviz.views.study import saved_choices, settings_to_save
from tests.tables import table
from tests.views.answers import open_app, sample, shown_text, widget


@dataclass(frozen=True)
class Example(Subject):
    count: int = setting(3, between=(1, 9))
    step: timedelta | None = timedelta(hours=1)
    rule: Literal["a", "b"] = "a"
    is_on: bool = True
    at: time | None = None
    days: tuple[date, date] | None = None
    names: tuple[str, ...] = ("x",)
    second: str | None = setting(None, reset_by=("partner",))


@pytest.mark.parametrize(
    "values",
    [
        {"count": 9, "step": timedelta(seconds=20), "rule": "b", "is_on": False},
        {"step": None, "at": time(7, 30), "days": (date(2024, 1, 2), date(2024, 1, 3))},
        {"names": (), "person": "李明", "partner": "a,b", "second": "c"},
    ],
)
def test_text_gives_back_the_same_settings(values):
    chosen, restored = Choices(), Choices()
    chosen.set(Example, **values)
    assert set(restored.restore(Example, chosen.to_text(Example))) == set(values)
    assert restored.settings(Example) == Example(**values)


def test_text_that_a_control_would_refuse_is_not_adopted():
    texts = {"count": ["10"], "step": ["inf"], "rule": ["c"], "days": ["2024-01-02"], "at": 7}
    assert (chosen := Choices()).restore(Example, texts) == []
    assert chosen.settings(Example) == Example()


def test_another_individual_drops_the_partner_and_what_rests_on_them():
    chosen = Choices()
    chosen.set(Example, person="a", partner="b", second="c", count=5)
    chosen.change(Subject, person="a")
    assert chosen.settings(Example).second == "c"
    chosen.change(Subject, person="d")
    assert chosen.settings(Example) == Example(person="d", count=5)


def test_attributes_filter_to_any_chosen_value_of_each():
    visits = table([(user, "X", 0, 30) for user in "abcd"], "user place start end")
    known = visits[["user"]].assign(sex=list("FFMM"), role=["nurse", "cook", "nurse", "ward"])
    data = mobviz.Dataset(sessions=visits, attributes=known)
    having = ("sex: M", "role: nurse", "role: cook")
    assert Scope(having=having).selection(data) == {"users": ["c"]}
    assert Scope(only=("a", "d"), having=having[1:]).selection(data) == {"users": ["a"]}


def test_a_study_gives_back_the_page_and_every_setting():
    chosen, kind = Choices(), PAGES["trajectories"].view.Settings
    chosen.set(kind, person="T05", period="2024-05", layers=())
    chosen.set(Scope, only=("T05", "T06"), stay_radius_m=250.0)
    data = sample("town").with_rules(chosen.settings(Scope).rules).select(["T05", "T06"])
    opened = mobviz.load({"s.mobviz": study_bytes(data, settings_to_save(chosen, "pairs"))})
    restored, page = saved_choices(opened)
    assert page == "pairs"
    assert [restored.settings(each) for each in (kind, Scope)] == [
        chosen.settings(each) for each in (kind, Scope)
    ]


@pytest.mark.parametrize("settings", [{"views": 3, "page": []}, {"views": {"scope": {"only": 1}}}])
def test_foreign_settings_in_a_study_leave_the_defaults(settings):
    restored, page = saved_choices(replace(sample("campus"), settings=settings))
    assert (restored.settings(Scope), page) == (Scope(), None)


def test_a_filter_that_leaves_out_the_individual_says_so_and_can_be_cleared():
    app = open_app("trajectories", person="T07", only=["T01"])
    assert "T07 has no records within the filter" in shown_text(app)
    next(each for each in app.button if each.label == "Clear the filter").click().run()
    assert widget(app, "only").value == []
    assert "T07 is based at" in shown_text(app)


def test_an_address_that_names_no_dataset_leaves_ones_own_open():
    app = open_app("trajectories", mobviz.load(table([("a", "X", 0, 30)], "user place start end")))
    app.query_params.clear()
    app.query_params["person"] = "T07"
    assert shown_text(app.run()).count("T07") == 0
    assert app.sidebar.selectbox[0].value == "own"

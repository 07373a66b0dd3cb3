import re
from datetime import date, time, timedelta

import pytest

from mobviz import Dataset
from mobviz.core.clock import START, WEEKDAYS
from mobviz.core.tables import missing_ids
from mobviz.plots.maps import Map
from mobviz.synthetic import campus
from mobviz.views import sections as s
from mobviz.views.report import table_as_text
from tests.encounters.naive import DAY, WEEK, sessions
from tests.views.answers import Shown, open_app, sample, widget


def together(*rows):
    """Rows of (individuals, place, start minute), each an hour long."""
    return sessions([(u, place, start, start + 60) for users, place, start in rows for u in users])


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        (
            {"weekday": "Monday", "at": time(12, 30), "slot": timedelta(hours=1)},
            "Mondays 12:00–13:00",
        ),
        ({"weekday": "Sunday", "at": time(4)}, "never observed on Sundays"),
        ({"model": "weighted", "place": "Dining 1", "top": 2}, "at Dining 1 would last"),
        ({"per": "record", "min_visit": timedelta(minutes=40)}, "Auto names the place"),
        (
            {"day": date(2024, 4, 23), "opens": time(8), "window": timedelta(hours=6)},
            "08:00 to 14:00",
        ),
    ],
)
def test_the_python_gives_the_pages_figures(settings, said):
    data = campus(people=8, places=10, weeks=3).data
    assert said in Shown("predictor", data, **settings).assert_snippet_matches().text


def test_the_sentences_agree_with_their_tables(small_campus):
    shown = Shown(
        "predictor",
        small_campus.data.select([f"S0{n}" for n in range(1, 7)]),
        person="S02",
        backtest=True,
    )
    tables = {
        each.name.split(" for ")[0].split(" of ")[0]: each
        for each in shown.assert_snippet_matches().all(s.Table)
    }
    first = table_as_text(tables["Meetings forecast"], 1).iloc[0]
    assert f"The likeliest is {first['Contact']} (" in shown.text
    assert f"typically at {first['Usual place']}" in shown.text
    ratio = tables["Meeting scores"].rows["ratio"][0]
    assert ("better than" if ratio < 1 else "worse than") in shown.text
    assert "Scores of S02, day ahead, per gathering" in [each.name for each in shown.all(s.Table)]


def test_only_places_of_their_own_encounters_are_named():
    data = together(("ab", "X", 540), ("ab", "Y", 720), ("ac", "Z", 900), ("de", "Gym", 540))
    shown = Shown("predictor", data, person="a", weekday="Monday", at=time(9))
    where = next(each.figure for each in shown.all(s.Figure) if each.title == "Where")
    assert set(where.layout.yaxis.ticktext) == {"somewhere new", "X", "Y", "Z"}
    assert "too few to give a chance" in shown.answer
    assert "is likeliest somewhere new (60%), then at X" in shown.answer


def test_a_tie_is_called_a_tie_and_one_quiet_slot_rules_nothing_out():
    data = together(*[("abc", "X", week * WEEK + 540) for week in range(5)], ("a", "X", DAY + 540))
    assert "is as likely with b (50%) as with c" in Shown("predictor", data, person="a").answer
    quiet = Shown("predictor", data, person="a", weekday="Tuesday", at=time(9)).answer
    assert quiet.endswith("(0 of 1, in 5 weeks), too few to rule it out.")


def test_someone_who_met_nobody_gets_no_other_answer():
    data = together(*[("ab", "X", day * DAY) for day in range(4)], ("c", "Y", 0))
    shown = Shown("predictor", data, person="c")
    assert shown.answer.startswith("c met nobody")
    assert shown.control("person").value == "c"
    assert all(each.of.startswith("c,") for each in shown.all(s.Figure))


def test_contacts_without_a_place_or_a_date_name_neither(events):
    few = events[(events["user_b"] <= "S05") & (events["start"] < events["start"].quantile(0.2))]
    times = {edge: START + (few[edge] - few["start"].min()) for edge in ("start", "end")}
    table = few.assign(place=missing_ids(len(few)), **times).reset_index(drop=True)
    shown = Shown("predictor", Dataset(encounters=table, relative_time=True), backtest=True)
    said = [shown.assert_snippet_matches().text, *(each.caption for each in shown.all(s.Figure))]
    said += [table_as_text(each, 5).to_string() for each in shown.all(s.Table)]
    assert not re.search("|".join([*WEEKDAYS, "1970", "Where", "[Pp]lace"]), "\n".join(said))
    assert "would last about" in shown.answer


def test_likely_places_are_mapped_by_name():
    data = sample("calls").select(sample("calls").users[:20])
    place = Shown("predictor", data, person=data.users[0]).figure("Where").split(" (")[0]
    named = Shown("predictor", data.with_place_names({place: "Harbour"}), person=data.users[0])
    assert named.figure("Where").startswith("Harbour")
    assert any(isinstance(each.figure, Map) for each in named.all(s.Figure))


@pytest.mark.slow
def test_another_individual_keeps_the_weekday_and_time():
    app = open_app("predictor", together(("ab", "X", 540), ("cd", "Y", 2 * DAY + 900)))
    widget(app, "person").set_value("c").run()
    assert (widget(app, "weekday").value, widget(app, "at").value) == ("Monday", time(9))


def test_someone_whose_records_end_early_is_forecast_for_the_day_after_them():
    rows = [("ab", "X", day * DAY + 600) for day in range(10)]
    data = together(*rows, *[("cd", "Y", day * DAY + 600) for day in range(40)])
    shown = Shown("predictor", data, person="a").assert_snippet_matches()
    assert "On Thursday 11 January 2024, a can expect to meet" in shown.text
    assert "The records of a end early, on 10 Jan 2024" in shown.text
    later = Shown("predictor", data, person="a", day=date(2024, 2, 10))
    assert "expect to meet 0.0" not in later.assert_snippet_matches().text


def test_roamers_are_judged_by_their_contacts_since_no_place_recurs():
    data = together(*[("ab", f"P{day}", day * DAY + 600) for day in range(40)])
    text = Shown("predictor", data, person="a").assert_snippet_matches().text
    assert "Auto names a right contact 100% of the time" in text
    assert "No model foresees the place." in text


def test_encounters_of_one_length_have_no_error_and_no_chart_of_bands():
    data = together(*[("ab", "X", day * DAY + 600) for day in range(3, 31)])
    shown = Shown("predictor", data, person="a")
    assert "(4 of 4)" in shown.answer  # though they touch five calendar weeks
    scores = next(each for each in shown.all(s.Table) if each.name.startswith("Scores of a"))
    assert (scores.rows["mean_error_min"] == 0).all()
    assert "duration" not in scores.rows

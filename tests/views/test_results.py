import shutil
import sys

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import mobviz
from mobviz import open_results, run_batch
from mobviz.runtime.locations import APP_ROOT
from mobviz.views import sections as s
from mobviz.views.encounters import settings as encounters
from mobviz.views.results import everyone, individual
from tests.batch.folders import FORMAT_1, QUICK, campus
from tests.views.answers import Shown

PAIRS, PREDICTOR, INDIVIDUAL = "Pairs", "Encounter predictor", "Individual"
VIEWS = "Overview", PAIRS, PREDICTOR, "Population", INDIVIDUAL


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return run_batch(campus(), tmp_path_factory.mktemp("campus"), partners=3, **QUICK).folder


def shown(folder, **settings):
    return Shown("results", open_results(folder), **settings)


@pytest.mark.parametrize("view", VIEWS)
def test_each_view_opens_on_the_first_format(view):
    page = shown(FORMAT_1, view=view, provenance=True, individuals=True).assert_snippet_matches()
    assert page.control("view").value == view
    assert page.answer
    assert not page.all(s.Missing)
    assert "(synthetic data)" in page.text
    assert "computed by mobviz 0.1.0" in page.all(s.Caution)[0].text


def test_an_individual_reads_as_on_the_encounters_page(folder):
    user = campus().users[3]
    stored = shown(folder, view=INDIVIDUAL, person=user).assert_snippet_matches()
    live = Shown("encounters", campus(), view=encounters.INDIVIDUAL, person=user)
    assert stored.answer == live.answer
    assert not stored.all(s.Caution)
    tables = ({each.name: each.rows for each in page.all(s.Table)} for page in (stored, live))
    pd.testing.assert_frame_equal(*(each[f"Encounters of {user}"].astype(str) for each in tables))


def test_screened_pairs_say_what_they_miss_and_a_row_opens_its_individual(folder, monkeypatch):
    monkeypatch.setattr(everyone, "MOST_LISTED", 5)
    page = shown(folder, view=PAIRS).assert_snippet_matches()
    (table,) = page.all(s.Table)
    assert page.answer.startswith("Among the 3 likeliest partners of each")
    assert "pairs who never meet are missed" in page.text
    assert len(table.rows) == 5
    assert f"{len(table.full()):,}" == page.figure("Pairs ranked")
    assert "high_mi" not in table.columns
    assert table.on_pick(2)["person"] == table.rows["user_a"][2]


def test_a_crowd_is_scored_on_a_sample_and_says_so(folder, monkeypatch):
    monkeypatch.setattr(everyone, "MOST_DRAWN", 5)
    page = shown(folder, view=PREDICTOR).assert_snippet_matches()
    assert "5 individuals drawn at random" in page.answer
    assert "Median scores of all 40 individuals" in page.all(s.Table)[-1].name


def test_a_crowd_is_searched_and_never_listed_whole(folder, monkeypatch):
    monkeypatch.setattr(individual, "MOST_LISTED", 5)
    user = campus().users[-1]
    assert len(shown(folder, view=INDIVIDUAL).control("person").options) <= 6
    assert shown(folder, view=INDIVIDUAL, search=user.lower()).answer.startswith(f"{user} met")
    assert "No id holds that text" in shown(folder, view=INDIVIDUAL, search="(").text


def test_nobody_stands_in_for_someone_unknown(folder):
    page = shown(folder, view=INDIVIDUAL, person="nobody")
    assert "nobody called nobody" in page.text
    assert not page.all(s.Answer)


def test_contacts_without_place_or_date_are_given_neither(tmp_path):
    readings = "".join(f"{20 * t} 1 {2 + t // 3 % 2}\n" for t in range(1, 12))
    (tmp_path / "contacts.dat").write_text("t i j\n" + readings)
    run_batch(mobviz.load(tmp_path / "contacts.dat"), tmp_path / "out", **QUICK)
    assert "counted from a start" in shown(tmp_path / "out").assert_snippet_matches().text
    page = shown(tmp_path / "out", view=INDIVIDUAL, person="1")
    assert page.answer.startswith("1 met 2 others in 4 encounters")
    assert "1970" not in page.text + "".join(each.rows.to_string() for each in page.all(s.Table))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"finished": true', '"finished": false', "has not finished"),
        ('"format_version": 1', '"format_version": 2', "Upgrade mobviz"),
    ],
)
def test_a_folder_that_cannot_open_says_why(old, new, message, monkeypatch, tmp_path):
    manifest = shutil.copytree(FORMAT_1, tmp_path / "copy") / "manifest.json"
    manifest.write_text(manifest.read_text().replace(old, new))
    monkeypatch.setattr(sys, "argv", ["app.py", str(manifest.parent)])
    app = AppTest.from_file(APP_ROOT / "app.py", default_timeout=60).run()
    assert message in app.error[0].value

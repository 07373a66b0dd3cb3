import shutil
import sys

import pytest
from streamlit.testing.v1 import AppTest

from mobviz import run_batch
from mobviz.runtime.locations import APP_ROOT
from mobviz.ui.results import everyone, person
from tests.batch.folders import FORMAT_1, QUICK, campus
from tests.snippets import assert_snippet_matches, shown_text


@pytest.fixture(scope="module")
def campus_results(tmp_path_factory):
    return run_batch(campus(), tmp_path_factory.mktemp("campus"), partners=3, **QUICK)


@pytest.fixture
def launch(monkeypatch):
    def on(folder, view=None):
        monkeypatch.chdir(folder.parent)
        monkeypatch.setattr(sys, "argv", ["app.py", folder.name])
        app = AppTest.from_file(APP_ROOT / "app.py", default_timeout=60)
        app.session_state["results_view"] = view
        assert not app.run().exception
        return app

    return on


@pytest.mark.parametrize("view", ["Overview", "Pairs", "Population", "Individual"])
def test_each_view_opens_on_the_first_format(launch, view):
    app = launch(FORMAT_1, view)
    assert not app.error
    assert app.session_state["results_view"] == view
    assert "Synthetic data" in shown_text(app)
    assert_snippet_matches(app)


def test_screened_pairs_say_what_they_miss(launch, campus_results, monkeypatch):
    monkeypatch.setattr(everyone, "_MOST_PAIRS", 5)
    app = launch(campus_results.folder, "Pairs")
    assert "pairs who never meet are missed" in shown_text(app)
    assert len(app.dataframe[0].value) == 5
    assert "high_mi" not in app.dataframe[0].value


def test_a_crowd_is_searched_and_never_listed_whole(launch, campus_results, monkeypatch):
    monkeypatch.setattr(person, "_MOST_LISTED", 5)
    app, user = launch(campus_results.folder, "Individual"), campus().users[-1]
    assert len(app.selectbox[0].options) <= 6
    app.text_input[0].set_value(f" {user.lower()}").run()
    assert app.selectbox[0].value == user
    assert f"{len(campus_results.table('encounters', user)):,} times" in shown_text(app)
    assert "No id holds that text" in shown_text(app.text_input[0].set_value("(").run())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"finished": true', '"finished": false', "has not finished"),
        ('"format_version": 1', '"format_version": 2', "Upgrade mobviz"),
    ],
)
def test_a_folder_that_cannot_open_says_why(launch, old, new, message, tmp_path):
    manifest = shutil.copytree(FORMAT_1, tmp_path / "copy") / "manifest.json"
    manifest.write_text(manifest.read_text().replace(old, new))
    assert message in launch(manifest.parent).error[0].value

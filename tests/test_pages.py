"""Data too thin for an analysis gets an explanation on every page, never a traceback."""

import pytest
from streamlit.testing.v1 import AppTest

import mobviz
from mobviz.runtime.locations import APP_ROOT
from mobviz.ui.session import OWN, Workspace
from tests.snippets import PAGES
from tests.tables import at, fixes, table

DAY = 1_440


def wandering(user, first=0, count=400):
    return [(user, first + 10 * step, 37 * (step * step % 53)) for step in range(count)]


THIN = {
    "one fix": fixes([("a", 0, 0)]),
    "one user": fixes(wandering("a")),
    "never moves": fixes(
        [(user, 10 * step, 9_000 * (user == "a")) for user in "ab" for step in range(400)]
    ),
    "never together": fixes(wandering("a") + wandering("b", 30 * DAY)),
    "mistyped year": fixes([*wandering("a"), ("a", 60 * 365 * DAY, 0), *wandering("b", 25)]),
    "one visit": table([("a", "X", 0, 30)], "user place start end"),
    "one check-in": table([("a", "X", 0)], "user place time"),
    "one encounter": table([("a", "b", "X", 0, 30)], "user_a user_b place start end"),
    "ties alone": table([("a", "b")], "user_a user_b"),
}
THIN["antimeridian"] = THIN["one user"].assign(
    lon=lambda rows: ((rows["time"] - at(0)).dt.seconds / 4e6 + 359.99) % 360 - 180
)


@pytest.mark.parametrize("name", THIN)
def test_every_page_answers_or_says_what_is_missing(name):
    app = AppTest.from_file(APP_ROOT / "app.py", default_timeout=120)
    app.session_state["workspaces"] = {OWN: Workspace(mobviz.load(THIN[name]), tag=OWN)}
    app.session_state["next_choice"] = OWN
    app.run()
    for page in PAGES:
        app.switch_page(f"pages/{page}.py").run()
        assert app.title[0].value.lower() == page
        assert app.sidebar.selectbox[0].value == OWN
        assert not app.exception, page
        assert not app.error, page
        assert app.info or any(text.value.startswith("#####") for text in app.markdown), page

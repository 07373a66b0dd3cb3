"""What a view says, its Python checked against that, and its page without a browser."""

import io
import re
from contextlib import redirect_stdout
from functools import cache

from streamlit.testing.v1 import AppTest

import mobviz
from mobviz.runtime.locations import APP_ROOT
from mobviz.ui import visitors
from mobviz.ui.session import OWN, Tab
from mobviz.views import PAGES, RESULTS, snippet
from mobviz.views import sections as s
from mobviz.views.controls import Control
from mobviz.views.report import collect, table_as_text

sample = cache(mobviz.load_sample)


class Shown:
    """All sections of a view under these settings. `data` may be a sample's key."""

    def __init__(self, page, data="town", **settings):
        view = {**PAGES, "results": RESULTS}[page].view
        self.data = sample(data) if isinstance(data, str) else data
        self.sections = collect(view, self.data, view.Settings(**settings))

    def all(self, kind):
        return [each for each in self.sections if isinstance(each, kind)]

    def control(self, name):
        return next(each for each in self.all(Control) if each.name == name)

    @property
    def answer(self):
        assert self.all(s.Answer), self.text
        return self.all(s.Answer)[0].text

    @property
    def text(self):
        return "\n".join(each.text for each in self.all(s.Text))

    @property
    def figures(self):
        """By label, the set of values shown. A table's cell is "first cell, heading"."""
        pairs = [pair for each in self.all((s.Text, s.Metrics)) for pair in each.figures.items()]
        for table in self.all(s.Table):
            for row in table_as_text(table, 50).to_dict("records"):
                first = next(iter(row.values()))
                pairs += [(f"{first}, {heading}", cell) for heading, cell in row.items()]
        found = {}
        for label, value in pairs:
            found.setdefault(label, set()).add(value)
        return found

    def figure(self, label):
        (value,) = self.figures[label]
        return value

    def assert_snippet_matches(self):
        """The Python prints `label: value`, and the view shows that value, only, by that label."""
        assert self.all(s.Python), self.text
        for python in self.all(s.Python):
            code = snippet.script([], python)
            with redirect_stdout(io.StringIO()) as output:
                exec(code, {"data": self.data, "results": self.data})
            lines = output.getvalue().splitlines()
            printed = {
                label: line.removeprefix(f"{label}: ")
                for label, line in zip(python.prints, lines, strict=True)
            }
            assert any(re.search(r"\d", value) for value in printed.values()), code
            shown = self.figures
            for label, value in printed.items():
                assert shown.get(label) == {value}, (label, value, shown.get(label), code)
        return self


def open_app(page, data="town", **address):
    """The page on a sample's key, with these settings in its address, or on a Dataset."""
    app = AppTest.from_file(APP_ROOT / "app.py", default_timeout=180)
    if isinstance(data, str):
        app.query_params.update(dataset=sample(data).name, **address)
    else:
        visitor = visitors.visit(None, is_remote=False)
        visitor.workspaces[OWN] = visitors.Workspace(data, OWN, [])
        app.session_state["tab"] = Tab(visitor.token, OWN)
    app.switch_page(f"pages/{page}.py").run()
    assert not app.exception
    return app


def widget(app, name):
    """The widget of a control, by the name of its setting."""
    keyed = (each for each in app if getattr(each, "key", None) and hasattr(each, "set_value"))
    return next(each for each in keyed if each.key.split(".")[1:2] == [name])


def shown_text(app):
    texts = [each.value for each in (*app.markdown, *app.caption, *app.metric, *app.info)]
    tables = [each.value.to_string() for each in app.dataframe]
    return re.sub(r"[\\*\u2060]", "", "\n".join([*texts, *tables]))

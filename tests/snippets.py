"""Open a page without a browser, and check its Python against what it shows."""

import io
import re
from contextlib import redirect_stdout

from streamlit.testing.v1 import AppTest

from mobviz.runtime.locations import APP_ROOT

# The Results page opens only on a folder of batch results.
PAGES = sorted({script.stem for script in (APP_ROOT / "pages").glob("*.py")} - {"results"})


def open_app(page, sample="town", **address):
    app = AppTest.from_file(APP_ROOT / "app.py", default_timeout=180)
    app.session_state["next_choice"] = sample
    app.query_params.update(address)
    app.run()
    if page != "data":
        app.switch_page(f"pages/{page}.py").run()
    assert not app.exception
    return app


def shown_text(app):
    texts = [each.value for each in (*app.markdown, *app.caption, *app.metric)]
    tables = [each.value.to_string() for each in app.dataframe]
    return re.sub(r"[\\*\u2060]", "", "\n".join([*texts, *tables]))


def assert_snippet_matches(app):
    """Each line that the snippet prints is `label: value`, with the value as the page has it."""
    (code,) = [each.value for each in app.code if "import mobviz" in each.value]
    with redirect_stdout(io.StringIO()) as output:
        exec(code, {})
    values = [line.partition(": ")[2] for line in output.getvalue().splitlines()]
    assert any(re.search(r"\d", value) for value in values), code
    shown = shown_text(app)
    for value in values:
        assert value, code
        assert re.search(rf"(?<![\d.,]){re.escape(value)}(?![.,]?\d)", shown), (value, code, shown)

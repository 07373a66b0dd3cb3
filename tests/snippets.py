"""For pages that are not views yet."""

from tests.views.answers import open_app, shown_text  # noqa: F401


def assert_snippet_matches(app):
    exec(app.code[-1].value, {})

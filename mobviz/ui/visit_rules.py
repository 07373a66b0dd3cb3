"""For pages that are not views yet."""

from mobviz.core.dataset import Dataset
from mobviz.ui import session, show
from mobviz.ui.render import Renderer
from mobviz.views.scope import Scope, assumed_lengths, visit_rule_controls


def visit_rule_inputs(data: Dataset) -> None:
    Renderer(Scope, session.choices(), session.workspace().tag).draw(visit_rule_controls(data))


def note_assumed_lengths(data: Dataset) -> None:
    for each in assumed_lengths(data):
        show.note(each.text)

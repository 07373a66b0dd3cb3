"""One view per question.

A view is a module with a frozen `Settings` and a generator `sections(data, settings)`. The page,
the report and the tests all go through those sections. It may add `for_report(settings)`, which
returns the settings of each part that a report on one individual or pair should hold.
"""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mobviz.readers.samples import SampleKey


@dataclass(frozen=True)
class Page:
    """`name` is that of its view, its script and its address. `sample` can answer its question."""

    name: str
    group: str
    title: str
    icon: str
    question: str
    sample: "SampleKey" = "town"

    @property
    def view(self) -> ModuleType:
        return import_module(f"mobviz.views.{self.name}")


_LOOK, _WHO, _NEXT, _HOW = "What is there?", "Who is together?", "What comes next?", "How regular?"
PAGES = {
    page.name: page
    for page in (
        Page("data", _LOOK, "Data", "database", "What did I load, and how good is it?"),
        Page("trajectories", _LOOK, "Trajectories", "route", "Where do they go, and when?"),
        Page("pairs", _WHO, "Pairs", "join", "Who moves with whom, beyond chance?"),
        Page(
            "groups", _WHO, "Groups", "workspaces", "Who is in which group, and who leads?", "herd"
        ),
        Page("encounters", _WHO, "Encounters", "hub", "Who met whom, where and when?", "campus"),
        Page(
            "forecast",
            _NEXT,
            "Location forecast",
            "near_me",
            "Where will they be, and does a partner help?",
        ),
        Page(
            "predictor",
            _NEXT,
            "Encounter predictor",
            "event",
            "Where, for how long and with whom will they meet?",
            "campus",
        ),
        Page("dynamics", _HOW, "Dynamics", "cyclone", "Is this movement nonlinear?"),
        Page("population", _HOW, "Population", "groups", "Does all this hold across everyone?"),
    )
}
# Shown alone, for a folder of batch results: the other pages need the records.
RESULTS = Page("results", "", "Results", "inventory_2", "What did the batch run find?")

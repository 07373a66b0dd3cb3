"""Where, for how long and with whom does someone meet, and who will meet tomorrow?"""

from dataclasses import replace

from mobviz.core.dataset import Dataset
from mobviz.encounters.extraction import require_encounters
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views.encounter_settings import encounter_controls, find_index
from mobviz.views.predictor import encounter, meetings
from mobviz.views.predictor.settings import SLOTS, Settings

__all__ = ["Settings", "for_report", "sections"]

ENCOUNTER, MEETINGS = "Where, how long and with whom", "Who will meet"


def sections(data: Dataset, settings: Settings) -> s.Sections:
    user = ""
    if (index := find_index(data, settings)) and index.count:
        fullest = index.people.categories[index.counts.argmax()]
        chosen = replace(settings, person=settings.person or fullest)
        user = yield from c.pick_person(data, chosen, data.users, "has no records")
    yield from encounter_controls(data, settings, *_model_controls(settings))
    require_encounters(data, settings.rules)
    tabs = {
        ENCOUNTER: encounter.sections(data, settings, user),
        MEETINGS: meetings.sections(data, settings, user),
    }
    yield s.Tabs("question", tabs, settings.question)


def for_report(settings: Settings) -> list[Settings]:
    return [replace(settings, backtest=True)]


def _model_controls(settings: Settings) -> s.Sections:
    about = "For the Bayes models, the grid of slots and the chance of any encounter."
    yield c.Select("slot", "Slot length", settings.slot, SLOTS, help=about)
    about = "The Bayes models add this to every count (Laplace smoothing)."
    yield c.Number("smoothing", "Smoothing", settings.smoothing, 0.5, help=about)
    yield c.Number("listed", "Answers listed", settings.listed)

"""The Encounters page's part of a report."""

from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.encounters.extraction import EncounterRules, require_encounters
from mobviz.plots import encounters as plots
from mobviz.plots import theme
from mobviz.plots.section import Exhibit, Section
from mobviz.ui.compute import recall
from mobviz.ui.encounters.rules import rules_in_words
from mobviz.ui.encounters.views import (
    about_pair,
    about_person,
    own_and_summary,
    pair_figure,
    top_contacts,
)


def report_section(
    data: Dataset, person: str, partner: str | None, settings: EncounterRules | None
) -> Section:
    """The pair's encounters, or all of the person's."""
    rules = settings or EncounterRules()
    require_encounters(data, rules)
    own, summary = recall(own_and_summary, data, rules, person, *([partner] if partner else []))
    if own.empty:
        raise InsufficientData(f"{person} never met {partner or 'anyone'}.")
    exhibits: list[tuple[str, Exhibit]]
    if partner:
        sentence = about_pair(person, partner, own, summary)[0]
        exhibits = [("Each encounter, by day and hour", pair_figure(own, summary))]
    else:
        sentence = about_person(person, own, summary)[0]
        timeline = plots.timeline_figure(own, *top_contacts(data, summary))
        exhibits = [("Encounters with the top contacts; a larger disc is a longer one", timeline)]
    week = plots.week_figure(summary.begun, theme.person_color(data, person))
    exhibits.append(("When encounters begin", week))
    return Section("Encounters", sentence, exhibits, rules_in_words(data, rules))

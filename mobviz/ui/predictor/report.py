"""The Predictor page's part of a report."""

from contextlib import suppress
from dataclasses import replace

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.encounters.extraction import require_encounters
from mobviz.plots.predictor import MODEL_NAMES
from mobviz.plots.section import Exhibit, Section
from mobviz.prediction import explorer
from mobviz.ui.compute import recall
from mobviz.ui.encounters.rules import rules_in_words
from mobviz.ui.predictor.inquiry import Asked, inquire, usual_week, verdict, week_figure
from mobviz.ui.predictor.scores import summary_rows


def report_section(
    data: Dataset, person: str, partner: str | None, settings: Asked | None
) -> Section:
    """The last question if it was about this person, else their busiest slot of the week."""
    asked = settings or Asked()
    require_encounters(data, asked.rules)
    history = recall(explorer.history_of, data, asked.rules, person, asked.settings)
    question = asked.question
    if question is None or asked.user != person:
        usual = explorer.busiest_cell(recall(usual_week, data, asked.rules, person))
        model = question.model if question else "auto"
        question = explorer.Question(usual["weekday"], usual["time"], model)
    elif question.place not in explorer.usual_places(history):  # a filter has changed since
        question = replace(question, place=None)
    inquiry, answer = inquire(data, history, question), explorer.answer(history, question)
    caption = "The likeliest place in each slot; a stronger colour is a more regular encounter"
    exhibits: list[tuple[str, Exhibit]] = [(caption, week_figure(inquiry, answer))]
    with suppress(InsufficientData):
        scores = recall(explorer.score, data, asked.rules, [person], "day ahead", asked.settings)
        if "gathering" in (summary := scores.summary()).index:
            caption = "How often each model was right a day ahead, once per gathering"
            exhibits.append((caption, summary_rows(summary.loc["gathering"])))
    told = {
        "Model": MODEL_NAMES[question.model],
        "Slot length": phrases.duration(asked.settings.slot),
        "Smoothing": f"{asked.settings.smoothing:g}",
    }
    sentence = verdict(inquiry, answer)[0]
    return Section("Predictor", sentence, exhibits, told | rules_in_words(data, asked.rules))

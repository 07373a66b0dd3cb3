"""If an individual's encounter begins at a time: where, for how long, with whom, and why."""

from collections.abc import Generator
from datetime import time
from functools import partial
from typing import Any

import pandas as pd

from mobviz.core import phrases
from mobviz.core.clock import WEEKDAYS
from mobviz.core.dataset import Dataset
from mobviz.encounters.extraction import EncounterRules
from mobviz.plots import predictor as plots
from mobviz.plots import theme
from mobviz.plots.maps import places_map
from mobviz.plots.predictor import MODEL_NAMES, TARGET_NAMES
from mobviz.prediction import explanation
from mobviz.prediction.predictor import NEW, EncounterPredictor
from mobviz.prediction.records import BANDS, UNKNOWN_PLACE, Target
from mobviz.runtime.cache import compute
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views.encounter_settings import meaning
from mobviz.views.encounters.parts import records_table
from mobviz.views.predictor import scores
from mobviz.views.predictor.question import Question, answer, python
from mobviz.views.predictor.settings import Settings

WHY, HOW_WELL = "Why", "How well it predicts"

_EXPLAINED = 5
_BRIEF = 0.9  # with this much in the first band, the bands say too little
_MODEL_HELP = (
    "KL-weighted Bayes is the model of Keramat Jahromi et al. Auto also reads the exact time, "
    "recent habits and the routines of the closest contacts."
)
_FACTORS_HELP = (
    "Each kind of evidence counts past encounters, favouring similar and recent days, and "
    "multiplies the odds. For contacts, 'there' means the likely places. For places, all factors "
    "are softened or sharpened by how well Auto did on this individual's last days."
)
_BAYES_HELP = (
    "The model of Keramat Jahromi et al. Plain Bayes multiplies the prior by both likelihoods. The "
    "weighted form first raises each to a weight, which grows with how much that feature tells."
)


def sections(data: Dataset, settings: Settings, user: str) -> s.Sections:
    index = settings.rules.index(data)
    if not index.counts[index.code_of(user)]:
        text = f"{user} met nobody, so there is nothing to predict from."
        yield s.Answer(text, {"Observed": "met nobody"})
        return
    question = yield from _ask(data, settings, user)
    yield (sentence := answer(question))
    colors = plots.place_colors(explanation.usual_places(question.predictor))
    yield s.Columns([_bars(question, target, settings, colors) for target in question.targets])
    yield _assumptions(question)
    yield from meaning(data, settings.rules)
    if place_map := list(_map(question)):
        yield s.Columns([_slots(question, colors), place_map], (3, 2))
    else:
        yield from _slots(question, colors)
    yield s.Download("All the answers", f"Answers for {question.of}", partial(_answers, question))
    yield python(question, settings, sentence)
    details = {WHY: _reasons(question, settings), HOW_WELL: scores.sections(data, settings, user)}
    yield s.Tabs("detail", details, settings.detail)


def _ask(data: Dataset, settings: Settings, user: str) -> Generator[s.Section, None, Question]:
    options = settings.model, settings.slot, settings.smoothing
    predictor = compute(_fit, data, settings.rules, user, *options)
    weekday, at = explanation.busiest_slot(predictor)
    busiest: dict[str, Any] = {"at": at}
    if not data.relative_time:
        busiest["weekday"] = WEEKDAYS[weekday - 1]
        day = settings.weekday or busiest["weekday"]
        yield c.Select("weekday", "Weekday", day, WEEKDAYS, keep=True, width=140)
        weekday = WEEKDAYS.index(day) + 1
    at = settings.at or at
    yield c.Clock(
        "at",
        "Time into the day" if data.relative_time else "Time",
        at,
        keep=True,
        width=170 if data.relative_time else 120,
    )
    places = explanation.usual_places(predictor)
    place = settings.place if settings.place in places else None
    if places:
        about = "How long and with whom, given that the encounter is at this place."
        label = data.place_label
        yield c.Select(
            "place",
            "At place",
            place,
            places,
            placeholder="Any",
            help=about,
            format=label,
            width=170,
        )
    name = MODEL_NAMES.__getitem__
    yield c.Select(
        "model", "Model", settings.model, [*MODEL_NAMES], format=name, help=_MODEL_HELP, width=190
    )
    yield c.Button("Busiest time", busiest, help="When this individual most often meets someone.")
    if place and place != UNKNOWN_PLACE:
        yield c.PlaceName(place)
    return Question(data, predictor, weekday, at, place)


def _fit(data: Dataset, rules: EncounterRules, user: str, *options: Any) -> EncounterPredictor:
    model, slot, smoothing = options
    unfitted = EncounterPredictor(model, slot=slot, smoothing=smoothing)
    return unfitted.fit(rules.index(data), user, data=data)


def _bars(
    question: Question, target: Target, settings: Settings, place_colors: dict[str, str]
) -> s.Sections:
    chances, title = question.chances[target].head(settings.listed), TARGET_NAMES[target]
    rows = max(settings.listed, len(BANDS))
    if question.place and target != "place":
        title += f" at {question.label('place', question.place)}"
    if target == "duration" and chances.get(BANDS[0], 0) > _BRIEF:
        figure = plots.percentiles_figure(
            question.lengths, theme.MODEL_COLORS[settings.model], rows
        )
        yield s.Figure(
            figure, title, "This share of such encounters would be over by then.", of=question.of
        )
        return
    if target == "duration":
        chances = question.chances[target].reindex(BANDS, fill_value=0.0)
        colors = [theme.MODEL_COLORS[settings.model]] * len(BANDS)
    else:
        colors = [_color(question, target, name, place_colors) for name in chances.index]
    if not question.predictor.attended(question.wall)[0]:
        colors = [theme.faded(theme.GREY, 0.4)] * len(chances)
    named = chances.rename(partial(question.label, target))
    figure = plots.chances_figure(named, colors, rows)
    yield s.Figure(figure, title, of=question.of)


def _color(question: Question, target: Target, name: str, place_colors: dict[str, str]) -> str:
    if target == "contact" and name != NEW[target]:
        return theme.person_color(question.data, name)
    return place_colors.get(name, theme.GREY)


def _assumptions(question: Question) -> s.Note:
    low, high = map(phrases.duration, question.lengths[[0.1, 0.9]])
    if question.data.relative_time:
        when = f"on {question.moment}. Days count from the start, whose date and hour are unknown"
    else:
        when = f"at {question.at:%H:%M}, local time ({question.predictor.records.zone})"
    unplaced = ""
    if "place" in question.targets and UNKNOWN_PLACE in question.chances["place"]:
        unplaced = f" Encounters on the move, or without a recorded place, are at {UNKNOWN_PLACE}."
    return s.Note(
        f"The bars assume that an encounter begins {when}. Four in five would last from {low} to "
        f"{high}. An encounter has one other individual, so in a crowd each contact's share is "
        f"small; 'Who will meet' gives each their own probability.{unplaced}",
        {"Shortest tenth": low},
    )


def _answers(question: Question) -> pd.DataFrame:
    return pd.concat(question.chances, names=["question", "answer"]).reset_index()


def _map(question: Question) -> s.Sections:
    if "place" not in question.targets:
        return
    chances = question.chances["place"].rename_axis("place").reset_index()
    places = chances.merge(question.data.places.astype({"place": "str"}), on="place")
    marked = [question.place] if question.place else []

    def toggle(place: str) -> s.Change:
        return {"place": None if place == question.place else place}

    meaning = "the probability"
    if view := places_map(places, "probability", meaning=meaning, say=plots.percent, marked=marked):
        about = "Click a place to ask about it, or to name it."
        yield s.Figure(view, "Likely places", about, of=question.of, on_click=toggle)


def _slots(question: Question, place_colors: dict[str, str]) -> s.Sections:
    """The likeliest place in each slot or, without places, the likeliest contact."""
    data, predictor = question.data, question.predictor
    target = question.leading_target
    grid = compute(_likeliest_by_slot, data, predictor, target)
    colors = [_color(question, target, name, place_colors) for name in grid["likeliest"]]
    named = grid.assign(
        likeliest=grid["likeliest"].map(partial(question.label, target)), color=colors
    )
    asked, cycles = (question.weekday, question.slot), predictor.attendance.cycles
    figure = plots.slots_figure(named, predictor.options.slot, cycles, asked)

    def ask(point: dict[str, Any]) -> s.Change:
        cell = grid.iloc[point["point_index"]]
        at: dict[str, time | str] = {"at": cell["time"]}
        return at if data.relative_time else at | {"weekday": WEEKDAYS[cell["weekday"] - 1]}

    cycle = "day" if data.relative_time else "week"
    yield s.Figure(figure, f"The {cycle}", of=question.user, on_click=ask)
    yield s.Note(
        f"The likeliest known {target} in each slot. The stronger the colour, the more {cycle}s "
        "they met anyone then; blank is never. Click a cell to ask about it."
    )


def _likeliest_by_slot(_: Dataset, predictor: EncounterPredictor, target: Target) -> pd.DataFrame:
    return explanation.likeliest_by_slot(predictor, target)


def _reasons(question: Question, settings: Settings) -> s.Sections:
    data, targets = question.data, question.targets
    target = c.choose(settings.explain, targets, question.leading_target)
    yield c.Segments("explain", "Explain", target, targets, format=TARGET_NAMES.__getitem__)
    place, label = None if target == "place" else question.place, partial(question.label, target)
    why = explanation.reasons(question.predictor, question.wall, target, place)
    if why.factors is not None:
        factors = why.factors.head(_EXPLAINED).rename(label)
        if "place" not in targets:
            names = factors.columns.str.replace(" there", "")
            factors.columns = names.str.replace("Arrives", "Meets others")
        figure = plots.factors_figure(factors, "Odds relative to one with no evidence")
        yield s.Figure(figure, "Auto's evidence", _FACTORS_HELP, of=question.of)

    day = "day of a 7-day cycle" if data.relative_time else "weekday"
    yield s.Heading("Bayes, step by step", _BAYES_HELP)
    yield s.Metrics(
        {
            f"Weight of the {day}": f"{why.weights[0]:.2f}",
            "Weight of the slot": f"{why.weights[1]:.2f}",
            f"Records on this {day}": f"{why.same_weekday:,}",
            "Records in this slot": f"{why.same_slot:,}",
            "Records in both": f"{len(why.records):,}",
        }
    )
    likelihood = "Likelihood: the smoothed share of its records"
    columns: dict[str, Any] = {
        target: TARGET_NAMES[target],
        "records": "Records",
        "in_slot": s.Column("In both", help=f"On this {day} and in this slot."),
        "prior": s.Column("Prior", ".3f", "Its share of all the records."),
        "weekday": s.Column("P(day)", ".3f", f"{likelihood} on this {day}."),
        "slot": s.Column("P(slot)", ".3f", f"{likelihood} in this slot."),
        "naive": s.Column("Plain", ".3f", "The posterior of plain Bayes."),
        "weighted": s.Column("Weighted", ".3f", "The posterior of KL-weighted Bayes."),
    }
    bayes = why.bayes.rename(label)
    table = s.Table(bayes.reset_index(), f"Bayes for {question.of}", columns, visible_rows=7)
    figure = plots.posteriors_figure(bayes.head(_EXPLAINED))
    posteriors = s.Figure(figure, "Prior and posteriors", of=question.of, headed=False)
    yield s.Columns([[table], [posteriors]], (7, 4))

    yield s.Heading("Supporting records", f"The encounters that began on this {day} in this slot.")
    if why.records.empty:
        yield s.Missing(
            f"None began on this {day} in this slot, so the answer leans on other times."
        )
    else:
        named = why.records.assign(place=why.records["place"].map(data.place_label, "ignore"))
        yield records_table(data.format_times(named), f"Records behind {question.of}")

"""The Predictor page's question, answer and week grid."""

from dataclasses import dataclass, field
from datetime import timedelta

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from mobviz.core import phrases
from mobviz.core.clock import WEEKDAYS
from mobviz.core.dataset import Dataset
from mobviz.encounters.extraction import EncounterRules
from mobviz.plots import predictor as plots
from mobviz.plots import theme
from mobviz.plots.predictor import MODEL_NAMES, TARGET_NAMES, percent
from mobviz.prediction import explorer
from mobviz.prediction.explorer import Answer, Question
from mobviz.prediction.history import History
from mobviz.prediction.models.base import SLOT, Settings
from mobviz.prediction.records import BANDS
from mobviz.ui import session, show
from mobviz.ui.compute import compute, recall

_SLOTS = [timedelta(hours=hours) for hours in (0.5, 1, 2, 3, 4, 6)]
_FEWEST_FOR_A_CHANCE = 4
_LEAST_LIKELY = 0.1


@dataclass(frozen=True, eq=False)
class Inquiry:
    """What is being asked of whom."""

    history: History
    question: Question
    grid: pd.DataFrame
    place_colors: dict[str, str]


@dataclass(frozen=True)
class Asked:
    """The page's last question, for the report."""

    rules: EncounterRules = field(default_factory=EncounterRules)
    settings: Settings = field(default_factory=Settings)
    user: str | None = None
    question: Question | None = None


def setting_inputs() -> tuple[Settings, int]:
    """The models' settings, and how many places and contacts to list."""
    with st.container(horizontal=True):
        slot = st.selectbox(
            "Slot length",
            _SLOTS,
            _SLOTS.index(SLOT),
            format_func=phrases.duration,
            help="For the Bayes models, the week grid and the chance of any encounter.",
            **session.linked("slot"),
        )
        smoothing = st.number_input(
            "Smoothing",
            0.01,
            100.0,
            1.0,
            0.5,
            help="The Bayes models add this to every count (Laplace smoothing).",
            **session.linked("smoothing"),
        )
        listed = st.number_input("Answers listed", 1, 20, 6, **session.kept("listed"))
    return Settings(slot, smoothing), listed


def pick_question(data: Dataset, rules: EncounterRules, history: History) -> Inquiry:
    """Opens on the slot in which the person most often meets someone."""
    user, places = history.user, explorer.usual_places(history)
    # Under the usual settings, so that a link that leaves out the default still means it.
    usual = explorer.busiest_cell(compute(usual_week, data, rules, user))
    day = st.selectbox(
        "Weekday", WEEKDAYS, int(usual["weekday"]) - 1, width=130, **session.linked(f"day_{user}")
    )
    at = st.time_input("Time", usual["time"], width=90, **session.linked(f"time_{user}"))
    place = st.selectbox(
        "At place",
        places,
        index=None,
        placeholder="Any",
        width=160,
        help="How long and with whom, given that the encounter is at this place.",
        **session.linked(f"place_{user}"),
    )
    model = st.selectbox(
        "Model",
        MODEL_NAMES,
        format_func=MODEL_NAMES.__getitem__,
        width=180,
        help="KL-weighted Bayes is the paper's. Auto also reads the exact time, recent habits "
        "and the routines of the closest contacts.",
        **session.linked("predictor"),
    )
    question = Question(
        WEEKDAYS.index(day) + 1, at or usual["time"], model, place if place in places else None
    )
    session.workspace().settings["Predictor"] = Asked(rules, history.settings, user, question)
    return inquire(data, history, question)


def usual_week(data: Dataset, rules: EncounterRules, user: str) -> pd.DataFrame:
    history = recall(explorer.history_of, data, rules, user, Settings())
    return recall(_week_grid, data, history, "auto")


def inquire(data: Dataset, history: History, question: Question) -> Inquiry:
    grid = recall(_week_grid, data, history, question.model)
    return Inquiry(history, question, grid, plots.place_colors(explorer.usual_places(history)))


def answer_section(data: Dataset, inquiry: Inquiry, listed: int) -> Answer:
    answer = explorer.answer(inquiry.history, inquiry.question)
    show.answer(*verdict(inquiry, answer))
    model_color = theme.MODEL_COLORS[inquiry.question.model]
    there = f" at {inquiry.question.place}" if inquiry.question.place else ""
    for column, (target, title) in zip(
        st.columns(3, gap="large"), TARGET_NAMES.items(), strict=True
    ):
        chances = answer.chances[target].head(listed)
        if target == "place":
            colors = [inquiry.place_colors.get(place, theme.GREY) for place in chances.index]
        elif target == "contact":
            colors = [theme.person_color(data, user) for user in chances.index]
        else:
            chances = answer.chances[target].reindex(BANDS, fill_value=0.0)
            colors = [model_color] * len(BANDS)
        if not answer.met:
            colors = [theme.faded(theme.GREY, 0.4)] * len(chances)
        with column:
            show.heading(title if target == "place" else title + there)
            show.chart(
                plots.chances_figure(chances, colors, max(listed, len(BANDS))),
                key=f"chances_{target}",
            )
    low, _, high = map(phrases.duration, answer.lengths)
    place, contact = _likeliest(answer)
    anyway = "" if answer.met else f" It would be likeliest at {place}, with {contact}."
    said, saved = st.columns([12, 1], gap=None)
    with said:
        show.note(
            f"The bars assume that an encounter begins at {inquiry.question.time:%H:%M}, local "
            f"time ({inquiry.history.zone}).{anyway} Four in five would last {low} to {high}. "
            "An encounter has one other person, so in a crowd each contact's share is small."
        )
    with saved.container(horizontal_alignment="right"):
        name = f"answers_{inquiry.history.user}"
        show.download(lambda: _all_answers(answer), name, "CSV", type="tertiary")
    return answer


def grid_section(inquiry: Inquiry, answer: Answer) -> None:
    history, grid, key = inquiry.history, inquiry.grid, session.key("week_grid")

    def ask_cell() -> None:
        if points := st.session_state[key].selection.points:
            cell = grid.iloc[points[0]["point_index"]]
            st.session_state[session.key(f"day_{history.user}")] = WEEKDAYS[cell["weekday"] - 1]
            st.session_state[session.key(f"time_{history.user}")] = cell["time"]

    show.heading("The week")
    show.chart(week_figure(inquiry, answer), key=key, on_select=ask_cell, selection_mode="points")
    show.note(
        "The likeliest place in each slot. The stronger the colour, the more weeks they met "
        "anyone then; blank is never. Click a cell to ask about it."
    )


def week_figure(inquiry: Inquiry, answer: Answer) -> go.Figure:
    slot = inquiry.history.settings.slot
    asked = inquiry.question.weekday, answer.slot[0] // slot
    return plots.grid_figure(inquiry.grid, slot, inquiry.place_colors, asked)


def verdict(inquiry: Inquiry, answer: Answer) -> tuple[str, ...]:
    """The sentence, then the phrases to stress."""
    user, question = inquiry.history.user, inquiry.question
    day = WEEKDAYS[question.weekday - 1]
    slot = f"{day}s {plots.clock(answer.slot[0])}–{plots.clock(answer.slot[1])}"
    if not answer.observed:
        said = "never observed"
        return f"{user} was {said} on {slot}, so nothing suggests an encounter then.", said
    weeks = inquiry.history.attendance.weeks
    counted = f"{answer.met} of {answer.observed}"
    if answer.observed < weeks:
        counted += f", in {weeks} weeks"
    if not answer.met:
        said = "met nobody"
        sentence = f"{user} {said} on {slot} when observed ({counted})"
        return f"{sentence}, so expect no encounter then.", said
    chance, length = percent(answer.met / answer.observed), phrases.duration(answer.lengths[1])
    place, contact = _likeliest(answer)
    if question.place:
        where = f" at {question.place} would last about {length}, likeliest"
    else:
        # Length and contact are over all places, and may differ at the likeliest one.
        where = f" is likeliest at {place}"
        if answer.chances["place"].iloc[0] < _LEAST_LIKELY:
            where, place = f" has no likely place; the first is {place}", "no likely place"
        where += f". Wherever it is, expect about {length}, likeliest"
    often = f"meets someone on {chance} of the {slot} when observed ({counted})"
    if answer.observed < _FEWEST_FOR_A_CHANCE:
        chance = f"{answer.met} of {answer.observed}"
        often = f"met someone on {chance} observed {slot}, too few to give a chance"
    sentence = f"{user} {often}. An encounter at {question.time:%H:%M}{where} with {contact}."
    return sentence, chance, place, length, contact


def _likeliest(answer: Answer) -> list[str]:
    """The place and the contact, each with its chance."""
    ranked = answer.chances["place"], answer.chances["contact"]
    return [f"{each.index[0]} ({percent(each.iloc[0])})" for each in ranked]


def _all_answers(answer: Answer) -> pd.DataFrame:
    return pd.concat(answer.chances, names=["question", "answer"]).reset_index()


def _week_grid(_: Dataset, history: History, model: str) -> pd.DataFrame:
    return explorer.week_grid(history, model)

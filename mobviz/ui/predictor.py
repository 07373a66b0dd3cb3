"""The Predictor page's question, answer, week grid and reasons."""

from dataclasses import dataclass
from datetime import timedelta

import pandas as pd
import streamlit as st

from mobviz import phrases
from mobviz.dataset import Dataset
from mobviz.encounters import explorer
from mobviz.encounters.explorer import Answer, Question
from mobviz.encounters.history import History
from mobviz.encounters.models.base import SLOT, Settings
from mobviz.encounters.records import BANDS, Target
from mobviz.mobility.clock import WEEKDAYS
from mobviz.plots import predictor as plots
from mobviz.plots import theme
from mobviz.plots.predictor import MODEL_NAMES, percent
from mobviz.ui import session, show
from mobviz.ui.compute import compute
from mobviz.ui.encounters import records_table

TARGET_NAMES: dict[Target, str] = {"place": "Where", "duration": "How long", "contact": "With whom"}

_SLOTS = [timedelta(hours=hours) for hours in (0.5, 1, 2, 3, 4, 6)]
_EXPLAINED = 5
_FEWEST_FOR_A_CHANCE = 4


@dataclass(frozen=True, eq=False)
class Inquiry:
    """What is being asked of whom."""

    history: History
    question: Question
    grid: pd.DataFrame
    place_colors: dict[str, str]


def setting_inputs() -> tuple[Settings, int]:
    """The models' settings, and how many places and contacts to list."""
    with st.container(horizontal=True):
        slot = st.selectbox(
            "Slot length",
            _SLOTS,
            _SLOTS.index(SLOT),
            format_func=phrases.duration,
            key="predictor_slot",
            persist_state="session",
            help="For the Bayes models, the week grid and the chance of any encounter.",
        )
        smoothing = st.number_input(
            "Smoothing",
            0.01,
            100.0,
            1.0,
            0.5,
            key="predictor_smoothing",
            persist_state="session",
            help="The Bayes models add this to every count (Laplace smoothing).",
        )
        listed = st.number_input(
            "Answers listed", 1, 20, 6, key="predictor_top", persist_state="session"
        )
    return Settings(slot, smoothing), listed


def pick_question(data: Dataset, history: History) -> Inquiry:
    """Opens on the slot in which the person most often meets someone."""
    state, places = st.session_state, explorer.usual_places(history)
    model = state.get("predictor_model", "auto")
    grid = compute(_week_grid, data, history, model)
    day_key, time_key = _question_keys(history)
    busiest = grid.sort_values(["met", "begun"])[lambda cells: cells["begun"] > 0].iloc[-1]
    state.setdefault(day_key, WEEKDAYS[busiest["weekday"] - 1])
    state.setdefault(time_key, busiest["time"])
    day = st.selectbox("Weekday", WEEKDAYS, key=day_key, persist_state="session", width=140)
    at = st.time_input("Time", key=time_key, persist_state="session", width=110)
    place = st.selectbox(
        "At place",
        places,
        index=None,
        placeholder="Any",
        key=session.key(f"predictor_place_{history.user}"),
        width=180,
        help="How long and with whom, given that the encounter is at this place.",
    )
    st.selectbox(
        "Model",
        MODEL_NAMES,
        format_func=MODEL_NAMES.__getitem__,
        key="predictor_model",
        persist_state="session",
        width=180,
        help="KL-weighted Bayes is the paper's. Auto also reads the exact time, recent habits "
        "and the routines of the closest contacts.",
    )
    question = Question(
        WEEKDAYS.index(day) + 1, at or busiest["time"], model, place if place in places else None
    )
    return Inquiry(history, question, grid, plots.place_colors(places))


def answer_section(data: Dataset, inquiry: Inquiry, listed: int) -> Answer:
    answer = explorer.answer(inquiry.history, inquiry.question)
    _lead(inquiry, answer)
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
    show.note(
        f"The bars assume that an encounter begins at {inquiry.question.time:%H:%M}, local time "
        f"({inquiry.history.zone}). The model expects four in five to last {low} to {high}. "
        "An encounter has one other person, so in a crowd each contact's share is small."
    )
    return answer


def grid_section(inquiry: Inquiry, answer: Answer) -> None:
    history, grid, key = inquiry.history, inquiry.grid, session.key("week_grid")

    def ask_cell() -> None:
        if points := st.session_state[key].selection.points:
            cell, (day_key, time_key) = grid.iloc[points[0]["point_index"]], _question_keys(history)
            st.session_state[day_key] = WEEKDAYS[cell["weekday"] - 1]
            st.session_state[time_key] = cell["time"]

    show.heading("The week")
    slot = history.settings.slot
    asked = inquiry.question.weekday, answer.slot[0] // slot
    figure = plots.grid_figure(grid, slot, inquiry.place_colors, asked)
    show.chart(figure, key=key, on_select=ask_cell, selection_mode="points")
    show.note(
        "The likeliest place in each slot. The stronger the colour, the more weeks they met "
        "anyone then; blank is never. Click a cell to ask about it."
    )


def reasons_section(inquiry: Inquiry) -> None:
    history, question = inquiry.history, inquiry.question
    target = st.segmented_control(
        "Explain",
        list(TARGET_NAMES),
        default="place",
        required=True,
        format_func=TARGET_NAMES.__getitem__,
        key="predictor_explained",
        label_visibility="collapsed",
    )
    why, day = explorer.reasons(history, question, target), WEEKDAYS[question.weekday - 1]
    if why.factors is not None:
        show.heading(
            "Auto's evidence",
            "Each kind of evidence counts past encounters near this time of day, favouring "
            "similar and recent days, and multiplies the odds. For contacts, 'there' means the "
            "likely places.",
        )
        show.chart(plots.factors_figure(why.factors.head(_EXPLAINED)))

    show.heading(
        "The paper's Bayes, step by step",
        "Plain Bayes multiplies the prior by both likelihoods. The weighted form first raises "
        "each to a weight, which grows with how much that feature tells (its KL divergence).",
    )
    show.metrics(
        {
            "Weight of weekday": f"{why.weights[0]:.2f}",
            "Weight of slot": f"{why.weights[1]:.2f}",
            f"Records on {day}s": f"{why.same_weekday:,}",
            "Records in this slot": f"{why.same_slot:,}",
            "Records in both": f"{len(why.records):,}",
        }
    )
    left, right = st.columns([7, 4], gap="large")
    with left:
        _bayes_table(why.bayes, target, day)
    with right:
        show.chart(plots.posteriors_figure(why.bayes.head(_EXPLAINED)))

    show.heading("Supporting records", "The encounters that began on this weekday in this slot.")
    if why.records.empty:
        show.missing(f"None began on a {day} in this slot, so the answer leans on other times.")
    else:
        records_table(why.records)
        show.download(why.records, f"supporting_{history.user}", "These records")


def _lead(inquiry: Inquiry, answer: Answer) -> None:
    user, question = inquiry.history.user, inquiry.question
    day = WEEKDAYS[question.weekday - 1]
    slot = f"{day}s {plots.clock(answer.slot[0])}–{plots.clock(answer.slot[1])}"
    if not answer.observed:
        said = "never observed"
        show.answer(f"{user} was {said} on {slot}, so nothing suggests an encounter then.", said)
        return
    weeks = inquiry.history.attendance.weeks
    counted = f"{answer.met} of {answer.observed}"
    if answer.observed < weeks:
        counted += f", in {weeks} weeks"
    if not answer.met:
        said = "met nobody"
        show.answer(
            f"{user} {said} on {slot} when observed ({counted}), so expect no encounter then.", said
        )
        return
    places, contacts = answer.chances["place"], answer.chances["contact"]
    chance, length = percent(answer.met / answer.observed), phrases.duration(answer.lengths[1])
    place, contact = (f"{each.index[0]} ({percent(each.iloc[0])})" for each in (places, contacts))
    if question.place:
        where = f" at {question.place} would last about {length}, likeliest"
    else:
        where = f" is likeliest at {place}, for about {length},"
    often = f"meets someone on {chance} of the {slot} when observed ({counted})"
    if answer.observed < _FEWEST_FOR_A_CHANCE:
        chance = f"{answer.met} of {answer.observed}"
        often = f"met someone on {chance} observed {slot}, too few to give a chance"
    sentence = f"{user} {often}. An encounter at {question.time:%H:%M}{where} with {contact}."
    show.answer(sentence, chance, place, length, contact)


def _bayes_table(bayes: pd.DataFrame, target: Target, day: str) -> None:
    def share(label: str, explanation: str) -> object:
        return st.column_config.NumberColumn(label, format="%.3f", help=explanation)

    show.table(
        bayes.reset_index(),
        visible_rows=7,
        column_config={
            target: TARGET_NAMES[target],
            "records": "Records",
            "in_slot": st.column_config.NumberColumn("In both", help="On this weekday and slot."),
            "prior": share("Prior", "Its share of all the records."),
            "weekday": share(
                f"P({day[:3]})", "Likelihood: the smoothed share of its records on this weekday."
            ),
            "slot": share("P(slot)", "Likelihood: the smoothed share of its records in this slot."),
            "naive": share("Plain", "The posterior of plain Bayes."),
            "weighted": share("Weighted", "The posterior of KL-weighted Bayes."),
        },
    )


def _question_keys(history: History) -> tuple[str, str]:
    return session.key(f"weekday_{history.user}"), session.key(f"time_{history.user}")


def _week_grid(_: Dataset, history: History, model: str) -> pd.DataFrame:
    return explorer.week_grid(history, model)

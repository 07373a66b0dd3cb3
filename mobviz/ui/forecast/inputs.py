"""The Forecast page's controls."""

from dataclasses import dataclass
from datetime import timedelta
from functools import partial

import streamlit as st

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.core.grid import STEPS, common_step
from mobviz.forecasting import horizons
from mobviz.forecasting.design import design_experiment, possible_partners
from mobviz.forecasting.models import EmbeddingChoice, nonlinear
from mobviz.forecasting.models.nonlinear import COMPONENTS, Embedding
from mobviz.plots.forecast_style import MODEL_NAMES
from mobviz.ui import selection, session
from mobviz.ui.compute import compute, recall

Ranks = dict[str, int | None]

_EMBEDDING_RULES = ("By validation error", "Mutual information and false neighbours", "By hand")


@dataclass(frozen=True)
class Question:
    user: str
    partners: tuple[str, ...]
    horizon: timedelta
    horizons: tuple[timedelta, ...]  # all that are on offer
    model: str
    live: bool
    step: timedelta
    embedding: EmbeddingChoice
    picked_step: timedelta | None
    is_partner_picked: bool  # rather than the default


def ask(data: Dataset) -> Question:
    if not data.tracked_users:
        raise InsufficientData("Forecasts need position fixes, and this dataset has none.")
    row = st.container(horizontal=True, gap="medium", vertical_alignment="bottom")
    with row:
        user = selection.pick_person(data, data.tracked_users)
        partner_slot, horizon_slot, model_slot = (st.container(width="content") for _ in range(3))
        settings = st.popover("More", icon=":material/tune:")
    with settings:
        company_slot = st.container()
        usual_step = common_step([data.trace(user)])
        picked_step = _pick_step(usual_step)
        embedding = _pick_embedding()

    step = picked_step or usual_step
    offered = compute(horizons.round_horizons, data, user, step)
    with horizon_slot:
        horizon = _pick_horizon(offered)
    with model_slot:
        model = st.segmented_control(
            "Model",
            ("auto", "nonlinear"),
            default="auto",
            required=True,
            format_func=MODEL_NAMES.__getitem__,
            help="Auto learns which past moments resemble the present. Nonlinear is the paper's "
            "predictor: it averages what followed the 10 nearest delay vectors.",
            **session.linked("forecaster"),
        )

    partners: tuple[str, ...] = ()
    live = False
    if ranks := compute(candidate_partners, data, user, label="Ranking partners"):
        with partner_slot:
            first = selection.pick_partner(list(ranks), format_func=partial(_ranked, ranks))
        with company_slot:
            partners, live = _pick_company(first, ranks)
    is_picked = selection.partner() in partners
    question = Question(
        user,
        partners,
        horizon,
        tuple(offered),
        model,
        live,
        step,
        embedding,
        picked_step,
        is_picked,
    )
    session.workspace().settings["Forecast"] = question
    return question


def candidate_partners(data: Dataset, user: str) -> Ranks:
    design = design_experiment(data, user)
    names = [*design.partners, *design.ranking.index, *possible_partners(data, user)]
    return {name: design.rank_of(name) for name in names} if design.partners else {}


def usual_question(
    data: Dataset, user: str, partner: str | None, last: Question | None
) -> Question:
    """What the page would ask about this person, given what it last asked. It draws nothing."""
    if last and last.user == user and partner in (None, *last.partners[:1]):
        return last
    step = (last and last.picked_step) or common_step([data.trace(user)])
    offered = horizons.round_horizons(data, user, step)
    ranks = recall(candidate_partners, data, user)
    partners = (partner,) if partner and partner in ranks else tuple(ranks)[:1]
    return Question(
        user,
        partners,
        last.horizon if last and last.horizon in offered else horizons.usual_horizon(offered),
        tuple(offered),
        last.model if last else "auto",
        bool(last and last.live and partners),
        step,
        last.embedding if last else None,
        last.picked_step if last else None,
        partner in partners,
    )


def _pick_horizon(offered: list[timedelta]) -> timedelta:
    usual, state, key = horizons.usual_horizon(offered), st.session_state, session.key("horizon")
    # A link leaves out a default, so the old one must not linger when a new step changes it.
    if state.get(f"{key}_usual", usual) != usual:
        state[key] = usual
    state[f"{key}_usual"] = usual
    return st.selectbox(
        "Horizon",
        offered,
        offered.index(usual),
        format_func=phrases.duration,
        help="How far ahead to forecast.",
        width=120,
        **session.linked("horizon"),
    )


def _ranked(ranks: Ranks, name: str) -> str:
    return f"{name} · rank {ranks[name]}" if ranks[name] else f"{name} · not ranked"


def _pick_company(first: str, ranks: Ranks) -> tuple[tuple[str, ...], bool]:
    second = st.selectbox(
        "Second partner",
        [each for each in ranks if each != first],
        index=None,
        format_func=partial(_ranked, ranks),
        placeholder="Nobody",
        **session.linked("second_partner"),
    )
    live = st.toggle(
        "Partner still reporting (gap filling)",
        help="Lets the models see the partner up to the target time, as when one device falls "
        "silent and the other does not. The result is then no forecast of the future.",
        **session.linked("partner_live"),
    )
    return (first, second) if second else (first,), live


def _pick_step(usual: timedelta) -> timedelta | None:
    return st.selectbox(
        "Grid step",
        STEPS,
        None,
        placeholder=f"From the data: {phrases.duration(usual)}",
        format_func=phrases.duration,
        help="The position at each step is the last fix, if that is at most two steps old.",
        **session.linked("forecast_step"),
    )


def _pick_embedding() -> EmbeddingChoice:
    rule = st.radio(
        "Delays and dimensions of the nonlinear model",
        _EMBEDDING_RULES,
        **session.linked("embedding"),
    )
    if rule != _EMBEDDING_RULES[-1]:
        return None if rule == _EMBEDDING_RULES[0] else "paper"
    delay, dimension, default = {}, {}, Embedding()
    for name in COMPONENTS:
        left, right = st.columns(2)
        delay[name] = left.number_input(
            f"{name.title()}: delay (steps)",
            1,
            nonlinear.MAX_DELAY,
            **session.linked(f"embedding_delay_{name}"),
        )
        dimension[name] = right.number_input(
            f"{name.title()}: dimension",
            0,
            nonlinear.MAX_DIMENSION,
            2,
            **session.linked(f"embedding_dimension_{name}"),
        )
    left, right = st.columns(2)
    return Embedding(
        delay=delay,
        dimension=dimension,
        hour_weight=left.number_input(
            "Weight of the hour",
            0.0,
            10.0,
            default.hour_weight,
            0.25,
            **session.linked("hour_weight"),
        ),
        neighbors=right.number_input(
            "Neighbours",
            1,
            nonlinear.MAX_NEIGHBORS,
            default.neighbors,
            **session.linked("embedding_neighbors"),
        ),
    )

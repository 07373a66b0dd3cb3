"""One pair on the Pairs page."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.tables import Floats
from mobviz.pairs import couple
from mobviz.pairs.ranking import SIGNIFICANT_Q, order_by, rank_against_all
from mobviz.pairs.survey import partners_of
from mobviz.plots import pairs as plots
from mobviz.plots import theme
from mobviz.runtime.parallel import Progress
from mobviz.ui import page, selection, show
from mobviz.ui.compute import compute
from mobviz.ui.pairs.ranking import Ranking


@dataclass(frozen=True, eq=False)
class Pair:
    users: tuple[str, str]
    colors: list[str]
    row: pd.Series  # of the ranking
    lags: couple.Lags
    shares: list[pd.DataFrame]
    distance: tuple[Floats, Floats] | None  # seconds and metres; None where places are compared
    apart_m: float | None  # their closest approach, if they always stay more than a cell apart


def pair_section(data: Dataset, ranking: Ranking) -> Pair | None:
    where = ranking.survey.where
    if selection.person() is None:
        # The best pair that is beyond chance, else the best.
        best = ranking.table.iloc[(ranking.table["q_value"] < SIGNIFICANT_Q).argmax()]
        selection.set_pair(best["user_a"], best["user_b"])
    controls = st.container(horizontal=True, gap="medium", vertical_alignment="bottom")
    with controls:
        user = selection.pick_person(data, ranking.survey.eligible)
    partners = compute(ranked_partners, data, ranking, user, label="Comparing with everyone")
    if partners.empty:
        show.missing(f"{user} was not tracked together with anyone for long enough.")
        return None
    with controls:
        partner = selection.pick_partner(partners["partner"].tolist(), "Partner, best first")
        if where.cell_m or {user, partner} <= set(data.tracked_users):
            _forecast_button(user, partner)

    pair = compute(study_pair, data, ranking, partners, user, partner)
    users, colors = pair.users, pair.colors
    show.answer(*verdict(pair))
    left, right = st.columns(2, gap="large")
    with left:
        show.heading(f"Best partners of {user}")
        show.chart(plots.partners_figure(partners, ranking.by, colors[0]))
    with right:
        show.heading(
            "Who leads",
            "MI with one record moved earlier or later. If the gap above chance peaks to one side, "
            "that individual's moves come first.",
        )
        show.chart(plots.lag_figure(pair.lags, *users, colors[0]))
    _where_section(pair)
    if drawn := closeness(data, ranking, pair):
        show.heading(drawn[0])
        show.chart(drawn[1])
        if pair.distance:
            median_m = float(np.median(pair.distance[1]))
            show.note(f"Half the time they are within {phrases.distance(median_m)}.")
    return pair


def ranked_partners(
    data: Dataset, ranking: Ranking, user: str, progress: Progress | None = None
) -> pd.DataFrame:
    survey = ranking.survey
    if survey.is_complete:
        return partners_of(ranking.table, user)
    table = data.memo.get(
        (rank_against_all, survey.where, user),
        lambda: rank_against_all(survey.where, user, progress),
    )
    return partners_of(order_by(table, ranking.by), user)


def study_pair(
    data: Dataset, ranking: Ranking, partners: pd.DataFrame, user: str, partner: str
) -> Pair:
    where, users = ranking.survey.where, (user, partner)
    distance, apart_m = None, None
    if where.cell_m:
        distance = couple.distance_over_time(data, *users, where.step)
        if len(distance[1]) and distance[1].min() > where.cell_m:
            apart_m = float(distance[1].min())
    return Pair(
        users,
        theme.distinct_colors(data, users),
        partners[partners["partner"] == partner].iloc[0],
        couple.lags_between(where, *users),
        [couple.time_shares(data, where, each) for each in users],
        distance,
        apart_m,
    )


def closeness(data: Dataset, ranking: Ranking, pair: Pair) -> tuple[str, go.Figure] | None:
    """A title, and how near each other they are over time."""
    where, color = ranking.survey.where, pair.colors[0]
    if pair.distance is None:
        days = couple.same_place_by_day(where, *pair.users)
        return "Time at the same place", plots.together_figure(days, color)
    if not len(pair.distance[0]):
        return None
    figure = plots.distance_figure(*pair.distance, where.step, data.timezone, color)
    return "Distance between them", figure


def _forecast_button(user: str, partner: str) -> None:
    if st.button("Forecast this pair", type="primary", icon=":material/near_me:"):
        selection.set_pair(user, partner)
        page.go_to("Forecast")


def verdict(pair: Pair) -> tuple[str, ...]:
    """The sentence, then the phrases to stress."""
    (user, partner), lags, apart_m, q = pair.users, pair.lags, pair.apart_m, pair.row["q_value"]
    if not pair.row["mi"] > 0:
        finding = "share no information"
        sentence = f"{finding}: at least one never moves while both are tracked."
    elif np.isnan(q):
        finding = "cannot be tested"
        sentence = f"{finding} against chance, which takes six days in common."
    else:
        finding = "move in step" if q < SIGNIFICANT_Q else "do not clearly move in step"
        sentence = f"{finding} (excess MI {pair.row['excess_mi']:z.2f} nats, q = {q:.2g})."
    if q < SIGNIFICANT_Q and apart_m:
        sentence += (
            f" They never come within {phrases.distance(apart_m)}, so look for a common cause, "
            "such as the season."
        )
    order = ""
    if lags.lead:
        leader = user if lags.lead.total_seconds() > 0 else partner
        order = f"{leader} leads by about {phrases.duration(abs(lags.lead))}."
    elif lags.lead is not None and q < SIGNIFICANT_Q and not apart_m:
        order = "Neither leads."
    return f"{user} and {partner} {sentence} {order}".strip(), finding, order


def _where_section(pair: Pair) -> None:
    views = plots.density_maps(pair.shares, pair.users, pair.colors)
    if views is None:
        show.heading("Where they spend their time")
        show.chart(plots.places_figure(pair.shares, pair.users, pair.colors))
        return
    columns, roles = st.columns(2, gap="large"), ("individual", "partner")
    for column, role, user, view in zip(columns, roles, pair.users, views, strict=True):
        with column:
            show.heading(f"Where {user} spends time")
            show.map_view(view, name=f"time_of_{role}")

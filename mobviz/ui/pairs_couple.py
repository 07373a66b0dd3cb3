"""One pair on the Pairs page."""

import numpy as np
import pandas as pd
import streamlit as st

from mobviz import phrases
from mobviz.dataset import Dataset
from mobviz.pairs import couple
from mobviz.pairs.ranking import SIGNIFICANT_Q, order_by, rank_against_all
from mobviz.pairs.survey import partners_of
from mobviz.pairs.whereabouts import Whereabouts
from mobviz.parallel import Progress
from mobviz.plots import pairs as plots
from mobviz.plots import theme
from mobviz.ui import page, selection, show
from mobviz.ui.compute import compute
from mobviz.ui.pairs import Ranking


def pair_section(data: Dataset, ranking: Ranking) -> None:
    where = ranking.survey.where
    if selection.person() is None:
        # The best pair that is beyond chance, else the best.
        best = ranking.table.iloc[(ranking.table["q_value"] < SIGNIFICANT_Q).argmax()]
        selection.set_pair(best["user_a"], best["user_b"])
    controls = st.container(horizontal=True, gap="medium", vertical_alignment="bottom")
    with controls:
        user = selection.pick_person(data, ranking.survey.eligible)
    partners = compute(_partners, data, ranking, user, label="Comparing with everyone")
    if partners.empty:
        show.missing(f"{user} was not tracked together with anyone for long enough.")
        return
    with controls:
        partner = selection.pick_partner(list(partners["partner"]), "Partner, best first")
        if where.cell_m or {user, partner} <= set(data.tracked_users):
            _forecast_button(user, partner)

    users, colors = (user, partner), theme.distinct_colors(data, [user, partner])
    lags = compute(_lags, data, where, *users)
    pair = partners[partners["partner"] == partner].iloc[0]
    _verdict(user, pair, lags, _never_closer_m(data, where, users))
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
        show.chart(plots.lag_figure(lags, *users, colors[0]))
    _where_section(data, where, users, colors)
    _closeness_section(data, where, users, colors[0])


def _partners(data: Dataset, ranking: Ranking, user: str, progress: Progress) -> pd.DataFrame:
    if ranking.survey.is_complete:
        return partners_of(ranking.table, user)
    table = rank_against_all(ranking.survey.where, user, progress)
    return partners_of(order_by(table, ranking.by), user)


def _lags(data: Dataset, where: Whereabouts, first: str, second: str) -> couple.Lags:
    return couple.lags_between(where, first, second)


def _forecast_button(user: str, partner: str) -> None:
    if st.button("Forecast this pair", type="primary", icon=":material/near_me:"):
        selection.set_pair(user, partner)
        page.go_to("Forecast")


def _never_closer_m(data: Dataset, where: Whereabouts, users: tuple[str, str]) -> float | None:
    """Their closest approach, if they always stay more than a cell apart."""
    if where.cell_m is None:
        return None
    metres = compute(couple.distance_over_time, data, *users, where.step)[1]
    return float(metres.min()) if len(metres) and metres.min() > where.cell_m else None


def _verdict(user: str, pair: pd.Series, lags: couple.Lags, apart_m: float | None) -> None:
    partner, q = pair["partner"], pair["q_value"]
    if not pair["mi"] > 0:
        finding = "share no information"
        sentence = f"{finding}: at least one never moves while both are tracked."
    elif np.isnan(q):
        finding = "cannot be tested"
        sentence = f"{finding} against chance, which takes six days in common."
    else:
        finding = "move in step" if q < SIGNIFICANT_Q else "do not clearly move in step"
        sentence = f"{finding} (excess MI {pair['excess_mi']:z.2f} nats, q = {q:.2g})."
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
    show.answer(f"{user} and {partner} {sentence} {order}".strip(), finding, order)


def _where_section(
    data: Dataset, where: Whereabouts, users: tuple[str, str], colors: list[str]
) -> None:
    shares = [compute(couple.time_shares, data, where, user) for user in users]
    views = plots.density_maps(shares, colors)
    if views is None:
        show.heading("Where they spend their time")
        show.chart(plots.places_figure(shares, users, colors))
        return
    for column, user, view in zip(st.columns(2, gap="large"), users, views, strict=True):
        with column:
            show.heading(f"Where {user} spends time", "A disc's area is the share of time there.")
            show.map_view(view)


def _closeness_section(
    data: Dataset, where: Whereabouts, users: tuple[str, str], color: str
) -> None:
    if where.cell_m is None:
        show.heading("Time at the same place")
        show.chart(plots.together_figure(couple.same_place_by_day(where, *users), color))
        return
    seconds, metres = compute(couple.distance_over_time, data, *users, where.step)
    if len(metres):
        show.heading("Distance between them")
        show.chart(plots.distance_figure(seconds, metres, where.step, data.timezone, color))
        show.note(f"Half the time they are within {phrases.distance(float(np.median(metres)))}.")

"""The ranking on the Pairs page: its settings, lead, table and matrix."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from mobviz import phrases
from mobviz.dataset import Dataset
from mobviz.mobility.grid import STEPS
from mobviz.pairs.counting import MIN_OVERLAP
from mobviz.pairs.ranking import MOST_COMPARISONS, SIGNIFICANT_Q, Measure, order_by
from mobviz.pairs.survey import (
    QUICK_COMPARISONS,
    Survey,
    clustered_matrix,
    count_never_together,
    survey_pairs,
)
from mobviz.pairs.whereabouts import CELL_SIZES_M, sources
from mobviz.plots import pairs as plots
from mobviz.ui import selection, session, show
from mobviz.ui.compute import compute

_MOST_ROWS = 10_000
_MEASURE_HELP = (
    "Mutual information (MI) is how much one individual's whereabouts tell about the other's, in "
    "nats. Raw MI is mostly shared rhythm and small-sample bias. Excess MI is what remains above "
    "the same two records shifted against each other by whole weeks, or days."
)
_COLUMNS = {
    "user_a": st.column_config.TextColumn("Individual"),
    "user_b": st.column_config.TextColumn("Partner"),
    "excess_mi": st.column_config.NumberColumn("Excess MI", format="%.3f", help="In nats."),
    "mi": st.column_config.NumberColumn("Raw MI", format="%.3f", help="In nats."),
    "days": st.column_config.NumberColumn(
        "Overlap", format="%.1f d", help="Days' worth of time at which both were located."
    ),
    "p_value": st.column_config.NumberColumn(
        "p", format="%.2g", help="The chance of so much excess between independent individuals."
    ),
    "q_value": st.column_config.NumberColumn(
        "q",
        format="%.2g",
        help="The expected share of false pairs among those with this q or less.",
    ),
    "high_mi": st.column_config.CheckboxColumn("Top 5%", help="The paper's “high MI” pairs."),
}


@dataclass(frozen=True, eq=False)
class Ranking:
    """A survey in the order that the visitor asked for."""

    survey: Survey
    by: Measure
    table: pd.DataFrame
    never_together: int


def pick_ranking(data: Dataset) -> Ranking:
    with st.container(horizontal=True, gap="medium", vertical_alignment="bottom"):
        by = st.segmented_control(
            "Rank by",
            list(plots.MEASURES),
            default="excess_mi",
            required=True,
            format_func=plots.MEASURES.__getitem__,
            help=_MEASURE_HELP,
            **session.kept("pairs_by"),
        )
        with st.popover("Settings", icon=":material/tune:"):
            settings = _setting_inputs(data)
    is_thorough = st.session_state.get(session.key("pairs_thorough"), False)
    comparisons = MOST_COMPARISONS if is_thorough else QUICK_COMPARISONS
    survey = compute(survey_pairs, data, *settings, comparisons, label="Comparing every pair")
    return compute(_in_order, data, survey, by if survey.table[by].notna().any() else "mi")


def _in_order(data: Dataset, survey: Survey, by: Measure) -> Ranking:
    return Ranking(survey, by, order_by(survey.table, by), count_never_together(survey))


def _setting_inputs(data: Dataset) -> tuple[Any, ...]:
    offered = sources(data)
    source = next(iter(offered), None)
    if len(offered) > 1:
        names = {"cells": "Map cells", "places": "Places visited"}
        source = st.radio("Compare", offered, format_func=names.get, **session.kept("pairs_source"))
    automatic: dict[str, Any] = {"index": None, "placeholder": "From the data"}
    step = st.selectbox(
        "Time step",
        STEPS[4:],
        format_func=phrases.duration,
        **automatic,
        **session.kept("pairs_step"),
    )
    cell_m = None
    if source == "cells":
        cell_m = st.selectbox(
            "Cell size",
            CELL_SIZES_M,
            format_func=phrases.distance,
            **automatic,
            **session.kept("pairs_cell"),
        )
    return source, step, cell_m


def lead(ranking: Ranking) -> None:
    table = ranking.table
    top, tested = table.iloc[0], int(table["q_value"].notna().sum())
    found = int((table["q_value"] < SIGNIFICANT_Q).sum())
    if not tested:
        tally = "No pair can be tested"
        opening = f"{tally} against chance, which takes six days in common."
    elif tested == 1:
        tally = "moves in step" if found else "does not move in step"
        opening = f"The one pair that can be tested {tally} beyond chance."
    else:
        tally = f"{found:,} of {tested:,} pairs" if found else f"None of {tested:,} pairs"
        opening = f"{tally} {'move' if found > 1 else 'moves'} in step beyond chance."
    if ranking.never_together:
        who = "The two" if found == 1 else f"{ranking.never_together:,} of them"
        verb = "meets" if found > 1 == ranking.never_together else "meet"
        opening += f" {who} never {verb}, which points to a common cause such as the season."
    if 0 < tested < len(table):
        opening += f" Another {len(table) - tested:,} share too few days to be tested."
    if not top["mi"] > 0:
        show.answer("No pair shares any information: in each, at least one never moves.")
        return
    names = f"{top['user_a']} and {top['user_b']}"
    amount = f"{top[ranking.by]:z.2f} nats of {'raw' if ranking.by == 'mi' else 'excess'}"
    show.answer(f"{opening} {names} rank first, with {amount} mutual information.", tally, names)


def ranking_section(data: Dataset, ranking: Ranking) -> None:
    left, right = st.columns([4, 3], gap="large")
    with left:
        show.heading("Ranking", "Tick a row to look at that pair below, and on the other pages.")
        _table(ranking)
    with right:
        show.heading(
            "Groups", "Those who move in step are placed side by side. At most 150 are drawn."
        )
        show.chart(plots.matrix_figure(compute(_matrix, data, ranking), ranking.by))
    with st.container(horizontal=True, vertical_alignment="center"):
        show.note(_scope(data, ranking))
        show.download(lambda: _for_download(ranking.table), "pairs", "All pairs")
    if not ranking.survey.is_complete or st.session_state.get(session.key("pairs_thorough")):
        st.toggle("Rank as many as possible (up to a minute)", **session.kept("pairs_thorough"))


def _matrix(data: Dataset, ranking: Ranking) -> pd.DataFrame:
    return clustered_matrix(ranking.table, ranking.by)


def _table(ranking: Ranking) -> None:
    rows = ranking.table.head(_MOST_ROWS)
    key = session.key(f"pairs_table_{id(ranking)}")  # a tick belongs to one order of rows

    def choose() -> None:
        for row in st.session_state[key].selection.rows:
            selection.set_pair(rows["user_a"].iat[row], rows["user_b"].iat[row])

    ticked = st.session_state[key]["selection"]["rows"] if key in st.session_state else []
    chosen = selection.person(), selection.partner()
    if ticked and tuple(rows[["user_a", "user_b"]].iloc[ticked[0]]) != chosen:
        st.session_state[key] = {"selection": {"rows": []}}  # another pair was picked below

    show.table(
        rows.assign(days=rows["overlap"] / pd.Timedelta(days=1))[list(_COLUMNS)],
        column_config=_COLUMNS,
        visible_rows=11,
        key=key,
        on_select=choose,
        selection_mode="single-row",
    )


def _for_download(table: pd.DataFrame) -> pd.DataFrame:
    hours = table["overlap"] / pd.Timedelta(hours=1)
    return table.assign(overlap=hours).rename(columns={"overlap": "overlap_hours"})


def _scope(data: Dataset, ranking: Ranking) -> str:
    survey, table = ranking.survey, ranking.table
    where = survey.where
    symbols = f"{phrases.distance(where.cell_m)} cells" if where.cell_m else "places"
    parts = [f"Compared by {symbols} every {phrases.duration(where.step)}."]
    people = len(where.users if survey.is_complete else survey.ranked)
    if not survey.is_complete:
        parts.append(
            f"Only the {people:,} best observed of {len(where.users):,} individuals are ranked; "
            "the one chosen below is compared with everyone."
        )
    if apart := people * (people - 1) // 2 - len(table):
        parts.append(
            f"Left out: {phrases.count(apart, 'pair')} with under {MIN_OVERLAP} common steps."
        )
    if data.copies:
        parts.append(f"Left out: {phrases.count(len(data.copies), 'copied trace')}.")
    if len(table) > _MOST_ROWS:
        parts.append(f"The table shows the first {_MOST_ROWS:,}.")
    return " ".join(parts)

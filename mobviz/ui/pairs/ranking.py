"""The ranking on the Pairs page: its settings, lead, table and matrix."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import pandas as pd
import streamlit as st

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.grid import STEPS
from mobviz.pairs.counting import MIN_OVERLAP
from mobviz.pairs.ranking import SIGNIFICANT_Q, Measure, order_by
from mobviz.pairs.survey import (
    LIKELIEST,
    MOST_IN_MATRIX,
    Survey,
    clustered_matrix,
    count_never_together,
    survey_pairs,
)
from mobviz.pairs.whereabouts import CELL_SIZES_M, Source, Whereabouts, sources
from mobviz.plots import pairs as plots
from mobviz.runtime.parallel import Progress
from mobviz.ui import selection, session, show
from mobviz.ui.compute import compute, recall

_MOST_ROWS = 2_000
_MEASURE_HELP = (
    "Mutual information (MI) is how much one individual's whereabouts tell about the other's, in "
    "nats. Raw MI is mostly shared rhythm and small-sample bias. Excess MI is what remains above "
    "the same two records shifted against each other by whole weeks, or days."
)
PAIR_COLUMNS = {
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


@dataclass(frozen=True)
class PairSettings:
    """None lets the data decide."""

    by: Measure = "excess_mi"
    source: Source | None = None
    step: timedelta | None = None
    cell_m: float | None = None
    everyone: bool = False


@dataclass(frozen=True, eq=False)
class Ranking:
    """A survey in the order that the visitor asked for, if it can be put in that order."""

    settings: PairSettings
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
            **session.linked("rank_by"),
        )
        with st.popover("Settings", icon=":material/tune:"):
            source, step, cell_m = _setting_inputs(data)
        # The switch comes before the work, so that a long ranking can be called off.
        everyone = _everyone_switch() if st.session_state.get(session.key("rank_all")) else False
        switch = st.container(width="content")
    settings = PairSettings(by, source, step, cell_m, everyone)
    session.workspace().settings["Pairs"] = settings
    ranking = compute(rank, data, settings, label="Comparing pairs")
    if not ranking.survey.is_complete and not everyone:
        with switch:
            _everyone_switch()
    return ranking


def rank(data: Dataset, settings: PairSettings, progress: Progress | None = None) -> Ranking:
    scope = settings.source, settings.step, settings.cell_m, settings.everyone
    survey = data.memo.get((survey_pairs, *scope), lambda: survey_pairs(data, *scope, progress))
    by = settings.by if survey.table[settings.by].notna().any() else "mi"
    never_together = recall(_never_together, data, survey)
    table = order_by(survey.table, by)
    if survey.is_screened:  # the top 5% of all pairs is not known
        table = table.drop(columns="high_mi")
    return Ranking(settings, survey, by, table, never_together)


def _never_together(_: Dataset, survey: Survey) -> int:
    return count_never_together(survey)


def _everyone_switch() -> bool:
    explanation = (
        "All pairs if that takes under a minute, else each individual with the "
        f"{LIKELIEST} who share the most places and times with them."
    )
    return st.toggle("Rank everyone", help=explanation, **session.kept("rank_all"))


def _setting_inputs(data: Dataset) -> tuple[Source | None, timedelta | None, float | None]:
    offered = sources(data)
    source = next(iter(offered), None)
    if len(offered) > 1:
        names = {"cells": "Map cells", "places": "Places visited"}
        source = st.radio("Compare", offered, format_func=names.get, **session.linked("compare"))
    automatic: dict[str, Any] = {"index": None, "placeholder": "From the data"}
    step = st.selectbox(
        "Time step",
        STEPS[4:],
        format_func=phrases.duration,
        **automatic,
        **session.linked("pair_step"),
    )
    cell_m = None
    if source == "cells":
        cell_m = st.selectbox(
            "Cell size",
            CELL_SIZES_M,
            format_func=phrases.distance,
            **automatic,
            **session.linked("cell"),
        )
    return None if source == next(iter(offered), None) else source, step, cell_m


def lead(ranking: Ranking) -> None:
    table, survey = ranking.table, ranking.survey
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
    if len(survey.ranked) < len(survey.eligible):
        among = f"Among the {len(survey.ranked):,} best observed of {len(survey.eligible):,}"
        opening, tally = f"{among}, {_lower(opening)}", _lower(tally)
    elif survey.is_screened:
        opening = f"Among everyone's {LIKELIEST} likeliest partners, {_lower(opening)}"
        tally = _lower(tally)
    if ranking.never_together:
        who = "The two" if found == 1 else f"{ranking.never_together:,} of them"
        verb = "meets" if found > 1 == ranking.never_together else "meet"
        opening += (
            f" {who} never {verb}, which points to luck or a common cause, such as the season."
        )
    if 0 < tested < len(table):
        opening += f" Another {len(table) - tested:,} share too few days to be tested."
    if not top["mi"] > 0:
        show.answer("No pair shares any information: in each, at least one never moves.")
        return
    names = f"{top['user_a']} and {top['user_b']}"
    amount = f"{top[ranking.by]:z.2f} nats of {'raw' if ranking.by == 'mi' else 'excess'}"
    doubt = ", though theirs could be chance" if found and top["q_value"] >= SIGNIFICANT_Q else ""
    first = f"{names} rank first, with {amount} mutual information{doubt}."
    show.answer(f"{opening} {first}", tally, names)


def _lower(text: str) -> str:
    return text[0].lower() + text[1:]


def ranking_section(data: Dataset, ranking: Ranking) -> None:
    left, right = st.columns([4, 3], gap="large")
    with left:
        show.heading("Ranking", "Tick a row to look at that pair below, and on the other pages.")
        _table(ranking)
    with right:
        show.heading(
            "Groups",
            f"Those who move in step are side by side. Of a crowd, the {MOST_IN_MATRIX} in the "
            "first pairs are drawn. A blank is a pair that is not ranked.",
        )
        show.chart(plots.matrix_figure(compute(_matrix, data, ranking), ranking.by))
    show.note(_scope(data, ranking))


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
        in_days(rows).filter(PAIR_COLUMNS),
        name="pairs",
        full=lambda: pairs_for_download(ranking.table),
        column_config=PAIR_COLUMNS,
        visible_rows=11,
        key=key,
        on_select=choose,
        selection_mode="single-row",
    )


def in_days(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(days=rows["overlap"] / pd.Timedelta(days=1))


def pairs_for_download(table: pd.DataFrame) -> pd.DataFrame:
    hours = table["overlap"] / pd.Timedelta(hours=1)
    return table.assign(overlap=hours).rename(columns={"overlap": "overlap_hours"})


def compared_by(where: Whereabouts) -> str:
    symbols = f"{phrases.distance(where.cell_m)} cells" if where.cell_m else "places"
    return f"{symbols} every {phrases.duration(where.step)}"


def _scope(data: Dataset, ranking: Ranking) -> str:
    survey, table = ranking.survey, ranking.table
    parts = [f"Compared by {compared_by(survey.where)}."]
    people = len(survey.where.users if survey.is_complete else survey.ranked)
    if not survey.is_complete:
        parts.append("The individual chosen below is compared with everyone.")
    apart = people * (people - 1) // 2 - len(table)
    if survey.is_screened:
        parts.append(f"q allows for the {apart:,} pairs that were passed over.")
    elif apart:
        parts.append(
            f"Left out: {phrases.count(apart, 'pair')} with under {MIN_OVERLAP} common steps."
        )
    if data.copies:
        parts.append(f"Left out: {phrases.count(len(data.copies), 'copied trace')}.")
    if len(table) > _MOST_ROWS:
        parts.append(f"The table shows the first {_MOST_ROWS:,}, and its CSV all.")
    return " ".join(parts)

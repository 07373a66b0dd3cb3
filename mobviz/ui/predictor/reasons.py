"""Why the Predictor page answers as it does."""

import pandas as pd
import streamlit as st

from mobviz.core.clock import WEEKDAYS
from mobviz.plots import predictor as plots
from mobviz.plots.predictor import TARGET_NAMES
from mobviz.prediction import explorer
from mobviz.prediction.records import Target
from mobviz.ui import session, show
from mobviz.ui.encounters.views import records_table
from mobviz.ui.predictor.inquiry import Inquiry

_EXPLAINED = 5


def reasons_section(inquiry: Inquiry) -> None:
    history, question = inquiry.history, inquiry.question
    target = st.segmented_control(
        "Explain",
        list(TARGET_NAMES),
        default="place",
        required=True,
        format_func=TARGET_NAMES.__getitem__,
        label_visibility="collapsed",
        **session.linked("explain"),
    )
    why, day = explorer.reasons(history, question, target), WEEKDAYS[question.weekday - 1]
    if why.factors is not None:
        show.heading(
            "Auto's evidence",
            "Each kind of evidence counts past encounters near this time of day, favouring "
            "similar and recent days, and multiplies the odds. For contacts, 'there' means the "
            "likely places. For places, all factors are softened or sharpened by how well Auto did "
            "on this individual's last days.",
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
        records_table(why.records, f"supporting_{history.user}", full=why.records)


def _bayes_table(bayes: pd.DataFrame, target: Target, day: str) -> None:
    def share(label: str, explanation: str) -> object:
        return st.column_config.NumberColumn(label, format="%.3f", help=explanation)

    show.table(
        bayes.reset_index(),
        visible_rows=7,
        name=f"bayes_{target}",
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

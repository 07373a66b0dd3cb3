"""The Predictor page's evaluation, for the person and for everyone."""

from typing import cast

import pandas as pd
import streamlit as st

from mobviz import phrases
from mobviz.dataset import Dataset
from mobviz.encounters import explorer
from mobviz.encounters.evaluation import TOP, Evaluation, Scheme
from mobviz.encounters.extraction import EncounterRules
from mobviz.encounters.history import History
from mobviz.errors import InsufficientData
from mobviz.plots import predictor as plots
from mobviz.plots.predictor import MODEL_NAMES, TARGET_NAMES
from mobviz.ui import session, show
from mobviz.ui.compute import compute

_SCHEMES = {"day ahead": "Day ahead", "folds": "The paper's 4 folds"}
_UNITS = {"gathering": "Gathering", "record": "Pair record"}


def scores_section(
    data: Dataset, rules: EncounterRules, history: History
) -> tuple[str, str] | None:
    """Returns the scheme and unit of the person's own scores, if there are any."""
    everyone, people = compute(explorer.people_to_score, data, rules)
    with st.container(horizontal=True, gap="medium", vertical_alignment="bottom"):
        scheme = _switch(
            "Test",
            "test",
            _SCHEMES,
            "Day ahead predicts each day in the second half of one's records from earlier days. "
            "Shuffled folds learn from the very gatherings they are tested on, so they flatter.",
        )
        per = _switch(
            "Score once per",
            "per",
            _UNITS,
            "A gathering is one visit with any encounter, and anyone who came is a right answer. "
            "Pair records count a lecture once for everyone else in the room.",
        )
        k = _switch(
            "Right within the top", "top", {str(k): str(k) for k in range(1, TOP + 1)}, None
        )
        label = f"Score all {phrases.people(len(everyone))}"
        explanation = "Switch it off to stop. For thousands, the mobviz batch command suits better."
        if len(people) < len(everyone) and st.toggle(
            label, key=session.key("score_all"), help=explanation
        ):
            people = everyone

    def score(users: list[str]) -> Evaluation:
        options = users, cast(Scheme, scheme), history.settings
        return compute(explorer.score, data, rules, *options, label="Scoring six models")

    try:
        group = score(people)
    except InsufficientData as lack:
        show.missing(str(lack))
        return None
    try:
        own = score([history.user])
    except InsufficientData:
        own = None
    scores = group.scores[group.scores["per"] == per]
    if scores.empty:
        show.missing("No gathering begins on a day that can be tested. Try pair records.")
        return None
    own_scores = scores.iloc[:0] if own is None else own.scores[own.scores["per"] == per]
    _verdict(scores, k, len(people) < len(everyone))

    for column, (target, title) in zip(st.columns(3), TARGET_NAMES.items(), strict=True):
        with column:
            show.heading(title)
            axis = f"Top-{k} accuracy" + (" of the band" if target == "duration" else "")
            show.chart(
                plots.spread_figure(scores, own_scores, f"{target}_top{k}", axis),
                key=f"accuracy_{target}",
            )
    marked = "The diamond is {}." if len(own_scores) else "{} has too few encounters to score."
    show.note(f"Boxes span the middle half of the individuals. {marked.format(history.user)}")
    left, right = st.columns(2, gap="large")
    with left:
        show.heading("Duration error")
        axis = "Each individual's median error (min)"
        show.chart(plots.spread_figure(scores, own_scores, "median_error_min", axis))
    with right:
        show.heading("Calibration", "A model on the diagonal is right as often as it says it is.")
        show.chart(plots.calibration_figure(group.calibration[group.calibration["per"] == per]))

    _summary_table("Median over individuals", "median_scores", group.summary().loc[per])
    if own is not None and len(own_scores):
        _summary_table(f"For {history.user}", "own_scores", own.summary().loc[per])
    with st.container(horizontal=True):
        show.download(group.scores, "predictor_scores", "Scores by individual")
        show.download(group.calibration, "predictor_calibration", "Calibration by tenth")
    return (scheme, per) if len(own_scores) else None


def summary_rows(summary: pd.DataFrame) -> pd.DataFrame:
    """A row for each model, in words."""
    summary = summary.loc[[model for model in MODEL_NAMES if model in summary.index]]
    rows = {"Model": summary.index.map(MODEL_NAMES)}
    for target, name in TARGET_NAMES.items():
        tops = summary[[f"{target}_top{k}" for k in range(1, TOP + 1)]].to_numpy()
        rows[f"{name}: top 1, 2, 3"] = ["  ·  ".join(f"{each:.0%}" for each in row) for row in tops]
    rows["Duration error (min)"] = summary["median_error_min"].round(1).to_numpy()
    rows["Calibration error"] = summary["calibration_error"].round(3).to_numpy()
    return pd.DataFrame(rows)


def _switch(label: str, name: str, options: dict[str, str], explanation: str | None) -> str:
    return st.segmented_control(
        label,
        list(options),
        default=next(iter(options)),
        required=True,
        format_func=options.__getitem__,
        help=explanation,
        **session.linked(name),
    )


def _verdict(scores: pd.DataFrame, k: str, is_sample: bool) -> None:
    mean = scores.groupby("model")[f"place_top{k}"].mean()
    auto, paper, baseline = (f"{mean[model]:.0%}" for model in ("auto", "weighted", "frequent"))
    people = phrases.people(scores["user"].nunique()) + (" drawn at random" if is_sample else "")
    right = "names the place" if k == "1" else f"has the place in its top {k}"
    show.answer(
        f"On average over {people}, Auto {right} {auto} of the time, against {paper} for the "
        f"paper's model and {baseline} for always guessing the most frequent.",
        auto,
    )


def _summary_table(title: str, name: str, summary: pd.DataFrame) -> None:
    show.heading(title)
    formats = {
        "Duration error (min)": st.column_config.NumberColumn(
            format="%.1f", help="The median gap between the predicted and the true length."
        ),
        "Calibration error": st.column_config.NumberColumn(
            format="%.3f", help="The mean gap between the top place's chance and its share right."
        ),
    }
    show.table(summary_rows(summary), name=name, full=summary.reset_index(), column_config=formats)

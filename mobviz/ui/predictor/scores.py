"""The Predictor page's evaluation, for the person and for everyone."""

from collections.abc import Callable
from functools import partial
from typing import cast

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.encounters.extraction import EncounterRules
from mobviz.plots import predictor as plots
from mobviz.plots.predictor import MODEL_NAMES, TARGET_NAMES
from mobviz.prediction import explorer
from mobviz.prediction.evaluation import FEWEST_RECORDS, TOP, Evaluation, Scheme
from mobviz.prediction.history import History
from mobviz.ui import session, show
from mobviz.ui.compute import compute

_SCHEMES = {"day ahead": "Day ahead", "folds": "The paper's 4 folds"}
_NEEDS = {
    "day ahead": f"that takes {FEWEST_RECORDS} encounters, and one that begins on a later day",
    "folds": f"that takes {FEWEST_RECORDS} encounters",
}
_UNITS = {"gathering": "Gathering", "record": "Pair record"}


def scores_section(
    data: Dataset, rules: EncounterRules, history: History
) -> tuple[str, str] | None:
    """Returns the scheme and unit of the person's own scores, if there are any."""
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

    def score(users: list[str]) -> Evaluation | None:
        options = users, cast(Scheme, scheme), history.settings
        try:
            found = compute(explorer.score, data, rules, *options, label="Scoring six models")
        except InsufficientData:
            return None
        tables = found.scores, found.calibration
        found = Evaluation(*(table[table["per"] == per] for table in tables))
        return found if len(found.scores) else None

    # One person is scored at once, so they come first.
    unit = _UNITS[per].lower()
    if own := score([history.user]):
        asked = phrases.count(own.scores["questions"].iloc[0], unit)
        _verdict(f"For {history.user}, over {asked}", own.scores, k)
        _by_target(partial(plots.accuracy_figure, own.scores), k, "own_accuracy")
        _summary_table("own_scores", own.summary().loc[per])
    else:
        show.missing(f"{history.user} cannot be scored by {unit}: {_NEEDS[scheme]}.")

    everyone, people = compute(explorer.people_to_score, data, rules)
    with st.container(horizontal=True, vertical_alignment="center"):
        show.heading("Across individuals")
        if len(people) < len(everyone) and st.toggle(
            f"Score all {phrases.people(len(everyone))}",
            key=session.key("score_all"),
            help="Switch it off to stop. For thousands, the mobviz batch command suits better.",
        ):
            people = everyone
    if group := score(people):
        scored = phrases.people(group.scores["user"].nunique())
        drawn = " drawn at random" * (len(people) < len(everyone))
        _verdict(f"On average over {scored}{drawn}", group.scores, k)
        _spread(group, own.scores if own else group.scores.iloc[:0], k)
        show.heading("Median over individuals")
        _summary_table("median_scores", group.summary().loc[per])
        with st.container(horizontal=True):
            show.download(group.scores, "predictor_scores", "Scores by individual")
            show.download(group.calibration, "predictor_calibration", "Calibration by tenth")
    else:
        show.missing(f"Nobody can be scored by {unit}: {_NEEDS[scheme]}.")
    return (scheme, per) if own else None


def _by_target(figure_of: Callable[[str, str], go.Figure], k: str, key: str) -> None:
    for column, (target, title) in zip(st.columns(3), TARGET_NAMES.items(), strict=True):
        with column:
            show.heading(title)
            axis = f"Top-{k} accuracy" + (" of the band" if target == "duration" else "")
            show.chart(figure_of(f"{target}_top{k}", axis), key=f"{key}_{target}")


def _spread(group: Evaluation, own: pd.DataFrame, k: str) -> None:
    _by_target(partial(plots.spread_figure, group.scores, own), k, "accuracy")
    marked = f" The diamond is {own['user'].iloc[0]}." if len(own) else ""
    show.note(f"Boxes span the middle half of the individuals.{marked}")
    left, right = st.columns(2, gap="large")
    with left:
        show.heading("Duration error")
        axis = "Each individual's median error (min)"
        show.chart(plots.spread_figure(group.scores, own, "median_error_min", axis))
    with right:
        show.heading("Calibration", "A model on the diagonal is right as often as it says it is.")
        show.chart(plots.calibration_figure(group.calibration))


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


def _verdict(over: str, scores: pd.DataFrame, k: str) -> None:
    mean = scores.groupby("model")[f"place_top{k}"].mean()
    auto, paper, baseline = (f"{mean[model]:.0%}" for model in ("auto", "weighted", "frequent"))
    right = "names the place" if k == "1" else f"has the place in its top {k}"
    show.answer(
        f"{over}, Auto {right} {auto} of the time, against {paper} for the "
        f"paper's model and {baseline} for always guessing the most frequent.",
        auto,
    )


def _summary_table(name: str, summary: pd.DataFrame) -> None:
    formats = {
        "Duration error (min)": st.column_config.NumberColumn(
            format="%.1f", help="The median gap between the predicted and the true length."
        ),
        "Calibration error": st.column_config.NumberColumn(
            format="%.3f", help="The mean gap between the top place's chance and its share right."
        ),
    }
    show.table(summary_rows(summary), name=name, full=summary.reset_index(), column_config=formats)

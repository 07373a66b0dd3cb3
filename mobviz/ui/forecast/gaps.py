"""The Forecast page's offer to fill real gaps from a partner."""

import streamlit as st

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.forecasting.experiment import Experiment
from mobviz.forecasting.gaps import fill_gaps, fillable
from mobviz.plots.forecast_origin import gap_map
from mobviz.ui import session, show
from mobviz.ui.compute import compute

_GAPS_LISTED = 100


def gaps_section(data: Dataset, experiment: Experiment) -> None:
    if not experiment.design.partners:
        show.note("Gaps are filled from a partner, and there is none.")
        return
    task, names = experiment.task, " or ".join(experiment.design.partners)
    show.note(
        "Where a silent person was, estimated from a partner who kept reporting. It learns from "
        "the whole record and is no forecast of the future.",
    )
    origins, _ = fillable(task)
    if not len(origins):
        show.note(f"{task.user} has no gap during which {names} reported.")
        return
    show.note(
        f"{task.user} has {phrases.count(len(set(origins)), 'gap')} during which {names} "
        f"reported, {phrases.duration(len(origins) * task.step)} in all."
    )
    if not st.toggle("Fill these gaps", key=session.key("fill_gaps")):
        return
    filled = compute(
        fill_gaps, data, task.user, experiment.design.partners, step=task.step, label="Filling"
    )
    if filled.empty:
        show.missing("Too little was recorded before these gaps to fill them.")
        return
    lengths = filled.groupby("silent_since").size().nlargest(_GAPS_LISTED) * task.step
    since = st.selectbox(
        "Gap, longest first",
        lengths.index,
        format_func=lambda at: f"{phrases.duration(lengths[at])} from {at:%d %b %Y %H:%M %Z}",
        width=360,
    )
    gap = filled[filled["silent_since"] == since]
    show.map_view(gap_map(task, gap), name="filled_gap")
    if not gap["from_partner"].all():
        show.note(
            f"For {1 - gap['from_partner'].mean():.0%} of this gap the estimate rests on habit "
            f"alone: in silences of that length, {names} told nothing about {task.user}."
        )
    show.download(filled, "filled_gaps", "All estimates")

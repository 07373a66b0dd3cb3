"""The sections of the Dynamics page."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from mobviz import phrases
from mobviz.dataset import Dataset
from mobviz.dynamics import neighbors, significance
from mobviz.dynamics.delay import RULES
from mobviz.dynamics.sampling import DEFAULT_COMPONENTS, components_of
from mobviz.dynamics.significance import SurrogateTest
from mobviz.dynamics.study import Study, study_trace
from mobviz.errors import InsufficientData
from mobviz.mobility.grid import STEPS
from mobviz.parallel import Progress
from mobviz.plots import dynamics as plots
from mobviz.plots import theme
from mobviz.ui import selection, session, show
from mobviz.ui.compute import compute

Settings = dict[str, Any]

_FALSE_NEIGHBOURS = (
    "Two moments are neighbours when the positions at them, and at a few delays after them, are "
    "alike. They are false neighbours when one more delay pulls them apart."
)
_MEANING = {
    True: "A rejection means that linear correlations and the spread of positions do not explain "
    "this trace. It does not prove determinism or chaos: stopping and going, a daily timetable or "
    "a change of habits is enough to cause one.",
    False: "No rejection does not prove the movement linear: the trace may be too short or noisy "
    "to tell. Nor would a rejection prove determinism.",
}


def pick_settings(data: Dataset) -> tuple[str, Settings, Settings]:
    """The person, the settings of their study, and those of its surrogate test."""
    if not data.tracked_users:
        raise InsufficientData("Dynamics needs positions, such as GPS fixes; this data has none.")
    with st.container(horizontal=True, gap="medium", vertical_alignment="bottom"):
        user = selection.pick_person(data, data.tracked_users)
        offered = components_of(data.trace(user))
        components = st.pills(
            "Components",
            offered,
            default=DEFAULT_COMPONENTS,
            selection_mode="multi",
            format_func=str.capitalize,
            **session.kept(f"dynamics_components_{len(offered)}"),
        )
        with st.popover("Settings", icon=":material/tune:"):
            left, right = st.columns(2, gap="medium")
            with left:
                embedding = _embedding_inputs()
            with right:
                sampling, testing = _sampling_inputs(), _test_inputs()
    return user, {"components": tuple(components), **sampling, **embedding}, testing


def _embedding_inputs() -> Settings:
    return {
        "delay": st.number_input(
            "Delay (steps)",
            1,
            2_000,
            None,
            placeholder="From the data",
            **session.kept("dynamics_delay"),
        ),
        "theiler": st.number_input(
            "Theiler window (steps)",
            0,
            2_000,
            None,
            placeholder="One delay",
            help="Moments this close in time are not counted as neighbours.",
            **session.kept("dynamics_theiler"),
        ),
        "ratio": st.number_input(
            "Ratio",
            1.0,
            100.0,
            neighbors.DEFAULT_RATIO,
            step=1.0,
            format="%g",
            help="A neighbour is false if one more delay puts it this many times further away.",
            **session.kept("dynamics_ratio"),
        ),
        "max_dim": st.number_input(
            "Most delays per component",
            1,
            50,
            neighbors.DEFAULT_MAX_DIM,
            **session.kept("dynamics_max_dim"),
        ),
    }


def _sampling_inputs() -> Settings:
    step = st.selectbox(
        "Step",
        STEPS,
        None,
        format_func=phrases.duration,
        placeholder="From the data",
        help="Rounded to a whole number of this person's sampling intervals.",
        disabled=st.session_state.get(session.key("dynamics_all_fixes"), False),
        **session.kept("dynamics_step"),
    )
    all_fixes = st.toggle(
        "All fixes in order",
        help="As in the paper and TISEAN: each fix is one step, however long it took. Gaps and "
        "uneven sampling can then pass for nonlinearity.",
        **session.kept("dynamics_all_fixes"),
    )
    return {"step": None if all_fixes else step, "all_fixes": all_fixes}


def _test_inputs() -> Settings:
    return {
        "n_surrogates": st.number_input(
            "Surrogates",
            significance.FEWEST_SURROGATES,
            significance.MOST_SURROGATES,
            significance.DEFAULT_SURROGATES,
            step=20,
            help="The smallest possible p is 1 / (surrogates + 1).",
            **session.kept("dynamics_surrogates"),
        ),
        "normal_scores": st.toggle(
            "Test on ranks",
            True,
            help="Each component is rescaled to a bell curve before the test. Off, as in the "
            "paper, a merely skewed spread of positions can pass for nonlinearity.",
            **session.kept("dynamics_scores"),
        ),
    }


def run_study(data: Dataset, user: str, settings: Settings) -> Study:
    return compute(_study, data, user, settings, label="Counting false neighbours")


def _study(data: Dataset, user: str, settings: Settings, progress: Progress) -> Study:
    return study_trace(data.trace(user), **settings, progress=progress)


def _test(data: Dataset, study: Study, settings: Settings, progress: Progress) -> SurrogateTest:
    return study.test(**settings, progress=progress)


def lead(study: Study, test: SurrogateTest | None = None) -> None:
    found, components = study.neighbors, len(study.movement.components)
    delay = phrases.duration(study.delay_time)
    trusted = np.flatnonzero(found.tested >= neighbors.FEWEST_TESTED)
    if found.dimension:
        size = phrases.count(found.dimension * components, "dimension")
        outcome = f"false neighbours fall below 5% in {size}"
    elif len(trusted):
        size = "do not fall below 5%"
        tried = phrases.count((trusted[-1] + 1) * components, "dimension")
        outcome = f"false neighbours {size} in up to {tried}"
    else:
        size = "too few points"
        outcome = f"{size} have a close neighbour to give a dimension"
    verdict = opening = ""
    if test:
        verdict = "shows nonlinearity" if test.rejected else "shows no clear nonlinearity"
        opening = f"The movement of {study.user} {verdict} (p = {test.p_value:.2g}). "
    show.answer(f"{opening}At a delay of {delay}, {outcome}.", verdict, delay, size)


def test_section(data: Dataset, study: Study, settings: Settings) -> SurrogateTest | None:
    try:
        test = compute(_test, data, study, settings, label="Comparing with surrogates")
    except InsufficientData as lack:
        show.missing(str(lack))
        return None
    color = theme.person_color(data, study.user)
    left, right = st.columns(2, gap="large")
    with left:
        ranks = " Here all are compared on their ranks." if settings["normal_scores"] else ""
        show.heading(
            "Against linear surrogates",
            f"A surrogate reorders the positions at random but keeps their linear correlations and "
            f"gaps. {_FALSE_NEIGHBOURS}{ranks}",
        )
        show.chart(plots.band_figure(study, test, color))
    with right:
        show.heading(
            "Significance",
            "Σ is how far the trace lies from the surrogates' mean. Over many dimensions it often "
            "crosses 1.96 by luck, so the verdict ranks its peak among the surrogates' own peaks.",
        )
        show.chart(plots.significance_figure(study, test, color))
    show.note(_MEANING[test.rejected])
    return test


def embedding_section(data: Dataset, study: Study) -> None:
    color = theme.person_color(data, study.user)
    show.heading("Delay", "How much a position still tells about the one a lag later.")
    show.chart(plots.delay_figure(study, color))
    show.note(_delay_origin(study))
    show.heading("Dimension", f"{_FALSE_NEIGHBOURS} The dimension is the first under 5%.")
    show.chart(plots.neighbors_figure(study, color))


def portrait_section(study: Study) -> None:
    show.heading("Delay portrait", "Each dot is a moment. Drag to rotate.")
    component = st.segmented_control(
        "Component in the portrait",
        study.movement.components,
        default=study.movement.components[0],
        required=True,
        format_func=str.capitalize,
        label_visibility="collapsed",
    )
    show.chart(plots.portrait_figure(study, component))


def _delay_origin(study: Study) -> str:
    suggested, used = study.delay, study.neighbors.embedding.delay
    steps = phrases.count(suggested.steps, "step")
    rule = f"{RULES[suggested.rule]}: {steps} of {phrases.duration(study.movement.step)}"
    lack = "" if suggested.rule == "minimum" else "The curve has no clear minimum. "
    if used != suggested.steps:
        return f"{lack}You set the delay. The default is {rule}."
    return f"{lack}The delay is {rule}."


def series_section(data: Dataset, study: Study, test: SurrogateTest | None) -> None:
    movement = study.movement
    left, right = st.columns(2, gap="large") if test else (st.container(), st.empty())
    with left:
        show.heading("The series", "Distance from this person's median position.")
        color = theme.person_color(data, study.user)
        show.chart(plots.series_figure(movement, movement.values, color))
    if test:
        with right:
            show.heading("A surrogate", "The same values, as a linear process might order them.")
            show.chart(plots.series_figure(movement, test.example, theme.GREY))
    show.note(
        f"{len(movement.ticks):,} real fixes, typically {phrases.duration(movement.step)} apart, "
        f"taken as {phrases.count(movement.stretches, 'unbroken stretch', 'unbroken stretches')}. "
        "No position is held or interpolated."
    )
    show.download(lambda: _curves(study, test), f"dynamics_{study.user}", "These curves")


def _curves(study: Study, test: SurrogateTest | None) -> pd.DataFrame:
    delays = np.arange(1, study.neighbors.embedding.max_dim + 1)
    columns = {
        "delays": delays,
        "dimensions": delays * len(study.movement.components),
        "false_fraction": study.neighbors.fraction,
        "tested": study.neighbors.tested,
    }
    if test:
        columns |= {
            "test_fraction": test.fraction,
            "surrogate_mean": test.surrogate_fractions.mean(axis=0),
            "sigma": test.sigma,
        }
    return pd.DataFrame(columns)

"""The sections of the Dynamics page."""

import numpy as np
import streamlit as st

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.dynamics import dimension
from mobviz.dynamics.delay import RULES
from mobviz.dynamics.study import DynamicsStudy, study_dynamics
from mobviz.dynamics.surrogates import SurrogateTest
from mobviz.plots import dynamics as plots
from mobviz.plots import theme
from mobviz.runtime.parallel import Progress
from mobviz.ui import show, snippet
from mobviz.ui.compute import compute
from mobviz.ui.dynamics.inputs import USUAL_STUDY, USUAL_TEST, Settings

_CURVE_COLUMNS = {
    "delays": "Delays",
    "dimensions": "Dimensions",
    "false_fraction": st.column_config.NumberColumn("False neighbours", format="percent"),
    "tested": st.column_config.NumberColumn("Points tested", format="%,d"),
    "test_fraction": st.column_config.NumberColumn("False, in the test", format="percent"),
    "surrogate_mean": st.column_config.NumberColumn("False, in surrogates", format="percent"),
    "sigma": st.column_config.NumberColumn("Σ", format="%.2f"),
}
_FALSE_NEIGHBOURS = (
    "Two moments are neighbours when the positions at them, and at a few delays after them, are "
    "alike. They are false neighbours when one more delay pulls them apart."
)
MEANING = {
    True: "A rejection means that linear correlations and the spread of positions do not explain "
    "this trace. It does not prove determinism or chaos: stopping and going, a daily timetable or "
    "a change of habits is enough to cause one.",
    False: "No rejection does not prove the movement linear: the trace may be too short or noisy "
    "to tell. Nor would a rejection prove determinism.",
}


def run_study(data: Dataset, user: str, settings: Settings) -> DynamicsStudy:
    return compute(study_of, data, user, settings, label="Counting false neighbours")


def study_of(
    data: Dataset, user: str, settings: Settings, progress: Progress | None = None
) -> DynamicsStudy:
    return study_dynamics(data, user, **settings, progress=progress)


def surrogates_for(
    data: Dataset, study: DynamicsStudy, settings: Settings, progress: Progress | None = None
) -> SurrogateTest:
    return study.test(**settings, progress=progress)


def lead(study: DynamicsStudy, test: SurrogateTest | None = None) -> None:
    show.answer(*in_words(study, test))


def in_words(study: DynamicsStudy, test: SurrogateTest | None) -> list[str]:
    """The sentence, then the phrases that it stresses."""
    found, components = study.neighbors, len(study.movement.components)
    delay = phrases.duration(study.delay_time)
    trusted = np.flatnonzero(found.tested >= dimension.FEWEST_TESTED)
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
    return [f"{opening}At a delay of {delay}, {outcome}.", verdict, delay, size]


def test_section(data: Dataset, study: DynamicsStudy, settings: Settings) -> SurrogateTest | None:
    try:
        test = compute(surrogates_for, data, study, settings, label="Comparing with surrogates")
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
        show.chart(plots.band_figure(study, test, color), key="band")
    with right:
        show.heading(
            "Significance",
            "Σ is how far the trace lies from the surrogates' mean. Over many dimensions it often "
            "crosses 1.96 by luck, so the verdict ranks its peak among the surrogates' own peaks.",
        )
        show.chart(plots.significance_figure(study, test, color), key="significance")
    show.note(MEANING[test.rejected])
    if np.isfinite(test.sigma).sum() == 1:
        show.note("Only one dimension had enough points to compare, so the evidence is thin.")
    return test


def embedding_section(data: Dataset, study: DynamicsStudy) -> None:
    color = theme.person_color(data, study.user)
    left, right = st.columns(2, gap="large")
    with left:
        show.heading("Delay", "How much a position still tells about the one a lag later.")
        show.chart(plots.delay_figure(study, color), key="delay")
    with right:
        show.heading("Dimension", f"{_FALSE_NEIGHBOURS} The dimension is the first under 5%.")
        show.chart(plots.neighbors_figure(study, color), key="dimension")
    show.note(f"{delay_origin(study)} {sampling_in_words(study)}")


@st.fragment
def detail_section(data: Dataset, study: DynamicsStudy, test: SurrogateTest | None) -> None:
    """Only the open tab is drawn: a 3D scene, above all, holds up the browser."""
    titles = ["The series", "Delay portrait", "The curves as a table"]
    series, portrait, table = st.tabs(titles, key="dynamics_tab", on_change="rerun")
    if series.open:
        with series:
            _series(data, study, test)
    if portrait.open:
        with portrait:
            _portrait(study)
    if table.open:
        with table:
            show.table(study.curves(test), name="dynamics_curves", column_config=_CURVE_COLUMNS)


def _portrait(study: DynamicsStudy) -> None:
    show.note(
        "Each dot is a moment: a component now, and one and two delays later. Drag to rotate."
    )
    component = st.segmented_control(
        "Component in the portrait",
        study.movement.components,
        default=study.movement.components[0],
        required=True,
        format_func=str.capitalize,
        label_visibility="collapsed",
    )
    show.chart(plots.portrait_figure(study, component))


def delay_origin(study: DynamicsStudy) -> str:
    suggested, used = study.delay, study.neighbors.parameters.delay
    steps = phrases.count(suggested.steps, "step")
    rule = f"{RULES[suggested.rule]}: {steps} of {phrases.duration(study.movement.step)}"
    lack = "" if suggested.rule == "minimum" else "The curve has no clear minimum. "
    if used != suggested.steps:
        return f"{lack}You set the delay. The default is {rule}."
    return f"{lack}The delay is {rule}."


def sampling_in_words(study: DynamicsStudy) -> str:
    movement = study.movement
    return (
        f"The series is {len(movement.ticks):,} real fixes, typically "
        f"{phrases.duration(movement.step)} apart, in "
        f"{phrases.count(movement.stretches, 'unbroken stretch', 'unbroken stretches')}. "
        "No position is held or interpolated."
    )


def _series(data: Dataset, study: DynamicsStudy, test: SurrogateTest | None) -> None:
    movement, color = study.movement, theme.person_color(data, study.user)
    left, right = st.columns(2, gap="large") if test else (st.container(), st.empty())
    with left:
        show.note(f"{study.user}, as distances from their median position.")
        show.chart(plots.series_figure(movement, movement.values, color), key="series")
    if test:
        with right:
            show.note("A surrogate: the same values, as a linear process might order them.")
            show.chart(plots.series_figure(movement, test.example, theme.GREY), key="surrogate")


def python(study: DynamicsStudy, settings: Settings, testing: Settings | None) -> None:
    """`testing` is None where the series is too short for the test."""
    lines = [
        f"study = mobviz.study_dynamics(data, {_arguments(settings, USUAL_STUDY, study.user)})",
        'print(f"Fixes: {len(study.movement.values):,}")',
        'print(f"Suggested delay in steps: {study.delay.steps:,}")',
        "curves = study.curves()  # false neighbours in each dimension",
    ]
    if testing is not None:
        lines += [
            f"test = study.test({_arguments(testing, USUAL_TEST)})",
            'print(f"p: {test.p_value:.2g}")',
        ]
    snippet.python("\n".join(lines))


def _arguments(settings: Settings, usual: Settings, *first: str) -> str:
    changed = {name: value for name, value in settings.items() if value != usual[name]}
    return snippet.arguments(*first, **changed)

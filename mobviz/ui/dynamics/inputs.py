"""The Dynamics page's controls."""

from typing import Any

import streamlit as st

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.core.grid import STEPS
from mobviz.dynamics import dimension, surrogates
from mobviz.dynamics.sampling import DEFAULT_COMPONENTS, components_of
from mobviz.ui import selection, session

Settings = dict[str, Any]

USUAL_STUDY: Settings = {
    "components": DEFAULT_COMPONENTS,
    "step": None,
    "all_fixes": False,
    "delay": None,
    "theiler": None,
    "ratio": dimension.DEFAULT_RATIO,
    "max_dim": dimension.DEFAULT_MAX_DIM,
}
USUAL_TEST: Settings = {"n_surrogates": surrogates.DEFAULT_SURROGATES, "normal_scores": True}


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
            **session.linked("components"),
        )
        with st.popover("Settings", icon=":material/tune:"):
            left, right = st.columns(2, gap="medium")
            with left:
                embedding = _embedding_inputs()
            with right:
                sampling, testing = _sampling_inputs(), _test_inputs()
    settings = {"components": tuple(components), **sampling, **embedding}
    session.workspace().settings["Dynamics"] = settings, testing
    return user, settings, testing


def _embedding_inputs() -> Settings:
    return {
        "delay": st.number_input(
            "Delay (steps)",
            1,
            2_000,
            None,
            placeholder="From the data",
            **session.linked("delay"),
        ),
        "theiler": st.number_input(
            "Theiler window (steps)",
            0,
            2_000,
            None,
            placeholder="One delay",
            help="Moments this close in time are not counted as neighbours.",
            **session.linked("theiler"),
        ),
        "ratio": st.number_input(
            "Ratio",
            1.0,
            100.0,
            dimension.DEFAULT_RATIO,
            step=1.0,
            format="%g",
            help="A neighbour is false if one more delay puts it this many times further away.",
            **session.linked("fnn_ratio"),
        ),
        "max_dim": st.number_input(
            "Most delays per component",
            1,
            50,
            dimension.DEFAULT_MAX_DIM,
            **session.linked("max_dim"),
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
        disabled=st.session_state.get(session.key("all_fixes"), False),
        **session.linked("dynamics_step"),
    )
    all_fixes = st.toggle(
        "All fixes in order",
        help="As in the paper and TISEAN: each fix is one step, however long it took. Gaps and "
        "uneven sampling can then pass for nonlinearity.",
        **session.linked("all_fixes"),
    )
    return {"step": None if all_fixes else step, "all_fixes": all_fixes}


def _test_inputs() -> Settings:
    return {
        "n_surrogates": st.number_input(
            "Surrogates",
            surrogates.FEWEST_SURROGATES,
            surrogates.MOST_SURROGATES,
            surrogates.DEFAULT_SURROGATES,
            step=20,
            help="The smallest possible p is 1 / (surrogates + 1).",
            **session.linked("n_surrogates"),
        ),
        "normal_scores": st.toggle(
            "Test on ranks",
            True,
            help="Off, as in De Domenico et al., a random walk or a merely skewed spread of "
            "positions can pass for nonlinearity.",
            **session.linked("on_ranks"),
        ),
    }

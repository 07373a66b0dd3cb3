"""A population's results on a page, drawn from its tables alone."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from mobviz.core import phrases
from mobviz.plots import population_dynamics, population_forecasts
from mobviz.plots.population_forecasts import MODEL_NAMES
from mobviz.plots.population_people import MOST_LINES
from mobviz.population import Population
from mobviz.population.comparison import Comparison
from mobviz.ui import show
from mobviz.ui.population.lead import lead
from mobviz.ui.population.tables import models_table, people_table

OnPerson = Callable[[str, str | None, str], None]
"""Told, from a callback, who was clicked, their high-MI partner, and the page that has more."""

_CUMULATIVE = (
    "Fig. 8 of De Domenico et al. (2013). A higher curve is better. Left of the dashed line, the "
    "paper calls a forecast satisfactory."
)
_SYMBOLS = (
    "e(t) is the root mean square error of a forecast up to t, and σ the standard deviation "
    "of the person's earlier positions."
)
_MODELS = {
    "single": "is the paper's predictor on a person's own past",
    "high_mi": "adds the partner who shares most mutual information (MI) with them",
    "low_mi": "adds a random partner from outside their top 5%",
    "stay": "repeats the last position",
    "auto": "learns which of the person's own past moments resemble the present",
}


def draw(
    population: Population, on_person: OnPerson | None = None, *, among: int | None = None
) -> None:
    """The lead, figures and tables. `among`: how many these people are a random sample of."""
    comparison = population.comparison if len(population.scores) else None
    lead(population, comparison, among)
    clickable = partial(_clickable, population, on_person)
    with st.container():
        if comparison:
            _forecasts(population, comparison, clickable)
        elif len(population.backtests):
            show.missing(f"No forecast could be tested. {population.backtests['reason'].iloc[0]}")
    with st.container():
        if len(population.curves):
            _dynamics(population, clickable)
        elif len(population.dynamics):
            show.missing(f"No dynamics could be studied. {population.dynamics['reason'].iloc[0]}")
    people_table(population)


Clickable = Callable[[go.Figure, str, str], None]


def _forecasts(population: Population, comparison: Comparison, clickable: Clickable) -> None:
    horizons = comparison.horizons
    for horizon, column in zip(horizons, st.columns(len(horizons), gap="large"), strict=True):
        with column:
            show.heading(f"Error after {phrases.duration(horizon)}", _CUMULATIVE)
            show.chart(population_forecasts.cumulative_figure(comparison, horizon))
    show.note(_key_to_models(comparison, len(population.backtests)))
    left, right = st.columns(2, gap="large")
    with left:
        show.heading(
            "How long forecasts hold",
            "The paper's Fig. 9: the share of forecasts with e(t) below σ, as a mean over "
            "individuals. Bands are 90% confidence intervals of that mean.",
        )
        show.chart(population_forecasts.share_figure(comparison))
    with right:
        show.heading(
            f"Each individual at {phrases.duration(horizons[-1])}",
            "Below 1, a model beats staying put. Click a line to open that individual.",
        )
        clickable(population_forecasts.against_stay_figure(comparison), "errors", "Forecast")
    models_table(comparison)


def _key_to_models(comparison: Comparison, studied: int) -> str:
    models = [model for model in _MODELS if model in comparison.errors_m]
    text = "; ".join(f"{MODEL_NAMES[model]} {_MODELS[model]}" for model in models)
    text += ". All forecast from the same moments, late in each trace. " + _SYMBOLS
    if left_out := studied - len(comparison.errors_m):
        text += f" Left out: {phrases.people(left_out)}; the table of individuals says why."
    return text


def _dynamics(population: Population, clickable: Clickable) -> None:
    dynamics, curves = population.dynamics, population.curves
    delays, neighbors, significance = st.columns(3, gap="medium")
    with delays:
        show.heading(
            "Delay",
            "The paper's Fig. 4: the lag at which a coordinate's mutual information with its own "
            "past has its first minimum or, without one, levels off.",
        )
        show.chart(population_dynamics.delays_figure(dynamics))
    with neighbors:
        show.heading(
            "False neighbours",
            "The paper's Fig. 5, left: the share of alike moments that one more delay pulls "
            "apart. A curve ends where fewer than 100 points have a close neighbour.",
        )
        clickable(population_dynamics.neighbors_figure(curves), "neighbors", "Dynamics")
    with significance:
        show.heading(
            "Significance",
            "The paper's Fig. 5, right: how far each trace lies from its linear surrogates. A "
            "curve often crosses 1.96 by luck, so nonlinearity is judged by one test per person.",
        )
        clickable(population_dynamics.significance_figure(curves), "significance", "Dynamics")
    found = dynamics.dropna(subset="delay")
    drawn = f" Curves are drawn for the first {MOST_LINES}." * (len(found) > MOST_LINES)
    show.note(
        f"The median delay is {phrases.duration(found['delay'].median())}. False neighbours fall "
        f"below 5% for {found['dimensions'].count():,} of {len(found):,}.{drawn}"
    )


def _clickable(
    population: Population, on_person: OnPerson | None, figure: go.Figure, name: str, page: str
) -> None:
    if on_person is None:
        show.chart(figure, key=f"population_{name}")
        return

    def clicked() -> None:
        for point in st.session_state[f"population_{name}"].selection.points[:1]:
            if user := point.get("customdata"):
                partner = population.backtests.set_index("user")["high_partner"].get(user)
                on_person(user, partner if pd.notna(partner) else None, page)

    show.chart(figure, key=f"population_{name}", on_select=clicked, selection_mode="points")

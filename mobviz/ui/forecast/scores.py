"""The Forecast page's scores over the whole test period. Only the open tab is computed."""

from datetime import timedelta
from typing import Any

import pandas as pd
import streamlit as st

from mobviz.core.dataset import Dataset
from mobviz.forecasting.experiment import Experiment, ModelRuns, ModelSpec
from mobviz.forecasting.horizons import ladder
from mobviz.forecasting.models import learners
from mobviz.plots.forecast_scores import horizon_figure
from mobviz.plots.forecast_style import color_of, name_of
from mobviz.runtime.parallel import Progress
from mobviz.ui import show
from mobviz.ui.compute import compute
from mobviz.ui.forecast.gaps import gaps_section
from mobviz.ui.forecast.inputs import Question
from mobviz.ui.forecast.verdict import entries_of


def _number(title: str, form: str, explanation: str | None = None) -> Any:
    return st.column_config.NumberColumn(title, format=form, help=explanation)


_RMS = "Root mean square error, the paper's Eq. 5."
_COLUMNS = {
    "name": "Model",
    "ratio": _number("Ratio to stay-put", "%.2f", "Of mean errors. Below 1 is better."),
    "mean_m": _number("Mean (m)", "%,.0f"),
    "median_m": _number("Median (m)", "%,.0f"),
    "north_m": _number("North (m)", "%,.0f", _RMS),
    "east_m": _number("East (m)", "%,.0f", _RMS),
    "lat_deg": _number("Latitude (°)", "%.5f", _RMS),
    "lon_deg": _number("Longitude (°)", "%.5f", _RMS),
    "position_deg": _number("Position (°)", "%.5f", "Both together, as in the paper's Table 1."),
    "alt_m": _number("Altitude (m)", "%,.1f", _RMS),
    "radius_m": _number("Region (m)", "%,.0f", "The median radius of the 80% region."),
    "coverage": _number("In region", "%.0f%%", "Outcomes inside the 80% region."),
    "answered": _number(
        "Answered", "%.0f%%", "Origins with a forecast. The rest count as stay-put."
    ),
}
_ON_REQUEST = ["lat_deg", "lon_deg", "position_deg", "alt_m"]


@st.fragment
def scores_section(data: Dataset, question: Question, experiment: Experiment) -> None:
    titles = ["Errors over the test period", "Error against horizon", "Gap filling"]
    table, by_horizon, gaps = st.tabs(titles, key="forecast_tab", on_change="rerun")
    if table.open:
        with table:
            _error_table(data, experiment)
    if by_horizon.open:
        with by_horizon:
            _horizons(data, question, experiment)
    if gaps.open:
        with gaps:
            gaps_section(data, experiment)


def named_scores(experiment: Experiment, entries: ModelRuns) -> pd.DataFrame:
    rows = experiment.scores()
    rows.insert(0, "name", [name_of(experiment, spec) for spec in entries])
    return rows


def _error_table(data: Dataset, experiment: Experiment) -> None:
    control = (
        f" The control, {experiment.design.control}, is not among the top partners: "
        "a gain that it shares is not due to the tie."
    )
    show.note("Every model answers the same origins." + control * bool(experiment.design.control))
    specs = experiment.specs(*learners())
    entries = compute(entries_of, data, experiment, specs, label="Scoring the other models")
    rows = named_scores(experiment, entries)
    slot = st.container()
    with st.container(horizontal=True, vertical_alignment="center"):
        degrees = st.toggle("Degrees and altitude" if "alt_m" in rows else "Degrees")
        show.download(lambda: _all_forecasts(experiment, entries), "forecasts", "Every forecast")
    shown = [name for name in _COLUMNS if name in rows and (degrees or name not in _ON_REQUEST)]
    readable = rows.assign(
        ratio=rows["ratio"].round(2),
        coverage=100 * rows["coverage"],
        answered=100 * rows["answered"],
    )
    with slot:
        show.table(
            readable[shown],
            name="forecast_errors",
            full=rows,
            column_config=_COLUMNS,
            height="content",
        )
    with st.expander("What each model chose in training", icon=":material/psychology:"):
        for spec, entry in entries.items():
            show.note(f"{name_of(experiment, spec)}: {entry.model.summary}")


def _all_forecasts(experiment: Experiment, entries: ModelRuns) -> pd.DataFrame:
    tables = {name_of(experiment, spec): entry.forecasts for spec, entry in entries.items()}
    return pd.concat(tables, names=["model"]).reset_index("model")


def _horizons(data: Dataset, question: Question, experiment: Experiment) -> None:
    show.note("A rolling backtest, with every model fitted afresh for each horizon.")
    specs = experiment.specs(question.model)
    horizons = ladder(list(question.horizons), question.horizon)
    scores = compute(_by_horizon, data, experiment, specs, horizons, label="Testing other horizons")
    show.legend({name_of(experiment, spec): color_of(spec) for spec in specs})
    for column, measure in zip(st.columns(2, gap="large"), ("mean_m", "ratio"), strict=True):
        with column:
            show.chart(horizon_figure(experiment, scores, specs, measure), key=f"horizon_{measure}")
    show.download(scores, "errors_by_horizon", "These errors")


def _by_horizon(
    _: Dataset,
    experiment: Experiment,
    specs: list[ModelSpec],
    horizons: list[timedelta],
    progress: Progress,
) -> pd.DataFrame:
    return experiment.errors_by_horizon(specs, horizons, progress)

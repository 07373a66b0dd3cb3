"""The Forecast page's verdict, and its scores over the whole test period."""

from math import isnan
from typing import Any

import pandas as pd
import streamlit as st

from mobviz import phrases
from mobviz.dataset import Dataset
from mobviz.forecasting import comparison
from mobviz.forecasting.auto.partnered import Partnered
from mobviz.forecasting.comparison import STAY, Entrant, Entries, Trial
from mobviz.forecasting.horizons import ladder
from mobviz.forecasting.scores import CONFIDENCE, Verdict
from mobviz.parallel import Progress
from mobviz.plots import forecast_scores as plots
from mobviz.plots.forecast_style import MODEL_NAMES, name_of
from mobviz.ui import selection, show
from mobviz.ui.compute import compute
from mobviz.ui.forecast_inputs import Question


def _number(title: str, form: str, explanation: str | None = None) -> Any:
    return st.column_config.NumberColumn(title, format=form, help=explanation)


_JITTER_M = 20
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


def first_results(data: Dataset, question: Question) -> tuple[Trial, Entries]:
    """What the verdict and the map need. The other entrants follow further down the page."""
    q = question
    trial = compute(
        comparison.plan_trial,
        data,
        q.user,
        q.horizon,
        q.partners,
        live=q.live,
        step=q.step,
        embedding=q.embedding,
    )
    entrants = [each for each in trial.entrants(q.model) if each.company != "control"]
    return trial, compute(_enter, data, trial, entrants, label="Learning from the past")


def _enter(_: Dataset, trial: Trial, entrants: list[Entrant], progress: Progress) -> Entries:
    return comparison.enter(trial, entrants, progress)


def lead(question: Question, trial: Trial, entries: Entries) -> None:
    single = entries[Entrant(question.model)]
    miss = phrases.distance(single.forecasts["error_m"].mean())
    against, caveat = _against_staying(comparison.verdict(trial, entries[STAY], single))
    alone = " alone" if question.partners else ""
    sentence = (
        f"{phrases.duration(question.horizon)} ahead, the forecast{alone} misses {question.user} "
        f"by {miss} on average, {against} assuming they stay put{caveat}."
    )
    if single.forecasts["stay_error_m"].mean() < _JITTER_M:
        sentence += " They barely move in the test period, so this is mostly position noise."
    emphasis = [miss, against]
    if question.partners:
        combined = entries[Entrant(question.model, "combined")]
        verdict = comparison.verdict(trial, single, combined)
        names = " and ".join(question.partners)
        source = f"Gap filling from {names}" if question.live else f"Adding the past of {names}"
        outcome = verdict.outcome.replace("no clear", "makes no clear")
        unused = isinstance(combined.model, Partnered) and not combined.model.uses_partners
        detail = "it did not pay off in training, so is left out" if unused else _change(verdict)
        if verdict.outcome != "no clear difference":
            detail += f", to {phrases.distance(combined.forecasts['error_m'].mean())}"
        sentence += f" {source} {outcome}: {detail}."
        emphasis.append(outcome)
    show.answer(sentence, *emphasis)
    show.note(_circumstances(question, trial))


def _against_staying(verdict: Verdict) -> tuple[str, str]:
    """How the error compares, and how far that can be trusted."""
    if abs(verdict.change) < 0.005:
        return "the same as", ""
    against = f"{abs(verdict.change):.0%} {'less' if verdict.change < 0 else 'more'} than"
    if isnan(verdict.low):
        return against, " (from too short a test period to judge)"
    return against, " (which could be chance)" if verdict.outcome == "no clear difference" else ""


def _change(verdict: Verdict) -> str:
    if isnan(verdict.change):
        return "the forecast alone has no error"
    if isnan(verdict.low):
        return f"error {_signed(verdict.change)}, from too short a test period for an interval"
    return (
        f"error {_signed(verdict.change)} "
        f"({CONFIDENCE:.0%} interval {_signed(verdict.low)} to {_signed(verdict.high)})"
    )


def _signed(change: float) -> str:
    return f"{change:+.{1 if abs(change) < 0.1 else 0}%}".replace("-", "−")


def _circumstances(question: Question, trial: Trial) -> str:
    first, last = trial.task.times(trial.origins[[0, -1]])
    text = (
        f"{MODEL_NAMES[question.model]}, scored on {phrases.count(len(trial.origins), 'origin')} "
        f"from {first:%d %b %Y %H:%M} to {last:%d %b %Y %H:%M} and fitted on the time before."
    )
    ranks = trial.ranking.get("rank", {})
    for partner in question.partners:
        text += (
            f" {partner} ranks {ranks[partner]} of {len(ranks)} by excess mutual information "
            "in training."
            if partner in ranks
            else f" {partner} has too little overlap in training to be ranked."
        )
    if question.partners and not selection.partner() and ranks.get(question.partners[0], 1) > 1:
        text += " Those ranked higher were tracked for too little of the test period."
    if not question.partners:
        text += " There is no partner: nobody distinct was tracked alongside for long enough."
    return text


def table_section(data: Dataset, trial: Trial) -> None:
    show.heading(
        "Errors over the test period",
        "Every model answers the same origins. The control is a partner with low mutual "
        "information: a gain that it shares is not due to the tie.",
    )
    entrants = trial.entrants("nonlinear", "auto")
    entries = compute(_enter, data, trial, entrants, label="Scoring the other models")
    _error_table(trial, entries)
    with st.expander("What each model chose in training", icon=":material/psychology:"):
        for entrant, entry in entries.items():
            show.note(f"{name_of(trial, entrant)}: {entry.model.summary}")


@st.fragment
def _error_table(trial: Trial, entries: Entries) -> None:
    rows = comparison.error_table(entries)
    rows.insert(0, "name", [name_of(trial, entrant) for entrant in entries])
    slot = st.container()
    with st.container(horizontal=True, vertical_alignment="center"):
        degrees = st.toggle("Degrees and altitude" if "alt_m" in rows else "Degrees")
        show.download(rows, "forecast_errors", "This table")
        show.download(lambda: _all_forecasts(trial, entries), "forecasts", "Every forecast")
    shown = [name for name in _COLUMNS if name in rows and (degrees or name not in _ON_REQUEST)]
    with slot:
        in_percent = rows.assign(coverage=100 * rows["coverage"], answered=100 * rows["answered"])
        show.table(in_percent[shown], column_config=_COLUMNS, height="content")


def _all_forecasts(trial: Trial, entries: Entries) -> pd.DataFrame:
    tables = {name_of(trial, entrant): entry.forecasts for entrant, entry in entries.items()}
    return pd.concat(tables, names=["model"]).reset_index("model")


def horizon_section(data: Dataset, question: Question, trial: Trial) -> None:
    show.heading("Error against horizon", "A rolling backtest, fitted afresh for each horizon.")
    entrants = trial.entrants(question.model)
    horizons = ladder(list(question.horizons), question.horizon)
    scores = compute(_by_horizon, data, trial, entrants, horizons, label="Testing other horizons")
    left, right = st.columns(2, gap="large")
    with left:
        show.chart(plots.horizon_figure(trial, scores, entrants, "mean_m"))
    with right:
        show.chart(plots.horizon_figure(trial, scores, entrants, "ratio"))


def _by_horizon(
    _: Dataset, trial: Trial, entrants: list[Entrant], horizons: list, progress: Progress
) -> pd.DataFrame:
    return comparison.error_by_horizon(trial, entrants, horizons, progress)

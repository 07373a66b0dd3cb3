"""A population's results, from its tables alone: the Population and Results pages share them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from mobviz.core import phrases
from mobviz.forecasting.models import MODELS
from mobviz.plots import population as plots
from mobviz.plots.population import MODEL_NAMES, MOST_LINES, Groups
from mobviz.population import Population
from mobviz.population.comparison import Comparison
from mobviz.views import sections as s
from mobviz.views.population.answer import answer

Opener = Callable[[str, str | None, str], s.Change]
"""Told who was clicked, their partner, and the page that has more on them."""

INDIVIDUALS = "Every individual, and the tables behind the figures"
RATIO = "Median ratio to stay-put"

_PARTNER = "adds the past of the best-ranked partner who could be tested"
_CONTROL = "adds that of someone drawn from outside the individual's top 5%"
_ABOUT = {
    "single": MODELS["nonlinear"].help,
    "high_mi": f"{_PARTNER} (High MI in that paper)",
    "low_mi": f"{_CONTROL} (Low MI)",
    "stay": MODELS["stay"].help,
    "auto": f"{MODELS['auto'].help}, without the others' past that Auto also draws on",
}
_DOWNLOADS = {
    "ratios": "Error of each forecast",
    "scores": "Scores by time ahead",
    "curves": "Curves by dimension",
}


def sections(
    population: Population,
    *,
    among: int | None = None,
    groups: Groups | None = None,
    opens: Opener | None = None,
) -> s.Sections:
    """The answer and figures. `among`: how many these individuals are a random sample of."""
    partners = population.backtests.set_index("user")["high_partner"].dropna()
    of = phrases.people(len(population.users))

    def opening(page: str) -> Callable[[Any], s.Change] | None:
        def clicked(point: Any) -> s.Change:
            user = point.get("customdata")
            return opens(user, partners.get(user), page) if opens and user else None

        return clicked if opens else None

    yield answer(population, among)
    if len(population.scores):
        yield from _forecasts(population, groups, opening("forecast"))
    elif len(population.backtests):
        yield s.Missing(f"No forecast could be tested. {population.backtests['reason'].iloc[0]}")
    if len(population.curves):
        yield from _dynamics(population, groups, opening("dynamics"), of)
    elif len(population.dynamics):
        yield s.Missing(f"No dynamics could be studied. {population.dynamics['reason'].iloc[0]}")


def models_table(comparison: Comparison, whose: str) -> s.Sections:
    found, moved = comparison.at_horizon(), len(comparison.against_stay)
    ahead = phrases.duration(comparison.horizons[-1])
    name = f"Forecasts {ahead} ahead for {whose}"
    bands = [f"{row.low:.1%} to {row.high:.1%}" for row in found.itertuples()]
    rows = found.assign(
        name=found.index.map(MODEL_NAMES),
        band=pd.Series(bands, found.index).where(found["low"].notna()),
        beats=found["beats_stay"].map(lambda count: f"{count:,} of {moved:,}").drop("stay"),
    )
    made = "Where a gap leaves a model without a forecast, it is scored as staying put."
    columns: dict[str, s.Column | str] = {
        "name": "Model",
        "within": s.Column("Error below σ", ".1%"),
        "band": s.Column("90% interval", help="Student's, of the mean between individuals."),
        "ratio_to_stay": s.Column(RATIO, ".2f"),
        "beats": "Beats stay-put for",
        "answered": s.Column("Answered", ".0%", made),
    }
    if len(comparison.errors_m) == 1:
        del columns["band"], columns["beats"]
    yield s.Heading(name)
    yield s.Note("Fitted on the earlier part of each trace, and scored on a later test period.")
    yield s.Table(rows, name, columns, full=_in_hours(found.reset_index()))


def individuals(population: Population, source: str) -> s.Sections:
    """For an expander called `INDIVIDUALS`. `source` names the data."""
    rows = population.dynamics.merge(
        population.backtests, "outer", "user", suffixes=("", "_untested")
    )
    if len(population.scores):
        ratios = population.comparison.against_stay.drop(columns="stay")
        rows = rows.join(ratios.rename(columns="{}_to_stay".format), "user")
    reasons = zip(rows.pop("reason"), rows.pop("reason_untested"), strict=True)
    lacks = [" ".join(dict.fromkeys(filter(pd.notna, both))) or None for both in reasons]
    columns: dict[str, s.Column | str] = {
        "user": "Individual",
        "delay_h": s.Column("Delay (h)", ".1f"),
        "dimensions": s.Column("Dimensions", ".0f", "The first with under 5% false neighbours."),
        "p_value": s.Column("p, linear", ".3f", "At most 0.05 shows nonlinearity."),
        "high_partner": s.Column("Partner", help="The best ranked who could be tested."),
        "low_partner": "Control",
        "sigma_m": s.Column("Spread σ (m)", ",.0f"),
        **{
            f"{model}_to_stay": s.Column(name, ".2f", "Mean error as a ratio to stay-put.")
            for model, name in MODEL_NAMES.items()
        },
        "reason": "What is lacking",
    }
    rows = _in_hours(rows).assign(reason=pd.array(lacks, "str"))
    yield s.Table(rows, f"Individuals studied in {source}", columns)
    for name, label in _DOWNLOADS.items():
        yield s.Download(
            label, f"{label} in {source}", partial(_in_hours, getattr(population, name))
        )


def _forecasts(population: Population, groups: Groups | None, on_click: Any) -> s.Sections:
    comparison = population.comparison
    of = phrases.people(len(comparison.errors_m))
    cumulative = (
        s.Figure(
            plots.cumulative_figure(comparison, horizon),
            f"Error after {phrases.duration(horizon)}",
            "Fig. 8 of De Domenico et al. A higher curve is better. Left of the dashed line, they "
            "call a forecast satisfactory.",
            of=of,
        )
        for horizon in comparison.horizons
    )
    yield s.Columns([[each] for each in cumulative])
    yield _key_to_models(comparison, len(population.backtests))
    lasting = s.Figure(
        plots.share_figure(comparison),
        "How long forecasts hold",
        "Fig. 9 of De Domenico et al.: the share of forecasts with e(t) below σ, as a mean over "
        "individuals. Bands are 90% confidence intervals of that mean.",
        of=of,
    )
    each = s.Figure(
        plots.against_stay_figure(comparison, groups),
        f"Each individual at {phrases.duration(comparison.horizons[-1])}",
        "Below 1, a model beats staying put.",
        of=of,
        on_click=on_click,
    )
    yield s.Columns([[lasting], [each]])
    yield from models_table(comparison, of)


def _key_to_models(comparison: Comparison, studied: int) -> s.Note:
    models = [model for model in _ABOUT if model in comparison.errors_m]
    text = " ".join(f"{MODEL_NAMES[model]} {_ABOUT[model]}." for model in models)
    text += (
        " All forecast from the same origins. e(t) is the root mean square error of a forecast up "
        "to t, and σ the standard deviation of the individual's earlier positions."
    )
    if left_out := studied - len(comparison.errors_m):
        text += f" Left out: {phrases.people(left_out)}; the table of individuals says why."
    return s.Note(text)


def _dynamics(population: Population, groups: Groups | None, on_click: Any, of: str) -> s.Sections:
    dynamics, curves = population.dynamics, population.curves
    delays = s.Figure(
        plots.delays_figure(dynamics),
        "Delay",
        "Fig. 4 of De Domenico et al.: the lag at which a coordinate's mutual information with its "
        "own past has its first minimum or, without one, levels off.",
        of=of,
    )
    neighbors = s.Figure(
        plots.neighbors_figure(curves, groups),
        "False neighbours",
        "Fig. 5 of De Domenico et al., left: the share of alike moments that one more delay pulls "
        "apart. A curve ends where fewer than 100 points have a close neighbour.",
        of=of,
        on_click=on_click,
    )
    significance = s.Figure(
        plots.significance_figure(curves, groups),
        "Significance",
        "Fig. 5 of De Domenico et al., right: how far each trace lies from its linear surrogates. "
        "A curve often crosses 1.96 by luck, so each individual is judged by a single test.",
        of=of,
        on_click=on_click,
    )
    yield s.Columns([[delays], [neighbors], [significance]])
    found = dynamics.dropna(subset="delay")
    drawn = f" Curves are drawn for the first {MOST_LINES}." * (len(found) > MOST_LINES)
    yield s.Note(
        f"The median delay is {phrases.duration(found['delay'].median())}. False neighbours fall "
        f"below 5% for {found['dimensions'].count():,} of {len(found):,}.{drawn}"
    )


def _in_hours(rows: pd.DataFrame) -> pd.DataFrame:
    """With durations as numbers, which a spreadsheet can use."""
    spans = rows.select_dtypes("timedelta").columns
    hours = {name: rows[name] / pd.Timedelta(hours=1) for name in spans}
    return rows.assign(**hours).rename(columns={name: f"{name}_h" for name in spans})

"""A population's results, from its tables alone: the Population and Results pages share them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
from scipy.special import bdtrc

from mobviz.core import phrases
from mobviz.dynamics.surrogates import LEVEL
from mobviz.forecasting.models import MODELS
from mobviz.forecasting.scores import UNCLEAR
from mobviz.plots import population as plots
from mobviz.plots.population import MODEL_NAMES, MOST_LINES, Groups
from mobviz.population.comparison import Comparison
from mobviz.population.results import Population
from mobviz.views import sections as s
from mobviz.views.dynamics.findings import published_caution

RATIO = "Median ratio to stay-put"

_ABOUT = {
    "single": MODELS["nonlinear"].help,
    "high_mi": "adds the past of the best-ranked partner who could be tested (High MI)",
    "low_mi": "adds that of someone drawn from outside the individual's top 5% (Low MI)",
    "stay": MODELS["stay"].help,
    "auto": f"{MODELS['auto'].help}; here it learns from nobody else",
}
_RESERVATIONS = {
    "no better than the control": ", but no more than a control does",
    "no control": ", with no control to check that against",
}
_HELP = {
    "Fig. 8": "Fig. 8 of De Domenico et al. A higher curve is better. Left of the dashed line, "
    "they call a forecast satisfactory.",
    "Fig. 9": "Fig. 9 of De Domenico et al.: the share of forecasts whose error is below σ, the "
    "individual's spread. Bands are 90% confidence intervals of the mean over individuals.",
    "Delay": "Fig. 4 of De Domenico et al.: the lag at which a coordinate's mutual information "
    "with its own past has its first minimum or, without one, levels off.",
    "False neighbours": "Fig. 5 of De Domenico et al., left: the share of alike moments that one "
    "more delay pulls apart. A curve ends where fewer than 100 points have a close neighbour.",
    "Significance": "Fig. 5 of De Domenico et al., right: how far each trace lies from its linear "
    "surrogates. A curve often crosses 1.96 by luck, so each is judged by a single test.",
}
_DOWNLOADS = {
    "ratios": "Error of each forecast",
    "scores": "Scores by time ahead",
    "curves": "Curves by dimension",
}


def sections(
    population: Population,
    among: int,
    as_published: bool,
    groups: Groups | None = None,
    opens: Callable[[str], s.Change] | None = None,
) -> s.Sections:
    """The answer and figures for these individuals, who are a random sample `among` so many.

    A click on someone opens the page that has more on them, or whatever `opens` makes of their id.
    """
    partners = population.backtests.set_index("user")["high_partner"].dropna()

    def clicked(page: str, point: Any) -> s.Change:
        if not (user := point.get("customdata")):
            return None
        return (
            opens(user) if opens else {"page": page, "person": user, "partner": partners.get(user)}
        )

    yield answer(population, among)
    if len(population.scores):
        yield from _forecasts(population, groups, partial(clicked, "forecast"))
    elif len(population.backtests):
        yield s.Missing(f"No forecast could be tested. {population.backtests['reason'].iloc[0]}")
    if len(population.curves):
        yield from _dynamics(population, groups, partial(clicked, "dynamics"))
        yield from published_caution(all_fixes=as_published, normal_scores=not as_published)
    elif len(population.dynamics):
        yield s.Missing(f"No dynamics could be studied. {population.dynamics['reason'].iloc[0]}")


def answer(population: Population, among: int) -> s.Answer:
    studied = len(population.users)
    who = f"Across {phrases.people(studied)}"
    if studied < among:
        who = f"In a random sample of {studied:,} of the {phrases.people(among)}"
    clauses: list[str] = []
    figures = {"Individuals": f"{studied:,}"}
    if len(population.scores):
        clauses, figures_of_models = _forecast_clauses(population.comparison, studied)
        figures |= figures_of_models
    if tested := population.dynamics["p_value"].count():
        rejected = (population.dynamics["p_value"] <= LEVEL).sum()
        figures["Nonlinear movement"] = share = f"{rejected:,} of {tested:,}"
        clauses.append(f"the movement of {share} shows nonlinearity")
        if rejected and bdtrc(rejected - 1, tested, LEVEL) > LEVEL:
            clauses[-1] += ", a count that chance alone could give"
    first, *more = clauses or ["nobody moves enough, for long enough, to study"]
    sentences = [f"{who}, {first}.", *(f"{each[0].upper()}{each[1:]}." for each in more)]
    return s.Answer(" ".join(sentences), figures)


def lasting(comparison: Comparison, whose: str) -> s.Figure:
    figure = plots.share_figure(comparison)
    return s.Figure(figure, "How long forecasts hold", _HELP["Fig. 9"], of=whose)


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


def individuals(population: Population, source: str, is_open: bool) -> s.Expander:
    """`source` names the data."""
    title = "Every individual, and the tables behind the figures"
    return s.Expander("individuals", title, _tables(population, source), is_open)


def _tables(population: Population, source: str) -> s.Sections:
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
        content = partial(_in_hours, getattr(population, name))
        yield s.Download(label, f"{label} in {source}", content)


def _forecast_clauses(comparison: Comparison, studied: int) -> tuple[list[str], dict[str, str]]:
    """What the answer says of the models, and the figures in that."""
    ahead, ratios = phrases.duration(comparison.horizons[-1]), comparison.against_stay
    if ratios.empty:
        return [f"nobody moves within {ahead} in the test period"], {}
    figures = {MODEL_NAMES[each]: f"{ratios[each].median():.2f}" for each in ("auto", "single")}
    auto, single = figures
    text = (
        f"{auto} typically has {figures[auto]} times the error of staying put when forecasting "
        f"{ahead} ahead, and {single} {figures[single]} times"
    )
    if len(ratios) < studied:
        text += f" (for the {len(ratios):,} who could be compared)"
    if not (verdict := comparison.partner_verdict()):
        return [text], figures
    if verdict == UNCLEAR:
        effect, ending = "makes no clear difference", f" to {single}"
    else:
        change = comparison.change("single", "high_mi").change
        size = f"{abs(change):.{1 if abs(change) < 0.1 else 0}%}"
        effect = f"{'lowers' if change < 0 else 'raises'} {single}'s error by a median {size}"
        ending = _RESERVATIONS.get(verdict, "")
    return [text, f"a partner {effect}{ending}"], figures | {"Partner": effect}


def _forecasts(population: Population, groups: Groups | None, on_click: Any) -> s.Sections:
    comparison = population.comparison
    of = phrases.people(len(comparison.errors_m))

    def cumulative(lead: pd.Timedelta) -> s.Sections:
        title = f"Error after {phrases.duration(lead)}"
        yield s.Figure(plots.cumulative_figure(comparison, lead), title, _HELP["Fig. 8"], of=of)

    yield s.Columns([cumulative(lead) for lead in comparison.horizons])
    yield from _key_to_models(comparison, len(population.backtests))
    ratios = plots.against_stay_figure(comparison, groups)
    title = f"Each individual at {phrases.duration(comparison.horizons[-1])}"
    each = s.Figure(ratios, title, "Below 1, a model beats staying put.", of=of, on_click=on_click)
    yield s.Columns([[lasting(comparison, of)], [each]])
    yield from models_table(comparison, of)


def _key_to_models(comparison: Comparison, studied: int) -> s.Sections:
    models = [model for model in _ABOUT if model in comparison.errors_m]
    yield s.Note(" ".join(f"{MODEL_NAMES[model]} {_ABOUT[model]}." for model in models))
    text = (
        "All forecast from the same origins. e(t) is the root mean square error of a forecast up "
        "to t, and σ the standard deviation of the individual's earlier positions."
    )
    if left_out := studied - len(comparison.errors_m):
        text += f" Left out: {phrases.people(left_out)}; the table of individuals says why."
    yield s.Note(text)


def _dynamics(population: Population, groups: Groups | None, on_click: Any) -> s.Sections:
    dynamics, of = population.dynamics, phrases.people(len(population.users))
    delays = s.Figure(plots.delays_figure(dynamics), "Delay", _HELP["Delay"], of=of)
    drawing = {
        "False neighbours": plots.neighbors_figure,
        "Significance": plots.significance_figure,
    }
    curves = (
        [s.Figure(draw(population.curves, groups), title, _HELP[title], of=of, on_click=on_click)]
        for title, draw in drawing.items()
    )
    yield s.Columns([[delays], *curves])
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

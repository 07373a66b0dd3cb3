"""The sentence that leads a population's results."""

from collections.abc import Iterator

from scipy.special import bdtrc

from mobviz.core import phrases
from mobviz.dynamics.surrogates import LEVEL
from mobviz.forecasting.scores import UNCLEAR
from mobviz.plots.population import MODEL_NAMES
from mobviz.population import Population
from mobviz.population.comparison import Comparison
from mobviz.views.sections import Answer

Clause = tuple[str, dict[str, str]]
"""Its text, and the figures in it."""

_RESERVATIONS = {
    "no better than the control": ", but no more than a control does",
    "no control": ", with no control to check that against",
}


def answer(population: Population, among: int | None) -> Answer:
    studied = len(population.users)
    who = f"Across {phrases.people(studied)}"
    if among and studied < among:
        who = f"In a random sample of {studied:,} of the {phrases.people(among)}"
    clauses = [*_forecasts(population), *_dynamics(population)]
    findings = "; ".join(text for text, _ in clauses)
    figures = {label: figure for _, each in clauses for label, figure in each.items()}
    return Answer(
        f"{who}, {findings or 'nobody moves enough, for long enough, to study'}.",
        {"Individuals": f"{studied:,}", **figures},
    )


def _forecasts(population: Population) -> Iterator[Clause]:
    if population.scores.empty:
        return
    comparison = population.comparison
    ahead, ratios = phrases.duration(comparison.horizons[-1]), comparison.against_stay
    if ratios.empty:
        yield f"nobody moves within {ahead} in the test period", {}
        return
    auto, single = (f"{ratios[model].median():.2f}" for model in ("auto", "single"))
    text = (
        f"{ahead} ahead {MODEL_NAMES['auto']} typically has {auto} times the error of staying put, "
        f"and {MODEL_NAMES['single']} {single}"
    )
    if len(ratios) < len(population.users):
        text += f" (for the {len(ratios):,} who could be compared)"
    yield text, {MODEL_NAMES["auto"]: auto, MODEL_NAMES["single"]: single}
    yield from _partners(comparison)


def _partners(comparison: Comparison) -> Iterator[Clause]:
    verdict, model = comparison.partner_verdict(), MODEL_NAMES["single"]
    if verdict == UNCLEAR:
        effect = "makes no clear difference"
        yield f"a partner {effect} to {model}", {"Partner": effect}
    elif verdict:
        change = comparison.change("single", "high_mi").change
        size = f"{abs(change):.{1 if abs(change) < 0.1 else 0}%}"
        effect = f"{'lowers' if change < 0 else 'raises'} {model}'s error by a median {size}"
        yield f"a partner {effect}{_RESERVATIONS.get(verdict, '')}", {"Partner": effect}


def _dynamics(population: Population) -> Iterator[Clause]:
    p_values = population.dynamics["p_value"].dropna()
    if len(p_values):
        rejected = (p_values <= LEVEL).sum()
        share = f"{rejected:,} of {len(p_values):,}"
        text = f"the movement of {share} shows nonlinearity"
        if rejected and bdtrc(rejected - 1, len(p_values), LEVEL) > LEVEL:
            text += ", which chance alone could give"
        yield text, {"Nonlinear movement": share}

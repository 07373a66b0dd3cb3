"""The sentence that leads a population's results."""

from math import isnan

from mobviz.core import phrases
from mobviz.dynamics.surrogates import LEVEL
from mobviz.population import Population
from mobviz.population.comparison import Comparison
from mobviz.ui import show

Clause = tuple[str, str]
"""Its text, and the phrase to set in bold."""


def lead(population: Population, comparison: Comparison | None, among: int | None) -> None:
    """`among` is how many there are, if these people are a random sample of them."""
    studied = len(population.users)
    who = f"Across {phrases.people(studied)}"
    if among and studied < among:
        who = f"In a random sample of {studied:,} of the {phrases.people(among)}"
    clauses = [*(_forecasts(comparison, studied) if comparison else []), *_dynamics(population)]
    findings = (
        "; ".join(text for text, _ in clauses) or "nobody moves enough, for long enough, to study"
    )
    show.answer(f"{who}, {findings}.", *(bold for _, bold in clauses))


def _forecasts(comparison: Comparison, studied: int) -> list[Clause]:
    ahead = phrases.duration(comparison.horizons[-1])
    if comparison.against_stay.empty:
        return [(f"nobody moves within {ahead} in the test period", "nobody moves")]
    single, auto = comparison.against_stay[["single", "auto"]].median()
    times = f"{single:.2f} times the error of staying put"
    accuracy = f"{ahead} ahead the paper's predictor typically has {times}, and auto {auto:.2f}"
    if len(comparison.against_stay) < studied:
        accuracy += f" (for the {len(comparison.against_stay):,} who could be compared)"
    clauses = [(accuracy, times)]
    if "high_mi" not in comparison.errors_m:
        return clauses
    verdict = comparison.change("single", "high_mi")
    if isnan(verdict.low):  # too few people to tell
        return clauses
    if verdict.outcome not in ("lower", "higher"):
        effect = "makes no clear difference"
    else:
        effect = f"{'lowers' if verdict.change < 0 else 'raises'} the predictor's error"
        effect += f" by a median {abs(verdict.change):.{1 if abs(verdict.change) < 0.1 else 0}%}"
    return [*clauses, (f"a high-MI partner {effect}", effect)]


def _dynamics(population: Population) -> list[Clause]:
    p_values = population.dynamics["p_value"].dropna()
    if p_values.empty:
        return []
    rejected = (p_values <= LEVEL).sum()
    share = f"{rejected:,} of {len(p_values):,}"
    return [(f"{share} {'shows' if rejected == 1 else 'show'} nonlinearity", share)]

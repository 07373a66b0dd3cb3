"""The Forecast page's first results, and its verdict on them."""

from collections.abc import Callable
from functools import partial
from math import isnan
from typing import Any

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.forecasting import comparison
from mobviz.forecasting.auto.partnered import Partnered
from mobviz.forecasting.comparison import STAY, Entrant, Entries, Trial
from mobviz.forecasting.scores import CONFIDENCE, Verdict
from mobviz.plots.forecast_style import MODEL_NAMES
from mobviz.runtime.parallel import Progress
from mobviz.ui import show, snippet
from mobviz.ui.compute import compute
from mobviz.ui.forecast.inputs import Question

_JITTER_M = 20
_LEARN = partial(compute, label="Learning from the past")


def first_results(
    data: Dataset, question: Question, run: Callable[..., Any] = _LEARN
) -> tuple[Trial, Entries]:
    """What the verdict and the map need. The other entrants follow further down the page."""
    q = question
    trial = run(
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
    return trial, run(entries_of, data, trial, entrants)


def entries_of(
    _: Dataset, trial: Trial, entrants: list[Entrant], progress: Progress | None = None
) -> Entries:
    return comparison.enter(trial, entrants, progress)


def lead(question: Question, trial: Trial, entries: Entries) -> None:
    show.answer(*verdict_in_words(question, trial, entries))
    show.note(circumstances(question, trial))


def verdict_in_words(question: Question, trial: Trial, entries: Entries) -> list[str]:
    """The sentence, then the phrases that it stresses."""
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
    return [sentence, *emphasis]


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


def circumstances(question: Question, trial: Trial) -> str:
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
    if (
        question.partners
        and not question.is_partner_picked
        and ranks.get(question.partners[0], 1) > 1
    ):
        text += " Those ranked higher were tracked for too little of the test period."
    if not question.partners:
        text += " There is no partner: nobody distinct was tracked alongside for long enough."
    return text


def python(question: Question) -> None:
    q = question
    optional = {"partners": q.partners, "partners_live": q.live, "embedding": q.embedding}
    given = {name: value for name, value in optional.items() if value}
    arguments = snippet.arguments(q.user, q.horizon, step=q.step, **given)
    snippet.python(
        f"""
        scores = mobviz.compare_forecasts(
            data, {arguments}
        )
        print(f"Origins: {{scores['origins'][0]:,}}")
        for row in scores.itertuples():
            print(f"Ratio to stay-put, {{row.model}}, {{row.company}}: {{row.ratio:.2f}}")
        """
    )

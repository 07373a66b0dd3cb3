"""What an experiment's scores allow one to say."""

from math import isnan

from mobviz.core import phrases
from mobviz.forecasting.design import Design
from mobviz.forecasting.experiment import Experiment, ModelSpec
from mobviz.forecasting.models import MODELS
from mobviz.forecasting.scores import CONFIDENCE, FEW_ORIGINS, UNCLEAR, ErrorChange

Sentence = tuple[str, str]
"""Its text, and the phrase to stress."""

_JITTER_M = 20
_NEARLY_ALL = 0.95
_MEASURES = {"excess_mi": "excess mutual information", "mi": "mutual information"}
_EFFECTS = {
    "helps": "helps",
    "hurts": "hurts",
    UNCLEAR: "makes no clear difference",
    FEW_ORIGINS: "makes a difference that rests on a few origins",
    "no better than the control": "does no better than the control",
    "no control": "lowers the error, but there is no control to check that against",
}


def accuracy(experiment: Experiment, model: str) -> Sentence:
    """The model alone, against stay-put."""
    spec, task, label = ModelSpec(model), experiment.task, MODELS[model].label
    forecasts, ahead = experiment.run(spec).forecasts, phrases.duration(task.horizon * task.step)
    answered = forecasts["lat"].notna().mean()
    if not answered:
        return (
            f"{label} makes no forecast {ahead} ahead for {task.user} in the test period: gaps "
            "leave too few usable past moments.",
            "makes no forecast",
        )
    against, caveat = _against_staying(experiment.change(spec))
    text = (
        f"In the test period, {label} misses {task.user} by "
        f"{phrases.distance(forecasts['error_m'].mean())} on average {ahead} ahead, {against} "
        f"stay-put{caveat}."
    )
    if answered < _NEARLY_ALL:
        text += f" It had a forecast at {answered:.0%} of the origins; the rest count as stay-put."
    if forecasts["stay_error_m"].mean() < _JITTER_M:
        text += f" {task.user} barely moves then, so this is mostly position noise."
    return text, against


def partner_effect(experiment: Experiment, model: str) -> Sentence:
    design, spec = experiment.design, ModelSpec(model, "combined")
    run, names = experiment.run(spec), " and ".join(design.partners)
    used = run.forecasts["used_partners"].mean()
    if not used:
        why = run.model.why_unused or "were known at too few of the test origins"
        text = f"The latest positions of {names} {why}, so they are not used."
        if pooled := [each for each in design.partners if each in run.model.pooled_users]:
            text += (
                f" Like everyone nearby, {' and '.join(pooled)} still "
                f"{'lend' if pooled[1:] else 'lends'} examples from the training period."
            )
        return text, "are not used"
    verdict, change = experiment.verdict(spec), experiment.change(spec)
    effect, detail = _EFFECTS[verdict], _error_change(change)
    if verdict == FEW_ORIGINS and change.trimmed:
        detail += f", but {_signed(change.trimmed.change)} without the most extreme stretches"
    if design.control and change.outcome == "lower":
        control = experiment.change(ModelSpec(model, "control")).change
        detail += f", against {_signed(control)} with the control, {design.control}"
    text = f"Adding the past of {names} {effect}: {detail}."
    if used < _NEARLY_ALL:
        text += f" It could be used at {used:.0%} of the origins."
    return text, effect


def test_period(experiment: Experiment) -> str:
    design = experiment.design
    text = (
        f"Tested on {phrases.count(len(experiment.origins), 'origin')} from "
        f"{design.test_from:%d %b %Y %H:%M} until {design.test_until:%d %b %Y %H:%M}, and fitted "
        "on the time before."
    )
    if design.follows_partners:
        text += (
            f" That is the last fifth of the time tracked with {' and '.join(design.partners)}; "
            "pin the test period to compare partners on the same one."
        )
    return text


def partner_ranks(design: Design, *, is_chosen: bool) -> str:
    """`is_chosen`: by the analyst, rather than by rank."""
    if not design.partners:
        return "There is no partner: nobody else was tracked alongside for long enough."
    when = f"before {design.ranked_until:%d %b %Y %H:%M}"
    told = [
        f"{name} ranks {rank} of {len(design.ranking)} by {_MEASURES[design.ranked_by]} {when}."
        if (rank := design.rank_of(name))
        else f"{name} was tracked alongside too little {when} to be ranked."
        for name in design.partners
    ]
    if not is_chosen and (design.rank_of(design.partners[0]) or 1) > 1:
        told.append("Those ranked higher range far away or miss much of the test period.")
    return " ".join(told)


def _against_staying(change: ErrorChange) -> tuple[str, str]:
    """How the error compares, and how far that can be trusted."""
    if abs(change.change) < 0.005:
        return "the same as", ""
    against = f"{abs(change.change):.0%} {'less' if change.change < 0 else 'more'} than"
    if isnan(change.low):
        return against, " (from too short a test period to judge)"
    caveats = {UNCLEAR: " (which could be chance)", FEW_ORIGINS: " (which rests on a few origins)"}
    return against, caveats.get(change.outcome, "")


def _error_change(change: ErrorChange) -> str:
    if isnan(change.change):
        return "the forecast alone has no error"
    if isnan(change.low):
        return f"error {_signed(change.change)}, from too short a test period for an interval"
    return (
        f"error {_signed(change.change)} "
        f"({CONFIDENCE:.0%} interval {_signed(change.low)} to {_signed(change.high)})"
    )


def _signed(change: float) -> str:
    return f"{change:+.{1 if abs(change) < 0.1 else 0}%}".replace("-", "−")

"""What a forecast and its test allow one to say."""

from math import isnan, pi
from typing import Any

import pandas as pd

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.forecasting import Forecast
from mobviz.forecasting.design import Design
from mobviz.forecasting.experiment import Experiment, ModelSpec
from mobviz.forecasting.models import MODELS
from mobviz.forecasting.scores import CONFIDENCE, FEW_ORIGINS, UNCLEAR, ErrorChange
from mobviz.views.sections import Answer, Note, Text

PINNING = "Keeps these days when you pick another partner, so that their scores can be compared."

Sentence = tuple[str, str]
"""Its text, and the phrase to stress."""

_JITTER_M = 20
_MOST_PARTS = 4
_DOMINANT = 0.5
_COMPASS = ("north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest")
_NEARLY_ALL = 0.95
_MEASURES = {"excess_mi": "excess mutual information", "mi": "mutual information"}
_EFFECTS = {
    "helps": "helps",
    "hurts": "hurts",
    UNCLEAR: "makes no clear difference",
    FEW_ORIGINS: "makes a difference that is due to a few of the forecasts",
    "no better than the control": "does no better than the control",
    "no control": "lowers the error, but there is no control to check that against",
}
_CAVEATS = {UNCLEAR: " (which could be chance)", FEW_ORIGINS: " (due to a few of the forecasts)"}


def answer(data: Dataset, found: Forecast) -> Answer:
    when = data.format_time(found.time, "%a %d %b %Y at %H:%M")
    likeliest: Any = found.parts.iloc[0] if len(found.parts) else None
    place = _place(found.move_m, found.bearing_deg)
    claim = f"is expected {place}"
    if len(found.parts) > 1 and likeliest.probability < _DOMINANT:
        # Between several likely places, the position with the least error may lie in none of them.
        place = _place(likeliest.move_m * (not _is_around_start(likeliest)), likeliest.bearing_deg)
        claim = f"could be in several places, the likeliest {place} ({likeliest.probability:.0%})"
    elif likeliest is not None and _is_beyond(likeliest, found.move_m):
        place = _place(likeliest.move_m, likeliest.bearing_deg)
        claim = (
            f"is likeliest {place}, going by past moments. The forecast position stays nearer, "
            "since too little shows that such a move would beat stay-put"
        )
    covers = "an unknown area" if likeliest is None else area(found.area_m2)
    pieces = f", in {len(found.parts)} parts" * (len(found.parts) > 1)
    return Answer(
        f"On {when}, {phrases.duration(found.time - found.last_seen)} after the last fix, "
        f"{found.user} {claim}. The 80% region covers {covers}{pieces}.",
        {"Place": place, "80% region": covers},
        key="forecast",
    )


def parts(region: pd.DataFrame) -> str:
    told = [
        f"{_direction(part.move_m, part.bearing_deg)} ({part.probability:.0%})"
        if not _is_around_start(part)
        else f"around the last position ({part.probability:.0%})"
        for part in region.head(_MOST_PARTS).itertuples()
    ]
    return f"Its {'likeliest ' * (len(region) > _MOST_PARTS)}parts lie {'; '.join(told)}."


def area(square_m: float) -> str:
    if square_m < 1:
        return "under 1 m²"
    if square_m < 100_000:
        return f"{float(f'{square_m:.2g}'):,.0f} m²"
    return f"{square_m / 1e6:,.{2 if square_m < 1e6 else 1 if square_m < 1e8 else 0}f} km²"


def span(data: Dataset, start: pd.Timestamp, end: pd.Timestamp) -> str:
    pattern = "%H:%M" if end.date() == start.date() else "%d %b %Y, %H:%M"
    return f"{data.format_time(start)} to {data.format_time(end, pattern)}"


def tested(data: Dataset, design: Design) -> str:
    """The test period, cut at the individual's last fix."""
    return span(data, design.test_from, min(design.test_until, data.trace(design.user).times[-1]))


def verdict(_: Dataset, experiment: Experiment, model: str) -> Text:
    told = {"Against stay-put": accuracy(experiment, model)}
    if experiment.design.partners:
        told["Partner"] = partner_effect(experiment, model)
    return Text(
        " ".join(text for text, _ in told.values()),
        {label: stress for label, (_, stress) in told.items()},
    )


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
    text += f" Its 80% region held {forecasts['in_region'].mean():.0%} of the outcomes."
    if answered < _NEARLY_ALL:
        text += f" It had a forecast {answered:.0%} of the time; the rest counts as stay-put."
    if forecasts["stay_error_m"].mean() < _JITTER_M:
        text += f" {task.user} barely moves then, so this is mostly position noise."
    return text, against


def partner_effect(experiment: Experiment, model: str) -> Sentence:
    design, spec = experiment.design, ModelSpec(model, "combined")
    run, names = experiment.run(spec), " and ".join(design.partners)
    used = run.forecasts["used_partners"].mean()
    if not used:
        why = run.model.why_unused or "were known too seldom in the test period"
        text = f"The latest positions of {names} {why}, so they are not used."
        if pooled := [each for each in design.partners if each in run.model.pooled_users]:
            text += (
                f" Like others nearby, {' and '.join(pooled)} still "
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
        text += f" It could be used in {used:.0%} of the forecasts."
    return text, effect


def circumstances(data: Dataset, experiment: Experiment, *, is_chosen: bool) -> Note:
    """`is_chosen`: whether the analyst picked the partner."""
    design, origins = experiment.design, f"{len(experiment.origins):,}"
    text = (
        f"Tested on {phrases.count(len(experiment.origins), 'forecast')} from "
        f"{tested(data, design)}, and fitted on the time before."
    )
    if design.follows_partners:
        text += f" That is the last fifth of the time tracked with {' and '.join(design.partners)}."
    return Note(f"{text} {_partner_ranks(data, design, is_chosen)}", {"Origins": origins})


def _partner_ranks(data: Dataset, design: Design, is_chosen: bool) -> str:
    if not design.partners:
        return "There is no partner: nobody else was tracked alongside for long enough."
    when = f"before {data.format_time(design.ranked_until)}"
    told = [
        f"{name} ranks {rank} of {len(design.ranking)} by {_MEASURES[design.ranked_by]} {when}."
        if (rank := design.rank_of(name))
        else f"{name} was tracked alongside too little {when} to be ranked."
        for name in design.partners
    ]
    if not is_chosen and (design.rank_of(design.partners[0]) or 1) > 1:
        told.append("Those ranked higher range far away or miss much of the test period.")
    return " ".join(told)


def _is_around_start(part: Any) -> bool:
    return pi * part.move_m**2 <= part.area_m2


def _is_beyond(part: Any, move_m: float) -> bool:
    return not _is_around_start(part) and part.move_m > 2 * max(move_m, _JITTER_M)


def _place(move_m: float, bearing_deg: float) -> str:
    way = f"{_direction(move_m, bearing_deg)} of " if move_m >= _JITTER_M else ""
    return f"{way}where last seen"


def _direction(move_m: float, bearing_deg: float) -> str:
    return f"{phrases.distance(move_m)} {_COMPASS[round(bearing_deg / 45) % 8]}"


def _against_staying(change: ErrorChange) -> tuple[str, str]:
    """How the error compares, and how far that can be trusted."""
    if abs(change.change) < 0.005:
        return "the same as", ""
    against = f"{abs(change.change):.0%} {'less' if change.change < 0 else 'more'} than"
    if isnan(change.low):
        return against, " (from too short a test period to judge)"
    return against, _CAVEATS.get(change.outcome, "")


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
    if not change:
        return "0%"
    return f"{change:+.{1 if abs(change) < 0.1 else 0}%}".replace("-", "−")

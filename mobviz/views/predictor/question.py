"""A question about one encounter, the predictor's answer, and the sentence that says it."""

from dataclasses import dataclass
from datetime import time

import numpy as np
import pandas as pd

from mobviz.core import phrases
from mobviz.core.clock import WEEKDAYS
from mobviz.core.dataset import Dataset
from mobviz.core.tables import Floats
from mobviz.plots.predictor import clock, percent
from mobviz.prediction.explanation import upcoming
from mobviz.prediction.predictor import NEW, EncounterPredictor, lengths
from mobviz.prediction.records import TARGETS, Target
from mobviz.runtime.lazy import cached_property
from mobviz.views import sections as s
from mobviz.views import snippet
from mobviz.views.predictor.settings import Settings

_FEWEST_FOR_A_CHANCE = 4
_LEAST_LIKELY = 0.1
_QUANTILES = [0.1, 0.25, 0.5, 0.75, 0.9, 0.95]


@dataclass(frozen=True, eq=False)
class Question:
    """If an encounter begins on this weekday (Monday is 1) and time, at `place` if it is given."""

    data: Dataset
    predictor: EncounterPredictor
    weekday: int
    at: time
    place: str | None

    @property
    def user(self) -> str:
        return self.predictor.user

    @property
    def targets(self) -> tuple[Target, ...]:
        return TARGETS if self.predictor.records.index.has_places else TARGETS[1:]

    @property
    def leading_target(self) -> Target:
        return "place" if "place" in self.targets else "contact"

    @cached_property
    def wall(self) -> Floats:
        return upcoming(self.predictor, self.weekday, [self.at])

    @property
    def slot(self) -> int:
        return int(self.predictor.options.weekday_and_slot(self.wall)[0, 1])

    @cached_property
    def chances(self) -> dict[Target, pd.Series]:
        """By id, highest first. The place conditions the other two."""
        ask, ranked = self.predictor.ask, self.predictor.ranked
        there = ask(self.wall, self.place)
        anywhere = there if self.place is None else ask(self.wall)
        return {each: ranked(each, anywhere if each == "place" else there) for each in self.targets}

    @cached_property
    def lengths(self) -> pd.Series:
        """By quantile."""
        model = self.predictor.ask(self.wall, self.place)
        return pd.Series(lengths(model, _QUANTILES), _QUANTILES)

    @property
    def moment(self) -> str:
        if self.data.relative_time:
            return self.data.format_time(pd.Timestamp(self.wall[0], unit="s", tz="UTC"))
        return f"{WEEKDAYS[self.weekday - 1]} {self.at:%H:%M}"

    @property
    def of(self) -> str:
        return f"{self.user}, {self.moment}"

    def label(self, target: Target, name: str) -> str:
        return self.data.place_label(name) if target == "place" else name


def answer(question: Question) -> s.Answer:
    """How often they meet anyone in that slot; then, if they ever did, what it would be like."""
    user, predictor = question.user, question.predictor
    met, observed = predictor.attended(question.wall)
    slots, counted = _slots(question), f"{met} of {observed}"
    # A record that begins midweek touches one calendar week more than it has such slots.
    if observed < predictor.attendance.cycles - 1 and not question.data.relative_time:
        counted += f", in {predictor.attendance.cycles} weeks"
    if not observed:
        text = f"{user} was never observed on {slots}, so the records cannot say whether they meet."
        return s.Answer(text, {"Observed": "never observed"})
    is_enough = observed >= _FEWEST_FOR_A_CHANCE
    if not met:
        verdict = "so expect no encounter then" if is_enough else "too few to rule it out"
        text = f"{user} met nobody on {slots} when observed ({counted}), {verdict}."
        return s.Answer(text, {"Observed": "met nobody"})
    if is_enough:
        figures = {"Chance": percent(met / observed)}
        often = f"meets someone on {figures['Chance']} of the {slots} when observed ({counted})"
    else:
        figures = {"Slots": f"{met} of {observed}"}
        often = f"met someone on {met} of {observed} observed {slots}, too few to give a chance"

    figures["Length"] = phrases.duration(question.lengths[0.5])
    figures["With whom"], whom = _likeliest(question, "contact")
    if question.place or "place" not in question.targets:
        there = f" at {question.label('place', question.place)}" if question.place else ""
        like = f"{there} would last about {figures['Length']}, and {whom}"
    else:
        # Length and contact are over all places, and may differ at the likeliest one.
        figures["Where"], where = _likeliest(question, "place")
        like = f" {where}. Wherever it is, it would last about {figures['Length']}, and {whom}"
    begins = f"on {question.moment}" if question.data.relative_time else f"at {question.at:%H:%M}"
    return s.Answer(f"{user} {often}. An encounter that begins {begins}{like}.", figures)


def python(question: Question, settings: Settings, shown: s.Answer) -> s.Python:
    wall, options = pd.Timestamp(question.wall[0], unit="s"), vars(question.predictor.options)
    when = wall - pd.Timestamp(0) if question.data.relative_time else f"{wall:%Y-%m-%d %H:%M}"
    model = snippet.call("EncounterPredictor", settings.model, on="", **options)
    there = "" if question.place is None else f", place={question.place!r}"
    lines = [
        f"index = {snippet.call('index_encounters', **settings.rule_arguments)}",
        f"model = {model}.fit(index, {question.user!r}, data=data)",
        f"when = {snippet.literal(when)}  # the first such time after their last day of encounters",
        f"contacts = model.contacts(when{there}).drop({NEW['contact']!r}, errors='ignore')",
    ]
    prints = {
        "Shortest tenth": snippet.duration(
            f"model.duration_range(when{there})[0]", question.lengths[0.1]
        ),
        "Length": snippet.duration(f"model.duration(when{there})", question.lengths[0.5]),
        "Chance": "{model.chance(when):.0%}",
        "With whom": "{contacts.index[0]} ({contacts.iloc[0]:.0%})",
        "Where": "{data.place_label(places.index[0])} ({places.iloc[0]:.0%})",
    }
    if "Where" in shown.figures:
        lines.append(f"places = model.places(when).drop({NEW['place']!r}, errors='ignore')")
    # The page never rounds a chance to 0% or 100%, so those are left out.
    exact = [label for label, said in shown.figures.items() if not {"<", ">"} & set(said)]
    return s.Python(lines, {k: v for k, v in prints.items() if k in (*exact, "Shortest tenth")})


def _slots(question: Question) -> str:
    length, relative = question.predictor.options.slot, question.data.relative_time
    opens, closes = (clock(length * (question.slot + each), relative) for each in (0, 1))
    return (
        f"days at {opens} to {closes}"
        if relative
        else f"{WEEKDAYS[question.weekday - 1]}s {opens}–{closes}"
    )


def _likeliest(question: Question, target: Target) -> tuple[str, str]:
    """The likeliest known place or contact with its chance, and the clause that names it."""
    chances, at = question.chances[target], "at" if target == "place" else "with"
    known = chances.drop(NEW[target], errors="ignore")
    first = f"{question.label(target, known.index[0])} ({percent(known.iloc[0])})"
    if chances.index[0] == NEW[target]:
        new = f"{'with ' * (target == 'contact')}{NEW[target]} ({percent(chances.iloc[0])})"
        return first, f"is likeliest {new}, then {at} {first}"
    if (tied := int(np.isclose(known, known.iloc[0]).sum())) > 1:
        other = question.label(target, known.index[1]) if tied == 2 else f"{tied - 1:,} others"
        return first, f"is as likely {at} {first} as {at} {other}"
    if target == "place" and known.iloc[0] < _LEAST_LIKELY:
        return first, f"has no likely place; the first is {first}"
    return first, f"is likeliest {at} {first}"

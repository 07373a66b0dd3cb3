"""The Python behind the Predictor page."""

from mobviz.encounters.extraction import EncounterRules
from mobviz.plots.predictor import percent
from mobviz.prediction.explorer import Answer
from mobviz.prediction.models.base import Settings
from mobviz.prediction.records import Target
from mobviz.ui import snippet
from mobviz.ui.encounters.rules import changed_rules
from mobviz.ui.predictor.inquiry import Inquiry


def python(
    rules: EncounterRules, inquiry: Inquiry, answer: Answer, scored: tuple[str, str] | None
) -> None:
    """`scored` is the scheme and unit of the person's own scores, if the page shows them."""
    user, question, settings = inquiry.history.user, inquiry.question, inquiry.history.settings
    given = {name: getattr(settings, name) for name in ("slot", "smoothing")}
    given = {name: value for name, value in given.items() if value != getattr(Settings, name)}
    there = "" if question.place is None else f", place={question.place!r}"
    model = f"mobviz.EncounterPredictor({snippet.arguments(question.model, **given)})"
    lines = [
        f"events = {snippet.call('find_encounters', changed_rules(rules))}",
        f"model = {model}.fit(events, {user!r}, data=data)",
        f'when = "{answer.when:%Y-%m-%d %H:%M}"  # the first such day after their last encounter',
        f"places, contacts = model.places(when), model.contacts(when{there})",
        *([] if there and answer.met else [_likeliest("Where", "place", answer)]),
        _likeliest("With whom", "contact", answer),
    ]
    if scored:
        scheme, per = scored
        index = snippet.call("index_encounters", changed_rules(rules)).removeprefix("mobviz.")
        options = snippet.arguments(users=[user], scheme=scheme, **given)
        lines += [
            "\nfrom mobviz.encounters import evaluate, index_encounters\n",
            f"scores = evaluate({index}, {options}).summary().loc[{per!r}]",
            f'print(f"Place right: {{scores.place_top1[{question.model!r}]:.0%}}")',
        ]
    snippet.python("\n".join(lines))


def _likeliest(label: str, target: Target, answer: Answer) -> str:
    """A chance that the page will not round to 0% or 100% is left out."""
    is_plain = percent(answer.chances[target].iloc[0])[0].isdigit()
    chance = f" ({{{target}s.iloc[0]:.0%}})" if is_plain else ""
    return f'print(f"{label}: {{{target}s.index[0]}}{chance}")'

"""An individual's habits in words and figures."""

from math import isnan
from typing import Any

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.individual import Portrait
from mobviz.individual.predictability import SHORTEST_SEQUENCE
from mobviz.views import sections as s
from mobviz.views import snippet

_LAGS = {1: "day", 7: "week"}
_WORTH_SAYING = 0.1
_BASES = {"home": "Base at night", "work": "Base on weekdays"}
_SEQUENCES = {"hourly": "hourly", "next": "next place"}
_DISTANCES = {"gyration_m": "Radius of gyration", "daily_distance_m": "Daily distance"}
_ENTROPY = "How many bits of surprise each step holds, given all before it (Lempel-Ziv)."
_BOUND = "The highest share of steps that any method could guess at this entropy (Song et al.)."


def answer(data: Dataset, portrait: Portrait) -> s.Answer:
    measures, movement, places = portrait.measures, portrait.movement, portrait.places
    parts, stressed = [], {"Individual": portrait.user}

    def stress(label: str, phrase: str) -> str:
        stressed[label] = phrase
        return phrase

    def named(place: str) -> str:
        label = data.place_label(place)
        return f"place {label}" if label.isdecimal() else label

    bases = {"at night": measures.home.place, "on weekdays": measures.work.place}
    if known := [f"at {stress(when, named(at))} {when}" for when, at in bases.items() if at]:
        parts.append(f"is based {' and '.join(known)}")
    elif places["share"].max() >= _WORTH_SAYING:
        share = stress("Share of the main place", f"{places['share'][0]:.0%}")
        parts.append(f"spends {share} of their stopped time at {named(places['place'][0])}")
    elif places["hours"].any():
        parts.append(f"has no main place among {len(places):,}")
    if movement and len(movement.trace) == 1:
        parts.append("has a single fix, too few for a path or a stay")
    elif movement and measures.gyration_m < 1:
        parts.append("never moves")
    elif movement:
        radius = stress("Radius of gyration", phrases.distance(measures.gyration_m))
        parts.append(f"ranges about {radius} around their centre")
    elif len(places) > 1:
        parts.append(f"visits {stress('Places', phrases.count(len(places), 'place'))}")
    days = max(portrait.same_place, default=0)
    if portrait.same_place.get(days, 0) >= _WORTH_SAYING:
        share = stress(f"Same place after a {_LAGS[days]}", f"{portrait.same_place[days]:.0%}")
        parts.append(f"is where they were a {_LAGS[days]} earlier {share} of the time")
    elif measures.daily_distance_m >= 1:
        daily = stress("Daily distance", phrases.distance(measures.daily_distance_m))
        parts.append(f"travels {daily} on a median day")
    parts = parts or [f"was seen at {phrases.count(len(places), 'place')}"]
    told = " and ".join(parts) if len(parts) < 3 else f"{parts[0]}, {parts[1]}, and {parts[2]}"
    return s.Answer(f"{portrait.user} {told}.", stressed)


def figures(data: Dataset, portrait: Portrait) -> s.Sections:
    measures, movement = portrait.measures, portrait.movement
    values, helps = {}, {}
    for role, label in _BASES.items():
        anchor = getattr(measures, role)
        values[label] = data.place_label(anchor.place) if anchor.place else "Unclear"
        helps[label] = f"For a person, their likely {role}. {anchor.evidence}"
    if movement:
        values |= {label: phrases.distance(getattr(measures, n)) for n, label in _DISTANCES.items()}
        way = "from fix to fix" if movement.has_fixes else "in straight lines between visits"
        helps |= {
            "Radius of gyration": "Root mean square distance from the mean position, over time.",
            "Daily distance": f"The median over recorded days, {way}. Gaps and stays add nothing.",
        }
    steps = {
        "hourly": f"the main place of an hour, in the {measures.hours:,} hours with a visit",
        "next": f"a change of place, so staying put earns nothing: {measures.moves:,} steps",
    }
    for name, title in _SEQUENCES.items():
        entropy, bound = f"Entropy, {title}", f"Predictability, {title}"
        bits, step = getattr(measures, f"entropy_{name}_bits"), f"A step is {steps[name]}."
        if isnan(bits):
            values |= {entropy: "–", bound: "–"}
            helps |= dict.fromkeys([entropy, bound], f"{step} It takes {SHORTEST_SEQUENCE}.")
        else:
            share = getattr(measures, f"predictability_{name}")
            values |= {entropy: f"{bits:.2f} bits", bound: f"{share:.0%}"}
            helps |= {entropy: f"{_ENTROPY} {step}", bound: f"{_BOUND} {step}"}
    yield s.Heading("Habits")
    yield s.Metrics(values, helps, columns=2)
    yield _basis(portrait)


def _basis(portrait: Portrait) -> s.Note:
    """What the figures rest on, and how regular the individual is."""
    movement, text = portrait.movement, phrases.count(len(portrait.visits), "visit")
    if movement and movement.has_fixes:
        fixes = phrases.count(len(movement.trace), "fix", "fixes")
        text = f"{fixes}, {phrases.distance(movement.travelled_m.sum())} of travel and {text}"
    text = f"From {text} to {phrases.count(len(portrait.places), 'place')}."
    shares = {_LAGS[days]: f"{share:.0%}" for days, share in portrait.same_place.items()}
    if same := " and ".join(f"{share} of the time after a {lag}" for lag, share in shares.items()):
        text += f" At the same place {same}."
    labelled = {f"Same place after a {lag}": share for lag, share in shares.items()}
    return s.Note(text, {"Places visited": f"{len(portrait.places):,}", **labelled})


def python(portrait: Portrait, limits: dict[str, Any]) -> s.Python:
    measures, prints = portrait.measures, {"Places visited": "{found.places:,}"}
    for role, label in _BASES.items():
        if getattr(measures, role).place:
            prints[label] = f"{{data.place_label(found.{role}.place)}}"
    for name, label in _DISTANCES.items():
        if not isnan(metres := getattr(measures, name)):
            prints[label] = snippet.distance(f"found.{name}", metres)
    for name, title in _SEQUENCES.items():
        if not isnan(getattr(measures, f"entropy_{name}_bits")):
            prints[f"Entropy, {title}"] = f"{{found.entropy_{name}_bits:.2f}} bits"
            prints[f"Predictability, {title}"] = f"{{found.predictability_{name}:.0%}}"
    for days in portrait.same_place:
        prints[f"Same place after a {_LAGS[days]}"] = f"{{portrait.same_place[{days}]:.0%}}"
    call = snippet.call("portray", portrait.user, **limits)
    return s.Python([f"portrait = {call}", "found = portrait.measures"], prints)

"""A person in words and figures, for the Trajectories page and for the report."""

from math import isnan

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.individual import Portrait, people, portray
from mobviz.individual.period import Period, timeline
from mobviz.individual.predictability import SHORTEST_SEQUENCE
from mobviz.plots import theme
from mobviz.plots.section import Exhibit, Section
from mobviz.plots.trajectories import diary_figure
from mobviz.plots.trajectory_map import place_colors, trajectory_map
from mobviz.ui.compute import recall
from mobviz.ui.trajectories.inputs import Subject, usual_period

_UNKNOWN = "–"
_LAGS = {1: "day", 7: "week"}
_WORTH_SAYING = 0.1
_ENTROPY = "How many bits of surprise each step holds, given all before it (Lempel-Ziv)."
_BOUND = "The highest share of steps that any method could guess at this entropy (Song et al.)."


def sentence(portrait: Portrait) -> tuple[str, list[str]]:
    """The page's answer, and the phrases in it to stress."""
    measures, movement, places = portrait.measures, portrait.movement, portrait.places
    parts, stressed = [], [portrait.user]

    def stress(phrase: str) -> str:
        stressed.append(phrase)
        return phrase

    roles = {"lives": measures.home.place, "works": measures.work.place}
    if known := [f"{verb} at {stress(_named(place))}" for verb, place in roles.items() if place]:
        parts.append(f"likely {' and '.join(known)}")
    elif places["share"].max() >= _WORTH_SAYING:
        share = stress(f"{places['share'][0]:.0%}")
        parts.append(f"spends {share} of their stopped time at {_named(places['place'][0])}")
    elif places["hours"].any():
        parts.append(f"has no main place among {len(places):,}")
    if movement and len(movement.trace) == 1:
        parts.append("has a single fix, too few for a path or a stay")
    elif movement and movement.gyration_m < 1:
        parts.append("never moves")
    elif movement:
        parts.append(f"ranges about {stress(phrases.distance(movement.gyration_m))}")
        parts[-1] += " around their centre"
    elif len(places) > 1:
        parts.append(f"visits {stress(phrases.count(len(places), 'place'))}")
    days = max(portrait.same_place, default=0)
    if portrait.same_place.get(days, 0) >= _WORTH_SAYING:
        share = stress(f"{portrait.same_place[days]:.0%} of the time")
        parts.append(f"is where they were a {_LAGS[days]} earlier {share}")
    elif measures.daily_distance_m >= 1:
        parts.append(
            f"travels {stress(phrases.distance(measures.daily_distance_m))} on a median day"
        )
    parts = parts or [f"was seen at {phrases.count(len(places), 'place')}"]
    told = " and ".join(parts) if len(parts) < 3 else f"{parts[0]}, {parts[1]}, and {parts[2]}"
    return f"{portrait.user} {told}.", stressed


def _named(place: str) -> str:
    return f"place {place}" if place.isdecimal() else place


def figures(portrait: Portrait) -> dict[str, tuple[str, str]]:
    """By label, each figure and its explanation. They come in twos."""
    measures, movement = portrait.measures, portrait.movement
    shown = {
        f"Likely {role}": (anchor.place or "Unclear", anchor.evidence)
        for role, anchor in (("home", measures.home), ("work", measures.work))
    }
    if movement:
        shown["Radius of gyration"] = (
            phrases.distance(measures.gyration_m),
            "Root mean square distance from the mean position, weighted by time.",
        )
        way = "from fix to fix" if movement.has_fixes else "in straight lines between visits"
        shown["Daily distance"] = (
            phrases.distance(measures.daily_distance_m),
            f"The median over recorded days, {way}. Gaps and time within a stay add nothing.",
        )
    hourly = f"A step is the main place of an hour, in the {measures.hours:,} hours with a visit."
    in_turn = (
        f"A step is a change of place, so staying put earns nothing: {measures.moves:,} steps."
    )
    for name, bits, bound, steps in (
        ("hourly", measures.entropy_hourly_bits, measures.predictability_hourly, hourly),
        ("next place", measures.entropy_next_bits, measures.predictability_next, in_turn),
    ):
        if isnan(bits):
            lack = (_UNKNOWN, f"{steps} An estimate needs {SHORTEST_SEQUENCE}.")
            shown |= {f"Entropy, {name}": lack, f"Predictability, {name}": lack}
        else:
            shown[f"Entropy, {name}"] = f"{bits:.2f} bits", f"{_ENTROPY} {steps}"
            shown[f"Predictability, {name}"] = f"{bound:.0%}", f"{_BOUND} {steps}"
    return shown


def basis(portrait: Portrait) -> str:
    """What the figures rest on, and how regular the person is."""
    movement, text = portrait.movement, phrases.count(len(portrait.visits), "visit")
    if movement and movement.has_fixes:
        fixes = phrases.count(len(movement.trace), "fix", "fixes")
        text = f"{fixes}, {phrases.distance(movement.travelled_m.sum())} of travel and {text}"
    text = f"From {text} to {phrases.count(len(portrait.places), 'place')}."
    same = [
        f"{share:.0%} of the time after a {_LAGS[days]}"
        for days, share in portrait.same_place.items()
    ]
    return f"{text} At the same place {' and '.join(same)}." if same else text


def report_section(
    data: Dataset, person: str, partner: str | None, settings: Period | None
) -> Section:
    """`settings` is the period that the visitor picked."""
    everyone = recall(people, data)
    if person not in everyone:
        raise InsufficientData(f"{person} has no fixes or visits.")
    activity = recall(timeline, data, person)
    users = (person, partner) if partner and partner in everyone else (person,)
    subject = Subject(users, settings or usual_period(activity))
    portraits = [recall(portray, data, user, **subject.limits) for user in users]
    own, colors = portraits[0], theme.distinct_colors(data, users)
    if own.is_empty:
        raise InsufficientData(f"{person} has no records in {subject.period}.")
    exhibits: list[tuple[str, Exhibit]] = [
        (f"{each.user}. {basis(each)}", {name: text for name, (text, _) in figures(each).items()})
        for each in portraits
        if not each.is_empty
    ]
    if view := trajectory_map(portraits, colors):
        exhibits.append(("Paths and places", view))
    if len(own.diary):
        exhibits.append((f"{person}, day by day", diary_figure(own, place_colors(own, colors))))
    return Section(
        "Trajectories",
        sentence(own)[0],
        exhibits,
        {"Period": str(subject.period or activity.period), "Time zone": own.zone},
        [f"Home: {own.measures.home.evidence}", f"Work: {own.measures.work.evidence}"],
    )

"""What counts as an encounter: the settings that Encounters and the predictor share."""

from dataclasses import dataclass, fields
from datetime import timedelta
from typing import Any

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.core.visits import VisitRules
from mobviz.encounters.extraction import PING_PONG, EncounterRules
from mobviz.encounters.index import EncounterIndex
from mobviz.encounters.proximity import DISTANCE_M
from mobviz.runtime.cache import compute
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views.scope import assumed_lengths, visit_rule_controls
from mobviz.views.settings import Subject, setting

MINUTES = (timedelta(0), timedelta(days=7))

_TOGETHER = {False: "Same place", True: "Within a distance"}
_SMOOTH_HELP = (
    "A still device often hops between access points. This joins visits to one place across a "
    "short absence, and drops the hops in between."
)


@dataclass(frozen=True)
class EncounterSettings(Subject):
    by_distance: bool = setting(False, shared=True)
    within_m: float = setting(DISTANCE_M, between=(1, 1_000_000), shared=True)
    min_visit: timedelta | None = setting(None, between=MINUTES, shared=True)
    smooth: bool = setting(True, shared=True)
    ping_pong: timedelta = setting(PING_PONG, between=MINUTES, shared=True)
    min_encounter: timedelta = setting(timedelta(0), between=MINUTES, shared=True)

    @property
    def distance_m(self) -> float | None:
        return self.within_m if self.by_distance else None

    @property
    def rules(self) -> EncounterRules:
        return EncounterRules.of(self)

    @property
    def rule_arguments(self) -> dict[str, Any]:
        """Those with which `find_encounters` and its kin follow these settings."""
        rules = self.rules
        changed = (each.name for each in fields(rules) if getattr(rules, each.name) != each.default)
        return {name: getattr(rules, name) for name in changed}


def find_index(data: Dataset, settings: EncounterSettings) -> EncounterIndex | None:
    """None if it is refused. The controls are still due; `require_encounters` then says why."""
    try:
        return compute(_index, data, settings.rules, label="Finding encounters")
    except InputError:
        return None


def encounter_controls(data: Dataset, settings: EncounterSettings, *more: s.Section) -> s.Sections:
    """The controls of the rules, and the counts that they lead to. `more` is folded with them."""
    if len(data.whole.fixes) or settings.by_distance:
        say = _TOGETHER.__getitem__
        yield c.Select(
            "by_distance", "Together", settings.by_distance, [*_TOGETHER], format=say, width=175
        )
    if settings.by_distance:
        yield c.Number("within_m", "Within (m)", settings.within_m, 25, width=130)
    yield c.Folded([*more, *_thresholds(data, settings), *_effect(data, settings)])


def meaning(data: Dataset, rules: EncounterRules) -> s.Sections:
    """Notes on what an encounter is in this data."""
    if rules.distance_m:
        yield s.Note(
            f"To meet is to be within {phrases.distance(rules.distance_m)}, moving or still."
        )
    elif rules.source(data) == "listed":
        yield s.Note("Encounters are as recorded in the files.")
    elif data.visit_source == "stays":
        yield s.Note(
            'To meet is to stop at the same place at once. "Within a distance" also counts time '
            "on the move."
        )
    else:
        yield s.Note(
            "To meet is to be at the same place at once, and a tower or building is one place."
        )
        yield from assumed_lengths(data)


def _thresholds(data: Dataset, settings: EncounterSettings) -> s.Sections:
    rules = settings.rules
    if rules.source(data) == "visits":
        yield from visit_rule_controls(data)
    if rules.is_wifi(data):
        smooth = settings.smooth
        yield c.Toggle("smooth", "Smooth ping-pong", smooth, help=_SMOOTH_HELP)
        yield c.Number(
            "ping_pong", "Absence bridged (min)", rules.ping_pong, 5, disabled=not smooth
        )
    if rules.source(data) == "visits" or (rules.min_visit and not rules.distance_m):
        yield c.Number("min_visit", "Shortest visit (min)", rules.shortest_visit(data), 5)
    yield c.Number(
        "min_encounter",
        "Least time together (min)",
        rules.min_encounter,
        help="Two long visits can overlap by a second. Shorter encounters than this are left out.",
    )


def _effect(data: Dataset, settings: EncounterSettings) -> s.Sections:
    if index := find_index(data, settings):
        counts = index.steps | {"Encounters kept": index.count}
        yield s.Metrics({step: f"{rows:,}" for step, rows in counts.items()}, columns=2)
        usual = compute(_count_by_default, data, settings.distance_m, label="Counting encounters")
        if index.count != usual:
            yield s.Note(f"That is {index.count - usual:+,} against the defaults.")


def _index(data: Dataset, rules: EncounterRules) -> EncounterIndex:
    return rules.index(data)


def _count_by_default(data: Dataset, distance_m: float | None) -> int:
    usual = data if distance_m else data.with_rules(VisitRules(source=data.rules.source))
    return EncounterRules(distance_m=distance_m).index(usual).count

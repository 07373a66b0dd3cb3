"""The settings that hold for all views: the filter, and the rules that turn records into visits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from datetime import date, timedelta
from typing import Any

from mobviz.core import phrases
from mobviz.core.coverage import calendar_span
from mobviz.core.dataset import Dataset
from mobviz.core.stays import DEFAULT_MIN_STAY
from mobviz.core.visits import VisitRules, VisitSource
from mobviz.runtime.cache import compute
from mobviz.views import snippet
from mobviz.views.controls import AUTOMATIC, Button, Control, Days, MultiSelect, Number, Select
from mobviz.views.sections import Caution, Note
from mobviz.views.settings import MINUTE, setting

_METRES, _MINUTES = (5, 50_000), (MINUTE, timedelta(days=7))
_MOST_VALUES = 30
_DAYS = (date(1800, 1, 1), date(2200, 1, 1))
_SOURCE_NAMES = {
    "sessions": "Visits as read",
    "events": "Calls or check-ins",
    "sightings": "Repeated sightings",
    "stays": "GPS stays",
}
CLEAR_FILTER = Button("Clear the filter", {"only": (), "having": (), "during": None})


@dataclass(frozen=True)
class Scope:
    only: tuple[str, ...] = ()
    having: tuple[str, ...] = ()  # any of the values given for each attribute
    during: tuple[date, date] | None = setting(None, between=_DAYS)  # both days included
    source: VisitSource | None = None
    event_window: timedelta = setting(VisitRules.event_window, between=_MINUTES)
    sighting_silence: timedelta = setting(VisitRules.sighting_silence, between=_MINUTES)
    stay_radius_m: float = setting(VisitRules.stay_radius_m, between=_METRES)
    min_stay: timedelta | None = setting(None, between=_MINUTES)
    max_gap: timedelta | None = setting(None, between=_MINUTES)
    place_radius_m: float = setting(VisitRules.place_radius_m, between=_METRES)

    @property
    def rules(self) -> VisitRules:
        return VisitRules(**{each.name: getattr(self, each.name) for each in fields(VisitRules)})

    def selection(self, data: Dataset) -> dict[str, Any]:
        """The arguments of `data.select`; none without a filter."""
        selection: dict[str, Any] = {}
        if self.only or self.having:
            users = set(self.only or data.users).intersection(data.users)
            for chosen in attribute_values(data).values():
                if wanted := chosen.keys() & set(self.having):
                    users &= set().union(*(chosen[each] for each in wanted))
            selection["users"] = sorted(users)
        if self.during:
            selection |= {"start": self.during[0], "end": self.during[1] + timedelta(days=1)}
        return selection

    def python(self, loaded: Dataset, rules: VisitRules) -> list[str]:
        """The lines that narrow `data` as the pages do. `rules` are those that apply to it."""
        lines = []
        if rules != loaded.rules:
            lines.append(f"data = data.with_rules({snippet.literal(rules)})")
        if selection := self.selection(loaded):
            lines.append(f"data = data.select({snippet.arguments(**selection)})")
        return lines


def attribute_values(data: Dataset) -> dict[str, dict[str, list[str]]]:
    """For each attribute that sorts individuals into a few kinds, who has each "name: value"."""

    def find() -> dict[str, dict[str, list[str]]]:
        table = data.individuals.astype({"user": str}).set_index("user")
        return {
            name: {
                f"{name}: {value}": list(who) for value, who in table.groupby(name).groups.items()
            }
            for name in table
            if 1 < table[name].nunique(dropna=False) <= _MOST_VALUES
        }

    return data.memo.get(attribute_values, find)


def filter_controls(loaded: Dataset, scope: Scope) -> Iterator[Control | Button]:
    only = tuple(user for user in scope.only if user in loaded.record_counts)
    yield MultiSelect("only", "Individuals", only, loaded.users, placeholder="Everyone")
    if values := [value for each in attribute_values(loaded).values() for value in each]:
        having = tuple(each for each in scope.having if each in values)
        yield MultiSelect("having", "Attributes", having, values, placeholder="Any")
    if not loaded.relative_time:
        first, last = compute(calendar_span, loaded)
        days = [first - timedelta(days=1), last + timedelta(days=1), *(scope.during or ())]
        yield Days("during", "Period", scope.during or (first, last), (min(days), max(days)))
    if scope.selection(loaded):
        yield CLEAR_FILTER


def visit_rule_controls(data: Dataset) -> Iterator[Control]:
    """Those that apply to this dataset; none for visits as read."""
    rules, source = data.rules, data.visit_source
    if len(data.visit_sources) > 1:
        names = _SOURCE_NAMES.__getitem__
        yield Select("source", "Visits come from", source, data.visit_sources, format=names)
    if source == "events":
        yield Number("event_window", "Present around an event (min)", rules.event_window, 5)
    elif source == "sightings":
        yield Number("sighting_silence", "Silence ends a visit (min)", rules.sighting_silence, 5)
    elif source == "stays":
        yield Number("stay_radius_m", "Stay radius (m)", rules.stay_radius_m, 25)
        yield Number("min_stay", "Shortest stay (min)", rules.min_stay or DEFAULT_MIN_STAY, 5)
        yield Number("max_gap", "Gap ends a stay (min)", rules.max_gap, 5, placeholder=AUTOMATIC)
        yield Number("place_radius_m", "Place radius (m)", rules.place_radius_m, 25)


def assumed_lengths(data: Dataset) -> Iterator[Note]:
    if data.visit_source == "events":
        yield Note(
            "Lengths are assumed, not measured: each call or check-in counts as presence for "
            f"{phrases.duration(data.rules.event_window)} before and after it."
        )


def erratic_caution(data: Dataset, users: Sequence[str]) -> Iterator[Caution]:
    if erratic := [user for user in users if user in data.erratic_users]:
        yield Caution(
            f"The fixes of {', '.join(erratic[:10])} hop back and forth, as when two devices "
            "share an id. Distances, stays and forecasts from them are not reliable."
        )

"""Where does one individual go, when, with whom, and how regularly?"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.individual import Portrait, companions, measure_individuals, peers, people, portray
from mobviz.individual.period import Period, Timeline, timeline
from mobviz.plots import theme
from mobviz.plots import trace_maps as maps
from mobviz.plots import trajectories as plots
from mobviz.runtime.cache import compute
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views.encounter_settings import EncounterSettings
from mobviz.views.scope import assumed_lengths, erratic_caution, visit_rule_controls
from mobviz.views.settings import setting
from mobviz.views.trajectories import habits

_MOST_BESIDE = 5
_HOURS = s.Column("Hours", ",.1f")
_PERIOD_HELP = (
    "Two dates, with times if you like, or one day, month or year. The year comes first: "
    "2024-04-08 07:00 to 2024-04-09. Empty means the whole record."
)


@dataclass(frozen=True)
class Settings(EncounterSettings):
    beside: tuple[str, ...] | None = setting(None, reset_by=("partner",))  # None: the partner
    period: str = setting("", reset_by=("person",))
    place: str | None = setting(None, reset_by=("person",))
    colour: str = setting(maps.PERSON, among=(maps.PERSON, maps.TIME, maps.SPEED))
    layers: tuple[str, ...] = setting(
        (maps.PATHS, maps.PLACES), among=(maps.PATHS, maps.PLACES, maps.DENSITY)
    )
    time_as_height: bool = False
    travel: bool = False
    attribute: str | None = setting(None, shared=True)


def sections(data: Dataset, settings: Settings) -> s.Sections:
    users, period = yield from _ask(data, settings)
    limits = {"start": str(period.start), "end": str(period.end)} if period else {}
    portraits = [compute(portray, data, user, **limits) for user in users]
    own, colors = portraits[0], theme.distinct_colors(data, users)
    if own.is_empty:
        raise InputError(f"{own.user} has no records in {period}. Pick another period.")
    of = f"{' and '.join(users)}, {period or compute(timeline, data, own.user).period}"

    yield habits.answer(data, own)
    if absent := [each.user for each in portraits if each.is_empty]:
        yield s.Note(f"No records of {', '.join(absent)} in this period.")
    yield from assumed_lengths(data)
    yield from erratic_caution(data, users)
    yield from _where(data, settings, portraits, colors, of)
    yield s.Columns([habits.figures(data, own), _standing(data, settings, own, limits)])
    yield s.Columns([_places(own), _companions(data, settings, users, limits)])
    if own.movement and len(own.movement.trace) > 1:
        yield s.Expander("travel", "Travel day by day", _travel(own, colors[0]), settings.travel)
    yield habits.python(own, limits)


def for_report(settings: Settings) -> list[Settings]:
    beside = settings.beside and tuple(
        filter(None, dict.fromkeys([settings.partner, *settings.beside]))
    )
    return [replace(settings, beside=beside, travel=True)]


def _ask(
    data: Dataset, settings: Settings
) -> Generator[s.Section, None, tuple[list[str], Period | None]]:
    """Whom to draw, the individual first, and in which period. None means all records."""
    everyone = compute(people, data, label="Finding stays and places")
    user = yield from c.pick_person(data, settings, everyone, "has no fixes or visits")
    wanted = (settings.partner,) if settings.beside is None else settings.beside
    beside = tuple(each for each in wanted if each and each in everyone and each != user)
    if len(everyone) > 1 and _can_be_mapped(data):
        beside = beside[-_MOST_BESIDE:]
        yield c.MultiSelect(
            "beside", "Draw beside", beside, everyone, _MOST_BESIDE, placeholder="Nobody"
        )
    activity = compute(timeline, data, user)
    whole = str(activity.period)
    yield c.Typed(
        "period", "Period", settings.period or None, placeholder=whole, help=_PERIOD_HELP, width=290
    )
    if rules := list(visit_rule_controls(data)):
        yield c.Folded([s.Note("How visits are found, on all pages."), *rules])
    period = Period.parse(settings.period) if settings.period else None
    yield _brush(activity, period, theme.person_color(data, user))
    if activity.other_days and not period:  # a mistyped year would stretch every axis
        days = phrases.count(activity.other_days, "day")
        yield s.Note(f"Left out: {days} far from the rest. Type a period to include them.")
        period = activity.period
    return [user, *beside], period


def _can_be_mapped(data: Dataset) -> bool:
    return bool(len(data.fixes) or len(data.listed_places))


def _brush(activity: Timeline, period: Period | None, color: str) -> c.Brush:
    travel = activity.travelled_m
    heights = travel if travel is not None and travel.any() else activity.observed
    tall = np.quantile(heights[heights > 0], 0.9) if heights.any() else 1
    strip = {
        "span": activity.period.seconds,
        "bin": activity.bin_s,
        "heights": np.minimum(heights / tall, 1).round(2).tolist(),
        "observed": (activity.observed > 0).tolist(),
        "meaning": "Distance travelled" if heights is travel else "Time observed",
        "picked": period and period.seconds,
        "color": color,
    }
    return c.Brush(strip, lambda ends: {"period": str(Period.between(*ends)) if ends else ""})


def _where(
    data: Dataset, settings: Settings, portraits: Sequence[Portrait], colors: list[str], of: str
) -> s.Sections:
    own, has_map = portraits[0], any(each.movement for each in portraits)
    places = own.places["place"].tolist()
    chosen = settings.place if settings.place in places else None

    def diary() -> s.Sections:
        yield c.Select(
            "place",
            "Visits to a place",
            chosen,
            places,
            format=data.place_label,
            placeholder="No place",
            help="Or click one on the map. " * has_map
            + "The diary has a row for each day. Blank time is travel, or was not recorded.",
        )
        if own.diary.empty:
            yield s.Missing("No visits in this period. Settings says what counts as one.")
        else:
            figure = plots.diary_figure(own, maps.place_colors(own, colors), chosen)
            yield s.Figure(figure, "Day by day", of=own.user, headed=False)

    def unmapped() -> s.Sections:
        yield from _visits(data, own, chosen or places[0], visible_rows=9)
        yield s.Note("These places have no coordinates. Add a table of places to get a map.")

    if not has_map:
        yield s.Columns([diary(), unmapped()])
        return
    yield s.Columns([_map(settings, portraits, colors, chosen, of), diary()], (2.1, 1))
    yield s.Columns([_visits(data, own, chosen, visible_rows=5) if chosen else []])


def _map(
    settings: Settings,
    portraits: Sequence[Portrait],
    colors: list[str],
    chosen: str | None,
    of: str,
) -> s.Sections:
    has_speed = all(each.movement.has_fixes for each in portraits if each.movement)
    colourings = [maps.PERSON, maps.TIME, *[maps.SPEED] * has_speed]
    colour = c.choose(settings.colour, colourings, maps.PERSON)
    yield c.Segments("colour", "Colour paths by", colour, colourings)
    yield c.Segments("layers", "Layers", settings.layers, [maps.PATHS, maps.PLACES, maps.DENSITY])
    upright = settings.time_as_height
    yield c.Toggle("time_as_height", "Time as height", upright, help="Clearest for a day or two.")

    def toggle(place: str) -> s.Change:
        return {"place": None if place == chosen else place}

    if view := maps.trajectory_map(portraits, colors, colour, settings.layers, chosen, upright):
        yield s.Figure(view, "Paths and places", of=of, headed=False, on_click=toggle)


def _visits(data: Dataset, own: Portrait, place: str, visible_rows: int) -> s.Sections:
    visits = own.visits[own.visits["place"] == place]
    usual = phrases.duration(pd.Timedelta(hours=visits["hours"].median()))
    label = data.place_label(place)
    yield c.PlaceName(place)
    yield s.Text(f"{phrases.count(len(visits), 'visit')} to {label}, typically for {usual}.")
    columns: dict[str, Any] = {"start": "Arrived", "end": "Left", "hours": _HOURS}
    name = f"Visits of {own.user} to {label}"
    yield s.Table(data.format_times(visits), name, columns, visible_rows=visible_rows)


def _standing(
    data: Dataset, settings: Settings, own: Portrait, limits: dict[str, Any]
) -> s.Sections:
    yield s.Heading("Among the others", "Each small dot is another individual, in the same period.")
    compared, everyone = compute(peers, data), compute(people, data)
    table = compute(measure_individuals, data, compared, label="Comparing", **limits)
    has_records = (table["places"] > 0) | table["gyration_m"].notna()
    others = table[has_records & (table["user"] != own.user)]
    attribute = yield from c.pick_attribute(data, settings.attribute)
    if figure := plots.standing_figure(data, own, others, attribute):
        yield s.Figure(figure, "Among the others", of=own.user, headed=False)
    else:
        yield s.Missing("Nobody else has records in this period.")
    if len(compared) < len(everyone):
        yield s.Note(f"Compared with a random {len(compared):,} of {len(everyone):,} individuals.")
    measures = partial(measure_individuals, data, None, **limits)
    yield s.Download("Everyone's measures", f"Measures of {data.name}", measures)
    yield s.Download("Everyone's visits", f"Visits in {data.name}", partial(_all, data, limits))


def _all(data: Dataset, limits: dict[str, Any]) -> pd.DataFrame:
    visits, places = data.select(**limits).visits, data.places.astype({"place": str})
    return data.format_times(visits.astype({"place": str}).merge(places, "left", "place"))


def _places(own: Portrait) -> s.Sections:
    yield s.Heading("Places")
    if own.places.empty:
        yield s.Missing(f"{own.user} stopped nowhere in this period.")
        return
    columns: dict[str, Any] = {"place": "Place", "name": "Name", "visits": "Visits"}
    columns |= {"hours": _HOURS, "share": s.Column("Share of time", ".1%", bar=1)}
    yield s.Table(own.places, f"Places of {own.user}", columns, visible_rows=7)


def _companions(
    data: Dataset, settings: Settings, users: list[str], limits: dict[str, Any]
) -> s.Sections:
    user, *beside = users
    tick = " Tick one to draw them." * _can_be_mapped(data)
    yield s.Heading("Companions", f"Whom they met, by the rules set on Encounters.{tick}")
    met = compute(companions, data, user, settings.rules, label="Finding companions", **limits)
    if met.empty:
        yield s.Missing(f"{user} met nobody in this period.")
        return

    def draw(row: int) -> s.Change:
        return {"beside": tuple(dict.fromkeys([*beside, met["user"][row]]))}

    columns: dict[str, Any] = {"user": "Individual", "encounters": "Encounters", "hours": _HOURS}
    pick = draw if tick else None
    yield s.Table(met, f"Companions of {user}", columns, visible_rows=7, on_pick=pick)


def _travel(own: Portrait, color: str) -> s.Sections:
    if own.movement:
        figure = plots.travel_figure(own.movement, color)
        yield s.Figure(figure, "Travel day by day", of=own.user, headed=False)

"""Whom one individual may have exposed in a window, whatever the sidebar's filter."""

from collections.abc import Generator
from datetime import timedelta
from typing import Any

import pandas as pd

from mobviz.core import phrases
from mobviz.core.clock import START
from mobviz.core.coverage import calendar_span
from mobviz.core.dataset import Dataset
from mobviz.core.selection import Selection
from mobviz.encounters.exposure import Exposure, find_exposure
from mobviz.encounters.network import groups_of
from mobviz.plots import theme
from mobviz.runtime.cache import compute
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views import snippet
from mobviz.views.encounter_settings import encounter_controls, meaning
from mobviz.views.encounters import parts
from mobviz.views.encounters.individual import named, pick_person
from mobviz.views.encounters.settings import Settings
from mobviz.views.scope import attribute_values
from mobviz.views.settings import MINUTE

_DAY = timedelta(days=1)
_MOST_ATTRIBUTES = 3
_MOST_PLACES = 4  # in a cell; the CSV has them all
_ONWARD_HELP = (
    "Also list those who spent the least time with one contact, after that contact had spent it "
    "with this individual."
)


def sections(data: Dataset, settings: Settings) -> s.Sections:
    is_filtered, data = data.selection != Selection(), compute(_unfiltered, data)
    user = yield from pick_person(data, settings)
    window, during = yield from _pick_window(data, settings)
    yield c.Number("min_exposure", "At least, in all (min)", settings.min_exposure, 5, width=150)
    yield c.Toggle("indirect", "Contacts of contacts", settings.indirect, help=_ONWARD_HELP)
    yield from encounter_controls(data, settings)
    asked = window | {"min_duration": settings.min_exposure, "indirect": settings.indirect}
    asked |= settings.rule_arguments
    found = compute(find_exposure, data, user, **asked, label="Tracing contacts")
    direct, of = found.contacts[found.contacts["generation"] == 1], f"{user}, {during}"

    answer = _answer(found, settings, user, during)
    yield answer
    if found.unobserved:
        count = phrases.people(len(found.unobserved))
        yield s.Caution(
            f"{count} had no records in this window, so their exposure is unknown, not ruled out: "
            f"{phrases.listed(found.unobserved)}."
        )
    if is_filtered:
        yield s.Note(
            "Contacts are traced in the whole dataset. The sidebar's filter does not apply."
        )
    yield from meaning(data, settings.rules)
    if len(direct):
        yield _table(data, found.contacts, f"Contacts of {of}")
        columns = [parts.timeline(data, named(data, found.encounters), direct["contact"], of)]
        if len(found.places):
            color = theme.person_color(data, user)
            columns.append(parts.nameable_places(found.places, settings.place, of, color, "hours"))
        yield s.Columns(columns)
    if len(found.places):
        yield s.Heading("Places by contact-hours", "An hour with three contacts counts as three.")
        hours = s.Column("Contact-hours", ",.1f", bar=found.places["hours"][0])
        ranked: dict[str, Any] = {"name": "Place", "encounters": parts.ENCOUNTERS, "hours": hours}
        yield s.Table(found.places, f"Places of contact of {of}", ranked, visible_rows=6)
    if found.unobserved:
        unobserved = pd.DataFrame({"user": found.unobserved})
        yield s.Download("Those without records", f"Without records, {during}", unobserved)
    if len(found.brief):
        yield s.Heading(f"Met for less than {phrases.duration(settings.min_exposure)}")
        yield _table(data, found.brief, f"Brief contacts of {of}")
    call = snippet.call("find_exposure", user, on="data.whole" if is_filtered else "data", **asked)
    prints = {
        "Met": "{(exposure.contacts.generation == 1).sum() + len(exposure.brief):,}",
        "Exposed": "{(exposure.contacts.generation == 1).sum():,}",
        "Contacts of contacts": "{(exposure.contacts.generation == 2).sum():,}",
    }
    if answer.figures:
        shown = {label: text for label, text in prints.items() if label in answer.figures}
        yield s.Python([f"exposure = {call}"], shown)


def _unfiltered(data: Dataset) -> Dataset:
    return data.whole.with_place_names(data.place_names)


def _pick_window(
    data: Dataset, settings: Settings
) -> Generator[s.Section, None, tuple[dict[str, Any], str]]:
    """The arguments of `find_exposure`, and the window in words."""
    first, last = compute(calendar_span, data)
    if data.relative_time:
        since, until = settings.first_day, settings.last_day or (last - START.date()).days + 1
        yield c.Number("first_day", "From day", since, width=120)
        yield c.Number("last_day", "To day", until, width=120)
        said = f"day {since}" if since == until else f"days {since} to {until}"
        return {"start": (since - 1) * _DAY, "end": until * _DAY}, said
    # A day to spare, since the individual's clock may differ from the dataset's.
    days = [first - _DAY, last + _DAY, *(settings.window or ())]
    yield c.Days(
        "window", "Window", settings.window or (first, last), (min(days), max(days)), width=250
    )
    first, last = settings.window or (first, last)
    said = " to ".join(f"{day.day} {day:%b %Y}" for day in dict.fromkeys([first, last]))
    return {"start": first, "end": last + _DAY} if settings.window else {}, said


def _answer(found: Exposure, settings: Settings, user: str, during: str) -> s.Answer:
    direct = int((found.contacts["generation"] == 1).sum())
    met, onward = direct + len(found.brief), len(found.contacts) - direct
    if not met:
        return s.Answer(f"{user} met nobody ({during}).")
    figures = {"Met": f"{met:,}"}
    text = f"{user} met {phrases.count(met, 'other')} ({during})"
    if settings.min_exposure:
        figures["Exposed"] = f"{direct:,}"
        text += f", {direct:,} of them for {phrases.duration(settings.min_exposure)} or more in all"
    if settings.indirect and direct:
        figures["Contacts of contacts"] = f"{onward:,}"
        text += f"; contacts of contacts add {onward:,}"
    if len(found.places) and parts.leaders(found.places["hours"]) == 1:
        name, hours = found.places.loc[0, ["name", "hours"]]
        figures["First place"] = name
        text += f". Among places, {name} leads with {hours:,.{int(hours < 10)}f} contact-hours"
    return s.Answer(f"{text}.", figures)


def _table(data: Dataset, contacts: pd.DataFrame, name: str) -> s.Table:
    rows = contacts.rename(columns={"duration": "minutes"})
    rows["minutes"] /= MINUTE
    columns: dict[str, s.Column | str] = {"contact": "Contact"}
    for by in [each for each in attribute_values(data) if each not in rows][:_MOST_ATTRIBUTES]:
        rows[by], columns[by] = rows["contact"].map(groups_of(data, by)), by
    if (rows["generation"] > 1).any():
        reached = s.Column("Exposed from", help="When the time together came to the least asked.")
        columns |= {"via": "Through", "reached": reached}
    columns |= {
        "minutes": parts.MINUTES,
        "encounters": parts.ENCOUNTERS,
        "first": "First",
        "last": "Last",
    }
    if (rows["places"] != "").any():
        columns["places"] = "Places"
    rows = data.format_times(rows)
    few = [phrases.listed(each.split("; "), _MOST_PLACES) for each in rows["places"]]
    return s.Table(rows.assign(places=few), name, columns, full=rows)

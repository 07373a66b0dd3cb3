"""One individual's encounters, and one pair's."""

from collections.abc import Callable, Generator
from dataclasses import replace
from datetime import timedelta

import pandas as pd

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.core.selection import Selection
from mobviz.encounters.summary import EncounterSummary, encounters_of, summarise_encounters
from mobviz.plots import encounters as plots
from mobviz.plots import theme
from mobviz.runtime.cache import compute
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views import snippet
from mobviz.views.encounter_settings import encounter_controls, find_index, meaning
from mobviz.views.encounters import parts
from mobviz.views.encounters.settings import PAIR, Settings

_COLOURED_PLACES = 6


def sections(data: Dataset, settings: Settings) -> s.Sections:
    user = yield from pick_person(data, settings)
    yield from encounter_controls(data, settings)
    own, summary = _encounters(data, settings, user)
    if own.empty:
        yield s.Answer(f"{user} met nobody{_in_view(data)}.")
        yield from meaning(data, settings.rules)
        return
    color = theme.person_color(data, user)
    yield answer(user, summary)
    yield from meaning(data, settings.rules)
    yield contacts(data, user, own, summary.pairs, lambda other: {"partner": other, "view": PAIR})
    yield from _places_and_records(data, settings, own, summary, user, color)
    yield from parts.timing(summary, user, color)
    prints = {"Contacts": "{len(summary.pairs):,}", "Encounters": "{summary.encounters:,}"}
    yield _python(settings, [user], prints)


def answer(user: str, summary: EncounterSummary) -> s.Answer:
    """For someone who met anyone."""
    pairs, count = summary.pairs, summary.encounters
    figures = {"Contacts": f"{len(pairs):,}", "Encounters": f"{count:,}"}
    text = f"{user} met {phrases.count(len(pairs), 'other')} in {phrases.count(count, 'encounter')}"
    text += parts.where(summary.places, count)
    if len(pairs) > 1 and parts.leaders(pairs["hours"]) == 1:
        figures["Longest with"] = pairs["user_b"][0]
        text += f", and spent longest with {pairs['user_b'][0]}"
    return s.Answer(f"{text}.", figures)


def contacts(
    data: Dataset,
    user: str,
    own: pd.DataFrame,
    pairs: pd.DataFrame,
    opens: Callable[[str], s.Change] | None,
) -> s.Columns:
    """The timeline beside the table of contacts. `opens` is told the one who is ticked."""
    columns: dict[str, s.Column | str] = {"user_b": "Contact", "encounters": parts.ENCOUNTERS}
    columns["hours"] = s.Column("Hours", ",.1f", bar=pairs["hours"][0])
    about = "The longest together first." + " Tick one to see the pair." * bool(opens)
    pick = (lambda row: opens(pairs["user_b"][row])) if opens else None
    table = s.Table(pairs, f"Contacts of {user}", columns, visible_rows=11, on_pick=pick)
    top = {each: theme.person_color(data, each) for each in pairs["user_b"].head(parts.RANKED)}
    timeline = parts.timeline(named(data, own), top, user, data.relative_time)
    return s.Columns([timeline, [s.Heading("Contacts", about), table]], (3, 2))


def pair_sections(data: Dataset, settings: Settings) -> s.Sections:
    user = yield from pick_person(data, settings)
    other = yield from _pick_contact(data, settings, user)
    yield from encounter_controls(data, settings)
    observed = settings.rules.observed(data)  # raises if the encounters were refused
    if other is None:
        raise InsufficientData(f"{user} met nobody{_in_view(data)}.")
    if other not in observed:
        data.check_user(other)
        raise InsufficientData(f"{other} has no records that could show an encounter.")
    own, summary = _encounters(data, settings, user, other)
    both = f"{user} and {other}"
    if own.empty:
        yield s.Answer(f"{both} never met{_in_view(data)}.")
        yield from meaning(data, settings.rules)
        return
    together = timedelta(hours=summary.pairs["hours"][0])
    figures = {"Encounters": f"{len(own):,}", "Time together": phrases.duration(together)}
    times = phrases.count(len(own), "encounter")
    where = parts.where(summary.places, len(own))
    yield s.Answer(
        f"{both} had {times}, lasting {figures['Time together']} in all{where}.", figures
    )
    yield from meaning(data, settings.rules)

    shown, notes = parts.drawn(named(data, own))
    places = summary.places["name"].head(_COLOURED_PLACES).unique().tolist()
    figure = plots.pair_figure(shown, places, data.relative_time)
    yield s.Figure(figure, "Each encounter, by day and hour", of=both)
    yield from notes
    yield from _places_and_records(
        data, settings, own, summary, both, theme.person_color(data, user)
    )
    total = snippet.duration("timedelta(hours=summary.pairs.hours[0])", together)
    yield _python(
        settings, [user, other], {"Encounters": "{summary.encounters:,}", "Time together": total}
    )


def pick_person(data: Dataset, settings: Settings) -> Generator[s.Section, None, str]:
    """The chosen individual, whether or not they met anyone; else the one who met most."""
    index = find_index(data, settings)
    people = sorted(settings.rules.observed(data)) if index else data.users
    if settings.person is None and index and index.count:
        settings = replace(settings, person=index.people.categories[index.counts.argmax()])
    lack = "has no records of the kind that encounters come from, so they are unknown"
    if original := data.copies.get(settings.person or ""):
        lack = f"is a copy of the trace of {original}"
    elif settings.by_distance and settings.person in data.erratic_users:
        lack = "has fixes that hop back and forth, so distances from them are not used"
    return (yield from c.pick_person(data, settings, people, lack))


def named(data: Dataset, own: pd.DataFrame) -> pd.DataFrame:
    """With the places' names for their ids."""
    places = own["place"].cat.remove_unused_categories()
    return own.assign(place=places.map(data.place_label, na_action="ignore").astype("str"))


def _pick_contact(
    data: Dataset, settings: Settings, user: str
) -> Generator[s.Section, None, str | None]:
    contacts = []
    if find_index(data, settings):
        summary = compute(summarise_encounters, data, user, None, **settings.rule_arguments)
        contacts = summary.pairs["user_b"].tolist()
    if settings.partner not in (None, user, *contacts):
        contacts.append(settings.partner)
    if not contacts:
        return None
    other = c.choose(settings.partner, contacts, contacts[0])
    yield c.Select("partner", "Contact, by time together", other, contacts, keep=True, width=200)
    return other


def _encounters(
    data: Dataset, settings: Settings, user: str, other: str | None = None
) -> tuple[pd.DataFrame, EncounterSummary]:
    summary = compute(summarise_encounters, data, user, other, **settings.rule_arguments)
    return encounters_of(settings.rules.index(data), user, other), summary


def _in_view(data: Dataset) -> str:
    return " within the filter" * (data.selection != Selection())


def _places_and_records(
    data: Dataset,
    settings: Settings,
    own: pd.DataFrame,
    summary: EncounterSummary,
    of: str,
    color: str,
) -> s.Sections:
    listed = data.format_times(named(data, own))
    records = [s.Heading("Encounters"), parts.records_table(listed, f"Encounters of {of}")]
    if summary.places.empty:
        yield from records
    else:
        yield s.Columns([parts.nameable_places(summary.places, settings.place, of, color), records])


def _python(settings: Settings, users: list[str], prints: dict[str, str]) -> s.Python:
    rules = settings.rule_arguments
    lines = [
        f"encounters = {snippet.call('find_encounters', users=users[:1], **rules)}",
        f"summary = {snippet.call('summarise_encounters', *users, **rules)}",
    ]
    return s.Python(lines, prints)

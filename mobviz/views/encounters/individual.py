"""One individual's encounters, and one pair's."""

from collections.abc import Callable, Generator
from dataclasses import replace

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
    other = (yield from _pick_contact(data, settings, user)) if settings.view == PAIR else None
    yield from encounter_controls(data, settings)
    if other and other not in settings.rules.observed(data):
        data.check_user(other)
        raise InsufficientData(f"{other} has no records that could show an encounter.")
    users, rules = [user, other] if other else [user], settings.rule_arguments
    summary = compute(summarise_encounters, data, user, other, **rules)
    own, of = (
        named(data, encounters_of(settings.rules.index(data), user, other)),
        " and ".join(users),
    )
    if own.empty:
        in_view = " within the filter" * (data.selection != Selection())
        yield s.Answer(f"{of} {'never met' if other else 'met nobody'}{in_view}.")
        yield from meaning(data, settings.rules)
        return
    yield _pair_answer(of, summary) if other else answer(user, summary)
    yield from meaning(data, settings.rules)
    color, prints = theme.person_color(data, user), {"Encounters": "{summary.encounters:,}"}
    if other:
        shown, notes = parts.drawn(own)
        places = summary.places["name"].head(_COLOURED_PLACES).unique().tolist()
        figure = plots.pair_figure(shown, places, data.relative_time)
        yield from [s.Figure(figure, "Each encounter, by day and hour", of=of), *notes]
        prints["Time together"] = parts.longest_in_python(summary)
    else:
        yield contacts(data, user, own, summary.pairs, lambda each: {"partner": each, "view": PAIR})
        prints["Contacts"] = "{len(summary.pairs):,}"
    table = parts.records_table(data.format_times(own), f"Encounters of {of}")
    records = [s.Heading("Encounters"), table]
    mapped = parts.nameable_places(summary.places, settings.place, of, color)
    yield s.Columns([mapped, records] if len(summary.places) else [records])
    yield from () if other else parts.timing(summary, user, color)
    lines = [
        f"encounters = {snippet.call('find_encounters', users=[user], **rules)}",
        f"summary = {snippet.call('summarise_encounters', *users, **rules)}",
    ]
    yield s.Python(lines, prints)


def answer(user: str, summary: EncounterSummary) -> s.Answer:
    """For someone who met anyone."""
    pairs, count = summary.pairs, summary.encounters
    figures = {"Contacts": f"{len(pairs):,}", "Encounters": f"{count:,}"}
    text = f"{user} met {phrases.count(len(pairs), 'other')} in {phrases.count(count, 'encounter')}"
    text += _where(summary.places, count)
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
    """The timeline of `named` encounters beside the contacts. `opens` is told who is ticked."""
    columns: dict[str, s.Column | str] = {"user_b": "Contact", "encounters": parts.ENCOUNTERS}
    columns["hours"] = s.Column("Hours", ",.1f", bar=pairs["hours"][0])
    about = "The longest together first." + " Tick one to see the pair." * bool(opens)
    pick = (lambda row: opens(pairs["user_b"][row])) if opens else None
    table = s.Table(pairs, f"Contacts of {user}", columns, visible_rows=11, on_pick=pick)
    timeline = parts.timeline(data, own, pairs["user_b"], user)
    return s.Columns([timeline, [s.Heading("Contacts", about), table]], (3, 2))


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


def _pair_answer(both: str, summary: EncounterSummary) -> s.Answer:
    count, together = summary.encounters, phrases.duration(parts.longest(summary))
    text = f"{both} had {phrases.count(count, 'encounter')}, lasting {together} in all"
    figures = {"Encounters": f"{count:,}", "Time together": together}
    return s.Answer(f"{text}{_where(summary.places, count)}.", figures)


def _where(places: pd.DataFrame, encounters: int) -> str:
    """The clause on where these encounters were, with its comma. Empty without places."""
    if places.empty:
        return ""
    most, name = places["encounters"].iloc[0], places["name"].iloc[0]
    if most == encounters:
        return f", {'always ' * (encounters > 1)}at {name}"
    if encounters - places["encounters"].sum() >= most:
        return ", often away from any known place"
    if parts.leaders(places["encounters"]) > 1:
        return f", at {len(places):,} places"
    return f", most often at {name}"

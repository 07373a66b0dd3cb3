"""Sections that several views of encounters share. They need tables only, so batch results fit."""

import numpy as np
import pandas as pd

from mobviz.core import phrases
from mobviz.core.clock import WEEKDAYS
from mobviz.encounters.summary import EncounterSummary
from mobviz.plots import encounters as plots
from mobviz.plots import theme
from mobviz.plots.maps import places_map
from mobviz.views import controls as c
from mobviz.views import sections as s

RANKED = 14
HOURS = s.Column("Hours", ",.1f")
MINUTES = s.Column("Minutes", ",.1f")
ENCOUNTERS = s.Column("Encounters", ",.0f")

_MEANINGS = {"encounters": "Encounters", "hours": "Contact-hours"}
_AREAS = {"encounters": "how busy a place is", "hours": "contact-hours"}
_MOST_OFFERED = 200


def leaders(values: pd.Series) -> int:
    """How many share the first and largest value."""
    return int((values == values.iloc[0]).sum())


def where(places: pd.DataFrame, encounters: int) -> str:
    """The clause on where these encounters were, with its comma. Empty without places."""
    if places.empty:
        return ""
    most, name = places["encounters"].iloc[0], places["name"].iloc[0]
    if most == encounters:
        return f", {'always ' * (encounters > 1)}at {name}"
    if encounters - places["encounters"].sum() >= most:
        return ", often away from any known place"
    if leaders(places["encounters"]) > 1:
        return f", at {len(places):,} places"
    return f", most often at {name}"


def place_sections(
    places: pd.DataFrame,
    of: str,
    color: str = theme.BLUE,
    by: str = "encounters",
    chosen: str | None = None,
) -> s.Sections:
    """A map or, without coordinates, bars. `places` has place, name, lat, lon and `by`, sorted."""
    meaning, marked = _MEANINGS[by], [chosen] if chosen else []
    say = "{:,.1f} h".format if by == "hours" else lambda n: phrases.count(n, "encounter")
    if view := places_map(places, by, meaning=_AREAS[by], say=say, color=color, marked=marked):
        yield s.Figure(view, "Places", of=of, on_click=lambda place: {"place": place})
        if unmapped := places["lat"].isna().sum():
            yield s.Note(
                f"Not on the map, for lack of coordinates: {phrases.count(unmapped, 'place')}."
            )
    else:
        top = places.head(RANKED)
        bars = plots.ranking_figure(top["name"], top[by].to_numpy(), color, x=meaning, height=400)
        yield s.Figure(bars, "Places", of=of)
    if len(places) > 1 and leaders(places[by]) == 1:
        share = places[by].iloc[0] / places[by].sum()
        yield s.Note(
            f"The busiest of {len(places):,} places is {places['name'].iloc[0]}, with "
            f"{share:.{0 if 0.1 <= share < 0.99 else 1}%} of their {meaning.lower()}."
        )


def nameable_places(
    places: pd.DataFrame,
    wanted: str | None,
    of: str,
    color: str = theme.BLUE,
    by: str = "encounters",
) -> s.Sections:
    """`place_sections`, and the controls with which the analyst picks a place and names it."""
    names = dict(zip(places["place"], places["name"], strict=True))
    chosen = wanted if wanted in names else None
    yield from place_sections(places, of, color, by, chosen)
    offered = [*dict.fromkeys([*places["place"].head(_MOST_OFFERED), *filter(None, [chosen])])]
    yield c.Select(
        "place",
        "Name a place",
        chosen,
        offered,
        format=names.__getitem__,
        placeholder="None",
        width=200,
    )
    if chosen:
        yield c.PlaceName(chosen)


def drawn(own: pd.DataFrame) -> tuple[pd.DataFrame, list[s.Note]]:
    """As many encounters as a chart can hold, and a note if that is not all."""
    if len(own) <= plots.MOST_MARKS:
        return own, []
    note = s.Note(f"The {plots.MOST_MARKS:,} longest of these {len(own):,} encounters are drawn.")
    return own.nlargest(plots.MOST_MARKS, "minutes"), [note]


def timeline(own: pd.DataFrame, colors: dict[str, str], of: str, relative: bool) -> s.Sections:
    """`own` has contact, place, start and minutes. `colors` names the contacts, from the top."""
    shown, notes = drawn(own[own["contact"].isin(list(colors))])
    figure = plots.timeline_figure(shown, colors, relative)
    about = "A disc for each encounter with the longest contacts, larger if it lasted longer."
    yield s.Figure(figure, "Timeline", about, of=of)
    yield from notes


def records_table(own: pd.DataFrame, name: str) -> s.Table:
    """Rows of contact, place, start, end and minutes, the latest first."""
    columns: dict[str, s.Column | str] = {"contact": "Contact", "place": "Place"}
    if own["place"].isna().all():
        del columns["place"]
    columns |= {"start": "Start", "end": "End", "minutes": MINUTES}
    return s.Table(own.iloc[::-1], name, columns, full=own, visible_rows=11)


def timing(summary: EncounterSummary, of: str, color: str = theme.BLUE) -> s.Sections:
    """When encounters begin, how long they last, and how long until the next."""
    begun = summary.begun
    if begun.ndim == 1:
        yield s.Figure(plots.hourly_figure(begun, color), "When", of=of)
        yield s.Note("Times count from an unknown start, so dates, weekdays and hours are unknown.")
    elif begun.any():
        day, hour = np.unravel_index(begun.argmax(), begun.shape)
        yield s.Figure(plots.week_figure(begun, color), "When", of=of)
        if np.isclose(begun, begun.max()).sum() == 1:
            yield s.Note(f"The hour in which most begin is {WEEKDAYS[day]} from {hour:02}:00.")

    def durations() -> s.Sections:
        figure = plots.histogram_figure(summary.durations, "Length of an encounter", color)
        yield s.Figure(figure, "How long", of=of)
        yield s.Note(f"The median is {typical(summary)}.")

    def inter_contact() -> s.Sections:
        about = "From the end of a pair's encounter to the start of its next."
        if summary.inter_contact.median is None:
            yield s.Heading("Time between contacts", about)
            yield s.Missing("No pair parted and met again.")
            return
        figure = plots.histogram_figure(
            summary.inter_contact, "Time until a pair meets again", color
        )
        yield s.Figure(figure, "Time between contacts", about, of=of)
        yield s.Note(f"The median is {phrases.duration(summary.inter_contact.median)}.")

    yield s.Columns([durations(), inter_contact()])


def typical(summary: EncounterSummary) -> str:
    return phrases.duration(summary.durations.median or pd.Timedelta(0))

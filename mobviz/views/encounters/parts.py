"""Sections that several views of encounters share. They need tables only, so batch results fit."""

from datetime import timedelta

import numpy as np
import pandas as pd

from mobviz.core import phrases
from mobviz.core.clock import WEEKDAYS
from mobviz.core.dataset import Dataset
from mobviz.encounters.summary import DurationHistogram, EncounterSummary
from mobviz.plots import encounters as plots
from mobviz.plots import theme
from mobviz.plots.maps import places_map
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views import snippet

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


def typical(summary: EncounterSummary) -> str:
    return phrases.duration(summary.durations.median or timedelta(0))


def longest(summary: EncounterSummary) -> timedelta:
    """The time together of the first pair."""
    return timedelta(hours=summary.pairs["hours"][0])


def longest_in_python(summary: EncounterSummary) -> str:
    return snippet.duration("timedelta(hours=summary.pairs.hours[0])", longest(summary))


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
    places: pd.DataFrame, wanted: str | None, of: str, color: str, by: str = "encounters"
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
        placeholder="No place",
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


def timeline(data: Dataset, own: pd.DataFrame, contacts: pd.Series, of: str) -> s.Sections:
    """`own` has contact, place, start and minutes. The first of the `contacts` are drawn."""
    colors = {each: theme.person_color(data, each) for each in contacts.head(RANKED)}
    shown, notes = drawn(own[own["contact"].isin(list(colors))])
    figure = plots.timeline_figure(shown, colors, data.relative_time)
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

    def lengths(histogram: DurationHistogram, title: str, x: str, about: str | None) -> s.Sections:
        if histogram.median is None:
            return [s.Heading(title, about), s.Missing("No pair parted and met again.")]
        figure = s.Figure(plots.histogram_figure(histogram, x, color), title, about, of=of)
        return [figure, s.Note(f"The median is {phrases.duration(histogram.median)}.")]

    about = "From the end of a pair's encounter to the start of its next."
    durations = lengths(summary.durations, "How long", "Length of an encounter", None)
    x = "Time until a pair meets again"
    yield s.Columns([durations, lengths(summary.inter_contact, "Time between contacts", x, about)])

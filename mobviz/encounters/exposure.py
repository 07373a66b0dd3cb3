"""Contact tracing: whom one individual met in a window, and whom those went on to meet."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from mobviz.core.checks import as_duration, check_dataset
from mobviz.core.clock import Moment
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError, InsufficientData
from mobviz.core.tables import MICROSECOND
from mobviz.encounters.extraction import EncounterRules
from mobviz.encounters.index import EncounterIndex, refuse_past
from mobviz.encounters.overlaps import Columns, take
from mobviz.encounters.summary import encounters_of, locate
from mobviz.encounters.totals import time_together, total_up

MAX_FOLLOWED = 5_000_000  # encounters of the contacts, when theirs are traced too

_PAIR = ["via", "contact"]


@dataclass(frozen=True, eq=False)
class Exposure:
    """What `find_exposure` learns. Times are on the traced individual's clock.

    Attributes:
        contacts: the table of `trace_contacts`.
        brief: the same for those who were met for less than the least time.
        places: place, encounters, hours, lat, lon, name, for the direct contacts; by hours.
        unobserved: those with no record in the window that could show an encounter, so that their
            exposure is unknown.
        encounters: contact, place, start, end, minutes; each one of the individual's own.
    """

    contacts: pd.DataFrame
    brief: pd.DataFrame
    places: pd.DataFrame
    unobserved: tuple[str, ...]
    encounters: pd.DataFrame


def trace_contacts(data: Dataset, user: str, **options: Any) -> pd.DataFrame:
    """Everyone that `user` met in a window. It takes the arguments of `find_exposure`.

    Returns:
        A row for each contact, the longest first and then any indirect ones: contact, duration (in
        all), first, last, encounters, places (as text, the longest first), reached (when the
        duration came to `min_duration`), generation (1, or 2 for a contact of a contact) and
        via (with whom that time was spent).
    """
    return find_exposure(data, user, **options).contacts


def find_exposure(
    data: Dataset,
    user: str,
    *,
    start: Moment | timedelta | None = None,
    end: Moment | timedelta | None = None,
    min_duration: timedelta = timedelta(0),
    indirect: bool = False,
    **rules: Any,
) -> Exposure:
    """The contacts of `user`, the places of contact, and those of whom nothing can be said.

    Args:
        start, end: the window runs from `start` until before `end`, on the clock of `user`.
            Only time within it counts. Where times count from a start, give timedeltas.
        min_duration: the least time together, added up over the window.
        indirect: also list contacts of contacts. Only the time counts that they spent with one
            contact after that contact's own time with `user` had reached `min_duration`.
        rules: as in `find_encounters`.

    Raises:
        InsufficientData: `user` has no records in the window, so their contacts are unknown.
    """
    check_dataset(data)
    data.check_user(user)
    least, zone = as_duration(min_duration, "min_duration"), data.zone_of(user)
    since, until = (None if at is None else data.instant(at, zone) for at in (start, end))
    if since and until and until <= since:
        raise InputError("The window must end after it starts.")
    if user in data.copies:
        raise InsufficientData(f"{user} is a copy of the trace of {data.copies[user]}.")
    window = data.select(start=since, end=until) if since or until else data
    chosen = EncounterRules(**rules)
    index, observed = chosen.index(window), chosen.observed(window)
    if user not in observed:
        raise InsufficientData(
            f"{user} has no records in this window, so any contacts are unknown."
        )

    columns, owner, _ = index.sides_of(np.array([index.code_of(user)]))
    met = _add_up(index, columns, owner, least)
    contacts, brief = met.dropna(subset="reached"), met[met["reached"].isna()]
    places = total_up(index, [user], index.people.categories[contacts["contact"]]).places
    if indirect:
        contacts = pd.concat([contacts, _second_generation(index, user, contacts, least)])
    places = places.sort_values("hours", ascending=False, kind="stable", ignore_index=True)
    unobserved = tuple(sorted({*index.people.categories} - observed - {*data.copies}))
    contacts, brief = (_named(data, index, user, each) for each in (contacts, brief))
    return Exposure(contacts, brief, locate(places, data), unobserved, encounters_of(index, user))


def _second_generation(
    index: EncounterIndex, user: str, direct: pd.DataFrame, least: timedelta
) -> pd.DataFrame:
    """Each through the contact by whom they were reached first."""
    sources = direct["contact"].to_numpy(np.int64)
    refuse_past(MAX_FOLLOWED, index.counts[sources].sum())
    exposed = np.zeros(len(index.counts), np.int64)
    exposed[sources] = direct["reached"]
    (a, b, place, start, end), owner, _ = index.sides_of(sources)
    is_new = ~np.isin(a + b - owner, [*sources, index.code_of(user)])
    later = is_new & ((end > exposed[owner]) | (start >= exposed[owner]))
    columns = take((a, b, place, np.maximum(start, exposed[owner]), end), later)
    met = _add_up(index, columns, owner[later], least).dropna(subset="reached")
    return met.sort_values("reached", kind="stable").drop_duplicates("contact")


def _add_up(
    index: EncounterIndex, columns: Columns, owner: np.ndarray, least: timedelta
) -> pd.DataFrame:
    """A row for each owner (via) and contact, in codes and microseconds, the longest first."""
    a, b, place, start, end = columns
    added = time_together(columns, owner, len(index.counts))
    rows = pd.DataFrame({"via": owner, "contact": a + b - owner, "start": start, "end": end})
    rows = rows.assign(added=added, place=place, length=end - start)
    excess = rows.groupby(_PAIR)["added"].cumsum() - least // MICROSECOND
    by_pair = rows.assign(reached=(end - excess).where(excess >= 0)).groupby(_PAIR)
    totals = by_pair.agg(
        duration=("added", "sum"),
        first=("start", "min"),
        last=("end", "max"),
        encounters=("end", "size"),
        reached=("reached", "first"),
    )
    at_places = rows.groupby([*_PAIR, "place"], as_index=False)["length"].sum()
    longest = at_places.sort_values("length", ascending=False, kind="stable")
    totals.insert(4, "places", longest.groupby(_PAIR)["place"].agg(tuple))
    return totals.reset_index().sort_values("duration", ascending=False, kind="stable")


def _named(data: Dataset, index: EncounterIndex, user: str, met: pd.DataFrame) -> pd.DataFrame:
    """The rows of `_add_up`, with ids and times."""
    ids, zone = index.people.categories, index.zone_of(user)
    labels = index.places.categories.map(data.place_label).to_numpy()
    times = {
        name: pd.to_datetime(met[name], unit="us", utc=True).dt.as_unit("us").dt.tz_convert(zone)
        for name in ("first", "last", "reached")
    }
    named = met.assign(
        contact=ids[met["contact"]],
        duration=pd.to_timedelta(met["duration"], "us"),
        **times,
        places=["; ".join(filter(None, labels[list(codes)])) for codes in met["places"]],
        generation=np.where(met["via"] == index.code_of(user), 1, 2),
        via=ids[met["via"]],
    )
    return named[[*named.columns.drop("via"), "via"]].reset_index(drop=True)

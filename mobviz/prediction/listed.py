"""Check a table of encounters that a script hands in, and index one person's part of it."""

import numpy as np
import pandas as pd

from mobviz.core.errors import InputError
from mobviz.core.tables import COLUMNS, codes, id_type
from mobviz.encounters.index import ZONES_ATTR, Cohort, ListedEncounters


def index_around(events: pd.DataFrame, user: str) -> ListedEncounters:
    """The encounters that bear on one person: theirs and their contacts', at their places."""
    wanted = list(COLUMNS["encounters"])
    if not isinstance(events, pd.DataFrame) or not set(wanted) <= set(events.columns):
        raise InputError(f"Encounters must be a table with the columns {', '.join(wanted)}.")
    for name in wanted:
        if events[name].hasnans:
            raise InputError(f"The encounters' column {name} has missing values.")
    for name in ("start", "end"):
        if not isinstance(events[name].dtype, pd.DatetimeTZDtype):
            raise InputError(
                f"The encounters' column {name} must hold times with one zone, not "
                f"{events[name].dtype}. Read the table with mobviz.load, then find_encounters."
            )

    a, b, place = (_as_text_ids(events[name]) for name in ("user_a", "user_b", "place"))
    own = (_is_among(a, [user]) | _is_among(b, [user])).nonzero()[0]
    met = [*a.iloc[own].unique(), *b.iloc[own].unique()]
    near = _is_among(place, list(place.iloc[own].unique())) & (
        _is_among(a, met) | _is_among(b, met)
    )
    table = events.loc[near, wanted].assign(user_a=a.array[near], user_b=b.array[near])
    if (table["end"] < table["start"]).any():
        raise InputError("Some encounters end before they start.")

    # Someone known to the table's id type but in none of its rows has simply met nobody.
    known = [user] if user in a.cat.categories or user in b.cat.categories else []
    people = id_type([*_occurring(a), *_occurring(b), *known])
    table["place"] = place.array[near].set_categories(id_type(_occurring(place)).categories)
    zones = events.attrs.get(ZONES_ATTR, {})
    return ListedEncounters(table, Cohort(people, events["start"].dt.tz, zones))


def _as_text_ids(column: pd.Series) -> pd.Series:
    ids = column.astype("category")
    return ids if ids.cat.categories.dtype == "str" else column.astype(str).astype("category")


def _is_among(ids: pd.Series, wanted: list[str]) -> np.ndarray:
    return ids.cat.categories.isin(wanted)[codes(ids)]


def _occurring(ids: pd.Series) -> list[str]:
    occurs = np.zeros(len(ids.cat.categories), dtype=bool)
    occurs[codes(ids)] = True
    return ids.cat.categories[occurs].tolist()

"""The widgets with which a visitor says what their tables hold."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from mobviz.readers.choices import SKIP, known_zones
from mobviz.readers.preview import Preview
from mobviz.readers.vocabulary import KINDS
from mobviz.report import FileReading
from mobviz.ui import show

_KINDS = {
    "fixes": "Positions (GPS fixes)",
    "visits": "Visits (WiFi sessions, stays)",
    "events": "Events (calls, check-ins, sightings)",
    "encounters": "Encounters",
    "ties": "Ties (friends, contacts)",
    "places": "Places",
    SKIP: "Nothing: leave it out",
}
# In the order shown: each role's label, and what leaving it empty means.
_ROLES = {
    "user": ("Individual", "From the file's name"),
    "user_a": ("First individual", None),
    "user_b": ("Second individual", None),
    "place": ("Place", None),
    "time": ("Time", None),
    "start": ("Start", None),
    "end": ("End", "Or give a duration"),
    "lat": ("Latitude", None),
    "lon": ("Longitude", None),
    "duration": ("Duration", None),
    "other": ("Other party", None),
    "count": ("Number of contacts", None),
    "kind": ("Kind of tie", None),
    "declared": ("Declared (yes or no)", None),
    "name": ("Name", None),
    "alt": ("Altitude", None),
    "accuracy": ("Accuracy", None),
    "status": ("Start or Stop record", None),
    "date": ("Date, if apart from the time", None),
    "end_date": ("End date, if apart", None),
    "point": ("Position as POINT (x y)", None),
}
_DATE_ORDERS = {
    "dmy": "Day first (31/12/2024)",
    "mdy": "Month first (12/31/2024)",
    "ymd": "Year first (24-12-31)",
}
_PER_ROW = 4
_MOST_SORTS_SHOWN = 12


def ask_choices(
    previews: Sequence[Preview],
    readings: Sequence[FileReading],
    current: Mapping[str, Any],
    key: str,
) -> dict[str, Any]:
    """Choices for `load`. The widgets start from `readings`, else from a guess."""
    read_as = {each.file: each for each in readings}
    per_file: dict[str, dict[str, Any]] = {}
    for number, sort in enumerate(previews[:_MOST_SORTS_SHOWN]):
        more = f" and {len(sort.files) - 1:,} more like it" if len(sort.files) > 1 else ""
        show.note(f"The first rows of {sort.files[0]}{more}")
        show.table(sort.head)
        if not sort.is_fixed:
            layout = _ask_layout(sort, read_as.get(sort.files[0]), f"{key}_{number}")
            per_file |= dict.fromkeys(sort.files, layout)
        st.divider()
    zone_cell, order_cell = st.columns(2)
    zone = zone_cell.selectbox(
        "Time zone",
        list(dict.fromkeys(filter(None, [current.get("timezone"), *known_zones().values()]))),
        index=0 if current.get("timezone") else None,
        placeholder="From the coordinates or the file",
        key=f"zone_{key}",
    )
    order = current.get("date_order")
    order = order_cell.selectbox(
        "Date order",
        _DATE_ORDERS,
        index=list(_DATE_ORDERS).index(order.lower()) if order else None,
        format_func=_DATE_ORDERS.__getitem__,
        placeholder="From the dates",
        key=f"order_{key}",
    )
    return {
        "per_file": per_file,
        "timezone": zone,
        "date_order": order,
        "kind": None,
        "columns": None,
    }


def _ask_layout(sort: Preview, reading: FileReading | None, key: str) -> dict[str, Any]:
    likeliest = reading.kind if reading else sort.suggest()[0]
    cells = st.columns(_PER_ROW)
    kind = cells[0].selectbox(
        "This table holds",
        _KINDS,
        index=list(_KINDS).index(likeliest),
        format_func=_KINDS.__getitem__,
        key=f"kind_{key}",
    )
    if kind == SKIP:
        return {"kind": SKIP}
    assigned = reading.columns if reading and reading.kind == kind else sort.suggest(kind)[1]
    names, (needed, optional) = list(sort.head), KINDS[kind]
    columns = {}
    for position, role in enumerate(
        (role for role in _ROLES if role in needed + optional), start=1
    ):
        if position % _PER_ROW == 0:
            cells = st.columns(_PER_ROW)
        label, if_empty = _ROLES[role]
        columns[role] = cells[position % _PER_ROW].selectbox(
            label,
            names,
            index=names.index(assigned[role]) if assigned.get(role) in names else None,
            placeholder=if_empty or ("Choose a column" if role in needed else "None"),
            key=f"{role}_{kind}_{key}",
        )
    return {"kind": kind, "columns": columns}

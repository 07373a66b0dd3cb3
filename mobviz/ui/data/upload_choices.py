"""The widgets with which a visitor says what their tables hold."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from mobviz.core.read_report import FileReading
from mobviz.readers.choices import SKIP, known_zones
from mobviz.readers.preview import Preview
from mobviz.readers.vocabulary import KINDS
from mobviz.ui import show

_KINDS = {
    "fixes": "Positions",
    "visits": "Visits or sessions",
    "events": "Calls or check-ins",
    "encounters": "Encounters",
    "ties": "Ties or contacts",
    "places": "Places",
    SKIP: "Nothing to read",
}
# In the order shown.
_ROLES = {
    "user": "Individual",
    "user_a": "First individual",
    "user_b": "Second individual",
    "place": "Place",
    "time": "Time",
    "start": "Start",
    "end": "End",
    "lat": "Latitude",
    "lon": "Longitude",
    "duration": "Duration",
    "other": "Other party",
    "count": "Number of contacts",
    "kind": "Kind of tie",
    "declared": "Declared (yes or no)",
    "name": "Name",
    "alt": "Altitude",
    "accuracy": "Accuracy",
    "status": "Start or Stop record",
    "date": "Date, if apart",
    "end_date": "End date, if apart",
    "north_south": "N or S, if apart",
    "east_west": "E or W, if apart",
    "argos_class": "Argos class",
    "outlier": "Marked as an outlier",
    "point": "Position as POINT (x y)",
}
_IF_NONE = {"user": "From the file's name", "end": "From a duration"}
_DATE_ORDERS = {
    "dmy": "Day first (31/12/2024)",
    "mdy": "Month first (12/31/2024)",
    "ymd": "Year first (24-12-31)",
}
_PER_ROW = 5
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
    for number, sort in enumerate(previews[:_MOST_SORTS_SHOWN], 1):
        more = f" and {len(sort.files) - 1:,} more like it" if len(sort.files) > 1 else ""
        with st.container(border=True):
            show.note(f"The first rows of {sort.files[0]}{more}")
            show.table(sort.head, name=f"first_rows_{number}")
            if not sort.is_fixed:
                layout = _ask_layout(sort, read_as.get(sort.files[0]), f"{key}_{hash(sort)}")
                per_file |= dict.fromkeys(sort.files, layout)
    zone_cell, order_cell, _ = st.columns([2, 2, 1])
    zones = {name: name for name in (current.get("timezone"), *known_zones().values()) if name}
    with zone_cell:
        zone = _pick(
            "Time zone", zones, current.get("timezone"), "From the coordinates or the file", key
        )
    with order_cell:
        order = _pick("Date order", _DATE_ORDERS, current.get("date_order"), "From the dates", key)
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
    needed, optional = KINDS[kind]
    names = {name: name for name in sort.head}
    roles = [role for role in _ROLES if role in needed + optional]
    columns = {}
    for position, role in enumerate(roles, start=1):
        if position % _PER_ROW == 0:
            cells = st.columns(_PER_ROW)
        label = _ROLES[role]
        if_none = _IF_NONE.get(role, "Choose a column" if role in needed else "–")
        with cells[position % _PER_ROW]:
            columns[role] = _pick(label, names, assigned.get(role), if_none, f"{kind}_{key}")
    if not sort.table.has_header and columns.get("lat"):
        show.note("Without a header, the order of latitude and longitude is a guess. Check it.")
    return {"kind": kind, "columns": columns}


def _pick(
    label: str, labels: Mapping[str, str], chosen: str | None, if_none: str, key: str
) -> str | None:
    """Making no choice is an option, since a box that starts filled cannot be cleared."""
    options = {"": if_none, **labels}
    index = list(options).index(chosen) if chosen and chosen in labels else 0
    return (
        st.selectbox(label, options, index, format_func=options.__getitem__, key=f"{label}_{key}")
        or None
    )

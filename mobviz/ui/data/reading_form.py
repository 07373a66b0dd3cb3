"""The form in which a visitor says what one file's tables hold."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from mobviz.core import phrases
from mobviz.core.errors import InputError
from mobviz.readers.choices import SKIP, known_zones
from mobviz.readers.file_list import FileList, ListedFile
from mobviz.readers.preview import Preview
from mobviz.readers.values.times import ORDERS
from mobviz.readers.vocabulary import KINDS
from mobviz.runtime.jobs import job
from mobviz.runtime.parallel import Progress
from mobviz.ui import show
from mobviz.ui.data import files
from mobviz.ui.table import draw_table
from mobviz.views.sections import Table

# The choices that are typed: each one's label, and an example.
TYPED = {
    "crs": ("Coordinate system", "such as EPSG:32621"),
    "time_zero": ("Time zero", "such as 2010-12-06 13:00"),
    "scan_interval": ("Scan interval", "such as 20 s"),
}
# Those that are picked: each one's label, its options, and what no choice means.
_PICKED = {
    "date_order": ("Date order", ORDERS, "From the dates"),
    "bare_times": ("Times with no zone", {"utc": "UTC"}, "Local time"),
    "decimal_mark": ("Decimal mark", {".": "Point", ",": "Comma"}, "From the numbers"),
}
_KINDS = {
    "fixes": "Positions",
    "visits": "Visits or sessions",
    "events": "Calls or check-ins",
    "encounters": "Encounters or contacts",
    "ties": "Ties, calls or messages",
    "places": "Places",
    "individuals": "Attributes of individuals",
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
    "other_place": "Other party's place",
    "area": "Location area",
    "track": "Device or study",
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
_AS_IT_IS = ""
_PER_ROW = 5
_MOST_SORTS_SHOWN = 12


def reading_form(listed: FileList, file: ListedFile, alike: Sequence[ListedFile] = ()) -> None:
    """The choices also go to the files that are `alike`."""
    try:
        with job("Reading the first rows"):
            sorts = listed.previews(file.name)
    except InputError as error:
        show.note(f"Its rows cannot be shown. {error}")
        return
    key = files.fresh_key(file.name)
    layouts: dict[str | None, dict[str, Any]] = {}
    for number, sort in enumerate(sorts[:_MOST_SORTS_SHOWN]):
        more = f" and {len(sort.files) - 1:,} more like it" if len(sort.files) > 1 else ""
        show.note(f"The first rows of {sort.files[0]}{more}")
        draw_table(Table(sort.head, f"First rows of {sort.files[0]}"), f"top_{number}_{key}", None)
        if not (sort.table.is_utc or sort.table.owner):  # or its format leaves nothing to assign
            layout = _ask_layout(listed, file, sort, f"{number}_{key}")
            layouts |= dict.fromkeys(sort.files if len(sorts) > 1 else [None], layout)
    choices, zone = _ask_the_rest(file, listed.timezone, key)

    with st.container(horizontal=True, vertical_alignment="center"):
        is_sent = st.button("Read with these choices", f"read_{key}", type="primary")
        if file.is_read and (others := _read_alike(listed, file)):
            label = f"Also {phrases.count(len(others), 'other file')} with the same columns"
            alike = others if st.checkbox(label, key=f"alike_{key}") else ()
    if not is_sent:
        return
    changed = [replace(each, wanted={}).told(choices) for each in (file, *alike)]
    for table, layout in layouts.items():
        changed = [
            each.told(layout, table) if table is None or each.holds(table) else each
            for each in changed
        ]

    def step(listed: FileList, progress: Progress | None) -> FileList:
        if zone != listed.timezone:
            listed = listed.in_zone(zone, progress)
        is_same = all(each.wanted == each.in_force and not each.error for each in changed)
        return listed if is_same else listed.change(changed, progress)

    files.amend(step)


def _read_alike(listed: FileList, file: ListedFile) -> list[ListedFile]:
    def layout(each: ListedFile) -> list[object]:
        return [(table.format, table.columns) for table in listed.readings(each.name)]

    own = layout(file)
    others = (each for each in listed.files if each is not file)
    return [each for each in others if len(own) == 1 and layout(each) == own]


def _ask_layout(listed: FileList, file: ListedFile, sort: Preview, key: str) -> dict[str, Any]:
    """The widgets start from how the table was read, else from what was tried, else a guess."""
    tried = file.wanted.get(sort.files[0], file.choices)
    reading = next((e for e in listed.readings(file.name) if e.file == sort.files[0]), None)
    likeliest, assigned = sort.suggest(tried.get("kind"), tried.get("columns"))
    if reading and not file.error:
        likeliest, assigned = reading.kind, dict(reading.columns)
    elif file.is_read and not reading:  # it was passed over, or gave attributes
        likeliest = tried.get("kind", _AS_IT_IS)
    kinds = {**_KINDS, _AS_IT_IS: "No records"} if likeliest == _AS_IT_IS else _KINDS
    cells = st.columns(_PER_ROW)
    index = list(kinds).index(likeliest)
    kind = cells[0].selectbox("This table holds", kinds, index, kinds.__getitem__, f"kind_{key}")
    if kind not in KINDS:
        return {"kind": kind or None}
    assigned = assigned if kind == likeliest else sort.suggest(kind)[1]
    needed, optional = KINDS[kind]
    names = {name: name for name in sort.head}
    picked = {}
    for position, role in enumerate((each for each in _ROLES if each in needed + optional), 1):
        if position % _PER_ROW == 0:
            cells = st.columns(_PER_ROW)
        if_none = _IF_NONE.get(role, "Choose a column" if role in needed else "–")
        with cells[position % _PER_ROW]:
            picked[role] = _pick(_ROLES[role], names, assigned.get(role), if_none, f"{kind}_{key}")
    if not sort.table.has_header and picked.get("lat"):
        show.note("Without a header, the order of latitude and longitude is a guess. Check it.")
    layout = sort.choices_for(kind, picked, assigned)
    declined = {role: None for role, name in tried.get("columns", {}).items() if name is None}
    still = {role: None for role in declined if role in picked and not picked[role]}
    return layout | {"columns": still | layout["columns"]}


def _ask_the_rest(
    file: ListedFile, zone: str | None, key: str
) -> tuple[dict[str, Any], str | None]:
    """The file's other choices, and the zone of the whole dataset."""
    zone_cell, *cells = [*st.columns(_PER_ROW), *st.columns(_PER_ROW)]
    zones = {name: name for name in (zone, *known_zones().values()) if name}
    with zone_cell:
        zone = _pick("Time zone, for all files", zones, zone, "From the data", key)
    choices = {}
    for name, cell in zip([*_PICKED, *TYPED], cells, strict=False):
        now = file.choices.get(name)
        with cell:
            if name in _PICKED:
                label, options, if_none = _PICKED[name]
                choices[name] = _pick(label, options, now and now.lower(), if_none, key)
            else:
                label, example = TYPED[name]
                typed = st.text_input(label, now or "", key=f"{name}_{key}", placeholder=example)
                choices[name] = typed.strip() or None
    return choices, zone


def _pick(
    label: str, labels: Mapping[str, str], chosen: str | None, if_none: str, key: str
) -> str | None:
    """Making no choice is an option, since a box that starts filled cannot be cleared."""
    options = {"": if_none, **labels}
    index = list(options).index(chosen) if chosen and chosen in labels else 0
    picked = st.selectbox(label, options, index, options.__getitem__, key=f"{label}_{key}")
    return picked or None

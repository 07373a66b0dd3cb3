"""Decide what kind of table this is and which column plays which role."""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from mobviz.readers import people_column
from mobviz.readers.choices import Layout
from mobviz.readers.questions import Question
from mobviz.readers.raw import RawTable
from mobviz.readers.values.text import is_blank, matches, tidy, to_text
from mobviz.readers.values.times import LOOKS_LIKE_A_TIME
from mobviz.readers.values.words import session_status
from mobviz.readers.vocabulary import KINDS, meaning, normalise, words

Roles = dict[str, str]  # role -> column

_SAMPLE_ROWS = 5_000
_ROWS_GLANCED_AT = 100
# A role that a kind lacks is filled by the first of these that the table has.
_STAND_INS = {
    "time": ("start", "date"),
    "start": ("time", "date"),
    "end": ("end_date",),
    "user": ("user_a",),
    "other": ("user_b",),
    "user_a": ("user",),
    "user_b": ("other",),
}


class UnknownColumns(Question):
    """The user must say which column is which."""


def recognise(table: RawTable, layout: Layout) -> tuple[str, Roles]:
    """The kind and columns: as far as `layout` says, and from names and values for the rest."""
    kind, roles = guess(table, layout)
    listed = ", ".join(table.cells.column_names[:30])
    if not table.has_header and not roles:
        raise UnknownColumns(
            f"{table.file} has no header, so its columns need assigning.", "columns"
        )
    chosen = [roles[role] for role in layout.columns if role in roles]
    if twice := [name for name in chosen if chosen.count(name) > 1]:
        raise UnknownColumns(f"{table.file}: the column {twice[0]!r} was given two roles.")
    if missing := _missing(kind, roles):
        raise UnknownColumns(
            f"{table.file}: found no column for {' or '.join(missing)}, which a table of {kind} "
            f"needs. Its columns are: {listed}.",
            "columns",
        )
    return kind, roles


def guess(table: RawTable, layout: Layout) -> tuple[str, Roles]:
    """The likeliest kind, even if columns are missing for it."""
    names = table.cells.column_names
    sample = table.cells.slice(0, _SAMPLE_ROWS)
    chosen = {role: find_column(names, column) for role, column in layout.columns.items()}
    found = _by_name([name for name in names if name not in chosen.values()], sample)
    found = {role: name for role, name in (found | chosen).items() if name is not None}
    kind = layout.kind or table.kind or _kind(found, sample, chosen)
    needed, optional = KINDS[kind]
    if found.keys().isdisjoint(("user_b", "other")) and "user_a" not in chosen:
        found.pop("user_a", None)  # alone, a "source" is where the fix came from
    roles = {role: found[role] for role in (*needed, *optional) if role in found}
    for role in (*needed, *optional):
        spare = [found[each] for each in _STAND_INS.get(role, ()) if each in found]
        if spare and role not in roles and role not in chosen:
            roles = {other: name for other, name in roles.items() if name != spare[0]}
            roles[role] = spare[0]
    for unneeded, given in (("point", "lat"), ("duration", "end"), ("status", "end")):
        if given in roles:
            roles.pop(unneeded, None)
    unassigned = [name for name in names if name not in roles.values()]
    if kind == "places" and "place" not in roles:
        vague = {"place": next((n for n in unassigned if "id" in words(n)), roles.get("name"))}
    elif "user" in optional and "user" not in roles and "user" not in chosen:
        vague = {"user": people_column.vaguely_named(table.cells, unassigned, kind)}
    else:
        vague = {}
    roles |= {role: name for role, name in vague.items() if name}
    return kind, roles


def refuse_unnamed_people(table: RawTable, roles: Roles) -> None:
    unassigned = [name for name in table.cells.column_names if name not in roles.values()]
    times = [roles[role] for role in ("time", "date") if role in roles]
    if name := people_column.explaining_shared_times(table.cells, unassigned, times):
        raise UnknownColumns(
            f"{table.file} has several positions for the same times, as if {name!r} named the "
            "people. Assign it as the user column, or assign none if this is one person.",
            "columns",
        )


def find_column(names: list[str], column: str | int | None) -> str | None:
    if isinstance(column, int):
        return names[column] if 0 <= column < len(names) else None
    if column is None or column in names:
        return column
    return next((name for name in names if normalise(name) == normalise(column)), None)


def _by_name(names: list[str], sample: pa.Table) -> Roles:
    """Each role's best-named column, preferring one that has values."""
    ranked = sorted(
        ((sense, name) for name in names if (sense := meaning(name))), key=lambda each: each[0][1]
    )
    candidates: dict[str, list[str]] = {}
    is_call = any(normalise(name) in ("caller", "sender") for name in names)
    for (role, _), name in ranked:
        if role in ("status", "kind") and _holds_starts_and_stops(sample[name]):
            role = "status"
        elif role == "status" or (role in ("start", "end") and not _may_hold_times(sample[name])):
            continue
        elif is_call and normalise(name) == "receiver":  # elsewhere it detects tagged animals
            role = "other"
        candidates.setdefault(role, []).append(name)
    return {
        role: next((name for name in each[:-1] if not is_blank(sample[name]).all()), each[-1])
        for role, each in candidates.items()
    }


def _may_hold_times(column: pa.ChunkedArray) -> bool:
    """A flight's departure may be an airport, and a bus's stop a name."""
    top = tidy(column.slice(0, _ROWS_GLANCED_AT))
    return not len(top) or bool(matches(top, r"^\D+$").mean() < 0.5)


def _has_dates(sample: pa.Table) -> bool:
    tops = (tidy(column.slice(0, _ROWS_GLANCED_AT)) for column in sample.columns)
    return any(matches(top, LOOKS_LIKE_A_TIME).sum() > len(top) / 2 for top in tops)


def _holds_starts_and_stops(column: pa.ChunkedArray) -> bool:
    return len(column) > 0 and (session_status(column) != 0).mean() > 0.3


def _kind(found: Roles, sample: pa.Table, chosen: Mapping[str, object]) -> str:
    def has(*roles: str) -> bool:
        return any(role in found for role in roles)

    is_timed = has("time", "start", "date")
    is_located = has("lat", "lon", "point")
    has_partner = has("user_b", "other")
    has_span = has("end", "end_date") or (has("start") and has("duration"))
    if has_partner and not has("place") and not is_located:
        return "ties"
    if has_partner and has("place") and (has("end") or (has_span and has("user_b"))):
        return "encounters"
    if has("place") and has("duration") and "session" in normalise(found["duration"]):
        return "visits"
    if is_located and has("time") and has("start") and not has("place"):
        return "fixes"  # which also say when their trip starts and ends
    if (has_span and not has_partner) or (has("status") and has("place")):
        return "visits"
    if not is_timed and is_located and (has("place") or not (has("user") or _has_dates(sample))):
        return "places"
    if has("place") and (not is_located or "place" in chosen or _are_check_ins(found, sample)):
        return "events"
    return "fixes"


def _are_check_ins(found: Roles, sample: pa.Table) -> bool:
    """Whether the coordinates are those of the places, not of a person who has place labels."""
    columns = [found[role] for role in ("place", "lat", "lon", "point") if role in found]
    if not len(sample) or is_blank(sample[columns[0]]).mean() > 0.1:
        return False
    spots = pa.table({name: to_text(sample[name]) for name in columns}).group_by(columns)
    return len(spots.aggregate([])) <= 1.1 * len(pc.unique(sample[columns[0]]))


def _missing(kind: str, roles: Roles) -> list[str]:
    present = set(roles)
    if "point" in roles:
        present |= {"lat", "lon"}
    if kind == "visits" and {"lat", "lon"} <= present:
        present.add("place")
    if present & {"duration", "status"}:
        present.add("end")
    return [role for role in KINDS[kind][0] if role not in present]

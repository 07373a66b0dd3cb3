"""Decide what kind of table this is and which column plays which role."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mobviz.readers import values
from mobviz.readers.choices import ReadOptions
from mobviz.readers.errors import Answers, NotMobilityData, Question, UnknownColumns
from mobviz.readers.raw import RawTable
from mobviz.readers.recognition import by_values
from mobviz.readers.recognition.by_values import advances, has_times, shape, shaped
from mobviz.readers.values.positions import to_degrees
from mobviz.readers.vocabulary import (
    KINDS,
    Roles,
    describes_a_record,
    has_word,
    meaning,
    normalise,
    words,
)

_SAMPLE_ROWS = 5_000
_MOST_PEOPLE_SEEN_ONCE = 20
_MOST_ANSWERS = 4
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
# Words that show two individuals to have been in touch, which is not to have met.
_REMOTE = (
    r"call(s|er|ee|ed|ing)?|cdrs?|sms|mms|texts?|voice|e?mails?|messages?|sender|recipient"
    r"|correspondent|(cell)?towers?|cell(id)?|antenna|friend(ship)?s?|relation(ship)?|ties?|declared"
    r"|originating|terminating|diall?ed|msisdn"
)


def recognise(table: RawTable, choices: ReadOptions) -> tuple[str, Roles]:
    """The kind and columns: as far as `choices` say, and from names and values for the rest."""
    kind, roles = guess(table, choices)
    chosen = [roles[role] for role in choices.columns if role in roles]
    if twice := [name for name in chosen if chosen.count(name) > 1]:
        raise Question(f"the column {twice[0]!r} was given two roles.").about(table.file)
    if not table.cells.num_columns:
        raise NotMobilityData(f"{table.file} is empty.")
    if not (table.has_header or choices.columns or (kind == "encounters" and "start" in roles)):
        cause = f"{table.file} has no header, so its columns need assigning."
        raise UnknownColumns(cause, "columns", _answers(table, choices, {}), table.file)
    if missing := _missing(kind, roles):
        cause = (
            f"{table.file}: found no column for {' or '.join(missing)}, which a table of {kind} "
            f"needs. Its columns are: {', '.join(table.cells.column_names[:30])}."
        )
        raise UnknownColumns(cause, "columns", _answers(table, choices, roles), table.file)
    return kind, roles


def guess(table: RawTable, choices: ReadOptions) -> tuple[str, Roles]:
    """The likeliest kind, even if columns are missing for it."""
    names = table.cells.column_names
    sample = table.cells.slice(0, _SAMPLE_ROWS)
    chosen = {role: find_column(names, column) for role, column in choices.columns.items()}
    named = _by_name([name for name in names if name not in chosen.values()], table.cells)
    found = {role: name for role, name in (named | chosen).items() if name is not None}
    if table.has_header:
        judged = by_values.lacking_roles(sample, found)
        found |= {role: name for role, name in judged.items() if role not in chosen}
        if "time" in judged and "date" in found and shape(sample[judged["time"]]) != "clock":
            del found["date"]
    elif not chosen:
        found |= by_values.readings_without_header(sample)
    kind = choices.kind or table.kind or _kind(table.file, found, sample, chosen)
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
    for unneeded, needs in (("session", "status"), ("delay", "status"), ("area", "place")):
        if needs not in roles:
            roles.pop(unneeded, None)
    if kind == "fixes" and "other_lat" not in roles:
        roles.pop("other", None)
    unassigned = [name for name in names if name not in roles.values()]
    if kind == "places" and "place" not in roles:
        vague = {"place": next((n for n in unassigned if "id" in words(n)), roles.get("name"))}
    elif (who := optional[0]) in ("user", "user_a") and who not in roles | chosen:
        vague = {who: _vaguely_named_ids(table.cells, unassigned, kind)}
    else:
        vague = {}
    return kind, roles | {role: name for role, name in vague.items() if name}


def lists_individuals(table: RawTable) -> bool:
    """Whether it has one row for each id and gives their sex, age or species."""
    names = table.cells.column_names
    if not _any_named(names, "sex|gender|age|species|taxon"):
        return False
    key = _by_name(names, table.cells).get("user") or find_column(names, "id")
    return key is not None and values.count_distinct(table.cells, [key]) == len(table.cells)


def find_column(names: list[str], column: str | int | None) -> str | None:
    if isinstance(column, int):
        return names[column] if 0 <= column < len(names) else None
    if column is None or column in names:
        return column
    return next((name for name in names if normalise(name) == normalise(column)), None)


def _any_named(names: Iterable[str], pattern: str) -> bool:
    return any(has_word(name, pattern) for name in names)


def _by_name(names: list[str], cells: pa.Table) -> Roles:
    """Each role's best-named column, among those whose values can play it."""
    senses = [(*sense, name) for name in names if (sense := meaning(name))]
    candidates: dict[str, list[str]] = {}
    is_call = _any_named(names, "caller|sender")
    for role, _, name in sorted(senses, key=lambda sense: sense[1]):
        if role in ("status", "kind") and _holds_starts_and_stops(cells[name][:_SAMPLE_ROWS]):
            role = "status"
        # A flight's departure may be an airport, and a bus's stop a name.
        elif role == "status" or (role in ("start", "end") and _holds_words(cells[name])):
            continue
        elif is_call and normalise(name) in ("receiver", "receiverid"):  # else it detects tags
            role = "other"
        elif normalise(name) == "location" and shape(cells[name]) == "point":
            role = "point"
        elif role == "user" and len(cells) > 1 and _is_empty(cells[name]):
            continue
        candidates.setdefault(role, []).append(name)
    found = {
        role: next((name for name in each[:-1] if not _is_empty(cells[name])), each[-1])
        for role, each in candidates.items()
    }
    if "time" in found and len(dates := candidates.get("date", [])) > 1:  # UTC Time with UTC Date
        found["date"] = max(dates, key=lambda name: len({*words(name)} & {*words(found["time"])}))
    sites = [name for name in candidates.get("place", []) if has_word(name, "site|bts")]
    if sites and "cell" in words(found["place"]):  # each site may number its cells from 1
        found.setdefault("area", sites[0])
    return found


def _is_empty(column: pa.ChunkedArray) -> bool:
    return bool(values.is_missing(column[:10]).all() and values.is_missing(column).all())


def _holds_words(column: pa.ChunkedArray) -> bool:
    return shape(column) == "text" and values.says(column[:100], r"\D+").mean() >= 0.5


def _holds_starts_and_stops(column: pa.ChunkedArray) -> bool:
    return len(column) > 0 and (values.session_status(column) != 0).mean() > 0.3


def _vaguely_named_ids(cells: pa.Table, names: list[str], kind: str) -> str | None:
    """A column such as "id", unless it only numbers the rows."""
    # Beside places, a name is as likely to be the place's.
    vague = ("id", "tag", "who", "trajectory", *(["name"] if kind == "fixes" else []))
    for word, name in ((word, name) for word in vague for name in names if normalise(name) == word):
        ids = values.to_text(cells[name])
        if not len(ids) or values.is_missing(ids).mean() > 0.5:
            continue
        is_short = word == "id" and len(ids) <= _MOST_PEOPLE_SEEN_ONCE
        if len(pc.unique(ids)) <= len(ids) / 2 or (is_short and not _counts_rows(ids.to_pylist())):
            return name
    return None


def _counts_rows(ids: list[str | None]) -> bool:
    numbers = [int(each) for each in ids if each and each.isdecimal()]
    return len(numbers) == len(ids) > 1 and bool((np.diff(sorted(numbers)) == 1).all())


def _kind(file: str, found: Roles, sample: pa.Table, chosen: Mapping[str, object]) -> str:
    def has(*roles: str) -> bool:
        return any(role in found for role in roles)

    is_timed = has("time", "start", "date")
    is_located = has("lat", "lon", "point")
    has_span = has("end", "end_date") or (has("start") and has("duration"))
    if has("user_b", "other") and (has("place") or has_span or not is_located):
        if not is_timed or _are_remote(file, found, sample):
            return "events" if has("place") else "fixes" if is_located else "ties"
        if has_span or has("user_b") or not has("place"):
            return "ties" if has("count") and not has_span else "encounters"
    if has("place") and has("duration") and "session" in normalise(found["duration"]):
        return "visits"
    if is_located and has("time") and has("start") and not has("place"):
        return "fixes"  # which also say when their trip starts and ends
    if has_span or (has("status") and has("place")):
        return "events" if has("place") and _are_calls(sample) else "visits"
    if not is_timed and is_located and (has("place") or not (has("user") or has_times(sample))):
        return "places"
    if has("place") and (not is_located or "place" in chosen or _are_check_ins(found, sample)):
        return "events"
    return "fixes"


def _are_remote(file: str, found: Roles, sample: pa.Table) -> bool:
    """Whether the pairs are of calls, messages or friendships."""
    if "kind" in found and values.says(sample[found["kind"]], _REMOTE).any():
        return True
    said = [*found.values(), "" if "place" in found else file.rpartition("/")[2]]
    is_addressed = normalise(found.get("user_b", "")) in ("to", "tonumber", "tophone")
    return is_addressed or _are_calls(sample) or _any_named(said, _REMOTE)


def _are_calls(sample: pa.Table) -> bool:
    return _any_named(sample.column_names, "call|caller|billsec")


def _are_check_ins(found: Roles, sample: pa.Table) -> bool:
    """Whether the coordinates are those of the places, not of a person who has place labels."""
    columns = [found[role] for role in ("place", "lat", "lon", "point") if role in found]
    if not len(sample) or values.is_blank(sample[columns[0]]).mean() > 0.1:
        return False
    return values.count_distinct(sample, columns) <= 1.1 * values.count_distinct(
        sample, columns[:1]
    )


def _missing(kind: str, roles: Roles) -> list[str]:
    present = set(roles)
    if "point" in roles:
        present |= {"lat", "lon"}
    if kind == "visits" and {"lat", "lon"} <= present:
        present.add("place")
    if present & {"duration", "status"}:
        present.add("end")
    return [role for role in KINDS[kind][0] if role not in present]


def _answers(table: RawTable, choices: ReadOptions, roles: Roles) -> Answers:
    """The few ways in which the unassigned columns could complete the table."""
    cells = table.cells
    free = [name for name in cells.column_names if name not in roles.values()]
    times = shaped(cells, free, "time", "date") or shaped(cells, free, "epoch")
    if not (times or table.has_header):
        times = [name for name in shaped(cells, free, "integer") if advances(cells[name])][:1]
    free = [name for name in free if name not in times and not describes_a_record(name)]
    decimals, labels = shaped(cells, free, "decimal"), shaped(cells, free, "text", "integer")

    whens: list[Roles] = [{}]
    if roles.keys().isdisjoint(("time", "start")):
        whens = [{"time": name} for name in times] or [{}]
        if len(times) == 2:
            whens.insert(0, dict(zip(("start", "end"), times, strict=True)))
    wheres: list[Roles] = [{}]
    if roles.keys().isdisjoint(("lat", "point", "place")):
        orders = (decimals[:2], decimals[1::-1]) if len(decimals) > 1 else ()
        wheres = [
            {"lat": lat, "lon": lon}
            for lat, lon in orders
            if not (np.abs(to_degrees(cells[lat][:_SAMPLE_ROWS])) > 90).any()
        ] + [{"point": name} for name in shaped(cells, free, "point")]
        if not wheres and not table.has_header and len(labels) > 1:
            wheres = [{"place": labels[1]}, {"user_a": labels[0], "user_b": labels[1]}]
        if not wheres:
            roles_to_try = ("place", "user_b") if "user" in roles else ("place",)
            wheres = [{role: name} for name in labels[::-1] for role in roles_to_try]

    answers = {}
    for columns in (when | where for when in whens for where in wheres):
        spare = [name for name in labels if name not in columns.values()]
        if spare and roles.keys().isdisjoint(("user", "user_a")) and "user_a" not in columns:
            is_varied = values.count_distinct(cells[:_SAMPLE_ROWS], spare[:1]) > 1
            if not table.has_header or (is_varied and spare[0] == cells.column_names[0]):
                columns = {"user": spare[0], **columns}
        assigned = {**choices.columns, **columns}
        if columns and not _missing(*guess(table, replace(choices, columns=assigned))):
            wording = ", ".join(f"{role}: {name}" for role, name in columns.items())
            answers[wording] = {"columns": assigned}
    return dict(list(answers.items())[:_MOST_ANSWERS])

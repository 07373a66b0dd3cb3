"""The one place where a reading is checked against the data.

A reading is wrong if it loses rows as repeats, has someone in two places at once, or makes them
shuttle between two tracks. Every unused column and every part of the files' paths is tried as the
explanation. One that alone explains it is taken, and otherwise the analyst is asked.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from mobviz.core.clock import HOUR_S
from mobviz.core.tables import Ints
from mobviz.readers.by_values import shaped
from mobviz.readers.checks.tracks import FAR_M, SHORTER_BY, Candidate, Sample
from mobviz.readers.parts import Labels, Part, qualified
from mobviz.readers.questions import Question
from mobviz.readers.raw import RawTable
from mobviz.readers.values.dates import DAY_MICROS
from mobviz.readers.values.text import to_text
from mobviz.readers.values.times import Numbers, to_times
from mobviz.readers.vocabulary import Roles, describes_a_record

_TOP_ROWS = 5_000
_NOT_WHEN_IT_HAPPENED = r"receiv|upload|creat|updat|server|insert|import|download|modif|sync"
_FEWEST_LEGS_TO_ASK = 8


def with_finest_time(table: RawTable, roles: Roles) -> Roles:
    """Rows repeat where the time is rounded and an unused column has it in full."""
    role = "time" if "time" in roles else "start"
    unused = [name for name in table.cells.column_names if name not in roles.values()]
    if role not in roles or "end" in roles or table.owner or not unused:
        return roles
    top = table.cells.slice(0, _TOP_ROWS)
    clock = [roles[each] for each in (role, "date") if each in roles]
    who = [roles[each] for each in ("user", "user_a", "user_b", "other", "place") if each in roles]

    def distinct(*names: str) -> int:
        texts = pa.table({name: to_text(top[name]) for name in names})
        return len(texts.group_by(list(names), use_threads=False).aggregate([]))

    if (records := distinct(*who, *clock)) == len(top):
        return roles
    for name in shaped(top, unused, "time", "epoch"):
        if re.search(_NOT_WHEN_IT_HAPPENED, name.lower()) or distinct(*who, name) <= records:
            continue
        exact = pd.Series(
            to_times(top[name], "dmy", Numbers(decimal_mark=table.decimal_mark)).micros
        )
        rounded = [np.asarray(to_text(top[each])) for each in clock]
        first, last = exact.groupby(rounded).agg(["min", "max"]).sort_values("min").to_numpy().T
        if (last - first).max() < DAY_MICROS and (last[:-1] < first[1:]).all():
            return {each: column for each, column in roles.items() if each != "date"} | {role: name}
    return roles


def with_tracks_apart(parts: list[Part], notes: list[str]) -> list[Part]:
    """`parts` all have their ids by now. Those of one kind are judged together."""
    for part in parts:
        _ask_if_ties_repeat(part)
    checked = {id(part): part for part in parts}
    for kind in ("fixes", "visits", "events"):
        own = [
            part
            for part in parts
            if part.reading.kind == kind and len(part.rows) and not part.owner
            if part.choices.columns.keys().isdisjoint(("user", "track"))
        ]
        if own:
            checked |= zip(map(id, own), _checked(own, notes), strict=True)
    return list(checked.values())


def _candidates(parts: list[Part]) -> Iterator[Candidate]:
    for name in dict.fromkeys(name for part in parts for name in part.unused.column_names):
        if not describes_a_record(name):
            yield Candidate(name, partial(Part.unused_at, column=name))
    paths = [part.reading.file.split("/") for part in parts]
    for depth in range(max(map(len, paths))):
        if len({tuple(path[depth : depth + 1]) for path in paths}) > 1:
            yield Candidate(None, partial(_piece_of_path, depth))


def _piece_of_path(depth: int, part: Part, at: Ints) -> Labels:
    path = re.sub(r"(\.[A-Za-z]\w{1,6}){1,2}$", "", part.reading.file).split("/")
    return np.zeros(len(at), dtype=np.int32), pa.array([path[min(depth, len(path) - 1)]])


def _checked(parts: list[Part], notes: list[str]) -> list[Part]:
    candidates = list(_candidates(parts))
    is_named = "user" in parts[0].reading.columns
    if not candidates and parts[0].reading.kind != "fixes" and is_named:
        return parts
    sample = Sample(parts)
    trials = [trial for each in candidates if (trial := sample.trial(each))]
    if not trials:
        _ask_if_unexplained(sample)
        return parts
    # Sex may halve the shuttling that the id ends. Of two full explanations the coarser is taken.
    best = np.min([np.where(each.explains, each.mean_leg, np.inf) for each in trials], axis=0)
    trials.sort(key=lambda each: (not each.candidate.names_tracks, each.tracks.max()))
    in_full = [e.explains & (e.mean_leg <= SHORTER_BY * best + sample.is_located) for e in trials]
    left = np.isfinite(best)
    for at, trial in enumerate(trials):
        if not (fits := left & in_full[at]).any():
            continue
        rivals = [trial] + [
            other
            for other, explains in zip(trials[at + 1 :], in_full[at + 1 :], strict=True)
            if (explains & fits).any() and (other.tracks != trial.tracks).any()
        ]
        is_alone = trial.candidate.names_tracks or len(rivals) == 1
        if not (is_alone and trial.is_certain[fits].all()):
            raise _which_column(sample, sample.ids[fits][0], [each.candidate for each in rivals])
        parts = _split(parts, sample, trial.candidate, sample.ids[fits], notes)
        left &= ~fits
    return parts


def _split(
    parts: list[Part], sample: Sample, by: Candidate, ids: pd.Index, notes: list[str]
) -> list[Part]:
    labels = [by.labels_at(part, np.arange(len(part.rows))) for part in parts]
    what = f"the column {by.column!r}" if by.column else "the files' names"
    if not sample.is_lone or any((at < 0).any() for at, _ in labels):
        more = f" and {len(ids) - 1:,} more" if len(ids) > 1 else ""
        notes.append(f"The records of {ids[0]}{more} are separate tracks, told apart by {what}.")
        return [qualified(part, "user", own, ids) for part, own in zip(parts, labels, strict=True)]
    notes.append(f"The ids come from {what}, without which several tracks would be mixed.")
    role = {"user": by.column} if by.column else {}
    return [
        replace(
            part.with_ids("user", own),
            unused=part.unused.drop_columns(list(role.values())),
            reading=replace(part.reading, columns={**part.reading.columns, **role}),
        )
        for part, own in zip(parts, labels, strict=True)
    ]


def _which_column(sample: Sample, user: str, candidates: list[Candidate]) -> Question:
    role, whose = ("user", "") if sample.is_lone else ("track", f" of {user}")
    names = [each.column for each in candidates if each.column]
    part = next(part for part in sample.parts if names[0] in part.unused.column_names)
    answers = {
        f"{name} tells them apart": {"columns": {**part.choices.columns, role: name}}
        for name in names
    }
    return Question(
        f"the records{whose} look like several individuals', "
        f"as if {' or '.join(map(repr, names))} told them apart. Assign that as the {role} column, "
        "or assign none if they are one individual's.",
        "columns",
        answers | {"They are one individual's": {"columns": {**part.choices.columns, role: None}}},
    ).about(part.reading.file)


def _ask_if_ties_repeat(part: Part) -> None:
    """Pairs that come again and again are contacts, whose time has not been found."""
    names = part.unused.column_names
    if part.reading.kind != "ties" or "moment" in part.rows or part.choices.has_layout or not names:
        return
    repeats = part.rows.frame("user_a", "user_b", "kind", "count").duplicated()
    if repeats.sum() > max(len(repeats) / 2, _FEWEST_LEGS_TO_ASK / 2):
        times = shaped(part.unused, names, "time", "date", "epoch", "integer")[:4]
        answers: dict[str, dict] = {f"time: {name}": {"columns": {"time": name}} for name in times}
        if len(both := shaped(part.unused, names, "time", "epoch")) == 2:
            span = {"columns": {"start": both[0], "end": both[1]}}
            answers = {f"start: {both[0]}, end: {both[1]}": span, **answers}
        raise Question(
            "most rows repeat a pair, as contacts do, but no column is known to be their time. "
            "Assign it, or read the table as ties.",
            "columns",
            answers | {"They are ties": {"kind": "ties"}},
        ).about(part.reading.file)


def _ask_if_unexplained(sample: Sample) -> None:
    """Nothing in the files explains it, but most records would be lost or be false."""
    if len(sample.as_read) < _FEWEST_LEGS_TO_ASK or not (fault := _fault(sample)):
        return
    part = sample.parts[0]
    raise Question(
        f"{fault}. Check that an id column tells the individuals apart and that the times are not "
        "rounded. To read the file as it is, assign no track column.",
        "columns",
        {"Read it as it is": {"columns": {**part.choices.columns, "track": None}}},
    ).about(part.reading.file)


def _fault(sample: Sample) -> str | None:
    legs = sample.as_read
    if sample.kind != "fixes":
        is_crowd = sample.kind == "visits" and sample.is_lone and legs["clashes"].mean() >= 0.5
        return "most visits overlap another at a different place" if is_crowd else None
    if legs["clashes"].mean() > 0.1:
        fixes = pd.DataFrame(dict(enumerate((sample.user, sample.time, *sample.where))))
        is_lost = fixes.drop_duplicates().duplicated([0, 1])
        if is_lost.sum() >= max(len(is_lost), _FEWEST_LEGS_TO_ASK) / 2:
            return "most fixes share their time with another of the same individual"
    first, second, length = (legs[name].to_numpy() for name in ("first", "second", "length"))
    is_far = (legs["seconds"].to_numpy() <= HOUR_S / 2) & (length > FAR_M)
    turns_back = is_far[:-1] & (sample.length(first[:-1], second[1:]) < length[:-1] / 10)
    is_shuttle = not sample.has_id_column and turns_back.mean() >= 0.8
    return "the fixes jump back and forth between two tracks" if is_shuttle else None

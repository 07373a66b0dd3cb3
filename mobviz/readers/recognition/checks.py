"""The one place where a reading is checked against the data.

A reading is wrong if it loses rows as repeats, has someone in two places at once, or makes them
shuttle between two tracks. Every unused column and every part of the files' paths is tried as the
explanation. One that alone explains it is taken, and otherwise the analyst is asked.
"""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from mobviz.core.clock import HOUR_S
from mobviz.readers.errors import Question
from mobviz.readers.raw import RawTable
from mobviz.readers.recognition import tracks
from mobviz.readers.recognition.by_values import shaped
from mobviz.readers.recognition.ids import qualify
from mobviz.readers.recognition.tracks import FAR_M, SHORTER_BY, Label, Sample
from mobviz.readers.rows import Part
from mobviz.readers.values import count_distinct, to_text
from mobviz.readers.values.times import DAY_MICROS, Numbers, to_times
from mobviz.readers.vocabulary import Roles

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
    if (records := count_distinct(top, who + clock)) == len(top):
        return roles
    for name in shaped(top, unused, "time", "epoch"):
        is_finer = count_distinct(top, [*who, name]) > records
        if not is_finer or re.search(_NOT_WHEN_IT_HAPPENED, name.lower()):
            continue
        hint = Numbers(decimal_mark=table.decimal_mark)
        exact = pd.Series(to_times(top[name], "dmy", hint).micros)
        rounded = [np.asarray(to_text(top[each])) for each in clock]
        first, last = exact.groupby(rounded).agg(["min", "max"]).sort_values("min").to_numpy().T
        if (last - first).max() < DAY_MICROS and (last[:-1] < first[1:]).all():
            return {each: column for each, column in roles.items() if each != "date"} | {role: name}
    return roles


def check_readings(parts: list[Part], notes: list[str]) -> None:
    """Mend the ids of `parts`, or raise a Question. Those of one kind are judged together."""
    for part in parts:
        _ask_if_ties_repeat(part)
    filled = [part for part in parts if len(part.rows) and not part.table.owner]
    unsettled = [
        part for part in filled if part.choices.columns.keys().isdisjoint(("user", "track"))
    ]
    for kind in ("fixes", "visits", "events"):
        if own := [part for part in unsettled if part.kind == kind]:
            _check_tracks(own, notes)


def _check_tracks(parts: list[Part], notes: list[str]) -> None:
    paths = [part.table.file.split("/") for part in parts]
    depths = [at for at, pieces in enumerate(zip_longest(*paths)) if len(set(pieces)) > 1]
    labels: list[Label] = [*tracks.columns_of_individuals(parts), *depths]
    if not labels and parts[0].kind != "fixes" and "user" in parts[0].roles:
        return
    sample = Sample(parts)
    trials = [trial for label in labels if (trial := sample.trial(label))]
    if not trials:
        _ask_if_unexplained(sample)
        return
    # Sex may halve the shuttling that the id ends. Of two full explanations the coarser is taken.
    best = np.min([np.where(each.explains, each.mean_leg, np.inf) for each in trials], axis=0)
    trials.sort(key=lambda each: (not tracks.names_tracks(each.label), each.tracks.max()))
    in_full = [e.explains & (e.mean_leg <= SHORTER_BY * best + sample.is_located) for e in trials]
    left = np.isfinite(best)
    for at, trial in enumerate(trials):
        if not (fits := left & in_full[at]).any():
            continue
        rivals = [
            other.label
            for other, explains in zip(trials[at + 1 :], in_full[at + 1 :], strict=True)
            if (explains & fits).any() and (other.tracks != trial.tracks).any()
        ]
        is_alone = tracks.names_tracks(trial.label) or not rivals
        if not (is_alone and trial.is_certain[fits].all()):
            raise _which_column(sample, sample.ids[fits][0], [trial.label, *rivals])
        notes.append(_split(sample, trial.label, sample.ids[fits]))
        left &= ~fits


def _split(sample: Sample, label: Label, ids: pd.Index) -> str:
    """Tell the tracks of these ids apart by the label, and say so."""
    values = {
        part: tracks.values_of(label, {part: np.arange(len(part.rows))}) for part in sample.parts
    }
    what = f"the column {label!r}" if isinstance(label, str) else "the files' names"
    if sample.is_lone and all(each.notna().all() for each in values.values()):
        for part, own in values.items():
            part.rows.columns["user"] = own
            part.roles = part.roles | ({"user": label} if isinstance(label, str) else {})
        return f"The ids come from {what}, without which several tracks would be mixed."
    for part, own in values.items():
        qualify(part.rows, "user", own, ids)
    more = f" and {len(ids) - 1:,} more" if len(ids) > 1 else ""
    return f"The records of {ids[0]}{more} are separate tracks, told apart by {what}."


def _which_column(sample: Sample, user: str, labels: Sequence[Label]) -> Question:
    role, whose = ("user", "") if sample.is_lone else ("track", f" of {user}")
    names = [each for each in labels if isinstance(each, str)]
    part = next(part for part in sample.parts if names[0] in part.unused)
    answers = {f"{name} tells them apart": _assigning(part, role, name) for name in names}
    return Question(
        f"the records{whose} may be several individuals', "
        f"told apart by {' or '.join(map(repr, names))}. Assign that as the {role} column, "
        "or assign none if they are one individual's.",
        "columns",
        answers | {"They are one individual's": _assigning(part, role, None)},
    ).about(part.table.file)


def _assigning(part: Part, role: str, column: str | None) -> dict[str, Any]:
    return {"columns": {**part.choices.columns, role: column}}


def _ask_if_ties_repeat(part: Part) -> None:
    """Pairs that come again and again are contacts, whose time has not been found."""
    cells, names = part.table.cells, part.unused
    if part.kind != "ties" or "moment" in part.rows or part.choices.has_layout or not names:
        return
    repeats = part.rows.frame("user_a", "user_b", "kind", "count").duplicated()
    if repeats.sum() > max(len(repeats) / 2, _FEWEST_LEGS_TO_ASK / 2):
        times = shaped(cells, names, "time", "date", "epoch", "integer")[:4]
        answers: dict[str, dict] = {f"time: {name}": {"columns": {"time": name}} for name in times}
        if len(both := shaped(cells, names, "time", "epoch")) == 2:
            span = {"columns": {"start": both[0], "end": both[1]}}
            answers = {f"start: {both[0]}, end: {both[1]}": span, **answers}
        raise Question(
            "most rows repeat a pair, as contacts do, but no column is known to be their time. "
            "Assign it, or read the table as ties.",
            "columns",
            answers | {"They are ties": {"kind": "ties"}},
        ).about(part.table.file)


def _ask_if_unexplained(sample: Sample) -> None:
    """No label mends the reading, but it may still mix individuals, or lose most records."""
    if possible_ids := sample.possible_ids():
        raise _which_column(sample, sample.ids[0], possible_ids)
    if len(sample.as_read) >= _FEWEST_LEGS_TO_ASK and (fault := _fault(sample)):
        raise Question(
            f"{fault}. Check that an id column tells the individuals apart and that the times are "
            "not rounded. To read the file as it is, assign no track column.",
            "columns",
            {"Read it as it is": _assigning(sample.parts[0], "track", None)},
        ).about(sample.parts[0].table.file)


def _fault(sample: Sample) -> str | None:
    legs = sample.as_read
    if sample.kind != "fixes":
        is_crowd = sample.kind == "visits" and sample.is_lone and legs["clashes"].mean() >= 0.5
        return "most visits overlap another at a different place" if is_crowd else None
    if legs["clashes"].mean() > 0.1:
        fixes = sample.rows.frame("user", "time", "lat", "lon")
        is_lost = fixes.drop_duplicates().duplicated(["user", "time"])
        if is_lost.sum() >= max(len(is_lost), _FEWEST_LEGS_TO_ASK) / 2:
            return "most fixes share their time with another of the same individual"
    first, second, length = (legs[name].to_numpy() for name in ("first", "second", "length"))
    is_far = (legs["seconds"].to_numpy() <= HOUR_S / 2) & (length > FAR_M)
    turns_back = is_far[:-1] & (sample.length(first[:-1], second[1:]) < length[:-1] / 10)
    is_shuttle = not sample.has_id_column and turns_back.mean() >= 0.8
    return "the fixes jump back and forth between two tracks" if is_shuttle else None

"""The one place where a reading is checked against the data.

A reading is wrong if it loses rows as repeats, has someone in two places at once, or makes them
shuttle between two tracks. Every unused column and every part of the files' paths is tried as the
explanation. One that alone explains it is taken, and otherwise the analyst is asked.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
import pyarrow as pa

from mobviz.core.geodesy import distance_m
from mobviz.core.tables import MICROS_PER_SECOND, Bools, Floats, Ints
from mobviz.readers.by_values import shaped
from mobviz.readers.parts import Labels, Part, joined, qualified
from mobviz.readers.questions import Question
from mobviz.readers.raw import RawTable
from mobviz.readers.values.text import to_text
from mobviz.readers.values.times import to_times
from mobviz.readers.vocabulary import Roles, describes_a_record, names_a_track

_TOP_ROWS = 5_000
_SAMPLE_ROWS, _SAMPLE_SHARE = 30_000, 0.02
_LONGEST_WINDOW_MICROS = 86_400 * MICROS_PER_SECOND
_NOT_WHEN_IT_HAPPENED = r"receiv|upload|creat|updat|server|insert|import|download|modif|sync"
_SHORTER_BY = 2.5  # how many times shorter the legs must become
_BEYOND_NOISE_M = 200
_TOO_FAST_M_S = 50
_SOON_S = 3_600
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
        exact = pd.Series(to_times(top[name], "dmy").micros)
        spans = exact.groupby([np.asarray(to_text(top[each])) for each in clock]).agg(
            ["min", "max"]
        )
        first, last = spans.sort_values("min").to_numpy().T
        if (last - first).max() < _LONGEST_WINDOW_MICROS and (last[:-1] < first[1:]).all():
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


@dataclass(frozen=True)
class _Candidate:
    """An unused column, or a part of the path."""

    name: str
    is_column: bool
    labels_at: Callable[[Part, Ints], Labels]

    @property
    def names_tracks(self) -> bool:
        return not self.is_column or names_a_track(self.name)


@dataclass(frozen=True, eq=False)
class _Trial:
    """What telling tracks apart by a candidate does. The arrays have a value for each id."""

    candidate: _Candidate
    tracks: Ints  # for each sampled record
    mean_leg: Floats
    explains: Bools
    is_certain: Bools


class _Sample:
    """Everyone's records within a few windows of time, sorted by individual and time."""

    def __init__(self, parts: list[Part]) -> None:
        self.parts, self.kind = parts, parts[0].reading.kind
        time = "start" if self.kind == "visits" else "time"
        bits, every = _windows([part.rows[time] for part in parts])
        self._picks = [np.flatnonzero((part.rows[time] >> bits) % every == 0) for part in parts]
        users = self._joined(lambda part, at: (part.rows["user"][at], part.rows.labels["user"]))
        times = self._numbers(time)
        self.order = np.lexsort((times, users.codes))
        self.ids, self.user = users.categories, users.codes[self.order].astype(np.int64)
        self.time = times[self.order]
        self.window = self.time >> bits if every > 1 else np.zeros(len(times))
        self.has_id_column = any("user" in part.reading.columns for part in parts)
        self.is_located = all("lat" in part.rows and "place" not in part.rows for part in parts)

    def _joined(self, labels_at: Callable[[Part, Ints], Labels]) -> pd.Categorical:
        return joined([labels_at(*each) for each in zip(self.parts, self._picks, strict=True)])

    def _numbers(self, name: str) -> np.ndarray:
        picked = zip(self.parts, self._picks, strict=True)
        return np.concatenate([part.rows[name][at] for part, at in picked])

    @cached_property
    def where(self) -> tuple[np.ndarray, ...]:
        if self.is_located:
            return self._numbers("lat")[self.order], self._numbers("lon")[self.order]
        places = self._joined(
            lambda part, at: (
                (part.rows["place"][at], part.rows.labels["place"])
                if "place" in part.rows
                else part.labels_of("", at)
            )
        )
        return (places.codes[self.order],)

    @cached_property
    def until(self) -> Ints:
        """When each record lets its individual be elsewhere."""
        if all("end" in part.rows for part in self.parts):
            return self._numbers("end")[self.order] - 60 * MICROS_PER_SECOND
        return self.time + 1

    def length(self, first: Ints, second: Ints) -> Floats:
        """Metres, or 1 for a change of place."""
        if self.is_located:
            return np.nan_to_num(distance_m(*(c[at] for at in (first, second) for c in self.where)))
        return (self.where[0][first] != self.where[0][second]).astype(float)

    def legs(self, tracks: Ints) -> pd.DataFrame:
        """From each record to the next of its track."""
        order = np.argsort(tracks, kind="stable")
        first, second = order[:-1], order[1:]
        is_leg = (tracks[first] == tracks[second]) & (self.window[first] == self.window[second])
        first, second = first[is_leg], second[is_leg]
        length = self.length(first, second)
        clashes = (self.time[second] < self.until[first]) & (length > 0)
        columns = {"first": first, "second": second, "length": length, "clashes": clashes}
        return pd.DataFrame(columns | {"user": self.user[first]}, copy=False)

    @cached_property
    def as_read(self) -> pd.DataFrame:
        return self.legs(self.user)

    def total(self, legs: pd.DataFrame, values: np.ndarray | pd.Series | None = None) -> Floats:
        return np.bincount(legs["user"], values, minlength=len(self.ids)).astype(float)

    def trial(self, candidate: _Candidate) -> _Trial | None:
        labels = self._joined(candidate.labels_at).codes[self.order]
        tracks, distinct = pd.factorize(self.user * (len(labels) + 1) + pd.factorize(labels)[0])
        counts = np.bincount(distinct // (len(labels) + 1), minlength=len(self.ids))
        if counts.max(initial=0) < 2 or len(distinct) > len(labels) / 2:
            return None
        before, after = self.as_read, self.legs(tracks)
        legs, legs_after = self.total(before).clip(min=1), self.total(after)
        switching = before[tracks[before["first"]] != tracks[before["second"]]]
        switches = self.total(switching)
        switch_m = self.total(switching, switching["length"])
        gaps = self.time[switching["second"]] - self.time[switching["first"]]
        switch_s = self.total(switching, gaps / MICROS_PER_SECOND)
        mean_leg = self.total(after, after["length"]) / legs_after.clip(min=1)

        clashes = self.total(before, before["clashes"])
        ends_clashes = (clashes >= legs / 5) & (self.total(after, after["clashes"]) <= clashes / 5)
        interleaves = (switches >= 1.5 * counts) & (legs_after >= legs / 2)
        ends_shuttle = interleaves & (
            self.total(before, before["length"]) / legs > _SHORTER_BY * mean_leg
        )
        is_too_fast = self.is_located & (switch_m > _TOO_FAST_M_S * switch_s)
        if self.is_located:
            ends_shuttle &= switch_m > switches * _BEYOND_NOISE_M / (
                1 if self.has_id_column else 10
            )
        if not candidate.names_tracks:  # a label of places or activities changes less often
            ends_shuttle &= (switches >= legs / 3) | is_too_fast
        explains = (counts > 1) & (legs_after > 0) & (ends_clashes | ends_shuttle)
        is_soon = self.is_located & (mean_leg > 0) & (switch_s <= _SOON_S * switches)
        is_certain = explains & (ends_clashes | is_too_fast | is_soon)
        if candidate.names_tracks:
            is_certain = explains.copy()
        elif self.has_id_column or self.kind == "events":
            is_certain[:] = False
        if len(self.ids) == 1 and not self.has_id_column:
            # A file sorted by this column, whose blocks cover the same period: a herd, say.
            blocks = 1 + np.count_nonzero(np.diff(tracks[np.argsort(self.order)]))
            # Or whose blocks follow each other, but lie far apart.
            jumps = switch_m > switches * np.maximum(5 * _BEYOND_NOISE_M, 10 * mean_leg)
            explains |= (blocks == counts) & (interleaves | (jumps & (not candidate.names_tracks)))

        # One student's laptop may stay at home, and one of many may fit an unknown label by chance.
        least = 0.5 if self.kind != "fixes" else 0 if candidate.names_tracks else 0.05
        if not explains.any() or legs[explains].sum() < least * len(before):
            return None
        return _Trial(candidate, tracks, mean_leg, explains, is_certain)


def _windows(times: list[Ints]) -> tuple[int, int]:
    """Every so many windows of 2 ** bits microseconds are sampled."""
    rows = sum(map(len, times))
    every = round(rows / max(_SAMPLE_ROWS, _SAMPLE_SHARE * rows)) | 1
    spread = np.concatenate([each[:: rows // 1_000 + 1] for each in times])
    window = min(np.ptp(np.quantile(spread, [0.05, 0.95])) / (8 * every), _LONGEST_WINDOW_MICROS)
    return int(window).bit_length(), every if window else 1


def _candidates(parts: list[Part]) -> Iterator[_Candidate]:
    for name in dict.fromkeys(name for part in parts for name in part.unused.column_names):
        if not describes_a_record(name):
            yield _Candidate(name, True, lambda part, at, name=name: part.labels_of(name, at))
    paths = [part.reading.file.split("/") for part in parts]
    for depth in range(max(map(len, paths))):
        if len({tuple(path[depth : depth + 1]) for path in paths}) > 1:
            yield _Candidate("file", False, partial(_piece_of_path, depth))


def _piece_of_path(depth: int, part: Part, at: Ints) -> Labels:
    path = re.sub(r"(\.[A-Za-z]\w{1,6}){1,2}$", "", part.reading.file).split("/")
    return np.zeros(len(at), dtype=np.int32), pa.array([path[min(depth, len(path) - 1)]])


def _checked(parts: list[Part], notes: list[str]) -> list[Part]:
    candidates = list(_candidates(parts))
    if not candidates and parts[0].reading.kind != "fixes":
        return parts
    sample = _Sample(parts)
    trials = [trial for each in candidates if (trial := sample.trial(each))]
    if not trials:
        _ask_if_unexplained(sample)
        return parts
    # Sex may halve the shuttling that the id ends. Of two full explanations the coarser is taken.
    best = np.min([np.where(each.explains, each.mean_leg, np.inf) for each in trials], axis=0)
    trials.sort(key=lambda each: (not each.candidate.names_tracks, each.tracks.max()))
    left = np.isfinite(best)
    for trial in trials:
        fits = left & trial.explains & (trial.mean_leg <= _SHORTER_BY * best + sample.is_located)
        if not fits.any():
            continue
        rivals = [
            each
            for each in trials[trials.index(trial) :]
            if (
                each.explains & fits & (each.mean_leg <= _SHORTER_BY * best + sample.is_located)
            ).any()
            and (each is trial or (each.tracks != trial.tracks).any())
        ]
        is_alone = trial.candidate.names_tracks or len(rivals) == 1
        if not (is_alone and trial.is_certain[fits].all()):
            raise _which_column(sample, sample.ids[fits][0], [each.candidate for each in rivals])
        parts = _split(parts, sample, trial.candidate, sample.ids[fits], notes)
        left &= ~fits
    return parts


def _split(
    parts: list[Part], sample: _Sample, by: _Candidate, ids: pd.Index, notes: list[str]
) -> list[Part]:
    labels = [by.labels_at(part, np.arange(len(part.rows))) for part in parts]
    what = f"the column {by.name!r}" if by.is_column else "the files' names"
    if len(sample.ids) > 1 or sample.has_id_column or any((at < 0).any() for at, _ in labels):
        more = f" and {len(ids) - 1:,} more" if len(ids) > 1 else ""
        notes.append(f"The records of {ids[0]}{more} are separate tracks, told apart by {what}.")
        return [qualified(part, "user", own, ids) for part, own in zip(parts, labels, strict=True)]
    notes.append(f"The ids come from {what}, without which several tracks would be mixed.")
    role = {"user": by.name} if by.is_column else {}
    return [
        replace(
            part.with_ids("user", own),
            unused=part.unused.drop_columns(list(role.values())),
            reading=replace(part.reading, columns={**part.reading.columns, **role}),
        )
        for part, own in zip(parts, labels, strict=True)
    ]


def _which_column(sample: _Sample, user: str, candidates: list[_Candidate]) -> Question:
    is_lone = len(sample.ids) == 1 and not sample.has_id_column
    role = "user" if is_lone else "track"
    names = [each.name for each in candidates if each.is_column]
    part = next(part for part in sample.parts if names[0] in part.unused.column_names)
    answers = {
        f"{name} tells them apart": {"columns": {**part.choices.columns, role: name}}
        for name in names
    }
    return Question(
        f"{'the records' if is_lone else f'the records of {user}'} look like several individuals', "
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


def _ask_if_unexplained(sample: _Sample) -> None:
    """Nothing in the files explains it, but most fixes would be lost or most legs be false."""
    if sample.kind != "fixes" or len(legs := sample.as_read) < _FEWEST_LEGS_TO_ASK:
        return
    first, second, length = (legs[name].to_numpy() for name in ("first", "second", "length"))
    is_soon = sample.time[second] - sample.time[first] <= _SOON_S * MICROS_PER_SECOND / 2
    is_far = is_soon & (length > 5 * _BEYOND_NOISE_M)
    turns_back = is_far[:-1] & (sample.length(first[:-1], second[1:]) < length[:-1] / 10)
    fixes = pd.DataFrame(dict(enumerate((sample.user, sample.time, *sample.where))))
    distinct = fixes.drop_duplicates() if legs["clashes"].mean() > 0.1 else fixes[:0]
    if distinct.duplicated([0, 1]).sum() >= max(len(distinct) / 2, _FEWEST_LEGS_TO_ASK / 2):
        fault = "most fixes share their time with another of the same individual, and would be lost"
    elif not sample.has_id_column and turns_back.mean() >= 0.8:
        fault = "the fixes jump back and forth between two tracks"
    else:
        return
    part = sample.parts[0]
    raise Question(
        f"{fault}. Check that an id column tells the individuals apart and that the times are not "
        "rounded. To read the file as it is, assign no track column.",
        "columns",
        {"Read it as it is": {"columns": {**part.choices.columns, "track": None}}},
    ).about(part.reading.file)

"""Ids that no one column gives: from the names of files, and within a study or a location area."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import takewhile

import numpy as np
import pandas as pd

from mobviz.core.clock import DAY_S
from mobviz.readers.rows import Part, Rows, joined, one_id, stack

_SUFFIXES = re.compile(r"(\.[a-z][a-z0-9]{1,6})?(\.(gz|bz2|xz|zst|zip))?$", re.IGNORECASE)
_ARCHIVE = re.compile(r"\.(zip|tgz|tar(\.\w+)?|parquet)$", re.IGNORECASE)
_PIECE = re.compile(r"^(part[-._]\d.*|[0-9a-f]{32}-\d+|(\d+_)?\d{6}_\d|data[-_]\d+)$")
_CALENDAR_KEY = re.compile(r"^(year|month|day|hour|date|dt|week)=.*", re.IGNORECASE)
_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0?[1-9]|1[0-2])", r"(?:0?[1-9]|[12]\d|3[01])"
_NAMED_MONTH = (
    r"(?<![a-z])(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)(?![a-z])"
)
_SPELLINGS = (
    rf"{_YEAR}[-_./ ]{_MONTH}[-_./ ]{_DAY}",
    rf"{_DAY}[-_.]{_DAY}[-_.]{_YEAR}",
    rf"(?:\d\d[-.]{_MONTH}[-.]{_DAY}|{_DAY}[-.]{_DAY}[-.]\d\d)",
    rf"{_YEAR}(?:0[1-9]|1[0-2])[0-3]\d|[0-3]\d[0-3]\d20[0-3]\d",
    rf"{_DAY}[-_. ]?{_NAMED_MONTH}[-_. ]?(?:{_YEAR}|\d\d)",
    rf"{_YEAR}[-_./ ]?{_NAMED_MONTH}(?:[-_./ ]?{_DAY})?",
    rf"{_NAMED_MONTH}[-_. ]?(?:{_DAY}[-_., ]+)?{_YEAR}",
    rf"{_YEAR}[-/](?:0[1-9]|1[0-2]|w[0-5]\d)",
)
_CLOCK = r"(?:[-_ t]?[0-2]\d[-_.:h]?[0-5]\d(?:[-_.:]?[0-5]\d)?z?)?"
_DATE = re.compile(rf"[ _.-]?(?<!\d)(?:{'|'.join(_SPELLINGS)}){_CLOCK}(?!\d)", re.IGNORECASE)
_DOUBTFUL_SPELLINGS = ("%Y", "%Y%m", "%Y_%m", "%y%m%d", "%d%m%y", "%m%d%y")
_SEPARATORS = " _-./"


def name_after_files(parts: list[Part]) -> dict[str, str]:
    """Give an id to each part that has no id column. Returns file -> id, where the name gave it."""
    columns = {part: "user_a" if "user_b" in part.rows else "user" for part in parts}
    lacking = [part for part in parts if part.kind != "places" and columns[part] not in part.rows]
    by_kind: dict[str, list[str]] = {}
    periods = {}
    for part in (part for part in lacking if not part.table.owner):
        by_kind.setdefault(part.kind, []).append(part.table.file)
        if part.rows.clock in part.rows and len(times := part.rows[part.rows.clock]):
            ends = times.min(), times.max()
            periods[part.table.file] = [pd.Timestamp(each, unit="us") for each in ends]
    named = ids_from_names(list(by_kind.values()), periods)
    for part in lacking:
        owner = part.table.owner or named[part.table.file]
        part.rows.columns[columns[part]] = one_id(owner, len(part.rows))
    return named


def qualify_shared(parts: list[Part], column: str, scope: str) -> None:
    """An animal's name holds only within its study, and a cell's id within its location area."""
    if not (scoped := [part for part in parts if scope in part.rows and column in part.rows]):
        return
    pairs = stack([part.rows.only(column, scope) for part in scoped]).frame(column, scope)
    ids = pairs.drop_duplicates().dropna()[column]
    shared = pd.Index(ids[ids.duplicated()].unique(), dtype="str")
    for part in scoped:
        qualify(part.rows, column, part.rows.columns.pop(scope), shared)


def qualify(rows: Rows, column: str, by: pd.Categorical, ids: pd.Index) -> None:
    """These ids become one for each of their labels in `by`, as in "Rosa (Storks)"."""
    own = rows.ids(column)
    is_split = own.isin(ids) & by.notna()
    if not is_split.any():
        return
    width = len(by.categories)
    pair, pairs = pd.factorize(own.codes[is_split].astype(np.int64) * width + by.codes[is_split])
    names = own.categories[pairs // width] + " (" + by.categories[pairs % width] + ")"
    at = np.arange(len(own))
    at[is_split] = len(own) + pair
    rows.columns[column] = joined([own, pd.Categorical(names)])[at]


def ids_from_names(
    groups: Sequence[Sequence[str]], periods: Mapping[str, Sequence[pd.Timestamp]] | None = None
) -> dict[str, str]:
    """File -> id, for groups of files of one kind: what tells a file from the rest of its group.

    Dates in names tell days apart, not individuals. 2023 or 230415 could be a collar's number, so
    it counts as a date only if every file is named for the first or last time in its `periods`.
    """
    ids: dict[str, str] = {}
    lone: dict[str, tuple[str, ...]] = {}
    for files in groups:
        dates = list(takewhile(bool, (_own_date(f, (periods or {}).get(f, ())) for f in files)))
        dates = dates if len(dates) == len(files) > 1 else [""] * len(files)
        tokens = {f: _tokens(f.replace(date, "")) for f, date in zip(files, dates, strict=True)}
        if len(set(tokens.values())) == 1:
            lone |= tokens
            continue
        before = _count_shared(list(tokens.values()))
        after = _count_shared([each[before:][::-1] for each in tokens.values()])
        for file, each in tokens.items():
            ids[file] = _joined(each[before : len(each) - after]) or _last_part(each)
    # gps_u07 and wifi_u07, each alone of its kind, are one individual.
    known = set(ids.values())
    if not known and len(set(lone.values())) > 1:
        words = ({*re.split("[ _-]", _last_part(each))} for each in lone.values())
        folders = ({*"".join(each).split("/")[-2:-1]} for each in lone.values())
        known = set.intersection(*words) or set.intersection(*folders)
    for file, each in lone.items():
        ids[file] = next((token for token in each[::-1] if token in known), _last_part(each))
    return ids


def _own_date(file: str, period: Sequence[pd.Timestamp]) -> str:
    for digits in re.findall(r"(?<![^\W_])(?:\d{4}_\d\d(?!\d)|\d{4,13})", _DATE.sub("", file)):
        for moment in period:
            is_unix = len(digits) in (10, 13) and abs(int(digits[:10]) - moment.timestamp()) < DAY_S
            if is_unix or digits in map(moment.strftime, _DOUBTFUL_SPELLINGS):
                return digits
    return ""


def _tokens(file: str) -> tuple[str, ...]:
    *folders, name = unicodedata.normalize("NFC", file).split("/")
    name = _SUFFIXES.sub("", name)
    is_partitioned = any("=" in each or each.endswith(".parquet") for each in folders)
    if _PIECE.match(name) and (is_partitioned or name.startswith("part")):
        name = ""
    pieces = (_CALENDAR_KEY.sub("", _ARCHIVE.sub("", each)).rpartition("=")[2] for each in folders)
    undated = _DATE.sub("", "/".join([*pieces, name])).split("/")
    path = "/".join(filter(None, (each.strip(_SEPARATORS) for each in undated)))
    return tuple(re.findall(r"[^ _/-]+|.", path or "person"))


def _count_shared(names: Sequence[Sequence[str]]) -> int:
    """How many leading tokens all have in common."""
    return sum(1 for _ in takewhile(lambda each: len(set(each)) == 1, zip(*names, strict=False)))


def _joined(tokens: Sequence[str]) -> str:
    """The id within u07/gps_u07 is u07."""
    parts = "".join(tokens).strip(_SEPARATORS).split("/")
    return parts[0] if len(parts) > 1 and parts[0] in parts[-1] else "/".join(parts)


def _last_part(tokens: Sequence[str]) -> str:
    return "".join(tokens).rpartition("/")[2]

"""Name people after their files, where the files have no id column."""

import re
from collections.abc import Sequence
from itertools import takewhile

_SUFFIXES = re.compile(r"(\.[a-z][a-z0-9]{1,6})?(\.(gz|bz2|xz|zip))?$", re.IGNORECASE)
_DATE = re.compile(r"[ _-]?(19|20)\d\d([-_.])[01]\d\2[0-3]\d([ T_]\d\d([-_.:]?\d\d){1,2})?(?!\d)")
_SEPARATORS = " _-./"


def ids_from_names(groups: Sequence[Sequence[str]]) -> dict[str, str]:
    """File -> id, for groups of files of one kind: what tells a file from the rest of its group.

    Dates in names tell days apart, not people.
    """
    ids: dict[str, str] = {}
    lone: dict[str, tuple[str, ...]] = {}
    for files in groups:
        tokens = {file: _tokens(file) for file in files}
        if len(set(tokens.values())) == 1:
            lone |= tokens
            continue
        before = _count_shared(list(tokens.values()))
        after = _count_shared([each[before:][::-1] for each in tokens.values()])
        for file, each in tokens.items():
            ids[file] = _joined(each[before : len(each) - after]) or _last_part(each)
    # gps_u07 and wifi_u07, each alone of its kind, are one person.
    known = set(ids.values())
    if not known and len(set(lone.values())) > 1:
        known = set.intersection(
            *({*re.split("[ _-]", _last_part(each))} for each in lone.values())
        )
    for file, each in lone.items():
        ids[file] = next((token for token in each[::-1] if token in known), _last_part(each))
    return ids


def _tokens(file: str) -> tuple[str, ...]:
    parts = [_SUFFIXES.sub("", part) for part in file.split("/")]
    undated = [each for part in parts if (each := _DATE.sub("", part).strip(_SEPARATORS))]
    return tuple(re.findall(r"[^ _./-]+|.", "/".join(undated) or "person"))


def _count_shared(names: Sequence[Sequence[str]]) -> int:
    """How many leading tokens all have in common."""
    return sum(1 for _ in takewhile(lambda each: len(set(each)) == 1, zip(*names, strict=False)))


def _joined(tokens: Sequence[str]) -> str:
    """The id within u07/gps_u07 is u07."""
    parts = "".join(tokens).strip(_SEPARATORS).split("/")
    return parts[0] if len(parts) > 1 and parts[0] in parts[-1] else "/".join(parts)


def _last_part(tokens: Sequence[str]) -> str:
    return "".join(tokens).rpartition("/")[2]

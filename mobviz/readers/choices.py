"""What the user may decide in place of the reader, checked before any file is read."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache
from typing import Any
from zoneinfo import available_timezones

import pandas as pd

from mobviz.core.errors import InputError
from mobviz.readers.vocabulary import KINDS, ROLES, meaning

Columns = Mapping[str, str | int | None] | Sequence[str | None]

DATE_ORDERS = ("dmy", "mdy", "ymd")
BARE_TIMES = ("local", "utc")
SKIP = "skip"


@dataclass(frozen=True)
class Layout:
    """A table's kind and its columns: role -> name, position from 0, or None for no column."""

    kind: str | None = None
    columns: Mapping[str, str | int | None] = field(default_factory=dict)

    @classmethod
    def checked(cls, kind: str | None = None, columns: Columns | None = None) -> "Layout":
        return cls(one_of("kind", kind, (*KINDS, SKIP)), _by_role(columns))


def one_of(what: str, value: Any, options: Collection[str]) -> str | None:
    if value is None:
        return None
    if str(value).lower() not in options:
        raise InputError(f"The {what} must be one of {', '.join(options)}; not {value!r}.")
    return str(value).lower()


def checked_zone(zone: Any) -> str | None:
    """The proper name of a zone or of an offset such as +02:00."""
    if zone is None:
        return None
    name = str(zone).strip()
    if offset := re.fullmatch(r"(?:UTC|GMT)?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", name.upper()):
        minutes = int(offset[2]) * 60 + int(offset[3] or 0)
        return offset_zone(-minutes if offset[1] == "-" else minutes)
    known = known_zones()
    if (proper := known.get(name.lower().replace(" ", "_"))) is None:
        close = [each for each in known if each.endswith(f"/{name.lower().replace(' ', '_')}")]
        close = close or get_close_matches(name.lower(), known, n=1)
        example = known[close[0]] if close else "Europe/Rome"
        raise InputError(f"There is no time zone {name!r}. Use a name such as {example}.")
    return proper


@cache
def known_zones() -> dict[str, str]:
    """Each zone's name, by its lower case."""
    names = available_timezones() - {"localtime", "Factory"}
    return {each.lower(): each for each in sorted(names)}


def offset_zone(minutes: int) -> str:
    hours, rest = divmod(abs(minutes), 60)
    return f"UTC{'-' if minutes < 0 else '+'}{hours:02}:{rest:02}" if minutes else "UTC"


def _by_role(columns: Columns | None) -> dict[str, str | int | None]:
    if columns is None:
        return {}
    if isinstance(columns, Mapping):
        pairs = list(columns.items())
        # As DataFrame.rename takes them: column -> role.
        if not set(columns) <= set(ROLES) and set(map(str, columns.values())) <= set(ROLES):
            pairs = [(str(role), column) for column, role in pairs]
    elif pd.api.types.is_list_like(columns):
        pairs = [(role, at) for at, role in enumerate(columns) if role not in (None, "", "-", "_")]
    else:
        raise InputError("Give columns as {role: column}, or as a list of roles in file order.")
    by_role: dict[str, str | int | None] = {}
    for name, column in pairs:
        role = name if name in ROLES else (meaning(str(name)) or [None])[0]
        if not isinstance(role, str):
            raise InputError(f"{name!r} is not a role of a column. Roles: {', '.join(ROLES)}.")
        if role in by_role:
            raise InputError(f"Two columns were given the role {role}.")
        if not isinstance(column, str | int | None):
            raise InputError(f"Give the {role} column by name or position, not as {column!r}.")
        by_role[role] = column
    return by_role

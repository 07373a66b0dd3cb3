"""What the user may decide in place of the reader, checked before any file is read."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from difflib import get_close_matches
from functools import cache
from typing import Any
from zoneinfo import available_timezones

import pandas as pd

from mobviz.core.errors import InputError
from mobviz.readers.values.times import ORDERS
from mobviz.readers.vocabulary import KINDS, ROLES, role_of

Columns = Mapping[str, str | int | None] | Sequence[str | None]

SKIP = "skip"


@dataclass(frozen=True)
class ReadOptions:
    """How a table is read; see `load`. `columns` is role -> name, position from 0, or None."""

    kind: str | None = None
    columns: Mapping[str, str | int | None] = field(default_factory=dict)
    date_order: str | None = None
    bare_times: str | None = None
    crs: str | None = None
    decimal_mark: str | None = None
    time_zero: pd.Timestamp | None = None
    scan_interval: timedelta | None = None

    @classmethod
    def checked(cls, **given: Any) -> "ReadOptions":
        raw = cls(**given)
        return cls(
            _one_of("kind", raw.kind, (*KINDS, SKIP)),
            _by_role(raw.columns),
            _one_of("date order", raw.date_order, ORDERS),
            _one_of("reading of bare times", raw.bare_times, ("local", "utc")),
            None if raw.crs is None else re.sub(r"^(?=\d+$)", "EPSG:", str(raw.crs)),
            _one_of("decimal mark", raw.decimal_mark, (".", ",")),
            None if raw.time_zero is None else _moment(raw.time_zero),
            None if raw.scan_interval is None else _interval(raw.scan_interval),
        )

    @property
    def has_layout(self) -> bool:
        return bool(self.kind or self.columns)

    def overruled_by(self, other: "ReadOptions") -> "ReadOptions":
        """A kind and its columns go together, and the rest one by one."""
        layout = other if other.has_layout else self
        given = {name: value for name, value in vars(other).items() if value is not None}
        return replace(replace(self, **given), kind=layout.kind, columns=layout.columns)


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


def _one_of(what: str, value: Any, options: Collection[str]) -> str | None:
    if value is None:
        return None
    if str(value).lower() not in options:
        raise InputError(f"The {what} must be one of {', '.join(options)}; not {value!r}.")
    return str(value).lower()


def _moment(value: Any) -> pd.Timestamp:
    """Only the year-first spelling is taken, since the others are ambiguous."""
    with suppress(ValueError):
        if isinstance(value, date) or re.match(r"\s*\d{4}-\d\d?-\d", str(value)):
            moment = pd.Timestamp(value)
            if 1800 < moment.year < 2250:
                return moment
    raise InputError(f"Write the time zero as in '2010-12-06 13:00', not as {value!r}.")


def _interval(value: Any) -> timedelta:
    with suppress(ValueError):
        has_unit = isinstance(value, timedelta) or re.search(r"\d ?[A-Za-z]", str(value))
        if has_unit and timedelta(0) < pd.Timedelta(value) <= timedelta(days=366):
            return pd.Timedelta(value)
    raise InputError(f"Give the scan interval as a timedelta or as in '20 s', not as {value!r}.")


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
        role = name if name in ROLES else role_of(str(name))
        if not isinstance(role, str):
            raise InputError(f"{name!r} is not a role of a column. Roles: {', '.join(ROLES)}.")
        if role in by_role:
            raise InputError(f"Two columns were given the role {role}.")
        if not isinstance(column, str | int | None):
            raise InputError(f"Give the {role} column by name or position, not as {column!r}.")
        by_role[role] = column
    return by_role

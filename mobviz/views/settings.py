"""A view's settings: how they are declared, remembered, and written as text for links and studies.

Each view has one frozen dataclass of them, in which None lets the data decide. A value is a bool,
number, text, Literal, timedelta, date, time or datetime, or a tuple of one of those.
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import Field, dataclass, field, fields
from datetime import date, time, timedelta
from functools import cache
from math import isfinite
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

Kind = TypeVar("Kind")
Texts = Mapping[str, Sequence[str]]

MINUTE = timedelta(minutes=1)


def setting(
    default: Any,
    *,
    between: tuple[Any, Any] | None = None,
    among: Collection[Any] | None = None,
    shared: bool = False,
    reset_by: tuple[str, ...] = (),
) -> Any:
    """A field that needs more than a default.

    `between` and `among` bound it, in its control and in a link. A `shared` setting has one value
    in all views that declare it. It returns to its default when any of `reset_by` changes.
    """
    facts = {"between": between, "among": among, "shared": shared, "reset_by": reset_by}
    return field(default=default, metadata=facts)


@dataclass(frozen=True)
class Subject:
    """The individual and partner, who carry from page to page. Views' settings extend this."""

    person: str | None = setting(None, shared=True)
    partner: str | None = setting(None, shared=True, reset_by=("person",))


def declared(kind: type) -> dict[str, Field]:
    return {each.name: each for each in fields(kind)}


@dataclass(frozen=True)
class Bounds:
    """A setting's type when it is not None, and its least and greatest value."""

    kind: Any
    between: tuple[Any, Any] | None


@cache
def bounds_of(kind: type, name: str) -> Bounds:
    hint = get_type_hints(kind)[name]
    if get_origin(hint) in (Union, UnionType):
        (hint,) = set(get_args(hint)) - {NoneType}
    return Bounds(hint, declared(kind)[name].metadata.get("between"))


class Choices:
    """What an analyst has set on one dataset, in any view. All else is at its default."""

    def __init__(self) -> None:
        self._values: dict[tuple[str, str], tuple[Any, tuple[str, ...]]] = {}

    def copy(self) -> "Choices":
        twin = Choices()
        twin._values = dict(self._values)
        return twin

    def settings(self, kind: type[Kind]) -> Kind:
        keys = {name: _key(kind, name) for name in declared(kind)}
        return kind(**{n: self._values[key][0] for n, key in keys.items() if key in self._values})

    def set(self, kind: type, **values: Any) -> None:
        """These values, with no effect on others."""
        for name, value in values.items():
            own = declared(kind)[name]
            self._values[_key(kind, name)] = value, own.metadata.get("reset_by", ())
            if value == own.default:
                del self._values[_key(kind, name)]

    def change(self, kind: type, **values: Any) -> None:
        """These values, and the default of each setting that depends on one that has changed."""
        before: object = self.settings(kind)
        changed = [_key(kind, n) for n, value in values.items() if value != getattr(before, n)]
        for owner, name in changed:  # grows as settings are reset
            for key, (_, reset_by) in list(self._values.items()):
                if name in reset_by and owner in ("", key[0]):
                    del self._values[key]
                    changed.append(key)
        self.set(kind, **values)

    def to_text(self, kind: type) -> dict[str, list[str]]:
        """The settings that differ from their defaults."""
        chosen = vars(self.settings(kind))
        return {
            name: [_as_text(each) for each in _as_tuple(value)] or [""]
            for name, value in chosen.items()
            if value != declared(kind)[name].default
        }

    def restore(self, kind: type, texts: Texts) -> list[str]:
        """Adopt what `to_text` wrote, and defaults for the rest. Returns the names understood."""
        given = parse(kind, texts)
        self.change(kind, **{name: each.default for name, each in declared(kind).items()} | given)
        return list(given)


def parse(kind: type, texts: Texts) -> dict[str, Any]:
    """The settings of this kind among the texts, without those that are not valid."""
    values = {}
    for name in declared(kind).keys() & texts.keys():
        with suppress(ValueError, TypeError, OverflowError):
            values[name] = _checked(declared(kind)[name], get_type_hints(kind)[name], texts)
    return values


def _key(kind: type, name: str) -> tuple[str, str]:
    return "" if declared(kind)[name].metadata.get("shared") else kind.__module__, name


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else () if value is None else (value,)


def _as_text(value: object) -> str:
    if isinstance(value, timedelta):
        return f"{value / MINUTE:.12g}"
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _checked(own: Field, hint: Any, texts: Texts) -> Any:
    value = _from_text(hint, [each for each in texts[own.name] if each])
    between, among = own.metadata.get("between"), own.metadata.get("among")
    for each in _as_tuple(value):
        if (between and not between[0] <= each <= between[1]) or (among and each not in among):
            raise ValueError(f"{own.name} cannot be {each}")
    return value


def _from_text(hint: Any, texts: Sequence[str]) -> Any:
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        (inner,) = set(parts) - {NoneType}
        return _from_text(inner, texts) if texts or get_origin(inner) is tuple else None
    if origin is tuple:
        if parts[-1] is not ... and len(texts) != len(parts):
            raise ValueError(f"{hint} has {len(parts)} parts")
        return tuple(_from_text(parts[0], [each]) for each in texts)
    (text,) = texts
    if origin is Literal or hint is bool:
        options = parts or (False, True)
        return options[[_as_text(each) for each in options].index(text)]
    if hint in (float, timedelta):
        if not isfinite(number := float(text)):
            raise ValueError(f"{text} is not finite")
        return number * MINUTE if hint is timedelta else number
    return getattr(hint, "fromisoformat", hint)(text)

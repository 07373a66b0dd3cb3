"""The controls through which a view's settings are changed. A report lists their values.

`name` is a field of the view's Settings or of the Scope, and `value` the one in force. Controls
that follow each other share a row, also if something is computed between them.
"""

from collections.abc import Callable, Generator, Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import date, time, timedelta
from typing import Any, TypeVar

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.runtime.cache import compute
from mobviz.views.sections import Change, Section
from mobviz.views.settings import MINUTE, Subject

Option = TypeVar("Option")

AUTOMATIC = "From the data"

_CANDIDATES = 8
_MOVE_M = 50


def in_words(value: Any) -> str:
    if isinstance(value, timedelta):
        return phrases.duration(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, time):
        return f"{value:%H:%M}"
    return f"{value:g}" if isinstance(value, float) else str(value)


@dataclass(frozen=True)
class Control(Section):
    """With a `placeholder` it can be left empty, which is None. Its `width` is in pixels.

    With `keep`, a default once shown stays until the analyst changes it.
    """

    name: str
    label: str
    value: Any
    _: KW_ONLY
    help: str | None = None
    placeholder: str | None = None
    width: int | None = None
    disabled: bool = False
    keep: bool = False
    format: Callable[[Any], str] = in_words

    @property
    def in_words(self) -> str:
        if self.value is None or self.value == ():
            return self.placeholder or "none"
        values = self.value if isinstance(self.value, tuple) else (self.value,)
        return ", ".join(map(self.format, values))


@dataclass(frozen=True)
class Select(Control):
    """A list to pick from."""

    options: Sequence[Any]


@dataclass(frozen=True)
class MultiSelect(Control):
    """Its value is a tuple."""

    options: Sequence[Any]
    most: int | None = None


@dataclass(frozen=True)
class Segments(Control):
    """A few options side by side. If the value is a tuple, several can be on."""

    options: Sequence[Any]


@dataclass(frozen=True)
class Slider(Control):
    options: Sequence[Any]


@dataclass(frozen=True)
class Number(Control):
    """Its limits are the setting's `between`. A timedelta is typed in `unit`s: label it so."""

    step: float = 1
    unit: timedelta = MINUTE

    @property
    def typed(self) -> float | None:
        return self.value / self.unit if isinstance(self.value, timedelta) else self.value

    @property
    def in_words(self) -> str:
        return self.placeholder or "none" if self.typed is None else f"{self.typed:g}"


class Toggle(Control):
    pass


class Clock(Control):
    """A time of day."""


@dataclass(frozen=True)
class Days(Control):
    """A first and a last day, or None."""

    between: tuple[date, date]


class Typed(Control):
    """A line of text."""


@dataclass(frozen=True)
class Button(Section):
    label: str
    change: Change
    _: KW_ONLY
    icon: str | None = None
    help: str | None = None
    primary: bool = False
    disabled: bool = False


@dataclass(frozen=True)
class Folded(Section):
    """Expert controls, and Metrics or Notes on their effect, behind the row's Settings button."""

    sections: Sequence[Section]


@dataclass(frozen=True)
class Brush(Section):
    """A strip of activity on which a period is dragged. `on_pick` is told its ends, or nothing."""

    strip: dict[str, Any]
    on_pick: Callable[[Sequence[float]], Change]


@dataclass(frozen=True)
class PlaceName(Section):
    """A box in which the analyst names this place, for all pages."""

    place: str


def choose(wanted: Option | None, options: Sequence[Option], default: Option) -> Option:
    """For a setting whose options depend on the data."""
    return wanted if wanted is not None and wanted in options else default


def pick_person(
    data: Dataset, settings: Subject, among: Sequence[str], lack: str
) -> Generator[Section, None, str]:
    """The chosen individual, else one with a full and sound record. Use with `yield from`.

    Nobody stands in for a chosen individual who is not `among` these: the page says what they
    `lack`, such as "has no fixes".
    """
    if not len(among):
        raise InsufficientData("Nobody in this dataset has the records that this page needs.")
    person = settings.person
    if person is None:
        fullest = data.record_counts.index.intersection(among, sort=False)[:_CANDIDATES]
        person = compute(_liveliest, data, tuple(fullest))
    options = among if person in among else [person, *among]
    yield Select("person", "Individual", person, options, keep=True, width=240)
    if person not in among:
        data.check_user(person)
        raise InsufficientData(f"{person} {lack}.")
    return person


def pick_attribute(data: Dataset, wanted: str | None) -> Generator[Section, None, str | None]:
    """The attribute to colour and compare by, if the data has any. Use with `yield from`."""
    names = list(data.individuals.columns.drop("user"))
    chosen = wanted if wanted in names else None
    if names:
        yield Select("attribute", "Colour by", chosen, names, placeholder="No attribute", width=200)
    return chosen


def _liveliest(data: Dataset, users: Sequence[str]) -> str:
    """Whoever has the most fixes on the move: a moored vessel makes a dull first page."""

    def moves(user: str) -> int:
        if user not in data.tracked_users or user in data.erratic_users:
            return -1
        return int((data.trace(user).steps_m > _MOVE_M).sum())

    return max(users, key=moves)

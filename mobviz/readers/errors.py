"""How the reader refuses a file, and how it asks where a table can be read in several ways."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Self

from mobviz.core.errors import InputError

Answers = Mapping[str, Mapping[str, Any]]


class NotMobilityData(InputError):
    """A sound file of something else, which may be passed over when it came with others."""


class OverLimit(InputError):
    """It stops the whole load, whichever file it is met in."""


class Question(InputError):
    """A table that another choice may make readable.

    `option` is that choice in `load`. `answers` maps each answer, in the analyst's words, to the
    arguments of `load` that give it. `file` is the table asked about. `others` are the questions
    about other tables that the same load came upon.
    """

    others: Sequence["Question"] = ()

    def __init__(
        self,
        cause: str,
        option: str | None = None,
        answers: Answers | None = None,
        file: str | None = None,
    ) -> None:
        super().__init__(cause, option, answers, file)
        self.cause, self.option, self.answers, self.file = cause, option, answers or {}, file

    def __str__(self) -> str:
        if self.option is None:
            return self.cause
        return f"{self.cause} Use --{self.option.replace('_', '-')}, or {self.option}= in Python."

    def about(self, file: str) -> Self:
        """The same question, naming its file."""
        cause = self.cause if self.cause.startswith(file) else f"{file}: {self.cause}"
        return type(self)(cause, self.option, self.answers, file)


class UnknownColumns(Question):
    """The user must say which column is which."""


class AmbiguousDates(Question):
    """The user must say whether the day or the month comes first."""


@contextmanager
def refusing(cause: str, *errors: type[Exception]) -> Iterator[None]:
    """Turn these errors of a library into an InputError."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except errors as error:
        raise InputError(cause) from error

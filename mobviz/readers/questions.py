"""What the reader asks where a sound table can be read in more than one way."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from mobviz.core.errors import InputError

Answers = Mapping[str, Mapping[str, Any]]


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

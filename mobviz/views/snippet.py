"""Write the Python that gives a page's numbers."""

import inspect
from collections.abc import Sequence
from dataclasses import MISSING, fields, is_dataclass
from datetime import date, timedelta
from typing import Any

import numpy as np

import mobviz
from mobviz.core import phrases
from mobviz.views.sections import Python

_UNITS = {"days": "days", "h": "hours", "min": "minutes", "s": "seconds"}


def script(opening: Sequence[str], python: Python) -> str:
    """`opening` is the lines that make `data`."""
    prints = [
        f"print(f{label.replace('{', '{{').replace('}', '}}') + ': ' + value!r})"
        for label, value in python.prints.items()
    ]
    body = "\n".join([*opening, *python.lines, *prints])
    imports = ["from datetime import timedelta"] * ("timedelta(" in body) + ["import mobviz"]
    return "\n\n".join([*imports, body])


def call(name: str, *values: object, on: Any = "data", **named: Any) -> str:
    """A call of a public function, without the arguments that are at its defaults."""
    parameters = inspect.signature(getattr(mobviz, name)).parameters
    changed = {
        key: value
        for key, value in named.items()
        if value != (parameters[key].default if key in parameters else None)
    }
    return f"mobviz.{name}({', '.join(filter(None, [on, arguments(*values, **changed)]))})"


def arguments(*values: object, **named: object) -> str:
    """The inside of a call."""
    keywords = (f"{name}={literal(value)}" for name, value in named.items())
    return ", ".join([*map(literal, values), *keywords])


def literal(value: object) -> str:
    """Python for a value. A dataclass must be one of mobviz's public names."""
    if isinstance(value, timedelta):
        whole = (unit for unit in _UNITS.values() if not value % timedelta(**{unit: 1}))
        unit = next(whole, "seconds")
        return f"timedelta({unit}={value / timedelta(**{unit: 1}):.12g})"
    if isinstance(value, date):
        return repr(value.isoformat())
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(literal, value))}]"
    if is_dataclass(value):
        changed = {
            each.name: getattr(value, each.name)
            for each in fields(value)
            if each.default is MISSING or getattr(value, each.name) != each.default
        }
        return f"mobviz.{type(value).__name__}({arguments(**changed)})"
    return repr(value.item() if isinstance(value, np.generic) else value)


def distance(expression: str, metres: float) -> str:
    """For `Python.prints`: an expression in metres, written as the page writes this value."""
    number, unit = phrases.distance(metres).split()
    if unit == "m":
        return f"{{{expression}:.0f}} m"
    return f"{{{expression} / 1000:,.{int('.' in number)}f}} km"


def duration(expression: str, span: timedelta) -> str:
    """For `Python.prints`: an expression for a timedelta, written as the page writes this value."""
    number, unit = phrases.duration(span).split()
    return f"{{{expression} / timedelta({_UNITS[unit]}=1):,.{int('.' in number)}f}} {unit}"

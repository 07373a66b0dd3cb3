"""The lines of Python that give a page's numbers."""

from dataclasses import MISSING, fields, is_dataclass
from datetime import date, timedelta
from textwrap import dedent

import numpy as np
import streamlit as st

from mobviz.core.visits import VisitRules
from mobviz.ui import session, show

_UNITS = ("days", "hours", "minutes")


def python(code: str, *, on_data: bool = True) -> None:
    """Show `code` below the imports and the lines that make `data` as the page has it."""
    with st.expander("The same in Python", icon=":material/code:"):
        st.code(_script(code, data_lines() if on_data else []), language="python")
        if not on_data or not session.is_sample():
            show.note("Run it in the folder that holds your files.")


def _script(code: str, opening: list[str]) -> str:
    body = "\n".join([*opening, dedent(code).strip()])
    imports = ["from datetime import timedelta"] * ("timedelta(" in body) + ["import mobviz"]
    return "\n\n".join([*imports, body])


def literal(value: object) -> str:
    """Python for a value. A dataclass must be one of mobviz's public names."""
    if isinstance(value, timedelta):
        unit = next((each for each in _UNITS if not value % timedelta(**{each: 1})), "seconds")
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


def arguments(*values: object, **named: object) -> str:
    """The inside of a call."""
    keywords = (f"{name}={literal(value)}" for name, value in named.items())
    return ", ".join([*map(literal, values), *keywords])


def call(name: str, named: dict[str, object]) -> str:
    """A call of one of mobviz's functions on `data`."""
    return f"mobviz.{name}(data{', ' * bool(named)}{arguments(**named)})"


def data_lines() -> list[str]:
    """The Python that makes `data` as the pages have it."""
    work, rules = session.workspace(), session.current().rules
    if session.is_sample():
        lines = [f"data = mobviz.load_sample({session.choice()!r})"]
    else:
        lines = [f"data = mobviz.load({arguments(work.files, **work.choices)})"]
    if selection := work.scope.selection:
        lines.append(f"data = data.select({arguments(**selection)})")
    if rules != VisitRules():
        lines.append(f"data = data.with_rules({literal(rules)})")
    return lines

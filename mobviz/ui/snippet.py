"""For pages that are not views yet."""

from textwrap import dedent

import streamlit as st

from mobviz.ui import session
from mobviz.views.sections import Python
from mobviz.views.snippet import arguments, literal, script  # noqa: F401


def python(code: str, *, on_data: bool = True) -> None:
    with st.expander("The same in Python", icon=":material/code:"):
        opening = session.opening() if on_data else []
        st.code(script(opening, Python([dedent(code).strip()], {})), language="python")


def call(name: str, named: dict[str, object]) -> str:
    return f"mobviz.{name}(data{', ' * bool(named)}{arguments(**named)})"

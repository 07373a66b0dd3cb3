"""The cookie by which the server knows a browser again, and one step of Back for each action."""

import re
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

import streamlit as st

_VALUE = re.compile(r"([\w-]+)\.([a-z]+)\.([01])")
_KEPT_FOR = timedelta(days=30)
_SCRIPT = Path(__file__).parent / "assets" / "browser.js"


@dataclass(frozen=True)
class Cookie:
    token: str
    dataset: str
    has_upload: bool  # so that the page can say when the server no longer has it


def read_cookie() -> Cookie | None:
    found = _VALUE.fullmatch(st.context.cookies.to_dict().get(_name(), ""))
    return Cookie(found[1], found[2], found[3] == "1") if found else None


def connect(cookie: Cookie) -> None:
    path = "/" + st.get_option("server.baseUrlPath").strip("/")
    value = f"{cookie.token}.{cookie.dataset}.{cookie.has_upload:d}"
    limits = f"Path={path}; Max-Age={_KEPT_FOR.total_seconds():.0f}; SameSite=Strict"
    component = st.components.v2.component("browser", js=_SCRIPT.read_text("utf-8"))
    component(key="browser", data=f"{_name()}={value}; {limits}")


def _name() -> str:
    """Browsers share a host's cookies among its ports, and each port has a server of its own."""
    return f"mobviz{urlsplit('//' + st.context.headers.get('Host', '')).port or ''}"

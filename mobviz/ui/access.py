"""Tell a server on one's own machine from a hosted one, and guard the first."""

import os
from urllib.parse import urlsplit

import streamlit as st

from mobviz.core.errors import InputError

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def is_hosted() -> bool:
    return _admits_others() or not _is_called_localhost() or "MOBVIZ_KEEP_MINUTES" in os.environ


def require_own_name() -> None:
    """For files named at launch: a web page could point a name of its own at this machine.

    Streamlit accepts any name unless it is given a list, and DNS rebinding relies on that.
    """
    if not _is_called_localhost() and not _admits_others():
        raise InputError(
            "This server shows its files only at localhost. To open it under another name, "
            "set STREAMLIT_SERVER_ALLOWED_HOSTS to that name."
        )


def _is_called_localhost() -> bool:
    host = st.context.headers.get("Host")
    return not host or urlsplit(f"//{host}").hostname in _LOOPBACK


def _admits_others() -> bool:
    names, address = st.get_option("server.allowedHosts"), st.get_option("server.address")
    return bool(names) or address not in _LOOPBACK

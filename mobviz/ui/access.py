"""Keep what was named at launch from web pages that point a name of theirs at this machine."""

from urllib.parse import urlsplit

import streamlit as st

from mobviz.core.errors import InputError
from mobviz.ui import session
from mobviz.ui.launch import launch_request

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def require_own_name() -> None:
    """Streamlit accepts any name unless it is given a list, and DNS rebinding relies on that."""
    host = st.context.headers.get("Host")
    if not host or urlsplit(f"//{host}").hostname in _LOOPBACK:
        return
    if st.get_option("server.allowedHosts") or st.get_option("server.address") not in _LOOPBACK:
        return  # the owner has chosen who may connect
    if launch_request(session.launch_arguments())[0]:
        raise InputError(
            "This server shows its files only at localhost. To open it under another name, "
            "set STREAMLIT_SERVER_ALLOWED_HOSTS to that name."
        )

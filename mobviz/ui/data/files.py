"""The visitor's list of files, and the dataset that follows it."""

from collections.abc import Callable
from typing import NoReturn

import streamlit as st

from mobviz.core.errors import InputError
from mobviz.readers.file_list import FileList
from mobviz.runtime.jobs import job
from mobviz.ui import session
from mobviz.ui.launch import launch_request, load_launch_data
from mobviz.views.snippet import arguments

_UNPACKED_PER_UPLOADED = 2


def current() -> FileList:
    visitor, launched = session.visitor(), session.launch_arguments()
    if visitor.files is not None:
        return visitor.files
    if session.OWN in visitor.workspaces and (data := load_launch_data(launched)):
        return FileList.of(*launch_request(launched), data)
    # A host who lowers the size of uploads also lowers what an archive may unpack to.
    megabytes = _UNPACKED_PER_UPLOADED * st.get_option("server.maxUploadSize")
    return FileList(max_gigabytes=round(megabytes / 1_024, 3))


def amend(step: Callable[..., FileList], *what: object) -> NoReturn:
    """Apply a step such as `FileList.remove` to the current list, and show the new dataset."""
    keep(step, *what)
    st.rerun()


def keep(step: Callable[..., FileList], *what: object) -> None:
    """The same, for a caller that has more to do before the page runs again."""
    before = current()
    with job("Reading your files") as progress:
        after = step(before, *what, progress=progress)
    if after.data is None and (before.data is not None or not after.files):
        session.remove_own()
    try:
        if after.files or session.launch_arguments():
            session.keep_files(after, after.size_bytes)
        if after.data is not None and after.data is not before.data:
            names, choices = after.arguments
            opening = [f"data = mobviz.load({arguments(names, **choices)})"]
            is_amended = not {*names}.isdisjoint(before.arguments[0])
            session.use_dataset(after.data, opening, keep_settings=is_amended)
    except InputError as error:  # a hosted server is full
        if before.files:
            session.keep_files(before, before.size_bytes)
        else:
            session.remove_own()
        st.session_state.refusal = str(error)
    st.session_state.amendments = st.session_state.get("amendments", 0) + 1


def fresh_key(name: str) -> str:
    """For a widget that starts afresh whenever the list changes."""
    return f"{name}_{st.session_state.get('amendments', 0)}"

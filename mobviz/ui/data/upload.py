"""Take a visitor's files, and let them correct how the files are read."""

from copy import copy
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any

import streamlit as st

from mobviz.core.errors import InputError
from mobviz.plots.upload import activity_figure
from mobviz.readers import load
from mobviz.readers.activity import activity_by_hour
from mobviz.readers.preview import Preview, preview
from mobviz.readers.questions import Question
from mobviz.ui import session, show
from mobviz.ui.compute import compute
from mobviz.ui.data.upload_choices import ask_choices
from mobviz.ui.jobs import waiting
from mobviz.ui.launch import launch_request
from mobviz.views.snippet import arguments

_HELP = (
    "Positions, WiFi sessions, call records, check-ins, encounters, ties or places, as CSV, text, "
    "xlsx, Parquet, GPX, GeoJSON or Google Timeline, plain or in an archive. "
    "Files listed together make one dataset."
)
_UNPACKED_PER_UPLOADED = 2
_CLOCKS = {"local": "Local time", "utc": "UTC"}


@dataclass
class _Files:
    """Kept apart from the uploader, which forgets its files when the visitor changes page."""

    source: list[BytesIO] | list[str]  # paths come only from the launch command
    key: str
    choices: dict[str, Any] = field(default_factory=dict)
    is_due: bool = False
    is_loaded: bool = False
    error: InputError | None = None
    previews: list[Preview] | None = None

    @property
    def is_misread(self) -> bool:
        return isinstance(self.error, Question)


def upload_panel() -> None:
    st.file_uploader(
        "Your files", accept_multiple_files=True, key="uploader", help=_HELP, on_change=_take_files
    )
    is_showing_own = session.choice() == session.OWN
    if "files" not in st.session_state and is_showing_own and session.launch_arguments():
        paths, choices = launch_request(session.launch_arguments())
        st.session_state.files = _Files(paths, "launch", choices, is_loaded=True)
    files: _Files | None = st.session_state.get("files")
    if files is None:
        return
    if files.is_due:
        _read(files)
    if files.error:
        show.problem(files.error.cause if isinstance(files.error, Question) else str(files.error))
    if files.is_loaded and is_showing_own:
        _clock_choice(files)
    if files.is_misread or (files.is_loaded and is_showing_own):
        _corrections(files)


def _take_files() -> None:
    if uploads := st.session_state.uploader:
        key = str(hash(tuple(each.file_id for each in uploads)))
        st.session_state.files = _Files(list(uploads), key, is_due=True)
    elif (files := st.session_state.get("files")) and not files.is_loaded:
        st.session_state.files = None


def _read(files: _Files) -> None:
    try:
        with waiting("Reading your files") as progress:
            data = load(files.source, **_limit() | files.choices, progress=progress)
        if not data.users:
            raise Question(
                f"{data.name} lists only places or ties. Add the files that say who was where and "
                "when, or assign a time column below."
            )
    except InputError as error:
        files.is_due, files.error = False, copy(error)  # a copy has no traceback to hold memory
        return
    files.is_due, files.error, files.is_loaded = False, None, True
    names = [getattr(each, "name", str(each)) for each in files.source]
    session.use_dataset(data, [f"data = mobviz.load({arguments(names, **files.choices)})"])
    st.rerun()


def _limit() -> dict[str, Any]:
    """A host who lowers the size of uploads also lowers what an archive may unpack to."""
    megabytes = _UNPACKED_PER_UPLOADED * st.get_option("server.maxUploadSize")
    return {"max_gigabytes": round(megabytes / 1_024, 3)}


def _read_again(files: _Files, **choices: Any) -> None:
    files.choices, files.is_due = files.choices | choices, True


def _clock_choice(files: _Files) -> None:
    data = session.workspace().loaded
    if not data.report.has_bare_times or (data.timezone == "UTC" and not data.user_timezones):
        return
    key = session.key("bare_times")
    with st.container(border=True):
        choice, picture = st.columns([2, 3], gap="medium", vertical_alignment="center")
        with choice:
            st.radio(
                "These times have no zone. Read them as",
                _CLOCKS,
                index=list(_CLOCKS).index(files.choices.get("bare_times", "local").lower()),
                format_func=_CLOCKS.__getitem__,
                horizontal=True,
                key=key,
                on_change=lambda: _read_again(files, bare_times=st.session_state[key]),
            )
            show.note(
                f"The bars show when people move, arrive or call, on the clock of {data.timezone}. "
                "If the quiet hours do not fall where you expect, try the other reading."
            )
        with picture:
            show.chart(activity_figure(compute(activity_by_hour, data)))


def _corrections(files: _Files) -> None:
    section = st.expander(
        "Assign columns, zone and date order",
        expanded=files.is_misread,
        key=f"corrections_{files.key}_{files.is_misread}",
        on_change="rerun",
    )
    if not section.open:
        return
    with section:
        try:
            if files.previews is None:
                with waiting("Reading the first rows"):
                    limit = (_limit() | files.choices)["max_gigabytes"]
                    files.previews = preview(files.source, limit)
        except InputError as error:
            show.problem(str(error))
            return
        readings = (
            session.workspace().loaded.report.files
            if files.is_loaded and session.choice() == session.OWN
            else ()
        )
        at_fault = str(files.error or "")
        previews = sorted(
            files.previews, key=lambda sort: not at_fault.startswith(tuple(sort.files))
        )
        choices = ask_choices(previews, readings, files.choices, files.key)
        st.button(
            "Read with these choices",
            type="primary",
            on_click=_read_again,
            args=(files,),
            kwargs=choices,
        )

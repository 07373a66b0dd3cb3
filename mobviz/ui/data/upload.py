"""The box for uploads, and the list of the visitor's files."""

from collections import Counter

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from mobviz.core import phrases
from mobviz.readers.file_list import FileList, ListedFile
from mobviz.readers.samples import SAMPLES
from mobviz.ui import session, show
from mobviz.ui.data import files, questions
from mobviz.ui.data.reading_form import reading_form

_HELP = (
    "Positions, WiFi sessions, call records, check-ins, contacts, ties, places or attributes, as "
    "tables, GIS files or Google Timeline, plain or in an archive; or a saved study. "
    "The files that you add make one dataset."
)
_MOST_ROWS = 6


def upload_panel() -> None:
    box, samples = st.columns([3, 2], gap="medium")
    with box:
        _box()
    with samples:
        _samples()
    if refusal := st.session_state.pop("refusal", None):
        show.problem(refusal)
    listed = files.current()
    questions.ask_about_failures(listed)
    if listed.data is not None and not session.is_sample():
        _list(listed)
        questions.ask_about_clocks(listed, listed.data)


def _box() -> None:
    uploads = st.file_uploader(
        "Add files" if files.current().files else "Your files",
        accept_multiple_files=True,
        key=files.fresh_key("uploader"),
        help=_HELP,
    )
    if uploads and (context := get_script_run_ctx()):
        files.keep(FileList.add, [(each.name, each.getvalue()) for each in uploads])
        # Or Streamlit would hold them after the visitor has removed them.
        context.uploaded_file_mgr.remove_session_files(context.session_id)
        st.rerun()


def _samples() -> None:
    with st.container(gap="xsmall"):
        st.markdown(":small[Samples]")
        with st.container(horizontal=True, gap="xsmall"):
            for key, sample in SAMPLES.items():
                st.button(
                    sample.name,
                    help=sample.summary,
                    type="primary" if session.tab().dataset == key else "secondary",
                    on_click=session.choose,
                    args=(key,),
                )
        if session.is_sample():
            show.note(next(e.summary for key, e in SAMPLES.items() if key == session.tab().dataset))


def _list(listed: FileList) -> None:
    read = [file for file in listed.files if file.is_read]
    with st.container(border=True, gap="xsmall"):
        shown = read
        if len(read) > _MOST_ROWS:
            label, names = f"Pick one of your {len(read):,} files", [file.name for file in read]
            shown = [listed[st.selectbox(label, names, width=400)]]
        for file in shown:
            _row(listed, file)
        icon = ":material/delete_sweep:"
        if len(read) > 1 and st.button("Remove all", icon=icon, type="tertiary"):
            files.amend(FileList.remove, [file.name for file in listed.files])


def _row(listed: FileList, file: ListedFile) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{show.plain(file.name)}**&ensp;:gray[{_summary(listed, file)}]")
        st.space("stretch")
        can_change = not (file.error or listed.is_study)
        is_open = can_change and st.toggle("Change reading", key=f"form_{file.name}")
        if st.button("Remove", f"remove_{file.name}", icon=":material/close:", type="tertiary"):
            files.amend(FileList.remove, [file.name])
    if is_open:
        reading_form(listed, file)


def _summary(listed: FileList, file: ListedFile) -> str:
    if not (tables := listed.readings(file.name)):
        return "a saved study" if listed.is_study else "no records; see the notes below"
    rows: Counter[str] = Counter()
    for table in tables:
        rows[table.kind] += table.rows
    told = ", ".join(f"{phrases.count(count, 'row')} of {kind}" for kind, count in rows.items())
    return f"{told} in {len(tables):,} tables" if len(tables) > 1 else told

"""What the reader cannot tell from the files, asked with its answers."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.plots.overview import activity_figure
from mobviz.readers.choices import known_zones
from mobviz.readers.file_list import FileList, ListedFile
from mobviz.readers.preview import activity_by_hour
from mobviz.runtime.cache import compute
from mobviz.runtime.parallel import Progress
from mobviz.ui import figure, show
from mobviz.ui.data import files
from mobviz.ui.data.reading_form import TYPED, reading_form

_CLOCKS = {"local": "Local time", "utc": "UTC"}
_MOST_FAILURES_SHOWN = 5


def ask_about_failures(listed: FileList) -> None:
    """Files that ask the same are answered together."""
    groups: dict[object, list[ListedFile]] = {}
    for file in (file for file in listed.files if file.error):
        asked = file.question if not file.is_read else None
        sort = (asked.option, *asked.answers) if asked and asked.answers else file
        groups.setdefault(sort, []).append(file)
    for group in list(groups.values())[:_MOST_FAILURES_SHOWN]:
        with st.container(border=True):
            _failure(listed, group)
    if rest := sum(map(len, list(groups.values())[_MOST_FAILURES_SHOWN:])):
        show.note(f"{phrases.count(rest, 'more file')} could not be read.")
        if st.button("Remove all that failed", type="tertiary"):
            files.amend(FileList.remove, [file.name for file in listed.files if not file.is_read])


def _failure(listed: FileList, group: Sequence[ListedFile]) -> None:
    file, question = group[0], group[0].question
    more = f" The same goes for {phrases.count(len(group) - 1, 'more file')}." * (len(group) > 1)
    kept = " Its earlier reading stays." * file.is_read
    if question:
        st.warning(show.plain(question.cause + more + kept), icon=":material/help:")
    else:
        show.problem(f"{file.error}{kept}")
    key = files.fresh_key(file.name)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for wording, answer in question.answers.items() if question else ():
            if st.button(show.plain(wording), f"answer_{wording}_{key}"):
                _answer(group, answer)
        if question and question.option in TYPED:
            _ask_typed(question.option, group)
        st.space("stretch")
        if listed.data is not None and not file.is_read and "saved study" in str(file.error):
            about = "This closes the data that is open, with its settings and place names."
            if st.button("Open it instead", f"only_{key}", about, type="primary"):
                files.amend(_open_alone, file)
        if file.is_read:
            if st.button("Dismiss", f"dismiss_{key}", type="tertiary"):
                files.amend(FileList.dismiss, file.name)
        elif st.button("Remove", f"drop_{key}", icon=":material/close:", type="tertiary"):
            files.amend(FileList.remove, [each.name for each in group])
    if question or file.wanted:
        is_needed = not question or question.option in ("columns", None)
        title = "First rows and columns"
        section = st.expander(title, is_needed, key=f"rows_{key}", on_change="rerun")
        if section.open:
            with section:
                reading_form(listed, file, group[1:])


def _ask_typed(option: str, group: Sequence[ListedFile]) -> None:
    label, example = TYPED[option]
    key = files.fresh_key(f"typed_{option}_{group[0].name}_{bool(group[0].error)}")
    if typed := st.text_input(label, placeholder=example, key=key, width=260):
        _answer(group, {option: typed})


def _answer(group: Sequence[ListedFile], answer: Mapping[str, Any]) -> None:
    files.amend(FileList.change, [file.answered(answer) for file in group])


def _open_alone(listed: FileList, study: ListedFile, progress: Progress | None) -> FileList:
    study = ListedFile(study.name, study.content)  # without choices, which a study refuses
    return FileList((study,), max_gigabytes=listed.max_gigabytes).change([study], progress)


def ask_about_clocks(listed: FileList, data: Dataset) -> None:
    """The data is read, but its hours and weekdays rest on an assumption."""
    read = [file for file in listed.files if file.is_read and listed.readings(file.name)]
    bare = [file for file in read if any(e.has_bare_times for e in listed.readings(file.name))]
    clock_matters = data.timezone != "UTC" or data.user_timezones
    if data.relative_time and read:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            show.text(
                "These times count from a start. When was that? Until you say, the pages name no "
                "dates, weekdays or hours."
            )
            _ask_typed("time_zero", read)
    elif (read and data.report.lacks_zone) or (bare and clock_matters):
        with st.container(border=True):
            choice, picture = st.columns([2, 3], gap="medium", vertical_alignment="center")
            with choice:
                if data.report.lacks_zone:
                    _ask_zone()
                else:
                    _ask_clock(bare, data)
            with picture:
                drawn = activity_figure(compute(activity_by_hour, data))
                figure.chart(drawn, f"Activity by hour: {data.name}", "activity")


def _ask_zone() -> None:
    zone = st.selectbox(
        "In which time zone was this recorded?",
        known_zones().values(),
        index=None,
        placeholder="Choose one, or UTC",
        key=files.fresh_key("asked_zone"),
    )
    show.note("The files give no zone or position. Until you choose, hours and days are in UTC.")
    if zone:
        files.amend(FileList.in_zone, zone)


def _ask_clock(bare: Sequence[ListedFile], data: Dataset) -> None:
    clocks = {file.choices.get("bare_times", "local").lower() for file in bare}
    now = clocks.pop() if len(clocks) == 1 else None
    clock = st.radio(
        "These times have no zone. Read them as",
        _CLOCKS,
        index=list(_CLOCKS).index(now) if now else None,
        format_func=_CLOCKS.__getitem__,
        horizontal=True,
        key=files.fresh_key("asked_clock"),
    )
    show.note(
        f"The bars show when individuals move, arrive or meet, on the clock of {data.timezone}. "
        "If the quiet hours do not fall where you expect, try the other reading."
    )
    if clock != now:
        _answer(bare, {"bare_times": clock})

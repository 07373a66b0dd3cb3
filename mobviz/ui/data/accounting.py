"""The Data page's account of every row that was read."""

import pandas as pd
import streamlit as st

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.read_report import ReadReport
from mobviz.ui import show

_EXAMPLES_EACH = 5
_MOST_NOTES = 10
_ZONE_SOURCES = {
    "given": "was given",
    "coordinates": "is the one at the coordinates",
    "offsets": "comes from the offsets in the file",
    "default": "is assumed, since the files name none",
}


def rows_section(data: Dataset) -> None:
    report = data.report
    show.heading("Every row accounted for", "Counts are for the files as read, before any filter.")
    aside = len(report.set_aside)
    st.markdown(
        f"**{report.rows_read:,}** rows read = **{report.rows_kept:,}** kept + **{aside:,}** set "
        f"aside. The time zone, {show.plain(data.timezone)}, "
        f"{_ZONE_SOURCES[report.timezone_source]}."
    )
    for note in report.notes[:_MOST_NOTES]:
        show.note(note)
    if len(report.notes) > _MOST_NOTES:
        show.note(f"And {phrases.count(len(report.notes) - _MOST_NOTES, 'more note')}.")
    if aside:
        _set_aside(report)
    with st.expander(f"How {phrases.count(len(report.files), 'file was', 'files were')} read"):
        files = [
            {
                "File": file.file,
                "Format": file.format,
                "Kind": file.kind,
                "Rows": file.rows,
                "Columns": ", ".join(f"{role}: {name}" for role, name in file.columns.items()),
            }
            for file in report.files
        ]
        show.table(pd.DataFrame(files), name="files")


def _set_aside(report: ReadReport) -> None:
    left, right = st.columns([2, 3], gap="large")
    with left:
        reasons = pd.DataFrame(report.reasons.items(), columns=["Set aside because", "Rows"])
        show.table(reasons, name="reasons")
    with right:
        examples = report.set_aside.groupby("reason").head(_EXAMPLES_EACH)
        show.table(
            examples.dropna(axis="columns", how="all"),
            visible_rows=6,
            name="rows_set_aside",
            full=report.set_aside,
        )

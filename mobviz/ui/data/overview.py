"""The sections of the Data page that describe the loaded dataset."""

from collections.abc import Sequence
from datetime import timedelta

import pandas as pd
import streamlit as st

from mobviz.core import phrases
from mobviz.core.coverage import Coverage, calendar_span
from mobviz.core.dataset import Dataset
from mobviz.plots import overview as plots
from mobviz.readers.samples import SAMPLES
from mobviz.ui import session, show, snippet
from mobviz.ui.compute import compute
from mobviz.views.suitability import judge_analyses

_RECORD_NAMES = {
    "fixes": ("fix", "fixes"),
    "sessions": ("visit", "visits"),
    "events": ("event", "events"),
    "encounters": ("encounter", "encounters"),
}


def lead(data: Dataset, coverage: Coverage) -> None:
    sizes = {table: len(getattr(data, table)) for table in _RECORD_NAMES}
    held = [phrases.count(size, *_RECORD_NAMES[table]) for table, size in sizes.items() if size]
    first, last = compute(calendar_span, data)
    period = f"on {last:%d %b %Y}" if first == last else f"from {first:%d %b %Y} to {last:%d %b %Y}"
    people, interval = phrases.people(len(data.users)), coverage.people["interval"].median()
    rate = "" if pd.isna(interval) else f", typically {phrases.duration(interval)} apart"
    name = f"{data.name} (synthetic)" if data.synthetic else data.name
    show.answer(f"{name} holds {' and '.join(held)} of {people}{rate}, {period}.", *held, people)


def where_section(data: Dataset) -> None:
    view = compute(plots.overview_map, data, label="Drawing the map")
    if view is None:
        show.chart(compute(plots.busiest_places_figure, data))
        show.note("These places have no coordinates. Add a table of places to see them on a map.")
        return
    show.map_view(view, name="overview")


def samples_section() -> None:
    st.markdown("**Samples**")
    for key, sample in SAMPLES.items():
        with st.container(gap="xxsmall"):
            st.button(
                sample.name,
                type="primary" if session.choice() == key else "secondary",
                width="stretch",
                on_click=session.choose,
                args=(key,),
            )
            show.note(sample.summary)


def coverage_section(data: Dataset, coverage: Coverage) -> None:
    show.heading("Who was recorded when", "Blank cells have no record. Days are local.")
    show.chart(plots.coverage_figure(coverage))
    if len(coverage.people) > plots.MOST_COVERAGE_ROWS:
        show.note(f"The {plots.MOST_COVERAGE_ROWS} individuals with the most records are drawn.")
    if data.copies:
        told = "; ".join(
            f"{copy} repeats {first}" for copy, first in list(data.copies.items())[:10]
        )
        st.warning(
            show.plain(
                f"{phrases.count(len(data.copies), 'copied trace')}: {told}. "
                "Copies are not ranked, used as partners or counted in encounters."
            ),
            icon=":material/content_copy:",
        )
    erratic_warning(data.erratic_users)


def erratic_warning(users: Sequence[str]) -> None:
    if users:
        text = (
            f"The fixes of {', '.join(users[:10])} hop back and forth at over 200 km/h, as when "
            "two devices share an id. Distances, stays and forecasts from them are not reliable."
        )
        st.warning(show.plain(text), icon=":material/warning:")


def sampling_section(data: Dataset, coverage: Coverage) -> None:
    show.heading(
        "Sampling and gaps",
        "A gap is a silence of over 3.5 of that individual's median intervals, "
        "and at least 15 minutes.",
    )
    people = coverage.people
    left, right = st.columns([2, 3], gap="large")
    with left:
        show.chart(plots.intervals_figure(coverage))
    with right:
        rows = people.assign(
            interval=people["interval"] / timedelta(minutes=1),
            longest_gap=people["longest_gap"] / timedelta(hours=1),
        )
        if data.copies:
            rows["Copy of"] = people["user"].map(data.copies)
        if data.user_timezones:
            rows["Zone"] = people["user"].map(data.zone_of)
        number = st.column_config.NumberColumn
        show.table(
            rows,
            visible_rows=7,
            name="individuals",
            full=rows.rename(columns={"interval": "interval_min", "longest_gap": "longest_gap_h"}),
            column_config={
                "user": "Individual",
                "records": number("Records", format="localized"),
                "days": "Days",
                "interval": number("Interval (min)", format="%.1f"),
                "gaps": "Gaps",
                "longest_gap": number("Longest silence (h)", format="%.1f"),
            },
        )


def python_section(data: Dataset) -> None:
    tables = [table for table in _RECORD_NAMES if len(getattr(data, table))]
    counts = [f'print(f"{table.title()}: {{len(data.{table}):,}}")' for table in tables]
    lines = [
        'print(f"Individuals: {len(data.users):,}")',
        *counts,
        'print(f"Rows set aside: {len(data.report.set_aside):,}")',
    ]
    snippet.python("\n".join(lines))


def analyses_section(data: Dataset, coverage: Coverage) -> None:
    show.heading("What this data can serve")
    marks = {True: ":green[:material/check_circle:]", False: ":gray[:material/block:]"}
    st.markdown(
        "  \n".join(
            f"{marks[verdict.serves]} **{page}**&ensp;{show.plain(verdict.reason)}"
            for page, verdict in judge_analyses(data, coverage).items()
        )
    )

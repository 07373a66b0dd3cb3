"""One HTML file on a person or pair, with a section from each page."""

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module

import streamlit as st

import mobviz
from mobviz.core import phrases
from mobviz.core.coverage import calendar_span
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.plots.section import Section
from mobviz.ui import session, show, snippet
from mobviz.ui.visit_rules import describe_rules

PAGES = ("Trajectories", "Dynamics", "Pairs", "Forecast", "Encounters", "Predictor")


@st.fragment
def report_button() -> None:
    if st.button("Report", icon=":material/description:", type="tertiary"):
        _ask()


@st.dialog("Report on a person or pair")
def _ask() -> None:
    data, work = session.current(), replace(session.workspace())
    position = {user: index for index, user in enumerate(data.users)}
    left, right = st.columns(2)
    person = left.selectbox("Report on", data.users, position.get(work.person or "", 0))
    partner = right.selectbox(
        "Together with", data.users, position.get(work.partner or ""), placeholder="Nobody"
    )
    partner = None if partner == person else partner
    pages = st.pills("Sections", PAGES, selection_mode="multi", default=PAGES, wrap=True)
    show.note(
        "One HTML file that opens offline, with the settings that you last used on each page. "
        "It holds these individuals' positions, so share it with care."
    )
    source = snippet.data_lines()
    show.save(
        lambda: write(data, work, source, person, partner, pages).encode(),
        f"report_{person}" + (f"_{partner}" if partner else ""),
        "html",
        "Download the report",
        type="primary",
        disabled=not pages,
    )


def write(
    data: Dataset,
    work: session.Workspace,
    source: Sequence[str],
    person: str,
    partner: str | None,
    pages: Sequence[str] = PAGES,
) -> str:
    """Runs outside any page, so it must not touch the session."""
    from mobviz.plots.report import report_html

    sections, left_out = [], []
    for page in (each for each in PAGES if each in pages):
        module = import_module(f"mobviz.ui.{page.lower()}.report")
        try:
            sections.append(module.report_section(data, person, partner, work.settings.get(page)))
        except InputError as lack:
            left_out.append(f"{page} is left out. {lack}")
    subject = f"{person} and {partner}" if partner else person
    title = f"{subject}, in {data.name}{' (synthetic)' * data.synthetic}"
    return report_html(title, [*sections, _origin(data, source, left_out)])


def _origin(data: Dataset, source: Sequence[str], notes: Sequence[str]) -> Section:
    first, last = calendar_span(data)
    kind = "synthetic records" if data.synthetic else "records"
    return Section(
        "Data",
        f"Made by mobviz {mobviz.__version__} from the {kind} of "
        f"{phrases.people(len(data.users))}, {first:%d %b %Y} to {last:%d %b %Y}.",
        exhibits=[],
        settings={
            "Time zone": data.timezone,
            **describe_rules(data),
            "In Python": "; ".join(source),
        },
        notes=notes,
    )

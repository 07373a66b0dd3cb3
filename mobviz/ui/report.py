"""Ask what a report should hold."""

import streamlit as st

from mobviz.ui import session, show
from mobviz.views import PAGES
from mobviz.views.report import describe_period, write_report
from mobviz.views.sections import Download
from mobviz.views.settings import Subject


@st.fragment
def report_button() -> None:
    if st.button("Report", icon=":material/description:", type="tertiary"):
        _ask()


@st.dialog("Report on an individual or a pair")
def _ask() -> None:
    data, choices, opening = session.current(), session.choices().copy(), session.opening()
    position = {user: index for index, user in enumerate(data.users)}
    who, (left, right) = choices.settings(Subject), st.columns(2)
    person = left.selectbox("Report on", data.users, position.get(who.person or "", 0))
    choices.change(Subject, person=person)
    index = position.get(choices.settings(Subject).partner or "")
    partner = right.selectbox("Together with", data.users, index, placeholder="Nobody")
    choices.change(Subject, partner=None if partner == person else partner)
    titles = {page.title: page for page in PAGES.values()}
    chosen = st.pills("Sections", titles, selection_mode="multi", default=list(titles), wrap=True)
    pages = [page for title, page in titles.items() if title in chosen]
    show.text(describe_period(data, choices))
    show.note(
        "One HTML file that opens offline, with the settings that you last used on each page. "
        "It holds positions, so share it with care."
    )
    name = " and ".join(dict.fromkeys(filter(None, [person, partner])))
    report = Download(
        "Download the report",
        f"Report on {name}",
        lambda: write_report(data, choices, pages, opening).encode(),
        "html",
    )
    show.download(report, type="primary", disabled=not pages)

"""The two files that hold a whole piece of work: the study, and a report."""

import streamlit as st

from mobviz.core.coverage import measure_coverage
from mobviz.core.study_file import SUFFIX, study_bytes
from mobviz.runtime.cache import compute
from mobviz.ui import session, show
from mobviz.views import PAGES, Page
from mobviz.views.report import describe_period, write_report
from mobviz.views.sections import Download
from mobviz.views.settings import Subject
from mobviz.views.study import settings_to_save
from mobviz.views.suitability import judge_analyses


def save_button(page: Page) -> None:
    data, choices = session.current(), session.choices()
    study = Download(
        "Save study",
        data.name.partition(".")[0],
        lambda: study_bytes(data, settings_to_save(choices, page.name)),
        SUFFIX.lstrip("."),
    )
    about = (
        "One file with all records, also those outside the filter, your place names and every "
        "setting. Upload it to go on from here."
    )
    show.download(study, type="tertiary", help=about)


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
    judged = judge_analyses(data, compute(measure_coverage, data))
    unserved = [name for name, each in judged.items() if not each.serves]
    served = [title for title, page in titles.items() if page.name not in unserved]
    chosen = st.pills("Sections", titles, selection_mode="multi", default=served, wrap=True)
    pages = [page for title, page in titles.items() if title in chosen]
    show.text(describe_period(data, choices))
    show.note(
        "One HTML file that opens offline, with the settings that you last used on each page. "
        "It holds individuals' records, so share it with care."
    )
    name = " and ".join(dict.fromkeys(filter(None, [person, partner])))
    report = Download(
        "Download the report",
        f"Report on {name}",
        lambda: write_report(data, choices, pages, opening).encode(),
        "html",
    )
    show.download(report, type="primary", disabled=not pages)

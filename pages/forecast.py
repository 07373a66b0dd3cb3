import streamlit as st

from mobviz.ui.forecast import origin, verdict
from mobviz.ui.forecast.inputs import ask
from mobviz.ui.forecast.scores import scores_section
from mobviz.ui.page import open_page

data = open_page()
question = ask(data)
trial, entries = verdict.first_results(data, question)

verdict.lead(question, trial, entries)


@st.fragment
def from_one_origin() -> None:
    outlooks = origin.map_section(question, trial, entries)
    # Charts hold up the browser, so they are sent last and the map is painted first.
    charts = st.container()
    scores_section(data, question, trial)
    with charts:
        origin.charts_section(trial, outlooks)


from_one_origin()
verdict.python(question)

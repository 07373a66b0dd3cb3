import streamlit as st

from mobviz.ui import forecast, forecast_origin
from mobviz.ui.forecast_inputs import ask
from mobviz.ui.forecast_scores import scores_section
from mobviz.ui.page import open_page

data = open_page()
question = ask(data)
trial, entries = forecast.first_results(data, question)

forecast.lead(question, trial, entries)


@st.fragment
def from_one_origin() -> None:
    outlooks = forecast_origin.map_section(question, trial, entries)
    # Charts hold up the browser, so they are sent last and the map is painted first.
    charts = st.container()
    scores_section(data, question, trial)
    with charts:
        forecast_origin.charts_section(trial, outlooks)


from_one_origin()
forecast.python(question)

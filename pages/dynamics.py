import streamlit as st

from mobviz.ui import dynamics
from mobviz.ui.page import open_page

data = open_page()
user, settings, test_settings = dynamics.pick_settings(data)
study = dynamics.run_study(data, user, settings)

# The surrogate test takes longest, so the curves are drawn first, below the room kept for it.
lead, verdict = st.empty(), st.container()
with lead:
    dynamics.lead(study)
left, right = st.columns(2, gap="large")
with left:
    dynamics.embedding_section(data, study)

with verdict:
    test = dynamics.test_section(data, study, test_settings)
with lead:
    dynamics.lead(study, test)
dynamics.series_section(data, study, test)

# Last, because starting a 3D scene can hold up the browser.
with right:
    dynamics.portrait_section(study)

import streamlit as st

from mobviz.ui import dynamics
from mobviz.ui.dynamics_inputs import pick_settings
from mobviz.ui.page import open_page

data = open_page()
user, settings, testing = pick_settings(data)
study = dynamics.run_study(data, user, settings)

# The surrogate test takes longest, so its verdict joins the sentence later.
lead = st.empty()
with lead:
    dynamics.lead(study)
dynamics.embedding_section(data, study)
test = dynamics.test_section(data, study, testing)
with lead:
    dynamics.lead(study, test)

dynamics.detail_section(data, study, test)
dynamics.python(study, settings, testing if test else None)

import streamlit as st

from mobviz.ui.dynamics import sections
from mobviz.ui.dynamics.inputs import pick_settings
from mobviz.ui.page import open_page

data = open_page()
user, settings, testing = pick_settings(data)
study = sections.run_study(data, user, settings)

# The surrogate test takes longest, so its verdict joins the sentence later.
lead = st.empty()
with lead:
    sections.lead(study)
sections.embedding_section(data, study)
test = sections.test_section(data, study, testing)
with lead:
    sections.lead(study, test)

sections.detail_section(data, study, test)
sections.python(study, settings, testing if test else None)

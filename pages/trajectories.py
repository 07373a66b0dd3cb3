import streamlit as st

from mobviz.ui import trajectories
from mobviz.ui.overview import erratic_warning
from mobviz.ui.page import open_page
from mobviz.ui.visit_rules import note_assumed_lengths, visit_rule_inputs

data = open_page()
portraits = trajectories.pick_subject(data)
portrait = portraits[0]

trajectories.lead(portrait)
note_assumed_lengths(data)
erratic_warning([each.user for each in portraits if each.user in data.erratic_users])
trajectories.map_section(data, portraits)
trajectories.figures_section(portrait)
trajectories.time_section(data, portraits)

left, right = st.columns(2, gap="large")
with left:
    trajectories.places_section(data, portrait)
with right:
    trajectories.companions_section(data, portrait)

if data.visit_sources != ("sessions",):
    with st.expander("How visits are found", icon=":material/tune:"):
        visit_rule_inputs(data)

import streamlit as st

from mobviz.plots.theme import distinct_colors
from mobviz.ui.data.overview import erratic_warning
from mobviz.ui.page import open_page
from mobviz.ui.trajectories import sections
from mobviz.ui.trajectories.inputs import pick_subject
from mobviz.ui.trajectories.whereabouts import whereabouts_section
from mobviz.ui.visit_rules import note_assumed_lengths, visit_rule_inputs

data = open_page()
subject = pick_subject(data)
colors = distinct_colors(data, subject.users)

with st.container():  # always one element, so that a remark here does not rebuild the map
    portraits = sections.portraits(data, subject)
    sections.lead(portraits[0])
    note_assumed_lengths(data)
    erratic_warning([user for user in subject.users if user in data.erratic_users])
whereabouts_section(portraits, colors)

habits, standing = st.columns(2, gap="large")
places, companions = st.columns(2, gap="large")
with habits:
    sections.figures_section(portraits[0])
with places:
    sections.places_section(portraits[0])
with standing:
    sections.standing_section(data, subject, portraits[0], colors[0])
with companions:
    sections.companions_section(data, subject)

sections.travel_section(portraits[0], colors[0])
if data.visit_sources != ("sessions",):
    with st.expander("How visits are found", icon=":material/tune:"):
        visit_rule_inputs(data)
sections.python_section(subject, portraits[0])

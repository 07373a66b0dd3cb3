import streamlit as st

from mobviz.ui import encounters, encounters_moving
from mobviz.ui.encounters_rules import pick_rules
from mobviz.ui.page import open_page

data = open_page()
with st.container(horizontal=True, vertical_alignment="bottom"):
    with (pickers := st.container(horizontal=True)):
        view = encounters.pick_view(data)
    thresholds = st.popover("Thresholds", icon=":material/tune:")

if view == encounters.MOVING:
    encounters_moving.moving_view(data, *encounters_moving.pick_spells(data, thresholds))
else:
    rules = pick_rules(data, thresholds)
    if view == encounters.PERSON:
        encounters.person_view(data, rules, pickers)
    elif view == encounters.PAIR:
        encounters.pair_view(data, rules, pickers)
    else:
        encounters.everyone_view(data, rules)

import streamlit as st

from mobviz.ui.encounters import moving, views
from mobviz.ui.encounters.rules import pick_rules
from mobviz.ui.page import open_page

data = open_page()
with st.container(horizontal=True, vertical_alignment="bottom"):
    with (pickers := st.container(horizontal=True)):
        view = views.pick_view(data)
    thresholds = st.popover("Thresholds", icon=":material/tune:")

if view == views.MOVING:
    moving.moving_view(data, *moving.pick_spells(data, thresholds))
else:
    rules = pick_rules(data, thresholds)
    if view == views.PERSON:
        views.person_view(data, rules, pickers)
    elif view == views.PAIR:
        views.pair_view(data, rules, pickers)
    else:
        views.everyone_view(data, rules)

import streamlit as st

from mobviz.encounters.extraction import require_encounters
from mobviz.prediction.explorer import history_of
from mobviz.ui import selection, session
from mobviz.ui.compute import compute
from mobviz.ui.encounters.rules import pick_rules
from mobviz.ui.page import open_page
from mobviz.ui.predictor import inquiry, script
from mobviz.ui.predictor.reasons import reasons_section
from mobviz.ui.predictor.scores import scores_section
from mobviz.ui.visit_rules import note_assumed_lengths

data = open_page()
with st.container(horizontal=True, vertical_alignment="bottom"):
    pickers = st.container(horizontal=True)
    panel = st.popover("Settings", icon=":material/tune:")
with panel:
    settings, listed = inquiry.setting_inputs()
rules = pick_rules(data, panel)

with pickers:
    user = selection.pick_person(data, require_encounters(data, rules).sociable)
history = compute(history_of, data, rules, user, settings)
with pickers:
    asked = inquiry.pick_question(data, rules, history)

answer = inquiry.answer_section(data, asked, listed)
note_assumed_lengths(data)
inquiry.grid_section(asked, answer)

link = session.linked("detail")
why, how_well = st.tabs(
    ["Why", "How well it predicts"], key=link["key"], bind=link.get("bind"), on_change="rerun"
)
scored = None
if why.open:
    with why:
        reasons_section(asked)
if how_well.open:
    with how_well:
        scored = scores_section(data, rules, history)
script.python(rules, asked, answer, scored)

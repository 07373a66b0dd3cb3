import streamlit as st

from mobviz.ui import pairs, pairs_snippet
from mobviz.ui.page import open_page
from mobviz.ui.pairs_couple import pair_section
from mobviz.ui.pairs_ties import ties_section

data = open_page()
ranking = pairs.pick_ranking(data)

pairs.lead(ranking)
pairs.ranking_section(data, ranking)
st.divider()
pair = pair_section(data, ranking)
st.divider()
ties_section(data, ranking)
pairs_snippet.python(ranking, pair)

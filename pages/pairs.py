import streamlit as st

from mobviz.ui.page import open_page
from mobviz.ui.pairs import ranking, script
from mobviz.ui.pairs.couple import pair_section
from mobviz.ui.pairs.ties import ties_section

data = open_page()
ranked = ranking.pick_ranking(data)

ranking.lead(ranked)
ranking.ranking_section(data, ranked)
st.divider()
pair = pair_section(data, ranked)
st.divider()
ties_section(data, ranked)
script.python(ranked, pair)

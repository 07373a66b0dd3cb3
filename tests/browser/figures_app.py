"""A page of hand-made figures. `?lon=` says where its map lies."""

from pathlib import Path

import numpy as np
import pandas as pd
import streamlit as st

from mobviz.plots import charts, theme
from mobviz.plots.maps import Discs, Line, Map
from mobviz.ui import figure

NAME = "@@=<img src=x><b>李明</b>"

st.html(Path(figure.__file__).parents[1] / "assets" / "style.css")
lon = float(st.query_params.get("lon", 10))
color = st.radio("Colour", [theme.BLUE, theme.RED], horizontal=True)
tiles = st.toggle("Tiles", "tiles" in st.query_params)

view = Map([59.97, 60.03], [lon - 0.1, lon + 0.1], height_px=300, zone="Europe/Oslo")
seconds = pd.Timestamp("2024-05-06 08:00Z").timestamp() + np.array([0, 600, 36_000, 36_600])
east = lon + np.array([-0.1, 0, 0, 0.1])
view.add(Line([59.97] * 4, east, theme.TEAL, seconds=seconds, tip="a", is_played=True))
view.add(Discs([60], [lon], color, radius=30, opacity=0, outline=color, tip=NAME, id=NAME))
view.add(Discs([60.02], [lon], theme.YELLOW, label=NAME))
view.legend({NAME: color})
figure.map_view(view, "Map of 李明", "map", tiles, lambda id: st.session_state.update(clicked=id))
st.text(f"Clicked {st.session_state.get('clicked')}")

days = pd.date_range("2024-05-06", periods=9)
walked = charts.line(days, np.arange(9), theme.BLUE, "%{y} km", name="walked", type="scattergl")
chart = charts.chart([walked], y="Distance (km)", height=200, xaxis_tickformat="%d %b")
figure.chart(chart, "Travel", "travel", source="Toy")

"""The sections of the Encounters page."""

from functools import partial

import pandas as pd
import streamlit as st

from mobviz.core import phrases
from mobviz.plots import encounters as plots
from mobviz.plots import theme
from mobviz.plots.maps import places_map
from mobviz.ui import show

_RANKED = 14


def records_table(own: pd.DataFrame, name: str, full: pd.DataFrame) -> None:
    """Rows of contact, place, start, end and minutes, the latest first."""
    latest = own.tail(plots.MOST_MARKS).iloc[::-1]
    ids = latest.select_dtypes("category").columns
    moment = partial(st.column_config.DatetimeColumn, format="ddd D MMM YYYY, HH:mm")
    clock = {edge: latest[edge].dt.tz_localize(None) for edge in ("start", "end")}
    show.table(
        latest.astype(dict.fromkeys(ids, str)).assign(**clock),
        visible_rows=7,
        name=name,
        full=full,
        column_config={
            "contact": "Contact",
            "place": "Place",
            "start": moment("Start (local)"),
            "end": moment("End (local)"),
            "minutes": st.column_config.NumberColumn("Minutes", format="%.0f"),
        },
    )


def places_section(places: pd.DataFrame) -> None:
    show.heading("Places")
    view = places_map(places, "encounters", meaning="encounters")
    if view:
        show.map_view(view, name="encounter_places")
    else:
        top = places.head(_RANKED)
        counts = top["encounters"].to_numpy()
        show.chart(
            plots.ranking_figure(top["place"], counts, theme.BLUE, x="Encounters", height=440)
        )
    share = places["encounters"][0] / places["encounters"].sum()
    busiest = f"The busiest of {phrases.count(len(places), 'place')} is {places['place'][0]}"
    show.note(f"{busiest}, with {share:.{0 if share >= 0.1 else 1}%} of the encounters.")

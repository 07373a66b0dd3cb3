"""The columns of a ranking, for the Results page."""

import pandas as pd
import streamlit as st

PAIR_COLUMNS = {
    "user_a": st.column_config.TextColumn("Individual"),
    "user_b": st.column_config.TextColumn("Partner"),
    "excess_mi": st.column_config.NumberColumn("Excess MI", format="%.3f", help="In nats."),
    "mi": st.column_config.NumberColumn("Raw MI", format="%.3f", help="In nats."),
    "days": st.column_config.NumberColumn(
        "Overlap", format="%.1f d", help="Days' worth of time at which both were located."
    ),
    "p_value": st.column_config.NumberColumn(
        "p", format="%.2g", help="The chance of so much excess between independent individuals."
    ),
    "q_value": st.column_config.NumberColumn(
        "q",
        format="%.2g",
        help="The expected share of false pairs among those with this q or less.",
    ),
    "high_mi": st.column_config.CheckboxColumn("Top 5%", help="The paper's “high MI” pairs."),
}


def in_days(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(days=rows["overlap"] / pd.Timedelta(days=1))


def pairs_for_download(table: pd.DataFrame) -> pd.DataFrame:
    hours = table["overlap"] / pd.Timedelta(hours=1)
    return table.assign(overlap=hours).rename(columns={"overlap": "overlap_hours"})

"""A table that scrolls if it is long, and its CSV."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from mobviz.plots.downloads import without_formulas
from mobviz.ui import show
from mobviz.views.sections import P_VALUE, Column, Download, Table

_MOST_ROWS = 1_000
_ROW_PX = 33


def draw_table(table: Table, key: str, on_pick: Callable[[int], None] | None) -> None:
    rows, columns = table.shown(_MOST_ROWS)
    rows = rows.assign(**{name: _cells(rows[name], each) for name, each in columns.items()})
    with st.container(gap=None, horizontal_alignment="right"):
        st.dataframe(
            # The table has its own download and copy; an invisible mark keeps ids inert there too.
            without_formulas(rows, "\u2060"),
            height=_ROW_PX * (min(len(rows), table.visible_rows) + 1) + 3,
            hide_index=True,
            column_config={name: _config(rows[name], each) for name, each in columns.items()},
            row_height=_ROW_PX,
            placeholder="–",
            **(_picking(key, table.picked, on_pick) if on_pick else {}),
        )
        is_cut = len(table.rows) > _MOST_ROWS
        label = f"CSV of all rows; the first {_MOST_ROWS:,} are shown" if is_cut else "CSV"
        whole = Download(label, table.name, table.rows if table.full is None else table.full)
        show.download(whole, key=f"{key}.csv", type="tertiary")


def _picking(key: str, picked: int | None, on_pick: Callable[[int], None]) -> dict[str, Any]:
    ticked = [] if picked is None or picked >= _MOST_ROWS else [picked]
    if key in st.session_state and st.session_state[key]["selection"]["rows"] != ticked:
        st.session_state[key] = {"selection": {"rows": ticked}}

    def report() -> None:
        for row in st.session_state[key]["selection"]["rows"]:
            if row != picked:  # the browser also reports a tick that the page has set
                on_pick(row)

    default = {"selection": {"rows": ticked}}
    return {
        "key": key,
        "on_select": report,
        "selection_mode": "single-row",
        "selection_default": default,
    }


def _cells(values: pd.Series, column: Column) -> pd.Series:
    if column.format == P_VALUE:  # a browser would mix 5.8e-7 with 0.0000028
        return values.map(lambda p: "< 0.001" if p < 0.001 else f"{p:.3f}", na_action="ignore")
    return 100 * values if (column.format or "").endswith("%") else values


def _config(values: pd.Series, column: Column) -> Any:
    kinds, explanation = st.column_config, column.help and show.plain(column.help)
    if pd.api.types.is_datetime64_dtype(values):
        return kinds.DatetimeColumn(column.label, help=explanation, format="ddd D MMM YYYY, HH:mm")
    if not column.format:
        return kinds.Column(column.label, help=explanation)
    if column.format == P_VALUE:
        return kinds.TextColumn(column.label, help=explanation, alignment="right")
    printf = "%" + column.format.replace("%", "f%%")
    if column.bar is None:
        return kinds.NumberColumn(column.label, help=explanation, format=printf)
    full = float(column.bar) * (100 if column.format.endswith("%") else 1) or 1.0
    return kinds.ProgressColumn(
        column.label, help=explanation, format=printf, min_value=0.0, max_value=full
    )

"""The Encounters page's view of people who move together."""

from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.encounters import proximity
from mobviz.plots import encounters as plots
from mobviz.plots import theme
from mobviz.ui import session, show, snippet
from mobviz.ui.compute import compute
from mobviz.ui.encounters.rules import minutes_input
from mobviz.ui.visit_rules import visit_rule_inputs

_LISTED = 1_000
_RANKED = 10
_LABEL = "Finding people who move together"


def pick_spells(data: Dataset, panel: DeltaGenerator) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Fills the panel with the thresholds and their effect. Returns spells, and those changed."""
    with panel, st.container(horizontal=True):
        distance_m = _number("Within (m)", "within", 1, proximity.DISTANCE_M, 25)
        tolerance_s = _number(
            "Time tolerance (s)",
            "tolerance",
            1,
            None,
            30,
            placeholder="From the data",
            help="Positions are interpolated between fixes at most twice this far apart. "
            "Left empty, it follows the sampling.",
        )
        min_duration = minutes_input("For at least (min)", "spell", proximity.MIN_DURATION)
        min_travel_m = _number("Going at least (m)", "travel", 0, proximity.MIN_TRAVEL_M, 100)
    if data.visit_source == "stays":
        with panel:
            visit_rule_inputs(data)

    given = {
        "distance_m": (distance_m, proximity.DISTANCE_M),
        "time_tolerance": (tolerance_s and timedelta(seconds=tolerance_s), None),
        "min_duration": (min_duration, proximity.MIN_DURATION),
        "min_travel_m": (min_travel_m, proximity.MIN_TRAVEL_M),
    }
    changed: dict[str, Any] = {name: now for name, (now, usual) in given.items() if now != usual}
    spells = compute(proximity.find_moving_together, data, **changed, label=_LABEL)
    usual = compute(proximity.find_moving_together, data, label=_LABEL)
    change = len(spells) - len(usual)
    against = f"{change:+,} against the first row's defaults" if change else None
    panel.metric("Spells", f"{len(spells):,}", against, delta_color="off")
    return spells, changed


def moving_view(data: Dataset, spells: pd.DataFrame, thresholds: dict[str, Any]) -> None:
    if spells.empty:
        show.missing(
            "Nobody moves together. Try a longer distance or a shorter time in Thresholds."
        )
        return
    pairs = spells.groupby(["user_a", "user_b"])["path_m"].sum()
    times, furthest = phrases.count(len(spells), "time"), "{} and {}".format(*pairs.idxmax())
    show.answer(
        f"{phrases.count(len(pairs), 'pair')} moved together {times}; {furthest} went furthest, "
        f"{phrases.distance(pairs.max())} in all.",
        times,
        furthest,
    )
    longest = spells.nlargest(_LISTED, "path_m")
    left, right = st.columns([6, 5], gap="large")
    with left:
        chosen = _pick_spell(longest, spells)
        show.note("The longest spells first. Pick one to see it.")
    with right:
        _draw_spell(data, chosen)

    top = pairs.nlargest(_RANKED) / 1_000
    names = pd.Index([f"{one} + {other}" for one, other in top.index])
    show.heading("Pairs that went furthest")
    axis, height = "Path together (km)", 90 + 26 * max(len(top), 3)
    show.chart(plots.ranking_figure(names, top.to_numpy(), theme.BLUE, x=axis, height=height))
    snippet.python(
        f"""
        spells = {snippet.call("find_moving_together", thresholds)}
        print(f"Spells: {{len(spells):,}}")
        print(f"Pairs: {{spells.groupby(['user_a', 'user_b']).ngroups:,}}")
        """
    )


def _pick_spell(spells: pd.DataFrame, everyone: pd.DataFrame) -> pd.Series:
    rows = {
        "Individual": spells["user_a"].astype(str),
        "With": spells["user_b"].astype(str),
        "Start": spells["start"].dt.tz_localize(None),
        "Minutes": ((spells["end"] - spells["start"]) / timedelta(minutes=1)).round(),
        "Path (km)": (spells["path_m"] / 1_000).round(1),
        "Apart (m)": spells["apart_m"].round(),
    }
    picked = show.table(
        pd.DataFrame(rows),
        visible_rows=11,
        name="moving_together",
        full=everyone,
        column_config={"Start": st.column_config.DatetimeColumn(format="D MMM YYYY, HH:mm")},
        on_select="rerun",
        selection_mode="single-row-required",
    ).selection.rows
    return spells.iloc[picked[0] if picked and picked[0] < len(spells) else 0]


def _draw_spell(data: Dataset, spell: pd.Series) -> None:
    users, traces = [spell["user_a"], spell["user_b"]], []
    for user in users:
        trace = data.trace(user)
        first = np.searchsorted(trace.seconds, spell["start"].timestamp(), "right") - 1
        last = np.searchsorted(trace.seconds, spell["end"].timestamp())
        traces.append(trace.take(slice(max(first, 0), last + 1)))
    colors = theme.distinct_colors(data, users)
    show.map_view(plots.spell_map(traces, colors), name="spell")


def _number(
    label: str, key: str, least: int, usual: float | None, step: int, **options: Any
) -> Any:
    return st.number_input(
        label,
        min_value=least,
        max_value=10**9,
        value=usual and round(usual),
        step=step,
        width=156,
        **session.linked(key),
        **options,
    )

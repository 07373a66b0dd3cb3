"""A strip of someone's activity, on which a period is picked by dragging."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import streamlit as st

from mobviz.individual.period import Period, Timeline

_ASSETS = Path(__file__).parent
_KEY = "timeline"
_component = st.components.v2.component(
    "timeline",
    css=(_ASSETS / "timeline.css").read_text("utf-8"),
    js=(_ASSETS / "timeline.js").read_text("utf-8"),
)


def brush(
    timeline: Timeline, period: Period | None, color: str, on_pick: Callable[[Period | None], None]
) -> None:
    """`period` is the one to mark. `on_pick` is told a new one, or None for the whole record."""

    def report() -> None:
        picked = st.session_state[_KEY].get("picked")
        if picked is not None:
            on_pick(Period.between(*picked) if picked else None)

    travel = timeline.travelled_m
    has_travel = travel is not None and travel.any()
    heights = travel if travel is not None and has_travel else timeline.observed
    tall = np.quantile(heights[heights > 0], 0.9) if heights.any() else 1
    data = {
        "span": timeline.period.seconds,
        "bin": timeline.bin_s,
        "heights": np.minimum(heights / tall, 1).round(2).tolist(),
        "observed": (timeline.observed > 0).tolist(),
        "meaning": "Distance travelled" if has_travel else "Time observed",
        "picked": period and period.seconds,
        "color": color,
    }
    _component(key=_KEY, data=data, on_picked_change=report)

"""One page's part of a report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import pandas as pd
import plotly.graph_objects as go

from mobviz.plots.maps import Map

Exhibit: TypeAlias = go.Figure | Map | pd.DataFrame | Mapping[str, str]
"""A chart, a map, a table, or a row of figures by label."""


@dataclass(frozen=True)
class Section:
    """All text is plain."""

    title: str
    answer: str
    exhibits: Sequence[tuple[str, Exhibit]]  # each with its caption
    settings: Mapping[str, str]
    notes: Sequence[str] = ()

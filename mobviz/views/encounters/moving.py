"""Pairs that travel together, and each such spell on a map."""

from datetime import timedelta
from typing import Any

import pandas as pd

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.encounters.proximity import find_moving_together
from mobviz.plots import encounters as plots
from mobviz.plots import theme
from mobviz.plots.trace_maps import stretch_map
from mobviz.runtime.cache import compute
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views import snippet
from mobviz.views.encounters import parts
from mobviz.views.encounters.settings import Settings
from mobviz.views.scope import erratic_caution, visit_rule_controls
from mobviz.views.settings import MINUTE

_RANKED = 10
_COLUMNS: dict[str, s.Column | str] = {
    "user_a": "Individual",
    "user_b": "With",
    "start": "Start",
    "minutes": s.Column("Minutes", ",.0f"),
    "path_km": s.Column("Path (km)", ",.1f"),
    "apart_m": s.Column("Apart (m)", ",.0f"),
}


def sections(data: Dataset, settings: Settings) -> s.Sections:
    yield c.Number("within_m", "Within (m)", settings.within_m, 25, width=130)
    yield c.Folded([*_thresholds(settings), *visit_rule_controls(data)])
    asked: dict[str, Any] = {
        "distance_m": settings.within_m,
        "time_tolerance": settings.tolerance,
        "min_duration": settings.min_spell,
        "min_travel_m": settings.min_travel_m,
    }
    spells = compute(find_moving_together, data, **asked, label="Finding who moves together")
    if spells.empty:
        raise InsufficientData("Nobody moves together. Try a longer distance or a shorter time.")
    pairs = spells.groupby(["user_a", "user_b"])["path_m"].sum().sort_values(ascending=False)
    names = pd.Index([f"{one} and {other}" for one, other in pairs.head(_RANKED).index])
    figures = {"Pairs": f"{len(pairs):,}", "Spells": f"{len(spells):,}"}
    who, times = phrases.count(len(pairs), "pair"), phrases.count(len(spells), "spell")
    went = "went furthest," if len(pairs) > 1 and parts.leaders(pairs) == 1 else "went"
    far = phrases.distance(pairs.iloc[0])
    text = f"{who} moved together in {times}; {names[0]} {went} {far} in all."
    yield s.Answer(text, figures | {"Furthest": names[0]})
    yield from erratic_caution(data, sorted({*spells["user_a"], *spells["user_b"]}))

    longest = spells.sort_values("path_m", ascending=False, kind="stable", ignore_index=True)
    row = settings.spell if settings.spell < len(longest) else 0
    yield s.Columns([_table(data, longest, row), _map(data, longest.iloc[row])], (6, 5))
    km, height = pairs.to_numpy()[:_RANKED] / 1_000, 90 + 26 * max(len(names), 3)
    ranking = plots.ranking_figure(names, km, theme.BLUE, x="Path together (km)", height=height)
    yield s.Figure(ranking, "Pairs that went furthest", of=data.name)
    yield s.Python(
        [f"spells = {snippet.call('find_moving_together', **asked)}"],
        {"Pairs": "{spells.groupby(['user_a', 'user_b']).ngroups:,}", "Spells": "{len(spells):,}"},
    )


def _thresholds(settings: Settings) -> s.Sections:
    yield c.Number("min_spell", "For at least (min)", settings.min_spell, 5)
    yield c.Number("min_travel_m", "Going at least (m)", settings.min_travel_m, 100)
    yield c.Number(
        "tolerance",
        "Time tolerance (s)",
        settings.tolerance,
        30,
        timedelta(seconds=1),
        placeholder=c.AUTOMATIC,
        help="Positions are interpolated between fixes at most twice this far apart.",
    )


def _table(data: Dataset, spells: pd.DataFrame, picked: int) -> s.Sections:
    yield s.Heading("Spells", "The longest path first. Tick one to see it.")
    minutes = (spells["end"] - spells["start"]) / MINUTE
    yield s.Table(
        data.format_times(spells.assign(minutes=minutes, path_km=spells["path_m"] / 1_000)),
        f"Moving together in {data.name}",
        _COLUMNS,
        visible_rows=11,
        on_pick=lambda row: {"spell": row},
        picked=picked,
    )


def _map(data: Dataset, spell: pd.Series) -> s.Sections:
    users = [spell["user_a"], spell["user_b"]]
    # Out to the fixes that the spell's ends were interpolated from.
    margin = max(data.trace(user).interval or MINUTE for user in users)
    view = stretch_map(data, users, spell["start"] - margin, spell["end"] + margin, width_px=520)
    of = f"{' and '.join(users)}, {data.format_time(spell['start'])}"
    if view:
        yield s.Figure(view, "Their paths", of=of)

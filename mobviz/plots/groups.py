"""The figures and the map of the Groups page."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import count

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.cluster.hierarchy import leaves_list, linkage

from mobviz.core import phrases
from mobviz.core.clock import HOUR_S, START
from mobviz.core.dataset import Dataset
from mobviz.core.eras import main_period
from mobviz.core.tables import Floats, Ints, from_seconds, to_seconds
from mobviz.plots import charts, theme
from mobviz.plots.charts import Part, dots
from mobviz.plots.maps import Map
from mobviz.plots.time_axis import clock_times
from mobviz.plots.trace_maps import stretch_map

MOST_ROWS = 40
MOST_MARKS = 300
MOST_PLAYED = 12  # of each side

_COLUMNS = 900
_MOST_NAMED = 4
_ALONE = theme.faded(theme.GREY, 0.25)
_SIDES = {"Party": theme.ORANGE, "The rest": theme.BLUE}
_MARKS = {"split": (-1.35, "triangle-up", theme.RED), "merge": (-0.9, "circle", theme.TEAL)}
_LEAD = (
    "%{y}: %{x:.0f} m (%{customdata[0]:.0f} to %{customdata[1]:.0f})<br>"
    "Ahead of %{customdata[2]:.0%} of its companions"
)


def event_in_words(kind: str, party: Sequence[str], rest: Sequence[str]) -> str:
    """As in "a and b leave c", or "a joins 11 others"."""
    verb = {"split": "leave", "merge": "join"}[kind] + "s" * (len(party) == 1)
    others = phrases.listed(rest) if len(rest) < _MOST_NAMED else f"{len(rest):,} others"
    return f"{phrases.listed(party, _MOST_NAMED)} {verb} {others}"


def timeline_figure(
    data: Dataset, groups: pd.DataFrame, events: pd.DataFrame, attribute: str | None
) -> go.Figure:
    """A row for each individual, in the colour of its group. A mark's customdata is its event."""
    shared = groups[groups["size"] > 1]
    lengths = (shared["end"] - shared["start"]).groupby(shared["user"].astype("str")).sum()
    users = lengths.nlargest(MOST_ROWS).index
    shared = shared[shared["user"].isin(users)]
    first, last = main_period(np.append(to_seconds(shared["start"]), to_seconds(shared["end"])))
    seconds = first + (last - first) * (np.arange(-10, _COLUMNS + 10) + 0.5) / _COLUMNS
    group, size = _sampled(groups, users, seconds)
    slots = _color_slots(group, size)
    order = _row_order(group)

    traces, palette = [], list(theme.PALETTE)
    if attribute:
        colors, legend = theme.attribute_colors(data, attribute)
        palette = palette[len(legend) :] + palette[: len(legend)]  # unlike the attribute's
        order = order[np.argsort(colors[users[order]].map([*legend.values()].index), kind="stable")]
        look: Part = {"marker_size": 10, "marker_symbol": "diamond", "xaxis": "x2"}
        for name, color in zip(theme.labels(legend), legend.values(), strict=True):
            rows = np.flatnonzero(colors[users[order]] == color)
            traces.append(dots(0 * rows, rows, color, name, name=name, **look))
    fills = [_ALONE, *(theme.faded(color, 0.8) for color in palette)]
    cells = charts.heat_map(
        slots[order],
        "",
        "%{y}, %{x}<br>In a group of %{customdata}",
        x=_axis_times(data, seconds),
        customdata=size[order],
        zmin=-0.5,
        zmax=len(fills) - 0.5,
        colorscale=theme.steps(fills),
        showscale=False,
        ygap=3,
    )
    alone = charts.key({"Alone": _ALONE}, marker_size=12, marker_symbol="square")
    is_drawn = ~(events["party"] + events["rest"]).map(set(users).isdisjoint).astype(bool)
    marked = events[is_drawn].sort_values("apart", ascending=False, na_position="first")
    times: Part = {"type": "linear" if data.relative_time else "date", "showgrid": False}
    times |= {"range": _axis_times(data, seconds[[0, -1]]).tolist()}
    names = charts.rows(users[order]) | {"range": [len(users) - 0.5, -1.8], "fixedrange": True}
    return charts.chart(
        [*traces, cells, *alone, *_marks(data, marked.head(MOST_MARKS))],
        x="Hours from the start" * data.relative_time,
        height=110 + (22 if len(users) < 20 else 15) * (len(users) + 1),
        xaxis=times | {"domain": [0.025 * bool(attribute), 1]},
        xaxis2={"domain": [0, 0.02], "visible": False, "fixedrange": True},
        yaxis=names | {"showgrid": False, "anchor": "free", "automargin": True},
    )


def _sampled(groups: pd.DataFrame, users: pd.Index, seconds: Floats) -> tuple[Ints, Ints]:
    """Each user's group and its size at these times, with shape (users, times); 0 if unobserved."""
    group, size = np.zeros((2, len(users), len(seconds)), np.int64)
    for user, own in groups[groups["user"].isin(users)].groupby("user"):
        at = np.searchsorted(to_seconds(own["start"]), seconds, "right") - 1
        is_seen = (at >= 0) & (seconds < to_seconds(own["end"])[at])
        for values, name in ((group, "group"), (size, "size")):
            values[users.get_loc(user)] = own[name].to_numpy()[at] * is_seen
    return group, size


def _color_slots(group: Ints, size: Ints) -> np.ndarray:
    """0 for alone, else a place in the palette. A group keeps its members' colour if it can."""
    slots = np.where(group > 0, 0, np.nan).astype(np.float32)
    latest = [0] * len(group)
    for column, (numbers, sizes) in enumerate(zip(group.T.tolist(), size.T.tolist(), strict=True)):
        members: dict[int, list[int]] = {}
        for row in (row for row, each in enumerate(sizes) if each > 1):
            members.setdefault(numbers[row], []).append(row)
        taken = {0}
        for rows in sorted(members.values(), key=len, reverse=True):
            worn = [latest[row] for row in rows if latest[row] not in taken]
            free = (n for n in count(1) if n not in taken and n not in latest)
            taken.add(slot := max(worn, key=worn.count) if worn else next(free))
            slots[rows, column] = (slot - 1) % len(theme.PALETTE) + 1
            for row in rows:
                latest[row] = slot
    return slots


def _row_order(group: Ints) -> Ints:
    """Those who share groups most are side by side."""
    if len(group) < 3:
        return np.arange(len(group))
    alone = -1 - np.arange(len(group))[:, None]
    return leaves_list(linkage(np.where(group > 0, group, alone), "average", "hamming"))


def _axis_times(data: Dataset, seconds: Floats) -> np.ndarray:
    if data.relative_time:
        return (seconds - START.timestamp()) / HOUR_S
    return clock_times(from_seconds(seconds, data.timezone))


def _marks(data: Dataset, events: pd.DataFrame) -> Iterator[Part]:
    for kind, (row, symbol, color) in _MARKS.items():
        own = events[events["kind"] == kind]
        tips = theme.labels(
            f"{data.format_time(each.time)}: {event_in_words(kind, each.party, each.rest)}"
            for each in own.itertuples()
        )
        marker = {"symbol": symbol, "size": 9 if len(events) < 100 else 6}
        x, y = _axis_times(data, to_seconds(own["time"])), np.full(len(own), row)
        marks = dots(x, y, color, "%{hovertext}", name=kind.title(), marker=marker)
        yield marks | {"hovertext": tips, "customdata": own.index.tolist()}


def event_map(data: Dataset, event: pd.Series, margin: timedelta) -> Map | None:
    """Both sides from `margin` before an event until as long after it."""
    party, rest = event["party"][:MOST_PLAYED], event["rest"][:MOST_PLAYED]
    start, end = event["time"] - margin, event["time"] + margin
    if event["kind"] == "split":
        end += event["unseen"]
    else:
        start -= event["unseen"]
    colors = [_SIDES["The rest"]] * len(rest) + [_SIDES["Party"]] * len(party)
    view = stretch_map(data.whole, [*rest, *party], start, end, colors=colors, width_px=520)
    if view and len(colors) > 2:
        names = (phrases.listed(event[side], 3) for side in ("party", "rest"))
        view.legend(dict(zip(names, _SIDES.values(), strict=True)), "line")
    return view


def leaders_figure(
    leaders: pd.DataFrame, colors: Sequence[str], legend: dict[str, str]
) -> go.Figure:
    """Each individual's mean lead with its interval, in one of the legend's colours."""
    traces = []
    for name, color in legend.items():
        rows = np.flatnonzero(np.array(colors) == color)
        own = leaders.iloc[rows]
        marks = dots(own["ahead_m"], rows, color, _LEAD, name=theme.label(name), marker_size=9)
        interval = {"array": own["high_m"] - own["ahead_m"], "width": 0, "thickness": 2}
        traces.append(
            marks | {"error_x": interval, "customdata": own[["low_m", "high_m", "in_front"]]}
        )
    return charts.chart(
        traces,
        x="Ahead of its companions (m), with 95% interval",
        height=110 + (24 if len(leaders) < 20 else 15) * max(len(leaders), 3),
        yaxis=charts.rows(leaders["user"], fewest=1),
        shapes=[charts.guide("x", 0)],
    )

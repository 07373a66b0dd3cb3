"""A stretch of a few individuals' traces: played back, or with time as height."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mobviz.core.clock import DAY_S, HOUR_S, Moment, wall_seconds
from mobviz.core.dataset import Dataset
from mobviz.core.tables import Floats, from_seconds, to_seconds
from mobviz.individual.movement import Movement
from mobviz.individual.record import Records
from mobviz.plots import theme
from mobviz.plots.maps import Map
from mobviz.plots.maps.layers import from_world
from mobviz.plots.maps.legend import clock_texts

_FEW_POSITIONS = 400
_MOST_TICKS = 6
_TICKS_S = (60, 300, 900, 1_800, *(HOUR_S * np.array([1, 2, 3, 6, 12, 24, 48, 168])))


def playback_map(
    data: Dataset,
    users: Sequence[str],
    start: Moment | None = None,
    end: Moment | None = None,
    *,
    colors: Sequence[str] | None = None,
    meetings: pd.DataFrame | None = None,
    width_px: int = 700,
) -> Map | None:
    """Paths from `start` until before `end`, with a clock. None if nobody has a position then.

    `meetings` has start, end, lat and lon, and each is ringed.
    """
    moving = _movements(data, users, start, end, colors)
    if not moving:
        return None
    lat, lon, _ = _positions(moving)
    view = Map(
        lat,
        lon,
        coverage=_coverage(lat),
        height_px=440,
        width_px=width_px,
        zone=_zone(moving),
        playback=True,
    )
    _draw(view, moving, meetings)
    return view


def space_time_map(
    data: Dataset,
    users: Sequence[str],
    start: Moment | None = None,
    end: Moment | None = None,
    *,
    colors: Sequence[str] | None = None,
    meetings: pd.DataFrame | None = None,
    width_px: int = 700,
) -> Map | None:
    """As `playback_map`, with time as height: a stay is upright, and lines touch at a meeting."""
    moving = _movements(data, users, start, end, colors)
    if not moving:
        return None
    lat, lon, seconds = _positions(moving)
    period = seconds.min(), seconds.max()
    view = Map(
        lat,
        lon,
        coverage=_coverage(lat),
        height_px=560,
        width_px=width_px,
        zone=_zone(moving),
        playback=True,
        time_as_height=period,
    )
    draw_time_axis(view, *period, several=len(moving) > 1)
    for movement, _ in moving:  # their shadows on the ground
        trace, breaks = movement.trace, np.flatnonzero(movement.is_gap) + 1
        view.path(
            trace.lat,
            trace.lon,
            breaks=breaks,
            is_guide=True,
            color=theme.GREY,
            width_px=1,
            opacity=0.3,
        )
    _draw(view, moving, meetings)
    return view


def _movements(
    data: Dataset,
    users: Sequence[str],
    start: Moment | None,
    end: Moment | None,
    colors: Sequence[str] | None,
) -> list[tuple[Movement, str]]:
    records = Records.of(data)
    return [
        (movement, color)
        for user, color in zip(users, colors or theme.distinct_colors(data, users), strict=True)
        if (movement := records.read([user], start, end).movement)
    ]


def _positions(moving: Sequence[tuple[Movement, str]]) -> Floats:
    return np.hstack([(each.trace.lat, each.trace.lon, each.trace.seconds) for each, _ in moving])


def _coverage(lat: Floats) -> float:
    return 0.98 if len(lat) > _FEW_POSITIONS else 1.0


def _zone(moving: Sequence[tuple[Movement, str]]) -> str:
    return moving[0][0].trace.zone


def _draw(view: Map, moving: Sequence[tuple[Movement, str]], meetings: pd.DataFrame | None) -> None:
    """Of a pair, the first is drawn wider, so that both show where they coincide."""
    count = sum(len(each.trace) for each, _ in moving)
    thin_px = 2 if count < 10 * _FEW_POSITIONS else 1.2
    for number, (movement, color) in enumerate(moving):
        trace, width_px = movement.trace, thin_px * (2.2 if (number, len(moving)) == (0, 2) else 1)
        view.path(
            trace.lat,
            trace.lon,
            color=color,
            breaks=np.flatnonzero(movement.is_gap) + 1,
            seconds=trace.seconds,
            width_px=width_px,
            dot_px=(0.8 + 0.5 * width_px) * (movement.has_fixes and count <= _FEW_POSITIONS),
            opacity=0.8,
            tip=trace.user,
        )
    if len({color for _, color in moving}) == len(moving):
        view.legend({each.trace.user: color for each, color in moving}, "line")
    else:
        view.note("Colours repeat: point at a line for its name.")
    if meetings is not None and view.period:
        _ring(view, meetings, *view.period)
    if not all(each.has_fixes for each, _ in moving):
        view.note("Lines join one visit to the next; they are not routes.")


def _ring(view: Map, meetings: pd.DataFrame, first: float, last: float) -> None:
    """Each ring lies at the middle of the part of its meeting that is shown."""
    since, until = (to_seconds(meetings[edge]) for edge in ("start", "end"))
    is_shown = (until >= first) & (since <= last) & meetings["lat"].notna().to_numpy()
    if not is_shown.any():
        return
    shown = meetings[is_shown]
    start, end = (clock_texts(each[is_shown], view.zone, "%d %b %H:%M") for each in (since, until))
    view.points(
        shown["lat"],
        shown["lon"],
        color=theme.RED,
        radius=8,
        opacity=0,
        outline=theme.RED,
        seconds=np.clip([since, until], first, last).mean(axis=0)[is_shown],
        tips=[f"Meeting\n{a} to {b}" for a, b in zip(start, end, strict=True)],
        properties=shown.drop(columns=["lat", "lon"]),
        name="meetings",
    )
    view.legend({"Meeting": theme.RED}, "ring")


def draw_time_axis(view: Map, first: float, last: float, *, several: bool) -> None:
    """The floor, and two walls behind the paths with a line at each labelled time."""
    (north, south), (west, east) = from_world(view.frame.corners)
    lat, lon = np.array([[south, north, north, south, south], [west, west, east, east, west]])
    ticks, names = _time_ticks(first, last, view.zone)

    def rule(lat: Floats, lon: Floats, seconds: Floats, opacity: float) -> None:
        view.path(
            lat, lon, color=theme.GREY, seconds=seconds, width_px=1, opacity=opacity, is_guide=True
        )

    rule(lat, lon, np.full(5, first), 0.8)
    for corner in range(3):
        rule(lat[[corner, corner]], lon[[corner, corner]], np.array([first, last]), 0.5)
    for tick in ticks:
        rule(lat[:3], lon[:3], np.full(3, tick), 0.3)
    view.points(
        np.full(len(ticks), north),
        np.full(len(ticks), east),
        color=theme.GREY,
        radius=2,
        labels=names,
        seconds=ticks,
        is_guide=True,
    )
    view.note(f"Height is time: a stay is upright{', and lines touch at a meeting' * several}.")


def _time_ticks(first: float, last: float, zone: str) -> tuple[Floats, list[str]]:
    """Round readings of the local clock, and their names."""
    least_s = (last - first) / _MOST_TICKS
    step_s = next((each for each in _TICKS_S if each >= least_s), DAY_S * np.ceil(least_s / DAY_S))
    opens, closes = wall_seconds([first, last], zone)
    wall = pd.to_datetime(np.arange(np.ceil(opens / step_s) * step_s, closes, step_s), unit="s")
    times = wall.tz_localize(zone, ambiguous="NaT", nonexistent="NaT").dropna()
    times = times if len(times) else from_seconds([first], zone)
    pattern = "%d %b %Y" if step_s >= DAY_S else "%d %b %H:%M"
    return to_seconds(times), clock_texts(to_seconds(times), zone, pattern)

"""Maps of a few individuals' traces, which play back and can have time as height."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mobviz.core import phrases
from mobviz.core.clock import DAY_S, HOUR_S, Moment, wall_seconds
from mobviz.core.dataset import Dataset
from mobviz.core.tables import Floats, to_seconds
from mobviz.core.trace import Trace
from mobviz.individual import Portrait
from mobviz.individual.movement import Movement
from mobviz.individual.record import read_record
from mobviz.plots import theme
from mobviz.plots.maps import Density, Discs, Line, Map, draw_places, traces_routes
from mobviz.plots.maps.frame import from_world
from mobviz.plots.maps.places import RING

PERSON, TIME, SPEED = "Individual", "Time", "Speed"
PATHS, PLACES, DENSITY = "Paths", "Places", "Density"

_SPEED_COLORS = ("#4A5BD0", "#A63AA5", "#E4555F", "#F5A623")
_SHADES = 32
_NAMED_PLACES = 5
_FEW_TO_DOT = 1_500
_FEW_TO_CROP = 400
_NOISE_M = 50
_MOST_TICKS = 6
_TICKS_S = (60, 300, 900, 1_800, *(HOUR_S * np.array([1, 2, 3, 6, 12, 24, 48, 168])))
_NO_ROUTES = "Lines join one visit to the next; they are not routes."

Moving = dict[Movement, str]  # and each one's colour


def place_colors(portrait: Portrait, taken: Sequence[str]) -> dict[str, str]:
    """Colours for the main places, apart from those `taken` by people on the same map."""
    free = [color for color in theme.PALETTE if color not in taken]
    return dict(zip(portrait.places["place"][:_NAMED_PLACES], free, strict=False))


def place_names(portrait: Portrait) -> dict[str, str]:
    """id -> name, or else the id, marked where the place is the base at night or on weekdays."""
    ids, measures = portrait.places["place"], portrait.measures
    names = dict(
        zip(ids.tolist(), portrait.places.get("name", ids).fillna(ids).tolist(), strict=True)
    )
    roles = {measures.work.place: " (weekdays)", measures.home.place: " (nights)"}
    return {place: f"{name}{roles.get(place, '')}" for place, name in names.items()}


def trajectory_map(
    portraits: Sequence[Portrait],
    colors: Sequence[str],
    color_by: str = PERSON,
    layers: Collection[str] = (PATHS, PLACES),
    chosen: str | None = None,
    is_upright: bool = False,
) -> Map | None:
    """Paths, density and the first one's places, of which the `chosen` one is singled out.

    If it `is_upright`, time is height. None if nothing has coordinates.
    """
    both = zip(portraits, colors, strict=True)
    moving = {each.movement: color for each, color in both if each.movement}
    if not moving:
        return None
    view = _framed(moving, [_journeys(each) for each in moving], 0.95, is_upright)
    if DENSITY in layers:
        lat, lon, dwell_s = np.hstack([(at.trace.lat, at.trace.lon, at.dwell_s) for at in moving])
        view.add(Density(lat, lon, theme.DENSITY_COLORS, weights=dwell_s / HOUR_S, name="hours"))
        view.ramp("Time spent", theme.DENSITY_COLORS, "little", "most in view (log scale)")
    if PATHS in layers:
        _draw_paths(view, moving, color_by)
    if PLACES in layers:
        _draw_places(view, portraits[0], place_colors(portraits[0], colors), chosen)
    return view


def stretch_map(
    data: Dataset,
    users: Sequence[str],
    start: Moment | None = None,
    end: Moment | None = None,
    *,
    colors: Sequence[str] | None = None,
    meetings: pd.DataFrame | None = None,
    is_upright: bool = False,
    width_px: int = 700,
) -> Map | None:
    """Paths from `start` until before `end`. None if nobody has a position then.

    `meetings` has start, end, lat and lon, and each is ringed. If it `is_upright`, time is height.
    """
    both = zip(users, colors or theme.distinct_colors(data, users), strict=True)
    moving = {
        own: color
        for user, color in both
        if (own := read_record(data, [user], start, end).movement)
    }
    if not moving:
        return None
    view = _framed(moving, [each.trace for each in moving], 0.98, is_upright, width_px)
    for each in moving if is_upright else ():  # their shadows on the ground
        view.add(_guide(each.trace.lat, each.trace.lon, 0.3, is_gap=each.is_gap))
    count = sum(len(each.trace) for each in moving)
    for number, (each, color) in enumerate(moving.items()):
        # Of a pair, the first is drawn wider, so that both show where they coincide.
        width = (2 if count < 4_000 else 1.2) * (2.2 if (number, len(moving)) == (0, 2) else 1)
        dot_px = (0.8 + 0.5 * width) * (each.has_fixes and count <= _FEW_TO_CROP)
        view.add(_path(each, color, width_px=width, dot_px=dot_px, opacity=0.8))
    if len(set(moving.values())) == len(moving):
        view.legend({each.trace.user: color for each, color in moving.items()}, "line")
    else:
        view.note("Point at a line for its name.")
    if meetings is not None and view.period:
        _draw_meetings(view, meetings, *view.period)
    if not all(each.has_fixes for each in moving):
        view.note(_NO_ROUTES)
    return view


def _framed(
    moving: Moving, framed: Sequence[Trace], coverage: float, is_upright: bool, width_px: int = 700
) -> Map:
    lat, lon = np.hstack([(each.lat, each.lon) for each in framed])
    ends = np.hstack([each.trace.seconds[[0, -1]] for each in moving])
    view = Map(
        lat,
        lon,
        coverage=coverage if len(lat) > _FEW_TO_CROP else 1.0,
        height_px=550 if is_upright else 440,
        width_px=width_px,
        zone=framed[0].zone,
        time_as_height=(ends.min(), ends.max()) if is_upright else None,
    )
    if is_upright:
        _draw_time_axis(view, ends.min(), ends.max())
        meeting = ", and lines touch at a meeting" * (len(moving) > 1)
        view.note(f"Height is time: a stay is upright{meeting}.")
    return view


def _journeys(movement: Movement) -> Trace:
    """The positions to frame: those on the way, not the many at rest."""
    moved = np.append(True, movement.steps_m > _NOISE_M)
    return movement.trace.take(moved if moved.sum() > 2 else slice(None))


def _path(movement: Movement, colors: str | Sequence[str], **look: Any) -> Line:
    trace = movement.trace
    look |= {"is_gap": movement.is_gap, "seconds": trace.seconds, "tip": trace.user}
    return Line(trace.lat, trace.lon, colors, is_played=True, name="path", **look)


def _guide(lat: Floats, lon: Floats, opacity: float, **more: Any) -> Line:
    return Line(lat, lon, theme.GREY, width_px=1, opacity=opacity, is_guide=True, **more)


def _draw_paths(view: Map, moving: Moving, color_by: str) -> None:
    """The more steps there are, the fainter each is drawn. The first individual lies on top."""
    if color_by == PERSON:
        view.legend({each.trace.user: color for each, color in moving.items()}, "line")
        colorings: list[Any] = [(color, 0) for color in moving.values()]
    else:
        ramp, levels = (_by_time if color_by == TIME else _by_speed)(view, list(moving))
        shades = [np.rint(np.clip(each, 0, 1) * (_SHADES - 1)).astype(int) for each in levels]
        colorings = [(theme.shades(ramp, _SHADES), each) for each in shades]
    steps = sum(int((each.travelled_m > _NOISE_M).sum()) for each in moving)
    for each, (colors, shade) in reversed(list(zip(moving, colorings, strict=True))):
        intervals_s = np.diff(each.trace.seconds)[each.travelled_m > _NOISE_M]
        is_traced = each.has_fixes and traces_routes(intervals_s)
        is_dotted = each.has_fixes and (len(each.trace) <= _FEW_TO_DOT or not is_traced)
        width_px = 1 if steps > 5_000 else 2.2 if is_traced else 1.3
        opacity = float(np.clip((25 if is_traced else 8) / np.sqrt(steps + 1), 0.15, 0.8))
        look = {"width_px": width_px, "dot_px": 2 * is_dotted, "opacity": opacity}
        view.add(_path(each, colors, shade=shade, **look))
    if not all(each.has_fixes for each in moving):
        view.note(_NO_ROUTES)


def _by_time(view: Map, movements: Sequence[Movement]) -> tuple[Sequence[str], list[Floats]]:
    seconds = [each.trace.seconds for each in movements]
    first, last = min(each[0] for each in seconds), max(each[-1] for each in seconds)
    pattern = "%d %b %Y" if last - first > 3 * DAY_S else "%d %b %Y %H:%M"
    view.ramp("Time", theme.ORDERED_COLORS, *view.clock([first, last], pattern))
    return theme.ORDERED_COLORS, [(each - first) / max(last - first, 1) for each in seconds]


def _by_speed(view: Map, movements: Sequence[Movement]) -> tuple[Sequence[str], list[Floats]]:
    """The scale ends near the fastest travel, so that one wild fix does not flatten it."""
    speeds = [3.6 * at.steps_m / np.maximum(np.diff(at.trace.seconds), 1e-3) for at in movements]
    under_way = np.hstack(speeds)[np.hstack([each.travelled_m for each in movements]) > 0]
    top = float(f"{np.quantile(under_way, 0.97):.2g}") if len(under_way) else 1.0
    view.ramp("Speed between fixes", _SPEED_COLORS, "0", f"{top:g} km/h or more")
    return _SPEED_COLORS, [np.append(0, each / top) for each in speeds]


def _draw_places(view: Map, portrait: Portrait, named: dict[str, str], chosen: str | None) -> None:
    places = portrait.places.dropna(subset=["lat", "lon"]).assign(user=portrait.user)
    if places.empty:
        return
    ids, names = places["place"].tolist(), place_names(portrait)
    labelled = {*named, chosen, portrait.measures.home.place, portrait.measures.work.place}
    tips = [
        f"{names[place]}\n{phrases.count(visits, 'visit')}, {hours:,.1f} h"
        for place, visits, hours in zip(ids, places["visits"], places["hours"], strict=True)
    ]
    sizes = places["hours" if places["hours"].any() else "visits"].to_numpy(float)
    colors = [named.get(place, theme.GREY) for place in ids]
    labels = [names[place] * (place in labelled) for place in ids]
    draw_places(view, places, sizes, colors, tips, labels, [chosen])
    view.legend({f"Places of {portrait.user}, sized by time spent": theme.GREY})


def _draw_meetings(view: Map, meetings: pd.DataFrame, first: float, last: float) -> None:
    """Each ring lies at the middle of the part of its meeting that is shown."""
    spans = np.array([to_seconds(meetings[edge]) for edge in ("start", "end")])
    is_shown = (spans[1] >= first) & (spans[0] <= last) & meetings["lat"].notna().to_numpy()
    if not is_shown.any():
        return
    shown, spans = meetings[is_shown], spans[:, is_shown]
    start, end = (view.clock(each, "%d %b %H:%M") for each in spans)
    rings = Discs(
        shown["lat"],
        shown["lon"],
        radius=8,
        seconds=spans.clip(first, last).mean(axis=0),
        tip=[f"Meeting\n{a} to {b}" for a, b in zip(start, end, strict=True)],
        properties=shown.drop(columns=["lat", "lon"]),
        name="meetings",
        **RING,
    )
    view.add(rings)
    view.legend({"Meeting": theme.RED}, "ring")


def _draw_time_axis(view: Map, first: float, last: float) -> None:
    """The floor, and two walls behind the paths with a line at each labelled time."""
    (north, south), (west, east) = from_world(view.frame.corners)
    lat, lon = np.array([[south, north, north, south, south], [west, west, east, east, west]])
    ticks, pattern = _time_ticks(first, last, view.zone)
    view.add(_guide(lat, lon, 0.8, seconds=np.full(5, first)))
    posts = {"seconds": [first, last] * 3, "is_gap": np.arange(5) % 2}
    view.add(_guide(lat[:3].repeat(2), lon[:3].repeat(2), 0.5, **posts))
    lat, lon = np.tile([lat[:3], lon[:3]], len(ticks))
    view.add(_guide(lat, lon, 0.3, seconds=ticks.repeat(3), is_gap=np.arange(1, len(lat)) % 3 == 0))
    marks: dict[str, Any] = {"radius": 2, "label": view.clock(ticks, pattern), "seconds": ticks}
    view.add(Discs(lat[2::3], lon[2::3], theme.GREY, is_guide=True, **marks))


def _time_ticks(first: float, last: float, zone: str) -> tuple[Floats, str]:
    """Round readings of the local clock, and the pattern that suits them."""
    least_s = (last - first) / _MOST_TICKS
    step_s = next((each for each in _TICKS_S if each >= least_s), DAY_S * np.ceil(least_s / DAY_S))
    opens, closes = wall_seconds([first, last], zone)
    wall = pd.to_datetime(np.arange(np.ceil(opens / step_s) * step_s, closes, step_s), unit="s")
    times = wall.tz_localize(zone, ambiguous="NaT", nonexistent="NaT").dropna()
    pattern = "%d %b %Y" if step_s >= DAY_S else "%d %b %H:%M"
    return to_seconds(times) if len(times) else np.array([first]), pattern

"""The map of one or a few people: their paths, their density and the first one's places."""

from collections.abc import Collection, Sequence

import numpy as np

from mobviz.core import phrases
from mobviz.core.clock import DAY_S, HOUR_S
from mobviz.core.tables import Floats
from mobviz.individual import Portrait
from mobviz.individual.movement import Movement
from mobviz.plots import theme
from mobviz.plots.maps import Map, traces_routes
from mobviz.plots.maps.legend import clock_texts
from mobviz.plots.trace_maps import draw_time_axis

PERSON, TIME, SPEED = "Individual", "Time", "Speed"
PATHS, PLACES, DENSITY = "Paths", "Places", "Density"
HEIGHT_PX = 440

_SPEED_COLORS = ("#4A5BD0", "#A63AA5", "#E4555F", "#F5A623")
_SHADES = 32
_NAMED_PLACES = 5
_FEW_POSITIONS = 1_500
_FEW_PLACES = 200
_FEW_TO_CROP = 300
_NOISE_M = 50


def place_colors(portrait: Portrait, taken: Sequence[str]) -> dict[str, str]:
    """Colours for the main places, apart from those `taken` by people on the same map."""
    free = [color for color in theme.PALETTE if color not in taken]
    return dict(zip(portrait.places["place"][:_NAMED_PLACES], free, strict=False))


def place_names(portrait: Portrait) -> dict[str, str]:
    """id -> name, or else the id, marked where the place is the base at night or on weekdays."""
    places, measures = portrait.places, portrait.measures
    names = places.get("name", places["place"]).fillna(places["place"])
    roles = {measures.work.place: " (weekdays)", measures.home.place: " (nights)"}
    return {
        place: f"{name}{roles.get(place, '')}"
        for place, name in zip(places["place"], names, strict=True)
    }


def trajectory_map(
    portraits: Sequence[Portrait],
    colors: Sequence[str],
    color_by: str = PERSON,
    layers: Collection[str] = (PATHS, PLACES),
    chosen: str | None = None,
    time_as_height: bool = False,
) -> Map | None:
    """None if nothing has coordinates. `chosen` is a place to single out."""
    moving = [
        (each.movement, color)
        for each, color in zip(portraits, colors, strict=True)
        if each.movement
    ]
    if not moving:
        return None
    movements = [movement for movement, _ in moving]
    lat, lon = np.hstack([_journeys(movement) for movement in movements])
    seconds = np.concatenate([each.trace.seconds[[0, -1]] for each in movements])
    period = seconds.min(), seconds.max()
    view = Map(
        lat,
        lon,
        coverage=0.95 if len(lat) > _FEW_TO_CROP else 1.0,
        height_px=HEIGHT_PX + 100 * time_as_height,
        width_px=700,
        zone=portraits[0].zone,
        playback=True,
        time_as_height=period if time_as_height else None,
    )
    if time_as_height:
        draw_time_axis(view, *period, several=len(moving) > 1)
    if DENSITY in layers:
        _draw_density(view, movements)
    if PATHS in layers:
        _draw_paths(view, moving, color_by)
    if PLACES in layers:
        _draw_places(view, portraits[0], place_colors(portraits[0], colors), chosen)
    return view


def _journeys(movement: Movement) -> Floats:
    """The positions to frame: those on the way, not the many at rest."""
    moved = np.append(True, movement.steps_m > _NOISE_M)
    trace = movement.trace.take(moved if moved.sum() > 2 else slice(None))
    return np.array([trace.lat, trace.lon])


def _draw_density(view: Map, movements: Sequence[Movement]) -> None:
    rows = [(each.trace.lat, each.trace.lon, each.dwell_s / HOUR_S) for each in movements]
    lat, lon, hours = np.hstack(rows)
    view.density(lat, lon, hours, colors=theme.DENSITY_COLORS, name="hours")
    view.ramp("Time spent", theme.DENSITY_COLORS, "little", "most in view (log scale)")


def _draw_paths(view: Map, moving: Sequence[tuple[Movement, str]], color_by: str) -> None:
    movements = [movement for movement, _ in moving]
    if color_by == PERSON:
        view.legend({movement.trace.user: color for movement, color in moving}, "line")
        styles = [([color], np.zeros(len(each.trace), dtype=int)) for each, color in moving]
    else:
        ramp, levels = (_by_time if color_by == TIME else _by_speed)(view, movements)
        shades = theme.shades(ramp, _SHADES)
        styles = [(shades, np.rint(np.clip(each, 0, 1) * (_SHADES - 1))) for each in levels]
    steps = sum(int((each.travelled_m > _NOISE_M).sum()) for each in movements)
    for movement, (palette, shade) in reversed(list(zip(movements, styles, strict=True))):
        trace = movement.trace
        intervals_s = np.diff(trace.seconds)[movement.travelled_m > _NOISE_M]
        is_traced = movement.has_fixes and traces_routes(intervals_s)
        is_small = len(trace) <= _FEW_POSITIONS
        view.path(
            trace.lat,
            trace.lon,
            color=palette,
            shade=shade.astype(int),
            breaks=np.flatnonzero(movement.is_gap) + 1,
            seconds=trace.seconds,
            width_px=1 if steps > 5_000 else 2.2 if is_traced else 1.3,
            dot_px=2 if movement.has_fixes and (is_small or not is_traced) else 0,
            opacity=np.clip((25 if is_traced else 8) / np.sqrt(steps + 1), 0.15, 0.8),
            tip=trace.user,
        )
    if not all(each.has_fixes for each in movements):
        view.note("Lines join one visit to the next; they are not routes.")


def _by_time(view: Map, movements: Sequence[Movement]) -> tuple[Sequence[str], list[Floats]]:
    seconds = [each.trace.seconds for each in movements]
    first, last = min(each[0] for each in seconds), max(each[-1] for each in seconds)
    pattern = "%d %b %Y" if last - first > 3 * DAY_S else "%d %b %Y %H:%M"
    view.ramp("Time", theme.ORDERED_COLORS, *clock_texts([first, last], view.zone, pattern))
    return theme.ORDERED_COLORS, [(each - first) / max(last - first, 1) for each in seconds]


def _by_speed(view: Map, movements: Sequence[Movement]) -> tuple[Sequence[str], list[Floats]]:
    """The scale ends near the fastest travel, so that one wild fix does not flatten it."""
    speeds = [
        np.append(0, 3.6 * each.steps_m / np.maximum(np.diff(each.trace.seconds), 1e-3))
        for each in movements
    ]
    under_way = np.concatenate(
        [each[1:][path.travelled_m > 0] for each, path in zip(speeds, movements, strict=True)]
    )
    top = float(f"{np.quantile(under_way, 0.97):.2g}") if len(under_way) else 1.0
    view.ramp("Speed between fixes", _SPEED_COLORS, "0", f"{top:g} km/h or more")
    return _SPEED_COLORS, [each / top for each in speeds]


def _draw_places(view: Map, portrait: Portrait, named: dict[str, str], chosen: str | None) -> None:
    places = portrait.places.dropna(subset=["lat", "lon"])
    if places.empty:
        return
    # Named places lie above the rest, and among them the small above the large, so that none hides.
    places = places.iloc[np.argsort(places["place"].isin([*named, chosen]), kind="stable")]
    is_chosen = places["place"] == chosen
    ids, names = places["place"].tolist(), place_names(portrait)
    weight = places["hours" if places["hours"].any() else "visits"]
    smallest, largest = np.clip(np.array([25, 130]) / np.sqrt(len(places)), 1, [3.5, 17])
    radius = smallest + largest * np.sqrt(weight / weight.max())
    labelled = {*named, chosen, portrait.measures.home.place, portrait.measures.work.place}
    view.points(
        places["lat"],
        places["lon"],
        color=[named.get(place, theme.GREY) for place in ids],
        radius=radius,
        opacity=0.85 if len(places) <= _FEW_PLACES else 0.65,
        outline="#ffffff" if len(places) <= _FEW_PLACES else None,
        tips=[
            f"{names[place]}\n{phrases.count(visits, 'visit')}, {hours:,.1f} h"
            for place, visits, hours in zip(ids, places["visits"], places["hours"], strict=True)
        ],
        labels=[names[place] * (place in labelled) for place in ids],
        ids=ids,
        properties=places.drop(columns=["lat", "lon"]).assign(user=portrait.user),
        name="places",
    )
    if is_chosen.any():
        ring = places[is_chosen]
        view.points(
            ring["lat"],
            ring["lon"],
            color=theme.RED,
            radius=radius[is_chosen] + 4,
            opacity=0,
            outline=theme.RED,
            name="chosen place",
        )
    view.legend({f"Places of {portrait.user}, sized by time spent": theme.GREY})

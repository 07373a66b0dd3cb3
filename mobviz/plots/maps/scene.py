"""What the dashboard's script needs to show a map: its Deck, its legend and its clock."""

import hashlib
from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pydeck
from pydeck.bindings.json_tools import serialize

from mobviz.core.clock import wall_seconds
from mobviz.core.tables import Floats
from mobviz.plots.maps.deck import MOST_POSITIONS, deck_layers, labels, tilt
from mobviz.plots.maps.layers import Layer, Line, from_world, thinned, thinning_remark, to_world
from mobviz.plots.maps.legend import counts_from_start, legend_html, with_remarks
from mobviz.plots.maps.view import Map

MOST_BYTES = 1_800_000  # with the rest of the scene, a map stays under 2 MB

_STILL_PX = 6
_STEPS_PER_SECOND = 6  # of a typical move, at the opening speed
_SHORTEST_PLAY_S = 20
_scenes: WeakKeyDictionary[Map, tuple[tuple[int, int], dict[str, Any]]] = WeakKeyDictionary()


def scene(view: Map) -> dict[str, Any]:
    """JSON values, worked out once for a map unless it gains a layer or a legend entry."""
    size = len(view.layers), len(view.key)
    if view not in _scenes or _scenes[view][0] != size:
        _scenes[view] = size, _describe(view)
    return _scenes[view][1]


def _describe(view: Map) -> dict[str, Any]:
    frame, budget = view.frame, MOST_POSITIONS
    epoch = round(view.period[0]) if view.period else 0
    # A map across the antimeridian is drawn on the far side of the globe, and so are its tiles.
    is_across = any(np.abs(each.lon).max() > 180 for each in view.layers)
    turn = 180 * int(np.sign(frame.corners[:, 0].mean() - 0.5)) * is_across
    while True:
        drawn = thinned(view.layers, budget, frame.pixel)
        deck = pydeck.Deck(deck_layers(drawn, frame, epoch, turn), map_provider=None)
        text = serialize(deck, compact=True)
        if len(text) <= MOST_BYTES or budget < 100:
            break
        budget = int(0.95 * min(budget, sum(map(len, drawn))) * MOST_BYTES / len(text))
    key = with_remarks(view.key, frame.remark, thinning_remark(view.layers, drawn))
    reach = [
        to_world(np.array([at.lat.min(), at.lat.max()]), np.array([at.lon.min(), at.lon.max()]))
        for at in view.layers
    ]
    played = [each for each in drawn if isinstance(each, Line) and each.is_played]
    return {
        "deck": text,
        "digest": hashlib.blake2b(f"{epoch}{turn}{text}".encode(), digest_size=8).hexdigest(),
        "height": view.height_px,
        "bulk": _bounds(frame.outline, turn),
        "everything": _bounds(np.vstack([frame.outline, frame.corners, *reach]), turn),
        "turn": turn,
        "labels": labels(deck.layers),
        "tilt": tilt(frame),
        "legend": legend_html(key),
        "clock": {
            "epoch": epoch,
            "offsets": _offsets(drawn, epoch, view.zone),
            "isRelative": counts_from_start(epoch, view.zone),
        },
        "playback": _playback(played, epoch, frame.pixel),
    }


def _bounds(world: Floats, turn: int) -> list[list[float]]:
    lat, lon = from_world(world - [turn / 360, 0])
    return np.array([[lon.min(), lat.min()], [lon.max(), lat.max()]]).tolist()


def _offsets(layers: Sequence[Layer], epoch: float, zone: str) -> list[list[float]]:
    """[since, seconds ahead of UTC] for the local clock."""
    timed = [each.seconds for each in layers if each.seconds is not None]
    if not timed:
        return []
    seconds = np.unique(np.concatenate(timed).round())
    offset = wall_seconds(seconds, zone) - seconds
    changes = np.diff(offset, prepend=np.inf) != 0
    return np.column_stack([seconds - epoch, offset])[changes].tolist()


def _playback(lines: Sequence[Line], epoch: float, pixel: float) -> dict[str, Any] | None:
    """The period, a fitting speed, and the stops: [since, until] in which nobody moves."""
    times, moves = [], []
    for line in lines:
        assert line.seconds is not None
        times.append(seconds := np.rint(line.seconds - epoch))
        ends = 1 + np.flatnonzero(np.hypot(*np.diff(line.world, axis=0).T) > _STILL_PX * pixel)
        moves.append([seconds[ends - ~line.lifted[ends]], seconds[ends]])
    if not any(map(np.ptp, times)):
        return None
    first, last = min(map(np.min, times)), max(map(np.max, times))
    start, end = np.hstack(moves)
    speed, order = (last - first) / _SHORTEST_PLAY_S, np.argsort(start)
    if (end > start).any():
        speed = min(speed, _STEPS_PER_SECOND * np.median((end - start)[end > start]))
    since, until = (
        np.append(first, np.maximum.accumulate(end[order])),
        np.append(start[order], last),
    )
    stops = np.column_stack([since, until])[(until > since) & (len(start) > 0)]
    return {"first": first, "last": last, "speed": speed, "stops": stops.astype(int).tolist()}

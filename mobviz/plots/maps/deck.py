"""A map for pydeck: a Deck for a notebook, and a scene for the dashboard's script."""

import hashlib
import json
import os
import re
from collections.abc import Sequence
from html import escape
from urllib.parse import quote
from weakref import WeakKeyDictionary

import numpy as np
import orjson
import pydeck
from cachetools import cached
from pydeck.bindings.json_tools import default_serialize
from pydeck.types import String

from mobviz.core.clock import wall_seconds
from mobviz.core.tables import Floats
from mobviz.plots import theme
from mobviz.plots.charts import Part
from mobviz.plots.maps.areas import Hexagons
from mobviz.plots.maps.frame import ALTITUDE, BEARING, PITCH, WORLD_PX, Frame, from_world, world_m
from mobviz.plots.maps.layer import Layer
from mobviz.plots.maps.lines import Line
from mobviz.plots.maps.points import labelled
from mobviz.plots.maps.view import MOST_POSITIONS, Entry, Map

MOST_BYTES = 1_900_000  # with the rest of the scene, a map stays under 2 MB

_STILL_PX = 6
_STEPS_PER_SECOND = 6  # of a typical move, at the opening speed
_SHORTEST_PLAY_S = 20
# pydeck's page reads "@@" as code, "</" as the end of its script and "$" as a pattern.
_ACTIVE = re.compile(r"[@<$]")
_OPENSTREETMAP = {
    "url": "https://tile.openstreetmap.org/{z}/{x}/{y}.png",
    "credit": "© OpenStreetMap contributors",
    "link": "https://www.openstreetmap.org/copyright",
}
_SWATCHES = {
    "dot": "width:10px;height:10px;background:{}",
    "line": "width:16px;height:3px;background:{}",
    "ring": "width:10px;height:10px;border:1.5px solid {}",
    "ramp": "width:84px;height:8px;background:linear-gradient(to right,{})",
}


def tile_source() -> dict[str, str]:
    """The base map's url, credit and perhaps link."""
    if url := os.environ.get("MOBVIZ_TILE_URL"):
        return {"url": url, "credit": os.environ.get("MOBVIZ_TILE_CREDIT", "")}
    return _OPENSTREETMAP


def to_deck(view: Map) -> pydeck.Deck:
    """For a notebook, with base map, labels, legend and tooltips."""
    frame = view.frame
    drawn, key = view.drawn(frame.pixel)
    drawn = [each for each in drawn if not isinstance(each, Hexagons) or each.shows_at(frame.pixel)]
    names = pydeck.Layer(
        "TextLayer",
        _labels(drawn, frame),
        id="labels",
        get_position="at",
        get_text="label",
        get_size=13,
        get_pixel_offset="[radius + 4, 0]",
        get_text_anchor=String("start"),
        character_set=String("auto"),
        font_family=String("sans-serif"),
        background=True,
    )
    layers = [*_layers(drawn, frame), names]
    for row in (row for layer in layers for row in layer.data):
        row.setdefault("tip", "")
        for name in row.keys() & {"tip", "label", "id"}:
            row[name] = _ACTIVE.sub("\\g<0>\u2060", row[name])
    lat, lon = from_world(frame.middle)
    zoom = -np.log2(WORLD_PX * frame.pixel) - (0.9 if frame.top else 0.2)
    return pydeck.Deck(
        layers,
        initial_view_state=pydeck.ViewState(float(lon), float(lat), float(zoom), **_tilt(frame)),
        # MapLibre's camera cannot look at a point above the ground.
        map_provider=None if frame.top else "maplibre",
        map_style=None if frame.top else _raster_style(),
        height=view.height_px,
        tooltip={"text": "{tip}"},
        description=f'<div style="background:#fffd;padding:4px 8px">{_legend(key)}</div>',
    )


@cached(WeakKeyDictionary(), key=lambda view: view)
def scene(view: Map) -> Part:
    """For the dashboard, as JSON values: pydeck's layers, legend and clock. Worked out once."""
    frame, budget = view.frame, MOST_POSITIONS
    epoch = round(view.period[0]) if view.period else 0
    # A map across the antimeridian is drawn on the far side of the globe, and so are its tiles.
    is_across = any(np.abs(each.lon).max() > 180 for each in view.layers)
    turn = 180 * int(np.sign(frame.middle[0] - 0.5)) * is_across
    while True:
        drawn, key = view.drawn(frame.pixel, budget)
        deck = {"layers": _layers(drawn, frame, epoch, turn)}
        text = orjson.dumps(deck, default_serialize, orjson.OPT_SERIALIZE_NUMPY).decode()
        if (size := len(json.dumps(text))) <= MOST_BYTES or budget < 100:
            break
        budget = int(0.95 * min(budget, sum(map(len, drawn))) * MOST_BYTES / size)
    played = [each for each in drawn if isinstance(each, Line) and each.is_played]
    everything = [frame.outline, frame.corners, *(each.world for each in view.layers)]
    return {
        "deck": text,
        "digest": hashlib.sha1(f"{epoch}{turn}{text}".encode()).hexdigest(),
        "height": view.height_px,
        "bulk": _bounds([frame.outline], turn),
        "everything": _bounds(everything, turn),
        "turn": turn,
        "labels": _labels(drawn, frame, turn),
        "tilt": _tilt(frame),
        "legend": _legend(key),
        "clock": {
            "epoch": epoch,
            "offsets": _offsets(drawn, epoch, view.zone),
            "isRelative": view.is_relative(epoch),
        },
        "playback": _playback(played, epoch, frame.pixel),
    }


def _layers(
    layers: Sequence[Layer], frame: Frame, epoch: float = 0, turn: int = 0
) -> list[pydeck.Layer]:
    """Ids are stable, so that deck.gl keeps what it has set up."""
    return [
        pydeck.Layer(kind, rows, id=f"{kind}-{number}", **settings)
        for number, layer in enumerate(layers)
        for kind, rows, settings in layer.to_deck(_positions(layer, frame, turn), frame, epoch)
    ]


def _positions(layer: Layer, frame: Frame, turn: int) -> Floats:
    """Longitudes counted from `turn`, latitudes, and any heights in metres."""
    decimals = 5 if frame.pixel > 1e-7 and not layer.is_area else 6
    at = np.column_stack([layer.lon - turn, layer.lat]).round(decimals)
    if not frame.top:
        return at
    heights_m = frame.raised(at, layer.seconds)[:, 2] * world_m(layer.lat)
    return np.column_stack([at, heights_m.round(1)])


def _labels(layers: Sequence[Layer], frame: Frame, turn: int = 0) -> list[Part]:
    return [
        {"at": _positions(disc, frame, turn)[0].tolist(), "label": text, "radius": radius}
        for disc, text, radius in labelled(layers)
    ]


def _bounds(worlds: Sequence[Floats], turn: int) -> list[list[float]]:
    x, y = np.vstack(worlds).T
    lat, lon = from_world(np.array([[x.min(), y.max()], [x.max(), y.min()]]))
    return np.column_stack([lon - turn, lat]).tolist()


def _tilt(frame: Frame) -> Part:
    """The camera's angles, and the point it turns about."""
    if not frame.top:
        return {"pitch": 0, "bearing": 0}
    middle_m = float(0.5 * frame.top * world_m(from_world(frame.middle)[0]))
    return {"pitch": PITCH, "bearing": BEARING, "altitude": ALTITUDE, "position": [0, 0, middle_m]}


def _legend(key: Sequence[Entry]) -> str:
    """HTML that is styled inline, since a notebook has none of the dashboard's styles."""
    parts = []
    for mark, text, colors, ends in key:
        look = _SWATCHES.get(mark, "").format(",".join(theme.faded(each, 1) for each in colors))
        swatch = (
            f'<i style="display:inline-block;vertical-align:middle;border-radius:5px;{look}"></i>'
        )
        text, low, high = map(escape, [text, *ends])
        if mark == "note":
            parts.append(f'<span style="opacity:.7">{text}</span>')
        elif mark == "ramp":
            parts.append(f'{text}: <span style="white-space:nowrap">{low} {swatch} {high}</span>')
        else:
            parts.append(f'<span style="display:inline-block">{swatch}&ensp;{text}</span>')
    return " ".join(f'<span style="margin-right:10px">{part}</span>' for part in parts)


def _offsets(layers: Sequence[Layer], epoch: float, zone: str) -> list[list[float]]:
    """[since, seconds ahead of UTC] for the local clock."""
    timed = [each.seconds for each in layers if each.seconds is not None]
    if not timed:
        return []
    seconds = np.unique(np.concatenate(timed).round())
    offset = wall_seconds(seconds, zone) - seconds
    changes = np.diff(offset, prepend=np.inf) != 0
    return np.column_stack([seconds - epoch, offset])[changes].tolist()


def _playback(lines: Sequence[Line], epoch: float, pixel: float) -> Part | None:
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
    since = np.append(first, np.maximum.accumulate(end[order]))
    until = np.append(start[order], last)
    stops = np.column_stack([since, until])[(until > since) & (len(start) > 0)]
    return {"first": first, "last": last, "speed": speed, "stops": stops.astype(int).tolist()}


def _raster_style() -> str:
    tiles = tile_source()
    source = {"type": "raster", "tiles": [tiles["url"]], "tileSize": 256, "maxzoom": 19}
    muted = {"raster-saturation": -0.8, "raster-opacity": 0.55}
    style = {
        "version": 8,
        "sources": {"base": source | {"attribution": escape(tiles["credit"])}},
        "layers": [{"id": "base", "type": "raster", "source": "base", "paint": muted}],
    }
    return f"data:application/json,{quote(json.dumps(style))}"

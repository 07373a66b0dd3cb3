"""Layers as GeoJSON (RFC 7946)."""

import json
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from mobviz.core.geodesy import longitude_near
from mobviz.core.tables import Floats
from mobviz.plots.maps.layers import Density, Discs, Hexagons, Layer, Line, Polygons, from_world

_DECIMALS = 6  # a tenth of a metre

Feature = dict[str, Any]


def feature_collection(layers: Sequence[Layer]) -> bytes:
    """Each feature's `layer` property names its layer."""
    features = (
        json.dumps(feature, separators=(",", ":"), allow_nan=False)
        for layer in layers
        if not layer.is_guide
        for feature in _features(layer)
    )
    return b'{"type":"FeatureCollection","features":[\n%s\n]}\n' % ",\n".join(features).encode()


def _features(layer: Layer) -> Iterator[Feature]:
    if isinstance(layer, Hexagons):
        return _cells(layer)
    if isinstance(layer, Polygons):
        return _region(layer)
    return _lines(layer) if isinstance(layer, Line) else _points(layer)


def _cells(cells: Hexagons) -> Iterator[Feature]:
    """A ring is never cut, so one on the antimeridian reaches a little beyond it."""
    lat, lon = from_world(cells.corners)
    lon += (longitude_near(cells.lon) - cells.lon)[:, None]
    rings = np.stack([lon, lat], axis=-1).round(_DECIMALS).tolist()
    for ring, count in zip(rings, cells.counts.tolist(), strict=True):
        yield _feature("Polygon", [ring], {"layer": cells.name, "count": count})


def _region(region: Polygons) -> Iterator[Feature]:
    """As with hexagons, a part on the antimeridian is not cut."""
    at, turns = np.column_stack([region.lon, region.lat]), longitude_near(region.lon) - region.lon
    parts = [
        [np.add(at[ring], [turns[part[0].start], 0]).round(_DECIMALS).tolist() for ring in part]
        for part in region.rings
    ]
    named = {"name": region.tip} if region.tip else {}
    given = json.loads(pd.Series(region.properties, dtype=object).to_json(date_format="iso"))
    properties = {"layer": region.name, "color": region.color, **named, **given}
    yield _feature("MultiPolygon", parts, properties)


def _points(layer: Discs | Density) -> Iterator[Feature]:
    if isinstance(layer, Discs):
        marks = layer.marks.rename(columns={"tip": "name", "radius": "radius_m"})
        rows = marks.filter(["name", "color", *["radius_m"] * layer.in_metres])
        if layer.properties is not None:
            rows = rows.drop(columns="name", errors="ignore").assign(
                **{str(name): column.array for name, column in layer.properties.items()}
            )
    else:
        rows = pd.DataFrame({"weight": layer.weights})
    records = json.loads(rows.assign(layer=layer.name).to_json(orient="records", date_format="iso"))
    for position, properties in zip(_positions(layer).tolist(), records, strict=True):
        yield _feature("Point", position, properties)


def _lines(line: Line) -> Iterator[Feature]:
    """A feature for each unbroken stretch, with `times` in UTC for its positions."""
    positions = _positions(line)
    for first, stop in pairwise([*np.flatnonzero(line.lifted), len(line)]):
        properties: dict[str, Any] = {"layer": line.name}
        if tip := line.tips[line.shade[first] % len(line.tips)]:
            properties["name"] = tip
        if len(line.colors) == len(line.tips):
            properties["color"] = line.colors[line.shade[first]]
        if line.seconds is not None:
            times = _utc(line.seconds[first:stop])
            properties |= {"start": times[0], "end": times[-1], "times": times}
        parts = _cut_at_antimeridian(positions[first:stop])
        if stop - first == 1:
            yield _feature("Point", parts[0][0], properties)
        elif len(parts) == 1:
            yield _feature("LineString", parts[0], properties)
        else:
            yield _feature("MultiLineString", parts, properties)


def _cut_at_antimeridian(positions: Floats) -> list[list[list[float]]]:
    crossings = np.flatnonzero(np.abs(np.diff(positions[:, 0])) > 180) + 1
    parts = [part.tolist() for part in np.split(positions, crossings)]
    for before, after in pairwise(parts):
        (lon_a, lat_a), (lon_b, lat_b) = before[-1], after[0]
        edge = 180.0 if lon_a > 0 else -180.0
        share = (edge - lon_a) / (lon_b + 2 * edge - lon_a or 1)
        lat = round(lat_a + share * (lat_b - lat_a), _DECIMALS)
        before.append([edge, lat])
        after.insert(0, [-edge, lat])
    return parts


def _positions(layer: Layer) -> Floats:
    return np.column_stack([longitude_near(layer.lon), layer.lat]).round(_DECIMALS)


def _utc(seconds: Floats) -> list[str]:
    stamps = np.rint(1_000 * seconds).astype("datetime64[ms]")
    return np.datetime_as_string(stamps, "ms" if (seconds % 1).any() else "s", "UTC").tolist()


def _feature(kind: str, coordinates: list[Any], properties: dict[str, Any]) -> Feature:
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "geometry": geometry, "properties": properties}

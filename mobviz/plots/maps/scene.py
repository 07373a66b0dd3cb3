"""Layers as the renderer takes them: packed, and thinned until they are light enough."""

import hashlib
import json
from base64 import b64encode
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mobviz.core.clock import wall_seconds
from mobviz.core.tables import Floats
from mobviz.plots.maps.layers import Density, Discs, Layer, Line

MOST_BYTES = 1_900_000  # the script and the legend bring a map to 2 MB

_MOST_POSITIONS = 60_000
_LONGEST_TIP = 300
_INT32 = np.iinfo(np.int32)


def describe_layers(
    layers: Sequence[Layer], origin: Floats, pixel: float, zone: str
) -> dict[str, Any]:
    """Positions are offsets from `origin`; `pixel` is the width of one in the opening view."""
    sizes = np.array([len(layer) for layer in layers], dtype=int)
    budget = _MOST_POSITIONS
    while True:
        most = _fair_share(sizes, budget)
        drawn = [layer.thinned(most, pixel) if len(layer) > most else layer for layer in layers]
        clock = _clock(drawn, zone)
        packed = [_pack(layer, origin, clock["epoch"]) for layer in drawn]
        text = json.dumps([packed, clock])
        if len(text) <= MOST_BYTES or most == 2:
            break
        budget = int(0.9 * sum(map(len, drawn)) * MOST_BYTES / len(text))
    digest = hashlib.blake2b(text.encode(), digest_size=8).hexdigest()
    return {"layers": packed, "clock": clock, "digest": digest, "thinned": _remark(layers, drawn)}


def _fair_share(sizes: np.ndarray, budget: int) -> int:
    """The largest cap on a layer that keeps the budget, so that small layers stay whole."""
    ascending = np.sort(sizes)
    left = budget - (np.cumsum(ascending) - ascending)
    caps = left // np.arange(len(sizes), 0, -1)
    return max(int(next(iter(caps[caps < ascending]), budget)), 2)


def _remark(layers: Sequence[Layer], drawn: Sequence[Layer]) -> str:
    held, shown = (
        sum(len(layer) for layer in each if not isinstance(layer, Density))
        for each in (layers, drawn)
    )
    if shown == held:
        return ""
    return f"Thinned: {shown:,} of {held:,} positions are drawn."


def _clock(layers: Sequence[Layer], zone: str) -> dict[str, Any]:
    """The instant that times count from, and [since, seconds ahead of UTC] for the local clock."""
    timed = [each.seconds for each in layers if isinstance(each, Line) and each.seconds is not None]
    if not timed:
        return {"epoch": 0, "offsets": []}
    seconds = np.unique(np.concatenate(timed).round())
    epoch = seconds[len(seconds) // 2]
    offset = wall_seconds(seconds, zone) - seconds
    changes = np.diff(offset, prepend=np.inf) != 0
    return {"epoch": epoch, "offsets": np.column_stack([seconds - epoch, offset])[changes].tolist()}


def _pack(layer: Layer, origin: Floats, epoch: float) -> dict[str, Any]:
    xy = _base64(layer.world - origin, "<f4")
    if isinstance(layer, Line):
        return {"kind": "line", "xy": xy, **_pack_line(layer, epoch)}
    if isinstance(layer, Discs):
        return {"kind": "discs", "xy": xy, **_pack_discs(layer)}
    weights = _base64(layer.weights, "<f4")
    return {"kind": "density", "xy": xy, "weights": weights, "colors": list(layer.colors)}


def _pack_line(line: Line, epoch: float) -> dict[str, Any]:
    shade, used = pd.factorize(line.shade)
    tips = line.tips if len(line.tips) == 1 else [line.tips[each] for each in used]
    packed = {
        "shade": _base64(shade, "<u2"),
        "lifted": _base64(line.lifted, "u1"),
        "colors": [line.colors[each] for each in used],
        "width": line.width_px,
        "dot": line.dot_px,
        "opacity": line.opacity,
        "names": [tip[:_LONGEST_TIP] for tip in tips],
    }
    if line.seconds is not None:
        since_epoch = np.clip(line.seconds.round() - epoch, _INT32.min, _INT32.max)
        packed["times"] = _base64(since_epoch, "<i4")
    return packed


def _pack_discs(discs: Discs) -> dict[str, Any]:
    marks = discs.marks
    shade, colors = pd.factorize(marks["color"])
    texts = {
        f"{name}s": marks[name].astype(str).fillna("").str[:longest].tolist()
        for name, longest in (("tip", _LONGEST_TIP), ("label", _LONGEST_TIP), ("id", None))
        if name in marks
    }
    return {
        "shade": _base64(shade, "<u2"),
        "colors": list(colors),
        "radii": _base64(marks["radius"], "<f4"),
        "inMetres": discs.in_metres,
        "opacity": discs.opacity,
        "outline": discs.outline,
        **texts,
    }


def _base64(values: ArrayLike, dtype: str) -> str:
    return b64encode(np.asarray(values).astype(dtype).tobytes()).decode()

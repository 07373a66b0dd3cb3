"""The layer of a path."""

from collections.abc import Iterator, Sequence
from dataclasses import InitVar, dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from mobviz.core.tables import Bools, Floats, Ints
from mobviz.plots import charts, theme
from mobviz.plots.charts import Part
from mobviz.plots.maps.frame import ALTITUDE, Frame, Paper
from mobviz.plots.maps.layer import (
    DECIMALS,
    LONGEST_TIP,
    PIXELS,
    Drawing,
    Feature,
    Layer,
    even_stretches,
    rgba,
)
from mobviz.plots.maps.points import Discs

_ROUTE_INTERVAL_S = 240
_UNSEEN_PX = (0.2, 0.9, 2.3, 3.7)  # grids that share no lines, for a stop may straddle one
_STRETCH = 40
# A stroke does not darken where it crosses itself and several do, so a line is drawn in pieces.
_STEPS_PER_PIECE = 24
_STROKES = 8
_GOLDEN = (5**0.5 - 1) / 2


def traces_routes(moving_intervals_s: Floats) -> bool:
    """Whether lines between moving fixes follow the way taken. If not, dots say more."""
    return not len(moving_intervals_s) or bool(np.median(moving_intervals_s) <= _ROUTE_INTERVAL_S)


@dataclass(eq=False, kw_only=True)
class Line(Layer):
    """Lifted at missing positions, and over each step that `is_gap`.

    A shade is that of the step to its position, and also picks the `tip` if there are several.
    `dot_px` marks every position; one that has no line is always marked.
    """

    is_gap: InitVar[Any] = False
    width_px: float = 2
    dot_px: float = 0
    tip: str | Sequence[str] = ""
    is_played: bool = False

    def __post_init__(self, is_gap: Any) -> None:
        super().__post_init__()
        self.tip = [self.tip] if isinstance(self.tip, str) else self.tip
        self.lifted: Bools = np.ones(len(self), dtype=bool)  # over the step to each position
        self.lifted[1:] = is_gap

    def take(self, rows: Ints, joins: bool = False) -> Self:
        """Lifted where positions are left out, unless it `joins` them, and round the far side."""
        part = super().take(rows)
        part.lifted = np.diff(np.cumsum(self.lifted)[rows], prepend=0) > 0
        part.lifted[1:] |= (np.diff(rows) > 1) & (not joins) | (np.abs(np.diff(part.lon)) > 180)
        return part

    def thinned(self, most: int, pixel: float) -> Self:
        """Drop moves too small to see; if that is not enough, keep evenly spread stretches.

        Playback needs every period, so there the positions are spread singly, which cuts corners.
        """
        world, rows = self.world, np.arange(len(self))
        for size_px in _UNSEEN_PX:
            x, y = np.floor(world[rows] / (size_px * pixel)).T
            arrives = self.lifted[rows] | np.append(True, (np.diff(x) != 0) | (np.diff(y) != 0))
            rows = rows[arrives | np.append(arrives[1:], True)]  # a stop keeps its end
            if len(rows) <= most:
                break
        kept = even_stretches(len(rows), most, 1 if self.is_played else _STRETCH)
        return self.take(rows, joins=True).take(kept, joins=self.is_played)

    def to_deck(self, at: Floats, frame: Frame, epoch: float) -> Iterator[Drawing]:
        index = np.arange(len(self))
        along = index - np.maximum.accumulate(np.where(self.lifted, index, 0))
        goes_on = np.append(~self.lifted[1:], False)
        firsts = np.flatnonzero(self.lifted | goes_on & (along % _STEPS_PER_PIECE == 0))
        stops = np.append(firsts[1:] + ~self.lifted[firsts[1:]], len(self))
        space = frame.raised(self.world, self.seconds)
        extent = np.maximum.reduceat(space, firsts) - np.minimum.reduceat(space, firsts)
        is_minor = extent.max(axis=1) < 3 * frame.pixel  # such as the jitter of a stop
        pieces = np.column_stack([firsts, stops, is_minor])[_spread(is_minor)]

        positions, shades, colors = (
            at.tolist(),
            self.shade.tolist(),
            rgba(self.colors, self.opacity),
        )
        times = []
        if self.seconds is not None and not self.is_guide:
            times = np.rint(self.seconds - epoch).astype(int).tolist()
        rows = []
        for first, stop, minor in pieces.tolist():
            # deck.gl colours a step by the position that it starts at.
            steps = [*shades[first + 1 : stop], shades[stop - 1]]
            color = [colors[each] for each in steps] if len(set(steps)) > 1 else colors[steps[0]]
            row = {"path": positions[first:stop], "color": color, "isMinor": minor}
            row["tip"] = self._tip(steps[0])[:LONGEST_TIP]
            rows.append(row | {"times": times[first:stop]} if times else row)
        settings = {
            "get_path": "path",
            "get_color": "color",
            "get_width": self.width_px,
            "width_units": PIXELS,
            "width_scale": 1 / ALTITUDE if frame.top else 1,  # a billboard grows with the altitude
            "joint_rounded": True,
            "cap_rounded": self.width_px > 2.5,
            "billboard": bool(frame.top),
            "pickable": bool(times) or any(self.tip),
            "antialiasing": True,
            "is_played": self.is_played,
            "is_thinnable": True,
        }
        yield "PathLayer", rows, settings
        for dotted, dots in self._dots(2 * space / frame.pixel):
            ((kind, rows, settings),) = dots.to_deck(at[dotted], frame, epoch)
            for lone in np.flatnonzero(dots.tip) if times else ():
                rows[lone]["times"] = [times[dotted[lone]]]
            yield kind, rows, settings

    def to_plotly(self, paper: Paper) -> Iterator[Part]:
        at = paper.at(self.world, self.seconds)
        colors, color = np.unique(self.colors, return_inverse=True)
        color = color[self.shade]
        strokes = max(_STROKES // len(np.unique(color)), 1) if len(self) > 1_000 else 1
        stroke = color * strokes + np.arange(len(self)) // _STEPS_PER_PIECE % strokes
        for each in np.unique(stroke[~self.lifted]):
            ends = np.flatnonzero((stroke == each) & ~self.lifted)
            is_first = np.diff(ends, prepend=-2) > 1  # and so comes after a break and its start
            rows = np.column_stack([np.full(len(ends), -1), ends - 1, ends])
            rows = rows[np.column_stack([is_first, is_first, np.ones(len(ends), dtype=bool)])]
            x, y = np.where(rows < 0, np.nan, at[rows].T)
            look = theme.faded(colors[each // strokes], self.opacity)
            yield charts.line(x, y, look, line_width=self.width_px)
        for _, dots in self._dots(at):
            yield from dots.to_plotly(paper)

    def to_geojson(self) -> Iterator[Feature]:
        """A feature for each unbroken stretch, with `times` in UTC for its positions."""
        positions = self.coordinates
        for first, stop in pairwise([*np.flatnonzero(self.lifted), len(self)]):
            properties: Part = {"name": tip} if (tip := self._tip(self.shade[first])) else {}
            if len(self.colors) == len(self.tip):
                properties["color"] = self.colors[self.shade[first]]
            if self.seconds is not None:
                times = _utc(self.seconds[first:stop])
                properties |= {"start": times[0], "end": times[-1], "times": times}
            parts = _cut_at_antimeridian(positions[first:stop])
            if stop - first == 1:
                yield "Point", parts[0][0], properties
            elif len(parts) == 1:
                yield "LineString", parts[0], properties
            else:
                yield "MultiLineString", parts, properties

    def _tip(self, shade: int) -> str:
        return self.tip[shade % len(self.tip)]

    def _dots(self, cells: Floats) -> Iterator[tuple[Ints, Discs]]:
        """The marked positions, if any, and their discs. One is enough in each of the `cells`."""
        is_lone = self.lifted & np.append(self.lifted[1:], True)
        rows = np.flatnonzero(is_lone | (self.dot_px > 0))
        if not len(rows):
            return
        rows = rows[~pd.DataFrame(np.rint(cells[rows])).duplicated().to_numpy()]
        rows = rows[_spread(np.zeros(len(rows)))]
        own = self.take(rows)
        # The others are pointed at on their path.
        tips = np.array(self.tip, object).take(own.shade, mode="wrap") * is_lone[rows]
        radius, opacity = self.dot_px or max(self.width_px / 2, 1.5), max(self.opacity, 0.55)
        look: Part = {"shade": own.shade, "opacity": opacity, "radius": radius, "tip": tips}
        yield rows, Discs(own.lat, own.lon, self.colors, seconds=own.seconds, **look)


def _spread(is_minor: np.ndarray) -> Ints:
    """An order in which every first part is spread evenly, and the minor come last."""
    return np.argsort(is_minor + np.arange(len(is_minor)) * _GOLDEN % 1, kind="stable")


def _cut_at_antimeridian(positions: Floats) -> list[list[list[float]]]:
    crossings = np.flatnonzero(np.abs(np.diff(positions[:, 0])) > 180) + 1
    parts = [part.tolist() for part in np.split(positions, crossings)]
    for before, after in pairwise(parts):
        (lon_a, lat_a), (lon_b, lat_b) = before[-1], after[0]
        edge = 180.0 if lon_a > 0 else -180.0
        share = (edge - lon_a) / (lon_b + 2 * edge - lon_a or 1)
        lat = round(lat_a + share * (lat_b - lat_a), DECIMALS)
        before.append([edge, lat])
        after.insert(0, [-edge, lat])
    return parts


def _utc(seconds: Floats) -> list[str]:
    stamps = np.rint(1_000 * seconds).astype("datetime64[ms]")
    return np.datetime_as_string(stamps, "ms" if (seconds % 1).any() else "s", "UTC").tolist()

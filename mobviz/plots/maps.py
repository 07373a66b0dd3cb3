"""Maps that are small to send, stable between runs and right across the antimeridian."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pydeck
from numpy.typing import ArrayLike
from pydeck.bindings.json_tools import serialize

from mobviz.mobility.geodesy import centre, longitude_near
from mobviz.plots.theme import rgb
from mobviz.tables import Floats

_TILE_PX = 512
_MERCATOR_LIMIT = 85.0
_CLOSEST_ZOOM = 16.0
_MARGIN = 1.12
_SLACK = 0.5
_ROUTE_INTERVAL_S = 240


def traces_routes(moving_intervals_s: Floats) -> bool:
    """Whether lines between moving fixes follow the way taken. If not, dots say more."""
    return not len(moving_intervals_s) or bool(np.median(moving_intervals_s) <= _ROUTE_INTERVAL_S)


class _CompactDeck(pydeck.Deck):
    def to_json(self) -> str:
        return serialize(self, compact=True)


class Map:
    """A view fitted to some positions, and the layers drawn on it, the last on top.

    `coverage` is the share of positions that the view must hold on each axis, so that one far trip
    does not shrink a town to a dot. Colours are hex strings. Tips are plain text.
    """

    def __init__(
        self,
        lat: ArrayLike,
        lon: ArrayLike,
        *,
        coverage: float = 1.0,
        height_px: int = 480,
        width_px: int = 900,
    ) -> None:
        self.height_px = height_px
        self._layers: list[pydeck.Layer] = []
        self._middle_lon = centre(lat, lon)[1]
        tails = [(1 - coverage) / 2, (1 + coverage) / 2]
        (west, south), (east, north) = _frame(self._positions(lat, lon), tails)
        low, high = _mercator(south), _mercator(north)
        world_share = max((east - west) / width_px, (high - low) / height_px, 1e-9) / 360
        self._view = pydeck.ViewState(
            longitude=float(west + east) / 2,
            latitude=float(np.degrees(np.arctan(np.sinh(np.radians(low + high) / 2)))),
            zoom=float(np.clip(-np.log2(_MARGIN * _TILE_PX * world_share), 0, _CLOSEST_ZOOM)),
        )

    def path(
        self,
        lat: ArrayLike,
        lon: ArrayLike,
        *,
        color: str,
        breaks: ArrayLike = (),
        width_px: float = 2,
        opacity: float = 0.9,
        tip: str = "",
    ) -> None:
        """A line, lifted at missing positions and before each index in `breaks`."""
        positions = self._positions(lat, lon)
        steps = np.diff(positions, axis=0)
        lifts = np.flatnonzero(~(np.abs(steps[:, 0]) <= 180)) + 1  # NaN, or round the far side
        pieces = np.split(positions, np.union1d(lifts, np.asarray(breaks, dtype=int)))
        rows = [{"p": piece.tolist(), "t": _text(tip)} for piece in pieces if len(piece) > 1]
        self._add(
            "PathLayer",
            rows,
            get_path="p",
            get_color=_rgba(color, opacity),
            get_width=width_px,
            width_units="'pixels'",
            joint_rounded=True,
            cap_rounded=True,
            pickable=bool(tip),
        )

    def points(
        self,
        lat: ArrayLike,
        lon: ArrayLike,
        *,
        color: str | Sequence[str],
        radius: ArrayLike = 4,
        in_metres: bool = False,
        opacity: float = 0.9,
        outline: str | None = None,
        tips: Sequence[str] | None = None,
    ) -> None:
        """Discs sized in pixels or metres. Colour and radius are one for all, or one each."""
        positions = self._positions(lat, lon)
        columns: dict[str, Sequence[Any]] = {"p": positions.tolist()}
        if np.ndim(radius):
            columns["r"] = np.round(np.asarray(radius), 1).tolist()
        if not isinstance(color, str):
            columns["c"] = [_rgba(each, opacity) for each in color]
        if tips is not None:
            columns["t"] = [_text(tip) for tip in tips]
        known = np.flatnonzero(np.isfinite(positions).all(axis=1)).tolist()
        self._add(
            "ScatterplotLayer",
            [{name: values[row] for name, values in columns.items()} for row in known],
            get_position="p",
            get_radius="r" if "r" in columns else np.asarray(radius).item(),
            get_fill_color=_rgba(color, opacity) if isinstance(color, str) else "c",
            radius_units="'meters'" if in_metres else "'pixels'",
            stroked=outline is not None,
            get_line_color=rgb(outline or "#000000"),
            get_line_width=1.5,
            line_width_units="'pixels'",
            pickable=tips is not None,
        )

    def links(
        self,
        start: tuple[ArrayLike, ArrayLike],
        end: tuple[ArrayLike, ArrayLike],
        *,
        color: str,
        width_px: ArrayLike = 1,
        opacity: float = 0.5,
    ) -> None:
        """Straight lines from each (lat, lon) of `start` to its `end`."""
        sources, targets = self._positions(*start), self._positions(*end)
        targets[:, 0] = longitude_near(targets[:, 0], sources[:, 0])
        widths = np.broadcast_to(np.round(np.asarray(width_px), 1), len(sources)).tolist()
        rows = [
            {"a": sources[row].tolist(), "b": targets[row].tolist(), "w": widths[row]}
            for row in np.flatnonzero(np.isfinite(sources + targets).all(axis=1))
        ]
        self._add(
            "LineLayer",
            rows,
            get_source_position="a",
            get_target_position="b",
            get_width="w",
            get_color=_rgba(color, opacity),
        )

    def deck(self, *, tiles: bool = True) -> pydeck.Deck:
        """With tiles, Streamlit picks the base map that suits the theme."""
        return _CompactDeck(
            layers=self._layers,
            initial_view_state=self._view,
            map_provider="carto" if tiles else None,
            tooltip={"text": "{t}"},
            **({"map_style": None} if tiles else {}),
        )

    def _add(self, kind: str, rows: list[dict[str, Any]], **properties: Any) -> None:
        self._layers.append(pydeck.Layer(kind, rows, id=f"{kind}{len(self._layers)}", **properties))

    def _positions(self, lat: ArrayLike, lon: ArrayLike) -> Floats:
        east = longitude_near(np.asarray(lon, dtype=float), self._middle_lon)
        return np.column_stack([east, np.asarray(lat, dtype=float)]).round(5)


def _frame(positions: Floats, tails: list[float]) -> Floats:
    """The corners of the central positions, widened to those that lie only a little outside."""
    low, high = np.nanquantile(positions, tails, axis=0)
    slack = _SLACK * (high - low).max()
    near = positions[((positions >= low - slack) & (positions <= high + slack)).all(axis=1)]
    corners = np.vstack([near, low, high])
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def _mercator(lat: float) -> float:
    phi = np.radians(np.clip(lat, -_MERCATOR_LIMIT, _MERCATOR_LIMIT))
    return float(np.degrees(np.arcsinh(np.tan(phi))))


def _rgba(color: str, opacity: float) -> list[int]:
    return [*rgb(color), round(255 * opacity)]


def _text(tip: str) -> str:
    # deck.gl reads a string that starts with "@@" as an expression, even inside data.
    return f"\u2060{tip}" if tip.startswith("@@") else tip

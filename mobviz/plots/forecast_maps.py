"""One forecast on the map."""

from typing import Any

import numpy as np
import pandas as pd

from mobviz.core.tables import Floats
from mobviz.forecasting.experiment import STAY, Experiment, ModelSpec
from mobviz.forecasting.paths import ForecastPath, positions
from mobviz.plots import theme
from mobviz.plots.forecast_style import PARTNER, TRUTH, color_of, name_of
from mobviz.plots.maps import Discs, Line, Map, Region

REGION = "80% region"

_MOMENT = theme.OLIVE
_TRAIL_STEPS = 6
_PARTS_LABELLED = 6
_EARLIER_POSITIONS = 600


def answer_map(found: ForecastPath, spec: ModelSpec, with_moments: bool) -> Map:
    """A forecast whose outcome is not known."""
    target, color, name = found.until_horizon[-1:], color_of(spec), f"Forecast by {name_of(spec)}"
    view = _backdrop(found, color, with_moments, [target])
    _draw_end(view, _seen(found, 0, 0), TRUTH, "Last seen", 9)
    _draw_end(view, target, color, name, 6)
    view.legend({"Earlier positions": theme.GREY, "Last seen": TRUTH, name: color})
    view.legend({REGION: color}, "ring")
    return view


def replay_map(
    experiment: Experiment,
    paths: dict[ModelSpec, ForecastPath],
    chosen: ModelSpec,
    with_moments: bool,
) -> Map:
    """Every model from one origin of the test period, beside what happened."""
    truth = _seen(paths[chosen], 0, experiment.task.horizon)
    ends = [each.until_horizon[-1:] for spec, each in paths.items() if spec.model == chosen.model]
    view = _backdrop(paths[chosen], color_of(chosen), with_moments, [truth, *ends])
    _draw_path(view, [truth], TRUTH, "What happened", width_px=4)
    view.legend({"What happened": TRUTH}, "line")
    for spec, each in paths.items():
        name, width_px = name_of(spec, experiment), 2 if spec.company == "combined" else 3
        _draw_path(view, [truth[:1], each.until_horizon], color_of(spec), name, width_px)
        view.legend({name + " (origin)" * (spec == STAY): color_of(spec)})
    view.legend({REGION: color_of(chosen)}, "ring")
    return view


def _backdrop(
    found: ForecastPath, color: str, with_moments: bool, framed: list[pd.DataFrame]
) -> Map:
    """The region, and the way that the individual and their partners came."""
    task, parts, past = found.model.task, found.region, _seen(found, -_TRAIL_STEPS, 0)
    outlines = [pd.DataFrame(rings[0], columns=["lat", "lon"]) for rings in parts["rings"]]
    view, track = Map(*_joined([past[-2:], *framed, *outlines])), task.track
    lat, lon = track.degrees_at(track.ticks[track.ticks < found.origin][-_EARLIER_POSITIONS:])
    view.add(Discs(lat, lon, theme.GREY, radius=1.5, opacity=0.4, name="earlier positions"))
    facts = {"user": task.user, "area_m2": round(parts["area_m2"].sum())}
    view.add(Region.of(list(parts["rings"]), color, tip=REGION, properties=facts, name=REGION))
    if len(parts) > 1:
        shares = [f"{each:.0%}" for each in parts["probability"][:_PARTS_LABELLED]]
        lat, lon = _joined([parts[:_PARTS_LABELLED]])
        view.add(Discs(lat, lon, color, radius=1, label=shares, tip=shares, name="parts"))
    if with_moments:
        _draw_moments(view, past[-1:], found.moments)
    for partner in task.partners:
        trail = positions(task, partner, found.origin - _TRAIL_STEPS, found.origin)
        name = f"{partner.trace.user}, before"
        view.add(_line([trail.dropna(subset="lat")], PARTNER, name, opacity=0.35))
        view.legend({name: PARTNER} if trail["lat"].count() else {}, "line")
    view.add(_line([past], TRUTH, "Before", opacity=0.35, width_px=3))
    return view


def _seen(found: ForecastPath, first: int, last: int) -> pd.DataFrame:
    task = found.model.task
    return positions(task, task.track, found.origin + first, found.origin + last)


def _joined(tables: list[pd.DataFrame]) -> tuple[Floats, Floats]:
    lat, lon = (np.concatenate([each[name] for each in tables]) for name in ("lat", "lon"))
    return lat, lon


def _line(legs: list[pd.DataFrame], color: str, name: str, **look: Any) -> Line:
    return Line(*_joined(legs), color, tip=name, name=name, **look)


def _draw_path(view: Map, legs: list[pd.DataFrame], color: str, name: str, width_px: float) -> None:
    view.add(_line(legs, color, name, width_px=width_px))
    _draw_end(view, legs[-1], color, name, 2 * width_px + 1)


def _draw_end(view: Map, leg: pd.DataFrame, color: str, name: str, radius: float) -> None:
    lat, lon = _joined([leg])
    view.add(
        Discs(lat[-1:], lon[-1:], color, radius=radius, outline=theme.WHITE, tip=name, name=name)
    )


def _draw_moments(view: Map, origin: pd.DataFrame, moments: pd.DataFrame) -> None:
    """A spoke from the origin for each."""
    ends, name = moments[["to_lat", "to_lon"]].to_numpy(), "past moments"
    spokes = np.hstack([np.broadcast_to(origin[["lat", "lon"]], ends.shape), ends])
    (lat, lon), is_gap = spokes.reshape(-1, 2).T, np.arange(1, 2 * len(ends)) % 2 == 0
    view.add(Line(lat, lon, _MOMENT, is_gap=is_gap, width_px=1.5, opacity=0.7, name=name))
    tips = [f"{each.user}: {each.weight:.0%} of the weight" for each in moments.itertuples()]
    view.add(Discs(lat[1::2], lon[1::2], _MOMENT, tip=tips, name=name))
    view.legend({"Moves that past moments suggest": _MOMENT})

"""One forecast on the map."""

import numpy as np
import pandas as pd

from mobviz.core.tables import Floats
from mobviz.forecasting.experiment import STAY, Experiment, ModelSpec
from mobviz.forecasting.paths import ForecastPath, positions
from mobviz.plots import theme
from mobviz.plots.forecast_style import PARTNER, TRUTH, color_of, name_of
from mobviz.plots.maps import Map

REGION = "80% region"

_WHITE = "#FFFFFF"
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
    view = Map(*_joined([past[-2:], *framed, *outlines]), height_px=440, width_px=720)
    _draw_earlier(view, found)
    facts = {"user": task.user, "area_m2": round(parts["area_m2"].sum())}
    view.polygons(list(parts["rings"]), color=color, tip=REGION, properties=facts, name=REGION)
    if len(parts) > 1:
        shares = [f"{each:.0%}" for each in parts["probability"][:_PARTS_LABELLED]]
        lat, lon = _joined([parts[:_PARTS_LABELLED]])
        view.points(lat, lon, color=color, radius=1, labels=shares, tips=shares, name="parts")
    if with_moments:
        _draw_moments(view, past[-1:], found.moments)
    for partner in task.partners:
        trail = positions(task, partner, found.origin - _TRAIL_STEPS, found.origin).dropna(
            subset="lat"
        )
        name = f"{partner.trace.user}, before"
        view.path(trail["lat"], trail["lon"], color=PARTNER, opacity=0.35, tip=name, name=name)
        view.legend({name: PARTNER} if len(trail) else {}, "line")
    view.path(
        past["lat"], past["lon"], color=TRUTH, opacity=0.35, width_px=3, tip="Before", name="Before"
    )
    return view


def _draw_earlier(view: Map, found: ForecastPath) -> None:
    track = found.model.task.track
    lat, lon = track.degrees_at(track.ticks[track.ticks < found.origin][-_EARLIER_POSITIONS:])
    view.points(lat, lon, color=theme.GREY, radius=1.5, opacity=0.4, name="earlier positions")


def _seen(found: ForecastPath, first: int, last: int) -> pd.DataFrame:
    task = found.model.task
    return positions(task, task.track, found.origin + first, found.origin + last)


def _joined(tables: list[pd.DataFrame]) -> tuple[Floats, Floats]:
    lat, lon = (np.concatenate([each[name] for each in tables]) for name in ("lat", "lon"))
    return lat, lon


def _draw_path(view: Map, legs: list[pd.DataFrame], color: str, name: str, width_px: float) -> None:
    view.path(*_joined(legs), color=color, width_px=width_px, tip=name, name=name)
    _draw_end(view, legs[-1], color, name, 2 * width_px + 1)


def _draw_end(view: Map, leg: pd.DataFrame, color: str, name: str, radius: float) -> None:
    lat, lon = _joined([leg[-1:]])
    view.points(lat, lon, color=color, radius=radius, outline=_WHITE, tips=[name], name=name)


def _draw_moments(view: Map, origin: pd.DataFrame, moments: pd.DataFrame) -> None:
    starts, ends = (
        _joined([origin.iloc[[0] * len(moments)]]),
        (moments["to_lat"], moments["to_lon"]),
    )
    view.links(starts, ends, color=_MOMENT, width_px=1.5, opacity=0.7, name="past moments")
    tips = [f"{each.user}: {each.weight:.0%} of the weight" for each in moments.itertuples()]
    view.points(*ends, color=_MOMENT, radius=4, tips=tips, name="past moments")
    view.legend({"Moves that past moments suggest": _MOMENT})

"""Round horizons that suit an individual's record."""

from datetime import timedelta

import numpy as np

from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.core.grid import STEPS
from mobviz.forecasting.track import ticks_of

_ROUND = (*STEPS, timedelta(days=2), timedelta(days=3), timedelta(days=7))
_MOST_STEPS = 300
_LEAST_SHARE = 1 / 20  # of the tracked time, so that the last fifth holds a few horizons
_USUAL_STEPS = 6


def round_horizons(data: Dataset, user: str, step: timedelta) -> list[timedelta]:
    trace = data.trace(user)
    if len(trace) == 1:
        raise InsufficientData(f"{user} has a single fix, too few to learn from or to forecast.")
    tracked = len(ticks_of(trace, step))
    longest = step * min(_MOST_STEPS, tracked * _LEAST_SHARE)
    return [step, *(each for each in _ROUND if step < each <= longest and not each % step)]


def usual_horizon(horizons: list[timedelta]) -> timedelta:
    return min(horizons, key=lambda each: abs(np.log(each / horizons[0] / _USUAL_STEPS)))


def ladder(horizons: list[timedelta], chosen: timedelta, rungs: int = 4) -> list[timedelta]:
    """The chosen horizon and a few others, evenly spread over those on offer."""
    spread = {horizons[round(at)] for at in np.linspace(0, len(horizons) - 1, rungs)}
    return sorted({chosen, *(each for each in spread if not 0.5 <= each / chosen <= 2)})

"""Correct later forecasts by the outcomes of earlier ones.

Forecasts are in time order. Entry k of each result is the correction once k outcomes are known.
"""

from itertools import accumulate

import numpy as np

from mobviz.core.tables import Floats, Ints
from mobviz.forecasting.regions import COVERAGE

_HALF_LIFE = 12  # forecasts, on top of one horizon
_TOLERATED_RATIO = 3.0  # any lower, and one missed departure would silence the next
_GAIN = 0.8
_DAMPING = 15  # forecasts
_LEAST_WIDENING, _MOST_WIDENING = -1.5, 3.0


def trust(errors_m: Floats, stay_errors_m: Floats, horizon: float, prior_m: float) -> Floats:
    """The share of a forecast move to keep: all of it, unless stay-put lately did far better.

    `horizon` counts forecasts. `prior_m` is added to both errors, so that a few small ones say
    little.
    """
    decay = 0.5 ** (1 / (horizon + _HALF_LIFE))
    own_m, stay_m = (
        np.array([*accumulate(each.tolist(), lambda past, new: decay * past + new, initial=0.0)])
        for each in (errors_m, stay_errors_m)
    )
    return np.minimum(_TOLERATED_RATIO * (stay_m + prior_m) / (own_m + prior_m), 1) ** 2


def log_widening(needed: Floats, known: Ints, horizon: float) -> Floats:
    """Quantile tracking: widen after each miss and narrow after each hit, balanced at `COVERAGE`.

    Forecast i `needed` so much to hold its outcome, and was made when `known[i]` outcomes were in.
    Steps are small for a long `horizon`, whose outcomes come late and much alike.
    """
    gain, widening = _GAIN / (horizon + _DAMPING), [0.0]
    for need, count in zip(needed.tolist(), known.tolist(), strict=True):
        step = gain * ((need > widening[count]) - (1 - COVERAGE))
        widening.append(min(max(widening[-1] + step, _LEAST_WIDENING), _MOST_WIDENING))
    return np.array(widening)

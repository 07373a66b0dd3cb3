"""Correct later forecasts by the outcomes of earlier ones.

Forecasts are in time order. Entry k of each result is the correction once k outcomes are known.
"""

import numpy as np
from scipy.signal import lfilter

from mobviz.core.tables import Floats, Ints
from mobviz.forecasting.regions import COVERAGE

# A half-life in horizons and in further forecasts, and the ratio to stay-put that it tolerates.
_MEMORIES = ((1, 12, 1.5), (10, 50, 1.0))
_GAIN = 0.8
_DAMPING = 15  # forecasts
_LEAST_WIDENING, _MOST_WIDENING = -1.5, 3.0


def trust(errors_m: Floats, stay_errors_m: Floats, horizon: float, prior_m: float) -> Floats:
    """The share of a forecast move to keep: all of it, unless stay-put has lately done better.

    `horizon` counts forecasts. `prior_m` is added to both errors, so that a few small ones say
    little.
    """
    shares = np.ones(len(errors_m) + 1)
    for horizons, more, tolerated in _MEMORIES:
        decay = 0.5 ** (1 / (horizons * horizon + more))
        own_m, stay_m = (
            lfilter([1], [1, -decay], np.append(0, each)) + prior_m
            for each in (errors_m, stay_errors_m)
        )
        shares = np.minimum(shares, (tolerated * stay_m / own_m) ** 2)
    return shares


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

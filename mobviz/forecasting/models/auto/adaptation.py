"""Correct each forecast by how the earlier ones have fared.

The move is held to a loss budget, as in conservative bandits. The circle and the region are sized
by quantile tracking, as in online conformal prediction.
"""

from math import exp, isnan

import numpy as np

from mobviz.forecasting.regions import COVERAGE

PROPOSAL = np.dtype(
    [
        ("origin", int),
        ("start", complex),
        ("move", complex),
        ("outcome", complex),  # the true move, which later forecasts learn from
        ("safe_gain_m", float),  # what the move should save against stay-put, at the least
        ("radius_m", float),  # of the circle around the move
        ("stay_extra_m", float),  # how much larger it must be around the start
        ("region_m", float),  # the region's size
        ("region_miss_m", float),  # the size at which it would hold the outcome
    ]
)
FORECAST = np.dtype(
    [("share", float), ("radius_m", float), ("region_m", float), ("in_region", float)]
)
"""The share of the move that is kept, and the sizes. `region_m` is NaN if it is the circle."""

TOLERANCE = 0.02  # of stay-put's error
_UNSURE_SHARE, _SHARE_PER_GAIN = 0.2, 4  # of the budget: unsure moves must leave some to sure ones

# As shares of the circle's radius: the largest region, which leaves room for error in measuring
# areas, and the wanted size from which the density is taken to be a worse guide than the circle.
_LARGEST_REGION, _USELESS_REGION = 0.9, 1.5
_FIRST_GAIN, _LAST_GAIN = 6.0, 0.6
_DAMPING = 15  # forecasts
_LEAST_WIDENING, _MOST_WIDENING = -1.5, 3.0


class Adaptation:
    """A series of forecasts in time order, each of which sees the outcomes that were due by then.

    They are `stride` ticks apart or more, and `horizon` ticks ahead.
    """

    def __init__(self, proposals: np.ndarray, horizon: int, stride: int) -> None:
        self._origins, self._starts = proposals["origin"], proposals["start"].copy()
        self._ends, self._stakes_m = self._starts.copy(), [0.0] * len(proposals)
        self._horizon, self._delay = horizon, horizon / stride
        # Entry k holds once k forecasts are due: the budget, the worst error, and the log
        # widenings of the circle and the region.
        self._states: list[tuple[float, ...]] = [(0.0, 0.0, 0.0, 0.0)]
        self.forecasts = self.forecast(proposals, learn=True)

    def forecast(self, proposals: np.ndarray, *, learn: bool = False) -> np.ndarray:
        """`FORECAST`s. Those at further origins leave the series as it is."""
        dues = np.searchsorted(self._origins + self._horizon, proposals["origin"], "right").tolist()
        mades, found = np.searchsorted(self._origins, proposals["origin"]).tolist(), []
        for due, made, row in zip(dues, mades, proposals.tolist(), strict=True):
            _, start, move, outcome, gain_m, radius_m, extra_m, region_m, miss_m = row
            budget_m, worst_m, circle, region = self._states[due]
            share = self._affordable(budget_m, gain_m, slice(due, made), start, abs(move))
            radius_m += (1 - share) * extra_m
            # What narrow ensembles needed must not blow a broad one up past every error seen.
            radius_m = min(exp(circle) * radius_m, max(radius_m, worst_m))
            region_m, error_m = exp(region) * region_m, abs(outcome - share * move)
            in_circle = in_region = error_m <= radius_m
            if region_m < _USELESS_REGION * radius_m:
                region_m = min(region_m, _LARGEST_REGION * radius_m)
                in_region = miss_m <= region_m
            else:
                region_m = np.nan
            found.append((share, radius_m, region_m, np.nan if isnan(error_m) else in_region))
            if learn:
                kept = 0 if isnan(move.real) else share * move
                self._ends[made], self._stakes_m[made] = start + kept, abs(kept)
                self._learn(abs(outcome), error_m, in_circle, in_region)
        return np.array(found, FORECAST)

    def _affordable(
        self, budget_m: float, gain_m: float, pending: slice, here: complex, move_m: float
    ) -> float:
        """The share of a move that can be paid for even if the individual stays here from now on.

        Outcomes come a horizon late, so the forecasts still pending are charged on those terms too.
        """
        if not move_m > 0:
            return 1.0
        # It may be overdrawn by a horizon of safe gains, or no journey could be the first.
        budget_m += self._delay * gain_m
        cost_m = move_m / min(_UNSURE_SHARE + _SHARE_PER_GAIN * gain_m / move_m, 1)
        if budget_m < cost_m + sum(self._stakes_m[pending]):  # else even the worst is paid for
            starts, ends = self._starts[pending], self._ends[pending]
            budget_m += (1 + TOLERANCE) * np.abs(starts - here).sum() - np.abs(ends - here).sum()
        return min(max(float(budget_m) / cost_m, 0.0), 1.0)

    def _learn(self, stay_m: float, error_m: float, *hits: bool) -> None:
        """Widen after a miss and narrow after a hit, by steps that balance at `COVERAGE`."""
        budget_m, worst_m, *widenings = self._states[-1]
        if not isnan(error_m):
            budget_m += (1 + TOLERANCE) * stay_m - error_m
            worst_m = max(worst_m, error_m)
            # Steps are small for a long horizon, whose outcomes come late and much alike, and
            # larger at first, when the sizes from training are least certain.
            slowness = self._delay + _DAMPING
            gain = _LAST_GAIN / slowness + _FIRST_GAIN / (slowness + len(self._states))
            widenings = [
                min(max(each + gain * (COVERAGE - hit), _LEAST_WIDENING), _MOST_WIDENING)
                for each, hit in zip(widenings, hits, strict=True)
            ]
        self._states.append((budget_m, worst_m, *widenings))

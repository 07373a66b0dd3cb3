"""The linear rival in De Domenico et al.: a vector autoregression with its order chosen by BIC."""

import numpy as np

from mobviz.core.tables import Floats, Ints
from mobviz.dynamics.series import spread_evenly
from mobviz.forecasting.models.base import Forecaster, Prediction
from mobviz.forecasting.task import Task
from mobviz.forecasting.track import as_columns

MAX_ORDER = 24

_MOST_WINDOWS = 20_000
_WINDOWS_PER_COEFFICIENT = 5
_RIDGE = 1e-9  # keeps a constant component solvable


class Autoregression(Forecaster):
    """Where a gap cuts the recent past short, the highest order that fits into it is used."""

    label = "Linear"
    help = "is a vector autoregression on the latest positions"
    color_slot = 5
    is_baseline = True

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        ticks = task.training_ticks
        ticks = spread_evenly(ticks[ticks + task.partner_lead < task.split], _MOST_WINDOWS)
        self._mean = np.zeros(self._states(ticks[:1]).shape[1])
        complete = self._states(ticks)
        complete = complete[np.isfinite(complete).all(axis=1)]
        if len(complete):
            self._mean = complete.mean(axis=0)
        self.coefficients = _fit_orders(self._windows(ticks, MAX_ORDER + 1))
        self.summary = f"Vector autoregression of order {len(self.coefficients)}, chosen by BIC."

    def predict(self, origins: Ints, leads: Ints) -> Prediction:
        size = len(self._mean)
        windows = self._windows(origins, len(self.coefficients))
        usable_order = _complete_lags(windows)
        states = np.full((len(origins), size), np.nan)
        for order, coefficients in enumerate(self.coefficients, start=1):
            rows = np.flatnonzero(usable_order == order)
            recent = windows[rows, :order].reshape(len(rows), order * size)
            for lead in range(1, leads[rows].max(initial=0) + 1):
                ahead = coefficients[0] + np.einsum("nl,lc->nc", recent, coefficients[1:])
                recent = np.hstack([ahead, recent[:, :-size]])
                due = leads[rows] == lead
                states[rows[due]] = ahead[due]
        states += self._mean
        altitude = states[:, -1] if self.task.has_altitude else np.full(len(origins), np.nan)
        return Prediction(states[:, 0] + 1j * states[:, 1], altitude)

    def _states(self, ticks: Ints) -> Floats:
        task = self.task
        partners = [partner.at(ticks + task.partner_lead) for partner in task.partners]
        altitude = [task.track.altitude_at(ticks)] if task.has_altitude else []
        return as_columns(task.track.at(ticks), *partners, *altitude)

    def _windows(self, ticks: Ints, length: int) -> Floats:
        """Centred states shaped (ticks, lags, components), the latest first."""
        return self._states(ticks[:, None] - np.arange(length)) - self._mean


def _complete_lags(windows: Floats) -> Ints:
    return np.logical_and.accumulate(np.isfinite(windows).all(axis=2), axis=1).sum(axis=1)


def _fit_orders(windows: Floats) -> list[Floats]:
    """Least-squares coefficients (intercept first) of each order up to the one BIC prefers."""
    size = windows.shape[2]
    complete = _complete_lags(windows)
    # Orders are compared on the same windows, so the longest must not discard most of the data.
    feasible = [
        order
        for order in range(1, MAX_ORDER + 1)
        if (complete > order).sum()
        >= max((complete > 1).sum() / 2, _WINDOWS_PER_COEFFICIENT * (order * size + 1))
    ]
    if not feasible:
        return []
    windows = windows[complete > feasible[-1], : feasible[-1] + 1]
    count = len(windows)
    table = np.column_stack([np.ones(count), windows[:, 1:].reshape(count, -1), windows[:, 0]])
    gram = np.einsum("na,nb->ab", table, table) / count
    gram += np.diag(_RIDGE * (gram.diagonal() + 1))
    fits, scores = [], []
    for order in feasible:
        used = order * size + 1
        fits.append(np.linalg.solve(gram[:used, :used], gram[:used, -size:]))
        residual = gram[-size:, -size:] - gram[-size:, :used] @ fits[-1]
        scores.append(np.linalg.slogdet(residual)[1] + np.log(count) * used * size / count)
    return fits[: np.argmin(scores) + 1]

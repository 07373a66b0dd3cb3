"""The correlated random walk, the usual null model of an animal's track.

It is not a linear process, since its steps turn by an angle and keep their own length.
"""

import numpy as np

from mobviz.core.tables import Floats
from mobviz.dynamics.autoregression import beginnings
from mobviz.dynamics.series import observed

_FEWEST_TURNS = 100
_TRIAL_WALKS = 8
_CONFINED = 0.15  # about one walk in a thousand has less than this share of the mean variance


def could_be_a_walk(series: Floats, rng: np.random.Generator) -> bool:
    """Whether this is a track in the plane that strays as far as a walk on its own steps might."""
    if series.shape[1] != 2 or len(_steps_and_turns(series)[0]) < _FEWEST_TURNS:
        return False
    seen = observed(series)
    walks = correlated_walks(series, _TRIAL_WALKS, rng)[:, seen]
    variances = (np.stack([series[seen], *walks]) / _step_scale(series)).var(axis=1).sum(axis=1)
    return bool(variances[0] >= _CONFINED * variances[1:].mean())


def correlated_walks(series: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Shape (count, n, 2): walks on the series' own steps and turns, drawn at random.

    Each begins where the series does, and again after each long gap, whose length is lost.
    """
    lengths, turns = _steps_and_turns(series)
    drawn = rng.integers(len(lengths), size=(count, len(series)))
    heading = rng.uniform(0, 2 * np.pi, (count, 1)) + np.cumsum(turns[drawn], axis=1)
    moves = lengths[drawn, None] * np.stack([np.cos(heading), np.sin(heading)], axis=2)
    walks = np.cumsum(moves, axis=1) * _step_scale(series)
    began = np.maximum.accumulate(np.arange(len(series)) * beginnings(series))
    return walks - walks[:, began] + series[began]


def _steps_and_turns(series: Floats) -> tuple[Floats, Floats]:
    """The length of each step that follows another, and the angle in radians between the two.

    `series` is shaped (n, 2), with NaN in its gaps. Its axes are scaled to steps of equal spread,
    so their units do not matter.
    """
    moves = np.diff(series, axis=0)
    pairs = np.stack([moves[:-1], moves[1:]])
    pairs = pairs[:, ~np.isnan(pairs).any(axis=(0, 2))]
    if not pairs.any(axis=(0, 1)).all():
        return np.empty(0), np.empty(0)
    before, after = pairs / _step_scale(series) @ [1, 1j]
    return np.abs(after), np.angle(after * before.conj())


def _step_scale(series: Floats) -> Floats:
    return np.sqrt(np.nanmean(np.diff(series, axis=0) ** 2, axis=0))

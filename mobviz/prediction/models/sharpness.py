"""How sure a model should sound, judged by its own day-ahead guesses of the last few days.

The odds of all places are raised to one power, so their order stays as it was. Each candidate power
is weighed by how well it foretold which of those guesses would come true.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mobviz.core.clock import DAY_S
from mobviz.core.tables import Floats, Ints
from mobviz.prediction.records import Records, midnights

REHEARSED_DAYS = 14

_LOG_POWERS = np.linspace(-1.5, 1.0, 11)
_LOG_PRIOR = -0.5 * (_LOG_POWERS / 0.25) ** 2
_NEVER_SURER = 1e-3


@dataclass(frozen=True, eq=False)
class Guess:
    """Where a model fitted to the first `known` records expects encounters that begin at `wall`."""

    known: int
    wall: Floats
    scores: Floats  # (questions, places)
    places: Ints
    novelty: float


def sharpness(past: Records, zone: str, guess: Callable[[Records, Floats], Guess]) -> float:
    """`guess` answers one day's questions from the records known at its midnight."""
    days, fits = past.day.classes[1:][-REHEARSED_DAYS:].tolist(), past.notes
    for day in days:
        if day not in fits:
            spans = past.spans
            rows = np.flatnonzero(np.floor(spans.wall / DAY_S) == day)
            wall, truth = spans.wall[rows], past.place.classes[spans.place[rows]]
            made = fits.get(Guess)
            known = np.count_nonzero(past.wall < day * DAY_S)
            if len(rows) and not (made and made.known == known and set(wall) <= set(made.wall)):
                made = guess(past.known_at(midnights(np.array([day]), zone)[0]), np.unique(wall))
            fits[day] = _log_likelihoods(made, wall, truth) if made and len(rows) else 0.0
    log_weights = sum((fits[day] for day in days), _LOG_PRIOR)
    weights = np.exp(log_weights - log_weights.max())
    return float(np.exp(weights @ _LOG_POWERS / weights.sum()))


def remember(past: Records, guess: Guess) -> None:
    """An evaluation asks about each day in turn, which spares rehearsing it on the next."""
    past.notes[Guess] = guess


def _log_likelihoods(guess: Guess, wall: Floats, truth: Ints) -> Floats:
    """Of the top places' hits and misses, under each power."""
    scores = guess.scores[(guess.wall == wall[:, None]).argmax(axis=1)]
    odds = np.exp(np.exp(_LOG_POWERS)[:, None, None] * (scores - scores.max(axis=1)[:, None]))
    stated = np.clip((1 - guess.novelty) / odds.sum(axis=2), _NEVER_SURER, 1 - _NEVER_SURER)
    is_right = guess.places[scores.argmax(axis=1)] == truth
    return np.log(np.where(is_right, stated, 1 - stated)).sum(axis=1)

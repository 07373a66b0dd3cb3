"""Ask where one person will meet others, for how long, and whom."""

from datetime import timedelta

import pandas as pd

from mobviz.core.clock import Moment
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.prediction.history import History
from mobviz.prediction.listed import index_around
from mobviz.prediction.models import model_named
from mobviz.prediction.models.base import SLOT, Settings
from mobviz.prediction.records import Target


class EncounterPredictor:
    """Given that an encounter begins at a time: its place, its length and the other person.

    model: "auto", the paper's "weighted" and "naive" Bayes, "frequent", "gaussian" or "kernel".
    slot: the time slot of the Bayes models and of `chance`. It must divide the day.
    smoothing: the Bayes models' Laplace count.

    A time without a zone is read on the person's own clock.
    """

    def __init__(
        self, model: str = "auto", *, slot: timedelta = SLOT, smoothing: float = 1.0
    ) -> None:
        self.model, self.slot, self.smoothing = model, slot, smoothing
        self._kind, self._settings = model_named(model), Settings(slot, smoothing)
        self._fitted: History | None = None

    def fit(
        self, events: pd.DataFrame, user: str, *, data: Dataset | None = None
    ) -> "EncounterPredictor":
        """Learn from a table of `find_encounters`. "auto" also reads the contacts' rows.

        `data` tells `chance` when the person was observed.
        """
        if not isinstance(user, str):
            raise InputError(f"User ids are text, so {user!r} needs quotes.")
        self._fitted = History(index_around(events, user), user, self._settings, data)
        return self

    def places(self, when: Moment) -> pd.Series:
        """Probabilities by place, highest first."""
        return self._ask("place", when, None)

    def contacts(self, when: Moment, place: str | None = None) -> pd.Series:
        """Probabilities by user, highest first; at one `place` if given."""
        return self._ask("contact", when, place)

    def duration(self, when: Moment, place: str | None = None) -> pd.Timedelta:
        """The median length: as likely to be passed as not."""
        return self._lengths(when, place, [0.5])[0]

    def duration_range(
        self, when: Moment, place: str | None = None
    ) -> tuple[pd.Timedelta, pd.Timedelta]:
        """The 10th and 90th percentiles of the length."""
        low, high = self._lengths(when, place, [0.1, 0.9])
        return low, high

    def duration_bands(self, when: Moment, place: str | None = None) -> pd.Series:
        """Probabilities by band of length, highest first."""
        return self._ask("duration", when, place)

    def chance(self, when: Moment) -> float:
        """The share of such slots, of those observed, with an encounter in progress; or NaN."""
        history = self._history
        return float(history.attendance.chance[self._settings.context_of(history.wall(when))[0]])

    @property
    def _history(self) -> History:
        if self._fitted is None:
            raise InputError("Call fit(events, user) before asking the predictor.")
        return self._fitted

    def _ask(self, target: Target, when: Moment, place: str | None) -> pd.Series:
        history = self._history
        return history.ranked(history.model(self._kind, place), target, history.wall(when))

    def _lengths(self, when: Moment, place: str | None, quantiles: list[float]) -> pd.Index:
        history = self._history
        seconds = history.model(self._kind, place).durations(history.wall(when), quantiles)[0]
        return pd.to_timedelta(seconds.round(), unit="s")

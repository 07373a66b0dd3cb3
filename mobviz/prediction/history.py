"""One person's past, ready to be questioned by any model."""

from datetime import datetime
from functools import cached_property
from typing import TypeVar, cast

import numpy as np
import pandas as pd

from mobviz.core.clock import Moment, in_zone, wall_seconds
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError, InsufficientData
from mobviz.core.tables import Floats
from mobviz.encounters.index import EncounterIndex
from mobviz.prediction.attendance import Attendance, attendance, observations
from mobviz.prediction.company import Company
from mobviz.prediction.models.base import Model, Settings
from mobviz.prediction.records import BANDS, Records, Target

Kind = TypeVar("Kind", bound=Model)


class History:
    """One person's encounters, the ids behind their codes, and the models fitted to them."""

    def __init__(
        self, index: EncounterIndex, user: str, settings: Settings, data: Dataset | None
    ) -> None:
        self.user, self.zone, self.settings = user, index.zone_of(user), settings
        self.records = Records.of(index, index.code_of(user))
        if not len(self.records):
            raise InsufficientData(f"{user} has no encounters to learn from.")
        self.ids = {
            "place": index.places.categories,
            "contact": index.people.categories,
            "duration": pd.Index(BANDS),
        }
        self._seen = None if data is None else observations(data, user)
        self._company = Company(index, self.zone)
        self._models: dict[tuple[type[Model], str | None], Model] = {}

    @cached_property
    def attendance(self) -> Attendance:
        return attendance(self.records, self.settings, self.zone, self._seen)

    def wall(self, when: Moment) -> Floats:
        """One question: the moment on this person's clock."""
        try:
            if not isinstance(when, datetime | np.datetime64 | str):
                raise ValueError
            return wall_seconds([in_zone(when, self.zone).timestamp()], self.zone)
        except ValueError:
            raise InputError(f"{when!r} is not a date and time, like '2024-03-05 14:00'.") from None

    def model(self, kind: type[Kind], place: str | None = None) -> Kind:
        """Fitted to all the records, or to those at one place."""
        if (kind, place) not in self._models:
            records = self.records
            if place is not None:
                code = self.ids["place"].get_indexer([place])[0]
                records = records.take(records.place.values == code)
                if not len(records):
                    raise InsufficientData(f"{self.user} has met nobody at {place}.")
            self._models[kind, place] = kind(records, self.settings, self._company)
        return cast(Kind, self._models[kind, place])

    def ranked(self, model: Model, target: Target, wall: Floats) -> pd.Series:
        """The answer to one question. What a model keeps back goes evenly to the other ids."""
        ids, known = self.ids[target], model.history.labels(target).classes
        chances, listed = np.zeros(len(ids)), np.zeros(len(ids), dtype=bool)
        chances[known], listed[known] = model.probabilities(target, wall)[0], True
        new = ~listed & (ids != self.user) if target == "contact" else ~listed
        if model.novelty(target) and new.any():
            # With few other ids, one that never occurred must still not come first.
            chances[new] = min(model.novelty(target) / new.sum(), chances.max() / 2)
            listed |= new
        answer = pd.Series(chances / chances.sum(), ids.rename(target), name="probability")
        return answer[listed].sort_values(ascending=False, kind="stable")

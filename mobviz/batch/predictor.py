"""The encounter predictors' scores, by person."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
import pandas as pd

from mobviz.batch.job import (
    BatchOptions,
    Job,
    Outcome,
    PartsOf,
    Request,
    Table,
    in_blocks,
    read_all,
    read_each,
)
from mobviz.batch.visits import Visits
from mobviz.core.errors import InsufficientData
from mobviz.encounters.extraction import EncounterRules, require_encounters
from mobviz.encounters.index import EncounterIndex
from mobviz.prediction.evaluation import FEWEST_RECORDS, METRICS, Evaluation, evaluate

_Shared: TypeAlias = tuple[Visits | EncounterIndex, BatchOptions]

_PEOPLE_PER_PART = 32, 2_000
_PARTS = 20
_NO_SCORES = {"user": "str", "model": "str", "per": "str", "questions": int}
_NO_BINS = {"model": "str", "per": "str", "bin": int, "questions": int}


class Predictor(Job):
    tables = ("predictor_scores", "predictor_calibration")
    uses_all_cores = True

    def __init__(self, request: Request) -> None:
        data, self._settings, self._people = request.data, request.settings, request.people
        rules = EncounterRules.of(self._settings)
        from_visits = rules.source(data) == "visits"
        self._source = request.visits if from_visits else require_encounters(data, rules)
        self.size = len(self._people)

    def shared(self) -> _Shared:
        return self._source, self._settings

    def parts(self) -> Iterator[tuple[int, pd.Index]]:
        if isinstance(self._source, Visits) and self._source.is_vast:
            return ((len(group), group) for group in self._source.in_groups(self._people))
        return in_blocks(self._people, int(np.clip(self.size // _PARTS, *_PEOPLE_PER_PART)))

    @staticmethod
    def work(shared: _Shared, packed: pd.Index) -> dict[str, Table]:
        source, settings = shared
        try:
            found = evaluate(
                source.index_around(packed) if isinstance(source, Visits) else source,
                users=packed.tolist(),
                models=list(settings.models),
                scheme=settings.scheme,
                slot=settings.slot,
                smoothing=settings.smoothing,
                rng=settings.rng,
            )
        except InsufficientData:
            found = Evaluation(
                _empty(_NO_SCORES, METRICS), _empty(_NO_BINS, ("stated", "observed"))
            )
        return {"predictor_scores": found.scores, "predictor_calibration": found.calibration}

    def finish(self, parts_of: PartsOf) -> Outcome:
        bins = read_all(parts_of("predictor_calibration"))
        if bins.empty:
            raise InsufficientData(
                f"Scoring needs someone with {FEWEST_RECORDS} encounters, on more than one day."
            )
        found = Evaluation.pooled(scores := read_all(parts_of("predictor_scores")), bins)
        people = scores.groupby(["per", "model"]).size()
        return {
            "predictor_scores": read_each(parts_of("predictor_scores")),
            "predictor_calibration": [found.calibration],
            "predictor_summary": [found.summary().assign(people=people).reset_index()],
        }


def _empty(keys: dict[str, object], measures: tuple[str, ...]) -> pd.DataFrame:
    types = keys | dict.fromkeys(measures, float)
    return pd.DataFrame({name: pd.Series(dtype=kind) for name, kind in types.items()})

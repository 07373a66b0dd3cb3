"""What a batch run computes, and how."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from typing import get_args

from mobviz.core.errors import InputError
from mobviz.encounters.extraction import EncounterRules
from mobviz.pairs.candidates import Partners, check_partners
from mobviz.pairs.discretization import Source, check_scales
from mobviz.population.options import StudyOptions
from mobviz.prediction.evaluation import Scheme, check_scheme
from mobviz.prediction.models import MODELS
from mobviz.prediction.models.base import ModelOptions

ANALYSES = ("pairs", "encounters", "predictor", "dynamics", "backtests")


@dataclass(frozen=True, kw_only=True)
class BatchOptions(EncounterRules, StudyOptions, ModelOptions):
    """The pages' options by their own names and defaults, and a few that only a run has."""

    only: Collection[str] = ANALYSES
    compare: Source | None = None
    cell_m: float | None = None
    partners: Partners = None
    models: Collection[str] = tuple(MODELS)
    scheme: Scheme = "day ahead"

    def __post_init__(self) -> None:
        EncounterRules.__post_init__(self)
        StudyOptions.__post_init__(self)
        ModelOptions.__post_init__(self)
        object.__setattr__(self, "only", _in_order(self.only, ANALYSES, "analysis"))
        object.__setattr__(self, "models", _in_order(self.models, tuple(MODELS), "model"))
        if self.compare is not None:
            _in_order(self.compare, get_args(Source), "way to compare")
        check_scales(self.step, self.cell_m)
        check_partners(self.partners)
        check_scheme(self.scheme)

    def for_encounters(self) -> EncounterRules:
        return EncounterRules.of(self)

    def for_population(self) -> StudyOptions:
        return StudyOptions(
            **{each.name: getattr(self, each.name) for each in fields(StudyOptions)}
        )


def _in_order(names: Collection[str], known: tuple[str, ...], kind: str) -> tuple[str, ...]:
    names = [names] if isinstance(names, str) else list(names)
    for name in names or [""]:
        if name not in known:
            raise InputError(f"There is no {kind} {name!r}. Choose from {', '.join(known)}.")
    return tuple(name for name in known if name in names)

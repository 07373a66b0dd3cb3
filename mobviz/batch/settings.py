"""What a batch run computes, and how."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from mobviz import population
from mobviz.core.checks import as_duration
from mobviz.core.errors import InputError
from mobviz.dynamics.series import check_count
from mobviz.encounters.extraction import EncounterRules
from mobviz.pairs.whereabouts import check_scales
from mobviz.prediction.evaluation import Scheme
from mobviz.prediction.models import MODELS
from mobviz.prediction.models import base as predictor

ANALYSES = ("pairs", "encounters", "predictor", "dynamics", "backtests")
MOST_PARTNERS = 1_000


@dataclass(frozen=True, kw_only=True)
class Settings:
    """None follows the dataset, as on the pages."""

    only: Collection[str] = ANALYSES
    step: timedelta | None = None
    rng: int = 0
    cell_m: float | None = None
    partners: int | Literal["all"] | None = None
    min_visit: timedelta | None = None
    smooth: bool = True
    models: Collection[str] = tuple(MODELS)
    scheme: Scheme = "day ahead"
    slot: timedelta = predictor.SLOT
    horizon: timedelta | None = None
    as_published: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "only", _in_order(self.only, ANALYSES, "analysis"))
        object.__setattr__(self, "models", _in_order(self.models, tuple(MODELS), "model"))
        check_scales(self.step, self.cell_m)
        if self.partners not in (None, "all"):
            check_count("partners", self.partners, 1, MOST_PARTNERS)
        if self.min_visit is not None:
            object.__setattr__(self, "min_visit", as_duration(self.min_visit, "min_visit"))
        if self.scheme not in ("day ahead", "folds"):
            raise InputError(f'The scheme must be "day ahead" or "folds", not {self.scheme!r}.')
        object.__setattr__(self, "slot", predictor.Settings(self.slot).slot)
        self.for_population()

    def for_encounters(self) -> EncounterRules:
        return EncounterRules(self.min_visit, self.smooth)

    def for_population(self) -> population.StudyOptions:
        return population.StudyOptions(
            horizon=self.horizon, step=self.step, as_published=self.as_published, rng=self.rng
        )


def _in_order(names: Collection[str], known: tuple[str, ...], kind: str) -> tuple[str, ...]:
    names = [names] if isinstance(names, str) else list(names)
    for name in names or [""]:
        if name not in known:
            raise InputError(f"There is no {kind} {name!r}. Choose from {', '.join(known)}.")
    return tuple(name for name in known if name in names)

"""What the Pairs view can be asked."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, Literal

from mobviz.core.dataset import Dataset
from mobviz.core.grid import STEPS
from mobviz.encounters.proximity import DISTANCE_M
from mobviz.pairs.discretization import CELL_SIZES_M, Source, sources
from mobviz.views.settings import Subject, setting

Order = Literal["share", "excess_mi", "mi"]

OFFERED_STEPS = STEPS[4:]


@dataclass(frozen=True)
class Settings(Subject):
    within_m: float = setting(DISTANCE_M, between=(1, 1_000_000), shared=True)
    rank_by: Order = "share"
    compare: Source | None = None
    step: timedelta | None = setting(None, among=OFFERED_STEPS)
    cell_m: float | None = setting(None, among=CELL_SIZES_M)
    everyone: bool = False
    attribute: str | None = setting(None, shared=True)
    detail: str | None = None
    day: date | None = setting(None, reset_by=("person", "partner"))

    def scales(self, data: Dataset) -> dict[str, Any]:
        """The arguments with which `rank_pairs` and its kin follow these settings."""
        source = self.compare if self.compare in sources(data)[1:] else None
        by_cells = len(data.fixes) > 0 and source is None
        return {"source": source, "step": self.step, "cell_m": self.cell_m if by_cells else None}

    def nearness(self, data: Dataset) -> dict[str, Any]:
        """The arguments with which `association` follows them."""
        return {"distance_m": self.within_m} if len(data.fixes) else {}

"""What a run is asked, and an analysis as parts that can be worked on anywhere, in any order."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, TypeAlias, get_args

import pandas as pd
import pyarrow as pa
from pyarrow.parquet import read_table

from mobviz.batch.visits import Visits
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.encounters.extraction import EncounterRules
from mobviz.pairs.candidates import Partners, check_partners
from mobviz.pairs.discretization import Source, check_scales
from mobviz.population.options import StudyOptions
from mobviz.prediction.evaluation import Scheme, check_scheme
from mobviz.prediction.models import MODELS
from mobviz.prediction.models.base import ModelOptions
from mobviz.runtime.lazy import cached_property

Table: TypeAlias = pd.DataFrame | pa.Table
PartsOf = Callable[[str], list[Path]]
Outcome = Mapping[str, Iterable[Table]]
"""The finished tables, each as pieces to be put end to end."""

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


@dataclass(frozen=True, eq=False)
class Request:
    data: Dataset
    people: pd.Index  # sorted: the chosen, or everyone
    settings: BatchOptions

    @property
    def is_everyone(self) -> bool:
        return len(self.people) == len(self.data.users)

    @cached_property
    def visits(self) -> Visits:
        return Visits.of(self.data, EncounterRules.of(self.settings))


class Job(ABC):
    """Raises `InsufficientData` when made, or when finished, if the data cannot serve it.

    The parts depend on the request alone, so a resumed run numbers them as the first did.
    """

    tables: ClassVar[tuple[str, ...]]  # what `work` returns
    unit = "people"
    uses_all_cores: ClassVar[bool] = False  # within one part

    size: int  # in units
    facts: Mapping[str, Any] = {}  # for the manifest

    @abstractmethod
    def __init__(self, request: Request) -> None: ...

    @abstractmethod
    def parts(self) -> Iterable[tuple[int, Any]]:
        """Each part's size, and the part."""

    def shared(self) -> Any:
        """What all parts need. A worker is sent it once."""
        return None

    def pack(self, part: Any) -> Any:
        """What is sent for a part that is yet to be done."""
        return part

    @staticmethod
    @abstractmethod
    def work(shared: Any, packed: Any) -> Mapping[str, Table]: ...

    def finish(self, parts_of: PartsOf) -> Outcome:
        return {name: read_each(parts_of(name)) for name in self.tables}


def in_blocks(people: Any, size: int) -> Iterator[tuple[int, Any]]:
    for first in range(0, len(people), size):
        block = people[first : first + size]
        yield len(block), block


def read_each(files: Sequence[Path]) -> Iterator[pa.Table]:
    return (read_table(file, partitioning=None, page_checksum_verification=True) for file in files)


def read_all(files: Sequence[Path]) -> pd.DataFrame:
    return pa.concat_tables(read_each(files)).to_pandas()


def _in_order(names: Collection[str], known: tuple[str, ...], kind: str) -> tuple[str, ...]:
    names = [names] if isinstance(names, str) else list(names)
    for name in names or [""]:
        if name not in known:
            raise InputError(f"There is no {kind} {name!r}. Choose from {', '.join(known)}.")
    return tuple(name for name in known if name in names)

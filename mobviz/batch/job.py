"""One analysis as parts that can be worked on anywhere, in any order."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd
import pyarrow as pa
from pyarrow.parquet import read_table

from mobviz.batch.options import BatchOptions
from mobviz.batch.parquet import Table
from mobviz.batch.visits import Visits
from mobviz.core.dataset import Dataset

PartsOf = Callable[[str], list[Path]]
Outcome = Mapping[str, Iterable[Table]]
"""The finished tables, each as pieces to be put end to end."""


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
        return Visits.of(self.data, self.settings.for_encounters())


class Job(ABC):
    """Raises `InsufficientData` when made, or when finished, if the data cannot serve it.

    The parts depend on the request alone, so a resumed run numbers them as the first did.
    """

    tables: ClassVar[tuple[str, ...]]  # what `work` returns
    unit = "people"
    uses_all_cores: ClassVar[bool] = False  # within one part
    bytes_in_a_process: int | None = None  # if its parts are worth starting processes for

    size: int  # in units
    facts: dict[str, Any]  # for the manifest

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

"""What became of every row that was read."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd


def _no_rows() -> pd.DataFrame:
    return pd.DataFrame(columns=["reason", "file", "row"])


@dataclass(frozen=True)
class FileReading:
    """How one file was understood."""

    file: str
    format: str
    kind: str
    rows: int
    columns: Mapping[str, str] = field(default_factory=dict)  # role -> the file's column
    has_bare_times: bool = False


@dataclass(frozen=True, eq=False)
class ReadReport:
    """Rows read = rows kept + rows set aside.

    `set_aside` has one row for each row left out: its reason, file and row number, then its values.
    """

    files: tuple[FileReading, ...] = ()
    set_aside: pd.DataFrame = field(default_factory=_no_rows)
    rows_kept: int = 0
    timezone_source: str = "given"  # or "coordinates", "offsets" (in the file), "default"
    has_bare_times: bool = False  # clock times without a zone, whose reading was a choice
    lacks_zone: bool = False  # instants with no zone to show them in, so that hours are UTC's
    notes: tuple[str, ...] = ()

    @property
    def rows_read(self) -> int:
        return sum(file.rows for file in self.files)

    @property
    def reasons(self) -> dict[str, int]:
        """How many rows were set aside for each reason, the commonest first."""
        return self.set_aside["reason"].value_counts().to_dict()

"""How much one load may read."""

from dataclasses import dataclass, field
from threading import Lock

from mobviz.core.errors import InputError

GIGABYTE = 2**30
MAX_GIGABYTES = 2.0
MAX_FILES = 50_000
MAX_NESTING = 3
MAX_COLUMNS = 1_000
# Once parsed, a cell and a row take at least this much, however briefly the file writes them.
_BYTES_PER_CELL = 4
_BYTES_PER_ROW = 24


class OverLimit(InputError):
    """It stops the whole load, whichever file it is met in."""


@dataclass
class Budget:
    """Counts bytes and files before they are unpacked, and refuses the first one too many."""

    max_gigabytes: float = MAX_GIGABYTES
    spent_bytes: int = 0
    files: int = 0
    _lock: Lock = field(default_factory=Lock)

    def check(self, name: str, *, size: int = 0, files: int = 0) -> None:
        if self.files + files > MAX_FILES:
            raise OverLimit(f"{name}: more than the limit of {MAX_FILES:,} files.")
        if self.spent_bytes + size > self.max_gigabytes * GIGABYTE:
            raise OverLimit(
                f"{name}: the data unpacks to more than the limit of {self.max_gigabytes:g} GB."
            )

    def spend(self, name: str, *, size: int = 0, files: int = 0) -> None:
        with self._lock:
            self.check(name, size=size, files=files)
            self.spent_bytes += size
            self.files += files

    def spend_on_table(self, name: str, *, rows: int, columns: int, paid_bytes: int) -> None:
        check_width(name, columns)
        least_bytes = rows * max(columns * _BYTES_PER_CELL, _BYTES_PER_ROW)
        self.spend(name, size=max(0, least_bytes - paid_bytes))

    def spend_on_json(self, name: str, text: bytes) -> None:
        values = sum(text.count(mark) for mark in (b",", b"[", b"{"))
        self.spend_on_table(name, rows=values, columns=1, paid_bytes=len(text))


def check_width(name: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{name} has more than the limit of {MAX_COLUMNS:,} columns.")

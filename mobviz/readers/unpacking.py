"""The limits of one load, and archives opened in memory within them.

Member names are only labels and never touch the disk.
"""

import re
import tarfile
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial
from io import BytesIO
from threading import Lock
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from xopen import xopen

from mobviz.core.errors import InputError
from mobviz.readers.errors import OverLimit, refusing

GIGABYTE = 2**30
MAX_GIGABYTES = 2.0
MAX_FILES = 50_000
MAX_NESTING = 3
MAX_COLUMNS = 1_000

PACKED_ENDING = re.compile(r"\.(zip|tar|tgz|gz|bz2|xz|zstd?)$", re.IGNORECASE)
COMPRESSED = re.compile(rb"\x1f\x8b|BZh[1-9][1\x17]|\xfd7zXZ|\x28\xb5\x2f\xfd")
ZIP = re.compile(rb"PK(\x03\x04|\x05\x06)")
TAR = re.compile(rb".{257}ustar", re.DOTALL)

Member = tuple[str, Callable[[], bytes]]

# Once parsed, a cell and a row take at least this much, however briefly the file writes them.
_BYTES_PER_CELL = 4
_BYTES_PER_ROW = 24
_CHUNK_BYTES = 2**20
_MOST_HELD_UNMEASURED = 2**27
_SURE_SHARE = 0.8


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

    def spend_on_table(self, name: str, rows: int, columns: int, *, paid_bytes: int) -> None:
        check_width(name, columns)
        least_bytes = rows * max(columns * _BYTES_PER_CELL, _BYTES_PER_ROW)
        self.spend(name, size=max(0, least_bytes - paid_bytes))

    def spend_on_json(self, name: str, text: bytes) -> None:
        values = sum(text.count(mark) for mark in (b",", b"[", b"{"))
        self.spend_on_table(name, rows=values, columns=1, paid_bytes=len(text))


def check_width(name: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{name} has more than the limit of {MAX_COLUMNS:,} columns.")


def decompress(name: str, content: bytes, budget: Budget) -> bytes:
    """A stream does not state its size, so a large one is measured before it is held."""
    chunks, size = [], 0
    with _refusing_damage(name), xopen(packed := BytesIO(content), "rb", threads=0) as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            size += len(chunk)
            budget.check(name, size=size)
            if size <= _MOST_HELD_UNMEASURED:
                chunks.append(chunk)
            else:  # enough is known to refuse one that is far too large without unpacking it all
                budget.check(name, size=int(_SURE_SHARE * size * len(content) / packed.tell()))
        budget.spend(name, size=size)
        if size <= _MOST_HELD_UNMEASURED:
            return b"".join(chunks)
        chunks.clear()
    with xopen(BytesIO(content), "rb", threads=0) as stream:
        return stream.read(size)


def zip_members(name: str, content: bytes, budget: Budget) -> list[Member]:
    budget.check(name, files=_count_entries(content))
    with _refusing_damage(name):
        archive = ZipFile(BytesIO(content))
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    budget.spend(name, size=sum(entry.file_size for entry in entries), files=len(entries))
    for entry in entries:
        if entry.flag_bits & 1:
            raise InputError(f"{name} is protected by a password. Unpack it first.")
        if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise InputError(f"{name} uses an unusual kind of compression. Unpack it first.")
    return [(entry.filename, partial(_unzip, name, archive, entry)) for entry in entries]


def tar_members(name: str, content: bytes, budget: Budget) -> list[Member]:
    members: list[Member] = []
    with _refusing_damage(name), tarfile.open(fileobj=BytesIO(content), mode="r:") as archive:
        for entry in archive:
            budget.spend(name, files=1)
            if entry.isfile() and not entry.issparse():
                span = memoryview(content)[entry.offset_data : entry.offset_data + entry.size]
                members.append((entry.name, span.tobytes))
    return members


def zipped(members: Mapping[str, bytes]) -> bytes:
    with ZipFile(packed := BytesIO(), "w") as archive:
        for name in sorted(members):
            archive.writestr(ZipInfo(name), members[name])
    return packed.getvalue()


def _count_entries(content: bytes) -> int:
    """Quicker than listing them. The last record gives the directory's size, except in zip64."""
    end = content.rfind(b"PK\x05\x06")
    is_zip64 = b"PK\x06\x07" in content[end - 20 : end]
    size = end if is_zip64 else int.from_bytes(content[end + 12 : end + 16], "little")
    return content.count(b"PK\x01\x02", max(end - size, 0))


def _unzip(name: str, archive: ZipFile, entry: ZipInfo) -> bytes:
    with _refusing_damage(name), archive.open(entry) as stream:
        # A bounded read, since the stated size may be a lie.
        return stream.read(entry.file_size + 1)


def _refusing_damage(name: str) -> AbstractContextManager[None]:
    """Each decompressor has errors of its own."""
    return refusing(f"{name} is cut off or damaged. Copy or download it again.", Exception)

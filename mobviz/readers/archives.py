"""Open archives in memory. Member names are only labels and never touch the disk."""

import re
import tarfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from xopen import xopen

from mobviz.core.errors import InputError
from mobviz.readers.limits import Budget

Member = tuple[str, Callable[[], bytes]]

SUFFIX = re.compile(r"\.(zip|tar|tgz|gz|bz2|xz|zstd?)$", re.IGNORECASE)
_COMPRESSED = re.compile(rb"\x1f\x8b|BZh[1-9][1\x17]|\xfd7zXZ|\x28\xb5\x2f\xfd")
_CHUNK_BYTES = 2**20
_MOST_HELD_UNMEASURED = 2**27
_SURE_SHARE = 0.8


def is_zip(content: bytes) -> bool:
    return content.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def is_tar(content: bytes) -> bool:
    return content[257:262] == b"ustar"


def is_compressed(content: bytes) -> bool:
    return bool(_COMPRESSED.match(content))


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


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each decompressor has errors of its own
        raise InputError(f"{name} is cut off or damaged. Copy or download it again.") from error

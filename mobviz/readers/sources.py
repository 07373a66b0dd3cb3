"""List the files behind whatever was handed to `load`."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any, TypeAlias

import pandas as pd

from mobviz.core.errors import InputError
from mobviz.core.study_file import MANIFEST, SUFFIX
from mobviz.readers import unpacking
from mobviz.readers.formats import DATA_ENDINGS, refuse_unsupported
from mobviz.readers.formats.gis import GIVE_ALL_PARTS, SIDECARS
from mobviz.readers.raw import File
from mobviz.readers.unpacking import MAX_NESTING, PACKED_ENDING, Budget

OneSource: TypeAlias = str | os.PathLike[str] | pd.DataFrame | IO[bytes]
Source: TypeAlias = OneSource | Iterable[OneSource] | Mapping[str, bytes | pd.DataFrame]
_ZIPS_THAT_ARE_ONE_FILE = (".xlsx", ".xlsm", ".xlsb", ".ods", ".numbers", ".npz", ".kmz")
_STUDY = re.compile(rb"PK\x03\x04.{26}%b" % MANIFEST.encode(), re.DOTALL)
_SYSTEM_FILE = re.compile(r"(^|/)(\.[^./]|__MACOSX/|~\$|Thumbs\.db$|_SUCCESS$)")
_COMPANION = re.compile(
    r"(^|[/_ -])(readme|licen[cs]e|notice|citation|changelog)(\.txt)?$"
    r"|(^|/)(_cabs|labels)\.txt$",
    re.IGNORECASE,
)


@dataclass
class Listing:
    title: str
    files: list[File] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)


def list_files(source: Source, budget: Budget) -> Listing:
    given = named_sources(source)
    if not given:
        raise InputError("No files were given.")
    first = PurePosixPath(given[0][0]).name
    listing = Listing(first if len(given) == 1 else f"{first} and {len(given) - 1:,} more")
    for name, item in given:
        for file in _files_of(name, item, budget):
            _add(file, listing, budget, depth=0)
    _attach_sidecars(listing)
    if not listing.files:
        for name in listing.passed_over:
            refuse_unsupported(File(name, bytes))
        raise InputError(f"{listing.title} holds no data files.")
    seen: Counter[str] = Counter()
    for at, file in enumerate(listing.files):
        seen[file.name] += 1
        listing.files[at] = replace(file, name=numbered(file.name, seen[file.name]))
    return listing


def numbered(name: str, number: int) -> str:
    """The second file named a.csv is "a (2).csv"."""
    path = PurePosixPath(name)
    return name if number == 1 else str(path.with_stem(f"{path.stem} ({number})"))


def named_sources(source: Source) -> list[tuple[str, Any]]:
    if isinstance(source, Mapping):
        return [(str(name), item) for name, item in source.items()]
    is_one = isinstance(source, str | bytes | pd.DataFrame) or hasattr(source, "read")
    items: list[Any] = [source] if is_one or not isinstance(source, Iterable) else list(source)
    paths = {_existing(item): None for item in items if isinstance(item, str | os.PathLike)}
    paths |= {sidecar: None for path in paths for sidecar in _beside_shapefile(path)}
    named: list[tuple[str, Any]] = list(zip(relative_names(paths), paths, strict=True))
    for number, item in enumerate(items, start=1):
        if not isinstance(item, str | os.PathLike):
            label = None if isinstance(item, pd.DataFrame) else getattr(item, "name", None)
            fallback = "table" if len(items) == 1 else f"table {number}"
            named.append((Path(label).name if isinstance(label, str) else fallback, item))
    return named


def relative_names(paths: Collection[PurePath]) -> list[str]:
    """Each path below the deepest folder that all those on its drive share."""
    roots: dict[str, PurePath] = {}
    for path in paths:
        root = roots.get(path.anchor, path.parent)
        roots[path.anchor] = next(
            up for up in (root, *root.parents) if path.parent.is_relative_to(up)
        )
    return [path.relative_to(roots[path.anchor]).as_posix() for path in paths]


def _existing(given: str | os.PathLike[str]) -> Path:
    path = Path(os.path.abspath(os.path.expanduser(given)))  # noqa: PTH100, PTH111 (keeps links' names)
    if not os.fspath(given) or not (os.path.isfile(path) or os.path.isdir(path)):  # noqa: PTH112, PTH113 (never raise)
        raise InputError(f"There is no file or folder {os.fspath(given)[:200]!r}.")
    return path


def _files_of(name: str, item: Any, budget: Budget) -> Iterator[File]:
    if isinstance(item, pd.DataFrame):
        yield File(name, lambda: item)
    elif isinstance(item, Path) and item.is_dir():
        for folder, subfolders, names in os.walk(item):
            subfolders[:] = sorted(each for each in subfolders if not each.startswith("."))
            budget.spend(name, files=len(names))
            for path in filter(Path.is_file, (Path(folder, each) for each in sorted(names))):
                label = f"{name}/{path.relative_to(item).as_posix()}"
                if _holds_data(label):
                    budget.spend(name, size=path.stat().st_size)
                yield File(label, partial(_read_path, label, path), is_member=True)
    elif isinstance(item, Path):
        budget.spend(name, size=item.stat().st_size, files=1)
        yield File(name, partial(_read_path, name, item))
    elif isinstance(item, bytes) or hasattr(item, "read"):
        content = item if isinstance(item, bytes) else getattr(item, "getvalue", item.read)()
        content = content.encode() if isinstance(content, str) else content
        budget.spend(name, size=len(content), files=1)
        yield File(name, lambda: content)
    else:
        raise InputError(
            f"Cannot load a value of type {type(item).__name__}. "
            "Give a path, a DataFrame, an open file or a list of them."
        )


def _read_path(name: str, path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from error


def _holds_data(name: str) -> bool:
    suffix = PurePosixPath(name).suffix.lower()
    is_data = suffix in DATA_ENDINGS or suffix[1:].isdecimal() or PACKED_ENDING.match(suffix)
    return bool(is_data) and not _COMPANION.search(name)


def _add(file: File, listing: Listing, budget: Budget, depth: int) -> None:
    if file.is_member:
        if _SYSTEM_FILE.search(file.name.partition("/")[2]):
            return
        if not _holds_data(file.name):
            listing.passed_over.append(file.name)
            return
        if not PACKED_ENDING.search(file.name):
            listing.files.append(file)  # unpacked later, on a worker thread
            return
    content = file.read()
    if isinstance(content, pd.DataFrame):
        listing.files.append(file)
        return
    if unpacking.COMPRESSED.match(content):
        content = unpacking.decompress(file.name, content, budget)
    is_study = file.suffix == SUFFIX or bool(_STUDY.match(content))
    is_one_file = file.suffix in _ZIPS_THAT_ARE_ONE_FILE and not file.name.lower().endswith(".zip")
    is_zip = unpacking.ZIP.match(content) and not is_one_file
    if is_study or not (is_zip or unpacking.TAR.match(content)):
        listing.files.append(replace(file, read=lambda: content, is_study=is_study))
        return
    if depth == MAX_NESTING:
        raise InputError(f"{file.name}: archives are nested more than {MAX_NESTING} deep.")
    members = unpacking.zip_members if is_zip else unpacking.tar_members
    for name, read in sorted(members(file.name, content, budget), key=lambda member: member[0]):
        label = "/".join([file.name, *re.findall(r"[^/\\]+", name.removeprefix("./"))])
        _add(File(label, read, is_member=True), listing, budget, depth + 1)


def _beside_shapefile(path: Path) -> list[Path]:
    spelled = str.upper if path.suffix.isupper() else str.lower
    endings = SIDECARS if path.suffix.lower() == ".shp" else ()
    return [*filter(Path.is_file, (path.with_suffix(spelled(each)) for each in endings))]


def _attach_sidecars(listing: Listing) -> None:
    """The files of one shapefile become one."""

    def stem(file: File) -> str:
        return file.name.rpartition(".")[0].lower()

    parts = [file for file in listing.files if file.suffix in SIDECARS]
    sidecars: dict[str, dict[str, File]] = {}
    for part in parts:
        sidecars.setdefault(stem(part), {})[part.suffix] = part
    listing.files = [
        replace(file, sidecars=sidecars.pop(stem(file), {})) if file.suffix == ".shp" else file
        for file in listing.files
        if file.suffix not in SIDECARS
    ]
    for stray in (part for part in parts if stem(part) in sidecars):
        if not stray.is_member:
            raise InputError(f"{stray.name} is part of a shapefile. {GIVE_ALL_PARTS}")
        listing.passed_over.append(stray.name)

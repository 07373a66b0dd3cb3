"""Shapefiles: points in the .shp, their index, attributes, CRS and encoding in files beside it."""

from collections.abc import Iterable, Mapping
from io import BytesIO
from pathlib import PurePosixPath
from zipfile import ZipFile, ZipInfo

from mobviz.core.errors import InputError
from mobviz.readers.formats.content import Content
from mobviz.readers.formats.geometry import read_layer
from mobviz.readers.raw import RawTable

SUFFIXES = (".shp",)
SIDECARS = (".shx", ".dbf", ".prj", ".cpg", ".qix", ".sbn", ".sbx", ".qpj", ".qmd")


def fits(content: Content) -> bool:
    return content.head.startswith(b"\0\0\x27\x0a")


def read(content: Content) -> list[RawTable]:
    parts = {
        suffix: Content.of(file, content.budget).data
        for suffix, file in content.file.sidecars.items()
    }
    if missing := [suffix for suffix in (".shx", ".dbf") if suffix not in parts]:
        raise InputError(
            f"{content.name} is a shapefile without its {' and '.join(missing)}. "
            "Give its .shp, .shx, .dbf and .prj together, or in one zip."
        )
    if _is_cut_off(content.data, parts[".shx"], parts[".dbf"]):
        raise InputError(f"{content.name} or one of its parts is cut off. Copy it again.")
    crs = parts.get(".prj", b"").decode("latin-1").lstrip("ï»¿").strip() or None
    # GDAL sees these names and no others.
    shown = {f"layer{suffix}": parts[suffix] for suffix in parts.keys() & {".shx", ".dbf", ".cpg"}}
    data = _zipped({"layer.shp": content.data, **shown})
    return [read_layer(content, data, "layer", name=content.name, format="Shapefile", crs=crs)]


def bundled(named: Iterable[tuple[str, bytes]]) -> list[tuple[str, bytes]]:
    """These uploads, with the parts of each shapefile as one zip, so that a list shows it once."""
    files = [(PurePosixPath(name), name, data) for name, data in named]
    bundles: dict[str, dict[str, bytes]] = {
        path.stem: {} for path, _, _ in files if path.suffix.lower() in SUFFIXES
    }
    others = []
    for path, name, data in files:
        if path.stem in bundles and path.suffix.lower() in SUFFIXES + SIDECARS:
            bundles[path.stem][name] = data
        else:
            others.append((name, data))
    return others + [(f"{stem}.zip", _zipped(parts)) for stem, parts in bundles.items()]


def _zipped(members: Mapping[str, bytes]) -> bytes:
    with ZipFile(packed := BytesIO(), "w") as archive:
        for name in sorted(members):
            archive.writestr(ZipInfo(name), members[name])
    return packed.getvalue()


def _is_cut_off(shp: bytes, shx: bytes, dbf: bytes) -> bool:
    """By the sizes in their headers. GDAL would hand on empty shapes instead."""
    rows, header, row = (
        int.from_bytes(part, "little") for part in (dbf[4:8], dbf[8:10], dbf[10:12])
    )
    is_short = any(len(part) < 2 * int.from_bytes(part[24:28]) for part in (shp, shx))
    return is_short or len(dbf) < header + rows * row

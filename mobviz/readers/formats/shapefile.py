"""Shapefiles: points in the .shp, their index, attributes, CRS and encoding in files beside it."""

from io import BytesIO
from zipfile import ZipFile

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
    with ZipFile(packed := BytesIO(), "w") as archive:  # GDAL sees these names and no others
        archive.writestr("layer.shp", content.data)
        for suffix in parts.keys() & {".shx", ".dbf", ".cpg"}:
            archive.writestr(f"layer{suffix}", parts[suffix])
    data = packed.getvalue()
    return [read_layer(content, data, "layer", name=content.name, format="Shapefile", crs=crs)]


def _is_cut_off(shp: bytes, shx: bytes, dbf: bytes) -> bool:
    """By the sizes in their headers. GDAL would hand on empty shapes instead."""
    rows, header, row = (
        int.from_bytes(part, "little") for part in (dbf[4:8], dbf[8:10], dbf[10:12])
    )
    is_short = any(len(part) < 2 * int.from_bytes(part[24:28]) for part in (shp, shx))
    return is_short or len(dbf) < header + rows * row

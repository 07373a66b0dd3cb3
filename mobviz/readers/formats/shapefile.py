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
    crs = parts.get(".prj", b"").decode("latin-1").lstrip("ï»¿").strip() or None
    with ZipFile(packed := BytesIO(), "w") as archive:  # GDAL sees these names and no others
        archive.writestr("layer.shp", content.data)
        for suffix in parts.keys() & {".shx", ".dbf", ".cpg"}:
            archive.writestr(f"layer{suffix}", parts[suffix])
    data = packed.getvalue()
    return [read_layer(content, data, "layer", name=content.name, format="Shapefile", crs=crs)]

"""GeoPackages and shapefiles through GDAL, and a column of shapes as columns of x, y and altitude.

GDAL picks its driver by content, and some drivers open whatever a file names. So it is given only
a shapefile under names of our own, or a GeoPackage that refers to nothing outside itself.
"""

import sqlite3
import struct
import warnings
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mobviz.core.errors import InputError
from mobviz.readers.errors import NotMobilityData, Question, refusing
from mobviz.readers.raw import File, RawTable, distinct_names
from mobviz.readers.unpacking import Budget, check_width, zipped
from mobviz.readers.values.positions import names_degrees, point_coordinates, refuse_file_references
from mobviz.readers.vocabulary import is_coordinate, role_of

SIDECARS = (".shx", ".dbf", ".prj", ".cpg", ".qix", ".sbn", ".sbx", ".qpj", ".qmd")
GIVE_ALL_PARTS = "Give its .shp, .shx, .dbf and .prj together, or in one zip."

_EXPORT_POINTS = "Export a point for each fix, with its time."
_JOURNAL_MODE = slice(18, 20)
_NOT_STORED = """
    SELECT type, name FROM sqlite_master
    WHERE lower(type) NOT IN ('index', 'trigger') AND sql NOT LIKE 'CREATE TABLE %'
"""
_LAYERS = """
    SELECT table_name, organization, organization_coordsys_id, definition
    FROM gpkg_contents
    LEFT JOIN gpkg_geometry_columns AS geometry USING (table_name)
    LEFT JOIN gpkg_spatial_ref_sys AS crs ON crs.srs_id = geometry.srs_id
    WHERE data_type IN ('features', 'attributes') AND table_name != 'layer_styles'
"""


def read_geopackage(file: File, data: bytes, budget: Budget) -> list[RawTable]:
    """Each layer of points, and each plain table, is a table."""
    if data[68:70] != b"GP":
        raise NotMobilityData(
            f"{file.name} is an SQLite database, which mobviz does not read. "
            "Export the table as CSV or GeoPackage."
        )
    stored, layers = _stored_tables(file.name, bytearray(data))
    tables = []
    for layer, crs in layers.items():
        name = file.name if len(layers) == 1 else f"{file.name}/{layer}"
        with suppress(NotMobilityData):
            tables.append(_read_layer(name, "GeoPackage", stored, layer, crs, budget))
    if not tables:
        raise NotMobilityData(f"{file.name} holds no points. {_EXPORT_POINTS}")
    return tables


def read_shapefile(file: File, data: bytes, budget: Budget) -> list[RawTable]:
    parts = {suffix: sidecar.read() for suffix, sidecar in file.sidecars.items()}
    if missing := " and ".join(suffix for suffix in (".shx", ".dbf") if suffix not in parts):
        raise InputError(f"{file.name} is a shapefile without its {missing}. {GIVE_ALL_PARTS}")
    if _is_cut_off(data, parts[".shx"], parts[".dbf"]):
        raise InputError(f"{file.name} or one of its parts is cut off. Copy it again.")
    crs = parts.get(".prj", b"").decode("latin-1").lstrip("ï»¿").strip() or None
    shown = {f"layer{suffix}": parts[suffix] for suffix in parts.keys() & {".shx", ".dbf", ".cpg"}}
    packed = zipped({"layer.shp": data, **shown})
    return [_read_layer(file.name, "Shapefile", packed, "layer", crs, budget)]


def bundled(named: Iterable[tuple[str, bytes]]) -> list[tuple[str, bytes]]:
    """These uploads, with the parts of each shapefile as one zip, so that a list shows it once."""
    files = [(PurePosixPath(name), name, data) for name, data in named]
    bundles: dict[str, dict[str, bytes]] = {
        path.stem: {} for path, _, _ in files if path.suffix.lower() == ".shp"
    }
    others = []
    for path, name, data in files:
        if path.stem in bundles and path.suffix.lower() in (".shp", *SIDECARS):
            bundles[path.stem][name] = data
        else:
            others.append((name, data))
    return others + [(f"{stem}.zip", zipped(parts)) for stem, parts in bundles.items()]


def with_coordinates(table: RawTable, geometry: str, crs: str | None) -> RawTable:
    """Other columns named x and y give way, since they may predate a change of CRS."""
    shapes = table.cells[geometry]
    x, y, z = point_coordinates(shapes)
    kept = {
        name: table.cells[name]
        for name in table.cells.column_names
        if name != geometry and (not is_coordinate(name) or names_degrees(name))
    }
    roles = set(map(role_of, kept))
    is_other_shape = np.isnan(x) & np.asarray(pc.is_valid(shapes))
    if not roles >= {"lat", "lon"}:
        if len(x) and is_other_shape.all():
            raise NotMobilityData(f"{table.file} holds lines or areas. {_EXPORT_POINTS}")
        kept |= {"x": pa.array(x, from_pandas=True), "y": pa.array(y, from_pandas=True)}
        table = replace(table, crs=crs, faults={"not a point": is_other_shape})
    if "alt" not in roles and np.isfinite(z).any():
        kept["alt"] = pa.array(z, from_pandas=True)
    return replace(table, cells=pa.table(kept))


def _read_layer(
    name: str, format: str, data: bytes, layer: str, crs: str | None, budget: Budget
) -> RawTable:
    from pyogrio.errors import DataLayerError, DataSourceError
    from pyogrio.raw import open_arrow  # slow to import, and most files do without

    # Bytes in memory have no ending, which GDAL remarks on.
    warnings.filterwarnings("ignore", ".*non conformant file extension", RuntimeWarning)
    errors = DataSourceError, DataLayerError, pa.ArrowException, OSError, UnicodeError
    with (
        refusing(f"{name} is cut off or damaged. Export it again.", *errors),
        open_arrow(data, layer=layer, use_pyarrow=True, datetime_as_string=True) as (about, reader),
    ):
        check_width(name, len(reader.schema))
        batches = []
        for batch in reader:
            budget.spend(name, size=batch.nbytes)
            batches.append(batch)
        cells = pa.Table.from_batches(batches, reader.schema)
        cells.validate(full=True)
    if about["geometry_type"] is None:
        return RawTable(name, format, cells)
    *attributes, geometry = distinct_names(cells.column_names)
    # Coordinates among the attributes do not follow when a point is moved.
    kept = [each for each in attributes if not is_coordinate(each)]
    cells = cells.rename_columns([*attributes, geometry]).select([*kept, geometry])
    return with_coordinates(RawTable(name, format, cells), geometry, crs)


def _stored_tables(name: str, data: bytearray) -> tuple[bytes, dict[str, str | None]]:
    """The database without its views and virtual tables, and each layer's CRS.

    In GDAL those could open other files. Plain SQLite removes them, since it cannot.
    """
    data[_JOURNAL_MODE] = b"\1\1"  # one left with a write-ahead log would not open in memory
    try:
        with closing(sqlite3.connect(":memory:")) as database:
            database.deserialize(data)
            dropped = database.execute(_NOT_STORED).fetchall()
            for kind, table in dropped:
                quoted = table.replace('"', '""')
                database.execute(f'DROP {"VIEW" if kind == "view" else "TABLE"} "{quoted}"')
            for row in database.execute("SELECT * FROM gpkg_spatial_ref_sys"):
                refuse_file_references(" ".join(map(str, row)))
            layers = {layer: _crs(*crs) for layer, *crs in database.execute(_LAYERS)}
            if not any(table in layers for _, table in dropped):
                return database.serialize(), layers
    except Question as error:
        raise error.about(name) from None
    except (sqlite3.Error, UnicodeError) as error:
        if "no such module" not in str(error):
            raise InputError(f"{name} is cut off or damaged. Export it again.") from error
    raise InputError(
        f"{name} has views or virtual tables, which could refer to other files. "
        "Export the layer to a GeoPackage of its own."
    )


def _crs(organization: str | None, code: int | None, definition: str | None) -> str | None:
    if str(organization).upper() == "EPSG":
        return f"EPSG:{code}"
    return None if "undefined" in str(definition or "undefined")[:40].lower() else definition


def _is_cut_off(shp: bytes, shx: bytes, dbf: bytes) -> bool:
    """By the sizes in their headers. GDAL would hand on empty shapes instead."""
    rows, header, row = struct.unpack("<4xIHH", dbf[:12].ljust(12, b"\0"))
    is_short = any(len(part) < 2 * int.from_bytes(part[24:28]) for part in (shp, shx))
    return is_short or len(dbf) < header + rows * row

"""GeoPackage: each layer of points, and each plain table, is a table."""

import sqlite3
from contextlib import closing, suppress

from mobviz.core.errors import InputError
from mobviz.readers.formats.content import Content
from mobviz.readers.formats.geometry import read_layer
from mobviz.readers.questions import Question
from mobviz.readers.raw import NotMobilityData, RawTable
from mobviz.readers.values.crs import refuse_file_references

SUFFIXES = (".gpkg",)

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


def fits(content: Content) -> bool:
    return content.head.startswith(b"SQLite format 3\0")


def read(content: Content) -> list[RawTable]:
    if content.head[68:70] != b"GP":
        raise NotMobilityData(
            f"{content.name} is an SQLite database, which mobviz does not read. "
            "Export the table as CSV or GeoPackage."
        )
    data, layers = _stored_tables(content)
    tables = []
    for layer, crs in layers.items():
        name = content.name if len(layers) == 1 else f"{content.name}/{layer}"
        with suppress(NotMobilityData):
            tables.append(read_layer(content, data, layer, name=name, format="GeoPackage", crs=crs))
    if not tables:
        raise NotMobilityData(
            f"{content.name} holds no points. Export a point for each fix, with its time."
        )
    return tables


def _stored_tables(content: Content) -> tuple[bytes, dict[str, str | None]]:
    """The database without its views and virtual tables, and each layer's CRS.

    In GDAL those could open other files. Plain SQLite removes them, since it cannot.
    """
    name, data = content.name, bytearray(content.data)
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

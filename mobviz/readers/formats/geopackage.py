"""GeoPackage: each layer of points, and each plain table, is a table."""

import sqlite3
from contextlib import closing, suppress

from mobviz.core.errors import InputError
from mobviz.readers.formats.content import Content
from mobviz.readers.formats.geometry import read_layer
from mobviz.readers.raw import NotMobilityData, RawTable
from mobviz.readers.values.crs import refuse_file_references

SUFFIXES = (".gpkg",)

_JOURNAL_MODE = slice(18, 20)
# Views, virtual tables and computed columns run code when read, which can open other files.
_RUNS_CODE = """
    SELECT name FROM sqlite_schema AS entry
    WHERE type = 'view' AND (name LIKE 'gpkg%' OR name IN (SELECT table_name FROM gpkg_contents))
        AND name NOT LIKE 'gpkg_2d_gridded%'
    OR type = 'table' AND CASE
        WHEN rootpage > 0 AND sql LIKE 'CREATE TABLE%'
        THEN EXISTS (SELECT 1 FROM pragma_table_xinfo(entry.name) WHERE hidden = 2)
        ELSE replace(sql, '"', '') NOT LIKE 'CREATE VIRTUAL TABLE ' || name || ' USING rtree(%'
            OR name GLOB '*[ (]USING*'
    END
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
    # A database that was left with a write-ahead log opens in memory only without it.
    data = b"\1\1".join((content.data[: _JOURNAL_MODE.start], content.data[_JOURNAL_MODE.stop :]))
    layers, tables = _checked_layers(content.name, data), []
    for layer, crs in layers.items():
        name = content.name if len(layers) == 1 else f"{content.name}/{layer}"
        with suppress(NotMobilityData):
            tables.append(read_layer(content, data, layer, name=name, format="GeoPackage", crs=crs))
    if not tables:
        raise NotMobilityData(
            f"{content.name} holds no points. Export a point for each fix, with its time."
        )
    return tables


def _checked_layers(name: str, data: bytes) -> dict[str, str | None]:
    """Each layer's CRS. Plain SQLite looks first, since it cannot reach outside the bytes."""
    try:
        with closing(sqlite3.connect(":memory:")) as database:
            database.deserialize(data)
            kinds = dict(database.execute("SELECT lower(name), type FROM sqlite_schema"))
            is_listed = kinds.get("gpkg_contents") == "table"
            if not is_listed or database.execute(_RUNS_CODE).fetchone():
                raise InputError(
                    f"{name} has views or virtual tables, which could refer to other files. "
                    "Export the layer to a GeoPackage of its own."
                )
            for row in database.execute("SELECT * FROM gpkg_spatial_ref_sys"):
                refuse_file_references(name, " ".join(map(str, row)))
            return {layer: _crs(*crs) for layer, *crs in database.execute(_LAYERS)}
    except sqlite3.Error as error:
        raise InputError(f"{name} is cut off or damaged. Export it again.") from error


def _crs(organization: str | None, code: int | None, definition: str | None) -> str | None:
    if str(organization).upper() == "EPSG":
        return f"EPSG:{code}"
    return None if "undefined" in str(definition or "undefined")[:40].lower() else definition

"""What the GIS formats share: a column of shapes becomes plain columns of x, y and altitude."""

import warnings
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mobviz.core.errors import InputError
from mobviz.readers.formats.content import Content
from mobviz.readers.limits import check_width
from mobviz.readers.raw import NotMobilityData, RawTable, distinct_names
from mobviz.readers.values.crs import names_degrees
from mobviz.readers.values.positions import point_coordinates
from mobviz.readers.vocabulary import role_of

NOT_A_POINT = "not a point"
BESIDE_A_TRACK = "waypoint or route point beside a track"


def with_coordinates(table: RawTable, geometry: str, crs: str | None) -> RawTable:
    """Other columns named x and y give way, since they may predate a change of CRS."""
    shapes = table.cells[geometry]
    x, y, z = point_coordinates(shapes)
    kept = {
        name: table.cells[name]
        for name in table.cells.column_names
        if name != geometry and (role_of(name) not in ("lat", "lon") or names_degrees(name))
    }
    roles = set(map(role_of, kept))
    is_other_shape = np.isnan(x) & np.asarray(pc.is_valid(shapes))
    if not roles >= {"lat", "lon"}:
        if len(x) and is_other_shape.all():
            raise NotMobilityData(
                f"{table.file} holds lines or areas. Export a point for each fix, with its time."
            )
        kept |= {"x": pa.array(x, from_pandas=True), "y": pa.array(y, from_pandas=True)}
        table = replace(table, crs=crs, faults={NOT_A_POINT: is_other_shape})
    if "alt" not in roles and np.isfinite(z).any():
        kept["alt"] = pa.array(z, from_pandas=True)
    return replace(table, cells=pa.table(kept))


def read_layer(
    content: Content, data: bytes, layer: str, *, name: str, format: str, crs: str | None
) -> RawTable:
    """One layer through GDAL.

    GDAL picks its driver by content, and some drivers open whatever a file names. So `data` must
    be known to be a shapefile, or a GeoPackage that refers to nothing outside itself.
    """
    from pyogrio.errors import DataLayerError, DataSourceError
    from pyogrio.raw import open_arrow  # slow to import, and most files do without

    # Bytes in memory have no ending, which GDAL remarks on.
    warnings.filterwarnings("ignore", ".*non conformant file extension", RuntimeWarning)
    batches = []
    try:
        opened = open_arrow(data, layer=layer, use_pyarrow=True, datetime_as_string=True)
        with opened as (about, reader):
            check_width(name, len(reader.schema))
            for batch in reader:
                content.budget.spend(name, size=batch.nbytes)
                batches.append(batch)
            cells = pa.Table.from_batches(batches, reader.schema)
            cells.validate(full=True)
    except (DataSourceError, DataLayerError, pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"{name} is cut off or damaged. Export it again.") from error
    table = RawTable(file=name, format=format, cells=cells)
    if about["geometry_type"] is None:
        return table
    *attributes, geometry = distinct_names(cells.column_names)
    # Coordinates among the attributes do not follow when a point is moved.
    kept = [each for each in attributes if role_of(each) not in ("lat", "lon")]
    cells = cells.rename_columns([*attributes, geometry]).select([*kept, geometry])
    return with_coordinates(replace(table, cells=cells), geometry, crs)

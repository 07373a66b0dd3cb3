"""Bytes to raw tables. A format is one module and one line of `FORMATS`."""

from typing import Protocol

from mobviz.readers.formats import (
    cabspotting,
    delimited,
    frames,
    geojson,
    geolife,
    geopackage,
    gpx,
    json_records,
    kml,
    parquet,
    shapefile,
    timeline,
    xlsx,
)
from mobviz.readers.formats.content import Content, File
from mobviz.readers.formats.unsupported import refuse_unsupported
from mobviz.readers.limits import Budget
from mobviz.readers.raw import RawTable


class Format(Protocol):
    """What a format's module defines."""

    @property
    def SUFFIXES(self) -> tuple[str, ...]:
        """The endings of the files in a folder or archive that are worth opening."""

    def fits(self, content: Content) -> bool:
        """Judged by the content where it can be, since endings often lie."""

    def read(self, content: Content) -> list[RawTable]: ...


# The first that fits is used. Binary formats come first, since the others decode the bytes.
FORMATS: tuple[Format, ...] = (
    frames,
    parquet,
    geopackage,
    shapefile,
    kml,
    xlsx,
    gpx,
    geojson,
    timeline,
    json_records,
    geolife,
    cabspotting,
    delimited,
)


def read_tables(file: File, budget: Budget) -> list[RawTable]:
    content = Content.of(file, budget)
    refuse_unsupported(file, content.head)
    return next(each for each in FORMATS if each.fits(content)).read(content)

"""Bytes to raw tables. A format is one function `read(file, data, budget)` and one line here."""

import re
from collections.abc import Callable, Iterable

import pandas as pd

from mobviz.core.errors import InputError
from mobviz.core.study_file import SUFFIX
from mobviz.readers.errors import NotMobilityData
from mobviz.readers.formats import delimited, frames, gis, json_files, xml_files
from mobviz.readers.raw import HEAD_BYTES, File, RawTable, as_utf8
from mobviz.readers.unpacking import ZIP, Budget

# A format's endings, how its content starts, and its reader. The first that fits is used. Endings
# often lie, so they decide only where there is no pattern. Else they show what is worth opening.
Format = tuple[str, bytes | None, Callable[[File, bytes, Budget], list[RawTable]]]

BINARY_FORMATS: tuple[Format, ...] = (
    (".parquet .pq .geoparquet", rb"PAR1", frames.read_parquet),
    (".gpkg", rb"SQLite format 3\0", gis.read_geopackage),
    (".shp", rb"\0\0\x27\x0a", gis.read_shapefile),
    (".kmz", None, xml_files.read_kmz),
    (".xlsx .xlsm .xls", ZIP.pattern, frames.read_workbook),
)
# These are given UTF-8.
TEXT_FORMATS: tuple[Format, ...] = (
    (".kml", None, xml_files.read_kml),
    ("", rb"\W*<.{,1000}?(?<=[<:])kml[\s>]", xml_files.read_kml),
    (".gpx", None, xml_files.read_gpx),
    ("", rb"(?i:\s*<(\?xml|!|gpx))", xml_files.read_gpx),
    (".json .geojson .ndjson", None, json_files.read),
    (".jsonl .geojsonl", rb'\s*(\{\s*["}]|\[\s*[{\[\]])', json_files.read),
    (".plt", rb"(?i:\s*geolife trajectory)", delimited.read_geolife),
    (".csv .tsv .tab .txt .dat .log", rb"", delimited.read),
)
DATA_ENDINGS = {"", *gis.SIDECARS}.union(
    *(each[0].split() for each in BINARY_FORMATS + TEXT_FORMATS)
)

_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_AS_GPX = "Export the activity as GPX."
_AS_LAYER = "Export its points as GeoPackage or CSV."
_AS_TABLE = "Export the table as CSV or Parquet."
_FROM_R = "Write the table from R with write.csv()."
# Recognised only to say what to export instead: what it is, its endings, its start, the way out.
_UNSUPPORTED = (
    ("an xls or encrypted workbook", "", rb"\xd0\xcf\x11\xe0", "Save it as xlsx or CSV."),
    ("an ods, xlsb or Numbers workbook", "ods xlsb numbers", None, "Save it as xlsx or CSV."),
    ("a FIT file", "fit", rb"[\x0c\x0e].{7}\.FIT", _AS_GPX),
    ("a TCX file", "tcx", rb".{,400}<TrainingCenterDatabase", _AS_GPX),
    ("an NMEA log", "nmea", rb"\s*\$G[A-Z]{4},", "Convert it to GPX, with GPSBabel for example."),
    ("an IGC flight log", "igc", None, "Convert it to GPX, with GPSBabel for example."),
    ("raw AIS messages", "", rb"[^\n]{,80}![A-Z]{2}VD[MO],", "Decode the positions to CSV."),
    ("a RADIUS detail file", "", rb"\w{3} \w{3} [^\n]+\n\t[\w-]+ = ", "Export radacct as CSV."),
    ("R data", "rds rda rdata", rb"RD[XAB][23]\n|X\n\0\0\0[\x02\x03]", _FROM_R),
    ("a MATLAB file", "mat", rb"MATLAB \d\.\d MAT", "Write the table with writetable()."),
    ("NetCDF or HDF5", "nc h5 hdf5", rb"CDF[\x01\x02\x05]|\x89HDF", _AS_TABLE),
    ("a Stata, SPSS or SAS file", "dta sav sas7bdat", rb"<stata_dta>|\$FL[23]@", _AS_TABLE),
    ("a Feather or Arrow file", "feather arrow", rb"ARROW1|FEA1", _AS_TABLE),
    ("an ORC or Avro file", "orc avro", rb"Obj\x01", _AS_TABLE),
    ("a pickle or NumPy file", "pkl pickle npy npz", rb"\x80[\x02-\x05]|\x93NUMPY", _AS_TABLE),
    ("a database", "mdb accdb duckdb", rb"\0\x01\0\0Standard |.{8}DUCK\0?\W", _AS_TABLE),
    ("a FlatGeobuf file", "fgb", rb"fgb\x03", _AS_LAYER),
    ("a GML or MapInfo layer", "gml mif", None, _AS_LAYER),
    ("part of a file geodatabase", "gdbtable", None, _AS_LAYER),
    ("a GDAL virtual file", "vrt", rb".{,400}<(OGRVRTDataSource|VRTDataset)", _AS_LAYER),
    ("a 7z, RAR or LZ4 archive", "7z rar lz4", rb"7z\xbc\xaf|Rar!\x1a", "Unpack it first."),
    ("a PDF document", "pdf", rb"%PDF-", "Ask its source for the table as CSV."),
    ("a web page", "html htm", rb"(?i:\s*<(!doctype html|html))", "Download the data file itself."),
)


def read_tables(file: File, budget: Budget) -> list[RawTable]:
    data = file.read()
    if isinstance(data, pd.DataFrame):
        return [frames.read_frame(file.name, data)]
    refuse_unsupported(file, data[:HEAD_BYTES])
    if tables := _read_as(BINARY_FORMATS, file, data, budget):
        return tables
    data = as_utf8(file.name, data)
    head = data[:HEAD_BYTES]
    if len(_CONTROL_BYTES.findall(head)) > len(head) / 30:
        raise InputError(f"{file.name} is a binary file, not a table or a track.")
    if not data or data.isspace():
        raise NotMobilityData(f"{file.name} is empty.")
    return _read_as(TEXT_FORMATS, file, data, budget)


def refuse_unsupported(file: File, head: bytes = b"") -> None:
    if file.is_study or file.suffix == SUFFIX:
        raise NotMobilityData(f"{file.name} is a saved study. Open it by itself.")
    for what, suffixes, start, advice in _UNSUPPORTED:
        if file.suffix[1:] in suffixes.split() or (start and re.match(start, head, re.DOTALL)):
            raise NotMobilityData(f"{file.name} is {what}, which mobviz does not read. {advice}")


def _read_as(formats: Iterable[Format], file: File, data: bytes, budget: Budget) -> list[RawTable]:
    for endings, start, read in formats:
        if file.suffix in endings.split() if start is None else _starts(data, start):
            return read(file, data, budget)
    return []


def _starts(data: bytes, pattern: bytes) -> bool:
    return bool(re.match(pattern, data[:HEAD_BYTES], re.DOTALL))

"""Formats that are recognised only to say what to export instead."""

import re

from mobviz.core.study_file import SUFFIX
from mobviz.readers.formats.content import File
from mobviz.readers.raw import NotMobilityData

_AS_GPX = "Export the activity as GPX."
_AS_LAYER = "Export its points as GeoPackage or CSV."
_AS_TABLE = "Export the table as CSV or Parquet."
_FROM_R = "Write the table from R with write.csv()."

# What it is, its endings, how its content starts (a pattern), and the way out.
_FORMATS = (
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


def refuse_unsupported(file: File, head: bytes = b"") -> None:
    if file.is_study or file.suffix == SUFFIX:
        raise NotMobilityData(f"{file.name} is a saved study. Open it by itself.")
    for what, suffixes, start, advice in _FORMATS:
        if file.suffix[1:] in suffixes.split() or (start and re.match(start, head, re.DOTALL)):
            raise NotMobilityData(f"{file.name} is {what}, which mobviz does not read. {advice}")

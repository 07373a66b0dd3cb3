"""Folders, archives, ids from names, and the limits."""

import gzip
import subprocess
import sys
import tarfile
import zipfile
from io import BytesIO
from pathlib import PureWindowsPath

import openpyxl
import pandas as pd
import pytest
from xopen import xopen

import mobviz
from mobviz import InputError
from mobviz.readers import unpacking
from mobviz.readers.recognition.ids import ids_from_names
from mobviz.readers.sources import relative_names
from tests.readers.files import FIXES, assert_same, read, zipped

TRACE = "time,lat,lon\n1700000000,45,9\n"
PARQUET = pd.read_csv(BytesIO(FIXES.encode())).to_parquet()


def test_every_way_of_handing_over_a_table(tmp_path):
    (folder := tmp_path / "study").mkdir()
    (path := folder / "a.csv").write_text(FIXES, encoding="utf-8")
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        archive.add(folder, "study")
    packed = gzip.compress(FIXES.encode())
    sources = [
        str(path),
        [path, path],
        folder,
        tmp_path / "a.tar.gz",
        BytesIO(packed),
        pd.read_csv(path),
        {"a.parquet": PARQUET},
        {"a.zip": zipped({"b.zip": zipped({"c.csv.gz": packed})})},
    ]
    for source in sources:
        data = mobviz.load(source)
        assert_same(data, read(FIXES))
        assert data.report.rows_read == 4
        assert str(tmp_path) not in data.report.files[0].file


def test_other_files_in_an_archive_are_named_and_passed_over():
    others = {
        "README.txt": "Hello",
        "map.png": "x",
        "about.json": "{}",
        "__MACOSX/._a.csv": "x",
        ".DS_Store": "x",
    }
    data = read({"s.zip": zipped({"a.csv": FIXES, **others})})
    assert data.report.notes == (
        "Not read as data: s.zip/README.txt, s.zip/about.json, s.zip/map.png.",
    )


def test_an_unknown_table_in_an_archive_is_not_dropped_quietly():
    with pytest.raises(InputError, match=r"s\.zip/b\.csv"):
        read({"s.zip": zipped({"a.csv": FIXES, "b.csv": "1700000000,45.1,9.2"})})


@pytest.mark.parametrize(
    ("groups", "ids"),
    [
        ([["gps/gps_u07.csv", "gps/gps_u08.csv"]], "u07 u08"),
        ([["u07/gps.csv", "u08/gps.csv.gz"]], "u07 u08"),
        ([["u07/gps_u07.csv", "u08/gps_u08.csv"]], "u07 u08"),
        ([["s.zip/walk.gpx"]], "walk"),
        ([["anna_2024-03-01.gpx", "anna_2024-03-02.gpx", "bob_2024-03-01.gpx"]], "anna anna bob"),
        ([["anna/2024-03-01.csv", "anna/2024-03-02.csv"]], "anna anna"),
        ([["gps_u07.csv"], ["wifi_u07.csv"]], "u07 u07"),
        ([["gps_u07.csv", "gps_u08.csv"], ["wifi_u07.csv"]], "u07 u08 u07"),
        ([["track.csv", "track (2).csv"]], "track (2)"),
        ([["anna.smith.csv", "anna.jones.csv"]], "anna.smith anna.jones"),
    ],
)
def test_ids_from_file_names(groups, ids):
    found = ids_from_names(groups)
    assert [found[file] for group in groups for file in group] == ids.split()


def test_two_uploads_of_one_name_are_two_people():
    uploads = [BytesIO(TRACE.encode()), BytesIO(TRACE.encode())]
    for upload in uploads:
        upload.name = "track.csv"
    assert len(mobviz.load(uploads).users) == 2


BROKEN = {
    "empty.csv": (b"", "is empty"),
    "blank.csv": (b"\n \n", "is empty"),
    "header.csv": (b"user,time,lat,lon\n", "no rows"),
    "image.csv": (bytes(range(256)) * 8, "binary"),
    "cut.csv": (FIXES.encode()[:-16], "cut off"),
    "cut.csv.gz": (gzip.compress(FIXES.encode())[:-12], "cut off"),
    "cut.zip": (zipped({"a.csv": FIXES})[:-30], "cut off"),
    "cut.xlsx": (zipped({"a.xml": FIXES})[:-30], "cut off"),
    "cut.parquet": (PARQUET[:-30], "cut off"),
    "cut.json": (b'{"locations": [{"latitudeE7": 4', "cut off"),
    "cut.gpx": (b'<gpx><trk><trkseg><trkpt lat="1" lon="1">', "cut off"),
    "deep.json": (b"[" * 100_000, "not valid JSON"),
    "odd.json": (b'{"locations": [{"latitudeE7": 1}, 1]}', "malformed"),
    "none.zip": (zipped({}), "no data files"),
    "prose.txt": (b"Dear colleague,\nhere is the data.\n", "column"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_file_is_named_with_the_cause(name):
    content, cause = BROKEN[name]
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read({name: content})


@pytest.mark.parametrize("source", ["missing.csv", "", "a\0b", None, 7, [], b"a,b", pd.DataFrame()])
def test_what_is_no_source_is_refused(source):
    with pytest.raises(InputError):
        mobviz.load(source)


def test_member_names_never_touch_the_disk(tmp_path, monkeypatch):
    (inner := tmp_path / "inner").mkdir()
    monkeypatch.chdir(inner)
    data = read({"a.zip": zipped({"../up.csv": TRACE, str(tmp_path / "rooted.csv"): TRACE})})
    assert len(data.fixes) == 2
    assert list(tmp_path.rglob("*")) == [inner]


def test_links_in_an_archive_are_not_followed(tmp_path):
    (private := tmp_path / "private.csv").write_text(TRACE)
    link = tarfile.TarInfo("a.csv")
    link.type, link.linkname = tarfile.SYMTYPE, str(private)
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.addfile(link)
    with pytest.raises(InputError, match="no data files"):
        mobviz.load(tmp_path / "a.tar")


def test_too_many_files(monkeypatch):
    monkeypatch.setattr(unpacking, "MAX_FILES", 10)
    with pytest.raises(InputError, match=r"many\.zip.*limit of 10 files"):
        read({"many.zip": zipped({f"{each}.csv": TRACE for each in range(11)})})


def test_archives_nested_too_deep():
    content = zipped({"a.csv": FIXES})
    for _ in range(unpacking.MAX_NESTING):
        content = zipped({"inner.zip": content})
    with pytest.raises(InputError, match="nested more than 3 deep"):
        read({"outer.zip": content})


@pytest.mark.parametrize(
    "pack",
    [
        lambda text: text,
        gzip.compress,
        lambda text: zipped({"a.csv": text}),
        lambda text: pd.read_csv(BytesIO(text)).to_parquet(),
    ],
)
def test_the_size_limit_counts_what_is_unpacked(pack):
    content = pack(("user,time,lat,lon\n" + "a,1700000000,45,9\n" * 100_000).encode())
    with pytest.raises(InputError, match=r"big.*limit of 0\.001 GB"):
        read({"big": content}, max_gigabytes=0.001)


def test_a_zip_that_understates_its_size_is_not_believed():
    with zipfile.ZipFile(saved := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", TRACE * 1_000)
        archive.getinfo("a.csv").file_size = 100
    with pytest.raises(InputError, match="damaged"):
        read({"a.zip": saved.getvalue()})


def test_a_far_off_cell_does_not_fill_the_memory():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["ZZ1048576"] = "x"
    book.save(saved := BytesIO())
    with pytest.raises(InputError, match="limit of 2 GB"):
        read({"a.xlsx": saved.getvalue()})


UNDER_A_MEMORY_CAP = """
import resource, sys
from mobviz import InputError, load
held_kb = next(int(line.split()[1]) for line in open("/proc/self/status") if "VmData" in line)
resource.setrlimit(resource.RLIMIT_DATA, ((held_kb + 300_000) * 1024,) * 2)
try:
    load(sys.argv[1])
except InputError as error:
    print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.slow
def test_a_bomb_is_refused_within_a_memory_cap(tmp_path):
    (bomb := tmp_path / "bomb.csv.gz").write_bytes(gzip.compress(b"1" * 2**24) * 200)
    run = subprocess.run(
        [sys.executable, "-c", UNDER_A_MEMORY_CAP, bomb], capture_output=True, text=True
    )
    assert "bomb.csv.gz: the data unpacks to more than the limit of 2 GB" in run.stdout, run.stderr


@pytest.mark.parametrize(
    "content",
    [
        b"user,time\n" + b"\n" * 100_000,
        b"[" + b"{}," * 50_000 + b"{}]",
        pd.DataFrame({"time": pd.Categorical(["x" * 10_000] * 1_000)}).to_parquet(),
    ],
    ids=["lines", "records", "repeated text"],
)
def test_small_files_that_would_swell_count_as_large(content):
    with pytest.raises(InputError, match=r"limit of 0\.001 GB"):
        read({"small": content}, max_gigabytes=0.001)


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
def test_every_compression_at_its_lowest_level(suffix, tmp_path):
    with xopen(path := tmp_path / f"a.csv.{suffix}", "wb", compresslevel=1, threads=0) as file:
        file.write(FIXES.encode())
    assert_same(mobviz.load(tmp_path), read(FIXES))
    with pytest.raises(InputError, match="cut off"):
        read({"a": path.read_bytes()[:-6]})


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("ride.fit", b"\x0e\x10\0\0\0\0\0\0.FIT", "FIT file.*GPX"),
        ("ride.xml", b"<?xml version='1.0'?>\n<TrainingCenterDatabase/>", "TCX file.*GPX"),
        ("log.txt", b"$GPRMC,120000,A,4500.0,N,00900.0,E", "NMEA log.*GPX"),
        ("herd.rds", gzip.compress(b"X\n\0\0\0\x03"), "R data.*write.csv"),
        ("tags.db", b"SQLite format 3\0" + bytes(100), "SQLite database.*CSV"),
        ("all.zip", zipped({"a.nc": "CDF"}), "NetCDF.*CSV"),
    ],
)
def test_a_format_that_is_not_read_is_named_with_a_way_out(name, content, advice):
    with pytest.raises(InputError, match=f"{name}.*{advice}"):
        read({name: content})


def test_paths_on_two_drives_are_named_below_their_own_folders():
    paths = [*map(PureWindowsPath, ["C:/gps/a/x.csv", "D:/wifi/y.csv", "C:/gps/b/x.csv"])]
    assert relative_names(paths) == ["a/x.csv", "y.csv", "b/x.csv"]

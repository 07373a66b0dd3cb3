"""Coordinate systems and GIS formats, and that none of them reaches outside its file."""

import json
import sqlite3
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import geopandas
import pandas as pd
import pytest
import shapely

import mobviz
from mobviz import InputError
from mobviz.readers.errors import Question
from mobviz.readers.file_list import FileList
from tests.readers.files import read, rows, utc, zipped

TIMES = ["2024-03-01T13:00:00+01:00", "2024-03-01T12:05:00+00:00"]
IN_UTC = ["2024-03-01 12:00:00", "2024-03-01 12:05:00"]
# On the central meridian of UTM zone 32, a northing is 0.9996 times the arc from the equator.
UTM = "id,time,x,y\n" + "".join(f"007,{time},500000,4982950.4\n" for time in TIMES)
KML = '<kml xmlns="http://www.opengis.net/kml/2.2" xmlns:gx="urn:gx"><Document>{}</Document></kml>'
TRACK = (
    f"<Placemark><name>ride</name><gx:Track><when>{TIMES[0]}</when><when>{TIMES[1]}</when>"
    "<gx:coord>9 45 100</gx:coord><gx:coord>9 45 110</gx:coord></gx:Track></Placemark>"
)


@pytest.fixture
def layer():
    """Two fixes at 45 N, 9 E, in UTM, beside an x and y from before they were projected."""
    columns = {"user": "Zoë", "time": TIMES, "x": 1.0, "y": 2.0}
    points = geopandas.points_from_xy([500_000] * 2, [4_982_950.4] * 2, [100, 110])
    return geopandas.GeoDataFrame(columns, geometry=points, crs=32632)


@pytest.fixture
def server():
    """The address of a server of our own, which must never be asked for anything."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as listener:
        Thread(target=listener.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{listener.server_port}/a.csv"
        listener.shutdown()
    assert asked == []


def assert_both_fixes(data):
    assert rows(data.fixes, "lat", "lon") == [pytest.approx((45, 9), abs=1e-6)] * 2
    assert utc(data.fixes["time"]) == IN_UTC


def features(*shapes, **members):
    listed = [
        {"geometry": {"type": kind, "coordinates": at}, "properties": properties}
        for kind, at, properties in shapes
    ]
    return json.dumps({"type": "FeatureCollection", "features": listed, **members})


def placemark(times, name="a"):
    point = "<Point><coordinates> 9,45 </coordinates></Point>"
    return f"<Placemark><name>{name}</name>{times}{point}</Placemark>"


@pytest.mark.parametrize("crs", [32632, "epsg:32632", "+proj=utm +zone=32 +datum=WGS84"])
def test_projected_metres_are_read_in_the_crs_given(crs):
    assert_both_fixes(read(UTM, crs=crs))


def test_a_projected_crs_leaves_a_file_of_degrees_alone():
    data = read({"a.csv": UTM, "b.csv": "id,time,lat,lon\nb,1700000000,45,9"}, crs=32632)
    assert rows(data.fixes, "lat", "lon") == [pytest.approx((45, 9), abs=1e-6)] * 3


@pytest.mark.parametrize(("crs", "cause"), [("EPSG:1", "not a known CRS"), (4326, "not degrees")])
def test_a_wrong_crs_is_refused(crs, cause):
    with pytest.raises(InputError, match=cause):
        read(UTM, crs=crs)


def test_small_x_and_y_are_asked_about_and_every_answer_reads():
    plan = "id,time,x,y\na,1700000000,9,45\na,1700090000,12,49"
    with pytest.raises(Question, match="degrees, metres or grid cells") as asked:
        read(plan)
    degrees, metres = (read(plan, **answer) for answer in asked.value.answers.values())
    assert rows(degrees.fixes, "lat", "lon") == [(45, 9), (49, 12)]
    assert metres.trace("a").steps_m == pytest.approx([5])
    assert read(plan, crs="500 m").trace("a").steps_m == pytest.approx([2_500], rel=1e-4)


@pytest.mark.parametrize(
    ("time", "lat", "lon"), [("2024-01-01 10:00+01", 52.5, 13.4), ("1700000000", 35.7, 139.7)]
)
def test_points_with_the_latitude_first_are_asked_about(time, lat, lon):
    swapped = f"id,time,point\na,{time},POINT({lat} {lon})"
    with pytest.raises(Question, match="latitude comes first") as asked:
        read(swapped)
    for data in (
        read(swapped, **asked.value.answers["Latitude first"]),
        read(f"id,time,point\na,{time},POINT({lon} {lat})"),
    ):
        assert rows(data.fixes, "lat", "lon") == [(lat, lon)]


@pytest.mark.parametrize("position", ["33.5,S,70.25,W", "-33.5,S,70.25,w", "3330.0,S,07015.0,W"])
def test_hemispheres_in_columns_of_their_own(position):
    data = read(f"time,latitude,N/S,longitude,E/W\n1700000000,{position}")
    assert rows(data.fixes, "lat", "lon") == [(-33.5, -70.25)]


@pytest.mark.parametrize("name", ["a.gpkg", "a.shp", "a.geojson", "a.parquet", "native.parquet"])
def test_a_declared_crs_is_honoured_before_one_given(layer, name, tmp_path):
    path = tmp_path / name
    if path.suffix == ".parquet":
        layer.to_parquet(path, geometry_encoding="geoarrow" if "native" in name else "WKB")
    else:
        layer.to_file(path)
    uploads = {each.name: each.read_bytes() for each in tmp_path.iterdir()}
    for source in (path, tmp_path, uploads, {"a.zip": zipped(uploads)}):
        assert_both_fixes(data := mobviz.load(source, crs=3857))
        assert rows(data.fixes, "user", "alt") == [("Zoë", 100), ("Zoë", 110)]
        assert data.report.notes == ()


def test_a_geodataframe_and_the_points_of_postgis(layer):
    assert_both_fixes(mobviz.load(layer))
    points = shapely.set_srid(shapely.force_2d(layer.geometry.array), 32632)
    table = pd.DataFrame({"time": TIMES})
    for geom in (
        shapely.to_wkb(points, hex=True, include_srid=True),
        "SRID=32632;POINT(500000 4982950.4)",
    ):
        assert_both_fixes(mobviz.load(table.assign(geom=geom)))


def test_a_geopackage_keeps_its_points_and_passes_over_its_areas(layer, tmp_path):
    areas = layer.assign(geometry=layer.buffer(10))
    areas.to_file(path := tmp_path / "a.gpkg", layer="areas")
    with pytest.raises(InputError, match="holds no points"):
        mobviz.load(path)
    layer.assign(time=pd.to_datetime(TIMES, utc=True)).to_file(path, layer="my fixes")
    assert_both_fixes(mobviz.load(path))
    with pytest.raises(InputError, match=r"cut\.gpkg is cut off"):
        read({"cut.gpkg": path.read_bytes()[:-20_000]})


def test_a_shapefile_that_is_not_whole(layer, tmp_path):
    layer.to_file(tmp_path / "a.shp")
    parts = {each.name: each.read_bytes() for each in tmp_path.iterdir()}
    for missing, cause in {"a.dbf": "without its .dbf", "a.shp": "part of a shapefile"}.items():
        with pytest.raises(InputError, match=cause):
            read({name: each for name, each in parts.items() if name != missing})
    for cut in ("a.shp", "a.shx", "a.dbf"):
        with pytest.raises(InputError, match="cut off"):
            read(parts | {cut: parts[cut][:-12]})
    del parts["a.prj"]
    with pytest.raises(Question, match="projected metres"):
        read(parts)
    assert_both_fixes(read(parts, crs=32632))
    (upload,) = (listed := FileList().add(parts.items())).files
    assert_both_fixes(listed.change([upload.answered({"crs": 32632})]).data)


@pytest.mark.parametrize(
    "line",
    [
        ("LineString", [[9, 45], [9, 45]], {"time": TIMES[0], "coordTimes": TIMES}),
        ("LineString", [[9, 45], [9, 45]], {"coordinateProperties": {"times": TIMES}}),
        ("MultiLineString", [[[9, 45]], [[9, 45]]], {"coordTimes": [TIMES[:1], TIMES[1:]]}),
        ("LineString", [[9, 45, 0, 1709294400], [9, 45, 0, 1709294700]], {}),
    ],
)
def test_a_timed_geojson_line_comes_before_waypoints(line):
    data = read({"a.geojson": features(line, ("Point", [10, 46], {"time": "2020-01-01"}))})
    assert_both_fixes(data)
    assert data.report.reasons == {"waypoint or route point beside a track": 1}


@pytest.mark.parametrize(
    "body",
    [
        TRACK + placemark(""),
        "".join(placemark(f"<TimeStamp><when>{time}</when></TimeStamp>") for time in TIMES),
        "".join(
            placemark(
                f'<ExtendedData><Data name="time"><value>{time}</value></Data></ExtendedData>'
            )
            for time in TIMES
        ),
        placemark("<TimeSpan><begin>{}</begin><end>{}</end></TimeSpan>".format(*TIMES))
        + placemark(f"<TimeSpan><begin>{TIMES[1]}</begin></TimeSpan>"),
    ],
    ids=["track", "stamps", "data", "animation"],
)
def test_kml_and_kmz(body):
    document = KML.format(f"<Folder><name>Rides</name>{body}</Folder>")
    for files in ({"a.kml": document}, {"a.kmz": zipped({"doc.kml": document, "a.png": "x"})}):
        assert_both_fixes(data := read(files))
        assert data.users == ("a",)


def test_a_kml_placemark_with_a_span_is_a_visit():
    span = "<TimeSpan><begin>{}</begin><end>{}</end></TimeSpan>".format(*TIMES)
    visits = read({"a.kml": KML.format(placemark(span))}).sessions
    assert utc(visits["start"]) + utc(visits["end"]) == IN_UTC


def virtual_file(source):
    layer = f"<OGRVRTLayer name='layer'><SrcDataSource>{source}</SrcDataSource></OGRVRTLayer>"
    return f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>"


@pytest.mark.parametrize("name", ["a.vrt", "a.gpkg", "a.shp", "a.kml", "a.gpx", "a.geojson"])
def test_a_gdal_virtual_file_is_refused_under_any_name(name, server):
    with pytest.raises(InputError, match="GDAL virtual file"):
        read({name: virtual_file(f"/vsicurl/{server}")})


def test_links_in_kml_and_geojson_are_not_followed(server):
    link = f"<NetworkLink><Link><href>{server}</href></Link></NetworkLink>"
    assert_both_fixes(read({"a.kml": KML.format(link + TRACK)}))
    crs = {"type": "link", "properties": {"href": server}}
    with pytest.raises(InputError, match="links are not followed"):
        read({"a.geojson": features(("Point", [9, 45], {"time": TIMES[0]}), crs=crs)})


@pytest.mark.parametrize("suffix", [".shp", ".shx", ".dbf", ".prj", ".cpg"])
def test_no_part_of_a_shapefile_can_be_a_virtual_file(layer, suffix, server, tmp_path):
    layer.assign(user="a").to_file(tmp_path / "a.shp")
    part = tmp_path / f"a{suffix}"
    part.write_bytes(part.read_bytes()[:4] + virtual_file(f"/vsicurl/{server}").encode())
    with suppress(InputError):
        assert_both_fixes(mobviz.load(tmp_path))


@pytest.mark.parametrize("how", ["VirtualOGR('{}')", "VirtualText('{}', 'UTF-8') -- USING rtree("])
def test_a_geopackage_cannot_name_another_file(layer, how, server, tmp_path):
    (private := tmp_path / "private.csv").write_text(UTM)
    for number, source in enumerate((private, f"/vsicurl/{server}")):
        layer.to_file(path := tmp_path / f"{number}.gpkg")
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("PRAGMA writable_schema = ON")
            sql = f"CREATE VIRTUAL TABLE other USING {how.format(source)}"
            database.execute(
                "INSERT INTO sqlite_master VALUES ('table','other','other',0,?)", [sql]
            )
        with pytest.raises(InputError, match="could refer to other files"):
            mobviz.load(path)


@pytest.mark.parametrize("crs", ["+init={}:1", "+proj=longlat +ellps=WGS84 +nadgrids={}"])
def test_a_crs_cannot_name_another_file(crs, tmp_path):
    (private := tmp_path / "private").write_text("<1> +proj=utm +zone=32 <>")
    stated = {"type": "name", "properties": {"name": crs.format(private)}}
    with pytest.raises(InputError, match="refers to another file"):
        read({"a.geojson": features(("Point", [9, 45], {"time": TIMES[0]}), crs=stated)})
    for table in (UTM, "id,time,lat,lon\na,1700000000,45,9"):
        with pytest.raises(InputError, match="refers to another file"):
            read(table, crs=crs.format(private))

"""What comes through the browser is read as users mean it, and can open no other file or URL."""

import json
import sqlite3
import threading
import zipfile
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from ecoleeway.dashboard.charts.wording import worded
from ecoleeway.dashboard.roads.data.reading import read_uploads
from ecoleeway.dashboard.roads.data.uploads import Uploads
from ecoleeway.models.documents import write_document
from ecoleeway.models.io.files import unreported
from ecoleeway.models.roads.reader import load_scenario
from tests.models.roads.gis_files import (
    FEET,
    LONLAT,
    ROAD,
    UTM,
    geopandas,
    height,
    move,
    rasterio,
    shapely,
    write_lines,
    write_raster,
)


@pytest.fixture
def url():
    """A server on loopback. The test fails if anything is asked of it."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        do_HEAD = do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
    assert asked == []


@pytest.fixture
def upload(tmp_path):
    """Uploads files to a slot of a page that has a terrain. Gives the scenario and any problem."""
    uploads = Uploads()
    before = load_scenario("koala", terrain=write_raster(tmp_path / "page.tif", height))

    def send(slot, *paths):
        files = {path.name: path.read_bytes() for path in paths}
        reading = read_uploads(before, {slot: files}, uploads, unreported)
        assert (reading.scenario is before) == bool(reading.problems)
        return reading.scenario, worded(reading.problems.get(slot, ""))

    yield send
    uploads.close()


def written(path, text):
    path.write_text(text, "utf-8")
    return path


def zipped(path, name, content):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(name, content)
    return path


def test_a_shapefile_in_several_files_and_a_no_go_area(upload, tmp_path):
    shapefile = write_lines(tmp_path / "road.shp", [ROAD], FEET)
    scenario, _ = upload("road", *tmp_path.glob("road.*"))
    np.testing.assert_allclose(scenario.road.points, ROAD, atol=0.01)
    assert "needs its .shx" in upload("road", shapefile)[1]
    park = geopandas.GeoSeries([shapely.Polygon(ROAD[:3])], crs=UTM).to_crs(LONLAT)
    park.to_file(tmp_path / "park.gpkg")
    ((outline,),) = upload("no_go", tmp_path / "park.gpkg")[0].no_go
    np.testing.assert_allclose(outline[:3], ROAD[:3], atol=0.01)


@pytest.mark.parametrize("suffix", [".tif", ".asc", ".img"])
def test_an_indirect_raster_under_another_name(upload, url, tmp_path, suffix):
    for source in (f"/vsicurl/{url}/a.tif", tmp_path / "page.tif"):
        text = (
            '<VRTDataset rasterXSize="9" rasterYSize="9"><GeoTransform>0,1,0,9,0,-1</GeoTransform>'
            '<VRTRasterBand dataType="Byte" band="1"><SimpleSource><SourceFilename>'
            f"{source}</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"
        )
        assert "Cannot read" in upload("terrain", written(tmp_path / f"dem{suffix}", text))[1]


def test_a_raster_whose_overviews_or_data_lie_elsewhere(upload, url, tmp_path):
    tags = {"OVERVIEW_FILE": f"/vsicurl/{url}/overview.tif"}
    assert (
        "names another" in upload("terrain", write_raster(tmp_path / "a.tif", height, tags=tags))[1]
    )

    # An IMG file may keep its cells in a second file, which it names. This name leads back here.
    name = "x" * 200
    split = write_raster(tmp_path / f"{name}.img", height, use_spill=True)
    private = split.with_suffix(".ige").rename(tmp_path / "private.ige")
    route = f"../../../../../..{private.as_posix()}".encode().ljust(len(name) + 4, b"\0")
    (aimed := tmp_path / "b.img").write_bytes(
        split.read_bytes().replace(f"{name}.ige".encode(), route)
    )
    try:
        with rasterio.open(aimed) as unguarded:
            assert unguarded.read(1).min() > 900
        refusal = "another folder"
    except rasterio.RasterioIOError:  # Later versions of GDAL do not follow the name either.
        refusal = "Cannot read"
    assert refusal in upload("terrain", aimed)[1]


@pytest.mark.parametrize("opening", ["", "<kml/>", "<gpx></gpx>"])
@pytest.mark.parametrize("suffix", [".kml", ".gpx", ".gpkg", ".shp", ".geojson", ".kmz"])
def test_an_indirect_vector_file_under_another_name(upload, url, tmp_path, opening, suffix):
    for source in (f"{url}/a.geojson", write_lines(tmp_path / "private.gpkg", [ROAD])):
        text = (
            f'{opening}<OGRVRTDataSource><OGRVRTLayer name="private"><SrcDataSource>{source}'
            "</SrcDataSource></OGRVRTLayer></OGRVRTDataSource>"
        )
        path = tmp_path / f"road{suffix}"
        assert upload(
            "road", zipped(path, "a.kml", text) if suffix == ".kmz" else written(path, text)
        )[1]


def test_links_and_entities_are_not_followed(upload, url, tmp_path):
    line = {"type": "LineString", "coordinates": move(ROAD, UTM, LONLAT).tolist()}
    line["crs"] = {"type": "link", "properties": {"href": f"{url}/crs", "type": "ogcwkt"}}
    assert upload("road", written(tmp_path / "a.geojson", json.dumps(line)))[1] == ""
    line["crs"] = {"type": "name", "properties": {"name": f"{url}/crs"}}
    assert "Unknown CRS" in upload("road", written(tmp_path / "b.geojson", json.dumps(line)))[1]
    linked = f"<kml><NetworkLink><Link><href>{url}/a.kml</href></Link></NetworkLink></kml>"
    assert "holds no line" in upload("road", written(tmp_path / "a.kml", linked))[1]
    for source in (url, written(tmp_path / "private.txt", "secret").as_uri()):
        text = f'<!DOCTYPE kml [<!ENTITY e SYSTEM "{source}">]><kml><LineString><coordinates>&e;'
        path = written(tmp_path / "b.kml", f"{text}</coordinates></LineString></kml>")
        problem = upload("road", path)[1]
        assert "undefined entity" in problem and "secret" not in problem


def test_a_geopackage_with_a_table_that_is_another_file(upload, tmp_path):
    private = write_lines(tmp_path / "private.shp", [ROAD]).with_suffix("")
    package = write_lines(tmp_path / "road.gpkg", [ROAD])
    with closing(sqlite3.connect(package)) as database, database:
        database.execute("PRAGMA writable_schema = ON")
        definition = f"CREATE VIRTUAL TABLE t USING VirtualShape('{private}', 'UTF-8', 0)"
        database.execute("INSERT INTO sqlite_master VALUES ('table', 't', 't', 0, ?)", [definition])
    assert "view or a virtual table" in upload("road", package)[1]


def test_a_geopackages_views_are_never_run_and_its_tables_are_read(upload, url, tmp_path):
    package = write_lines(tmp_path / "road.gpkg", [ROAD])
    fetch = f"ogr_geocode('x', 'name', 'QUERY_TEMPLATE={url}/%s')"
    with closing(sqlite3.connect(package)) as database, database:
        database.execute("CREATE VIEW tally AS SELECT count(*) FROM road")
        database.execute(f"CREATE VIEW named AS SELECT fid, geom, {fetch} AS name FROM road")
        database.execute(
            "INSERT INTO gpkg_contents (table_name, data_type) VALUES ('named', 'features')"
        )
        database.execute(
            "INSERT INTO gpkg_geometry_columns VALUES ('named', 'geom', 'LINESTRING', 32611, 0, 0)"
        )
    scenario, _ = upload("road", package)
    np.testing.assert_allclose(scenario.road.points, ROAD)
    (note,) = scenario.reading_notes
    assert (note.code, note.facts["layer"]) == ("view_left_out", "named")


def test_names_lead_nowhere(upload, url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    private = write_lines(tmp_path / "private.gpkg", [ROAD])
    assert (
        "no ! or ;"
        in upload(
            "road", write_lines(tmp_path / "a.gpkg", [ROAD]).rename(tmp_path / "a!private.gpkg")
        )[1]
    )

    escaped = tmp_path / "escaped.kml"
    for name in (str(escaped), f"../../../..{escaped}"):
        assert upload("road", zipped(tmp_path / "a.zip", name, "<kml/>"))[1]
    assert not escaped.exists()

    for place in (str(private), f"../../../..{private}", f"/vsicurl/{url}/a.tif", f"{url}/a.tif"):
        for part in (
            {"landscape": {"terrain": place}}, {"landscape": {"sample": "hills", "classes": place}},
            {"road": {"file": place}}, {"no_go": [{"file": place}]},
        ):  # fmt: skip
            document = {"format": 1, "kind": "road", "landscape": {"sample": "hills"}} | part
            problem = upload("scenario", written(tmp_path / "s.toml", write_document(document)))[1]
            assert "Upload that file" in problem or "o such file" in problem

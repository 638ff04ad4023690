"""By whatever route a CRS arrives, a file that it names is never opened."""

import html
import json
import os
import re
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing, suppress
from functools import partial

import pytest

from ecoleeway import InputError
from ecoleeway.models.io import crs_screen
from ecoleeway.models.roads.reader import load_scenario
from tests.models.roads.gis_files import (
    FEET,
    ROAD,
    UTM,
    geopandas,
    height,
    load,
    pyproj,
    rasterio,
    write_lines,
    write_raster,
)

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a named pipe")

_EARTH = 'GEOGCS["W",DATUM["D",SPHEROID["S",6378137,298.257]{}],PRIMEM["G",0],UNIT["d",0.017453]]'
_PROJECTED = 'PROJCS["P",' + _EARTH + ',PROJECTION["{}"],UNIT["metre",1]{}]'
_UTM = "+proj=utm +zone=11 +ellps=WGS84"
WKT = {
    "init": _PROJECTED.format("", "custom_proj4", ',EXTENSION["PROJ4","+proj=merc +init=FILE:a"]'),
    "nadgrids": _PROJECTED.format(
        "", "custom_proj4", f',EXTENSION["PROJ4","{_UTM} +nadgrids=FILE"]'
    ),
    "datum grid": _PROJECTED.format(',EXTENSION["PROJ4_GRIDS","FILE"]', "Mercator_1SP", ""),
}
_AS_JSON = pyproj.CRS("+proj=utm +zone=11 +ellps=WGS84").to_json_dict() | {
    "remarks": "PROJ CRS string: +init=FILE:a"
}
TEXTS = [
    *WKT.values(),
    "+init=FILE:a",
    "init = FILE:a",
    f"{_UTM} +geoidgrids=FILE",
    f"{_UTM} +nadgrids=@null,FILE",
    "+proj=tinshift +file=FILE +type=crs",
    json.dumps(_AS_JSON).replace("init", "\\u0069nit"),
]
_WATCH = 'while :; do { echo opened >&3; } 3>&1 >"$0"; done'


@pytest.fixture
def pipe(tmp_path):
    """A pipe, and a function that says whether anything has opened it. No reader hangs on it."""
    os.mkfifo(path := tmp_path / "pipe")
    with subprocess.Popen(["sh", "-c", _WATCH, path], stdout=subprocess.PIPE) as watcher:

        def was_opened():
            watcher.kill()
            return bool(watcher.stdout.read())

        yield path, was_opened
        watcher.kill()


def beside(path, suffix, text):
    path.with_suffix(suffix).write_text(text)
    return path


def shapefile(folder, text):
    return {"road": beside(write_lines(folder / "r.shp", [ROAD]), ".prj", text)}


def zipped_shapefile(folder, text):
    shapefile(folder, text)
    with zipfile.ZipFile(folder / "all.zip", "w") as archive:
        for file in folder.glob("r.*"):
            archive.write(file, file.name.upper())
    return {"no_go": folder / "all.zip"}


def geopackage(folder, text):
    package = write_lines(folder / "r.gpkg", [ROAD])
    with closing(sqlite3.connect(package)) as database, database:
        change = "UPDATE gpkg_spatial_ref_sys SET organization='x', definition=? WHERE srs_id=32611"
        database.execute(change, [text])
    return {"road": package}


def geojson(folder, text):
    line = {"type": "LineString", "coordinates": ROAD.tolist()}
    (folder / "r.json").write_text(json.dumps(line | {"crs": {"properties": {"name": text}}}))
    return {"road": folder / "r.json"}


def ascii_grid(folder, text):
    return {"terrain": beside(write_raster(folder / "t.asc", height, cells=4), ".prj", text)}


def tiff_with_prj(folder, text):
    tiff = write_raster(folder / "t.tif", height, cells=4, declare=False)
    return {"cover": beside(tiff, ".PRJ", text)}


def tiff_with_aux(folder, text):
    aux = f"<PAMDataset><SRS>{html.escape(text)}</SRS></PAMDataset>"
    return {"terrain": beside(write_raster(folder / "t.tif", height, cells=4), ".tif.aux.xml", aux)}


def with_inner_wkt(path, text, **options):
    own = pyproj.CRS(FEET).to_wkt("WKT1_ESRI").replace("NAD_1983_StatePlane", "x" * 200)
    write_raster(path, height, crs=own.replace("-109.5", "-109.6"), cells=4, **options)
    inner = re.search(rb"PROJCS\[[^\0|]*\]", path.read_bytes())[0]
    assert len(text) <= len(inner)
    path.write_bytes(path.read_bytes().replace(inner, text.encode().ljust(len(inner))))
    return {"terrain": path}


def inside_tiff(folder, text):
    return with_inner_wkt(folder / "t.tif", text, geotiff_keys_flavor="ESRI_PE")


def inside_img(folder, text):
    return with_inner_wkt(folder / "t.img", text, forcetopestring=True)


FILES = [
    *(shapefile, zipped_shapefile, geopackage, geojson),
    *(ascii_grid, tiff_with_prj, tiff_with_aux, inside_tiff, inside_img),
]


def assert_refused(attempt):
    with pytest.raises(InputError) as caught:
        attempt()
    assert caught.value.code == "crs_names_files"


@pytest.mark.parametrize("kind", WKT)
@pytest.mark.parametrize("write", FILES)
def test_in_a_file(clean, tmp_path, pipe, write, kind):
    path, was_opened = pipe
    inputs = write(tmp_path, WKT[kind].replace("FILE", str(path)))
    assert_refused(lambda: load(clean, **inputs))
    assert not was_opened()


@pytest.mark.parametrize("text", TEXTS, ids=range(len(TEXTS)))
def test_stated_or_in_a_scenario(clean, pipe, text):
    path, was_opened = pipe
    text, document = text.replace("FILE", str(path)), load(clean).to_document()
    for key in ("terrain_crs", "cover_crs", "road_crs"):
        assert_refused(lambda key=key: load(clean, **{key: text}))
    assert_refused(lambda: load_scenario(document | {"crs": text}))
    area = {"points": ROAD.tolist(), "crs": text}
    assert_refused(lambda: load_scenario(document | {"no_go": [area]}))
    assert not was_opened()


@pytest.mark.parametrize("write", [shapefile, geopackage, ascii_grid, tiff_with_aux, inside_tiff])
def test_the_pipe_does_tell_when_a_library_opens_it(tmp_path, pipe, write):
    path, was_opened = pipe
    ((key, file),) = write(tmp_path, WKT["init"].replace("FILE", str(path))).items()
    with suppress(Exception):
        geopandas.read_file(file) if key == "road" else rasterio.open(file).close()
    assert was_opened()


def test_a_crs_across_two_pieces_of_a_large_raster(clean, tmp_path, monkeypatch):
    inputs = inside_tiff(tmp_path, WKT["init"].replace("FILE", str(tmp_path / "marker")))
    monkeypatch.setattr(
        crs_screen, "_PIECE_BYTES", inputs["terrain"].read_bytes().find(b"init") + 2
    )
    assert_refused(lambda: load(clean, **inputs))


def test_a_file_in_the_working_folder(clean, tmp_path, pipe, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for text in WKT.values():
        inputs = shapefile(tmp_path, text.replace("FILE", "pipe"))
        assert_refused(partial(load, clean, **inputs))
    assert not pipe[1]()


_GEOID = 'VERT_CS["V",VERT_DATUM["D",2005,EXTENSION["PROJ4_GRIDS","g12.gtx,b.gtx"]],UNIT["m",1]]'
_WITH_GEOID = f'COMPD_CS["C",{pyproj.CRS(UTM).to_wkt("WKT1_GDAL")},{_GEOID}]'


@pytest.mark.parametrize(
    "text", ["+init=epsg:32611", f"{_UTM} +nadgrids=@null", _WITH_GEOID], ids=range(3)
)
def test_ordinary_texts_pass(clean, text):
    assert load(clean, terrain_crs=text, cover=None).landscape.grid == load(clean).landscape.grid


def test_a_rasters_own_history_is_not_taken_for_a_crs(clean, tmp_path):
    tags = {"history": "project file=/data/a.las model=/data/b.rf, initial guess"}
    assert load(clean, terrain=write_raster(tmp_path / "t.tif", height, tags=tags)).road

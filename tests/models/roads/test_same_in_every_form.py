"""One landscape and road, in every format, CRS, unit and tiling, cost and kill the same."""

import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.compute.roads.builders import assess
from tests.models.roads.gis_files import (
    FEET,
    LONLAT,
    MERCATOR,
    ROAD,
    SOUTH,
    UTM,
    WEST,
    height,
    load,
    move,
    shapely,
    write_features,
    write_raster,
    write_tiles,
)

# The habitat is well inside the terrain, whose outline differs with its CRS.
WOOD = shapely.Point(WEST + 1300, SOUTH + 1400).buffer(900)
SCRUB = shapely.Point(WEST + 2000, SOUTH + 1900).buffer(750).difference(WOOD)
PER_KM2 = {11: 120.0, 12: 30.0, 13: 0.0}
UNITS = {"m": 1, "ft": 0.3048, "us-ft": 1200 / 3937}

systems = st.sampled_from([UTM, LONLAT, FEET, MERCATOR, "EPSG:5070"])
rasters = st.sampled_from([".tif", ".asc", ".img"])
vectors = st.sampled_from([".gpkg", ".shp", ".geojson", ".kml", ".zip", ".kmz"])
terrains = st.tuples(rasters, systems, st.sampled_from(list(UNITS)), st.integers(1, 3))
covers = st.tuples(st.sampled_from(["codes", "density"]), rasters, systems) | st.tuples(
    st.sampled_from(["polygons", "names"]), vectors, systems
)
roads = st.tuples(vectors | st.just(".gpx"), systems, st.booleans())


def code(x, y):
    return np.select([shapely.contains_xy(one, x, y) for one in (WOOD, SCRUB)], [11, 12], 13)


def write_vector(path, shapes, crs, **fields):
    inner = path.with_suffix({".zip": ".shp", ".kmz": ".kml"}.get(path.suffix, path.suffix))
    write_features(inner, shapes, crs, **fields)
    if inner != path:
        files = list(path.parent.glob(f"{path.stem}.*"))
        with zipfile.ZipFile(path, "w") as archive:
            for file in files:
                archive.write(file, file.name)
    return path


def terrain_inputs(folder, suffix, crs, unit, across):
    whole = write_raster(folder / f"t{suffix}", lambda x, y: height(x, y) / UNITS[unit], crs, 150)
    return {"terrain": write_tiles(whole, across), "height_unit": unit}


def cover_inputs(folder, kind, suffix, crs):
    path, classes = folder / f"c{suffix}", folder / "classes.csv"
    if kind == "density":
        density = np.vectorize(PER_KM2.get)
        return {"density": write_raster(path, lambda x, y: density(code(x, y)), crs, 200)}
    keys = ["wood", "scrub", "field"] if kind == "names" else list(PER_KM2)
    rows = (f"{key},{value}" for key, value in zip(keys, PER_KM2.values(), strict=True))
    classes.write_text("\n".join(["code,density", *rows]))
    if kind == "codes":
        return {"cover": write_raster(path, code, crs, 200), "classes": classes}
    cover = write_vector(path, [WOOD, SCRUB], crs, kind=keys[:2])
    return {"cover": cover, "cover_field": "kind", "classes": classes}


def road_inputs(folder, suffix, crs, in_parts):
    path, parts = folder / f"r{suffix}", [ROAD[1:3], ROAD[:1:-1], ROAD[:2]] if in_parts else [ROAD]
    if suffix != ".gpx":
        return {"road": write_vector(path, parts, crs)}
    point = '<trkpt lon="{}" lat="{}"/>'.format
    segments = ("".join(point(*at) for at in move(part, UTM, LONLAT)) for part in parts)
    path.write_text(f"<gpx><trk><trkseg>{'</trkseg><trkseg>'.join(segments)}</trkseg></trk></gpx>")
    return {"road": path}


def cost_and_deaths(folders, terrain, cover, road):
    folder = folders.mktemp("form")
    inputs = terrain_inputs(folder, *terrain) | cover_inputs(folder, *cover)
    found = assess(load(inputs | road_inputs(folder, *road)))
    return found.construction_cost, found.deaths


@pytest.fixture(scope="module")
def plainest(tmp_path_factory):
    forms = (".tif", UTM, "m", 1), ("codes", ".tif", UTM), (".gpkg", UTM, False)
    return cost_and_deaths(tmp_path_factory, *forms)


@settings(max_examples=25)
@given(terrain=terrains, cover=covers, road=roads)
def test_every_form_gives_the_same_road(tmp_path_factory, plainest, terrain, cover, road):
    cost, deaths = cost_and_deaths(tmp_path_factory, terrain, cover, road)
    plain_cost, plain_deaths = plainest
    assert plain_deaths > 0.5
    assert cost == pytest.approx(plain_cost, rel=0.01)
    assert deaths == pytest.approx(plain_deaths, rel=0.02)

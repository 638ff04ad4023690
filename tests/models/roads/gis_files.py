"""Small rasters and roads, written as GIS programs write them."""

import numpy as np
import pytest

rasterio = pytest.importorskip("rasterio")
geopandas = pytest.importorskip("geopandas")
pyproj = pytest.importorskip("pyproj")
shapely = pytest.importorskip("shapely")

UTM, LONLAT, FEET, MERCATOR = "EPSG:32611", "EPSG:4326", "EPSG:2256", "EPSG:3857"
WEST, SOUTH = 710_000, 5_170_000
ROAD = np.array([(500, 600), (1200, 1500), (1900, 1300), (2500, 2200)]) + np.array([WEST, SOUTH])
CLASSES = {11: "primary", 12: "other"}
DRIVERS = {".tif": "GTiff", ".asc": "AAIGrid", ".img": "HFA", ".kml": "KML"}


def height(x, y):
    return 1000 + 25 * np.sin((x - WEST) / 400) + 0.01 * (y - SOUTH)


def code(x, y):
    return np.where(x - WEST < 1500, 11, 12)


def move(points, source, target):
    mover = pyproj.Transformer.from_crs(source, target, always_xy=True)
    return np.column_stack([*mover.transform(*np.array(points)[:, :2].T), np.array(points)[:, 2:]])


def write_raster(path, rule, crs=UTM, cells=100, pad=0, declare=True, south_up=False, **profile):
    """`rule` of UTM x and y over 3 × 3 km, on a grid of the given CRS."""
    corners = [(x, y) for x in (WEST - pad, WEST + 3000 + pad) for y in (SOUTH, SOUTH + 3000)]
    box = move(corners, UTM, crs)
    (west, south), (east, north) = box.min(axis=0), box.max(axis=0)
    top, bottom = (south, north) if south_up else (north, south)
    dx, dy = (east - west) / cells, (bottom - top) / cells
    x, y = np.meshgrid(west + dx * (np.arange(cells) + 0.5), top + dy * (np.arange(cells) + 0.5))
    values = rule(*move(np.column_stack([x.ravel(), y.ravel()]), crs, UTM).T).reshape(x.shape)
    units, tags = profile.pop("units", None), profile.pop("tags", None)
    with rasterio.open(
        path, "w", DRIVERS[path.suffix], cells, cells, 1, crs if declare else None,
        rasterio.Affine(dx, 0, west, 0, dy, top), "float32", **profile,
    ) as raster:  # fmt: skip
        raster.write(values.astype("float32"), 1)
        if units:
            raster.units = [units]
        if tags:
            raster.update_tags(ns="OVERVIEWS", **tags)
    return path


def write_lines(path, lines, crs=UTM, declare=True):
    geometry = [shapely.LineString(move(line, UTM, crs)) for line in lines]
    geopandas.GeoDataFrame(geometry=geometry, crs=crs).to_file(
        path, driver=DRIVERS.get(path.suffix)
    )
    if not declare:
        path.with_suffix(".prj").unlink()
    return path

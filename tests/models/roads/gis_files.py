"""Small rasters and roads, written as GIS programs write them."""

import numpy as np
import pytest

from ecoleeway import InputError
from ecoleeway.models.roads.reader import load_scenario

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


def write_cells(path, cells, west=WEST, north=SOUTH + 3000, cell=30, crs=UTM, **profile):
    units, tags = profile.pop("units", None), profile.pop("tags", {})
    layout = cells.shape[1], cells.shape[0], 1, crs, rasterio.Affine(cell, 0, west, 0, -cell, north)
    with rasterio.open(path, "w", DRIVERS[path.suffix], *layout, cells.dtype, **profile) as raster:
        raster.write(cells, 1)
        raster.update_tags(1, **tags)
        if units:
            raster.units = [units]
    return path


def cells_of(rule, cell=30):
    """`rule` at the cells' centres over 3 × 3 km, with the north in row 0."""
    along = np.arange(cell / 2, 3000, cell)
    return rule(*np.meshgrid(WEST + along, SOUTH + 3000 - along)).astype("float32")


def write_tiles(path, across, overlap=0):
    """The raster at `path`, cut into `across` × `across` files of its own format."""
    with rasterio.open(path) as whole:
        cells, profile = whole.read(1), whole.meta
    tiles = []
    for rows in np.array_split(np.arange(cells.shape[0]), across):
        for columns in np.array_split(np.arange(cells.shape[1]), across):
            part = cells[rows[0] : rows[-1] + 1 + overlap, columns[0] : columns[-1] + 1 + overlap]
            placed = profile["transform"] @ rasterio.Affine.translation(columns[0], rows[0])
            own = {"height": part.shape[0], "width": part.shape[1], "transform": placed}
            tiles.append(path.with_stem(f"{path.stem}_{len(tiles)}"))
            with rasterio.open(tiles[-1], "w", **profile | own) as tile:
                tile.write(part, 1)
    return tiles


def write_features(path, shapes, crs=UTM, layer=None, **fields):
    """`shapes` are in UTM, and rows of points stand for lines."""
    shapes = [shapely.LineString(one) if isinstance(one, np.ndarray) else one for one in shapes]
    frame = geopandas.GeoDataFrame(fields, geometry=shapes, crs=UTM).to_crs(crs)
    frame.to_file(path, driver=DRIVERS.get(path.suffix), layer=layer)
    return path


def load(clean, **changes):
    return load_scenario("koala", **{**clean, **changes})


def refused(code, clean, **changes):
    """The message with which these inputs are refused."""
    with pytest.raises(InputError) as caught:
        load(clean, **changes)
    assert caught.value.code == code, caught.value
    return str(caught.value)


def codes_of(scenario):
    return [note.code for note in scenario.notes]

"""Opening rasters safely, and bringing rasters and polygons onto a grid."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.enums import Resampling
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.features import rasterize
from rasterio.io import DatasetReader
from rasterio.transform import Affine
from rasterio.vrt import WarpedVRT
from rasterio.warp import reproject

from ecoleeway.models.errors import refusal
from ecoleeway.models.io.coordinates import LOCAL, convert, metric_crs, parse_crs
from ecoleeway.models.io.raster_grid import Area, Bounds, RasterGrid

MAX_FILE_CELLS = 4 * 10**9
MAX_BLOCK_BYTES = 1 << 30

# Formats that hold their own data. Others, such as VRT, could name any file or URL.
_DRIVERS = ["GTiff", "AAIGrid", "HFA"]
_AS_FLOATS = {"dtype": "float64", "nodata": np.nan, "tolerance": 0.01}


@contextmanager
def open_raster(path: str) -> Iterator[Any]:
    if not Path(path).is_file():
        raise refusal("no_such_file", path=path)
    try:
        with (
            warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
            rasterio.Env(),
            DatasetReader(str(Path(path).resolve()), driver=_DRIVERS) as raster,
        ):
            _check_layout(raster, path)
            yield raster
    except RasterioError as error:
        raise refusal("unreadable_raster", path=path, cause=error.__cause__ or error) from None


def _check_layout(raster: Any, path: str) -> None:
    if raster.transform.is_identity or raster.transform.is_degenerate:
        raise refusal("not_georeferenced", path=path)
    if not raster.count or raster.dtypes[0].startswith("complex"):
        raise refusal("no_plain_band", path=path)
    if raster.width * raster.height > MAX_FILE_CELLS:
        size = {"width": raster.width, "height": raster.height}
        raise refusal("raster_too_large", path=path, **size, most=MAX_FILE_CELLS)
    cell_bytes = raster.count * np.dtype(raster.dtypes[0]).itemsize
    if math.prod(raster.block_shapes[0]) * cell_bytes > MAX_BLOCK_BYTES:
        raise refusal("raster_pieces_too_large", path=path, most=MAX_BLOCK_BYTES >> 30)
    if "OVERVIEW_FILE" in map(str.upper, raster.tags(ns="OVERVIEWS")):
        raise refusal("outside_overviews", path=path)
    if len({Path(file).resolve().parent for file in raster.files}) > 1:
        raise refusal("raster_in_two_folders", path=path)
    if raster.count >= 3 and raster.colorinterp[0].name == "red":
        raise refusal("colour_picture", path=path)


def extent_of(raster: Any) -> Bounds:
    corners = [(row, column) for row in (0, raster.height) for column in (0, raster.width)]
    x, y = zip(*(raster.xy(*corner, offset="ul") for corner in corners), strict=True)
    return min(x), min(y), max(x), max(y)


def own_crs(raster: Any, stated: str | None) -> str | None:
    if stated is not None:
        return parse_crs(stated)
    return parse_crs(raster.crs.to_wkt()) if raster.crs else None


def grid_transform(grid: RasterGrid) -> Affine:
    return Affine(grid.cell, 0, grid.west, 0, -grid.cell, grid.north)


def grid_over(bounds: Bounds, cell: float) -> RasterGrid:
    west, south, east, north = bounds
    return RasterGrid(west, north, cell, round((north - south) / cell), round((east - west) / cell))


def cell_size(raster: Any, crs: str | None, target: str | None) -> float:
    """The side of a square with the area of the raster's middle cell, in the target's units."""
    column, row = raster.width // 2, raster.height // 2
    corners = [raster.xy(row + y, column + x) for x, y in ((0, 0), (1, 0), (0, 1))]
    (ax, ay), (bx, by) = np.diff(convert(np.array(corners), crs, target), axis=0)
    return float(f"{math.sqrt(abs(ax * by - ay * bx)):.9g}")


def warp(
    raster: Any, crs: str | None, grid: RasterGrid, target: str | None, how: Resampling
) -> Any:
    """Band 1 on the grid, with NaN for no data. GDAL reads it piece by piece."""
    same = crs == target or crs is None or target is None
    place = {"transform": grid_transform(grid), "width": grid.columns, "height": grid.rows}
    place |= {"src_crs": LOCAL if same else crs, "crs": LOCAL if same else target}
    with WarpedVRT(raster, **place, **_AS_FLOATS, resampling=how) as warped:
        return warped.read(1)


def project_heights(
    heights: np.ndarray, west: float, north: float, step: float, cell: float
) -> tuple[RasterGrid, np.ndarray, str]:
    """Heights on a grid of `step` degrees, moved to the largest metric grid that they fill."""
    rows, columns = heights.shape
    south, east = north - rows * step, west + columns * step
    crs = metric_crs("EPSG:4326", (west, south, east, north), "The sample")
    corners = np.array([(x, y) for x in (west, east) for y in (south, north)])
    x, y = np.sort(convert(corners, "EPSG:4326", crs), axis=0).T / cell
    inner = np.array([np.ceil(x[1]), np.ceil(y[1]), np.floor(x[2]), np.floor(y[2])]) * cell
    grid = grid_over(tuple(inner.tolist()), cell)
    projected = np.empty((grid.rows, grid.columns))
    source = heights.astype(float), projected, Affine(step, 0, west, 0, -step, north)
    onto = {"dst_transform": grid_transform(grid), "dst_crs": crs, "dst_nodata": np.nan}
    reproject(*source, src_crs="EPSG:4326", **onto, resampling=Resampling.cubic)
    return grid, projected, crs


def cells_in(areas: tuple[Area, ...], grid: RasterGrid, *, touched: bool) -> np.ndarray:
    """Whether any of the areas holds each cell's centre, or so much as touches the cell."""
    closed = ([[*ring.tolist(), ring[0].tolist()] for ring in area] for area in areas)
    shapes = [{"type": "Polygon", "coordinates": rings} for rings in closed]
    shape = grid.rows, grid.columns
    burnt = rasterize(
        shapes, shape, transform=grid_transform(grid), all_touched=touched, dtype="uint8"
    )
    return burnt > 0

"""Opening rasters safely, and bringing rasters and polygons onto a grid."""

import math
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import rasterio
from rasterio.enums import Resampling
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.features import rasterize
from rasterio.io import DatasetReader
from rasterio.transform import Affine
from rasterio.warp import reproject
from rasterio.windows import Window

from ecoleeway.models.errors import refusal
from ecoleeway.models.io.coordinates import convert, metric_crs
from ecoleeway.models.io.crs_screen import screen_raster, screen_sidecars, sidecars_of
from ecoleeway.models.io.files import read_bounded
from ecoleeway.models.io.raster_grid import Area, Bounds, RasterGrid

MAX_FILE_CELLS = 4 * 10**9
MAX_BLOCK_BYTES = 1 << 30

# Formats that hold their own data. Others, such as VRT, could name any file or URL.
_DRIVERS = ["GTiff", "AAIGrid", "HFA"]
_UNIT_TAGS = "unit", "units", "unittype", "zunit", "zunits", "verticalunit", "verticalunits"
_ONE_CELL = "ncols 1\nnrows 1\nxllcorner 1\nyllcorner 1\ncellsize 2\n0\n"


class Tile(NamedTuple):
    """What a raster says of itself. Its first band's values are `scale` × cell + `offset`.

    `crs` is from the raster and `prj_crs` from the `prj` text beside it, each with any vertical
    part. `unit` is the name of the values' unit, or empty.
    """

    path: str
    transform: Affine
    width: int
    height: int
    bands: int
    dtype: str
    scale: float
    offset: float
    unit: str
    crs: str | None
    prj_crs: str | None
    prj: str

    @property
    def name(self) -> str:
        return Path(self.path).name


def read_tile(path: str, report: Callable[[float], object]) -> Tile:
    """Every raster is opened through here first."""
    if not (file := Path(path).resolve()).is_file():
        raise refusal("no_such_file", path=path)
    try:
        screen_sidecars(file)
        screen_raster(file, report)
    except OSError as error:
        raise refusal("cannot_read", path=path, why=error.strerror) from None
    prj = b"".join(map(read_bounded, sidecars_of(file, ".prj")[:1]))
    with open_screened(path) as raster:
        _check_layout(raster, path)
        layout = raster.transform, raster.width, raster.height, raster.count, raster.dtypes[0]
        values = raster.scales[0], raster.offsets[0], _unit_name(raster)
        crs = raster.crs.to_wkt(version="WKT2_2019") if raster.crs else None
    return Tile(path, *layout, *values, crs, _crs_in(prj), prj.decode("latin-1"))


@contextmanager
def open_screened(path: str) -> Iterator[Any]:
    """A raster that `read_tile` has accepted."""
    with (
        _reading(path),
        warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
        rasterio.Env(GTIFF_REPORT_COMPD_CS=True),
    ):
        raster = DatasetReader(str(Path(path).resolve()), driver=_DRIVERS)
    with raster:
        yield raster


def read_window(raster: Any, path: str, window: Window) -> np.ma.MaskedArray:
    with _reading(path):
        return raster.read(1, window=window, masked=True)


@contextmanager
def _reading(path: str) -> Iterator[None]:
    try:
        yield
    except RasterioError as error:
        raise refusal("unreadable_raster", path=path, cause=error.__cause__ or error) from None


def _unit_name(raster: Any) -> str:
    tags = (raster.tags() | raster.tags(1)).items()
    named = (text for key, text in tags if key.casefold().replace("_", "") in _UNIT_TAGS)
    return (raster.units[0] or next(named, "")).strip()


def _crs_in(prj: bytes) -> str | None:
    """GDAL reads a .prj, in WKT or in ArcInfo's form, only beside some formats. This is one."""
    if not prj:
        return None
    with tempfile.TemporaryDirectory() as folder:
        (grid := Path(folder) / "grid.asc").write_text(_ONE_CELL)
        grid.with_suffix(".prj").write_bytes(prj.removeprefix(b"\xef\xbb\xbf"))
        with open_screened(str(grid)) as raster:
            return raster.crs.to_wkt(version="WKT2_2019") if raster.crs else None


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


def grid_transform(grid: RasterGrid) -> Affine:
    return Affine(grid.cell, 0, grid.west, 0, -grid.cell, grid.north)


def grid_over(bounds: Bounds, cell: float) -> RasterGrid:
    west, south, east, north = bounds
    return RasterGrid(west, north, cell, round((north - south) / cell), round((east - west) / cell))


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

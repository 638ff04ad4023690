"""Reading terrain and cover rasters onto one grid in metres."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.coords import disjoint_bounds
from rasterio.enums import Resampling
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.features import rasterize
from rasterio.io import DatasetReader
from rasterio.transform import Affine
from rasterio.vrt import WarpedVRT
from rasterio.warp import reproject, transform_bounds

from ecoleeway.models.errors import InputError
from ecoleeway.models.roads.coordinates import (
    LOCAL,
    convert,
    crs_name,
    linear_unit,
    metric_crs,
    parse_crs,
)
from ecoleeway.models.roads.landscape import Bounds, Grid, Landscape, describe_extent, index_cover
from ecoleeway.models.roads.road import Area

MAX_FILE_CELLS = 4 * 10**9
MAX_CODES = 5000
MAX_BLOCK_BYTES = 1 << 30

# Formats that hold their own data. Others, such as VRT, could name any file or URL.
_DRIVERS = ["GTiff", "AAIGrid", "HFA"]
_EARTHLY_HEIGHTS = (-500, 9000)
_DECLARED_UNITS = {
    **dict.fromkeys(("m", "metre", "metres", "meter", "meters"), 1.0),
    **dict.fromkeys(("ft", "foot", "feet"), 0.3048),
    **dict.fromkeys(("us survey foot", "us-ft", "ftus", "foot_us"), 1200 / 3937),
}


@contextmanager
def _opened(path: str) -> Iterator[Any]:
    if not Path(path).is_file():
        raise InputError(f"Cannot read {path}: there is no such file.")
    try:
        with (
            warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
            rasterio.Env(),
            DatasetReader(str(Path(path).resolve()), driver=_DRIVERS) as raster,
        ):
            _check_layout(raster, path)
            yield raster
    except RasterioError as error:
        raise InputError(
            f"Cannot read {path} as a GeoTIFF, ESRI ASCII or IMG raster "
            f"({error.__cause__ or error}). Export it again from your GIS as a GeoTIFF."
        ) from None


def _check_layout(raster: Any, path: str) -> None:
    if raster.transform.is_identity or raster.transform.is_degenerate:
        raise InputError(f"{path} does not say where it lies. Georeference it in your GIS.")
    if not raster.count or raster.dtypes[0].startswith("complex"):
        raise InputError(f"{path} has no band of plain numbers. Export one as a GeoTIFF.")
    if raster.width * raster.height > MAX_FILE_CELLS:
        raise InputError(
            f"{path} has {raster.width:,} × {raster.height:,} cells, and the limit is "
            f"{MAX_FILE_CELLS:,}. Clip it to the area around the road."
        )
    cell_bytes = raster.count * np.dtype(raster.dtypes[0]).itemsize
    if math.prod(raster.block_shapes[0]) * cell_bytes > MAX_BLOCK_BYTES:
        raise InputError(
            f"{path} is stored in pieces of over {MAX_BLOCK_BYTES >> 30} GB. "
            "Export one band of it as a tiled GeoTIFF."
        )
    if "OVERVIEW_FILE" in map(str.upper, raster.tags(ns="OVERVIEWS")):
        raise InputError(f"{path} names another file for its overviews. Export it without them.")
    if len({Path(file).resolve().parent for file in raster.files}) > 1:
        raise InputError(f"{path} keeps data in another folder. Export it as a single GeoTIFF.")
    if raster.count >= 3 and raster.colorinterp[0].name == "red":
        raise InputError(
            f"{path} is a colour picture. Export its raw values, not a rendered image."
        )


def _extent(raster: Any) -> Bounds:
    corners = [(row, column) for row in (0, raster.height) for column in (0, raster.width)]
    x, y = zip(*(raster.xy(*corner, offset="ul") for corner in corners), strict=True)
    return min(x), min(y), max(x), max(y)


def _own_crs(raster: Any, stated: str | None) -> str | None:
    if stated is not None:
        return parse_crs(stated)
    return parse_crs(raster.crs.to_wkt()) if raster.crs else None


def grid_transform(grid: Grid) -> Affine:
    return Affine(grid.cell, 0, grid.west, 0, -grid.cell, grid.north)


def _grid_over(bounds: Bounds, cell: float) -> Grid:
    west, south, east, north = bounds
    return Grid(west, north, cell, round((north - south) / cell), round((east - west) / cell))


def _cell_size(raster: Any, crs: str | None, target: str | None) -> float:
    """The side of a square with the area of the raster's middle cell, in the target's units."""
    column, row = raster.width // 2, raster.height // 2
    corners = [raster.xy(row + y, column + x) for x, y in ((0, 0), (1, 0), (0, 1))]
    (ax, ay), (bx, by) = np.diff(convert(np.array(corners), crs, target), axis=0)
    return float(f"{math.sqrt(abs(ax * by - ay * bx)):.9g}")


def _warp(raster: Any, crs: str | None, grid: Grid, target: str | None, how: Resampling) -> Any:
    """Band 1 on the grid, with NaN for no data. GDAL reads it piece by piece."""
    same = crs == target or crs is None or target is None
    with WarpedVRT(
        raster, src_crs=LOCAL if same else crs, crs=LOCAL if same else target,
        transform=grid_transform(grid), width=grid.columns, height=grid.rows,
        resampling=how, dtype="float64", nodata=np.nan, tolerance=0.01,
    ) as warped:  # fmt: skip
        return warped.read(1)


def read_terrain(
    path: str, stated_crs: str | None, metres_per_unit: float | None, max_cells: int
) -> Landscape:
    """A landscape with the terrain's heights, and one cover code everywhere."""
    notes, name = [], Path(path).name
    with _opened(path) as raster:
        crs, extent = _own_crs(raster, stated_crs), _extent(raster)
        if crs is None:
            _refuse_degrees(raster, name)
            notes.append(f"{name} has no CRS, so its coordinates are taken as local metres.")
        target = None if crs is None else metric_crs(crs, extent, name)
        if crs != target:
            extent = transform_bounds(crs, target, *extent)
            notes.append(f"{name} was projected to {crs_name(target)}, to measure in metres.")
        native = cell = _cell_size(raster, crs, target)
        grid = _grid_over(extent, cell)
        if grid.rows * grid.columns > max_cells:
            cell *= math.ceil(math.sqrt(grid.rows * grid.columns / max_cells))
            grid = _grid_over(extent, cell)
            notes.append(
                f"{name} has {raster.width:,} × {raster.height:,} cells, so it was coarsened from "
                f"{native:.3g} m to {cell:.3g} m. Clip it, or raise max_cells, for more detail."
            )
        if min(grid.rows, grid.columns) < 2:
            raise InputError(f"{name} is less than two cells across. Use a larger terrain.")
        how = Resampling.average if cell > native else Resampling.bilinear
        heights = _warp(raster, crs, grid, target, how) * raster.scales[0] + raster.offsets[0]
        heights *= metres_per_unit or _height_scale(raster, crs, name, notes)
        notes += _extra_bands(raster, name)
    _check_heights(heights, name)
    cover = np.full(heights.shape, 0, np.int32)
    return Landscape(grid, heights.astype(np.float32), cover, (0,), target, crs, tuple(notes))


def _refuse_degrees(raster: Any, name: str) -> None:
    if max(raster.res) < 0.05 and max(map(abs, _extent(raster))) <= 360:
        raise InputError(
            f"{name} has no CRS, and its cells of {raster.res[0]:.3g} look like degrees. "
            "State it with terrain_crs (--terrain-crs), such as EPSG:4326."
        )


def _height_scale(raster: Any, crs: str | None, name: str, notes: list[str]) -> float:
    if declared := _DECLARED_UNITS.get((raster.units[0] or "").casefold()):
        if declared != 1:
            notes.append(f"{name} gives heights in feet. They were converted to metres.")
        return declared
    if crs is not None and "foot" in linear_unit(crs):
        notes.append(
            f"{name} measures distance in feet and does not give its heights' unit. They are taken "
            "as metres; if they are feet, set height_unit (--height-unit ft)."
        )
    return 1.0


def _extra_bands(raster: Any, name: str) -> list[str]:
    return [f"{name} has {raster.count} bands. The first was used."] * (raster.count > 1)


def _check_heights(heights: np.ndarray, name: str) -> None:
    if np.isnan(heights).all():
        raise InputError(f"{name} holds no heights: every cell is nodata.")
    for extreme in (np.nanmin(heights), np.nanmax(heights)):
        if not _EARTHLY_HEIGHTS[0] <= extreme <= _EARTHLY_HEIGHTS[1]:
            raise InputError(
                f"{name} has a height of {extreme:.6g} m. If that marks missing data, declare it "
                "as the file's nodata. If heights are in feet, set height_unit (--height-unit ft)."
            )


def read_cover(path: str, stated_crs: str | None, landscape: Landscape) -> Landscape:
    """The landscape with the cover codes of a raster on any grid."""
    grid, notes, name = landscape.grid, list(landscape.notes), Path(path).name
    with _opened(path) as raster:
        crs, extent = _own_crs(raster, stated_crs), _extent(raster)
        if crs is None and landscape.crs is not None:
            crs = landscape.terrain_crs
            notes.append(f"{name} has no CRS, so it is taken to have the terrain's.")
        if None not in (crs, landscape.crs):
            terrain_extent = transform_bounds(landscape.crs, crs, *grid.bounds)
        else:
            terrain_extent = grid.bounds
        if disjoint_bounds(extent, terrain_extent):
            raise InputError(
                f"{name} does not overlap the terrain. The cover spans {describe_extent(extent)}, "
                f"and the terrain {describe_extent(terrain_extent)}. If a CRS is missing or wrong, "
                "state it with terrain_crs (--terrain-crs) or cover_crs (--cover-crs)."
            )
        # Sampling keeps each code's share of the land, where a majority would lose the rare ones.
        codes = _warp(raster, crs, grid, landscape.crs, Resampling.nearest)
        notes += _extra_bands(raster, name)
    on_terrain = codes[~np.isnan(landscape.heights)]
    known = on_terrain[~np.isnan(on_terrain)]
    if not known.size:
        raise InputError(f"{name} has no data where the terrain has. Check both files' extents.")
    codes[np.isnan(landscape.heights)] = np.nan
    if np.isinf(known).any() or (known % 1).any() or len(np.unique(known)) > MAX_CODES:
        raise InputError(
            f"{name} does not hold cover codes, which are at most {MAX_CODES:,} different whole "
            "numbers. Check that terrain and cover are not swapped, or classify it in your GIS."
        )
    if (missing := 1 - known.size / on_terrain.size) > 0.01:
        notes.append(
            f"{name} has no data for {missing:.0%} of the terrain. "
            "That land holds no animals and cannot be built on."
        )
    cover, distinct = index_cover(codes)
    return replace(landscape, cover=cover, codes=distinct, notes=tuple(notes))


def project_heights(
    heights: np.ndarray, west: float, north: float, step: float, cell: float
) -> tuple[Grid, np.ndarray, str]:
    """Heights on a grid of `step` degrees, moved to the largest metric grid that they fill."""
    rows, columns = heights.shape
    south, east = north - rows * step, west + columns * step
    crs = metric_crs("EPSG:4326", (west, south, east, north), "The sample")
    corners = np.array([(x, y) for x in (west, east) for y in (south, north)])
    x, y = np.sort(convert(corners, "EPSG:4326", crs), axis=0).T / cell
    inner = np.array([np.ceil(x[1]), np.ceil(y[1]), np.floor(x[2]), np.floor(y[2])]) * cell
    grid = _grid_over(tuple(inner.tolist()), cell)
    projected = np.empty((grid.rows, grid.columns))
    reproject(
        heights.astype(float), projected, Affine(step, 0, west, 0, -step, north),
        src_crs="EPSG:4326", dst_transform=grid_transform(grid), dst_crs=crs, dst_nodata=np.nan,
        resampling=Resampling.cubic,
    )  # fmt: skip
    return grid, projected, crs


def cells_in(areas: tuple[Area, ...], grid: Grid, *, touched: bool) -> np.ndarray:
    """Whether any of the areas holds each cell's centre, or so much as touches the cell."""
    closed = ([[*ring.tolist(), ring[0].tolist()] for ring in area] for area in areas)
    shapes = [{"type": "Polygon", "coordinates": rings} for rings in closed]
    shape = grid.rows, grid.columns
    burnt = rasterize(
        shapes, shape, transform=grid_transform(grid), all_touched=touched, dtype="uint8"
    )
    return burnt > 0

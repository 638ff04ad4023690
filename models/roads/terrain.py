"""Reading terrain and cover rasters onto one grid in metres."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.coords import disjoint_bounds
from rasterio.enums import Resampling
from rasterio.warp import transform_bounds

from ecoleeway.models.errors import refusal
from ecoleeway.models.io.coordinates import crs_name, linear_unit, metric_crs
from ecoleeway.models.io.raster_grid import describe_extent
from ecoleeway.models.io.rasters import cell_size, extent_of, grid_over, open_raster, own_crs, warp
from ecoleeway.models.messages import Message
from ecoleeway.models.roads.landscape import Landscape, index_cover

MAX_CODES = 5000
_EARTHLY_HEIGHTS = (-500, 9000)
_DECLARED_UNITS = {
    **dict.fromkeys(("m", "metre", "metres", "meter", "meters"), 1.0),
    **dict.fromkeys(("ft", "foot", "feet"), 0.3048),
    **dict.fromkeys(("us survey foot", "us-ft", "ftus", "foot_us"), 1200 / 3937),
}


def read_terrain(
    path: str, stated_crs: str | None, metres_per_unit: float | None, max_cells: int
) -> Landscape:
    """A landscape with the terrain's heights, and one cover code everywhere."""
    notes, name = [], Path(path).name
    with open_raster(path) as raster:
        crs, extent = own_crs(raster, stated_crs), extent_of(raster)
        if crs is None:
            _refuse_degrees(raster, name)
            notes.append(Message("local_metres", name=name))
        target = None if crs is None else metric_crs(crs, extent, name)
        if crs != target:
            extent = transform_bounds(crs, target, *extent)
            notes.append(Message("terrain_projected", name=name, crs=crs_name(target)))
        native = cell = cell_size(raster, crs, target)
        grid = grid_over(extent, cell)
        if grid.rows * grid.columns > max_cells:
            cell *= math.ceil(math.sqrt(grid.rows * grid.columns / max_cells))
            grid = grid_over(extent, cell)
            facts = {"width": raster.width, "height": raster.height, "native": native}
            notes.append(Message("terrain_coarsened", name=name, cell=cell, **facts))
        if min(grid.rows, grid.columns) < 2:
            raise refusal("terrain_too_small", name=name)
        how = Resampling.average if cell > native else Resampling.bilinear
        heights = warp(raster, crs, grid, target, how) * raster.scales[0] + raster.offsets[0]
        heights *= metres_per_unit or _height_scale(raster, crs, name, notes)
        notes += _extra_bands(raster, name)
    _check_heights(heights, name)
    cover = np.full(heights.shape, 0, np.int32)
    return Landscape(grid, heights.astype(np.float32), cover, (0,), target, crs, tuple(notes))


def _refuse_degrees(raster: Any, name: str) -> None:
    if max(raster.res) < 0.05 and max(map(abs, extent_of(raster))) <= 360:
        raise refusal("cells_look_like_degrees", name=name, cell=raster.res[0])


def _height_scale(raster: Any, crs: str | None, name: str, notes: list[Message]) -> float:
    if declared := _DECLARED_UNITS.get((raster.units[0] or "").casefold()):
        if declared != 1:
            notes.append(Message("feet_converted", name=name))
        return declared
    if crs is not None and "foot" in linear_unit(crs):
        notes.append(Message("height_unit_unknown", name=name))
    return 1.0


def _extra_bands(raster: Any, name: str) -> list[Message]:
    return [Message("first_band_used", name=name, count=raster.count)] * (raster.count > 1)


def _check_heights(heights: np.ndarray, name: str) -> None:
    if np.isnan(heights).all():
        raise refusal("no_heights", name=name)
    for extreme in (np.nanmin(heights), np.nanmax(heights)):
        if not _EARTHLY_HEIGHTS[0] <= extreme <= _EARTHLY_HEIGHTS[1]:
            raise refusal("unearthly_height", name=name, extreme=extreme)


def read_cover(path: str, stated_crs: str | None, landscape: Landscape) -> Landscape:
    """The landscape with the cover codes of a raster on any grid."""
    grid, notes, name = landscape.grid, list(landscape.notes), Path(path).name
    with open_raster(path) as raster:
        crs, extent = own_crs(raster, stated_crs), extent_of(raster)
        if crs is None and landscape.crs is not None:
            crs = landscape.terrain_crs
            notes.append(Message("cover_takes_crs", name=name))
        if None not in (crs, landscape.crs):
            terrain_extent = transform_bounds(landscape.crs, crs, *grid.bounds)
        else:
            terrain_extent = grid.bounds
        if disjoint_bounds(extent, terrain_extent):
            own, terrain = describe_extent(extent), describe_extent(terrain_extent)
            raise refusal("cover_elsewhere", name=name, extent=own, terrain=terrain)
        # Sampling keeps each code's share of the land, where a majority would lose the rare ones.
        codes = warp(raster, crs, grid, landscape.crs, Resampling.nearest)
        notes += _extra_bands(raster, name)
    on_terrain = codes[~np.isnan(landscape.heights)]
    known = on_terrain[~np.isnan(on_terrain)]
    if not known.size:
        raise refusal("cover_empty", name=name)
    codes[np.isnan(landscape.heights)] = np.nan
    if np.isinf(known).any() or (known % 1).any() or len(np.unique(known)) > MAX_CODES:
        raise refusal("not_cover_codes", name=name, most=MAX_CODES)
    if (missing := 1 - known.size / on_terrain.size) > 0.01:
        notes.append(Message("cover_has_gaps", name=name, missing=missing))
    cover, distinct = index_cover(codes)
    return replace(landscape, cover=cover, codes=distinct, notes=tuple(notes))

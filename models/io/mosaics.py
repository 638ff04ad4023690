"""Rasters of any size, in one file or in tiles, brought onto a grid a piece at a time."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import rasterio
from rasterio.enums import Resampling
from rasterio.transform import Affine
from rasterio.vrt import WarpedVRT
from rasterio.windows import Window

from ecoleeway.models.io.coordinates import (
    LOCAL,
    convert,
    convert_bounds,
    is_geographic,
    is_local,
    local_unit,
)
from ecoleeway.models.io.raster_grid import Bounds, RasterGrid
from ecoleeway.models.io.rasters import Tile, grid_transform, open_screened, read_window

# About this many of a file's cells are held at once, each way.
PIECE_SIDE = 2048
_CACHE_BYTES = 128 << 20
_AS_FLOATS = {"dtype": "float64", "nodata": np.nan, "tolerance": 0.01}
_MISALIGNMENT = 1e-3
_MOST_OPEN = 32


@dataclass(eq=False)
class Sheet:
    """Tiles whose cells line up and mean the same, so that they join with no seam.

    `transform` is the first tile's, and `places` holds each tile's window under it.
    """

    crs: str | None
    transform: Affine
    meaning: Any
    places: list[tuple[Tile, Window]] = field(default_factory=list)

    def place_for(self, tile: Tile) -> Window | None:
        offset = ~self.transform @ tile.transform
        corners = np.array([(0, 0), (tile.width, 0), (0, tile.height)])
        shifts = np.array([offset @ tuple(corner) for corner in corners]) - corners
        column, row = np.rint(shifts[0]).astype(int).tolist()
        if np.abs(shifts - (column, row)).max() > _MISALIGNMENT:
            return None
        return Window(column, row, tile.width, tile.height)

    @property
    def whole(self) -> Window:
        return rasterio.windows.union(*(place for _, place in self.places))

    @property
    def extent(self) -> Bounds:
        return _extent(self.transform, self.whole)

    def cell_in(self, target: str | None) -> float:
        """The side of a square with the area of the middle cell, in the target's units."""
        whole = self.whole
        column, row = whole.col_off + whole.width // 2, whole.row_off + whole.height // 2
        steps = (0.5, 0.5), (1.5, 0.5), (0.5, 1.5)
        corners = np.array([self.transform @ (column + x, row + y) for x, y in steps])
        (ax, ay), (bx, by) = np.diff(convert(corners, self.crs, target), axis=0)
        return float(f"{math.sqrt(abs(ax * by - ay * bx)):.9g}")

    def window_under(self, bounds: Bounds, target: str | None, margin: int) -> Window | None:
        west, south, east, north = convert_bounds(bounds, target, self.crs)
        if not math.isfinite(west + south + east + north):
            return None
        if is_geographic(self.crs):  # Its longitudes may run from 0 to 360.
            own_west, _, own_east, _ = self.extent
            turn = 360 * round((own_west + own_east - west - east) / 720)
            west, east = west + turn, east + turn
        corners = [~self.transform @ (x, y) for x in (west, east) for y in (south, north)]
        left, top = np.floor(np.min(corners, axis=0)).astype(int) - margin
        right, bottom = np.ceil(np.max(corners, axis=0)).astype(int) + margin
        wanted = Window(int(left), int(top), int(right - left), int(bottom - top))
        return _shared(wanted, self.whole)


def _extent(transform: Affine, window: Window) -> Bounds:
    rows, columns = window.toranges()
    x, y = zip(*(transform @ corner for corner in itertools.product(columns, rows)), strict=True)
    return min(x), min(y), max(x), max(y)


def _shared(first: Window, second: Window) -> Window | None:
    return first.intersection(second) if rasterio.windows.intersect(first, second) else None


def sheets_of(tiles: Sequence[tuple[Tile, str | None, object]]) -> list[Sheet]:
    """From each tile with its CRS, and with whatever else tiles must share to be joined."""
    sheets: list[Sheet] = []
    for tile, crs, meaning in tiles:
        for sheet in sheets:
            if (sheet.crs, sheet.meaning) == (crs, meaning) and (place := sheet.place_for(tile)):
                sheet.places.append((tile, place))
                break
        else:
            place = Window(0, 0, tile.width, tile.height)
            sheets.append(Sheet(crs, tile.transform, meaning, [(tile, place)]))
    return sheets


class Piece(NamedTuple):
    """A sheet's own `cells`, with NaN for no data, under one part of a grid."""

    sheet: Sheet
    window: Window
    cells: np.ndarray
    rows: slice
    columns: slice
    grid: RasterGrid
    target: str | None

    def tile_at(self, row: int, column: int) -> Tile:
        cell = Window(self.window.col_off + column, self.window.row_off + row, 1, 1)
        return next(tile for tile, place in self.sheet.places if _shared(cell, place))

    def warped(self, how: Resampling, split: int = 1) -> np.ndarray:
        """On that part of the grid, with each of its cells `split` cells wide."""
        west, north, cell, rows, columns = self.grid
        grid = RasterGrid(west, north, cell / split, rows * split, columns * split)
        crs, corner = self.sheet.crs, Affine.translation(self.window.col_off, self.window.row_off)
        placed = self.sheet.transform @ corner
        if crs == self.target or is_local(crs) or is_local(self.target):
            return _warp(
                self.cells, Affine.scale(local_unit(crs)) @ placed, LOCAL, grid, LOCAL, how
            )
        warped = _warp(self.cells, placed, crs, grid, self.target, how)
        west, _, east, _ = _extent(self.sheet.transform, self.window)
        if is_geographic(crs) and (west < -180 or east > 180):
            turned = Affine.translation(-360 if east > 180 else 360, 0) @ placed
            beyond = _warp(self.cells, turned, crs, grid, self.target, how)
            return np.where(np.isnan(warped), beyond, warped)
        return warped


def _warp(
    cells: np.ndarray, placed: Affine, crs: Any, grid: RasterGrid, target: Any, how: Resampling
) -> np.ndarray:
    layout = {"width": cells.shape[1], "height": cells.shape[0], "count": 1, "dtype": cells.dtype}
    onto = {"transform": grid_transform(grid), "width": grid.columns, "height": grid.rows}
    with rasterio.MemoryFile() as memory:
        with memory.open("GTiff", transform=placed, nodata=np.nan, **layout) as raster:
            raster.write(cells, 1)
        with (
            memory.open() as raster,
            WarpedVRT(raster, crs, target, how, **onto, **_AS_FLOATS) as warped,
        ):
            return warped.read(1)


def read_pieces(
    sheet: Sheet,
    grid: RasterGrid,
    target: str | None,
    take: Callable[[Piece], object],
    report: Callable[[float], object],
    nodata: Sequence[float] = (),
) -> None:
    """Hand each piece to `take`. Where tiles overlap, the first with data counts.

    `nodata` are values that mark missing data, besides any that a tile declares.
    """
    across = grid.cell / sheet.cell_in(target)
    side, margin = max(int(PIECE_SIDE / max(across, 1)), 1), 2 * math.ceil(across) + 2
    with rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES):
        for rows in _runs(grid.rows, side):
            # Tiles stay open along a row, so that what they have unpacked is used again.
            with ExitStack() as stack:
                opened: dict[str, Any] = {}
                for columns in _runs(grid.columns, side):
                    done = (rows.stop - rows.start) * columns.start / grid.columns
                    report((rows.start + done) / grid.rows)
                    part = grid.part(rows, columns)
                    if window := sheet.window_under(part.bounds, target, margin):
                        cells = _pasted(sheet, window, nodata, stack, opened)
                        take(Piece(sheet, window, cells, rows, columns, part, target))


def _runs(count: int, side: int) -> Iterator[slice]:
    return (slice(start, min(start + side, count)) for start in range(0, count, side))


def _pasted(
    sheet: Sheet, window: Window, nodata: Sequence[float], stack: ExitStack, opened: dict[str, Any]
) -> np.ndarray:
    kind = np.result_type(np.float32, *{tile.dtype for tile, _ in sheet.places})
    cells = np.full((window.height, window.width), np.nan, kind)
    for tile, place in sheet.places:
        if not (shared := _shared(window, place)):
            continue
        if tile.path not in opened:
            if len(opened) >= _MOST_OPEN:
                stack.close()
                opened.clear()
            opened[tile.path] = stack.enter_context(open_screened(tile.path))
        own = read_window(opened[tile.path], tile.path, _within(shared, place))
        values = np.ma.filled(own.astype(kind), np.nan)
        for marker in nodata:
            values[np.isclose(values, marker, rtol=1e-6, atol=0)] = np.nan
        under = cells[_within(shared, window).toslices()]
        np.copyto(under, values, where=np.isnan(under))
    return cells


def _within(inner: Window, outer: Window) -> Window:
    column, row = inner.col_off - outer.col_off, inner.row_off - outer.row_off
    return Window(column, row, inner.width, inner.height)

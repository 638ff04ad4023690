"""Reading terrain, in one raster or in tiles, onto a grid in metres."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from rasterio.enums import Resampling

from ecoleeway.models.errors import refusal
from ecoleeway.models.io import height_units
from ecoleeway.models.io.coordinates import (
    convert_bounds,
    crs_name,
    is_local,
    linear_unit,
    local_unit,
    metric_crs,
    parse_crs,
    whole_crs,
)
from ecoleeway.models.io.files import Report
from ecoleeway.models.io.mosaics import Piece, Sheet, read_pieces, sheets_of
from ecoleeway.models.io.raster_grid import Bounds, RasterGrid
from ecoleeway.models.io.rasters import Tile, grid_over, read_tile
from ecoleeway.models.messages import Message
from ecoleeway.models.roads.landscape import Landscape
from ecoleeway.models.roads.reading.missing_heights import HeightCheck

STAGE = "Reading the terrain"
_CHECKING_SHARE = 0.2
_NOTED_GAPS = 0.01


class Scaling(NamedTuple):
    """From a file's cells to metres."""

    scale: float
    offset: float
    unit: float

    def __call__(self, cells: np.ndarray) -> np.ndarray:
        return (cells * self.scale + self.offset) * self.unit


def read_terrain(
    paths: Sequence[str],
    stated_crs: str | None,
    stated_unit: float | None,
    nodata: float | str | None,
    max_cells: int,
    report: Report,
) -> Landscape:
    """A landscape with the terrain's heights, and one cover code everywhere."""
    notes: list[Message] = []
    tiles = _read_tiles(paths, report)
    name = tiles[0].name if len(tiles) == 1 else f"The terrain of {len(tiles):,} tiles"
    systems = [tile_crs(tile, stated_crs) for tile in tiles]
    scalings = _scalings(tiles, systems, stated_crs, stated_unit, name, notes)
    sheets = sheets_of(list(zip(tiles, systems, scalings, strict=True)))
    target = _target_crs(sheets, name, notes)
    grid = _grid_for(sheets, target, max_cells, name, notes)
    heights = np.full((grid.rows, grid.columns), np.nan, np.float32)
    for number, sheet in enumerate(sorted(sheets, key=lambda one: one.cell_in(target))):

        def progress(share: float, number: int = number) -> None:
            done = (number + share) / len(sheets)
            report(_CHECKING_SHARE + (1 - _CHECKING_SHARE) * done, STAGE)

        _fill_in(heights, sheet, grid, target, nodata, progress)
    if np.isnan(heights).all():
        raise refusal("no_heights", name=name)
    if len(tiles) > 1 and (missing := _gaps(sheets, heights, grid, target)) > _NOTED_GAPS:
        notes.append(Message("tiles_have_gaps", missing=missing))
    notes += extra_bands(max(tiles, key=lambda tile: tile.bands))
    cover, units = np.zeros(heights.shape, np.int32), tuple({one.unit for one in scalings})
    return Landscape(grid, heights, cover, (0,), target, systems[0], tuple(notes), units)


def _read_tiles(paths: Sequence[str], report: Report) -> list[Tile]:
    tiles: list[Tile] = []

    def progress(share: float) -> None:
        report(_CHECKING_SHARE * (len(tiles) + share) / len(paths), STAGE)

    for path in paths:
        progress(0)
        tiles.append(read_tile(path, progress))
    return tiles


def tile_crs(tile: Tile, stated: str | None) -> str | None:
    """One that is stated for heights alone leaves the file's."""
    if stated and whole_crs(stated).is_vertical and not whole_crs(stated).is_compound:
        stated = None
    text = stated or tile.crs or tile.prj_crs
    return parse_crs(text) if text else None


def extra_bands(tile: Tile) -> list[Message]:
    return [Message("first_band_used", name=tile.name, count=tile.bands)] * (tile.bands > 1)


def _scalings(
    tiles: list[Tile],
    systems: list[str | None],
    stated_crs: str | None,
    stated_unit: float | None,
    name: str,
    notes: list[Message],
) -> list[Scaling]:
    """What the user states counts over what the files do."""
    stated = stated_unit or height_units.unit_in_crs(stated_crs)
    declared = [stated or _declared_unit(tile) for tile in tiles]
    if None in declared and (other := next((u for u in declared if u not in (None, 1)), None)):
        silent, known = (tiles[declared.index(unit)].name for unit in (None, other))
        raise refusal("tiles_differ_in_unit", silent=silent, known=known)
    units = [unit or local_unit(crs) for unit, crs in zip(declared, systems, strict=True)]
    if None in declared:
        tile, crs = tiles[declared.index(None)], systems[declared.index(None)]
        if tile.unit:
            notes.append(Message("height_unit_unrecognised", name=tile.name, unit=tile.unit[:40]))
        elif crs and not is_local(crs) and "foot" in linear_unit(crs):
            notes.append(Message("height_unit_unknown", name=name))
    if not stated_unit and (other := next((unit for unit in units if unit != 1), None)):
        code = "feet_converted" if _alike(other, height_units.FOOT) else "heights_converted"
        notes.append(Message(code, name=name, unit=other))
    return [Scaling(tile.scale, tile.offset, u) for tile, u in zip(tiles, units, strict=True)]


def _declared_unit(tile: Tile) -> float | None:
    in_crs = map(height_units.unit_in_crs, (tile.crs, tile.prj_crs))
    in_text = height_units.unit_named(tile.unit), height_units.unit_in_zunits(tile.prj)
    units = [unit for unit in (*in_crs, *in_text) if unit]
    if other := next((unit for unit in units if not _alike(unit, units[0])), None):
        raise refusal("height_units_disagree", name=tile.name, first=units[0], second=other)
    return next(iter(units), None)


def _alike(first: float, second: float) -> bool:
    return math.isclose(abs(first), abs(second), rel_tol=1e-3)


def _target_crs(sheets: list[Sheet], name: str, notes: list[Message]) -> str | None:
    local = [sheet for sheet in sheets if is_local(sheet.crs)]
    if local and len(local) < len(sheets):
        raise refusal("tile_without_crs", name=local[0].places[0][0].name)
    if (crs := sheets[0].crs) is None:
        cell, extent = sheets[0].cell_in(None), sheets[0].extent
        if cell < 0.05 and max(map(abs, extent)) <= 360:
            raise refusal("cells_look_like_degrees", name=name, cell=cell)
        notes.append(Message("local_metres", name=name))
        return None
    if local:
        notes.append(Message("local_grid_converted", name=name, unit=linear_unit(crs)))
        return None
    target = metric_crs(crs, _extent_in(sheets, crs), name)
    if any(sheet.crs != target for sheet in sheets):
        notes.append(Message("terrain_projected", name=name, crs=crs_name(target)))
    return target


def _extent_in(sheets: list[Sheet], crs: str | None) -> Bounds:
    extents = np.array([convert_bounds(sheet.extent, sheet.crs, crs) for sheet in sheets])
    return *extents[:, :2].min(axis=0).tolist(), *extents[:, 2:].max(axis=0).tolist()


def _grid_for(
    sheets: list[Sheet], target: str | None, max_cells: int, name: str, notes: list[Message]
) -> RasterGrid:
    extent = _extent_in(sheets, target)
    native = min(sheet.cell_in(target) for sheet in sheets)
    if not (math.isfinite(sum(extent)) and native > 0):
        raise refusal("terrain_too_wide", name=name, crs=crs_name(target))
    grid = fine = grid_over(extent, native)
    if fine.rows * fine.columns > max_cells:
        cell = native * math.ceil(math.sqrt(fine.rows * fine.columns / max_cells))
        grid, size = grid_over(extent, cell), {"width": fine.columns, "height": fine.rows}
        if len(sheets) == 1:
            size = {"width": sheets[0].whole.width, "height": sheets[0].whole.height}
        notes.append(Message("terrain_coarsened", name=name, native=native, cell=cell, **size))
    if min(grid.rows, grid.columns) < 2:
        raise refusal("terrain_too_small", name=name)
    return grid


def _fill_in(
    heights: np.ndarray,
    sheet: Sheet,
    grid: RasterGrid,
    target: str | None,
    nodata: float | str | None,
    report: Callable[[float], object],
) -> None:
    """The cells are checked as they are in the file, before averaging can hide a marker."""
    how = Resampling.average if grid.cell > sheet.cell_in(target) else Resampling.bilinear
    check = HeightCheck(sheet.meaning, trusts_cliffs=nodata == "none")

    def take(piece: Piece) -> None:
        check.look_at(piece)
        part = heights[piece.rows, piece.columns]
        np.copyto(part, sheet.meaning(piece.warped(how)), "same_kind", where=np.isnan(part))

    read_pieces(sheet, grid, target, take, report, [nodata] if isinstance(nodata, float) else [])
    check.conclude()


def _gaps(sheets: list[Sheet], heights: np.ndarray, grid: RasterGrid, target: str | None) -> float:
    """The share of the tiles' own extents without heights. A grid has corners beyond those."""
    whole = sum(s.whole.width * s.whole.height * s.cell_in(target) ** 2 for s in sheets)
    if len(sheets) > 1:
        whole = heights.size * grid.cell**2
    return 1 - np.isfinite(heights).sum() * grid.cell**2 / whole

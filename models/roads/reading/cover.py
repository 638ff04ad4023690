"""Reading land cover, from a raster or from polygons, onto the terrain's grid."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from rasterio.enums import Resampling
from rasterio.features import rasterize

from ecoleeway.models.errors import refusal
from ecoleeway.models.io.coordinates import convert_bounds, is_local
from ecoleeway.models.io.files import Report
from ecoleeway.models.io.formats import FORMATS
from ecoleeway.models.io.mosaics import Piece, Sheet, read_pieces, sheets_of
from ecoleeway.models.io.raster_grid import RasterGrid, describe_extent
from ecoleeway.models.io.rasters import grid_transform, read_tile
from ecoleeway.models.io.vectors import as_text, field_named, listed, name_among
from ecoleeway.models.messages import Message
from ecoleeway.models.roads.landscape import NO_POLYGON, Landscape, code_of
from ecoleeway.models.roads.reading.placing import LINES, POLYGONS, Features, read_features
from ecoleeway.models.roads.reading.terrain import extra_bands, tile_crs

MAX_CODES = 5000
STAGE = "Reading the cover"
NOTED_SHARE = 0.01
_MOST_SPLIT = 2048
_NUDGE = 1e-4


def read_cover(
    path: str,
    stated_crs: str | None,
    field: str | None,
    layer: str | None,
    landscape: Landscape,
    report: Report,
) -> Landscape:
    """Each cell takes the code at its centre.

    That keeps each code's share of the land, where a majority would lose the rare ones.
    """
    if Path(path).suffix.casefold() in FORMATS.names:
        return _from_polygons(path, stated_crs, field, layer, landscape, report)
    if field or layer:
        raise refusal("raster_has_no_fields", name=Path(path).name)
    return _from_raster(path, stated_crs, landscape, report)


def sheet_over(
    path: str, stated_crs: str | None, landscape: Landscape, notes: list[Message], report: Report
) -> Sheet:
    """A raster on any grid, which overlaps the terrain."""
    tile = read_tile(path, lambda share: report(0, STAGE))
    crs = tile_crs(tile, stated_crs)
    if is_local(crs) and landscape.crs is not None:
        crs = landscape.terrain_crs
        notes.append(Message("cover_takes_crs", name=tile.name))
    elif landscape.crs is None and (crs is None or not is_local(crs)):
        crs = landscape.terrain_crs
    (sheet,) = sheets_of([(tile, crs, None)])
    if sheet.window_under(landscape.grid.bounds, landscape.crs, 0) is None:
        terrain = describe_extent(convert_bounds(landscape.grid.bounds, landscape.crs, crs))
        own = describe_extent(sheet.extent)
        raise refusal("cover_elsewhere", name=tile.name, extent=own, terrain=terrain)
    notes += extra_bands(tile)
    return sheet


def share_missing(values: np.ndarray, landscape: Landscape, name: str) -> float:
    """Of the terrain. `values` become NaN where that has no height."""
    values[np.isnan(landscape.heights)] = np.nan
    if np.isnan(values).all():
        raise refusal("cover_empty", name=name)
    return 1 - (~np.isnan(values)).sum() / np.isfinite(landscape.heights).sum()


def _from_raster(
    path: str, stated_crs: str | None, landscape: Landscape, report: Report
) -> Landscape:
    grid, notes, name = landscape.grid, list(landscape.notes), Path(path).name
    sheet = sheet_over(path, stated_crs, landscape, notes, report)
    # Samples must lie closer together where the two grids are turned against each other.
    samples = (1 if sheet.crs == landscape.crs else 2) * grid.cell / sheet.cell_in(landscape.crs)
    split = min(math.ceil(samples - 1e-6), _MOST_SPLIT)
    values, traces = np.full(landscape.heights.shape, np.nan), defaultdict(list)

    def take(piece: Piece) -> None:
        place = piece.rows, piece.columns
        values[place] = centres = piece.warped(Resampling.nearest)
        centres[np.isnan(landscape.heights[place])] = np.nan
        _whole_codes(centres, name)
        if split > 1:
            for code, cells in _passed_over(piece, centres, split, grid, name).items():
                traces[code].append(cells)

    read_pieces(sheet, grid, landscape.crs, take, lambda share: report(share, STAGE))
    if (missing := share_missing(values, landscape, name)) > NOTED_SHARE:
        notes.append(Message("cover_has_gaps", name=name, missing=missing))
    codes = _whole_codes(np.append(values, list(traces)), name)
    cover = np.where(np.isnan(values), -1, np.searchsorted(codes, values)).astype(np.int32)
    joined = {code: np.concatenate(cells) for code, cells in traces.items()}
    whole = tuple(map(int, codes))
    return replace(landscape, cover=cover, codes=whole, traces=joined, notes=tuple(notes))


def _whole_codes(values: np.ndarray, name: str) -> np.ndarray:
    """The different ones, in order."""
    codes = np.sort(pd.unique(values[~np.isnan(values)]))
    if np.isinf(codes).any() or (codes % 1).any() or len(codes) > MAX_CODES:
        raise refusal("not_cover_codes", name=name, most=MAX_CODES)
    return codes


def _passed_over(
    piece: Piece, centres: np.ndarray, split: int, grid: RasterGrid, name: str
) -> dict[int, np.ndarray]:
    """For each code, the cells that hold some of it away from their centres."""
    rows, columns = centres.shape
    fine = piece.warped(Resampling.nearest, split).reshape(rows, split, columns, split)
    centre = centres[:, None, :, None]
    differs = (fine != centre) & ~np.isnan(fine) & ~np.isnan(centre)
    numbers = np.add.outer(
        np.arange(grid.rows, dtype=np.int32)[piece.rows] * np.int32(grid.columns),
        np.arange(grid.columns, dtype=np.int32)[piece.columns],
    )
    cells, codes = np.broadcast_to(numbers[:, None, :, None], fine.shape)[differs], fine[differs]
    _whole_codes(codes, name)
    return {int(code): own.unique() for code, own in pd.Series(cells).groupby(codes)}


def _from_polygons(
    path: str,
    stated_crs: str | None,
    field: str | None,
    layer: str | None,
    landscape: Landscape,
    report: Report,
) -> Landscape:
    """A line, such as a river, takes no land, but blocks a road if its class is a barrier."""
    grid, name = landscape.grid, Path(path).name
    report(0, STAGE)
    layers, notes = read_features(path, landscape, stated_crs, layer)
    features, field = _with_classes(layers, field, name)
    texts = features.attributes[field].map(as_text)
    of_shape = [code_of(text) if text else NO_POLYGON for text in texts]
    if len(set(of_shape)) > MAX_CODES:
        raise refusal("not_cover_codes", name=name, most=MAX_CODES)
    codes = sorted({*of_shape, NO_POLYGON})
    numbers = pd.Series(of_shape).map({code: at for at, code in enumerate(codes)}).to_numpy()
    areas = shapely.area(features.geometries)
    largest_first = np.argsort(-areas, kind="stable")[: np.count_nonzero(areas)]
    cover, beneath = (
        _burnt(features.geometries[order], numbers[order], grid, codes.index(NO_POLYGON))
        for order in (largest_first, largest_first[::-1])
    )
    if (overlap := (cover != beneath).mean()) > NOTED_SHARE:
        notes.append(Message("cover_overlaps", name=name, share=overlap))
    traces = {}
    for number, code in enumerate(codes):
        report(number / len(codes), STAGE)
        if len(cells := _touched(features.geometries[numbers == number], grid, cover, number)):
            traces[code] = cells
    all_notes = (*landscape.notes, *notes)
    return replace(landscape, cover=cover, codes=tuple(codes), traces=traces, notes=all_notes)


def _with_classes(
    layers: Mapping[str, Features], field: str | None, name: str
) -> tuple[Features, str]:
    """The one layer that can be the cover, and its field."""
    layers = {key: one for key, one in layers.items() if len(one.of(POLYGONS).geometries)}
    if not layers:
        raise refusal("no_polygon", name=name)
    if field is None:
        fields = (str(column) for one in layers.values() for column in one.attributes)
        raise refusal("cover_field_needed", name=name, fields=listed(fields) or "none")
    having = [key for key, one in layers.items() if name_among(field, one.attributes.columns)]
    if len(having) > 1:
        raise refusal("cover_layer_needed", name=name, layers=listed(having))
    features = layers[next(iter(having or layers))].of(LINES, POLYGONS)
    return features, field_named(field, features.attributes, name)


def _burnt(shapes: np.ndarray, numbers: np.ndarray, grid: RasterGrid, fill: int) -> np.ndarray:
    """Later shapes lie over earlier ones."""
    cells = np.full((grid.rows, grid.columns), fill, np.int32)
    pairs = list(zip(shapes, numbers.tolist(), strict=True))
    # A centre right on an edge would lie in the polygons on both sides of it.
    nudged = grid._replace(west=grid.west + _NUDGE, north=grid.north - _NUDGE)
    return rasterize(pairs, out=cells, transform=grid_transform(nudged)) if pairs else cells


def _touched(shapes: np.ndarray, grid: RasterGrid, cover: np.ndarray, number: int) -> np.ndarray:
    """The cells that the outlines of `shapes` pass through, and that have another code."""
    if not len(shapes):
        return np.empty(0, np.int32)
    edges = np.where(shapely.get_dimensions(shapes) == POLYGONS, shapely.boundary(shapes), shapes)
    where = {"transform": grid_transform(grid), "all_touched": True, "dtype": "uint8"}
    touched = rasterize(edges, cover.shape, **where) > 0
    return np.flatnonzero(touched & (cover != number)).astype(np.int32)

"""Any vector file as features in a landscape's coordinates, with their attributes."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely

from ecoleeway.models.errors import refusal, unknown_name
from ecoleeway.models.io.coordinates import (
    convert,
    convert_bounds,
    is_geographic,
    is_local,
    local_unit,
    parse_crs,
    whole_crs,
)
from ecoleeway.models.io.formats import Layer
from ecoleeway.models.io.height_units import unit_in_crs
from ecoleeway.models.io.raster_grid import Area, describe_extent
from ecoleeway.models.io.vectors import Where, matching, name_among, read_layers, single_parts
from ecoleeway.models.messages import Message
from ecoleeway.models.roads.landscape import Landscape
from ecoleeway.models.roads.reading.alignments import alignments_in, alignments_onto_grid

POINTS, LINES, POLYGONS = 0, 1, 2
DESIGN_LAYER = "design"
_WIDEST_IN_DEGREES = 5
# An edge this long, straight in one CRS, bends by a few centimetres in another.
_LONGEST_EDGE, _METRES_A_DEGREE = 2000.0, 111_000.0


class Features(NamedTuple):
    """Single points, lines and polygons, each with its row of `attributes`.

    Parts of one feature share their row's label, which is the feature's place in its layer.
    """

    geometries: np.ndarray
    attributes: pd.DataFrame

    def only(self, kept: np.ndarray) -> "Features":
        return Features(self.geometries[kept], self.attributes[kept])

    def of(self, *dimensions: int) -> "Features":
        """Those that are `POINTS`, `LINES` or `POLYGONS`."""
        return self.only(np.isin(shapely.get_dimensions(self.geometries), dimensions))


def read_features(
    path: str,
    landscape: Landscape,
    crs: str | None = None,
    layer: str | None = None,
    where: Where | None = None,
) -> tuple[dict[str, Features], list[Message]]:
    """By layer, the features that reach the terrain, and notes on what was assumed.

    Edges keep the course that they have in the file's own CRS, which `crs` overrides.
    """
    name, notes, found = Path(path).name, list[Message](), {}
    terrain, extents = shapely.box(*landscape.grid.bounds), []
    for key, (features, text) in chosen_features(path, layer, where, notes).items():
        if alignments_in(features.attributes):
            raise refusal("alignments_are_roads", name=name)
        own = assumed_crs(features, crs or text, landscape, name, notes)
        corners = convert_bounds(shapely.total_bounds(features.geometries), own, landscape.crs)
        extents.append(shapely.box(*corners))
        parts, owners = single_parts(shapes_onto_grid(features.geometries, own, landscape))
        near = shapely.intersects(shapely.envelope(parts), terrain)
        if near.any():
            found[key] = Features(parts, features.attributes.iloc[owners]).only(near)
    if extents and not found:
        spans = map(describe_extent, (shapely.total_bounds(extents), landscape.grid.bounds))
        raise refusal("areas_outside", name=name, extent=next(spans), terrain=next(spans))
    return found, notes


def chosen_features(
    path: str, layer: str | None, where: Where | None, notes: list[Message]
) -> dict[str, tuple[Features, str | None]]:
    """For each layer that has any: its features as they are in the file, and its CRS."""
    name, layers = Path(path).name, read_layers(Path(path))
    if layer is not None:
        if (key := name_among(layer, layers)) is None:
            raise unknown_name(f"layer of {name}:", layer, layers)
        layers = {key: layers[key]}
    views = [key for key, one in layers.items() if one.is_view]
    if views and len(views) == len(layers):
        raise refusal("geopackage_with_views", path=path)
    notes += [Message("view_left_out", name=name, layer=key) for key in views]
    found = {key: (_parts_of(one, path), one.crs) for key, one in layers.items()}
    found = {key: entry for key, entry in found.items() if len(entry[0].geometries)}
    if not (where and found):
        return found
    tables = {key: features.attributes for key, (features, _) in found.items()}
    fields = {key: _with_fields(table, where) for key, table in tables.items()}
    kept = matching(pd.concat(fields.values()), where, name)
    ends = np.cumsum([len(table) for table in tables.values()])
    by_layer = dict(zip(found, np.split(kept, ends[:-1]), strict=True))
    return {k: (one.only(by_layer[k]), crs) for k, (one, crs) in found.items() if by_layer[k].any()}


def _parts_of(layer: Layer, path: str) -> Features:
    parts, owners = single_parts(layer.geometries)
    if not np.isfinite(shapely.get_coordinates(parts)).all():
        raise refusal("bad_coordinates", path=path)
    return Features(parts, layer.attributes.iloc[owners])


def _with_fields(table: pd.DataFrame, where: Where) -> pd.DataFrame:
    """Spelt as in `where`, whatever the layer's own case. Every feature has a `number`, from 1."""
    if name_among("number", table.columns) is None:
        table = table.assign(number=table.index + 1)
    return table.rename(columns={name_among(field, table.columns): field for field in where})


def assumed_crs(
    features: Features, text: str | None, landscape: Landscape, name: str, notes: list[Message]
) -> str | None:
    crs = parse_crs(text) if text else None
    if landscape.crs is None:
        return crs if text and whole_crs(text).is_engineering else landscape.terrain_crs
    in_degrees = np.abs(shapely.total_bounds(features.geometries)).max() <= 360
    if not is_local(crs) and (in_degrees or not is_geographic(crs)):
        return crs
    assumed = "longitude and latitude" if in_degrees else "in the terrain's CRS"
    if (note := Message("crs_assumed", name=name, assumed=assumed)) not in notes:
        notes.append(note)
    return "EPSG:4326" if in_degrees else landscape.terrain_crs


def is_saved_result(layers: Collection[str]) -> bool:
    return DESIGN_LAYER in layers and "segments" in layers


def refuse_degrees_as_metres(features: Features, landscape: Landscape, name: str) -> None:
    """On a terrain with no CRS, longitudes and latitudes would be a speck beside its origin."""
    west, south, east, north = shapely.total_bounds(features.geometries)
    is_speck = max(east - west, north - south) < _WIDEST_IN_DEGREES
    if landscape.crs is None and is_speck and abs(west) <= 360 and abs(south) <= 90:
        raise refusal("degrees_on_local_terrain", name=name)


def vertices_onto_grid(
    features: Features, text: str | None, landscape: Landscape, name: str, notes: list[Message]
) -> list[np.ndarray]:
    """Each part's own vertices, as rows of x, y and a height in metres or NaN."""
    if alignments_in(features.attributes):
        return alignments_onto_grid(*features, text, landscape, name, notes)
    crs = assumed_crs(features, text, landscape, name, notes)
    rows = shapely.get_coordinates(features.geometries, include_z=True)
    rows[:, 2] *= unit_in_crs(text) or local_unit(crs)
    ends = np.cumsum(shapely.get_num_coordinates(features.geometries))
    return np.split(convert(rows, crs, landscape.crs), ends[:-1])


def shapes_onto_grid(shapes: np.ndarray, crs: str | None, landscape: Landscape) -> np.ndarray:
    """In two dimensions. What lies far from the terrain, where its CRS may fail, is cut off."""
    shapes = shapely.force_2d(shapes)
    if crs == landscape.crs:
        return shapes
    if not (is_local(crs) or is_local(landscape.crs)):
        around = _surroundings(landscape, crs)
        beyond = ~shapely.covered_by(shapely.envelope(shapes), around)
        shapes[beyond] = _cut_to(around, shapes[beyond])
        longest = _LONGEST_EDGE / (_METRES_A_DEGREE if is_geographic(crs) else 1)
        shapes = shapely.segmentize(shapes, longest)
    return shapely.transform(shapes, lambda rows: convert(rows, crs, landscape.crs))


def _surroundings(landscape: Landscape, crs: str | None) -> shapely.Geometry:
    west, south, east, north = landscape.grid.bounds
    margin = max(east - west, north - south)
    wide = west - margin, south - margin, east + margin, north + margin
    west, south, east, north = convert_bounds(wide, landscape.crs, crs)
    if not np.isfinite([west, south, east, north]).all():
        return shapely.Polygon()
    turns = (-360, 0, 360) if is_geographic(crs) else (0,)
    return shapely.union_all([shapely.box(west + by, south, east + by, north) for by in turns])


def _cut_to(around: shapely.Geometry, shapes: np.ndarray) -> np.ndarray:
    mended = shapely.make_valid(shapes, method="structure", keep_collapsed=False)
    return shapely.intersection(mended, around)


def rings_of(polygon: shapely.Polygon) -> Area:
    return tuple(map(shapely.get_coordinates, shapely.get_rings(polygon)))


def area_onto_grid(area: Area, crs: str | None, landscape: Landscape) -> list[Area]:
    """The parts of it that lie near the terrain."""
    shapes = np.array([shapely.Polygon(area[0], area[1:])])
    parts, _ = single_parts(shapes_onto_grid(shapes, crs, landscape))
    return [rings_of(part) for part in parts if part.geom_type == "Polygon"]

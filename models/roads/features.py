"""Reading roads and no-go areas from GIS files, into a landscape's coordinates."""

from pathlib import Path
from typing import Any

import geopandas
import numpy as np
import pyogrio
import shapely

from ecoleeway.models.errors import refusal
from ecoleeway.models.io.coordinates import convert, is_geographic, parse_crs
from ecoleeway.models.io.raster_grid import Area, describe_extent
from ecoleeway.models.io.vectors import read_layers
from ecoleeway.models.messages import Message
from ecoleeway.models.roads.landscape import Landscape
from ecoleeway.models.roads.road import MAX_POINTS, Mitigation, Road

DESIGN_LAYER, FENCE_LAYER, CROSSING_LAYER = "design", "fences", "wildlife_crossings"
_LARGEST_GAP = 100.0
_PLAN_TOLERANCE, _HEIGHT_TOLERANCE = 2.0, 0.25
_MOST_UNSIMPLIFIED = 64
_FURTHEST_FROM_GROUND = 50.0


def read_road(
    path: str, stated_crs: str | None, landscape: Landscape
) -> tuple[Road, Mitigation, list[Message]]:
    """The one line that a file's parts make up, any measures on it, and what was assumed."""
    name, notes = Path(path).name, list[Message]()
    layers = _read_parts(path, "LineString", stated_crs, landscape, notes)
    if not layers:
        raise refusal("no_line", name=name)
    layer = next((key for key in (DESIGN_LAYER, "road") if key in layers), next(iter(layers)))
    if len(layers) > 1 and layer != DESIGN_LAYER:
        notes.append(Message("layer_chosen", name=name, layers=", ".join(layers), layer=layer))
    parts = [shapely.get_coordinates(part, include_z=True) for part in layers[layer]]
    line = _join(parts, name, notes)
    landscape.refuse_outside(line[:, :2], f"The road in {name}")
    if not _heights_are_usable(line, landscape, name, notes):
        line = line[:, :2]
    if layer == DESIGN_LAYER:
        return Road.through(line), _read_mitigation(Path(path)), notes
    simple = _simplify(line) if len(line) > _MOST_UNSIMPLIFIED else line
    return Road.through(simple), Mitigation(), notes


def _read_mitigation(path: Path) -> Mitigation:
    """The fences and crossings in a saved road, once `read_layers` has accepted its file."""
    present = pyogrio.list_layers(path)[:, 0] if path.suffix.casefold() == ".gpkg" else ()

    def table(layer: str, *columns: str) -> np.ndarray:
        if layer not in present:
            return np.empty((0, len(columns)))
        frame = geopandas.read_file(path.resolve(), layer=layer, ignore_geometry=True)
        return frame.reindex(columns=columns).to_numpy()

    return Mitigation.at(table(FENCE_LAYER, "from_m", "to_m"), table(CROSSING_LAYER, "at_m")[:, 0])


def read_areas(
    path: str, stated_crs: str | None, landscape: Landscape
) -> tuple[tuple[Area, ...], list[Message]]:
    """Every polygon in a file, and notes on what was assumed."""
    name, notes = Path(path).name, list[Message]()
    layers = _read_parts(path, "Polygon", stated_crs, landscape, notes)
    polygons = [polygon for parts in layers.values() for polygon in parts]
    if not polygons:
        raise refusal("no_polygon", name=name)
    near = shapely.intersects(shapely.envelope(polygons), shapely.box(*landscape.grid.bounds))
    if not near.any():
        own, terrain = map(describe_extent, (shapely.total_bounds(polygons), landscape.grid.bounds))
        raise refusal("areas_outside", name=name, extent=own, terrain=terrain)
    rings = [shapely.get_rings(polygon) for polygon in np.array(polygons)[near]]
    return tuple(tuple(map(shapely.get_coordinates, area)) for area in rings), notes


def _read_parts(
    path: str, kind: str, stated_crs: str | None, landscape: Landscape, notes: list[Message]
) -> dict[str, list[Any]]:
    """The single geometries of one kind, for each layer that has any."""
    found = {}
    for layer, (geometries, declared_crs) in read_layers(Path(path)).items():
        parts = shapely.get_parts(shapely.get_parts(geometries))
        parts = [part for part in parts if part.geom_type == kind and not part.is_empty]
        if not parts:
            continue
        if not np.isfinite(shapely.get_coordinates(parts)).all():
            raise refusal("bad_coordinates", path=path)
        crs = parse_crs(text) if (text := stated_crs or declared_crs) else None
        in_degrees = np.abs(shapely.total_bounds(parts)).max() <= 360
        if landscape.crs is not None and (crs is None or (is_geographic(crs) and not in_degrees)):
            crs = "EPSG:4326" if in_degrees else landscape.terrain_crs
            assumed = "longitude and latitude" if in_degrees else "in the terrain's CRS"
            notes.append(Message("crs_assumed", name=Path(path).name, assumed=assumed))
        found[layer] = list(
            shapely.transform(
                parts, lambda rows, crs=crs: convert(rows, crs, landscape.crs), include_z=None
            )
        )
    return found


def _join(parts: list[np.ndarray], name: str, notes: list[Message]) -> np.ndarray:
    """Chain parts in any order and direction by their nearest ends. The first keeps its way."""
    if len(parts) > MAX_POINTS:
        raise refusal("too_many_lines", name=name, count=len(parts))
    tips = np.array([part[[0, -1], :2] for part in parts])
    line, waiting, widest = parts[0], list(range(1, len(parts))), 0.0
    while waiting:
        gaps = np.linalg.norm(tips[waiting][:, :, None] - line[[0, -1], :2], axis=-1)
        place, tip, at_end = np.unravel_index(gaps.argmin(), gaps.shape)
        if not gaps.min() <= _LARGEST_GAP:
            raise refusal(
                "lines_do_not_join", count=len(parts), name=name, apart=len(waiting), gap=gaps.min()
            )
        part = parts[waiting.pop(place)][:: -1 if tip == at_end else 1]
        line = np.vstack([line, part] if at_end else [part, line])
        widest = max(widest, gaps.min())
    if widest > 1:
        notes.append(Message("gaps_bridged", widest=widest, name=name))
    return line


def _heights_are_usable(
    line: np.ndarray, landscape: Landscape, name: str, notes: list[Message]
) -> bool:
    """KML and many editors write 0 for no height."""
    heights = line[:, 2]
    if np.isnan(heights).any() or not heights.any():
        return False
    ground = [landscape.filled_heights[landscape.grid.cell_of(point)] for point in line]
    if (offset := np.median(np.abs(heights - ground))) > _FURTHEST_FROM_GROUND:
        notes.append(Message("heights_left_out", name=name, offset=offset))
    return bool(offset <= _FURTHEST_FROM_GROUND)


def _simplify(line: np.ndarray) -> np.ndarray:
    """Keep the vertices that shape a densely traced line, in plan or in profile."""
    numbers = np.arange(len(line))
    views = [(line[:, :2], _PLAN_TOLERANCE)]
    if line.shape[1] == 3:
        chainage = np.append(0, np.cumsum(np.hypot(*np.diff(line[:, :2], axis=0).T)))
        views.append((np.column_stack([chainage, line[:, 2]]), _HEIGHT_TOLERANCE))
    kept = []
    for view, tolerance in views:
        numbered = shapely.LineString(np.column_stack([view, numbers]))
        simple = numbered.simplify(tolerance, preserve_topology=False)
        kept.append(shapely.get_coordinates(simple, include_z=True)[:, 2])
    return line[np.unique(np.concatenate(kept)).astype(int)]

"""Reading roads and no-go areas from GIS files, into a landscape's coordinates."""

from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ecoleeway.models.errors import InputError
from ecoleeway.models.roads.coordinates import convert, is_geographic, parse_crs
from ecoleeway.models.roads.landscape import Landscape, describe_extent
from ecoleeway.models.roads.road import MAX_POINTS, Area, Mitigation, Road
from ecoleeway.models.roads.vector_files import DESIGN_LAYER, read_layers, read_mitigation

_LARGEST_GAP = 100.0
_PLAN_TOLERANCE, _HEIGHT_TOLERANCE = 2.0, 0.25
_MOST_UNSIMPLIFIED = 64
_FURTHEST_FROM_GROUND = 50.0


def read_road(
    path: str, stated_crs: str | None, landscape: Landscape
) -> tuple[Road, Mitigation, list[str]]:
    """The one line that a file's parts make up, any measures on it, and what was assumed."""
    name, notes = Path(path).name, list[str]()
    layers = _read_parts(path, "LineString", stated_crs, landscape, notes)
    if not layers:
        raise InputError(f"{name} holds no line. A road must be a line, not points or polygons.")
    layer = next((key for key in (DESIGN_LAYER, "road") if key in layers), next(iter(layers)))
    if len(layers) > 1 and layer != DESIGN_LAYER:
        notes.append(f"{name} has lines in {', '.join(layers)}. The road was taken from {layer}.")
    parts = [shapely.get_coordinates(part, include_z=True) for part in layers[layer]]
    line = _join(parts, name, notes)
    landscape.refuse_outside(line[:, :2], f"The road in {name}")
    if not _heights_are_usable(line, landscape, name, notes):
        line = line[:, :2]
    if layer == DESIGN_LAYER:
        return Road.through(line), read_mitigation(Path(path)), notes
    simple = _simplify(line) if len(line) > _MOST_UNSIMPLIFIED else line
    return Road.through(simple), Mitigation(), notes


def read_areas(
    path: str, stated_crs: str | None, landscape: Landscape
) -> tuple[tuple[Area, ...], list[str]]:
    """Every polygon in a file, and notes on what was assumed."""
    name, notes = Path(path).name, list[str]()
    layers = _read_parts(path, "Polygon", stated_crs, landscape, notes)
    polygons = [polygon for parts in layers.values() for polygon in parts]
    if not polygons:
        raise InputError(f"{name} holds no polygon. An area must be a polygon.")
    near = shapely.intersects(shapely.envelope(polygons), shapely.box(*landscape.grid.bounds))
    if not near.any():
        raise InputError(
            f"The areas in {name} lie outside the terrain. They span "
            f"{describe_extent(shapely.total_bounds(polygons))}, and the terrain "
            f"{describe_extent(landscape.grid.bounds)}. Check the file's CRS."
        )
    rings = [shapely.get_rings(polygon) for polygon in np.array(polygons)[near]]
    return tuple(tuple(map(shapely.get_coordinates, area)) for area in rings), notes


def _read_parts(
    path: str, kind: str, stated_crs: str | None, landscape: Landscape, notes: list[str]
) -> dict[str, list[Any]]:
    """The single geometries of one kind, for each layer that has any."""
    found = {}
    for layer, (geometries, declared_crs) in read_layers(Path(path)).items():
        parts = shapely.get_parts(shapely.get_parts(geometries))
        parts = [part for part in parts if part.geom_type == kind and not part.is_empty]
        if not parts:
            continue
        if not np.isfinite(shapely.get_coordinates(parts)).all():
            raise InputError(f"{path} has coordinates that are not numbers. Export it again.")
        crs = parse_crs(text) if (text := stated_crs or declared_crs) else None
        in_degrees = np.abs(shapely.total_bounds(parts)).max() <= 360
        if landscape.crs is not None and (crs is None or (is_geographic(crs) and not in_degrees)):
            crs = "EPSG:4326" if in_degrees else landscape.terrain_crs
            assumed = "longitude and latitude" if in_degrees else "in the terrain's CRS"
            notes.append(f"{Path(path).name} has no usable CRS. It is taken to be {assumed}.")
        found[layer] = list(
            shapely.transform(
                parts, lambda rows, crs=crs: convert(rows, crs, landscape.crs), include_z=None
            )
        )
    return found


def _join(parts: list[np.ndarray], name: str, notes: list[str]) -> np.ndarray:
    """Chain parts in any order and direction by their nearest ends. The first keeps its way."""
    if len(parts) > MAX_POINTS:
        raise InputError(f"{name} holds {len(parts):,} lines. Export the one road alone.")
    tips = np.array([part[[0, -1], :2] for part in parts])
    line, waiting, widest = parts[0], list(range(1, len(parts))), 0.0
    while waiting:
        gaps = np.linalg.norm(tips[waiting][:, :, None] - line[[0, -1], :2], axis=-1)
        place, tip, at_end = np.unravel_index(gaps.argmin(), gaps.shape)
        if not gaps.min() <= _LARGEST_GAP:
            raise InputError(
                f"The {len(parts)} lines in {name} do not join into one road: {len(waiting)} of "
                f"them lie {gaps.min():,.0f} m or more from its ends. Export the one road alone."
            )
        part = parts[waiting.pop(place)][:: -1 if tip == at_end else 1]
        line = np.vstack([line, part] if at_end else [part, line])
        widest = max(widest, gaps.min())
    if widest > 1:
        notes.append(f"Gaps of up to {widest:.0f} m between the parts of {name} were bridged.")
    return line


def _heights_are_usable(
    line: np.ndarray, landscape: Landscape, name: str, notes: list[str]
) -> bool:
    """KML and many editors write 0 for no height."""
    heights = line[:, 2]
    if np.isnan(heights).any() or not heights.any():
        return False
    ground = [landscape.filled_heights[landscape.grid.cell_of(point)] for point in line]
    if (offset := np.median(np.abs(heights - ground))) > _FURTHEST_FROM_GROUND:
        notes.append(
            f"The heights in {name} are about {offset:.0f} m off the terrain, as if in another "
            "unit or datum. They were left out, and a profile was fitted."
        )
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

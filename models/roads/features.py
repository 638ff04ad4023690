"""Reading roads and areas from GIS files, into a landscape's coordinates."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from ecoleeway.models.errors import refusal
from ecoleeway.models.io.formats.kml import RELATIVE_HEIGHTS
from ecoleeway.models.io.raster_grid import Area
from ecoleeway.models.io.vectors import Where, read_layers
from ecoleeway.models.messages import Message
from ecoleeway.models.roads.landscape import Landscape
from ecoleeway.models.roads.reading import placing, road_lines
from ecoleeway.models.roads.reading.placing import DESIGN_LAYER, LINES, POINTS, POLYGONS, Features
from ecoleeway.models.roads.reading.road_heights import with_usable_heights
from ecoleeway.models.roads.reading.road_lines import Lines
from ecoleeway.models.roads.road import Mitigation, Road

FENCE_LAYER, CROSSING_LAYER = "fences", "wildlife_crossings"
MAX_ALTERNATIVES = 100
_HALF_LINE_WIDTH = 0.05

# A layer's lines as they are in the file, and its CRS.
_Drawn = tuple[Features, str | None]


class ReadRoad(NamedTuple):
    """A road, any measures that were saved with it, and what was assumed."""

    road: Road
    mitigation: Mitigation
    notes: list[Message]


def read_road(
    path: str,
    stated_crs: str | None,
    landscape: Landscape,
    layer: str | None = None,
    where: Where | None = None,
) -> ReadRoad:
    """The one line that a file's parts make up."""
    name, notes = Path(path).name, list[Message]()
    layers = _line_layers(path, layer, where, notes)
    layer = next((key for key in (DESIGN_LAYER, "road") if key in layers), next(iter(layers)))
    if len(layers) > 1 and layer != DESIGN_LAYER:
        notes.append(Message("layer_chosen", name=name, layers=", ".join(layers), layer=layer))
    lines = _placed(layers[layer], stated_crs, landscape, name, notes)
    return _road_of(lines, path, layer, name, landscape, notes)


def read_alternatives(
    paths: Sequence[str],
    stated_crs: str | None,
    landscape: Landscape,
    layer: str | None = None,
    where: Where | None = None,
) -> dict[str, ReadRoad]:
    """Each road in the files by its name, in their order. A saved result holds its one design."""
    roads: dict[str, ReadRoad] = {}
    for path in paths:
        file, notes = Path(path), list[Message]()
        layers = _line_layers(path, layer, where, notes)
        if DESIGN_LAYER in layers:
            layers = {DESIGN_LAYER: layers[DESIGN_LAYER]}
        for key, drawn in layers.items():
            lines = _placed(drawn, stated_crs, landscape, file.name, notes)
            unnamed = key if len(layers) > 1 or layer else file.stem
            for name, own in road_lines.alternatives(lines, unnamed).items():
                if len(roads) == MAX_ALTERNATIVES:
                    raise refusal("too_many_alternatives", name=file.name, most=MAX_ALTERNATIVES)
                labels = name, f"{name} ({unnamed})", f"{name} ({len(roads) + 1})"
                label = next((one for one in labels if one not in roads), labels[-1])
                origin = f"{file.name} ({name})"
                roads[label] = _road_of(own, path, key, origin, landscape, list(notes))
    return roads


def _line_layers(
    path: str, layer: str | None, where: Where | None, notes: list[Message]
) -> dict[str, _Drawn]:
    chosen = placing.chosen_features(path, layer, where, notes)
    layers = {key: (features.of(LINES), crs) for key, (features, crs) in chosen.items()}
    layers = {key: drawn for key, drawn in layers.items() if len(drawn[0].geometries)}
    if not layers:
        raise refusal("no_line", name=Path(path).name)
    return layers


def _placed(
    drawn: _Drawn, stated_crs: str | None, landscape: Landscape, name: str, notes: list[Message]
) -> Lines:
    features, crs = drawn
    parts = placing.vertices_onto_grid(features, stated_crs or crs, landscape, name, notes)
    return Lines(parts, features.attributes)


def _road_of(
    lines: Lines, path: str, layer: str, name: str, landscape: Landscape, notes: list[Message]
) -> ReadRoad:
    line, designed = road_lines.joined(lines, name, notes), layer == DESIGN_LAYER
    landscape.refuse_outside(line[:, :2], f"The road in {name}")
    line = with_usable_heights(line, landscape, name, notes, designed=designed)
    if RELATIVE_HEIGHTS in lines.attributes and lines.attributes[RELATIVE_HEIGHTS].notna().any():
        notes.append(Message("relative_heights", name=name))
    if designed:
        return ReadRoad(Road.through(line), _read_mitigation(Path(path)), notes)
    return ReadRoad(Road.through(road_lines.simplified(line)), Mitigation(), notes)


def _read_mitigation(path: Path) -> Mitigation:
    """The fences and crossings in a saved road."""
    layers = read_layers(path)

    def table(layer: str, *columns: str) -> np.ndarray:
        if layer not in layers:
            return np.empty((0, len(columns)))
        return layers[layer].attributes.reindex(columns=columns).to_numpy()

    return Mitigation.at(table(FENCE_LAYER, "from_m", "to_m"), table(CROSSING_LAYER, "at_m")[:, 0])


def read_areas(
    path: str,
    stated_crs: str | None,
    landscape: Landscape,
    layer: str | None = None,
    where: Where | None = None,
    *,
    lines_block: bool = True,
) -> tuple[tuple[Area, ...], list[Message]]:
    """Every polygon in a file, and notes on what was assumed.

    Where `lines_block`, as in a no-go file, each line is a strip that no road may cross.
    """
    name = Path(path).name
    layers, notes = placing.read_features(path, landscape, stated_crs, layer, where)
    points, lines, polygons = (
        [shape for features in layers.values() for shape in features.of(kind).geometries]
        for kind in (POINTS, LINES, POLYGONS)
    )
    if lines and lines_block:
        polygons += [*shapely.get_parts(shapely.buffer(lines, _HALF_LINE_WIDTH, quad_segs=1))]
        notes.append(Message("lines_block", name=name, count=len(lines)))
    elif lines:
        notes.append(Message("shapes_left_out", name=name, kind="lines", count=len(lines)))
    if not polygons:
        raise refusal("no_polygon", name=name)
    if points:
        notes.append(Message("shapes_left_out", name=name, kind="points", count=len(points)))
    return tuple(map(placing.rings_of, polygons)), notes

"""The layers, fields and values in an uploaded vector file, to choose among."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import shapely

from ecoleeway.models.errors import InputError

MOST_VALUES = 2000


class LayerContents(NamedTuple):
    """`dimensions` has 0 for points, 1 for lines and 2 for polygons.

    `fields` holds the different values of each, or none where they are too many to list.
    """

    dimensions: frozenset[int]
    size: int
    fields: dict[str, list[str]]


@lru_cache(maxsize=16)  # An upload's folder is named for its content.
def contents_of(path: Path) -> dict[str, LayerContents]:
    """The layers that have any features. A raster, a table or a damaged file has none."""
    from ecoleeway.models.io import vectors  # GDAL is slow to import.
    from ecoleeway.models.io.formats.landxml import ALIGNMENT

    try:
        layers = vectors.read_layers(path)
    except InputError:
        return {}
    found = {}
    for name, layer in layers.items():
        parts, _ = vectors.single_parts(layer.geometries)
        fields = {}
        for field, cells in layer.attributes.drop(columns=ALIGNMENT, errors="ignore").items():
            values = [text for text in dict.fromkeys(map(vectors.as_text, cells)) if text]
            if values:
                fields[str(field)] = sorted(values) if len(values) <= MOST_VALUES else []
        if len(parts):
            dimensions = frozenset(shapely.get_dimensions(parts).tolist())
            found[name] = LayerContents(dimensions, len(layer.geometries), fields)
    return found

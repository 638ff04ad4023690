"""GeoJSON files."""

import json
import math
from pathlib import Path
from typing import Any

import shapely

from ecoleeway.models.errors import refusal
from ecoleeway.models.io.files import read_text
from ecoleeway.models.io.formats import LONGITUDE_LATITUDE, Layer, Layers


def read_geojson(path: Path) -> Layers:
    text = read_text(path)
    try:
        document = json.loads(text, object_hook=_with_even_positions)
        crs = (document.get("crs") or {}).get("properties", {}).get("name")
        features = [one for one in document.get("features", [document]) if one.get("geometry", one)]
        geometries = [shapely.geometry.shape(one.get("geometry", one)) for one in features]
        attributes = [dict(one.get("properties") or {}) for one in features]
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise refusal("invalid_geojson", path=path, error=error) from None
    return {path.stem: Layer(geometries, str(crs or LONGITUDE_LATITUDE), attributes)}


def _with_even_positions(member: dict[str, Any]) -> dict[str, Any]:
    if "type" in member and isinstance(member.get("coordinates"), list):
        member["coordinates"] = _even(member["coordinates"], "Polygon" in str(member["type"]))
    return member


def _even(nested: list[Any], flat: bool) -> list[Any]:
    """A position may lack its height, or go on with a measure or a time."""
    if not nested or isinstance(nested[0], list):
        return [_even(inner, flat) for inner in nested]
    x, y, height, *_ = *nested, None
    return [x, y] if flat else [x, y, math.nan if height is None else height]

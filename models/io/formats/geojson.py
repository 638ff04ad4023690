"""GeoJSON files."""

import json
from pathlib import Path

import numpy as np
import shapely

from ecoleeway.models.errors import refusal
from ecoleeway.models.io.files import read_text
from ecoleeway.models.io.formats import LONGITUDE_LATITUDE, Layers


def read_geojson(path: Path) -> Layers:
    text = read_text(path)
    try:
        document = json.loads(text)
        crs = (document.get("crs") or {}).get("properties", {}).get("name")
        features = document.get("features", [document])
        shapes = [feature.get("geometry", feature) for feature in features]
        geometries = [shapely.geometry.shape(shape) for shape in shapes if shape]
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise refusal("invalid_geojson", path=path, error=error) from None
    return {path.stem: (np.array(geometries, object), str(crs or LONGITUDE_LATITUDE))}

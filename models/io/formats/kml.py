"""KML files."""

import re
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import shapely

from ecoleeway.models.io.files import read_bounded
from ecoleeway.models.io.formats import LONGITUDE_LATITUDE, Layers


def read_kml(path: Path) -> Layers:
    """Lines and polygons, as one layer."""

    def rows(element: ElementTree.Element) -> np.ndarray:
        text = re.sub(r"\s*,\s*", ",", element.findtext("{*}coordinates", ""))
        points = np.array([[*point.split(","), "0"][:3] for point in text.split()], float)
        return points.reshape(-1, 3)

    root = ElementTree.fromstring(read_bounded(path))
    shapes: list[Any] = [shapely.LineString(rows(e)) for e in root.iterfind(".//{*}LineString")]
    for polygon in root.iterfind(".//{*}Polygon"):
        outer, holes = (
            [rows(ring) for ring in polygon.iterfind(f"{{*}}{side}BoundaryIs/{{*}}LinearRing")]
            for side in ("outer", "inner")
        )
        shapes.append(shapely.Polygon(outer[0], holes))
    return {path.stem: (np.array(shapes, object), LONGITUDE_LATITUDE)}

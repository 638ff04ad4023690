"""GPX files."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import shapely

from ecoleeway.models.io.files import read_bounded
from ecoleeway.models.io.formats import LONGITUDE_LATITUDE, Layers


def read_gpx(path: Path) -> Layers:
    """Without heights: a receiver's are too rough for a road's profile."""
    root, layers = ElementTree.fromstring(read_bounded(path)), Layers()
    for name, line, point in (("routes", "rte", "rtept"), ("tracks", "trkseg", "trkpt")):
        parts = [
            [(at.attrib["lon"], at.attrib["lat"]) for at in e.iterfind(f"{{*}}{point}")]
            for e in root.iterfind(f".//{{*}}{line}")
        ]
        lines = [shapely.LineString(np.array(part, float)) for part in parts if len(part) > 1]
        layers[name] = np.array(lines, object), LONGITUDE_LATITUDE
    return layers

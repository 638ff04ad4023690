"""GPX files."""

from pathlib import Path
from xml.etree import ElementTree

import shapely

from ecoleeway.models.io.files import read_bounded
from ecoleeway.models.io.formats import LONGITUDE_LATITUDE, Layer, Layers

_FIELDS = "name", "type", "desc"


def read_gpx(path: Path) -> Layers:
    """Without heights: a receiver's are too rough for a road's profile."""
    root = ElementTree.fromstring(read_bounded(path))
    kinds = {
        "routes": ("rte", lambda route: _lines([route], "rtept")),
        "tracks": ("trk", lambda track: _lines(track.findall("{*}trkseg"), "trkpt")),
        "waypoints": ("wpt", lambda point: shapely.Point(_place(point))),
    }
    layers = Layers()
    for name, (tag, shape_of) in kinds.items():
        features = root.findall(f".//{{*}}{tag}")
        attributes = [{key: one.findtext(f"{{*}}{key}") for key in _FIELDS} for one in features]
        layers[name] = Layer(list(map(shape_of, features)), LONGITUDE_LATITUDE, attributes)
    return layers


def _lines(elements: list[ElementTree.Element], tag: str) -> shapely.MultiLineString:
    parts = (list(map(_place, element.iterfind(f"{{*}}{tag}"))) for element in elements)
    return shapely.MultiLineString([part for part in parts if len(part) > 1])


def _place(point: ElementTree.Element) -> tuple[float, float]:
    return float(point.attrib["lon"]), float(point.attrib["lat"])

"""KML files."""

import re
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, fromstring

import numpy as np
import shapely

from ecoleeway.models.io.files import read_bounded
from ecoleeway.models.io.formats import LONGITUDE_LATITUDE, Layer, Layers

# The attribute that is true of a placemark whose heights are above the ground, and were dropped.
RELATIVE_HEIGHTS = "relative_heights"


def read_kml(path: Path) -> Layers:
    """One layer, with a feature for each placemark. Lines keep only heights that are absolute."""
    root = fromstring(read_bounded(path))
    folders = {
        placemark: folder.findtext("{*}name")
        for folder in root.iterfind(".//{*}Folder")
        for placemark in folder.iterfind("{*}Placemark")
    }
    placemarks = root.findall(".//{*}Placemark") or [root]
    attributes = [_attributes(one) | {"folder": folders.get(one)} for one in placemarks]
    return {path.stem: Layer(list(map(_shape, placemarks)), LONGITUDE_LATITUDE, attributes)}


def _attributes(placemark: Element) -> dict[str, Any]:
    found: dict[str, Any] = {"name": placemark.findtext("{*}name")}
    for data in placemark.iterfind(".//{*}Data"):
        found[data.get("name", "")] = data.findtext("{*}value")
    for data in placemark.iterfind(".//{*}SimpleData"):
        found[data.get("name", "")] = data.text
    for rows, mode in _lines(placemark):
        if mode.startswith("relative") and rows[:, 2].any():
            found[RELATIVE_HEIGHTS] = True
    return found


def _shape(placemark: Element) -> shapely.Geometry:
    shapes = [
        shapely.LineString(rows if mode == "absolute" else rows[:, :2])
        for rows, mode in _lines(placemark)
        if len(rows) > 1
    ]
    for polygon in placemark.iterfind(".//{*}Polygon"):
        outer, holes = (
            [_rows(ring) for ring in polygon.iterfind(f"{{*}}{side}BoundaryIs/{{*}}LinearRing")]
            for side in ("outer", "inner")
        )
        shapes.append(shapely.Polygon(outer[0], holes))
    for point in placemark.iterfind(".//{*}Point"):
        shapes.extend(shapely.points(_rows(point)[:, :2]))
    return shapes[0] if len(shapes) == 1 else shapely.GeometryCollection(shapes)


def _lines(placemark: Element) -> list[tuple[np.ndarray, str]]:
    """Each with its altitude mode, which a track may take from the tracks that it is one of."""
    of_tracks = placemark.findtext("{*}MultiTrack/{*}altitudeMode", "")
    lines = *placemark.iterfind(".//{*}LineString"), *placemark.iterfind("{*}LinearRing")
    paths = [(_rows(line), line) for line in lines]
    for track in placemark.iterfind(".//{*}Track"):
        places = ((at.text or "").replace(",", " ").split() for at in track.iterfind("{*}coord"))
        paths.append((_table([place for place in places if place]), track))
    return [(rows, line.findtext("{*}altitudeMode", of_tracks).strip()) for rows, line in paths]


def _rows(element: Element) -> np.ndarray:
    text = re.sub(r"\s*,\s*", ",", element.findtext("{*}coordinates", ""))
    return _table([point.split(",") for point in text.split()])


def _table(points: list[list[str]]) -> np.ndarray:
    return np.array([[*point, "0"][:3] for point in points], float).reshape(-1, 3)

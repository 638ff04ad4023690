"""The geometries in GIS files of each format.

GDAL picks its reader by a file's content, and several of its readers open the files or URLs that
text names. So it is given only the two binary formats, and the text formats are parsed apart.
"""

import json
import re
import sqlite3
import tempfile
import warnings
from contextlib import closing
from pathlib import Path, PureWindowsPath
from typing import Any
from xml.etree import ElementTree

import geopandas
import numpy as np
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from ecoleeway.models.archives import DAMAGE, open_archive, unpack
from ecoleeway.models.errors import InputError, refuse_newer
from ecoleeway.models.files import read_bounded, read_text
from ecoleeway.models.roads.road import Mitigation

GEOPACKAGE_FORMAT = 1
FORMAT_TAG = "ecoleeway_format"
DESIGN_LAYER, FENCE_LAYER, CROSSING_LAYER = "design", "fences", "wildlife_crossings"
MAX_UNZIPPED_BYTES = 500 << 20

# Each layer's geometries and CRS.
Layers = dict[str, tuple[Any, str | None]]

_LONGITUDE_LATITUDE = "EPSG:4326"
_ZIPPED_SUFFIXES = ".shp", ".shx", ".dbf", ".prj", ".kml"
_FORMATS = "a GeoPackage, GeoJSON, shapefile (or a zip of one), KML, KMZ or GPX file"
_PLAIN_DEFINITION = re.compile(
    r"""(?ix) \Z | CREATE \s+ (TABLE | (UNIQUE \s+)? INDEX | TRIGGER) \b
    | CREATE \s+ VIRTUAL \s+ TABLE \s+ ("[^"]+" | \w+) \s+ USING \s+ rtree \s* \("""
)
_UNREADABLE = (
    *DAMAGE, DataSourceError, DataLayerError, shapely.errors.ShapelyError, sqlite3.Error,
    ElementTree.ParseError, OSError, ValueError, TypeError, LookupError,
)  # fmt: skip


def read_layers(path: Path) -> Layers:
    readers = {
        ".gpkg": _read_geopackage, ".shp": _read_shapefile, ".kml": _read_kml, ".gpx": _read_gpx,
        ".geojson": _read_geojson, ".json": _read_geojson, ".zip": _read_zip, ".kmz": _read_zip,
    }  # fmt: skip
    if not path.is_file():
        raise InputError(f"Cannot read {path}: there is no such file.")
    if path.suffix.casefold() not in readers:
        raise _not_a_known_format(path)
    try:
        with warnings.catch_warnings(action="ignore"):
            return readers[path.suffix.casefold()](path)
    except InputError:
        raise
    except _UNREADABLE as error:
        raise InputError(f"Cannot read {path} ({error}). Export it again as {_FORMATS}.") from None


def read_mitigation(path: Path) -> Mitigation:
    """The fences and crossings in a saved road, once `read_layers` has accepted its file."""
    present = pyogrio.list_layers(path)[:, 0] if path.suffix.casefold() == ".gpkg" else ()

    def table(layer: str, *columns: str) -> np.ndarray:
        if layer not in present:
            return np.empty((0, len(columns)))
        frame = geopandas.read_file(path.resolve(), layer=layer, ignore_geometry=True)
        return frame.reindex(columns=columns).to_numpy()

    return Mitigation.at(table(FENCE_LAYER, "from_m", "to_m"), table(CROSSING_LAYER, "at_m")[:, 0])


def _not_a_known_format(path: Path) -> InputError:
    return InputError(f"{path} is not {_FORMATS}. Export it as one of those.")


def _check_start(path: Path, signature: bytes) -> None:
    with path.open("rb") as file:
        if file.read(len(signature)) != signature:
            raise _not_a_known_format(path)


def _read_geopackage(path: Path) -> Layers:
    _check_start(path, b"SQLite format 3\0")
    # Virtual tables can be other files, and views can call functions that fetch URLs.
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as database:
        for (definition,) in database.execute("SELECT coalesce(sql, '') FROM sqlite_master"):
            if not _PLAIN_DEFINITION.match(str(definition)):
                raise InputError(
                    f"{path} holds a view or a virtual table, which could name other files. "
                    "Export its layer to a new GeoPackage."
                )
    return _read_with_gdal(path)


def _read_shapefile(path: Path) -> Layers:
    _check_start(path, b"\0\0\x27\x0a")
    if not any(path.with_suffix(suffix).exists() for suffix in (".shx", ".SHX")):
        raise InputError(f"{path} needs its .shx, .dbf and .prj files. Zip them up together.")
    return _read_with_gdal(path)


def _read_with_gdal(given: Path) -> Layers:
    path = given.resolve()
    if re.search("[!;]", str(path)):  # Pyogrio would open what follows or precedes the sign.
        raise InputError(f"Cannot read {path}: rename it, so that its path has no ! or ; sign.")
    names = [name for name, kind in pyogrio.list_layers(path) if kind and "Point" not in kind]
    if names:
        tags = pyogrio.read_info(path, layer=names[0])["dataset_metadata"] or {}
        refuse_newer(path, int(tags.get(FORMAT_TAG, 0)), GEOPACKAGE_FORMAT)
    frames = {
        name: geopandas.read_file(path, layer=name, columns=[], on_invalid="ignore")
        for name in names
    }
    return {
        name: (np.array(frame.geometry), frame.crs and frame.crs.to_wkt())
        for name, frame in frames.items()
    }


def _read_geojson(path: Path) -> Layers:
    text = read_text(path)
    try:
        document = json.loads(text)
        crs = (document.get("crs") or {}).get("properties", {}).get("name")
        features = document.get("features", [document])
        shapes = [feature.get("geometry", feature) for feature in features]
        geometries = [shapely.geometry.shape(shape) for shape in shapes if shape]
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is not valid GeoJSON ({error}). Export it again.") from None
    return {path.stem: (np.array(geometries, object), str(crs or _LONGITUDE_LATITUDE))}


def _read_kml(path: Path) -> Layers:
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
    return {path.stem: (np.array(shapes, object), _LONGITUDE_LATITUDE)}


def _read_gpx(path: Path) -> Layers:
    """Without heights: a receiver's are too rough for a road's profile."""
    root, layers = ElementTree.fromstring(read_bounded(path)), Layers()
    for name, line, point in (("routes", "rte", "rtept"), ("tracks", "trkseg", "trkpt")):
        parts = [
            [(at.attrib["lon"], at.attrib["lat"]) for at in e.iterfind(f"{{*}}{point}")]
            for e in root.iterfind(f".//{{*}}{line}")
        ]
        lines = [shapely.LineString(np.array(part, float)) for part in parts if len(part) > 1]
        layers[name] = np.array(lines, object), _LONGITUDE_LATITUDE
    return layers


def _read_zip(path: Path) -> Layers:
    with (
        open_archive(path, str(path), MAX_UNZIPPED_BYTES) as archive,
        tempfile.TemporaryDirectory() as folder,
    ):
        for member in archive.infolist():
            name = PureWindowsPath(member.filename).name
            if name.casefold().endswith(_ZIPPED_SUFFIXES) and not name.startswith("."):
                if (file := Path(folder) / name).exists():
                    raise InputError(f"{path} holds two files named {name}. Zip one layer alone.")
                file.write_bytes(unpack(archive, member))
        mains = [f for f in sorted(Path(folder).iterdir()) if f.suffix.lower() in (".shp", ".kml")]
        if not mains:
            raise InputError(f"{path} holds no shapefile or KML file. Give {_FORMATS}.")
        return {name: layer for file in mains for name, layer in read_layers(file).items()}

"""Reading roads and no-go areas from GIS files, into a landscape's coordinates."""

import json
import re
import tempfile
import warnings
import zipfile
from pathlib import Path
from typing import Any

import geopandas
import numpy as np
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from ecoleeway.models.errors import InputError
from ecoleeway.models.files import read_text
from ecoleeway.models.roads.coordinates import convert, is_geographic, parse_crs
from ecoleeway.models.roads.landscape import Landscape, describe_extent
from ecoleeway.models.roads.road import MAX_POINTS, Area, Road

GEOPACKAGE_FORMAT = 1
FORMAT_TAG = "ecoleeway_format"
DESIGN_LAYER = "design"
MAX_UNZIPPED_BYTES = 500 << 20

# GDAL picks its reader by content. These starts keep it from those that open other files or URLs.
_XML_PROLOGUE = rb"(?s)(\xef\xbb\xbf)?\s*(<\?.*?\?>\s*|<!--((?!<OGRVRT).)*?-->\s*)*<"
_SIGNATURES = {
    ".gpkg": rb"SQLite format 3\0",
    ".shp": rb"\0\0\x27\x0a",
    ".kml": _XML_PROLOGUE + rb"(\w+:)?kml\b",
    ".gpx": _XML_PROLOGUE + rb"gpx\b",
}
_ZIPPED_SUFFIXES = (".shp", ".shx", ".dbf", ".prj", ".kml")
_FORMATS = "a GeoPackage, GeoJSON, shapefile (or a zip of one), KML, KMZ or GPX file"
_LARGEST_GAP = 100.0
_PLAN_TOLERANCE, _HEIGHT_TOLERANCE = 2.0, 0.25
_MOST_UNSIMPLIFIED = 64
_FURTHEST_FROM_GROUND = 50.0


def read_road(path: str, stated_crs: str | None, landscape: Landscape) -> tuple[Road, list[str]]:
    """The one line that a file's parts make up, and notes on what was assumed."""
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
    return Road.through(_simplify(line) if len(line) > _MOST_UNSIMPLIFIED else line), notes


def read_areas(
    path: str, stated_crs: str | None, landscape: Landscape
) -> tuple[tuple[Area, ...], list[str]]:
    """Every polygon in a file, and notes on what was assumed."""
    name, notes = Path(path).name, list[str]()
    layers = _read_parts(path, "Polygon", stated_crs, landscape, notes)
    polygons = [polygon for parts in layers.values() for polygon in parts]
    if not polygons:
        raise InputError(f"{name} holds no polygon. A no-go area must be a polygon.")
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
    for layer, (geometries, declared_crs) in _read_layers(Path(path)).items():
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


def _read_layers(path: Path) -> dict[str, tuple[Any, str | None]]:
    """Each layer's geometries and CRS."""
    if not path.is_file():
        raise InputError(f"Cannot read {path}: there is no such file.")
    suffix = path.suffix.casefold()
    try:
        if suffix in (".geojson", ".json"):
            return {path.stem: _read_geojson(path)}
        if suffix in (".zip", ".kmz"):
            return _read_zipped(path)
        with path.open("rb") as file:
            if suffix not in _SIGNATURES or not re.match(_SIGNATURES[suffix], file.read(4096)):
                raise InputError(f"{path} is not {_FORMATS}. Export it as one of those.")
        if suffix == ".shp" and not any(path.with_suffix(s).exists() for s in (".shx", ".SHX")):
            raise InputError(f"{path} needs its .shx, .dbf and .prj files. Zip them up together.")
        with warnings.catch_warnings(action="ignore"):
            return _read_with_gdal(path.resolve())
    except (
        DataSourceError, DataLayerError, shapely.errors.ShapelyError, zipfile.BadZipFile, OSError,
    ) as error:  # fmt: skip
        raise InputError(f"Cannot read {path} ({error}). Export it again as {_FORMATS}.") from None


def _read_with_gdal(path: Path) -> dict[str, tuple[Any, str | None]]:
    names = [name for name, kind in pyogrio.list_layers(path) if kind and "Point" not in kind]
    if names:
        tags = pyogrio.read_info(path, layer=names[0])["dataset_metadata"] or {}
        version = tags.get(FORMAT_TAG, "0")
        if not version.isdecimal() or int(version) > GEOPACKAGE_FORMAT:
            raise InputError(
                f"{path} has format {version}, and this Ecoleeway reads up to "
                f"{GEOPACKAGE_FORMAT}. Upgrade Ecoleeway to open it."
            )
    frames = {
        name: geopandas.read_file(path, layer=name, columns=[], on_invalid="ignore")
        for name in names
    }
    return {
        name: (np.array(frame.geometry), frame.crs and frame.crs.to_wkt())
        for name, frame in frames.items()
    }


def _read_geojson(path: Path) -> tuple[Any, str | None]:
    """Read by GEOS, since GDAL would follow a CRS that is a link."""
    text = read_text(path)
    try:
        document = json.loads(text)
        crs = (document.get("crs") or {}).get("properties", {}).get("name")
        features = document.get("features", [document])
        shapes = [feature.get("geometry", feature) for feature in features]
        geometries = [shapely.geometry.shape(shape) for shape in shapes if shape]
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is not valid GeoJSON ({error}). Export it again.") from None
    return np.array(geometries, object), str(crs or "EPSG:4326")


def _read_zipped(path: Path) -> dict[str, tuple[Any, str | None]]:
    with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory() as folder:
        members = [
            member
            for member in archive.infolist()
            if member.filename.casefold().endswith(_ZIPPED_SUFFIXES)
            and not Path(member.filename).name.startswith(".")
        ]
        if sum(member.file_size for member in members) > MAX_UNZIPPED_BYTES:
            raise InputError(
                f"{path} unpacks to over {MAX_UNZIPPED_BYTES >> 20} MB. Clip it first."
            )
        if any(member.flag_bits & 1 for member in members):
            raise InputError(f"{path} needs a password. Zip it again without one.")
        files = [Path(archive.extract(member, folder)) for member in members]
        mains = [file for file in files if file.suffix.casefold() in _SIGNATURES]
        if not mains:
            raise InputError(f"{path} holds no shapefile or KML file. Give {_FORMATS}.")
        return {name: layer for file in mains for name, layer in _read_layers(file).items()}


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

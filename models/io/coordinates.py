"""Coordinate reference systems, held as text. None stands for local metres."""

import math
import re

import numpy as np
from pyproj import CRS, Geod, Transformer
from pyproj.exceptions import ProjError

from ecoleeway.models.errors import refusal
from ecoleeway.models.io.raster_grid import Bounds, describe_extent

LOCAL = 'LOCAL_CS["Local metres",UNIT["metre",1],AXIS["Easting",EAST],AXIS["Northing",NORTH]]'

# A map whose metres are further than this from the ground's, as Web Mercator's are, is projected.
_SCALE_TOLERANCE = 0.01
# PROJ opens the first kind as it parses, and the second as it transforms.
_INIT_FILE = re.compile(r"(?i)\b(init\s*=(?!\s*epsg:\d+)|(file|model)\s*=|proj\s*=\s*pipeline)")
_GRID_FILE = re.compile(r'(?i)(PARAMETERFILE\["[^"]*",\s*"|grids\s*=)(?!@?null["\s])')


def parse_crs(text: str) -> str | None:
    """The horizontal part of a CRS, as an EPSG code where it has one."""
    _refuse_files(_INIT_FILE, text)
    try:
        crs = CRS.from_user_input(text).to_2d()
    except ProjError:
        raise refusal("unknown_crs", text=text[:80]) from None
    if not (crs.is_projected or crs.is_geographic):
        return None
    if not crs.is_bound and (code := crs.to_epsg(min_confidence=90)):
        return f"EPSG:{code}"
    _refuse_files(_GRID_FILE, crs.to_wkt())
    return crs.to_wkt()


def _refuse_files(pattern: re.Pattern[str], text: str) -> None:
    if pattern.search(text):
        raise refusal("crs_names_files")


def crs_name(crs: str | None) -> str:
    return "local metres" if crs is None else CRS(crs).name


def is_geographic(crs: str | None) -> bool:
    return crs is not None and CRS(crs).is_geographic


def linear_unit(crs: str) -> str:
    return CRS(crs).axis_info[0].unit_name.casefold()


def convert(points: np.ndarray, source: str | None, target: str | None) -> np.ndarray:
    """Rows of (x, y, ...), with longitude first, in another CRS. Further columns are kept."""
    if source is None or target is None or source == target:
        return points
    x, y = Transformer.from_crs(source, target, always_xy=True).transform(*points[:, :2].T)
    return np.column_stack([x, y, points[:, 2:]])


def metric_crs(crs: str, extent: Bounds, name: str) -> str:
    """`crs` itself if it measures true metres over `extent`, or else the UTM zone there."""
    west, south, east, north = extent
    steps = np.add([[0, 0], [1, 0], [0, 1]], [(west + east) / 2, (south + north) / 2])
    longitudes, latitudes = convert(steps, crs, "EPSG:4326").T
    if not (abs(longitudes[0]) <= 360 and abs(latitudes[0]) <= 90):
        raise refusal(
            "impossible_extent", name=name, extent=describe_extent(extent), crs=crs_name(crs)
        )
    origin = [longitudes[0]] * 2, [latitudes[0]] * 2
    *_, metres = Geod(ellps="WGS84").inv(*origin, longitudes[1:], latitudes[1:])
    if all(abs(step - 1) < _SCALE_TOLERANCE for step in metres):
        return crs
    zone = math.floor((longitudes[0] + 180) / 6) % 60 + 1
    return f"EPSG:{(32600 if latitudes[0] >= 0 else 32700) + zone}"

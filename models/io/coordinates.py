"""Coordinate reference systems, held as text. None stands for local metres."""

import math
from functools import lru_cache

import numpy as np
from pyproj import CRS, Geod, Transformer
from pyproj.exceptions import ProjError

from ecoleeway.models.errors import refusal
from ecoleeway.models.io.crs_screen import screen_grids, screen_text
from ecoleeway.models.io.raster_grid import Bounds, describe_extent

LOCAL = 'LOCAL_CS["Local metres",UNIT["metre",1],AXIS["Easting",EAST],AXIS["Northing",NORTH]]'

# A map whose metres are further than this from the ground's, as Web Mercator's are, is projected.
_SCALE_TOLERANCE = 0.01


@lru_cache(maxsize=32)
def whole_crs(text: str) -> CRS:
    """With any vertical part. All text from users or their files must come through here."""
    screen_text(text)
    try:
        return CRS.from_user_input(text)
    except ProjError:
        raise refusal("unknown_crs", text=text[:80]) from None


@lru_cache(maxsize=32)
def parse_crs(text: str) -> str | None:
    """The horizontal part of a CRS, as an EPSG code where it has one.

    A local CRS in another unit than metres stays as it is.
    """
    crs = whole_crs(text).to_2d()
    screen_grids(crs.to_wkt())
    if not (crs.is_projected or crs.is_geographic):
        return crs.to_wkt() if crs.is_engineering and _metres_per_unit(crs) != 1 else None
    if not crs.is_bound and (code := crs.to_epsg(min_confidence=90)):
        return f"EPSG:{code}"
    return crs.to_wkt()


def _metres_per_unit(crs: CRS) -> float:
    return crs.axis_info[0].unit_conversion_factor


def is_local(crs: str | None) -> bool:
    """Whether it is a site's own grid, with no place on the Earth."""
    return crs is None or whole_crs(crs).is_engineering


def local_unit(crs: str | None) -> float:
    """In metres. It is 1 for a CRS that is not local."""
    return _metres_per_unit(whole_crs(crs)) if crs and is_local(crs) else 1.0


def crs_name(crs: str | None) -> str:
    return "local metres" if crs is None else whole_crs(crs).name


def is_geographic(crs: str | None) -> bool:
    return crs is not None and whole_crs(crs).is_geographic


def linear_unit(crs: str) -> str:
    return whole_crs(crs).axis_info[0].unit_name.casefold()


def convert(points: np.ndarray, source: str | None, target: str | None) -> np.ndarray:
    """Rows of (x, y, ...), with longitude first, in another CRS. Further columns are kept."""
    if source == target:
        return points
    if is_local(source) or is_local(target):
        x, y = points[:, :2].T * (local_unit(source) / local_unit(target))
    else:
        x, y = _transformer(source, target).transform(*points[:, :2].T)
    return np.column_stack([x, y, points[:, 2:]])


@lru_cache(maxsize=32)
def _transformer(source: str, target: str) -> Transformer:
    return Transformer.from_crs(source, target, always_xy=True)


def convert_bounds(bounds: Bounds, source: str | None, target: str | None) -> Bounds:
    """A box around `bounds`. Across the antimeridian, its eastern longitude is over 180."""
    if source == target or is_local(source) or is_local(target):
        return tuple(convert(np.reshape(bounds, (2, 2)), source, target).ravel().tolist())
    west, south, east, north = _transformer(source, target).transform_bounds(*bounds)
    return west, south, east + 360 * (east < west), north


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
